#include "hiveql/split.h"

#include "base/limits.h"
#include "hiveql/lexer.h"

static bool check_script(Str script, Location start, Error *err)
{
    if (script.size > LIMIT_SCRIPT_BYTES)
        return fail_at(err, ERROR_USAGE, start, "the script is longer than %zu MiB",
                       LIMIT_SCRIPT_BYTES / MIB);
    const char *nul = script.size ? memchr(script.data, 0, script.size) : NULL;
    if (!nul)
        return true;
    fail_at(err, ERROR_USAGE, location_after(start, (Str){script.data, nul - script.data}),
            "the script holds a NUL byte");
    return error_hint(err, "It may be saved as UTF-16; save it as UTF-8.");
}

bool statement_is_set(Str text)
{
    return text.size > 3 && str_equal_fold(str_slice(text, 0, 3), STR("set")) &&
           span_at(str_skip(text, 3)).kind == SPAN_SPACE;
}

Span statement_span_at(Str statement, size_t at)
{
    bool is_pattern = statement.data[at] == '/' && at > 0 &&
                      !ascii_is_space(statement.data[at - 1]) && statement_is_set(statement);
    return is_pattern ? (Span){SPAN_OTHER, 1} : span_at(str_skip(statement, at));
}

/* *rest starts with the statement's first word, and is left just after its last. */
static bool take_statement(Str *rest, Location where, Str *out, Error *err)
{
    size_t end = 0;
    for (size_t at = 0; at < rest->size && rest->data[at] != ';';) {
        char c = rest->data[at];
        if (is_word_char(c) || c == ' ') { /* Most of a script, and never the start of a span. */
            at++;
            end = c == ' ' ? end : at;
            continue;
        }
        Span span = statement_span_at(*rest, at);
        if (span.unclosed)
            return span_fail_unclosed(span, location_after(where, str_slice(*rest, 0, at)), err);
        at += span.size;
        if (span.kind != SPAN_SPACE && span.kind != SPAN_COMMENT)
            end = at;
    }
    *out = str_slice(*rest, 0, end);
    *rest = str_skip(*rest, end);
    return true;
}

bool script_split(Str script, Location start, Arena *arena, StatementTexts *out, Error *err)
{
    *out = (StatementTexts){0};
    TRY(check_script(script, start, err));
    Str rest = str_without_bom(script);
    Location where = location_after(start, STR_EMPTY);
    while (rest.size) {
        Span span = span_at(rest);
        Str taken = str_slice(rest, 0, span.size);
        if (span.unclosed)
            return span_fail_unclosed(span, where, err);
        if (span.kind == SPAN_SPACE || span.kind == SPAN_COMMENT || rest.data[0] == ';') {
            rest = str_skip(rest, span.size);
        } else {
            TRY(take_statement(&rest, where, &taken, err));
            ARRAY_PUSH(arena, out, (StatementText){taken, where});
        }
        where = location_after(where, taken);
    }
    return true;
}
