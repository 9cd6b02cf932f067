/* parse_alter.c: ALTER TABLE and ALTER VIEW. */
#include "hiveql/grammar.h"

bool read_partitions(Parser *parser, Statement *statement)
{
    while (accept_phrase(parser, "partition")) {
        AstPartition partition = {0};
        TRY(read_partition(parser, statement->kind == STATEMENT_DROP_PARTITIONS, &partition));
        if (statement->kind == STATEMENT_ADD_PARTITIONS && accept_phrase(parser, "location"))
            TRY(read_text(parser, "a location", &partition.location));
        ARRAY_PUSH(parser->arena, &statement->partitions, partition);
        accept_phrase(parser, ",");
    }
    return true;
}

static bool read_partition_change(Parser *parser, Statement *statement, StatementKind kind)
{
    statement->kind = kind;
    statement->if_not_exists = accept_phrase(parser, "if not exists");
    statement->if_exists = accept_phrase(parser, "if exists");
    if (!peek(parser, "partition"))
        return fail_expected(parser, "PARTITION");
    TRY(read_partitions(parser, statement));
    statement->purge = accept_phrase(parser, "purge");
    return true;
}

static bool read_set(Parser *parser, Statement *statement)
{
    statement->kind = STATEMENT_ALTER_STORAGE;
    statement->format.where = parser_place(parser);
    if (accept_phrase(parser, "location"))
        return read_text(parser, "a location", &statement->location);
    if (accept_phrase(parser, "tblproperties"))
        return read_properties(parser, &statement->properties);
    if (accept_phrase(parser, "serde")) {
        TRY(read_text(parser, "a class name", &statement->format.serde));
        if (!accept_phrase(parser, "with"))
            return true;
    }
    if (!accept_phrase(parser, "serdeproperties"))
        return fail_expected(parser, "LOCATION, SERDE, SERDEPROPERTIES or TBLPROPERTIES");
    return read_properties(parser, &statement->format.properties);
}

static bool read_unset(Parser *parser, Statement *statement)
{
    statement->kind = STATEMENT_UNSET_PROPERTIES;
    if (!accept_phrase(parser, "serdeproperties"))
        TRY(expect(parser, "tblproperties"));
    accept_phrase(parser, "if exists");
    TRY(expect(parser, "("));
    do {
        Property property = {.where = parser_place(parser)};
        TRY(read_text(parser, "a property's name", &property.key));
        ARRAY_PUSH(parser->arena, &statement->properties, property);
    } while (accept_phrase(parser, ","));
    return expect(parser, ")");
}

static bool read_column_change(Parser *parser, Statement *statement, StatementKind kind)
{
    static const Refusal refusals[] = {
        {"first", "Use REPLACE COLUMNS."}, {"after", "Use REPLACE COLUMNS."}, {0}};
    statement->kind = kind;
    if (kind == STATEMENT_CHANGE_COLUMN)
        TRY(read_name(parser, "a column name", &statement->name) &&
            read_column(parser, &statement->columns) && refuse_any(parser, refusals));
    else
        TRY(read_columns(parser, &statement->columns));
    statement->cascade = !accept_phrase(parser, "restrict") && accept_phrase(parser, "cascade");
    return true;
}

static bool read_table_change(Parser *parser, Statement *statement)
{
    if (accept_phrase(parser, "add columns"))
        return read_column_change(parser, statement, STATEMENT_ADD_COLUMNS);
    if (accept_phrase(parser, "replace columns"))
        return read_column_change(parser, statement, STATEMENT_REPLACE_COLUMNS);
    if (accept_phrase(parser, "change column") || accept_phrase(parser, "change"))
        return read_column_change(parser, statement, STATEMENT_CHANGE_COLUMN);
    if (accept_phrase(parser, "add"))
        return read_partition_change(parser, statement, STATEMENT_ADD_PARTITIONS);
    if (accept_phrase(parser, "drop"))
        return read_partition_change(parser, statement, STATEMENT_DROP_PARTITIONS);
    if (accept_phrase(parser, "unset"))
        return read_unset(parser, statement);
    statement->kind = STATEMENT_REPAIR;
    if (accept_phrase(parser, "recover partitions"))
        return true;
    statement->kind = STATEMENT_RENAME;
    if (accept_phrase(parser, "rename to"))
        return read_table_name(parser, &statement->other);
    return fail_expected(parser, "ADD, DROP, SET, UNSET, CHANGE, REPLACE or RENAME");
}

bool read_alter(Parser *parser, Statement *statement)
{
    bool is_view = accept_phrase(parser, "view");
    TRY(is_view || expect(parser, "table"));
    TRY(read_table_name(parser, &statement->table));
    if (is_view && peek(parser, "as")) {
        statement->kind = STATEMENT_CREATE_VIEW;
        statement->or_replace = true;
        return read_as_query(parser, statement);
    }
    TRY(read_partitions(parser, statement));
    if (accept_phrase(parser, "concatenate")) { /* It merges small files, and changes no row. */
        statement->kind = STATEMENT_NO_EFFECT;
        return true;
    }
    if (accept_phrase(parser, "set"))
        return read_set(parser, statement);
    return statement->partitions.count ? fail_expected(parser, "SET")
                                       : read_table_change(parser, statement);
}
