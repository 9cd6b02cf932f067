/* parser.c: the entry points, and the choice of statement. */
#include "base/suggest.h"
#include "hiveql/grammar.h"
#include "hiveql/span.h"

static bool read_use(Parser *parser, Statement *statement)
{
    statement->kind = STATEMENT_USE;
    return read_name(parser, "a database name", &statement->name);
}

static bool read_repair(Parser *parser, Statement *statement)
{
    statement->kind = STATEMENT_REPAIR;
    accept_phrase(parser, "repair");
    TRY(expect(parser, "table") && read_table_name(parser, &statement->table));
    if (accept_phrase(parser, "add") || accept_phrase(parser, "drop") ||
        accept_phrase(parser, "sync"))
        return expect(parser, "partitions");
    return true;
}

static bool read_truncate(Parser *parser, Statement *statement)
{
    statement->kind = STATEMENT_TRUNCATE;
    accept_phrase(parser, "table");
    return read_table_name(parser, &statement->table) && read_partitions(parser, statement);
}

static bool read_explain(Parser *parser, Statement *statement)
{
    static const Refusal refusals[] = {
        {"analyze", "Use plain EXPLAIN."},
        {"ast", "Use plain EXPLAIN."},
        {"dependency", "Use plain EXPLAIN."},
        {"authorization", "Use plain EXPLAIN."},
        {"locks", "Use plain EXPLAIN."},
        {"vectorization", "Use plain EXPLAIN."},
        {0},
    };
    while (accept_phrase(parser, "extended") || accept_phrase(parser, "formatted") ||
           accept_phrase(parser, "cbo") || accept_phrase(parser, "logical"))
        continue;
    statement->explain = true;
    return refuse_any(parser, refusals) && read_query_or_inserts(parser, statement);
}

static const struct {
    const char *word;
    bool (*read)(Parser *parser, Statement *statement);
    bool keeps_word;
} statements[] = {
    {"select", read_query_or_inserts, true},
    {"insert", read_query_or_inserts, true},
    {"with", read_query_or_inserts, true},
    {"from", read_query_or_inserts, true},
    {"values", read_query_or_inserts, true},
    {"(", read_query_or_inserts, true},
    {"create", read_create},
    {"drop", read_drop},
    {"alter", read_alter},
    {"use", read_use},
    {"msck", read_repair},
    {"describe", read_describe},
    {"desc", read_describe},
    {"show", read_show},
    {"explain", read_explain},
    {"load", read_load},
    {"truncate", read_truncate},
};

static bool read_statement(Parser *parser, Statement *statement)
{
    static const Refusal refusals[] = {
        {"update", HINT_CLUSTER}, {"delete", HINT_CLUSTER},
        {"merge", HINT_CLUSTER},  {"export", HINT_CLUSTER},
        {"import", HINT_CLUSTER}, {"grant", NULL},
        {"revoke", NULL},         {"lock", NULL},
        {"unlock", NULL},         {0},
    };
    TRY(refuse_any(parser, refusals));
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        if (peek(parser, statements[i].word)) {
            parser->next += !statements[i].keeps_word;
            return statements[i].read(parser, statement);
        }
    }
    Suggestion nearest = suggestion_for(parser->next->text);
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        suggestion_offer(&nearest, statements[i].word);
    parser_set_expected(parser, "a statement");
    return error_suggest(parser->err, &nearest);
}

static bool expect_end(Parser *parser, const char *what)
{
    accept_phrase(parser, ";");
    if (parser->next->kind == TOKEN_END)
        return true;
    parser_set_expected(parser, what);
    for (size_t i = 0; parser->next->kind == TOKEN_WORD && i < COUNT_OF(statements); i++)
        if (peek(parser, statements[i].word) && !peek(parser, "from") && !peek(parser, "desc"))
            return error_hint(parser->err, "Is a semicolon missing before it?");
    return false;
}

static bool parser_start(Str text, Location start, Arena *arena, Buffer *tokens, Parser *out,
                         Error *err)
{
    TRY(tokenize(text, start, tokens, err));
    *out = (Parser){(const Token *)tokens->data, start.path, arena, err};
    return true;
}

bool parse_statement(Str text, Location start, Arena *arena, Statement **out, Error *err)
{
    Statement *statement = ARENA_NEW(arena, Statement);
    statement->where = location_after(start, STR_EMPTY);
    *out = statement;
    bool is_command = false;
    TRY(parse_command(text, arena, statement, &is_command, err));
    if (is_command)
        return true;
    SCOPED_BUFFER tokens = {0};
    Parser parser;
    return parser_start(text, start, arena, &tokens, &parser, err) &&
           read_statement(&parser, statement) && expect_end(&parser, "the end of the statement");
}

bool parse_with_variables(const Variables *variables, StatementText text, Arena *arena,
                          Statement **out, Error *err)
{
    Str expanded;
    TRY(variables_substitute(variables, text.text, text.where, arena, &expanded, err) &&
        parse_statement(expanded, text.where, arena, out, err));
    bool has_properties = (*out)->properties.count || (*out)->format.properties.count;
    if (!has_properties || expanded.data == text.text.data)
        return true;
    Variables keeping = *variables;
    keeping.keep_env = true;
    Statement *twin = NULL;
    Error outside_quotes; /* There the variable is part of the syntax, and no secret. */
    if (variables_substitute(&keeping, text.text, text.where, arena, &expanded, &outside_quotes) &&
        parse_statement(expanded, text.where, arena, &twin, &outside_quotes))
        (*out)->unexpanded = twin;
    return true;
}

bool parse_query(Str text, Location start, Arena *arena, AstQuery **out, Error *err)
{
    SCOPED_BUFFER tokens = {0};
    Parser parser;
    return parser_start(text, start, arena, &tokens, &parser, err) && read_query(&parser, out) &&
           expect_end(&parser, "the end of the query");
}

bool parse_expression(Str text, Location start, Arena *arena, AstExpr **out, Error *err)
{
    SCOPED_BUFFER tokens = {0};
    Parser parser;
    return parser_start(text, start, arena, &tokens, &parser, err) &&
           read_expression(&parser, out) && expect_end(&parser, "the end of the expression");
}

bool parse_type(Str text, Location start, Arena *arena, const Type **out, Error *err)
{
    SCOPED_BUFFER tokens = {0};
    Parser parser;
    return parser_start(text, start, arena, &tokens, &parser, err) && read_type(&parser, out) &&
           expect_end(&parser, "the end of the type");
}
