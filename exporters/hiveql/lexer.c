#include "hiveql/lexer.h"

#include <utf8proc.h>

#include "base/limits.h"
#include "hiveql/span.h"
#include "values/unicode_escape.h"

bool word_is_reserved(Str word)
{
    static const char *const reserved[] = {
        "all",   "and",    "as",        "between", "by",    "case",  "cross",   "distinct", "else",
        "end",   "except", "exists",    "false",   "from",  "full",  "group",   "having",   "in",
        "inner", "insert", "intersect", "into",    "is",    "join",  "lateral", "left",     "like",
        "not",   "null",   "on",        "or",      "order", "outer", "right",   "select",   "then",
        "true",  "union",  "using",     "when",    "where", "with",
    };
    for (size_t i = 0; word.size && i < COUNT_OF(reserved); i++)
        if (reserved[i][0] == ascii_lower(word.data[0]) &&
            str_equal_fold(word, str_of(reserved[i])))
            return true;
    return false;
}

bool fail_too_deep(Location where, Error *err)
{
    return fail_at(err, ERROR_USAGE, where, "the statement is nested more than %d deep",
                   LIMIT_NESTING);
}

static size_t skip_while(Str text, size_t at, bool (*wanted)(char))
{
    while (at < text.size && wanted(text.data[at]))
        at++;
    return at;
}

/* 0 if the text starts with a name such as 1st_day instead. */
static size_t number_size(Str text)
{
    size_t at = skip_while(text, 0, ascii_is_digit);
    bool has_point = at < text.size && text.data[at] == '.';
    if (has_point)
        at = skip_while(text, at + 1, ascii_is_digit);
    if (at + 1 < text.size && ascii_lower(text.data[at]) == 'e') {
        size_t digits = at + 1 + (text.data[at + 1] == '+' || text.data[at + 1] == '-');
        size_t end = skip_while(text, digits, ascii_is_digit);
        at = end > digits ? end : at;
    }
    size_t end = skip_while(text, at, is_word_char);
    Str suffix = str_slice(text, at, end);
    bool is_suffix = suffix.size == 0 || str_equal_fold(suffix, STR("bd")) ||
                     (suffix.size == 1 && strchr("ysldf", ascii_lower(suffix.data[0])));
    return is_suffix || has_point ? end : 0;
}

static size_t symbol_size(Str text)
{
    static const char *const pairs[] = {"<=>", "<=", ">=", "<>", "!=", "==", "||", "&&"};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] == text.data[0] && str_starts_with(text, str_of(pairs[i])))
            return strlen(pairs[i]);
    return text.data[0] && strchr("()[],.;:+-*/%&|^~=<>!", text.data[0]);
}

static bool fail_character(Str text, Location where, Error *err)
{
    utf8proc_int32_t code = 0;
    utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)text.data, (utf8proc_ssize_t)text.size, &code);
    if (size < 0) {
        fail_at(err, ERROR_USAGE, where, "the script is not UTF-8");
        return error_hint(err, "Save it as UTF-8.");
    }
    fail_at(err, ERROR_USAGE, where, "unexpected character \"%s\" (U+%04X)",
            str_show(str_slice(text, 0, size)).text, (unsigned)code);
    if (utf8proc_category(code) == UTF8PROC_CATEGORY_PD || code == 0x2212)
        return error_hint(err, "Retype it as a minus sign, or as -- for a comment.");
    return code >= 0x80 && error_hint(err, "A name with such characters goes in backquotes.");
}

/* Reads a word, a number or a symbol. Just after a name, .5 is a member and not a fraction. */
static bool read_plain(Str text, const Token *previous, Location where, Token *token, Error *err)
{
    bool touching = previous && previous->text.data + previous->text.size == text.data;
    bool after_dot = touching && str_equal(previous->text, STR("."));
    bool after_name = touching && (previous->kind == TOKEN_WORD || previous->kind == TOKEN_NAME);
    bool fraction = text.size > 1 && text.data[0] == '.' && ascii_is_digit(text.data[1]);
    size_t size = 0;
    token->kind = TOKEN_NUMBER;
    if (fraction ? !after_name : ascii_is_digit(text.data[0]) && !after_dot)
        size = number_size(text);
    if (!size) {
        token->kind = TOKEN_WORD;
        size = skip_while(text, 0, is_word_char);
    }
    if (!size) {
        token->kind = TOKEN_SYMBOL;
        size = symbol_size(text);
    }
    token->text = str_slice(text, 0, size);
    return size || fail_character(text, where, err);
}

