/* partitions.c: the partitions that a statement names, and those that a write makes. */
#include "base/log.h"
#include "catalog/partition.h"
#include "script/state.h"
#include "tables/files/files.h"

bool session_partitions(Session *session, const TableDef *table, const AstPartition *clause,
                        Partitions *out, Error *err)
{
    const char *const *wanted = NULL;
    Partitions all = {0};
    *out = (Partitions){0};
    TRY(partition_values(table, clause ? clause : &(AstPartition){0}, false, session->arena,
                         &wanted, err));
    FileKind kind = FILE_DIRECTORY;
    if (!table->list_partitions && !table->added_partitions.count && !session->runtime->dry_run)
        TRY(file_kind(session, table->storage.location, &kind, err));
    if (session->runtime->dry_run || kind == FILE_MISSING)
        return true;
    TRY(files_partitions(table, session->runtime, session->arena, &all, err));
    for (size_t i = 0; i < all.count; i++)
        if (partition_matches(table, wanted, all.items[i].values))
            ARRAY_PUSH(session->arena, out, all.items[i]);
    return true;
}

static bool compares(const AstPartition *clause)
{
    for (size_t i = 0; i < clause->keys.count; i++)
        if (clause->keys.items[i].comparison)
            return true;
    return false;
}

static bool is_in_range(Session *session, const TableDef *table, const AstPartition *range,
                        const char *const *values, bool *out, Error *err)
{
    *out = true;
    for (size_t i = 0; i < range->keys.count; i++) {
        bool passes = false;
        TRY(partition_satisfies(table, values, range->keys.items[i], session->arena, &passes, err));
        *out &= passes;
    }
    return true;
}

static AstPartition clause_naming(const TableDef *table, const char *const *values, Location where,
                                  Arena *arena)
{
    AstPartition clause = {where};
    for (size_t i = 0; i < table->partition_columns; i++)
        ARRAY_PUSH(arena, &clause.keys,
                   (AstPartitionKey){where,
                                     table->columns.items[table_data_columns(table) + i].name,
                                     values[i] ? values[i] : DEFAULT_PARTITION_NAME});
    return clause;
}

static bool add_range(Session *session, const TableDef *table, const AstPartition *range,
                      Statement *statement, Error *err)
{
    Arena *arena = session->arena;
    Partitions all;
    bool wanted = false;
    /* A mistake in the clause is found even if there are no partitions. */
    TRY(is_in_range(session, table, range,
                    ARENA_ARRAY(arena, const char *, table->partition_columns), &wanted, err) &&
        session_partitions(session, table, NULL, &all, err));
    for (size_t i = 0; i < all.count; i++) {
        TRY(is_in_range(session, table, range, all.items[i].values, &wanted, err));
        if (wanted)
            ARRAY_PUSH(arena, &statement->partitions,
                       clause_naming(table, all.items[i].values, range->where, arena));
    }
    return true;
}

bool partitions_spell_out(Session *session, const TableDef *table, Statement *statement, Error *err)
{
    const AstPartition *clauses = statement->partitions.items;
    size_t count = statement->partitions.count;
    memset(&statement->partitions, 0, sizeof statement->partitions);
    for (size_t i = 0; i < count; i++) {
        if (compares(&clauses[i]))
            TRY(add_range(session, table, &clauses[i], statement, err));
        else
            ARRAY_PUSH(session->arena, &statement->partitions, clauses[i]);
    }
    return true;
}

bool partition_register(Session *session, const TableDef *table, const char *const *values,
                        Error *err)
{
    if (!table->list_partitions && !partition_is_dropped(table, values))
        return true;
    /* Another target of the same statement may have changed the definition. */
    TableDef *current = NULL, *copy = ARENA_NEW(session->arena, TableDef);
    TRY(session_find(session, &(AstTableName){.database = table->database, .name = table->name},
                     &current, err));
    *copy = *current;
    if (partition_find_added(copy, values, session->arena) != STR_NOT_FOUND)
        return true;
    partition_add(copy, values, NULL, session->arena);
    if (!table->list_partitions)
        return session_define(session, copy, err);
    catalog_define(session->catalog, copy);
    log_warning("the metastore is only read, so it does not list \"%s\" until MSCK REPAIR TABLE "
                "runs in Hive",
                copy->added_partitions.items[copy->added_partitions.count - 1].storage->location);
    return true;
}
