/* ddl.c: CREATE and DROP. */
#include "catalog/ddl.h"

#include <inttypes.h>

#include "base/path.h"
#include "catalog/entries.h"
#include "hiveql/lexer.h"

void catalog_define(Catalog *catalog, TableDef *table)
{
    catalog_put_database(catalog, table->database);
    catalog_put(catalog, table->database, table->name, table);
}

void catalog_forget(Catalog *catalog, const TableDef *table)
{
    catalog_put(catalog, table->database, table->name, table->shadowed);
}

/* Names become the names of folders and files. */
bool ddl_check_name(const char *name, Location where, Error *err)
{
    for (const char *c = name; *c; c++)
        if (!is_word_char(*c) && *c != '-' && (uint8_t)*c < 0x80)
            return fail_at(err, ERROR_USAGE, where,
                           "the name \"%s\" may hold only letters, digits, \"_\" and \"-\"",
                           str_show(str_of(name)).text);
    return *name || fail_at(err, ERROR_USAGE, where, "a name cannot be empty");
}

bool ddl_locate(Catalog *catalog, const char *directory, const char *path, Location where,
                const char **out, Error *err)
{
    if (!*path)
        return fail_at(err, ERROR_USAGE, where, "a LOCATION cannot be empty");
    *out = catalog_resolve(catalog, directory, path, false);
    return true;
}

bool ddl_add_columns(Arena *arena, const AstColumns *columns, TableDef *table, Error *err)
{
    Schema *schema = &table->columns;
    for (size_t i = 0; i < columns->count; i++) {
        const AstColumn *column = &columns->items[i];
        if (!column->type && table->kind != TABLE_VIEW)
            return fail_at(err, ERROR_USAGE, column->where, "column \"%s\" has no type",
                           column->name);
        for (size_t earlier = 0; earlier < schema->count; earlier++)
            if (strcmp(schema->items[earlier].name, column->name) == 0)
                return fail_at(err, ERROR_USAGE, column->where, "column \"%s\" is declared twice",
                               column->name);
        ARRAY_PUSH(arena, schema,
                   (Field){column->name, column->type ? column->type : type_of(TYPE_VOID)});
        ARRAY_PUSH(arena, &table->comments, column->comment);
    }
    return true;
}

static void add_properties(Arena *arena, const Properties *from, const Properties *twin,
                           TableStorage *storage, Properties *unexpanded)
{
    for (size_t i = 0; i < from->count; i++) {
        Property property = from->items[i];
        properties_put(&storage->properties, arena, property);
        const Property *written = properties_find(twin, property.key);
        if (written && !str_equal(written->value, property.value))
            properties_put(unexpanded, arena, *written);
        else if (properties_find(unexpanded, property.key))
            properties_set(unexpanded, arena, property.key, "");
    }
}

void ddl_add_properties(Arena *arena, const Statement *statement, TableStorage *storage,
                        Properties *unexpanded)
{
    const Statement *twin = statement->unexpanded ? statement->unexpanded : statement;
    add_properties(arena, &statement->format.properties, &twin->format.properties, storage,
                   unexpanded);
    add_properties(arena, &statement->properties, &twin->properties, storage, unexpanded);
}

TableKind table_kind_of_handler(const char *handler)
{
    for (size_t kind = 0; kind < COUNT_OF(storage_handlers); kind++)
        if (storage_handlers[kind] && strcmp(storage_handlers[kind], handler) == 0)
            return (TableKind)kind;
    return TABLE_FILES;
}

const char *const storage_handlers[TABLE_VIEW] = {
    [TABLE_KAFKA] = "org.apache.hadoop.hive.kafka.KafkaStorageHandler",
    [TABLE_HBASE] = "org.apache.hadoop.hive.hbase.HBaseStorageHandler",
    [TABLE_POSTGRES] = "org.apache.hive.storage.jdbc.JdbcStorageHandler",
};

void storage_note_handler(TableStorage *storage, const char *handler, Arena *arena)
{
    storage->unreadable = arena_printf(arena, "is stored by %s", handler);
    storage->file_format = arena_printf(arena, "STORED BY '%s'", handler);
}

static void note_unreadable(Arena *arena, const AstFormat *format, TableDef *table)
{
    TableStorage *storage = &table->storage;
    const char *transactional = properties_get(&storage->properties, "transactional", "");
    if (format->handler && table->kind == TABLE_FILES) {
        storage_note_handler(storage, format->handler, arena);
    } else if (format->stored_as && strchr(format->stored_as, '.')) {
        storage->unreadable = arena_printf(arena, "is read by %s", format->stored_as);
        storage->file_format = arena_printf(arena, "STORED AS INPUTFORMAT '%s' OUTPUTFORMAT '%s'",
                                            format->stored_as, format->output_format);
    } else if (format->stored_as) {
        const char *name = arena_upper(arena, str_of(format->stored_as));
        storage->unreadable = arena_printf(arena, "is stored as %s", name);
        storage->file_format = arena_printf(arena, "STORED AS %s", name);
    } else if (str_equal_fold(str_of(transactional), STR("true"))) {
        storage->unreadable = "is transactional";
    }
}

