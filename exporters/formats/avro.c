#include "formats/avro.h"

#include <uv.h>

#include "base/big_endian.h"
#include "formats/avro_encode.h"
#include "formats/avro_plan.h"
#include "formats/avro_registry.h"
#include "storage/fetch.h"

#define FRAME_BYTES 5
#define ID_PROPERTY "avro.schema.id"

typedef struct KnownWriter {
    uint32_t id;
    const AvroPlan *plan;
} KnownWriter;

struct AvroFormat {
    ReadRequest request;
    const char *subject;
    size_t skipped_bytes;
    Str schema_text;        /* If the table gives a schema, or one is made from its columns. */
    const AvroType *schema; /* NULL if the registry's schemas are read as the declared columns. */
    bool schema_has_columns;
    uint32_t schema_id; /* In the registry, once known. */
    const Type *row;    /* A struct of the wanted columns. */
    const AvroPlan *own_plan;

    uv_mutex_t lock; /* Guards the rest once workers run. */
    Arena *arena;
    AvroRegistry *registry;
    ARRAY(KnownWriter) writers;
};

bool avro_is_serde(const char *serde)
{
    return strcmp(serde, "org.apache.hadoop.hive.serde2.avro.AvroSerDe") == 0;
}

static bool like_hive(const AvroFormat *format)
{
    return format->request.runtime->bad_records == BAD_RECORDS_HIVE;
}

static bool read_framing(AvroFormat *format, Error *err)
{
    const Properties *properties = format->request.properties;
    const Property *type = properties_find(properties, "avro.serde.type");
    int64_t skipped = format->registry ? FRAME_BYTES : 0;
    if (type && str_equal_fold(type->value, STR("confluent"))) {
        skipped = FRAME_BYTES;
    } else if (type && str_equal_fold(type->value, STR("skip"))) {
        skipped = -1;
        TRY(properties_get_int(properties, "avro.serde.skip.bytes", 0, INT32_MAX, &skipped, err));
        if (skipped < 0)
            return fail_at(err, ERROR_USAGE, type->where, "avro.serde.skip.bytes is not set");
    } else if (type && !str_equal_fold(type->value, STR("none"))) {
        fail_at(err, ERROR_USAGE, type->where, "unknown avro.serde.type \"%s\"", type->value.data);
        return error_hint(err, "Use none, skip or confluent.");
    }
    format->skipped_bytes = (size_t)skipped;
    return !format->registry || skipped == FRAME_BYTES ||
           fail(err, ERROR_USAGE, "with a schema registry, avro.serde.skip.bytes must be 5");
}

/* Hive takes the word "none" for an unset schema property. */
static const Property *schema_property(const AvroFormat *format, const char *key)
{
    const Property *found = properties_find(format->request.properties, key);
    return found && found->value.size && !str_equal(found->value, STR("none")) ? found : NULL;
}

static bool parse_own_schema(AvroFormat *format, Str text, Error *err)
{
    format->schema_text = arena_copy(format->arena, text);
    return avro_schema_parse(text, &(AvroNames){0}, format->arena, &format->schema, err);
}

static bool derive_schema(AvroFormat *format, Error *err)
{
    const ReadRequest *request = &format->request;
    const char *name = properties_get(request->properties, "avro.schema.name", "baseRecord");
    SCOPED_BUFFER text = {0};
    return avro_schema_of_columns(name, request->columns, request->column_count, &text, err) &&
           parse_own_schema(format, buffer_str(&text), err);
}

