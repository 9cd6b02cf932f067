#include "formats/fields.h"

#include "formats/copy_until.h"
#include "formats/map_keys.h"
#include "formats/survey.h"
#include "values/encoding.h"

bool field_rules_new(const Properties *properties, const Runtime *runtime, Arena *arena,
                     FieldRules *out, Error *err)
{
    static const char extended[] = "hive.lazysimple.extended_boolean_literal";
    bool like_hive = runtime->bad_records == BAD_RECORDS_HIVE;
    const Property *encoding = serde_encoding(properties);
    const Property *formats = properties_find(properties, "timestamp.formats");
    *out = (FieldRules){.like_hive = like_hive,
                        .text = {.rules = like_hive ? TEXT_HIVE_COLUMN : TEXT_CAREFUL},
                        .encoding = encoding ? encoding->value.data : NULL};
    TRY(properties_get_bool(&runtime->settings, extended, &out->text.extended_booleans, err));
    TRY(properties_get_bool(properties, extended, &out->text.extended_booleans, err));
    if (formats &&
        !timestamp_formats_parse(formats->value, arena, &out->text.timestamp_formats, err))
        return error_place(err, formats->where);
    /* A delimiter of several bytes is the format's business, and no nested value's. */
    const Property *delimiter = properties_find(properties, "field.delim");
    Properties nested = {0};
    properties_merge(&nested, arena, properties);
    if (delimiter || properties_find(properties, "serialization.format"))
        properties_set(&nested, arena, "field.delim", "");
    return serde_lazy_format(SERDE_LAZY_SIMPLE, &nested, like_hive, arena, &out->lazy, err);
}

bool field_check_nesting(const FieldRules *rules, const Field *column, Error *err)
{
    if (lazy_levels(column->type) <= rules->lazy.separator_count)
        return true;
    fail(err, ERROR_USAGE, "column \"%s\" is nested too deeply for %zu levels of separators",
         column->name, rules->lazy.separator_count);
    return rules->lazy.separator_count < LAZY_LEVELS &&
           error_hint(err, "'hive.serialization.extend.nesting.levels' = 'true' gives %d.",
                      LAZY_LEVELS);
}

/* Hive reads \t as t, where the file's writer meant a tab, or a backslash and a t. */
static bool is_doubtful_escape(const FieldRules *rules, char next)
{
    return !rules->like_hive && (ascii_is_letter(next) || ascii_is_digit(next)) &&
           next != rules->lazy.escape &&
           !memchr(rules->lazy.separators, next, rules->lazy.separator_count);
}

static bool unescape(const FieldRules *rules, Str raw, Arena *arena, Str *out, Error *err)
{
    char *start = arena_reserve(arena, raw.size), *to = start, escape = rules->lazy.escape;
    for (size_t at = 0; (at = copy_until(raw, at, escape, escape, &to)) < raw.size;) {
        at += at + 1 < raw.size;
        char c = raw.data[at++];
        if (c == 'n' || c == 'r') {
            c = c == 'n' ? '\n' : '\r';
        } else if (is_doubtful_escape(rules, c)) {
            fail(err, ERROR_DATA, "\"%s\" holds the unknown escape \"%c%c\"", str_show(raw).text,
                 escape, c);
            error_set_detail(err, "Hive would drop the \"%c\".", escape);
            return error_hint(err, "If the file is not escaped, remove ESCAPED BY.");
        }
        *to++ = c;
    }
    *out = arena_commit(arena, (size_t)(to - start));
    return true;
}

bool field_of_lazy(const FieldRules *rules, const Type *type, Str raw, Arena *arena, Value *out,
                   Error *err)
{
    bool is_null = str_equal(raw, rules->lazy.null_marker);
    *out = (Value){.text = is_null ? STR_EMPTY : raw, .is_null = is_null};
    return is_null || !rules->lazy.escaped || !type_is_string(type) ||
           unescape(rules, raw, arena, &out->text, err);
}

static bool check_encoding(const FieldRules *rules, Str text, Error *err)
{
    if (rules->like_hive || ascii_prefix(text) == text.size || SIMD_CALL(is_utf8)(text))
        return true;
    if (rules->encoding) {
        fail(err, ERROR_DATA, "the text after \"%s\" is not valid %s",
             str_show((Str){text.data, str_valid_utf8(text)}).text, rules->encoding);
        return error_hint(err, "Check the table's 'serialization.encoding'.");
    }
    fail(err, ERROR_DATA, "\"%s\" is not valid UTF-8", str_show(text).text);
    return error_hint(err, "Name the table's encoding, as in TBLPROPERTIES "
                           "('serialization.encoding' = 'windows-1252').");
}

