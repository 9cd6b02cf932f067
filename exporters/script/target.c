/* target.c: binds an INSERT: where its rows go, in what form, and the query that gives them. */
#include "base/path.h"
#include "catalog/partition.h"
#include "script/state.h"

static bool owner_of(void *context, const char *directory, Arena *arena, const char **owner,
                     UNUSED Error *err)
{
    const Session *session = context;
    const SessionOptions *options = &session->options;
    const TableDef *table = catalog_table_at(session->catalog, directory);
    const char *job =
        !table && options->job_at ? options->job_at(options->job_context, directory, arena) : NULL;
    if (table)
        *owner = arena_printf(arena, "table \"%s.%s\"", table->database, table->name);
    else if (job)
        *owner = arena_printf(arena, "job \"%s\"", job);
    return true;
}

static Names query_inputs(const Query *query, Arena *arena)
{
    const QueryFacts *facts = query_facts(query);
    Names inputs = {0};
    for (size_t i = 0; i < facts->tables.count; i++) {
        const TableDef *table = facts->tables.items[i].table;
        if (table->storage.location)
            ARRAY_PUSH(arena, &inputs, table->storage.location);
        for (size_t added = 0; added < table->added_partitions.count; added++)
            ARRAY_PUSH(arena, &inputs, table->added_partitions.items[added].storage->location);
    }
    return inputs;
}

bool target_of_query(Session *session, const AstQuery *ast, Target *out, Error *err)
{
    FinalStatement *bound = &out->bound;
    bound->format = output_format_defaults(FORMAT_HIVE);
    bound->format.like_hive = session->runtime->bad_records == BAD_RECORDS_HIVE;
    TRY(session_bind(session, ast, &bound->query, err));
    bound->neighbours = (Neighbours){query_inputs(bound->query, session->arena), owner_of, session};
    return session_compression(session, &bound->codec, &bound->extension, err);
}

static bool take_format(Session *session, const char *serde, const Properties *properties,
                        FinalStatement *bound, Error *err)
{
    const RowWriter *writer = NULL;
    bound->has_format = true;
    TRY(output_format_of_serde(serde, properties, session->runtime->bad_records == BAD_RECORDS_HIVE,
                               session->arena, &bound->format, err));
    return session->options.mode == SESSION_JOB ||
           row_writer_new(&bound->format, query_schema(bound->query), session->arena, &writer, err);
}

static bool target_of_directory(Session *session, const AstInsert *insert, Target *out, Error *err)
{
    const AstFormat *format = &insert->format;
    const char *base = session->options.directory;
    if (!*insert->directory)
        return fail_at(err, ERROR_USAGE, insert->where, "the directory's name is empty");
    if (format->stored_as || format->handler) {
        fail_at(err, ERROR_USAGE, format->where, "cannot write files stored as \"%s\"",
                format->stored_as ? format->stored_as : format->handler);
        return error_hint(err, "hivefeed writes text: use STORED AS TEXTFILE.");
    }
    TRY(target_of_query(session, insert->query, out, err));
    out->bound.overwrite = true;
    out->bound.directory_as_written = insert->directory;
    out->bound.directory = insert->local
                               ? path_resolve(session->arena, base, insert->directory)
                               : catalog_resolve(session->catalog, base, insert->directory, true);
    return !format->serde ||
           take_format(session, format->serde, &format->properties, &out->bound, err) ||
           error_place_if_none(err, format->where);
}

/* Readers skip so many lines of every file, which must then not be rows. */
static bool take_table_format(Session *session, Target *target, Error *err)
{
    const Properties *properties = &target->storage->properties;
    FinalStatement *bound = &target->bound;
    int64_t headers = 0, footers = 0;
    TRY(take_format(session, target->storage->serde, properties, bound, err) &&
        properties_get_int(properties, "skip.header.line.count", 0, INT32_MAX, &headers, err) &&
        properties_get_int(properties, "skip.footer.line.count", 0, INT32_MAX, &footers, err));
    if (headers > 1 || footers > 0)
        return fail(err, ERROR_USAGE,
                    "cannot write to table \"%s\", which skips a footer or several header lines",
                    bound->table->name);
    bound->format.header |= headers == 1;
    return session_compression(session, &bound->codec, &bound->extension, err);
}

