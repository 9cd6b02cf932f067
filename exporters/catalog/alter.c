/* alter.c: ALTER TABLE and MSCK. Each changes a copy, since a bound query may hold the original. */
#include "catalog/entries.h"
#include "catalog/partition.h"

bool statement_alters_table(const Statement *statement)
{
    return statement->kind >= STATEMENT_REPAIR && statement->kind <= STATEMENT_CHANGE_COLUMN;
}

static Properties properties_copy(Arena *arena, const Properties *from)
{
    Properties copy = {0};
    properties_merge(&copy, arena, from);
    return copy;
}

static void remove_added(TableDef *table, const char *const *wanted, Arena *arena)
{
    Partitions kept = {0};
    for (size_t i = 0; i < table->added_partitions.count; i++)
        if (!partition_matches(table, wanted, table->added_partitions.items[i].values))
            ARRAY_PUSH(arena, &kept, table->added_partitions.items[i]);
    table->added_partitions = kept;
}

static bool add_partition(Catalog *catalog, const Statement *statement, const AstPartition *clause,
                          TableDef *table, Error *err)
{
    const char *const *values = NULL;
    const char *location = NULL;
    TRY(partition_values(table, clause, true, catalog->arena, &values, err));
    if (partition_find_added(table, values, catalog->arena) != STR_NOT_FOUND)
        return statement->if_not_exists ||
               fail_at(err, ERROR_USAGE, clause->where, "partition \"%s\" already exists",
                       partition_path(table, values, catalog->arena));
    /* As in Hive, a partition's relative location lies below the table's. */
    TRY(!clause->location || ddl_locate(catalog, table->storage.location, clause->location,
                                        clause->where, &location, err));
    partition_add(table, values, location, catalog->arena);
    return true;
}

static bool drop_partition(Arena *arena, const AstPartition *clause, TableDef *table, Error *err)
{
    const char *const *values = NULL;
    TRY(partition_values(table, clause, false, arena, &values, err));
    for (size_t i = 0; i < clause->keys.count; i++)
        if (!clause->keys.items[i].value)
            return fail_at(err, ERROR_USAGE, clause->keys.items[i].where,
                           "partition column \"%s\" has no value", clause->keys.items[i].column);
    remove_added(table, values, arena);
    ARRAY_PUSH(arena, &table->dropped_partitions, (Partition){values});
    return true;
}

/* Folders are discovered at every read, unless a metastore lists the partitions. */
static bool repair(Arena *arena, const TableDef *original, TableDef *table, Error *err)
{
    Partitions listed = {0};
    if (table->list_partitions)
        TRY(original->list_partitions(original, (PartitionFilter){0}, arena, &listed, err));
    for (size_t i = 0; i < listed.count; i++)
        if (!partition_is_dropped(original, listed.items[i].values))
            ARRAY_PUSH(arena, &table->added_partitions, listed.items[i]);
    table->list_partitions = NULL;
    table->dropped_partitions = (Partitions){0};
    return true;
}

static bool alter_storage(Catalog *catalog, DdlScope scope, const Statement *statement,
                          TableDef *table, TableStorage *storage, Error *err)
{
    storage->properties = properties_copy(catalog->arena, &storage->properties);
    table->unexpanded = properties_copy(catalog->arena, &table->unexpanded);
    ddl_add_properties(catalog->arena, statement, storage, &table->unexpanded);
    if (statement->format.serde)
        storage->serde = statement->format.serde;
    const char *external = properties_get(&statement->properties, "EXTERNAL", NULL);
    if (external)
        table->external = str_equal_fold(str_of(external), STR("true"));
    return !statement->location || ddl_locate(catalog, scope.directory, statement->location,
                                              statement->where, &storage->location, err);
}

static bool alter_partition(Catalog *catalog, DdlScope scope, const Statement *statement,
                            TableDef *table, Error *err)
{
    Arena *arena = catalog->arena;
    const char *const *values = NULL;
    TRY(partition_values(table, &statement->partitions.items[0], true, arena, &values, err));
    if (partition_find_added(table, values, arena) == STR_NOT_FOUND)
        partition_add(table, values, NULL, arena);
    Partition partition = table->added_partitions.items[partition_find_added(table, values, arena)];
    TableStorage *storage = ARENA_NEW(arena, TableStorage);
    *storage = *partition.storage;
    TRY(alter_storage(catalog, scope, statement, table, storage, err));
    remove_added(table, values, arena);
    ARRAY_PUSH(arena, &table->added_partitions, (Partition){partition.values, storage});
    return true;
}

void storage_unset(TableStorage *storage, const Properties *names, Arena *arena)
{
    Properties kept = {0};
    for (size_t i = 0; i < storage->properties.count; i++)
        if (!properties_find(names, storage->properties.items[i].key))
            ARRAY_PUSH(arena, &kept, storage->properties.items[i]);
    storage->properties = kept;
}