/* The offset of the first separator that is not escaped, or the text's size. */
static ALWAYS_INLINE size_t find_separator(const LazyFormat *lazy, size_t level, Str text)
{
    char separator = lazy->separators[level];
    Lanes separators = lanes_of(separator),
          escapes = lazy->escaped ? lanes_of(lazy->escape) : separators;
    for (size_t at = 0; at < text.size;) {
        Lanes bytes = lanes_load(text.data + at);
        uint32_t stops = lanes_mask(LANES(bytes == separators) | LANES(bytes == escapes));
        at += lowest_bit(stops | 1U << LANE_COUNT);
        if (stops && (at >= text.size || text.data[at] == separator))
            return MIN(at, text.size);
        at += stops ? 2 : 0;
    }
    return text.size;
}

/* As str_split(), but an escaped separator does not split. */
static ALWAYS_INLINE bool next_item(const LazyFormat *lazy, size_t level, Str *rest, Str *item)
{
    if (!rest->data)
        return false;
    size_t at = find_separator(lazy, level, *rest);
    *item = (Str){rest->data, at};
    *rest = at < rest->size ? str_skip(*rest, at + 1) : (Str){0};
    return true;
}

/* No fewer than there are: escaped separators count too. */
static size_t most_items(const LazyFormat *lazy, size_t level, Str text)
{
    size_t count = text.size > 0;
    for (size_t at = 0; at < text.size; at += LANE_COUNT) {
        uint64_t found =
            lanes_mask(LANES(lanes_load(text.data + at) == lanes_of(lazy->separators[level])));
        count += (size_t)__builtin_popcountll(found & low_bits(MIN(text.size - at, LANE_COUNT)));
    }
    return count;
}

/* What reading the items of one nested value needs. */
typedef struct Nest {
    const FieldRules *rules;
    const Type *type;
    size_t level;
    Arena *arena;
} Nest;

/* An item that is not there has no data. */
static bool read_item(const Nest *nest, const Type *type, Str raw, Value *out, Error *err)
{
    *out = VALUE_NULL;
    if (!raw.data)
        return true;
    const FieldRules *rules = nest->rules;
    Str marker = rules->lazy.null_marker;
    if (rules->lazy.escaped || raw.size == marker.size) {
        TRY(field_of_lazy(rules, type, raw, nest->arena, out, err));
        if (out->is_null)
            return true;
        raw = out->text;
    }
    if (type->kind == TYPE_STRING && rules->known_utf8) {
        *out = (Value){.text = raw};
        return true;
    }
    size_t level = nest->level + 1 + (nest->type->kind == TYPE_MAP);
    return field_to_value(rules, type, raw, level, nest->arena, out, err);
}

static bool read_array(const Nest *nest, Str text, List *out, Error *err)
{
    const LazyFormat *lazy = &nest->rules->lazy;
    Value *items = ARENA_UNINIT(nest->arena, Value, most_items(lazy, nest->level, text));
    size_t count = 0;
    for (Str rest = text, item; text.size && next_item(lazy, nest->level, &rest, &item);)
        TRY(read_item(nest, nest->type->fields[0].type, item, &items[count++], err));
    *out = (List){items, count};
    return true;
}

static bool read_map(const Nest *nest, Str text, List *out, Error *err)
{
    const LazyFormat *lazy = &nest->rules->lazy;
    Value *items = ARENA_UNINIT(nest->arena, Value, 2 * most_items(lazy, nest->level, text));
    size_t count = 0;
    for (Str rest = text, entry, key; text.size && next_item(lazy, nest->level, &rest, &entry);) {
        next_item(lazy, nest->level + 1, &entry, &key);
        TRY(read_item(nest, nest->type->fields[0].type, key, &items[count++], err));
        TRY(read_item(nest, nest->type->fields[1].type, entry, &items[count++], err));
    }
    MapRepair repair = nest->rules->like_hive ? MAP_FIRST_WINS : MAP_REFUSE;
    TRY(map_keys_settle(nest->type, text, repair, items, &count, nest->arena, err));
    *out = (List){items, count};
    return true;
}

static bool read_struct(const Nest *nest, Str text, List *out, Error *err)
{
    size_t count = nest->type->field_count;
    Value *items = ARENA_UNINIT(nest->arena, Value, count);
    *out = (List){items, count};
    Str rest = text;
    for (size_t i = 0; i < count; i++) {
        Str item = {0};
        if (nest->rules->lazy.last_takes_rest && i + 1 == count) {
            item = rest;
            rest = (Str){0};
        }
        next_item(&nest->rules->lazy, nest->level, &rest, &item);
        TRY(read_item(nest, nest->type->fields[i].type, item, &items[i], err));
    }
    return !rest.data || nest->rules->like_hive ||
           fail(err, ERROR_DATA, "\"%s\" has more members than %s", str_show(text).text,
                type_show(nest->type).text);
}

