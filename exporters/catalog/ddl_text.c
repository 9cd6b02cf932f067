/* ddl_text.c: a definition as the statements that make it. */
#include "catalog/entries.h"
#include "catalog/partition.h"
#include "hiveql/parser.h"

bool property_is_of_serde(const char *key)
{
    static const char *const marks[] = {
        ".delim",      "serialization.",    "Char",
        "input.regex", "timestamp.formats", "hbase.columns.mapping"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(key, marks[i]))
            return true;
    return false;
}

static const Property *unexpanded_property(const TableDef *table, const Property *property)
{
    const Property *written = properties_find(&table->unexpanded, property->key);
    return written && written->value.size ? written : NULL;
}

Str table_shown_property(const TableDef *table, const Property *property, DdlPurpose purpose)
{
    const Property *written = unexpanded_property(table, property);
    if (written)
        return written->value;
    bool secret =
        names_a_secret(str_of(property->key)) || strcasestr(property->value.data, "passw");
    return purpose == DDL_TO_SHOW && secret ? STR("***") : property->value;
}

/* As hiveql_append_string(), but ${env:X} stays a variable. */
static void append_with_variables(Str text, Buffer *out)
{
    SCOPED_BUFFER literal = {0};
    hiveql_append_string(&literal, text);
    buffer_append_replacing(out, buffer_str(&literal), STR("\\044{env:"), STR("${env:"));
}

typedef enum PropertyGroup { GROUP_SERDE, GROUP_TABLE, GROUP_ALL } PropertyGroup;

static void append_properties(const TableDef *table, const Properties *properties,
                              PropertyGroup group, const char *heading, DdlPurpose purpose,
                              Buffer *out)
{
    size_t written = 0;
    for (size_t i = 0; i < properties->count; i++) {
        const Property *property = &properties->items[i];
        if (group != GROUP_ALL && property_is_of_serde(property->key) != (group == GROUP_SERDE))
            continue;
        if (written++)
            buffer_append_cstr(out, ",\n  ");
        else
            buffer_printf(out, "\n%s (\n  ", heading);
        hiveql_append_string(out, str_of(property->key));
        buffer_append_char(out, '=');
        if (unexpanded_property(table, property))
            append_with_variables(table_shown_property(table, property, purpose), out);
        else
            hiveql_append_string(out, table_shown_property(table, property, purpose));
    }
    if (written)
        buffer_append_char(out, ')');
}

/* As type_append_name(), but a member's name is quoted where it has to be. */
static void append_type(const Type *type, Buffer *out)
{
    if (!type_is_nested(type)) {
        type_append_name(type, out);
        return;
    }
    buffer_printf(out, "%s<", type_kind_name(type->kind));
    for (size_t i = 0; i < type->field_count; i++) {
        if (i)
            buffer_append_char(out, ',');
        if (type->kind == TYPE_STRUCT) {
            hiveql_append_name(out, type->fields[i].name);
            buffer_append_char(out, ':');
        }
        append_type(type->fields[i].type, out);
    }
    buffer_append_char(out, '>');
}

static void append_columns(const TableDef *table, size_t first, size_t count, Buffer *out)
{
    for (size_t i = first; i < first + count; i++) {
        buffer_append_cstr(out, i == first ? " (\n  " : ",\n  ");
        hiveql_append_name(out, table->columns.items[i].name);
        if (table->kind != TABLE_VIEW) {
            buffer_append_char(out, ' ');
            append_type(table->columns.items[i].type, out);
        }
        if (table_comment(table, i)) {
            buffer_append_cstr(out, " COMMENT ");
            hiveql_append_string(out, str_of(table_comment(table, i)));
        }
    }
    if (count)
        buffer_append_char(out, ')');
}

static void append_clause(const char *keywords, const char *text, Buffer *out)
{
    buffer_printf(out, "\n%s ", keywords);
    hiveql_append_string(out, str_of(text));
}

static void append_table_name(const TableDef *table, Buffer *out)
{
    hiveql_append_name(out, table->database);
    buffer_append_char(out, '.');
    hiveql_append_name(out, table->name);
}

