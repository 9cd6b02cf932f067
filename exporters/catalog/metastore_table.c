/* metastore_table.c: one table's rows in the metastore, as a TableDef. */
#include "base/path.h"
#include "base/secret.h"
#include "catalog/ddl.h"
#include "catalog/entries.h"
#include "catalog/metastore_rows.h"
#include "hiveql/parser.h"

typedef struct Loading {
    PgMetastore *metastore;
    const char *database, *name;
    Arena *arena;
    TableDef *table;
} Loading;

enum { TABLE_ID, TABLE_TYPE, VIEW_TEXT, COLUMNS_ID, SERDE_ID, LOCATION, INPUT_FORMAT, SERDE };

static const char table_sql[] =
    "SELECT t.\"TBL_ID\", t.\"TBL_TYPE\", t.\"VIEW_EXPANDED_TEXT\", s.\"CD_ID\", s.\"SERDE_ID\","
    " s.\"LOCATION\", s.\"INPUT_FORMAT\", e.\"SLIB\" "
    "FROM \"TBLS\" t JOIN \"DBS\" d ON d.\"DB_ID\" = t.\"DB_ID\""
    " LEFT JOIN \"SDS\" s ON s.\"SD_ID\" = t.\"SD_ID\""
    " LEFT JOIN \"SERDES\" e ON e.\"SERDE_ID\" = s.\"SERDE_ID\" "
    "WHERE d.\"CTLG_NAME\" = 'hive' AND d.\"NAME\" = $1 AND t.\"TBL_NAME\" = $2";
static const char columns_sql[] = "SELECT \"COLUMN_NAME\", \"TYPE_NAME\", \"COMMENT\" FROM "
                                  "\"COLUMNS_V2\" WHERE \"CD_ID\" = $1 ORDER BY \"INTEGER_IDX\"";
static const char keys_sql[] = "SELECT \"PKEY_NAME\", \"PKEY_TYPE\", \"PKEY_COMMENT\" FROM "
                               "\"PARTITION_KEYS\" WHERE \"TBL_ID\" = $1 ORDER BY \"INTEGER_IDX\"";
static const char table_parameters_sql[] = "SELECT \"PARAM_KEY\", \"PARAM_VALUE\" FROM "
                                           "\"TABLE_PARAMS\" WHERE \"TBL_ID\" = $1 ORDER BY 1";
static const char serde_parameters_sql[] = "SELECT \"PARAM_KEY\", \"PARAM_VALUE\" FROM "
                                           "\"SERDE_PARAMS\" WHERE \"SERDE_ID\" = $1 ORDER BY 1";

void metastore_add_property(const PGresult *rows, int row, int column, Arena *arena,
                            Properties *out)
{
    const char *key = PQgetvalue(rows, row, column), *value = PQgetvalue(rows, row, column + 1);
    if (!*key)
        return;
    if (names_a_secret(str_of(key)))
        secret_register(value);
    properties_set(out, arena, key, value);
}

static bool read_properties(PGconn *connection, const char *sql, const char *id, Arena *arena,
                            Properties *out, Error *err)
{
    OWNED(PGresult) rows = NULL;
    TRY(pg_query(connection, sql, PG_PARAMS(id), &rows, err));
    for (int row = 0; row < PQntuples(rows); row++)
        metastore_add_property(rows, row, 0, arena, out);
    return true;
}

static bool read_columns(PGconn *connection, const char *sql, const char *id, Arena *arena,
                         TableDef *table, Error *err)
{
    OWNED(PGresult) rows = NULL;
    TRY(pg_query(connection, sql, PG_PARAMS(id), &rows, err));
    for (int row = 0; row < PQntuples(rows); row++) {
        Field column = {.name = arena_lower(arena, str_of(PQgetvalue(rows, row, 0)))};
        Str type = str_of(PQgetvalue(rows, row, 1));
        /* Hive stores such a list for a SerDe that supplies the columns itself. */
        if (str_equal(type, STR("<derived from deserializer>")))
            column.type = type_of(TYPE_STRING);
        else if (!parse_type(type, (Location){0}, arena, &column.type, err))
            return error_context(err, "column \"%s\" of \"%s.%s\"", column.name, table->database,
                                 table->name);
        ARRAY_PUSH(arena, &table->columns, column);
        ARRAY_PUSH(arena, &table->comments, pg_text(rows, row, 2, arena));
    }
    return true;
}