static bool read_union(const Nest *nest, Str text, Value *out, Error *err)
{
    Str rest = text, tag = {0};
    next_item(&nest->rules->lazy, nest->level, &rest, &tag);
    Value *items = ARENA_ARRAY(nest->arena, Value, 2);
    if (!str_to_int64(tag, &items[0].integer) ||
        (uint64_t)items[0].integer >= nest->type->field_count) {
        *out = VALUE_NULL;
        return nest->rules->like_hive || text.size == 0 ||
               fail(err, ERROR_DATA, "\"%s\" is not a tag of %s", str_show(tag).text,
                    type_show(nest->type).text);
    }
    out->list = (List){items, 2};
    return read_item(nest, nest->type->fields[items[0].integer].type, rest, &items[1], err);
}

bool field_to_value(const FieldRules *rules, const Type *type, Str text, size_t level, Arena *arena,
                    Value *out, Error *err)
{
    if (!type_is_nested(type)) {
        TRY(!type_is_string(type) || check_encoding(rules, text, err));
        const TextFault *fault = text_parse(type, text, &rules->text, arena, out);
        return !fault || text_fail(type, text, fault, err);
    }
    if (level + (type->kind == TYPE_MAP) >= rules->lazy.separator_count)
        return fail(err, ERROR_USAGE, "%s is nested too deeply", type_show(type).text);
    Nest nest = {rules, type, level, arena};
    out->is_null = false;
    switch (type->kind) {
    case TYPE_ARRAY:
        return read_array(&nest, text, &out->list, err);
    case TYPE_MAP:
        return read_map(&nest, text, &out->list, err);
    case TYPE_STRUCT:
        return read_struct(&nest, text, &out->list, err);
    default:
        return read_union(&nest, text, out, err);
    }
}

static bool is_null_field(const FieldRules *rules, const FieldTexts *fields, size_t row)
{
    return (fields->nulls && fields->nulls[row]) ||
           (fields->marked && str_equal(fields->texts[row], rules->lazy.null_marker));
}

static Vector nested_to_vector(const FieldRules *rules, const Field *column, FieldTexts fields,
                               BadRows *bad)
{
    FieldRules own = *rules;
    rules = &own;
    own.known_utf8 = fields.known_utf8;
    for (size_t level = 1; level <= 2; level++) /* The two that a table can choose. */
        own.known_utf8 &= !(own.lazy.separators[level] & 0x80);
    Vector vector = vector_new_nullable(column->type, bad->rows, bad->arena);
    for (size_t row = 0; row < bad->rows; row++) {
        Value value = VALUE_NULL;
        Error err;
        if (!is_null_field(rules, &fields, row) && !bad_rows_has(bad, row) &&
            !field_to_value(rules, column->type, fields.texts[row], 1, bad->arena, &value, &err)) {
            bad_rows_add_value(bad, row, column->name, &err);
            value = VALUE_NULL;
        }
        vector_set(&vector, row, value);
    }
    return vector;
}

static void check_encodings(const FieldRules *rules, const Field *column, FieldTexts fields,
                            BadRows *bad)
{
    for (size_t row = 0; row < bad->rows; row++) {
        Error err;
        if (!is_null_field(rules, &fields, row) &&
            !check_encoding(rules, fields.texts[row], &err)) {
            bad_rows_add_value(bad, row, column->name, &err);
            fields.texts[row] = STR_EMPTY;
        }
    }
}

Vector fields_to_vector(const FieldRules *rules, const Field *column, bool computed,
                        FieldTexts fields, BadRows *bad)
{
    if (type_is_nested(column->type))
        return nested_to_vector(rules, column, fields, bad);
    if (!fields.known_utf8 && !rules->like_hive && type_is_string(column->type))
        check_encodings(rules, column, fields, bad);
    TextOptions options = rules->text;
    if (fields.marked)
        options.null_marker = rules->lazy.null_marker;
    BadFields refused = {0};
    Vector vector =
        text_read_column(column->type, fields.texts, fields.nulls, bad->rows, &options,
                         computed ? TEXT_DECODE : TEXT_KEEP_PRINTED, bad->arena, &refused);
    for (size_t i = 0; i < refused.count; i++) {
        const BadField *field = &refused.items[i];
        if (bad_rows_has(bad, field->row))
            continue;
        Error err;
        text_fail(column->type, field->text, field->fault, &err);
        if (fields.marked && str_starts_with(field->text, STR("\"")))
            error_set_hint(&err, QUOTES_HINT);
        bad_rows_add_value(bad, field->row, column->name, &err);
    }
    return vector;
}
