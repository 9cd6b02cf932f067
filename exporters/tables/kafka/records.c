#include "tables/kafka/records.h"

#include "base/limits.h"
#include "formats/input/json.h"
#include "formats/spelling.h"
#include "values/base64.h"

#define CHUNK_RECORDS 2048
#define CHUNK_BYTES (256 * KIB)
#define TOO_MANY_HEADERS SIZE_MAX /* As the count of a list. */

KafkaRecords kafka_records_new(const RecordNeeds *needs, int32_t partition, Arena *arena)
{
    const bool *columns = needs->columns;
    return (KafkaRecords){
        .needs = needs,
        .arena = arena,
        .partition = partition,
        .offsets = ARENA_UNINIT(arena, int64_t, CHUNK_RECORDS),
        .values = ARENA_UNINIT(arena, Str, CHUNK_RECORDS),
        .timestamps = columns[KAFKA_TIMESTAMP] ? ARENA_UNINIT(arena, int64_t, CHUNK_RECORDS) : NULL,
        .keys = columns[KAFKA_KEY] ? ARENA_UNINIT(arena, Str, CHUNK_RECORDS) : NULL,
        .headers = columns[KAFKA_HEADERS] ? ARENA_UNINIT(arena, List, CHUNK_RECORDS) : NULL,
    };
}

static inline Str copy_bytes(Arena *arena, const void *data, size_t size)
{
    return data ? arena_copy(arena, (Str){data, size}) : (Str){NULL, 0};
}

static Value value_of(Str bytes)
{
    return bytes.data ? (Value){.text = bytes} : VALUE_NULL;
}

static List copy_headers(KafkaRecords *records, const rd_kafka_message_t *message)
{
    rd_kafka_headers_t *headers;
    rd_kafka_resp_err_t code = rd_kafka_message_headers(message, &headers);
    size_t count = code ? 0 : rd_kafka_header_cnt(headers);
    /* librdkafka has a limit of its own, past which it calls the record damaged. */
    if ((code && code != RD_KAFKA_RESP_ERR__NOENT) || count > LIMIT_KAFKA_HEADERS)
        return (List){NULL, TOO_MANY_HEADERS};
    Value *items = ARENA_UNINIT(records->arena, Value, 2 * count);
    for (size_t i = 0; i < count; i++) {
        const char *name;
        const void *data;
        size_t size;
        rd_kafka_header_get_all(headers, i, &name, &data, &size);
        items[2 * i] = value_of(arena_copy(records->arena, str_of(name)));
        items[2 * i + 1] = value_of(copy_bytes(records->arena, data, size));
        records->bytes += items[2 * i].text.size + size;
    }
    return (List){items, 2 * count};
}

bool kafka_records_add(void *context, const rd_kafka_message_t *message)
{
    KafkaRecords *records = context;
    if (UNLIKELY(!message->payload) && !records->needs->tombstones)
        return ++records->tombstones < CHUNK_RECORDS;
    size_t at = records->count++;
    records->offsets[at] = message->offset;
    records->values[at] =
        copy_bytes(records->arena, message->payload, records->needs->payload ? message->len : 0);
    if (records->timestamps)
        records->timestamps[at] = rd_kafka_message_timestamp(message, NULL);
    if (records->keys)
        records->keys[at] = copy_bytes(records->arena, message->key, message->key_len);
    if (records->headers)
        records->headers[at] = copy_headers(records, message);
    records->bytes += message->len + message->key_len;
    return records->count < CHUNK_RECORDS && records->bytes < CHUNK_BYTES;
}

static bool is_utf8(Str text)
{
    return str_valid_utf8(text) == text.size;
}

static bool header_text(const KafkaRecords *records, Str name, Value *value, Error *err)
{
    if (!value->is_null && str_lists(records->needs->binary_headers, name))
        value->text = base64_encode(value->text, BASE64_PADDED, records->arena);
    if (is_utf8(name) && (value->is_null || is_utf8(value->text)))
        return true;
    fail(err, ERROR_DATA, "header \"%s\" is not UTF-8", str_show(name).text);
    return error_hint(err, "List it in the table's kafka.binary.headers to read it as base64.");
}

