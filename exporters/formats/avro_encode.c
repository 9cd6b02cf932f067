#include "formats/avro_encode.h"

#include "base/limits.h"
#include "values/calendar.h"
#include "values/unicode.h"
#include "values/zone.h"

static void put_long(Buffer *out, int64_t number)
{
    uint64_t bits = ((uint64_t)number << 1) ^ (uint64_t)(number >> 63);
    for (; bits >= 0x80; bits >>= 7)
        buffer_append_char(out, (char)(bits | 0x80));
    buffer_append_char(out, (char)bits);
}

static void put_real(Buffer *out, AvroKind kind, double number)
{
    float narrow = (float)number;
    buffer_append(out, kind == AVRO_FLOAT ? (Str){(char *)&narrow, sizeof narrow}
                                          : (Str){(char *)&number, sizeof number});
}

/* Bytes, a string, a fixed or an enum's symbol. False if the type has no such value. */
static bool put_text(Buffer *out, const AvroType *schema, Str text)
{
    if (schema->kind == AVRO_ENUM) {
        size_t index = 0;
        while (index < schema->fields.count && !str_equal(schema->fields.items[index].name, text))
            index++;
        put_long(out, (int64_t)index);
        return index < schema->fields.count;
    }
    if (schema->kind != AVRO_FIXED)
        put_long(out, (int64_t)text.size);
    buffer_append(out, text);
    return schema->kind != AVRO_FIXED || text.size == schema->size;
}

static void put_counted(Buffer *out, Str text)
{
    put_long(out, (int64_t)text.size);
    buffer_append(out, text);
}

/* In a default, each code point up to 255 stands for one byte. */
static bool put_json_bytes(Buffer *out, const AvroType *schema, Str text)
{
    SCOPED_BUFFER bytes = {0};
    while (text.size) {
        int32_t code = utf8_take(&text);
        TRY(code <= UINT8_MAX);
        buffer_append_char(&bytes, (char)code);
    }
    return put_text(out, schema, buffer_str(&bytes));
}

typedef struct JsonEncoder {
    Buffer *out;
    size_t steps; /* Trying each branch of nested unions could otherwise take for ever. */
} JsonEncoder;

static bool put_json(JsonEncoder *encoder, const AvroType *schema, const json_t *json);

static bool put_json_items(JsonEncoder *encoder, const AvroType *schema, const json_t *json)
{
    const AvroType *item = schema->fields.items[0].type;
    size_t count = json_array_size(json) + json_object_size(json);
    if (count)
        put_long(encoder->out, (int64_t)count);
    for (size_t i = 0; i < json_array_size(json); i++)
        TRY(put_json(encoder, item, json_array_get(json, i)));
    json_t *object = (json_t *)json;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        put_counted(encoder->out, str_of(json_object_iter_key(at)));
        TRY(put_json(encoder, item, json_object_iter_value(at)));
    }
    put_long(encoder->out, 0);
    return true;
}

static bool put_json_record(JsonEncoder *encoder, const AvroType *schema, const json_t *json)
{
    for (size_t i = 0; i < schema->fields.count; i++) {
        const AvroField *field = &schema->fields.items[i];
        const json_t *member = json_object_get(json, field->name.data);
        TRY(member ? put_json(encoder, field->type, member) : field->fallback.data != NULL);
        if (!member)
            buffer_append(encoder->out, field->fallback);
        TRY(encoder->out->size <= LIMIT_AVRO_DEFAULT_BYTES);
    }
    return true;
}

static bool put_json_branch(JsonEncoder *encoder, const AvroType *schema, const json_t *json)
{
    size_t start = encoder->out->size;
    for (size_t i = 0; i < schema->fields.count; i++, encoder->out->size = start) {
        put_long(encoder->out, (int64_t)i);
        if (put_json(encoder, schema->fields.items[i].type, json))
            return true;
        TRY(encoder->out->size <= LIMIT_AVRO_DEFAULT_BYTES);
    }
    return false;
}

static bool put_json(JsonEncoder *encoder, const AvroType *schema, const json_t *json)
{
    TRY(++encoder->steps <= LIMIT_AVRO_TYPES);
    Str text = {json_string_value(json), json_string_length(json)};
    switch (schema->kind) {
    case AVRO_NULL:
        return json_is_null(json);
    case AVRO_BOOLEAN:
        buffer_append_char(encoder->out, json_is_true(json));
        return json_is_boolean(json);
    case AVRO_INT:
    case AVRO_LONG:
        put_long(encoder->out, json_integer_value(json));
        return json_is_integer(json);
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        put_real(encoder->out, schema->kind, json_number_value(json));
        return json_is_number(json);
    case AVRO_BYTES:
    case AVRO_FIXED:
        return text.data && put_json_bytes(encoder->out, schema, text);
    case AVRO_STRING:
    case AVRO_ENUM:
        return text.data && put_text(encoder->out, schema, text);
    case AVRO_ARRAY:
        return json_is_array(json) && put_json_items(encoder, schema, json);
    case AVRO_MAP:
        return json_is_object(json) && put_json_items(encoder, schema, json);
    case AVRO_RECORD:
        return json_is_object(json) && put_json_record(encoder, schema, json);
    case AVRO_UNION:
        return put_json_branch(encoder, schema, json);
    }
    return false;
}

