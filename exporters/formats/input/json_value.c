#include <inttypes.h>
#include <math.h>

#include "formats/input/json.h"
#include "formats/json_token.h"
#include "formats/map_keys.h"
#include "formats/spelling.h"
#include "values/digits.h"

#define USUAL_ITEMS 8

static bool refuse_kind(const Type *type, JsonValue json, Error *err)
{
    static const char *const kinds[] = {"null", "boolean", "number", "string", "array", "object"};
    return fail(err, ERROR_DATA, "the JSON %s \"%s\" is not a valid %s", kinds[json.kind],
                str_show(json.text).text, type_show(type).text);
}

static Value parse_as_hive(TypeKind kind, Str text, Arena *arena)
{
    Value value;
    text_parse(type_of(kind), text, &(TextOptions){.rules = TEXT_HIVE_COLUMN}, arena, &value);
    return value;
}

/* Jackson's asDouble(), which gives 0 for whatever it cannot read. */
static double jackson_double(JsonValue json, Str text, Arena *arena)
{
    if (json.kind == JSON_KIND_BOOLEAN)
        return text.data[0] == 't';
    Value value = parse_as_hive(TYPE_DOUBLE, text, arena);
    return value.is_null ? 0 : value.real;
}

/* Java's cast, which saturates. */
static int64_t truncate_to(double real, int64_t most)
{
    return isnan(real)                 ? 0
           : real >= (double)most      ? most
           : real <= -(double)most - 1 ? -most - 1
                                       : (int64_t)real;
}

/* Jackson's asLong() or asInt(), cut to the type's width. */
static int64_t jackson_integer(const Type *type, JsonValue json, Str text, Arena *arena)
{
    int64_t value;
    if (!str_to_int64(str_trim(text), &value))
        value = truncate_to(jackson_double(json, text, arena),
                            type->kind == TYPE_BIGINT ? INT64_MAX : INT32_MAX);
    return integer_wrap(value, type->kind);
}

static bool has_fraction(JsonValue json)
{
    for (size_t i = 1; json.kind == JSON_KIND_NUMBER && i < json.text.size; i++)
        if (!ascii_is_digit(json.text.data[i]))
            return true;
    return false;
}

/* Hive invents a value wherever a scalar is of another kind than its column. */
static bool coerce_as_hive(const FieldRules *rules, const Type *type, JsonValue json, Arena *arena,
                           Str *text, Error *err)
{
    if (type_is_integer(type)) {
        *text = str_of(arena_printf(arena, "%" PRId64, jackson_integer(type, json, *text, arena)));
    } else if (type->kind == TYPE_BOOLEAN) {
        bool truth = json.kind == JSON_KIND_NUMBER
                         ? !has_fraction(json) && jackson_double(json, *text, arena) != 0
                         : str_equal(str_trim(*text), STR("true"));
        *text = arena_copy(arena, truth ? STR("true") : STR("false"));
    } else if (type_layout(type) == LAYOUT_REAL || has_fraction(json)) {
        Value real = {.real = jackson_double(json, *text, arena)};
        *text = arena_copy(arena, text_print(type_of(TYPE_DOUBLE), real, arena));
    }
    Value date;
    return type->kind != TYPE_DATE ||
           (!text_parse(type, *text, &rules->text, arena, &date) && !date.is_null) ||
           refuse_kind(type, json, err);
}

bool json_scalar_text(const FieldRules *rules, const Type *type, JsonValue json, Arena *arena,
                      Str *out, Error *err)
{
    if (json.kind > JSON_KIND_STRING && !type_is_string(type))
        return refuse_kind(type, json, err);
    bool lossy = false;
    *out = json_text(json, arena, &lossy);
    if (rules->like_hive)
        return coerce_as_hive(rules, type, json, arena, out, err);
    return !lossy ||
           fail(err, ERROR_DATA, "\"%s\" holds half of a surrogate pair", str_show(json.text).text);
}

size_t json_field_named(const Field *fields, size_t count, Str key)
{
    size_t field = fields_find(fields, count, key);
    int64_t position;
    if (field == STR_NOT_FOUND && str_starts_with(key, STR("_col")) &&
        str_to_int64(str_skip(key, 4), &position) && (uint64_t)position < count)
        return (size_t)position;
    return field;
}

bool json_check_spelling(Str object, const Field *fields, size_t count, size_t field, Arena *arena,
                         Error *err)
{
    Str name = str_of(fields[field].name), misspelt = {0};
    JsonWalk walk = json_walk(object);
    for (JsonValue key, value; json_next(&walk, &key, &value);) {
        Str text = json_text(key, arena, NULL);
        if (str_equal_fold(text, name))
            return true;
        if (names_are_alike(text, name) && json_field_named(fields, count, text) == STR_NOT_FOUND)
            misspelt = text;
    }
    if (!misspelt.data)
        return true;
    fail(err, ERROR_DATA, "the record has the key \"%s\", but not \"%s\"", str_show(misspelt).text,
         fields[field].name);
    error_set_detail(err, "Hive would read \"%s\" as NULL.", fields[field].name);
    return error_hint(err, "Correct the records, or declare the column as `%s`.",
                      str_show(misspelt).text);
}