bool target_aim(Session *session, const TableDef *table, const AstPartition *clause, Target *target,
                Error *err)
{
    FinalStatement *bound = &target->bound;
    bound->table = table;
    bound->directory = table->storage.location;
    target->storage = &table->storage;
    if (!table->partition_columns && !clause->keys.count)
        return true;
    Partitions existing;
    AstPartition placed = *clause;
    placed.where = clause->where.line ? clause->where : bound->where;
    TRY(partition_values(table, &placed, true, session->arena, &target->partition, err) &&
        session_partitions(session, table, clause, &existing, err));
    target->exists = existing.count > 0;
    if (target->exists)
        target->storage = existing.items[0].storage;
    bound->directory = target->exists
                           ? target->storage->location
                           : path_join(session->arena, table->storage.location,
                                       partition_path(table, target->partition, session->arena));
    bound->overwrite |= partition_is_leftover(session, table, target->partition);
    return true;
}

static bool has_own_partitions(const TableDef *table, Arena *arena)
{
    for (size_t i = 0; i < table->added_partitions.count; i++) {
        const Partition *added = &table->added_partitions.items[i];
        const char *usual =
            path_join(arena, table->storage.location, partition_path(table, added->values, arena));
        if (strcmp(added->storage->location, usual) != 0 ||
            added->storage->properties.items != table->storage.properties.items)
            return true;
    }
    return table->list_partitions;
}

/* The clause may fix the first partition columns, and leave the rest to the rows. */
static bool aim_insert(Session *session, const TableDef *table, const AstPartition *clause,
                       Target *target, Error *err)
{
    Arena *arena = session->arena;
    FinalStatement *bound = &target->bound;
    const char *const *values = NULL;
    TRY(partition_values(table, clause, false, arena, &values, err));
    for (size_t i = 0; i < table->partition_columns; i++) {
        const char *name = table->columns.items[table_data_columns(table) + i].name;
        if (!values[i])
            ARRAY_PUSH(arena, &bound->partition_by, name);
        else if (bound->partition_by.count)
            return fail_at(err, ERROR_USAGE, clause->where,
                           "partition column \"%s\" has a value, but one before it has none", name);
    }
    if (!bound->partition_by.count)
        return target_aim(session, table, clause, target, err);
    if (has_own_partitions(table, arena)) {
        fail_at(err, ERROR_USAGE, bound->where,
                "the partitions of table \"%s\" are not simply its folders", table->name);
        return error_hint(err, "Name the one to write: PARTITION (%s='...').",
                          bound->partition_by.items[0]);
    }
    TableDef fixed = *table;
    fixed.partition_columns -= bound->partition_by.count;
    fixed.columns.count -= bound->partition_by.count;
    bound->table = table;
    bound->directory = path_resolve(
        arena, NULL,
        path_join(arena, table->storage.location, partition_path(&fixed, values, arena)));
    target->storage = &table->storage;
    return true;
}

bool target_of_new_table(Session *session, const TableDef *table, Target *target, Error *err)
{
    const Schema *columns = &table->columns;
    return query_cast_to(target->bound.query, columns->items, columns->count, table->name, err) &&
           aim_insert(session, table, &(AstPartition){0}, target, err) &&
           take_table_format(session, target, err);
}

static AstExpr *name_or_null(Arena *arena, const char *name, Location where)
{
    AstExpr *expr = ARENA_NEW(arena, AstExpr);
    *expr = (AstExpr){.kind = name ? AST_NAME : AST_LITERAL, .where = where, .name = name};
    if (!name) {
        expr->type = type_of(TYPE_VOID);
        expr->value = VALUE_NULL;
    }
    return expr;
}

