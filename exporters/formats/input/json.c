#include "formats/input/json.h"

#include "base/limits.h"
#include "formats/json_token.h"
#include "formats/spelling.h"

#define STRAY_KEYS 128 /* How many keys that name no column are remembered. */

typedef struct JsonSettings {
    bool blank_is_null_row;
    /* The columns by name_hash(), in open addressing: each is a column's index and 1, or 0. */
    const uint32_t *buckets;
    size_t mask;
} JsonSettings;

/* The same for any two names that are alike. */
static size_t name_hash(Str name)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < name.size; i++)
        if (is_name_character(name.data[i]))
            hash = (hash + (uint8_t)ascii_lower(name.data[i])) * UINT64_C(0x9E3779B97F4A7C15);
    return (size_t)(hash >> 32);
}

static JsonKey *entry_for(const Reading *reading, Str name)
{
    const Reader *reader = reading->reader;
    const JsonSettings *settings = reader->settings;
    const Field *columns = reader->request.columns;
    size_t count = reader->request.column_count, hash = name_hash(name), column = STR_NOT_FOUND;
    bool suspect = false;
    for (size_t at = hash & settings->mask; settings->buckets[at]; at = (at + 1) & settings->mask) {
        size_t other = settings->buckets[at] - 1;
        if (str_equal_fold(name, str_of(columns[other].name)))
            column = other;
        else if (reader->slots[other] != NOT_WANTED && !reader->rules.like_hive)
            suspect |= names_are_alike(name, str_of(columns[other].name));
    }
    if (column == STR_NOT_FOUND && str_starts_with(name, STR("_col")))
        column = json_field_named(columns, count, name);
    bool stray = column == STR_NOT_FOUND;
    JsonKey *key = &((JsonKeys *)reading->memo)->known[stray ? count + hash % STRAY_KEYS : column];
    key->slot = stray ? NOT_WANTED : reader->slots[column];
    key->suspect = stray && suspect;
    key->is_direct = !stray && !reader->rules.like_hive && !type_is_nested(columns[column].type);
    return key;
}

JsonKey *json_learn_key(const Reading *reading, const char *at, const char *end, Arena *arena)
{
    JsonValue name;
    const char *after = json_skip_space(at, end);
    after = after < end && *after == '"' ? json_take_string(after, end, &name) : NULL;
    after = after ? json_skip_space(after, end) : end;
    if (after == end || *after != ':')
        return NULL;
    JsonKey *key = entry_for(reading, json_text(name, arena, NULL));
    key->written = (Str){at, (size_t)(json_skip_space(after + 1, end) - at)};
    return key;
}

static bool refuse_repeat(Error *err)
{
    return fail(err, ERROR_DATA, "the record has two different values for it");
}

static bool store_nested(const Reader *reader, Split *split, size_t row, size_t slot,
                         JsonValue member, Error *err)
{
    Vector *values = &split->values[slot];
    Value value, earlier = vector_get(values, row);
    TRY(json_to_value(&reader->rules, values->type, member, split->bad.arena, &value, err));
    vector_set(values, row, value);
    return earlier.is_null || reader->rules.like_hive ||
           value_compare(values->type, earlier, value) == 0 || refuse_repeat(err);
}

static bool store_text(const Reader *reader, Split *split, size_t row, size_t slot,
                       JsonValue member, Error *err)
{
    FieldTexts *fields = &split->fields[slot];
    Str text = STR_EMPTY;
    bool is_null = member.kind == JSON_KIND_NULL;
    TRY(is_null || json_scalar_text(&reader->rules, wanted_field(reader, slot)->type, member,
                                    split->bad.arena, &text, err));
    if (!fields->nulls[row] && !reader->rules.like_hive &&
        (is_null || !str_equal(text, fields->texts[row])))
        return refuse_repeat(err);
    fields->texts[row] = text;
    fields->nulls[row] = is_null;
    return true;
}

void json_store(const Reading *reading, Split *split, size_t row, size_t slot, JsonValue member)
{
    const Reader *reader = reading->reader;
    Error err;
    if (!(split->values[slot].type ? store_nested : store_text)(reader, split, row, slot, member,
                                                                &err))
        bad_rows_add_value(&split->bad, row, wanted_field(reader, slot)->name, &err);
}

