/* parse_create.c: CREATE and DROP. */
#include "base/limits.h"
#include "hiveql/grammar.h"

/* Skips the brackets that are next, and all that is in them. */
static bool skip_brackets(Parser *parser)
{
    if (!parser->next->closed_after)
        return fail_expected(parser, "a list in brackets");
    parser->next += parser->next->closed_after + 1;
    return true;
}

/* Hive does not check keys, and checks the other constraints only on transactional tables. */
static bool skip_constraint(Parser *parser)
{
    while (!peek(parser, ",") && !peek(parser, ")") && !peek(parser, "comment")) {
        if (parser->next->kind == TOKEN_END)
            return fail_expected(parser, "\")\"");
        parser->next += parser->next->closed_after + 1;
    }
    return true;
}

static bool peek_constraint(const Parser *parser)
{
    return peek(parser, "constraint") || peek(parser, "primary key") ||
           peek(parser, "foreign key") || peek(parser, "unique (") || peek(parser, "check (");
}

bool read_column(Parser *parser, AstColumns *out)
{
    static const Refusal refusals[] = {{"default", "Give the value in the INSERT."}, {0}};
    AstColumn column = {.where = parser_place(parser)};
    if (out->count == LIMIT_COLUMNS)
        return fail_parse(parser, column.where, "a table cannot have more than %d columns",
                          LIMIT_COLUMNS);
    TRY(read_any_word(parser, "a column name", &column.name));
    if (!peek(parser, ",") && !peek(parser, ")") && !peek(parser, "comment"))
        TRY(read_type(parser, &column.type) && refuse_any(parser, refusals));
    if (peek_constraint(parser) || peek(parser, "not null") || peek(parser, "unique") ||
        peek(parser, "references"))
        TRY(skip_constraint(parser));
    if (accept_phrase(parser, "comment"))
        TRY(read_text(parser, "a comment", &column.comment));
    ARRAY_PUSH(parser->arena, out, column);
    return true;
}

bool read_columns(Parser *parser, AstColumns *out)
{
    TRY(expect(parser, "("));
    do {
        TRY(peek_constraint(parser) ? skip_constraint(parser) : read_column(parser, out));
    } while (accept_phrase(parser, ","));
    return accept_phrase(parser, ")") || fail_expected(parser, "\",\" or \")\"");
}

static bool read_comment(Parser *parser, Statement *statement)
{
    Property comment = {.key = "comment", .where = parser_place(parser)};
    TRY(read_string(parser, "a comment", &comment.value));
    properties_put(&statement->properties, parser->arena, comment);
    return true;
}

/* Buckets and skew say how rows are spread over files, which makes no difference to a reader. */
static bool skip_buckets(Parser *parser)
{
    int64_t count = 0;
    TRY(skip_brackets(parser));
    if (accept_phrase(parser, "sorted by"))
        TRY(skip_brackets(parser));
    return expect(parser, "into") && read_count(parser, "a number", 1, INT32_MAX, &count) &&
           expect(parser, "buckets");
}

static bool skip_skew(Parser *parser)
{
    TRY(skip_brackets(parser) && expect(parser, "on") && skip_brackets(parser));
    accept_phrase(parser, "stored as directories");
    return true;
}

static bool read_table_clause(Parser *parser, Statement *statement, bool *found)
{
    *found = true;
    if (accept_phrase(parser, "comment"))
        return read_comment(parser, statement);
    if (accept_phrase(parser, "partitioned by"))
        return read_columns(parser, &statement->partition_columns);
    if (accept_phrase(parser, "clustered by"))
        return skip_buckets(parser);
    if (accept_phrase(parser, "skewed by"))
        return skip_skew(parser);
    if (accept_phrase(parser, "location"))
        return read_text(parser, "a location", &statement->location);
    if (accept_phrase(parser, "tblproperties"))
        return read_properties(parser, &statement->properties);
    return read_format_clause(parser, &statement->format, found);
}

/* Spark's PARTITIONED BY only names columns of the list, which then move to the end. */
static void move_partition_columns(Statement *statement)
{
    AstColumns *columns = &statement->columns;
    for (size_t i = 0; i < statement->partition_columns.count; i++) {
        AstColumn *key = &statement->partition_columns.items[i];
        for (size_t at = 0; !key->type && at < columns->count; at++) {
            AstColumn *column = &columns->items[at];
            if (strcmp(column->name, key->name) != 0)
                continue;
            *key = *column;
            memmove(column, column + 1, (--columns->count - at) * sizeof *column);
        }
    }
}

static bool read_heading(Parser *parser, Statement *statement)
{
    statement->if_not_exists = accept_phrase(parser, "if not exists");
    TRY(read_table_name(parser, &statement->table));
    if (statement->kind == STATEMENT_CREATE_TABLE && accept_phrase(parser, "like"))
        TRY(read_table_name(parser, &statement->other));
    else if (peek(parser, "("))
        TRY(read_columns(parser, &statement->columns));
    for (bool found = true; found;)
        TRY(read_table_clause(parser, statement, &found));
    move_partition_columns(statement);
    return true;
}