static bool set_storage(Catalog *catalog, DdlScope scope, const Statement *statement,
                        TableDef *table, Error *err)
{
    const AstFormat *format = &statement->format;
    TableStorage *storage = &table->storage;
    if (format->handler)
        table->kind = table_kind_of_handler(format->handler);
    if (format->serde || !storage->serde)
        storage->serde = format->serde ? format->serde : SERDE_LAZY_SIMPLE_CLASS;
    ddl_add_properties(catalog->arena, statement, storage, &table->unexpanded);
    note_unreadable(catalog->arena, format, table);
    if (table->kind != TABLE_FILES)
        return true;
    const char *location = statement->location;
    if (!location)
        location = properties_get(&format->properties, "path", NULL);
    if (location)
        return ddl_locate(catalog, scope.directory, location, statement->where, &storage->location,
                          err);
    const char *parent = catalog_database_location(catalog, table->database);
    if (!parent)
        return fail_at(err, ERROR_USAGE, statement->table.where, "table \"%s\" has no LOCATION",
                       table->name);
    storage->location = path_join(catalog->arena, parent, table->name);
    return true;
}

/* As in Hive, TBLPROPERTIES such as a header's line count stay behind. USING csv has only OPTIONS.
 */
static void copy_format(const TableStorage *model, TableStorage *storage, Arena *arena)
{
    storage->serde = model->serde;
    storage->unreadable = model->unreadable;
    storage->file_format = model->file_format;
    for (size_t i = 0; i < model->properties.count; i++) {
        Property property = model->properties.items[i];
        if (strcmp(model->serde, "csv") == 0 ? strcmp(property.key, "path") != 0
                                             : property_is_of_serde(property.key))
            properties_put(&storage->properties, arena, property);
    }
}

static bool copy_shape(Catalog *catalog, DdlScope scope, const Statement *statement,
                       TableDef *table, Error *err)
{
    TableDef *model = NULL;
    TRY(catalog_find(catalog, scope.database, &statement->other, &model, err));
    if (model->kind != TABLE_FILES)
        return fail_at(err, ERROR_USAGE, statement->other.where,
                       "LIKE can copy only a table of files, which \"%s\" is not", model->name);
    size_t count = model->columns.count - model->hidden_columns;
    table->columns = (Schema){model->columns.items, count, count};
    table->comments = model->comments;
    table->partition_columns = model->partition_columns;
    const TableStorage *format = model->declared ? model->declared : &model->storage;
    if (!statement->format.serde && !(statement->format.stored_as_text && format->unreadable))
        copy_format(format, &table->storage, catalog->arena);
    return true;
}

static AstColumns columns_of_result(Arena *arena, const Schema *result, Location where)
{
    AstColumns columns = {0};
    for (size_t i = 0; i < result->count; i++) {
        const Type *type = result->items[i].type;
        ARRAY_PUSH(arena, &columns,
                   (AstColumn){where, arena_lower(arena, str_of(result->items[i].name)),
                               type->kind == TYPE_VOID ? type_of(TYPE_STRING) : type});
    }
    return columns;
}

/* CREATE TABLE AS only names its partition columns, which take their types from the query. */
static bool take_result_keys(Arena *arena, const AstColumns *named, AstColumns *columns,
                             AstColumns *keys, Error *err)
{
    size_t first = columns->count - MIN(named->count, columns->count);
    *keys = (AstColumns){0};
    for (size_t i = 0; i < named->count; i++) {
        const AstColumn *key = &named->items[i];
        if (!first || key->type || strcmp(key->name, columns->items[first + i].name) != 0) {
            fail_at(err, ERROR_USAGE, key->where, "cannot partition by \"%s\"", key->name);
            return error_hint(err, "In CREATE TABLE AS, name the query's last columns, in their "
                                   "order and without types.");
        }
        ARRAY_PUSH(arena, keys, columns->items[first + i]);
    }
    columns->count = first;
    return true;
}

static bool set_columns(Arena *arena, const Statement *statement, const Schema *result,
                        TableDef *table, Error *err)
{
    if (result && statement->columns.count)
        return fail_at(err, ERROR_USAGE, statement->where, "CREATE TABLE AS cannot list columns");
    AstColumns columns =
        result ? columns_of_result(arena, result, statement->where) : statement->columns;
    AstColumns keys = statement->partition_columns;
    TRY(!result || take_result_keys(arena, &statement->partition_columns, &columns, &keys, err));
    if (!columns.count && !statement->format.handler && !statement->format.stored_as)
        return fail_at(err, ERROR_USAGE, statement->table.where, "table \"%s\" has no columns",
                       table->name);
    TRY(ddl_add_columns(arena, &columns, table, err) && ddl_add_columns(arena, &keys, table, err));
    table->partition_columns = keys.count;
    for (size_t i = 0; i < keys.count; i++) {
        const AstColumn *column = &keys.items[i];
        if (type_is_nested(column->type))
            return fail_at(err, ERROR_USAGE, column->where,
                           "partition column \"%s\" cannot be of a nested type", column->name);
    }
    return true;
}

