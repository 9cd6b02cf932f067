#include "catalog/partition.h"

#include <xxhash.h>

#include "base/path.h"
#include "values/text.h"

static const Field *partition_fields(const TableDef *table)
{
    return table->columns.items + table_data_columns(table);
}

static bool parse_value(const Type *type, const char *text, Arena *arena, Value *out)
{
    return text && !text_parse(type, str_of(text), &(TextOptions){0}, arena, out) && !out->is_null;
}

/* So that n=07 and n=7 are one partition. NULL if the text is not of the type. */
static const char *normal_form(const Type *type, const char *text, Arena *arena)
{
    if (!text || !*text || strcmp(text, DEFAULT_PARTITION_NAME) == 0)
        return DEFAULT_PARTITION_NAME;
    if (type->kind == TYPE_STRING)
        return text;
    Value value;
    if (!parse_value(type, text, arena, &value))
        return NULL;
    return type_is_string(type) ? text : arena_cstr(arena, text_print(type, value, arena));
}

static bool place_key(const TableDef *table, const AstPartitionKey *key, Arena *arena,
                      const char **values, Error *err)
{
    const Field *fields = partition_fields(table);
    size_t index = fields_find(fields, table->partition_columns, str_of(key->column));
    if (index == STR_NOT_FOUND)
        return fail_at(err, ERROR_USAGE, key->where,
                       "\"%s\" is not a partition column of table \"%s\"", key->column,
                       table->name);
    if (values[index])
        return fail_at(err, ERROR_USAGE, key->where, "partition column \"%s\" is given twice",
                       key->column);
    if (key->comparison)
        return fail_at(err, ERROR_USAGE, key->where,
                       "only a script can drop a range of partitions");
    if (!key->value)
        return true;
    values[index] = normal_form(fields[index].type, key->value, arena);
    return values[index] ||
           fail_at(err, ERROR_USAGE, key->where, "\"%s\" is not a valid %s for column \"%s\"",
                   str_show(str_of(key->value)).text, type_show(fields[index].type).text,
                   key->column);
}

bool partition_values(const TableDef *table, const AstPartition *clause, bool whole, Arena *arena,
                      const char *const **out, Error *err)
{
    const char **values = ARENA_ARRAY(arena, const char *, table->partition_columns);
    for (size_t i = 0; i < clause->keys.count; i++)
        TRY(place_key(table, &clause->keys.items[i], arena, values, err));
    for (size_t i = 0; whole && i < table->partition_columns; i++) {
        const char *name = partition_fields(table)[i].name;
        if (values[i])
            continue;
        fail_at(err, ERROR_USAGE, clause->where, "partition column \"%s\" has no value", name);
        return error_hint(err, "Name the partition: PARTITION (%s='...').", name);
    }
    *out = values;
    return true;
}

bool partition_satisfies(const TableDef *table, const char *const *values, AstPartitionKey key,
                         Arena *arena, bool *out, Error *err)
{
    const char *comparison = key.comparison;
    const char *const *wanted = NULL;
    key.comparison = NULL;
    TRY(partition_values(table, &(AstPartition){.keys = {&key, 1}}, false, arena, &wanted, err));
    if (!comparison) {
        *out = partition_matches(table, wanted, values);
        return true;
    }
    size_t at = fields_find(partition_fields(table), table->partition_columns, str_of(key.column));
    const Type *type = partition_fields(table)[at].type;
    Value own, bound;
    *out =
        parse_value(type, values[at], arena, &own) && parse_value(type, key.value, arena, &bound);
    if (*out) {
        int order = value_compare(type, own, bound);
        *out = comparison[0] == '!' ? order != 0
                                    : strchr(comparison, order < 0   ? '<'
                                                         : order > 0 ? '>'
                                                                     : '=') != NULL;
    }
    return true;
}

static bool is_value(const Type *type, const char *wanted, const char *text)
{
    OWNED(Arena) arena = type->kind == TYPE_STRING ? NULL : arena_new();
    const char *value = normal_form(type, text, arena);
    return value && strcmp(wanted, value) == 0;
}

bool partition_matches(const TableDef *table, const char *const *wanted, const char *const *values)
{
    for (size_t i = 0; i < table->partition_columns; i++)
        if (wanted[i] && !is_value(partition_fields(table)[i].type, wanted[i], values[i]))
            return false;
    return true;
}

bool partition_is_dropped(const TableDef *table, const char *const *values)
{
    for (size_t i = 0; i < table->dropped_partitions.count; i++)
        if (partition_matches(table, table->dropped_partitions.items[i].values, values))
            return true;
    return false;
}