bool read_as_query(Parser *parser, Statement *statement)
{
    TRY(expect(parser, "as"));
    const Token *first = parser->next;
    TRY(read_query(parser, &statement->query));
    statement->query_text = arena_copy(parser->arena, text_since(parser, first));
    return true;
}

static bool read_definition(Parser *parser, Statement *statement, StatementKind kind)
{
    statement->kind = kind;
    TRY(read_heading(parser, statement));
    return (kind == STATEMENT_CREATE_TABLE && !peek(parser, "as")) ||
           read_as_query(parser, statement);
}

static bool read_create_database(Parser *parser, Statement *statement)
{
    const char *managed_location = NULL;
    statement->kind = STATEMENT_CREATE_DATABASE;
    statement->if_not_exists = accept_phrase(parser, "if not exists");
    TRY(read_name(parser, "a database name", &statement->name));
    for (;;) {
        if (accept_phrase(parser, "comment"))
            TRY(read_comment(parser, statement));
        else if (accept_phrase(parser, "location"))
            TRY(read_text(parser, "a location", &statement->location));
        else if (accept_phrase(parser, "managedlocation"))
            TRY(read_text(parser, "a location", &managed_location));
        else if (accept_phrase(parser, "with dbproperties"))
            TRY(read_properties(parser, &statement->properties));
        else
            return true;
    }
}

static bool read_create_macro(Parser *parser, Statement *statement)
{
    AstMacro *macro = &statement->macro;
    AstExpr *body = NULL;
    statement->kind = STATEMENT_MACRO;
    TRY(read_name(parser, "a macro's name", &macro->name) && expect(parser, "("));
    while (!accept_phrase(parser, ")")) {
        Field parameter = {0};
        TRY(!macro->parameters.count || expect(parser, ","));
        TRY(read_name(parser, "a parameter", &parameter.name) &&
            read_type(parser, &parameter.type));
        ARRAY_PUSH(parser->arena, &macro->parameters, parameter);
    }
    TRY(read_expression(parser, &body));
    macro->body = body;
    return true;
}

static bool read_create_function(Parser *parser, Statement *statement)
{
    const char *ignored = NULL;
    statement->kind = STATEMENT_CREATE_FUNCTION;
    TRY(read_name(parser, "a function's name", &statement->name) && expect(parser, "as") &&
        read_text(parser, "a class name", &ignored));
    for (const char *before = "using"; accept_phrase(parser, before); before = ",")
        TRY(read_name(parser, "JAR, FILE or ARCHIVE", &ignored) &&
            read_text(parser, "a path", &ignored));
    return true;
}

static bool read_drop_routine(Parser *parser, Statement *statement, StatementKind kind)
{
    statement->kind = kind;
    accept_phrase(parser, "if exists");
    return read_name(parser, "a name", &statement->macro.name);
}

static const Refusal other_objects[] = {
    {"function", HINT_CLUSTER},
    {"materialized view", "Use a plain view."},
    {"transactional table", HINT_CLUSTER},
    {"index", NULL},
    {"role", NULL},
    {0},
};

bool read_create(Parser *parser, Statement *statement)
{
    if (accept_phrase(parser, "database") || accept_phrase(parser, "schema"))
        return read_create_database(parser, statement);
    if (accept_phrase(parser, "temporary macro"))
        return read_create_macro(parser, statement);
    if (accept_phrase(parser, "temporary function"))
        return read_create_function(parser, statement);
    statement->or_replace = accept_phrase(parser, "or replace");
    statement->temporary = accept_phrase(parser, "temporary");
    statement->external = !accept_phrase(parser, "managed") && accept_phrase(parser, "external");
    TRY(refuse_any(parser, other_objects));
    if (accept_phrase(parser, "table"))
        return read_definition(parser, statement, STATEMENT_CREATE_TABLE);
    if (accept_phrase(parser, "view"))
        return read_definition(parser, statement, STATEMENT_CREATE_VIEW);
    return fail_expected(parser, "TABLE, VIEW or DATABASE");
}

bool read_drop(Parser *parser, Statement *statement)
{
    if (accept_phrase(parser, "temporary macro"))
        return read_drop_routine(parser, statement, STATEMENT_MACRO);
    if (accept_phrase(parser, "temporary function"))
        return read_drop_routine(parser, statement, STATEMENT_NO_EFFECT);
    accept_phrase(parser, "temporary");
    TRY(refuse_any(parser, other_objects));
    if (accept_phrase(parser, "database") || accept_phrase(parser, "schema"))
        statement->kind = STATEMENT_DROP_DATABASE;
    else if (accept_phrase(parser, "table"))
        statement->kind = STATEMENT_DROP_TABLE;
    else if (accept_phrase(parser, "view"))
        statement->kind = STATEMENT_DROP_VIEW;
    else
        return fail_expected(parser, "TABLE, VIEW or DATABASE");
    statement->if_exists = accept_phrase(parser, "if exists");
    if (statement->kind == STATEMENT_DROP_DATABASE) {
        TRY(read_name(parser, "a database name", &statement->name));
        statement->cascade = !accept_phrase(parser, "restrict") && accept_phrase(parser, "cascade");
        return true;
    }
    TRY(read_table_name(parser, &statement->table));
    statement->purge = accept_phrase(parser, "purge");
    return true;
}