/* An added partition keeps its own location and SerDe, as in Hive, but TBLPROPERTIES are shared. */
static void share_table_properties(Arena *arena, const Statement *statement,
                                   const TableDef *original, TableDef *table)
{
    table->added_partitions = (Partitions){0};
    for (size_t i = 0; i < original->added_partitions.count; i++) {
        Partition partition = original->added_partitions.items[i];
        TableStorage *storage = ARENA_NEW(arena, TableStorage);
        *storage = *partition.storage;
        if (storage->properties.items == original->storage.properties.items) {
            storage->properties = table->storage.properties;
        } else {
            storage_unset(storage, &statement->properties, arena);
            if (statement->kind == STATEMENT_ALTER_STORAGE)
                properties_merge(&storage->properties, arena, &statement->properties);
        }
        ARRAY_PUSH(arena, &table->added_partitions, (Partition){partition.values, storage});
    }
}

static bool alter_table_storage(Catalog *catalog, DdlScope scope, const Statement *statement,
                                const TableDef *original, TableDef *table, Error *err)
{
    if (statement->kind == STATEMENT_UNSET_PROPERTIES)
        storage_unset(&table->storage, &statement->properties, catalog->arena);
    else
        TRY(alter_storage(catalog, scope, statement, table, &table->storage, err));
    if (statement->properties.count)
        share_table_properties(catalog->arena, statement, original, table);
    return true;
}

static AstColumns declared(Arena *arena, const TableDef *table, size_t first, size_t count,
                           Location where)
{
    AstColumns columns = {0};
    for (size_t i = first; i < first + count; i++)
        ARRAY_PUSH(arena, &columns,
                   (AstColumn){where, table->columns.items[i].name, table->columns.items[i].type,
                               table_comment(table, i)});
    return columns;
}

static bool alter_columns(Arena *arena, const Statement *statement, TableDef *table, Error *err)
{
    size_t count = table_data_columns(table);
    AstColumns data = declared(arena, table, 0, count, statement->where);
    AstColumns keys = declared(arena, table, count, table->partition_columns, statement->where);
    AstColumns added = statement->columns;
    if (statement->kind == STATEMENT_REPLACE_COLUMNS)
        data.count = 0;
    if (statement->kind == STATEMENT_CHANGE_COLUMN) {
        size_t index = fields_find(table->columns.items, count, str_of(statement->name));
        if (index >= data.count)
            return fail_at(err, ERROR_USAGE, statement->where, "column \"%s\" does not exist",
                           statement->name);
        data.items[index] = added.items[0];
        added.count = 0;
    }
    table->columns = (Schema){0};
    table->comments = (Names){0};
    table->hidden_columns = 0;
    return ddl_add_columns(arena, &data, table, err) &&
           ddl_add_columns(arena, &added, table, err) && ddl_add_columns(arena, &keys, table, err);
}

static bool rename_table(Catalog *catalog, DdlScope scope, const AstTableName *name,
                         TableDef *table, Error *err)
{
    TableDef *existing = NULL;
    table->database =
        arena_strdup(catalog->arena, name->database ? name->database : scope.database);
    table->name = name->name;
    table->shadowed = NULL;
    TRY(ddl_check_name(table->database, name->where, err) &&
        ddl_check_name(table->name, name->where, err) &&
        catalog_lookup(catalog, scope.database, name, &existing, err));
    return !existing || ddl_fail_exists(existing, name->where, err);
}

static bool alter_partitions(Catalog *catalog, const Statement *statement, TableDef *table,
                             Error *err)
{
    for (size_t i = 0; i < statement->partitions.count; i++) {
        const AstPartition *clause = &statement->partitions.items[i];
        TRY(statement->kind == STATEMENT_ADD_PARTITIONS
                ? add_partition(catalog, statement, clause, table, err)
                : drop_partition(catalog->arena, clause, table, err));
    }
    return true;
}

bool ddl_alter(Catalog *catalog, DdlScope scope, const Statement *statement, const TableDef *table,
               TableDef **out, Error *err)
{
    TableDef *copy = ARENA_NEW(catalog->arena, TableDef);
    *copy = *table;
    copy->completed &= table->kind != TABLE_FILES;
    *out = copy;
    if (statement->kind == STATEMENT_RENAME)
        return rename_table(catalog, scope, &statement->other, copy, err);
    if (table->kind != TABLE_FILES)
        return fail_at(err, ERROR_USAGE, statement->table.where,
                       "cannot alter \"%s\", which is not a table of files", table->name);
    switch (statement->kind) {
    case STATEMENT_REPAIR:
        return repair(catalog->arena, table, copy, err);
    case STATEMENT_ADD_PARTITIONS:
    case STATEMENT_DROP_PARTITIONS:
        return alter_partitions(catalog, statement, copy, err);
    case STATEMENT_ALTER_STORAGE:
    case STATEMENT_UNSET_PROPERTIES:
        return statement->partitions.count
                   ? alter_partition(catalog, scope, statement, copy, err)
                   : alter_table_storage(catalog, scope, statement, table, copy, err);
    default:
        return alter_columns(catalog->arena, statement, copy, err);
    }
}