/* Only what is known to be plain text is read, so that no other format can be misread. */
static const char *why_unreadable(const char *format, const Properties *parameters, Arena *arena)
{
    static const char *const formats[][2] = {{"OrcInputFormat", "ORC"},
                                             {"ParquetInputFormat", "PARQUET"},
                                             {"AvroContainerInputFormat", "AVRO"},
                                             {"SequenceFileInputFormat", "SEQUENCEFILE"},
                                             {"RCFileInputFormat", "RCFILE"}};
    const char *provider = properties_get(parameters, "spark.sql.sources.provider", "hive");
    if (str_equal_fold(str_of(properties_get(parameters, "transactional", "")), STR("true")))
        return "is transactional";
    if (!str_equal_fold(str_of(provider), STR("hive")))
        return arena_printf(arena, "is a Spark table (USING %s)", provider);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (str_ends_with(str_of(format), str_of(formats[i][0])))
            return arena_printf(arena, "is stored as %s", formats[i][1]);
    if (strcmp(format, "org.apache.hadoop.mapred.TextInputFormat") == 0)
        return NULL;
    return arena_printf(arena, "is read by %s", format);
}

void metastore_fill_storage(const char *location, const char *format, const char *serde,
                            const Properties *parameters, Arena *arena, TableStorage *storage)
{
    properties_merge(&storage->properties, arena, parameters);
    storage->serde = serde ? serde : SERDE_LAZY_SIMPLE_CLASS;
    storage->location = location ? path_resolve(arena, NULL, location) : NULL;
    storage->unreadable = why_unreadable(format ? format : "no input format", parameters, arena);
    if (storage->unreadable && format)
        storage->file_format = arena_printf(arena, "STORED AS INPUTFORMAT '%s'", format);
    if (!storage->unreadable && !location)
        storage->unreadable = "has no location";
}

static void classify(const PGresult *found, const MetastoreTable *owner, Arena *arena,
                     TableDef *table)
{
    TableStorage *storage = &table->storage;
    const char *type = PQgetvalue(found, 0, TABLE_TYPE);
    const char *handler = properties_get(&owner->parameters, "storage_handler", NULL);
    metastore_fill_storage(pg_text(found, 0, LOCATION, arena),
                           pg_text(found, 0, INPUT_FORMAT, arena), pg_text(found, 0, SERDE, arena),
                           &owner->parameters, arena, storage);
    table->external = strcmp(type, "EXTERNAL_TABLE") == 0;
    if (handler)
        table->kind = table_kind_of_handler(handler);
    if (strcmp(type, "VIRTUAL_VIEW") == 0) {
        table->kind = TABLE_VIEW;
        table->view_database = table->database;
        table->view_query = arena_strdup(arena, PQgetvalue(found, 0, VIEW_TEXT));
    }
    if (table->kind != TABLE_FILES) {
        storage->location = storage->unreadable = storage->file_format = NULL;
    } else if (handler) {
        storage_note_handler(storage, handler, arena);
    }
}

static bool read_table(PGconn *connection, void *context, Error *err)
{
    Loading *loading = context;
    Arena *arena = loading->arena;
    OWNED(PGresult) found = NULL;
    TRY(pg_query(connection, table_sql, PG_PARAMS(loading->database, loading->name), &found, err));
    if (PQntuples(found) == 0)
        return true;
    MetastoreTable *owner = ARENA_NEW(arena, MetastoreTable);
    *owner = (MetastoreTable){loading->metastore, pg_text(found, 0, TABLE_ID, arena)};
    TableDef *table = ARENA_NEW(arena, TableDef);
    *table = (TableDef){.database = arena_strdup(arena, loading->database),
                        .name = arena_strdup(arena, loading->name),
                        .owner = owner};
    TRY(read_properties(connection, table_parameters_sql, owner->id, arena, &owner->parameters,
                        err));
    TRY(read_properties(connection, serde_parameters_sql, pg_text(found, 0, SERDE_ID, arena), arena,
                        &table->storage.properties, err));
    classify(found, owner, arena, table);
    TRY(read_columns(connection, columns_sql, pg_text(found, 0, COLUMNS_ID, arena), arena, table,
                     err));
    size_t data_columns = table->columns.count;
    TRY(read_columns(connection, keys_sql, owner->id, arena, table, err));
    if (table->kind == TABLE_FILES && table->columns.count > data_columns) {
        table->partition_columns = table->columns.count - data_columns;
        table->list_partitions = metastore_list_partitions;
    }
    loading->table = table;
    return true;
}

bool metastore_load_table(PgMetastore *metastore, const char *database, const char *name,
                          Arena *arena, TableDef **out, Error *err)
{
    Loading loading = {metastore, database, name, arena};
    TRY(metastore_read(metastore, read_table, &loading, err));
    *out = loading.table;
    return true;
}