static bool refuse_record(const Reading *reading, Str record, Str fault, Error *err)
{
    Str text = str_trim(record);
    if (text.size && text.data[0] == '{') {
        fail(err, ERROR_DATA, "\"%s\" is not valid JSON", str_show(record).text);
        if (fault.size && (fault.data[0] == '[' || fault.data[0] == '{'))
            error_set_hint(err, "Values may be nested at most %d deep.", LIMIT_NESTING);
        if (fault.size)
            return error_detail(err, "It goes wrong at: %s", str_show(fault).text);
        error_set_detail(err, "The object is never closed.");
    } else {
        fail(err, ERROR_DATA, "\"%s\" is not a JSON object", str_show(record).text);
    }
    return !reading->frames && text.size && (text.data[0] == '{' || text.data[0] == '[') &&
           error_hint(err, "JsonSerDe reads one whole object from each line.");
}

static bool check_record(const Reading *reading, Str record, Arena *arena, Error *err)
{
    const Reader *reader = reading->reader;
    Str rest = record;
    JsonValue object;
    if (!json_take(&rest, &object) || object.kind != JSON_KIND_OBJECT)
        return refuse_record(reading, record, rest, err);
    if (reader->rules.like_hive)
        return true;
    rest = str_trim(rest);
    if (rest.size && !str_equal(rest, STR(","))) {
        fail(err, ERROR_DATA, "\"%s\" follows the JSON object", str_show(rest).text);
        return error_detail(err, "Hive would ignore it.");
    }
    for (size_t slot = 0; slot < reader->request.wanted_count; slot++)
        TRY(json_check_spelling(object.text, reader->request.columns, reader->request.column_count,
                                reader->request.wanted[slot].index, arena, err));
    return true;
}

void json_judge(const Reading *reading, Split *split, size_t row)
{
    const Reader *reader = reading->reader;
    Str record = split_record(reading, split, row);
    bool blank = str_trim(record).size == 0;
    Error err;
    if (blank && ((const JsonSettings *)reader->settings)->blank_is_null_row)
        return;
    if (blank && reader->layout.skips_blank_lines && !reading->frames)
        bad_rows_skip(&split->bad, row);
    else if (!check_record(reading, record, split->bad.arena, &err))
        bad_rows_add(&split->bad, row, &err);
}

static void split_json(Reading *reading, Arena *arena, Split *split)
{
    Grid grid = grid_of_records(reading, arena);
    split_records(reading, &grid, arena, split);
    for (size_t slot = 0; slot < reading->reader->request.wanted_count; slot++) {
        const Type *type = wanted_field(reading->reader, slot)->type;
        if (type_is_nested(type))
            split->values[slot] = vector_repeat(type, VALUE_NULL, split->rows, arena);
    }
    SIMD_CALL(json_split_members)(reading, &grid, split);
}

static void *new_keys(const Reader *reader, Arena *arena)
{
    JsonKeys *keys = ARENA_NEW(arena, JsonKeys);
    keys->known = ARENA_ARRAY(arena, JsonKey, reader->request.column_count + STRAY_KEYS);
    return keys;
}

static bool open_json(Reader *reader, Error *err)
{
    const ReadRequest *request = &reader->request;
    JsonSettings *settings = ARENA_NEW(reader->arena, JsonSettings);
    size_t size = 4;
    while (size < 4 * request->column_count)
        size *= 2;
    uint32_t *buckets = ARENA_ARRAY(reader->arena, uint32_t, size);
    for (size_t column = 0; column < request->column_count; column++) {
        size_t at = name_hash(str_of(request->columns[column].name));
        while (buckets[at & (size - 1)])
            at++;
        buckets[at & (size - 1)] = (uint32_t)column + 1;
    }
    *settings = (JsonSettings){.buckets = buckets, .mask = size - 1};
    reader->settings = settings;
    reader->layout.skips_blank_lines = !reader->rules.like_hive;
    return properties_get_bool(request->properties, "text.null.empty.line",
                               &settings->blank_is_null_row, err);
}

const InputFormat json_format = {.open = open_json, .new_memo = new_keys, .split = split_json};