static bool load_schema(AvroFormat *format, Error *err)
{
    const Property *literal = schema_property(format, "avro.schema.literal");
    const Property *url = schema_property(format, "avro.schema.url");
    const ReadRequest *request = &format->request;
    format->schema_has_columns = true;
    if (literal)
        return parse_own_schema(format, literal->value, err) || error_place(err, literal->where);
    SCOPED_BUFFER text = {0};
    if (url)
        return (fetch_named_file(url, &request->runtime->settings, &text, err) &&
                parse_own_schema(format, buffer_str(&text), err)) ||
               error_place(err, url->where);
    int64_t id = -1;
    TRY(properties_get_int(request->properties, ID_PROPERTY, 0, UINT32_MAX, &id, err));
    format->schema_id = (uint32_t)id;
    if (format->registry && id >= 0)
        return avro_registry_schema(format->registry, format->schema_id, &format->schema, err);
    if (format->registry && request->column_count == 0)
        return avro_registry_latest(format->registry, format->subject, &format->schema_id,
                                    &format->schema, err);
    format->schema_has_columns = false;
    if (request->column_count == 0) {
        fail(err, ERROR_USAGE, "an Avro table needs columns, a schema or a schema registry");
        return error_hint(err, "Set avro.schema.literal, avro.schema.url or schema.registry.url.");
    }
    return format->registry || derive_schema(format, err);
}

static const Type *struct_of_wanted(const ReadRequest *request, Arena *arena)
{
    Field *fields = ARENA_ARRAY(arena, Field, request->wanted_count);
    for (size_t i = 0; i < request->wanted_count; i++)
        fields[i] = request->columns[request->wanted[i].index];
    return type_nested(arena, TYPE_STRUCT, fields, request->wanted_count);
}

bool avro_open(const ReadRequest *request, const char *subject, AvroFormat **out, Error *err)
{
    OWNED(AvroFormat) format = NEW(AvroFormat);
    uv_mutex_init(&format->lock);
    Arena *arena = format->arena = arena_new();
    format->request = *request;
    format->subject =
        arena_strdup(arena, properties_get(request->properties, "avro.schema.subject", subject));
    format->row = struct_of_wanted(request, arena);
    TRY(avro_registry_open(request->properties, &request->runtime->settings, arena,
                           &format->registry, err));
    TRY(read_framing(format, err) && load_schema(format, err));
    if (!format->registry)
        TRY(avro_plan_new(format->schema, format->schema, format->row, arena, &format->own_plan,
                          err));
    *out = TAKE(format);
    return true;
}

void avro_free(AvroFormat *format)
{
    if (!format)
        return;
    avro_registry_free(format->registry);
    arena_free(format->arena);
    uv_mutex_destroy(&format->lock);
    free(format);
}

bool avro_complete(const AvroFormat *format, Arena *arena, Schema *columns, Properties *properties,
                   Error *err)
{
    if (!format->schema_has_columns)
        return true;
    if (format->schema_text.data)
        properties_set(properties, arena, "avro.schema.literal",
                       arena_cstr(arena, format->schema_text));
    else
        properties_set(properties, arena, ID_PROPERTY,
                       arena_printf(arena, "%u", format->schema_id));
    return avro_schema_columns(format->schema, arena, columns, err);
}

static bool shares_a_column(const AvroFormat *format, const AvroType *writer)
{
    writer = avro_without_null(writer);
    for (size_t i = 0; writer->kind == AVRO_RECORD && i < writer->fields.count; i++)
        if (fields_find(format->request.columns, format->request.column_count,
                        writer->fields.items[i].name) != STR_NOT_FOUND)
            return true;
    return writer->kind != AVRO_RECORD;
}

/* Without a registry, a second id is the only sign that the table's one schema may not fit. */
static bool plan_for_new_writer(AvroFormat *format, uint32_t id, const AvroPlan **out, Error *err)
{
    if (!format->registry && format->writers.count) {
        fail(err, ERROR_REFUSED, "the records are of two Avro schemas, with ids %u and %u",
             MIN(id, format->writers.items[0].id), MAX(id, format->writers.items[0].id));
        return error_hint(err, "Set schema.registry.url, so that each is read by its own schema.");
    }
    *out = format->own_plan;
    if (!format->registry)
        return true;
    const AvroType *writer;
    TRY(avro_registry_schema(format->registry, id, &writer, err));
    if (!format->schema && !shares_a_column(format, writer))
        return fail(err, ERROR_DATA, "schema %u, \"%s\", has none of the table's columns", id,
                    writer->name);
    return avro_plan_new(writer, format->schema, format->row, format->arena, out, err);
}