bool ddl_fail_exists(const TableDef *existing, Location where, Error *err)
{
    fail_at(err, ERROR_USAGE, where, "%s \"%s.%s\" already exists",
            existing->kind == TABLE_VIEW ? "view" : "table", existing->database, existing->name);
    if (existing->defined_at.path)
        error_set_detail(err, "It is defined at %s:%" PRIu64 ".", existing->defined_at.path,
                         existing->defined_at.line);
    return error_hint(err, "Use IF NOT EXISTS, or DROP it first.");
}

bool ddl_build(Catalog *catalog, DdlScope scope, const Statement *statement, const Schema *result,
               TableDef **out, Error *err)
{
    const AstTableName *name = &statement->table;
    const char *database = name->database ? name->database : scope.database;
    bool is_view = statement->kind == STATEMENT_CREATE_VIEW;
    TableDef *existing = NULL;
    *out = NULL;
    TRY(ddl_check_name(database, name->where, err) && ddl_check_name(name->name, name->where, err));
    TRY(catalog_lookup(catalog, scope.database, name, &existing, err));
    bool shadows = existing && statement->temporary && !existing->temporary;
    if (existing && !shadows && !(statement->or_replace && is_view && existing->kind == TABLE_VIEW))
        return statement->if_not_exists || ddl_fail_exists(existing, name->where, err);
    TableDef *table = ARENA_NEW(catalog->arena, TableDef);
    *table = (TableDef){.database = arena_strdup(catalog->arena, database),
                        .name = name->name,
                        .kind = is_view ? TABLE_VIEW : TABLE_FILES,
                        .external = statement->external,
                        .temporary = statement->temporary,
                        .defined_at = statement->where,
                        .shadowed = shadows ? existing : NULL};
    *out = table;
    if (is_view) {
        table->view_query = arena_cstr(catalog->arena, statement->query_text);
        table->view_database = arena_strdup(catalog->arena, scope.database);
        return ddl_add_columns(catalog->arena, &statement->columns, table, err);
    }
    TRY(statement->other.name ? copy_shape(catalog, scope, statement, table, err)
                              : set_columns(catalog->arena, statement, result, table, err));
    return set_storage(catalog, scope, statement, table, err);
}

/* As in Hive, dropping what is not there is no error. */
bool ddl_find_dropped(Catalog *catalog, DdlScope scope, const Statement *statement, TableDef **out,
                      Error *err)
{
    TRY(catalog_lookup(catalog, scope.database, &statement->table, out, err));
    bool is_view = *out && (*out)->kind == TABLE_VIEW;
    if (!*out || is_view == (statement->kind == STATEMENT_DROP_VIEW))
        return true;
    *out = NULL;
    if (statement->if_exists)
        return true;
    fail_at(err, ERROR_USAGE, statement->table.where, "\"%s\" is a %s", statement->table.name,
            is_view ? "view" : "table");
    return error_hint(err, "Use DROP %s.", is_view ? "VIEW" : "TABLE");
}

bool ddl_create_database(Catalog *catalog, DdlScope scope, const Statement *statement, Error *err)
{
    bool exists = false;
    TRY(ddl_check_name(statement->name, statement->where, err) &&
        catalog_has_database(catalog, statement->name, &exists, err));
    /* Each file of the `tables` folder may declare the database that it uses. */
    if (exists && !catalog->loading)
        return statement->if_not_exists ||
               fail_at(err, ERROR_USAGE, statement->where, "database \"%s\" already exists",
                       statement->name);
    Database *database = catalog_put_database(catalog, statement->name);
    return !statement->location || ddl_locate(catalog, scope.directory, statement->location,
                                              statement->where, &database->location, err);
}

bool ddl_drop_database(Catalog *catalog, const Statement *statement, Error *err)
{
    const char *name = statement->name;
    Names tables;
    if (strcmp(name, "default") == 0)
        return fail_at(err, ERROR_USAGE, statement->where, "cannot drop database \"default\"");
    TRY(statement->if_exists || catalog_require_database(catalog, name, statement->where, err));
    TRY(catalog_tables(catalog, name, catalog->arena, &tables, err));
    if (tables.count && !statement->cascade) {
        fail_at(err, ERROR_USAGE, statement->where, "database \"%s\" still has tables", name);
        return error_hint(err, "Drop them first, or add CASCADE.");
    }
    for (size_t i = 0; i < tables.count; i++)
        catalog_put(catalog, name, tables.items[i], NULL);
    Database *database = catalog_put_database(catalog, name);
    database->dropped = true;
    database->location = NULL;
    return true;
}
