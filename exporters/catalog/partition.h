/* partition.h: a partition's values, as statements and folder names spell them. */
#pragma once

#include "catalog/table_def.h"
#include "hiveql/statement.h"

#define DEFAULT_PARTITION_NAME "__HIVE_DEFAULT_PARTITION__"

/* The values that a PARTITION clause gives, in the table's order and as Hive would print them.
 * A column that it leaves out is NULL, and an error if `whole`. */
MUST_USE bool partition_values(const TableDef *table, const AstPartition *clause, bool whole,
                               Arena *arena, const char *const **out, Error *err);

/* Whether `values`, which are a Partition's, agree with each of `wanted` that is not NULL. */
bool partition_matches(const TableDef *table, const char *const *wanted, const char *const *values);
/* Whether a Partition's values pass one key of a DROP PARTITION, which may be a comparison. */
MUST_USE bool partition_satisfies(const TableDef *table, const char *const *values,
                                  AstPartitionKey key, Arena *arena, bool *out, Error *err);
/* Whether DROP PARTITION has hidden the folder or metastore partition with these values. One in
 * `added_partitions` is never hidden. */
bool partition_is_dropped(const TableDef *table, const char *const *values);

/* Such as "dt=2024-01-01/slot=10%3A00". */
const char *partition_path(const TableDef *table, const char *const *values, Arena *arena);

/* The reverse, for a path of the first `known` partition columns. */
MUST_USE bool partition_values_of_path(const TableDef *table, const char *path, size_t known,
                                       Arena *arena, const char *const **out, Error *err);
/* The value that a folder's name spells after its "="; NULL for the default partition. */
const char *partition_unescape(const char *escaped, Arena *arena);

/* At `location`, or if that is NULL at its path below the table's. */
void partition_add(TableDef *table, const char *const *values, const char *location, Arena *arena);
/* The index of the added partition with these values, which are whole, or STR_NOT_FOUND. It keeps
 * a hash table in `arena`, so that adding many partitions takes linear time. */
size_t partition_find_added(TableDef *table, const char *const *wanted, Arena *arena);