static void append_format(const TableDef *table, DdlPurpose purpose, Buffer *out)
{
    const TableStorage *storage = &table->storage;
    bool is_csv = storage->serde && strcmp(storage->serde, "csv") == 0;
    if (is_csv)
        buffer_append_cstr(out, "\nUSING csv");
    else if (storage->serde &&
             (table->kind == TABLE_FILES || strcmp(storage->serde, SERDE_LAZY_SIMPLE_CLASS) != 0))
        append_clause("ROW FORMAT SERDE", storage->serde, out);
    if (table->kind != TABLE_FILES)
        append_clause("STORED BY", storage_handlers[table->kind], out);
    append_properties(table, &storage->properties, is_csv ? GROUP_ALL : GROUP_SERDE,
                      is_csv ? "OPTIONS" : "WITH SERDEPROPERTIES", purpose, out);
    if (storage->file_format)
        buffer_printf(out, "\n%s", storage->file_format);
    if (storage->location)
        append_clause("LOCATION", storage->location, out);
    if (!is_csv)
        append_properties(table, &storage->properties, GROUP_TABLE, "TBLPROPERTIES", purpose, out);
}

static void append_partition(const TableDef *table, const char *verb, const char *const *values,
                             const char *absent, Buffer *out)
{
    buffer_append_cstr(out, ";\nALTER TABLE ");
    append_table_name(table, out);
    buffer_printf(out, " %sPARTITION ", verb);
    for (size_t i = 0, written = 0; i < table->partition_columns; i++) {
        const char *value = values[i] ? values[i] : absent;
        if (!value)
            continue;
        buffer_append_cstr(out, written++ ? ", " : "(");
        hiveql_append_name(out, table->columns.items[table_data_columns(table) + i].name);
        buffer_append_char(out, '=');
        hiveql_append_string(out, str_of(value));
    }
    buffer_append_char(out, ')');
}

static void append_partitions(const TableDef *table, Buffer *out)
{
    for (size_t i = 0; i < table->dropped_partitions.count; i++)
        append_partition(table, "DROP ", table->dropped_partitions.items[i].values, NULL, out);
    for (size_t i = 0; i < table->added_partitions.count; i++) {
        const Partition *partition = &table->added_partitions.items[i];
        const TableStorage *storage = partition->storage;
        append_partition(table, "ADD ", partition->values, DEFAULT_PARTITION_NAME, out);
        append_clause("  LOCATION", storage->location, out);
        if (storage->properties.items == table->storage.properties.items &&
            storage->serde == table->storage.serde)
            continue;
        append_partition(table, "", partition->values, DEFAULT_PARTITION_NAME, out);
        append_clause("SET SERDE", storage->serde, out);
        append_properties(table, &storage->properties, GROUP_ALL, "WITH SERDEPROPERTIES",
                          DDL_TO_STORE, out);
    }
}

void table_append_ddl(const TableDef *table, DdlPurpose purpose, Buffer *out)
{
    bool is_view = table->kind == TABLE_VIEW;
    if (is_view && purpose == DDL_TO_STORE) {
        buffer_append_cstr(out, "USE ");
        hiveql_append_name(out, table->view_database);
        buffer_append_cstr(out, ";\n");
    }
    buffer_printf(out, "CREATE %s%s ", table->external ? "EXTERNAL " : "",
                  is_view ? "VIEW" : "TABLE");
    append_table_name(table, out);
    size_t count = table_data_columns(table);
    /* A Kafka table's driver adds its own again. */
    while (table->kind == TABLE_KAFKA && count &&
           str_starts_with(str_of(table->columns.items[count - 1].name), STR("__")))
        count--;
    append_columns(table, 0, count, out);
    if (is_view) {
        buffer_printf(out, " AS %s", table->view_query);
        return;
    }
    if (table->partition_columns)
        buffer_append_cstr(out, "\nPARTITIONED BY");
    append_columns(table, table_data_columns(table), table->partition_columns, out);
    append_format(table, purpose, out);
    if (purpose == DDL_TO_STORE)
        append_partitions(table, out);
}