static bool find_writer(AvroFormat *format, KnownWriter *writer, Error *err)
{
    for (size_t i = 0; i < format->writers.count; i++) {
        if (format->writers.items[i].id == writer->id) {
            *writer = format->writers.items[i];
            return true;
        }
    }
    TRY(plan_for_new_writer(format, writer->id, &writer->plan, err));
    ARRAY_PUSH(format->arena, &format->writers, *writer);
    return true;
}

/* Takes the frame off *record. `writer` is the previous record's, and becomes this one's. */
static bool unframe(AvroFormat *format, Str *record, KnownWriter *writer, Error *err)
{
    bool has_id = format->registry || (format->skipped_bytes == FRAME_BYTES && !like_hive(format));
    if (record->size < format->skipped_bytes || (has_id && record->data[0] != 0))
        return fail(err, ERROR_DATA, "the value does not start with %s: \"%s\"",
                    has_id ? "a zero byte and a schema id" : "the bytes to skip",
                    str_show(*record).text);
    uint32_t id = has_id ? (uint32_t)big_endian(record->data + 1, sizeof id) : 0;
    *record = str_skip(*record, format->skipped_bytes);
    if (!has_id)
        writer->plan = format->own_plan;
    if (writer->plan && writer->id == id)
        return true;
    *writer = (KnownWriter){.id = id};
    uv_mutex_lock(&format->lock);
    bool found = find_writer(format, writer, err);
    uv_mutex_unlock(&format->lock);
    return found;
}

bool avro_read(AvroFormat *format, const Str *records, size_t count, Arena *arena, Batch *out,
               Error *err)
{
    count = MIN(count, BATCH_ROWS);
    *out = batch_new(format->row->field_count, 0, arena);
    for (size_t i = 0; i < out->column_count; i++)
        out->columns[i] = vector_new_nullable(format->row->fields[i].type, count, arena);
    AvroDecoding decoding = {format->request.runtime->zone, like_hive(format), arena};
    KnownWriter writer = {0};
    for (; out->rows < count; out->rows++) {
        Str datum = records[out->rows];
        Value row;
        if (!unframe(format, &datum, &writer, err) ||
            !avro_decode(writer.plan, datum, &decoding, &row, err))
            return out->rows > 0 && err->kind == ERROR_DATA;
        if (row.is_null)
            return out->rows > 0 || fail(err, ERROR_DATA, "the value is Avro's null, not a record");
        for (size_t i = 0; i < out->column_count; i++)
            vector_set(&out->columns[i], out->rows, row.list.items[i]);
    }
    return true;
}

bool avro_begin_writing(AvroFormat *format, Error *err)
{
    if (!format->registry && format->skipped_bytes) {
        fail(err, ERROR_USAGE, "cannot write Avro records whose first bytes are skipped");
        return error_hint(err, "Set schema.registry.url, which gives the id to write there.");
    }
    if (!format->schema)
        TRY(derive_schema(format, err));
    if (!format->registry || !format->schema_text.data || format->request.runtime->dry_run)
        return true;
    return avro_registry_register(format->registry, format->subject, format->schema_text,
                                  &format->schema_id, err);
}

bool avro_write(const AvroFormat *format, const Batch *batch, size_t row, Arena *scratch,
                Buffer *out, Error *err)
{
    if (format->registry) {
        buffer_append_char(out, 0);
        big_endian_append(out, format->schema_id, sizeof format->schema_id);
    }
    Value *items = ARENA_UNINIT(scratch, Value, batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++)
        items[i] = vector_get(&batch->columns[i], row);
    Value record = {.list = {items, batch->column_count}};
    return avro_encode(format->schema, format->row, record, format->request.runtime->zone, out,
                       err);
}