/* A name may repeat. As with the Java client's lastHeader(), the last value counts. */
static bool prepare_headers(const KafkaRecords *records, List *headers, Error *err)
{
    if (headers->count == TOO_MANY_HEADERS)
        return fail(err, ERROR_DATA, "the record has over %d headers", LIMIT_KAFKA_HEADERS);
    Value *items = (Value *)headers->items;
    size_t kept = 0;
    for (size_t i = 0; i < headers->count; i += 2) {
        Value name = items[i], value = items[i + 1];
        TRY(header_text(records, name.text, &value, err));
        size_t at = 0;
        while (at < kept && !str_equal(items[at].text, name.text))
            at += 2;
        items[at] = name;
        items[at + 1] = value;
        kept = MAX(kept, at + 2);
    }
    headers->count = kept;
    return true;
}

static bool names_a_column(const TableDef *table, Str key)
{
    size_t count = kafka_payload_columns(table);
    for (size_t i = 0; i < count; i++)
        if (names_are_alike(key, str_of(table->columns.items[i].name)))
            return true;
    return json_field_named(table->columns.items, count, key) != STR_NOT_FOUND;
}

/* An absent key is NULL, but an object with only other keys is another kind of event, or an
 * envelope as Kafka Connect writes. Whatever else is wrong with it is left to the reader. */
static bool require_own_key(KafkaRecords *records, Str value, const TableDef *table, Error *err)
{
    if (records->good_start.size && str_starts_with(value, records->good_start))
        return true;
    JsonWalk walk = json_walk(value);
    size_t strangers = 0;
    for (JsonValue key, member; walk.closer == '}' && json_next(&walk, &key, &member);
         strangers++) {
        if (names_a_column(table, json_text(key, records->arena, NULL))) {
            if (strangers == 0)
                records->good_start =
                    (Str){value.data, key.text.data + key.text.size + 1 - value.data};
            return true;
        }
    }
    if (strangers == 0 || walk.broken)
        return true;
    fail(err, ERROR_DATA, "the record has none of the table's columns: %s", str_show(value).text);
    return error_hint(err,
                      "If the row lies inside an envelope, declare the envelope's key as a "
                      "STRUCT. If the topic mixes kinds of event, declare a key that all have.");
}

bool kafka_record_prepare(KafkaRecords *records, size_t record, const TableDef *table, Error *err)
{
    const Field *column = &table->columns.items[kafka_payload_columns(table) + KAFKA_VALUE];
    Str value = records->values[record];
    if (records->needs->columns[KAFKA_VALUE] && type_is_string(column->type) && value.size &&
        !is_utf8(value))
        return fail(err, ERROR_DATA, "column \"%s\": \"%s\" is not UTF-8", column->name,
                    str_show(value).text);
    TRY(!records->needs->json_keys || !value.size || require_own_key(records, value, table, err));
    return !records->headers || prepare_headers(records, &records->headers[record], err);
}

static Vector text_column(const Str *texts, const Type *type, size_t rows, Arena *arena)
{
    Vector vector = vector_new_nullable(type, rows, arena);
    for (size_t row = 0; row < rows; row++) {
        vector.nulls[row] = !texts[row].data;
        vector.texts[row] = texts[row].data ? texts[row] : STR_EMPTY;
    }
    return vector;
}

Vector kafka_records_column(const KafkaRecords *records, KafkaColumn column, const Type *type,
                            size_t first, const uint32_t *origins, size_t rows, Arena *arena)
{
    if (column == KAFKA_PARTITION)
        return vector_repeat(type, (Value){.integer = records->partition}, rows, arena);
    if (column == KAFKA_TOPIC)
        return vector_repeat(type, (Value){.text = records->needs->topic}, rows, arena);
    void *const arrays[] = {[KAFKA_KEY] = records->keys,
                            [KAFKA_OFFSET] = records->offsets,
                            [KAFKA_TIMESTAMP] = records->timestamps,
                            [KAFKA_HEADERS] = records->headers,
                            [KAFKA_VALUE] = records->values};
    Vector vector = vector_slice(&(Vector){.type = type, .slots = arrays[column]}, first);
    if (origins)
        vector = vector_gather(&vector, origins, rows, arena);
    return type_layout(type) == LAYOUT_TEXT ? text_column(vector.texts, type, rows, arena) : vector;
}
