/* metastore_partitions.c: the wanted partitions of a table, each with its own storage.
 *
 * The query's filter may be any expression, which only our evaluator can run. So it chooses among
 * the first partition column's distinct values, the database prunes by those, it chooses among the
 * names that are left, and only then are locations and formats fetched. */
#include "catalog/metastore_rows.h"
#include "catalog/partition.h"

enum { PART_NAME, LOCATION, INPUT_FORMAT, SERDE, COLUMNS_ID, PARAM_KEY };

/* Both give a key and the start of a name. */
static const char first_values_sql[] =
    "SELECT first, first FROM (SELECT DISTINCT split_part(\"PART_NAME\", '/', 1) AS first "
    "FROM \"PARTITIONS\" WHERE \"TBL_ID\" = $1) firsts";
static const char names_sql[] =
    "SELECT \"PART_ID\", \"PART_NAME\" FROM \"PARTITIONS\" WHERE \"TBL_ID\" = $1 "
    "AND split_part(\"PART_NAME\", '/', 1) IN (SELECT unnest($2::text[]))";
static const char details_sql[] =
    "SELECT p.\"PART_NAME\", s.\"LOCATION\", s.\"INPUT_FORMAT\", e.\"SLIB\", s.\"CD_ID\","
    " k.\"PARAM_KEY\", k.\"PARAM_VALUE\" "
    "FROM \"PARTITIONS\" p LEFT JOIN \"SDS\" s ON s.\"SD_ID\" = p.\"SD_ID\""
    " LEFT JOIN \"SERDES\" e ON e.\"SERDE_ID\" = s.\"SERDE_ID\""
    " LEFT JOIN \"SERDE_PARAMS\" k ON k.\"SERDE_ID\" = s.\"SERDE_ID\" "
    "WHERE p.\"PART_ID\" = ANY ($1::bigint[]) ORDER BY p.\"PART_NAME\" COLLATE \"C\"";
static const char column_names_sql[] =
    "SELECT \"COLUMN_NAME\" FROM \"COLUMNS_V2\" WHERE \"CD_ID\" = $1 ORDER BY \"INTEGER_IDX\"";

typedef struct Search {
    const TableDef *table;
    PartitionFilter filter;
    Arena *arena;
    Partitions *out;
    const char *checked_columns; /* The CD_ID that was last found to agree with the table. */
} Search;

/* Makes an SQL array of the keys whose names, of `known` columns, pass the filter. Hive escapes
 * quotes and backslashes in a name, so the keys need only quoting. */
static bool choose(const Search *search, const PGresult *rows, size_t known, Buffer *keys,
                   Error *err)
{
    OWNED(Arena) scratch = arena_new();
    PartitionFilter filter = search->filter;
    buffer_append_char(keys, '{');
    for (int row = 0; row < PQntuples(rows); row++, arena_reset(scratch)) {
        const char *const *values;
        bool wanted = true;
        TRY(partition_values_of_path(search->table, PQgetvalue(rows, row, 1), known, scratch,
                                     &values, err));
        TRY(!filter.test || filter.test(filter.context, values, known, &wanted, err));
        if (wanted)
            buffer_printf(keys, "%s\"%s\"", keys->size > 1 ? "," : "", PQgetvalue(rows, row, 0));
    }
    buffer_append_char(keys, '}');
    return true;
}

static bool choose_ids(PGconn *connection, const Search *search, Buffer *ids, Error *err)
{
    const char *table_id = ((const MetastoreTable *)search->table->owner)->id;
    SCOPED_BUFFER firsts = {0};
    OWNED(PGresult) first_values = NULL;
    OWNED(PGresult) names = NULL;
    TRY(pg_query(connection, first_values_sql, PG_PARAMS(table_id), &first_values, err));
    TRY(choose(search, first_values, 1, &firsts, err));
    TRY(pg_query(connection, names_sql, PG_PARAMS(table_id, buffer_cstr(&firsts)), &names, err));
    return choose(search, names, search->table->partition_columns, ids, err);
}

/* A partition keeps the columns it was made with. Fields are read by position, so one whose columns
 * were since moved would be misread; one that lacks the newest columns has NULLs there, as in Hive.
 */
static bool check_columns(PGconn *connection, Search *search, const char *id, TableStorage *storage,
                          Error *err)
{
    if (!id || (search->checked_columns && strcmp(id, search->checked_columns) == 0))
        return true;
    OWNED(PGresult) rows = NULL;
    TRY(pg_query(connection, column_names_sql, PG_PARAMS(id), &rows, err));
    const TableDef *table = search->table;
    for (int row = 0; row < PQntuples(rows); row++) {
        const char *name = PQgetvalue(rows, row, 0);
        size_t now = fields_find(table->columns.items, table_data_columns(table), str_of(name));
        if (now != STR_NOT_FOUND && now != (size_t)row && !strstr(storage->serde, "JsonSerDe")) {
            storage->unreadable = arena_printf(
                search->arena, "has column \"%s\" in place %d, where the table has it in place %zu",
                name, row + 1, now + 1);
            return true;
        }
    }
    search->checked_columns = strstr(storage->serde, "JsonSerDe") ? NULL : id;
    return true;
}

/* Takes the rows of one partition, one for each of its SerDe's parameters. */
static bool add_partition(PGconn *connection, Search *search, const PGresult *rows, int *next,
                          Error *err)
{
    Arena *arena = search->arena;
    int first = *next;
    const char *name = PQgetvalue(rows, first, PART_NAME);
    TableStorage *storage = ARENA_NEW(arena, TableStorage);
    for (; *next < PQntuples(rows) && strcmp(PQgetvalue(rows, *next, PART_NAME), name) == 0;
         ++*next)
        metastore_add_property(rows, *next, PARAM_KEY, arena, &storage->properties);
    const MetastoreTable *owner = search->table->owner;
    metastore_fill_storage(pg_text(rows, first, LOCATION, arena),
                           pg_text(rows, first, INPUT_FORMAT, arena),
                           pg_text(rows, first, SERDE, arena), &owner->parameters, arena, storage);
    Partition partition = {.storage = storage};
    TRY(check_columns(connection, search, pg_text(rows, first, COLUMNS_ID, arena), storage, err));
    TRY(partition_values_of_path(search->table, name, search->table->partition_columns, arena,
                                 &partition.values, err));
    ARRAY_PUSH(arena, search->out, partition);
    return true;
}

static bool read_partitions(PGconn *connection, void *context, Error *err)
{
    SCOPED_BUFFER ids = {0};
    OWNED(PGresult) rows = NULL;
    TRY(choose_ids(connection, context, &ids, err));
    TRY(pg_query(connection, details_sql, PG_PARAMS(buffer_cstr(&ids)), &rows, err));
    for (int row = 0; row < PQntuples(rows);)
        TRY(add_partition(connection, context, rows, &row, err));
    return true;
}

bool metastore_list_partitions(const TableDef *table, PartitionFilter filter, Arena *arena,
                               Partitions *out, Error *err)
{
    Search search = {table, filter, arena, out};
    return metastore_read(((const MetastoreTable *)table->owner)->metastore, read_partitions,
                          &search, err);
}