static void append_escaped(const char *text, Buffer *out)
{
    for (const char *c = text; *c; c++) {
        if ((uint8_t)*c < ' ' || strchr("\"#%'*/:=?\\{[]^\x7F", *c))
            buffer_printf(out, "%%%02X", (unsigned)*c);
        else
            buffer_append_char(out, *c);
    }
}

const char *partition_path(const TableDef *table, const char *const *values, Arena *arena)
{
    SCOPED_BUFFER path = {0};
    for (size_t i = 0; i < table->partition_columns; i++) {
        if (i)
            buffer_append_char(&path, '/');
        append_escaped(partition_fields(table)[i].name, &path);
        buffer_append_char(&path, '=');
        append_escaped(values[i] ? values[i] : DEFAULT_PARTITION_NAME, &path);
    }
    return arena_cstr(arena, buffer_str(&path));
}

void partition_add(TableDef *table, const char *const *values, const char *location, Arena *arena)
{
    const char **kept = ARENA_ARRAY(arena, const char *, table->partition_columns);
    for (size_t i = 0; i < table->partition_columns; i++)
        if (values[i] && strcmp(values[i], DEFAULT_PARTITION_NAME) != 0)
            kept[i] = arena_strdup(arena, values[i]);
    TableStorage *storage = ARENA_NEW(arena, TableStorage);
    *storage = table->storage;
    storage->location =
        location ? location
                 : path_join(arena, table->storage.location, partition_path(table, kept, arena));
    ARRAY_PUSH(arena, &table->added_partitions, (Partition){kept, storage});
}

/* Covers the first `count` of `items`. Copies of a table share both, and only ever append. */
struct PartitionIndex {
    const Partition *items;
    size_t count, capacity;
    size_t *slots; /* One more than an index into `items`, or 0. */
};

static const char *or_default(const char *value)
{
    return value ? value : DEFAULT_PARTITION_NAME;
}

/* The slot that holds these values, or else the free one that would. */
static size_t *slot_of(const struct PartitionIndex *index, const char *const *values,
                       size_t columns)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < columns; i++)
        hash = XXH3_64bits_withSeed(or_default(values[i]), strlen(or_default(values[i])), hash);
    for (;; hash++) {
        size_t *slot = &index->slots[hash % index->capacity], same = 0;
        while (*slot && same < columns &&
               strcmp(or_default(values[same]), or_default(index->items[*slot - 1].values[same])) ==
                   0)
            same++;
        if (!*slot || same == columns)
            return slot;
    }
}

size_t partition_find_added(TableDef *table, const char *const *wanted, Arena *arena)
{
    const Partitions *added = &table->added_partitions;
    struct PartitionIndex *index = table->added_index;
    if (!index || index->items != added->items || index->count > added->count ||
        index->capacity <= 2 * added->count) {
        index = table->added_index = ARENA_NEW(arena, struct PartitionIndex);
        *index = (struct PartitionIndex){added->items, .capacity = 4 * added->count + 1};
        index->slots = ARENA_ARRAY(arena, size_t, index->capacity);
    }
    for (; index->count < added->count; index->count++)
        *slot_of(index, added->items[index->count].values, table->partition_columns) =
            index->count + 1;
    size_t found = *slot_of(index, wanted, table->partition_columns);
    return found ? found - 1 : STR_NOT_FOUND;
}

const char *partition_unescape(const char *escaped, Arena *arena)
{
    char *value = arena_strdup(arena, escaped), *end = value;
    for (const char *at = escaped; *at; at++) {
        int high = *at == '%' ? ascii_hex_value(at[1]) : -1;
        int low = high < 0 ? -1 : ascii_hex_value(at[2]);
        bool is_escape = low >= 0 && high + low > 0;
        *end++ = (char)(is_escape ? high * 16 + low : *at);
        at += is_escape ? 2 : 0;
    }
    *end = '\0';
    return strcmp(value, DEFAULT_PARTITION_NAME) == 0 ? NULL : value;
}

bool partition_values_of_path(const TableDef *table, const char *path, size_t known, Arena *arena,
                              const char *const **out, Error *err)
{
    const char **values = ARENA_ARRAY(arena, const char *, table->partition_columns);
    Str rest = str_of(path), part, key;
    size_t count = 0;
    while (count < known && str_split(&rest, '/', &part) && str_split(&part, '=', &key) &&
           part.data)
        values[count++] = partition_unescape(arena_cstr(arena, part), arena);
    *out = values;
    return (count == known && !rest.data) ||
           fail(err, ERROR_DATA, "partition \"%s\" does not fit the partition columns of \"%s.%s\"",
                path, table->database, table->name);
}