/* json_to_value(), with the commonest items done on the spot: ASCII text and whole numbers. */
static ALWAYS_INLINE bool read_item(const FieldRules *rules, const Type *type, JsonValue json,
                                    Arena *arena, Value *out, Error *err)
{
    Str text = json.text;
    if (type->kind == TYPE_STRING && json.kind == JSON_KIND_STRING && !json.escaped &&
        text.size <= LANE_COUNT && !(lanes_mask(lanes_load(text.data)) & low_bits(text.size))) {
        *out = (Value){.text = text};
        return true;
    }
    if (type_is_integer(type) && json.kind == JSON_KIND_NUMBER && text.size <= LANE_COUNT &&
        !(lanes_mask(LANES(lanes_load(text.data) < '0') | LANES(lanes_load(text.data) > '9')) &
          low_bits(text.size))) {
        *out = (Value){.integer = (int64_t)digits_value(text.data, text.size)};
        if (integer_fits(out->integer, type->kind))
            return true;
    }
    return json_to_value(rules, type, (JsonValue){{text.data, text.size}, json.kind, json.escaped},
                         arena, out, err);
}

static bool read_collection(const FieldRules *rules, const Type *type, JsonValue json, Arena *arena,
                            List *out, Error *err)
{
    const Type *member_type = type->fields[type->field_count - 1].type;
    /* Always even, so that a key leaves room for its value. */
    size_t count = 0, capacity = MIN(USUAL_ITEMS, json.text.size / 4 * 2);
    Value *items = ARENA_UNINIT(arena, Value, capacity);
    JsonWalk walk = json_walk_inline(json.text);
    for (JsonValue key = {0}, member; json_next_inline(&walk, &key, &member);) {
        if (UNLIKELY(count == capacity))
            items = arena_extend(arena, items, count, &capacity, sizeof *items);
        if (type->kind == TYPE_MAP)
            TRY(read_item(rules, type->fields[0].type, key, arena, &items[count++], err));
        TRY(read_item(rules, member_type, member, arena, &items[count++], err));
    }
    *out = (List){items, count};
    return type->kind != TYPE_MAP ||
           map_keys_settle(type, json.text, rules->like_hive ? MAP_LAST_WINS : MAP_REFUSE, items,
                           &out->count, arena, err);
}

/* Members mostly come in the order, and with the spelling, of the fields. */
static ALWAYS_INLINE size_t find_field(const Type *type, size_t guess, JsonValue key, Arena *arena)
{
    if (guess < type->field_count && !key.escaped) {
        const char *name = type->fields[guess].name;
        size_t same = 0;
        while (name[same] && same < key.text.size && name[same] == key.text.data[same])
            same++;
        if (!name[same] && same == key.text.size)
            return guess;
    }
    return json_field_named(type->fields, type->field_count, json_text(key, arena, NULL));
}

static bool read_struct(const FieldRules *rules, const Type *type, JsonValue json, Arena *arena,
                        List *out, Error *err)
{
    size_t count = type->field_count;
    Value *items = ARENA_UNINIT(arena, Value, count);
    for (size_t i = 0; i < count; i++)
        items[i] = VALUE_NULL;
    *out = (List){items, count};
    bool has_strays = false;
    JsonWalk walk = json_walk_inline(json.text);
    size_t guess = 0;
    for (JsonValue key = {0}, member; json_next_inline(&walk, &key, &member);) {
        size_t field = find_field(type, guess, key, arena);
        has_strays |= field == STR_NOT_FOUND;
        if (field == STR_NOT_FOUND)
            continue;
        guess = field + 1;
        Value earlier = items[field];
        TRY(read_item(rules, type->fields[field].type, member, arena, &items[field], err));
        if (!earlier.is_null && !rules->like_hive &&
            value_compare(type->fields[field].type, earlier, items[field]) != 0)
            return fail(err, ERROR_DATA, "the record has two different values for \"%s\"",
                        type->fields[field].name);
    }
    for (size_t i = 0; has_strays && !rules->like_hive && i < count; i++)
        TRY(!items[i].is_null ||
            json_check_spelling(json.text, type->fields, count, i, arena, err));
    return true;
}

bool json_to_value(const FieldRules *rules, const Type *type, JsonValue json, Arena *arena,
                   Value *out, Error *err)
{
    *out = (Value){.is_null = json.kind == JSON_KIND_NULL};
    if (out->is_null)
        return true;
    Str text = STR_EMPTY;
    if (!type_is_nested(type))
        return json_scalar_text(rules, type, json, arena, &text, err) &&
               field_to_value(rules, type, text, 1, arena, out, err);
    if (type->kind == TYPE_UNION ||
        json.kind != (type->kind == TYPE_ARRAY ? JSON_KIND_ARRAY : JSON_KIND_OBJECT))
        return refuse_kind(type, json, err);
    return (type->kind == TYPE_STRUCT ? read_struct : read_collection)(rules, type, json, arena,
                                                                       &out->list, err);
}
