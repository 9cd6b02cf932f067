/* parse_insert.c: the statements that move rows: queries, INSERT and LOAD DATA. */
#include "hiveql/grammar.h"

static bool read_directory(Parser *parser, AstInsert *insert)
{
    insert->local = accept_phrase(parser, "local");
    TRY(expect(parser, "directory") && read_text(parser, "a directory", &insert->directory));
    for (bool found = true; found;)
        TRY(read_format_clause(parser, &insert->format, &found));
    return true;
}

static bool read_target(Parser *parser, AstInsert *insert)
{
    insert->where = parser_place(parser);
    TRY(expect(parser, "insert"));
    insert->overwrite = accept_phrase(parser, "overwrite");
    if (!insert->overwrite && !accept_phrase(parser, "into"))
        return fail_expected(parser, "INTO or OVERWRITE");
    if (insert->overwrite && (peek(parser, "local") || peek(parser, "directory")))
        return read_directory(parser, insert);
    accept_phrase(parser, "table");
    TRY(read_table_name(parser, &insert->table));
    if (accept_phrase(parser, "partition"))
        TRY(read_partition(parser, false, &insert->partition));
    insert->if_not_exists = accept_phrase(parser, "if not exists");
    return !peek(parser, "(") || query_starts_at(parser->next + 1) ||
           read_name_list(parser, &insert->columns);
}

static bool read_insert(Parser *parser, AstWiths with, AstFrom *from, Statement *statement)
{
    AstInsert insert = {0};
    TRY(read_target(parser, &insert));
    if (!with.count && !from)
        TRY(read_with(parser, &with));
    TRY(read_query_after(parser, with, from, &insert.query));
    statement->kind = STATEMENT_INSERT;
    ARRAY_PUSH(parser->arena, &statement->inserts, insert);
    return true;
}

bool read_query_or_inserts(Parser *parser, Statement *statement)
{
    AstWiths with = {0};
    AstFrom *from = NULL;
    TRY(read_with(parser, &with));
    if (accept_phrase(parser, "from"))
        TRY(read_from(parser, &from));
    if (!peek(parser, "insert"))
        return read_query_after(parser, with, from, &statement->query);
    statement->from = from;
    do {
        TRY(read_insert(parser, with, from, statement));
    } while (from && peek(parser, "insert"));
    return true;
}

bool read_load(Parser *parser, Statement *statement)
{
    statement->kind = STATEMENT_LOAD;
    TRY(expect(parser, "data"));
    statement->local = accept_phrase(parser, "local");
    TRY(expect(parser, "inpath") && read_text(parser, "a path", &statement->location));
    statement->overwrite = accept_phrase(parser, "overwrite");
    return expect(parser, "into table") && read_table_name(parser, &statement->table) &&
           read_partitions(parser, statement);
}
