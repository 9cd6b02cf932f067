/* private_form.c: the storage of a table that only its own script writes, and the way back. */
#include "catalog/ddl.h"
#include "catalog/entries.h"

static Properties escapes(Arena *arena)
{
    Properties properties = {0};
    properties_set(&properties, arena, "escape.delim", "\\");
    properties_set(&properties, arena, "serialization.escape.crlf", "true");
    return properties;
}

static bool is_default_text(const TableStorage *storage)
{
    return strcmp(storage->serde, SERDE_LAZY_SIMPLE_CLASS) == 0 &&
           !properties_find(&storage->properties, "field.delim") &&
           !properties_find(&storage->properties, "escape.delim");
}

void table_take_private_form(TableDef *table, bool has_row_format, Arena *arena)
{
    TableStorage *storage = &table->storage;
    if (!storage->unreadable && (has_row_format || !is_default_text(storage)))
        return;
    TableStorage *declared = ARENA_NEW(arena, TableStorage);
    *declared = *storage;
    table->declared = declared;
    *storage = (TableStorage){declared->location, SERDE_LAZY_SIMPLE_CLASS, escapes(arena),
                              .rows_only = declared->rows_only};
    /* ORC and its like pay no heed to delimiters or to a marker for NULL. */
    if (!declared->unreadable)
        properties_merge(&storage->properties, arena, &declared->properties);
}

static void admit_foreign_files(TableStorage *storage, const TableStorage *declared, Arena *arena)
{
    storage->rows_only = false;
    if (!declared)
        return;
    Properties added = escapes(arena);
    storage_unset(storage, &added, arena);
    storage->unreadable = declared->unreadable;
    storage->file_format = declared->file_format;
}

TableDef *table_for_foreign_files(const TableDef *table, Arena *arena)
{
    TableDef *copy = ARENA_NEW(arena, TableDef);
    *copy = *table;
    copy->declared = NULL;
    copy->added_partitions = (Partitions){0};
    admit_foreign_files(&copy->storage, table->declared, arena);
    for (size_t i = 0; i < table->added_partitions.count; i++) {
        Partition added = table->added_partitions.items[i];
        TableStorage *storage = ARENA_NEW(arena, TableStorage);
        *storage = *added.storage;
        admit_foreign_files(storage, table->declared, arena);
        if (added.storage->properties.items == table->storage.properties.items)
            storage->properties = copy->storage.properties;
        ARRAY_PUSH(arena, &copy->added_partitions, (Partition){added.values, storage});
    }
    return copy;
}