bool avro_encode_json(const AvroType *schema, const json_t *json, Buffer *out)
{
    return put_json(&(JsonEncoder){.out = out}, schema, json);
}

/* Two's complement, high byte first, in the fewest bytes unless the size is fixed. */
static bool put_decimal(Buffer *out, const AvroType *schema, Int128 digits, Error *err)
{
    size_t size = 1;
    while (size < sizeof digits && digits >> (8 * size - 1) != digits >> 127)
        size++;
    if (schema->kind == AVRO_BYTES)
        put_long(out, (int64_t)size);
    else if (size <= schema->size)
        buffer_append_repeated(out, (char)(digits >> 127), schema->size - size);
    else
        return fail(err, ERROR_DATA, "the number does not fit Avro type \"%s\"", schema->name);
    while (size--)
        buffer_append_char(out, (char)(digits >> (8 * size)));
    return true;
}

static bool put_timestamp(Buffer *out, const AvroType *schema, Int128 time, const TimeZone *zone,
                          Error *err)
{
    int64_t seconds = zone_to_instant(schema->is_instant ? zone : NULL, timestamp_seconds(time));
    int64_t nanos_each = NANOS_PER_SECOND / schema->per_second;
    Int128 count = (Int128)seconds * schema->per_second + timestamp_nanos(time) / nanos_each;
    if (timestamp_nanos(time) % nanos_each || count != (int64_t)count)
        return fail(err, ERROR_DATA,
                    "the timestamp is finer or further off than its Avro type holds");
    put_long(out, (int64_t)count);
    return true;
}

/* Hive's tags do not count the null branch. */
static bool put_branch(const AvroType *schema, const Type *type, Value value, const TimeZone *zone,
                       Buffer *out, Error *err)
{
    int64_t tag = 0;
    if (!value.is_null && type->kind == TYPE_UNION) {
        tag = value.list.items[0].integer;
        type = value_item_type(type, value.list, 1);
        value = value.list.items[1];
    }
    for (size_t i = 0; i < schema->fields.count; i++) {
        const AvroType *branch = schema->fields.items[i].type;
        if (branch->kind == AVRO_NULL ? value.is_null : !value.is_null && tag-- == 0) {
            put_long(out, (int64_t)i);
            return avro_encode(branch, type, value, zone, out, err);
        }
    }
    return fail(err, ERROR_DATA, "the Avro schema does not allow NULL here");
}

static bool put_list(const AvroType *schema, const Type *type, List list, const TimeZone *zone,
                     Buffer *out, Error *err)
{
    bool is_record = schema->kind == AVRO_RECORD, is_map = schema->kind == AVRO_MAP;
    if (!is_record && list.count)
        put_long(out, (int64_t)(is_map ? list.count / 2 : list.count));
    for (size_t i = 0; i < list.count; i++) {
        const AvroField *field = &schema->fields.items[is_record ? i : 0];
        if (is_map && i % 2 == 0) {
            if (list.items[i].is_null)
                return fail(err, ERROR_DATA, "an Avro map cannot have a NULL key");
            put_counted(out, list.items[i].text);
        } else if (!avro_encode(field->type, type_of_item(type, i), list.items[i], zone, out,
                                err)) {
            return is_record && error_context(err, "field \"%s\"", field->name.data);
        }
    }
    if (!is_record)
        put_long(out, 0);
    return true;
}

bool avro_encode(const AvroType *schema, const Type *type, Value value, const TimeZone *zone,
                 Buffer *out, Error *err)
{
    if (schema->kind == AVRO_UNION)
        return put_branch(schema, type, value, zone, out, err);
    if (type->kind == TYPE_VOID || value.is_null)
        return type->kind == TYPE_VOID || schema->kind == AVRO_NULL ||
               fail(err, ERROR_DATA, "the Avro schema does not allow NULL here");
    switch (type_layout(type)) {
    case LAYOUT_FLAG:
        buffer_append_char(out, value.flag);
        return true;
    case LAYOUT_INTEGER:
        put_long(out, value.integer);
        return true;
    case LAYOUT_REAL:
        put_real(out, schema->kind, value.real);
        return true;
    case LAYOUT_WIDE:
        return type->kind == TYPE_DECIMAL ? put_decimal(out, schema, value.wide, err)
                                          : put_timestamp(out, schema, value.wide, zone, err);
    case LAYOUT_TEXT:
        return put_text(out, schema, value.text) ||
               fail(err, ERROR_DATA, "\"%s\" is not a value of Avro type \"%s\"",
                    str_show(value.text).text, schema->name);
    case LAYOUT_LIST:
        break;
    }
    return put_list(schema, type, value.list, zone, out, err);
}