static bool read_token(Str text, Span span, const Token *previous, Location where, Token *token,
                       Error *err)
{
    *token = (Token){str_slice(text, 0, span.size), .line = (uint32_t)where.line,
                     .column = where.column};
    if (span.kind == SPAN_OTHER)
        return read_plain(text, previous, where, token, err);
    token->kind = span.kind == SPAN_STRING ? TOKEN_STRING : TOKEN_NAME;
    size_t valid = str_valid_utf8(token->text);
    return valid == span.size || fail_character(str_skip(text, valid), where, err);
}

static bool pair_brackets(Token *tokens, const char *path, Error *err)
{
    Token *open[LIMIT_NESTING];
    size_t depth = 0;
    for (Token *token = tokens; token->kind != TOKEN_END; token++) {
        if (token->text.data[0] == '(') {
            if (depth == LIMIT_NESTING)
                return fail_too_deep((Location){path, token->line, token->column}, err);
            open[depth++] = token;
        } else if (token->text.data[0] == ')' && depth > 0) {
            depth--;
            open[depth]->closed_after = (uint32_t)(token - open[depth]);
        }
    }
    return true;
}

bool tokenize(Str text, Location start, Buffer *tokens, Error *err)
{
    Location where = location_after(start, STR_EMPTY);
    Token token = {0};
    while (text.size) {
        if (text.data[0] == ' ') {
            where.column++;
            text = str_skip(text, 1);
            continue;
        }
        Span span = span_at(text);
        if (span.unclosed)
            return span_fail_unclosed(span, where, err);
        if (span.kind != SPAN_SPACE && span.kind != SPAN_COMMENT) {
            Token previous = token;
            TRY(read_token(text, span, previous.kind ? &previous : NULL, where, &token, err));
            buffer_append(tokens, (Str){(const char *)&token, sizeof token});
            span.size = token.text.size;
        }
        if (span.kind == SPAN_OTHER) /* One line of ASCII. */
            where.column += (uint32_t)span.size;
        else
            where = location_after(where, str_slice(text, 0, span.size));
        text = str_skip(text, span.size);
    }
    token = (Token){text, TOKEN_END, (uint32_t)where.line, where.column};
    buffer_append(tokens, (Str){(const char *)&token, sizeof token});
    return pair_brackets((Token *)tokens->data, start.path, err);
}

/* As in Java, two surrogates make one character, and a lone one is written as a question mark. */
static size_t append_unicode(Str text, Buffer *out)
{
    Str rest = text;
    int32_t code = unicode_escape_take(&rest);
    uint8_t *into = (uint8_t *)buffer_reserve(out, 4);
    out->size += (size_t)utf8proc_encode_char(unicode_is_surrogate(code) ? '?' : code, into);
    return text.size - rest.size;
}

static bool is_octal_digit(char c)
{
    return c >= '0' && c <= '7';
}

/* The text starts with a backslash and has more after it. Returns how much of it was used. */
static size_t append_escape(Str text, bool curly, Buffer *out)
{
    if (unicode_escape_unit(text) >= 0)
        return append_unicode(text, out);
    char c = text.data[1];
    if (c <= '1' && skip_while(str_slice(text, 0, MIN(text.size, 4)), 1, is_octal_digit) == 4) {
        int byte = (c - '0') * 64 + (text.data[2] - '0') * 8 + (text.data[3] - '0');
        buffer_append_char(out, (char)byte);
        return 4;
    }
    /* The page that curled the literal's own quotes curled this one too. */
    if (curly && curly_quote_at(str_skip(text, 1))) {
        buffer_append_char(out, curly_quote_at(str_skip(text, 1)));
        return 1 + CURLY_QUOTE_BYTES;
    }
    static const char letters[] = "0bnrtZ", meanings[] = "\0\b\n\r\t\x1A";
    const char *letter = memchr(letters, c, sizeof letters - 1);
    if (c == '%' || c == '_')
        buffer_append_char(out, '\\');
    buffer_append_char(out, (char)(letter ? meanings[letter - letters] : c));
    return 2;
}

void token_append_value(const Token *token, Buffer *out)
{
    Span span = span_at(token->text);
    for (Str rest = span.inside; rest.size;) {
        size_t used = 1;
        if (rest.data[0] == '\\' && rest.size > 1)
            used = append_escape(rest, span.curly, out);
        else if (!str_starts_with(rest, STR("\r\n")))
            buffer_append_char(out, rest.data[0]);
        rest = str_skip(rest, used);
    }
}