/* SELECT a, NULL, b FROM (query) AS t (b, a): the query's columns, put in the table's order. */
static bool arrange(Arena *arena, const AstInsert *insert, Names given, Schema wanted,
                    AstQuery **out, Error *err)
{
    for (size_t i = 0; i < given.count; i++) {
        if (fields_find(wanted.items, wanted.count, str_of(given.items[i])) == STR_NOT_FOUND)
            return fail_at(err, ERROR_USAGE, insert->table.where,
                           "table \"%s\" has no column \"%s\" to insert into", insert->table.name,
                           given.items[i]);
        if (names_find(&given, given.items[i]) != i)
            return fail_at(err, ERROR_USAGE, insert->table.where, "column \"%s\" is listed twice",
                           given.items[i]);
    }
    AstFrom *from = ARENA_NEW(arena, AstFrom);
    *from =
        (AstFrom){AST_FROM_QUERY, insert->where, insert->table.name, given, .query = insert->query};
    *out = ARENA_NEW(arena, AstQuery);
    **out = (AstQuery){AST_QUERY_SELECT, insert->where, .select.from = from};
    for (size_t i = 0; i < wanted.count; i++) {
        const char *name = wanted.items[i].name;
        bool is_given = names_find(&given, name) != STR_NOT_FOUND;
        ARRAY_PUSH(arena, &(*out)->select.items,
                   (AstItem){name_or_null(arena, is_given ? name : NULL, insert->where)});
    }
    return true;
}

/* The columns that the query gives, if they are not simply all. Those that Kafka adds may be left
 * out without a list. */
static Names given_columns(Arena *arena, const AstInsert *insert, const TableDef *table,
                           size_t count)
{
    Names given = insert->columns;
    bool is_short = table->kind == TABLE_KAFKA && count < table_data_columns(table) &&
                    strcmp(table->columns.items[count].name, "__key") == 0;
    for (size_t i = 0; !insert->columns.count && is_short && i < count; i++)
        ARRAY_PUSH(arena, &given, table->columns.items[i].name);
    return given;
}

static bool bind_rows(Session *session, const AstInsert *insert, const TableDef *table, Target *out,
                      Error *err)
{
    Schema wanted = {0};
    for (size_t i = 0; i < table->columns.count; i++)
        if (i < table_data_columns(table) ||
            names_find(&out->bound.partition_by, table->columns.items[i].name) != STR_NOT_FOUND)
            ARRAY_PUSH(session->arena, &wanted, table->columns.items[i]);
    Query **query = &out->bound.query;
    TRY(target_of_query(session, insert->query, out, err));
    Names given = given_columns(session->arena, insert, table, query_schema(*query)->count);
    if (given.count && given.count != query_schema(*query)->count)
        return fail_at(err, ERROR_USAGE, insert->table.where,
                       "the INSERT lists %zu columns, but its query has %zu", given.count,
                       query_schema(*query)->count);
    if (given.count) {
        AstQuery *arranged = NULL;
        query_free(TAKE(*query));
        TRY(arrange(session->arena, insert, given, wanted, &arranged, err) &&
            session_bind(session, arranged, query, err));
    }
    const char *what = arena_printf(session->arena, "%s.%s", table->database, table->name);
    return query_cast_to(*query, wanted.items, wanted.count, what, err);
}

bool target_of_insert(Session *session, const AstInsert *insert, Target *out, Error *err)
{
    out->bound.where = insert->where;
    if (insert->directory)
        return target_of_directory(session, insert, out, err);
    TableDef *table = NULL;
    const TableOps *driver = NULL;
    TRY(session_find(session, &insert->table, &table, err) &&
        table_ready(table, session->runtime, session->arena, &driver, err));
    out->bound.overwrite = insert->overwrite;
    TRY(aim_insert(session, table, &insert->partition, out, err) &&
        bind_rows(session, insert, table, out, err));
    out->skipped = insert->if_not_exists && out->exists;
    if (table->kind == TABLE_FILES)
        return take_table_format(session, out, err);
    return driver->open_insert || fail_at(err, ERROR_USAGE, insert->table.where,
                                          "cannot insert into a %s table", driver->name);
}
