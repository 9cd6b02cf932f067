/* parse_command.c: the commands of Hive's shell, whose arguments are not made of tokens. */
#include "base/secret.h"
#include "hiveql/grammar.h"
#include "hiveql/parser.h"
#include "hiveql/span.h"

/* Takes the next word off *text, with the space around it, if it is this one. */
static bool take_word(Str *text, Str word)
{
    size_t size = word.size;
    if (text->size < size || !str_equal_fold(str_slice(*text, 0, size), word) ||
        (text->size > size && span_at(str_skip(*text, size)).kind != SPAN_SPACE))
        return false;
    *text = str_skip(*text, size);
    while (text->size && span_at(*text).kind == SPAN_SPACE)
        *text = str_skip(*text, span_at(*text).size);
    return true;
}

/* A command takes all up to the semicolon, so a missing one would swallow the next statement. A
 * variable, though, may well hold a query of several lines. */
static bool check_ends(Str arguments, const Statement *statement, Error *err)
{
    static const char *const starts[] = {"SET", "INSERT", "CREATE", "DROP", "USE", "SELECT"};
    bool may_be_query = memchr(arguments.data, '(', arguments.size) ||
                        str_equal_fold(str_clip(arguments, 6), STR("select"));
    Str line;
    str_split(&arguments, '\n', &line);
    while (str_split(&arguments, '\n', &line)) {
        line = str_trim(line);
        for (size_t i = 0; i < COUNT_OF(starts) - may_be_query; i++) {
            if (!take_word(&line, str_of(starts[i])))
                continue;
            fail_at(err, ERROR_USAGE, statement->where, "this statement runs into the next %s",
                    starts[i]);
            return error_hint(err, "End each statement with a semicolon.");
        }
    }
    return true;
}

/* The value is the rest of the statement as it stands, quotes included. */
static bool parse_set(Str text, Arena *arena, Statement *statement, Error *err)
{
    SCOPED_BUFFER plain = {0};
    for (size_t at = 0; at < text.size;) {
        Span span = statement_span_at(text, at);
        if (span.kind == SPAN_SPACE && span.size > 1)
            buffer_append_char(&plain, ' ');
        else if (span.kind != SPAN_COMMENT && text.data[at] != '\r')
            buffer_append(&plain, str_slice(text, at, at + span.size));
        at += span.size;
    }
    Str rest = str_skip(buffer_str(&plain), strlen("set"));
    size_t equals = str_find(rest, STR("="));
    statement->kind = STATEMENT_SET;
    statement->name = arena_cstr(arena, str_trim(str_slice(rest, 0, MIN(equals, rest.size))));
    if (equals == STR_NOT_FOUND)
        return true;
    statement->value = arena_cstr(arena, str_trim(str_skip(rest, equals + 1)));
    if (names_a_secret(str_of(statement->name)))
        secret_register(statement->value);
    return check_ends(str_of(statement->value), statement, err);
}

/* Hive starts no shell for it, so quotes and signs are plain text, and words get one space. */
static const char *echoed(Str words, Arena *arena)
{
    SCOPED_BUFFER line = {0};
    for (Str word; str_split(&words, ' ', &word);)
        if (word.size)
            buffer_printf(&line, "%s%.*s", line.size ? " " : "", STR_ARG(word));
    return arena_cstr(arena, buffer_str(&line));
}

static bool starts_with_any(Str text, const char *const *phrases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Str rest = text, words = str_of(phrases[i]), word;
        bool fits = true;
        while (fits && str_split(&words, ' ', &word))
            fits = take_word(&rest, word);
        if (fits)
            return true;
    }
    return false;
}

static const char *const exits[] = {"quit", "exit", "!quit", "!exit", "!q"};
static const char *const idle[] = {"add",       "analyze",   "reload",     "delete jar", "list jar",
                                   "list jars", "list file", "list files", "set role"};

bool statement_tidies_up(Str text)
{
    static const char *const tidying[] = {"drop table", "drop view", "drop temporary",
                                          "set",        "reset",     "!echo"};
    return starts_with_any(text, tidying, COUNT_OF(tidying)) ||
           starts_with_any(text, exits, COUNT_OF(exits)) ||
           starts_with_any(text, idle, COUNT_OF(idle));
}

bool parse_command(Str text, Arena *arena, Statement *statement, bool *found, Error *err)
{
    Str rest = text;
    *found = true;
    bool assigns = statement_is_set(text) && str_find(text, STR("=")) != STR_NOT_FOUND;
    if (!assigns && starts_with_any(text, idle, COUNT_OF(idle))) {
        statement->kind = STATEMENT_NO_EFFECT;
    } else if (starts_with_any(text, exits, COUNT_OF(exits))) {
        statement->kind = STATEMENT_EXIT;
    } else if (take_word(&rest, STR("set"))) {
        return parse_set(text, arena, statement, err);
    } else if (take_word(&rest, STR("reset"))) {
        statement->kind = STATEMENT_RESET;
        statement->name = arena_cstr(arena, rest);
    } else if (take_word(&rest, STR("source"))) {
        statement->kind = STATEMENT_SOURCE;
        statement->location = arena_cstr(arena, rest);
    } else if (take_word(&rest, STR("!echo"))) {
        statement->kind = STATEMENT_ECHO;
        statement->value = echoed(rest, arena);
    } else if (take_word(&rest, STR("dfs")) || str_starts_with(text, STR("!"))) {
        fail_at(err, ERROR_USAGE, statement->where, "shell and dfs commands are not supported");
        return error_hint(err, "Run it from the script that calls hivefeed.");
    } else {
        *found = false;
    }
    return !*found || check_ends(text, statement, err);
}
