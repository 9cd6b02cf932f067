/* table_def.h: a table as DDL or the metastore defines it. It lives in the catalog's arena and is
 * not changed while a query uses it. */
#pragma once

#include "base/properties.h"
#include "base/type.h"

typedef enum TableKind {
    TABLE_FILES,
    TABLE_KAFKA,
    TABLE_HBASE,
    TABLE_POSTGRES,
    TABLE_VIEW,
} TableKind;

/* Where rows are and how they are written. A metastore's partition has one of its own. */
typedef struct TableStorage {
    const char *location; /* Resolved; NULL for a table that is not files. */
    /* A Java class name, as in Hive (LazySimpleSerDe's by default), or "csv" for USING csv. */
    const char *serde;
    /* ROW FORMAT's clauses under Hive's names (field.delim...), then SERDEPROPERTIES or OPTIONS,
     * then TBLPROPERTIES. Values are unescaped, and otherwise as the user wrote them. */
    Properties properties;
    /* Why hivefeed cannot read it, as in "is stored as ORC"; NULL if it can. */
    const char *unreadable;
    const char *file_format; /* The clause that makes it so, such as "STORED AS ORC"; or NULL. */
    /* The script wrote every file, so a line that looks like a header is a row all the same. */
    bool rows_only;
} TableStorage;

typedef struct Partition {
    /* One for each partition column, unescaped; NULL stands for __HIVE_DEFAULT_PARTITION__. */
    const char *const *values;
    const TableStorage *storage;
} Partition;

typedef ARRAY(Partition) Partitions;

/* Says whether a partition whose first `known` values are these may hold wanted rows. */
typedef struct PartitionFilter {
    bool (*test)(void *context, const char *const *values, size_t known, bool *wanted, Error *err);
    void *context; /* `test` is NULL if every partition is wanted. */
} PartitionFilter;

typedef struct TableDef TableDef;

struct TableDef {
    const char *database, *name; /* In lower case, as are the columns' names. */
    TableKind kind;
    bool external, temporary;
    bool completed; /* By table_ready(). */
    bool unmade;    /* A dry run passed over its driver's create(). */
    Location defined_at;
    const Error *fault; /* Why it cannot be used, though the other tables of its file can. */
    TableDef *shadowed; /* The table that this temporary one hides, or NULL. */
    /* Data columns, then `partition_columns`, then `hidden_columns`, which SELECT * leaves out. */
    Schema columns;
    size_t partition_columns, hidden_columns;
    Names comments; /* Of the first columns; any may be NULL. */
    TableStorage storage;
    /* Those of the storage's properties that hold ${env:X}, with it still in place. */
    Properties unexpanded;
    const TableStorage *declared; /* See table_take_private_form(); else NULL. */
    const char *view_query;
    const char *view_database; /* Of its names that have none: the current one when it was made. */

    /* From ADD PARTITION. They count beside the folders that are discovered under the location. */
    Partitions added_partitions;
    struct PartitionIndex *added_index; /* See partition_find_added(). */
    Partitions dropped_partitions;      /* See partition_is_dropped(). */
    /* If set, this alone knows the partitions, and no folder is discovered: a metastore's table. */
    bool (*list_partitions)(const TableDef *table, PartitionFilter filter, Arena *arena,
                            Partitions *out, Error *err);
    void *owner; /* For list_partitions(). */
};

static inline size_t table_data_columns(const TableDef *table)
{
    return table->columns.count - table->partition_columns - table->hidden_columns;
}

static inline const char *table_comment(const TableDef *table, size_t column)
{
    return column < table->comments.count ? table->comments.items[column] : NULL;
}
