#include "tables/hbase/encoder.h"

#include <inttypes.h>

#include "base/limits.h"
#include "formats/writer.h"
#include "values/instant.h"
#include "values/text.h"

/* How the values of a column, or the keys or values of a map, become bytes. */
typedef struct Form {
    Field field;
    bool binary;
    const RowWriter *writer; /* For text that has separators or escapes. */
} Form;

struct HbaseEncoder {
    const HbaseMapping *mapping;
    OutputFormat format;
    Form *values, *map_keys; /* By column. */
    int64_t fixed_time;      /* Negative for none. */
};

static bool make_form(const HbaseEncoder *encoder, Field field, bool binary, size_t level,
                      Arena *arena, Form *out, Error *err)
{
    *out = (Form){field, binary};
    if (!type_is_nested(field.type) && !(encoder->format.escape.size && type_is_string(field.type)))
        return true;
    OutputFormat *format = ARENA_NEW(arena, OutputFormat);
    *format = encoder->format;
    format->line_ending = LINE_ENDING_NONE;
    format->separator_count -= level - 1;
    memmove(format->separators + 1, format->separators + level, format->separator_count - 1);
    Schema *schema = ARENA_NEW(arena, Schema);
    ARRAY_PUSH(arena, schema, field);
    return row_writer_new(format, schema, arena, &out->writer, err);
}

static bool make_forms(HbaseEncoder *encoder, size_t index, Arena *arena, Error *err)
{
    const HbaseColumn *column = &encoder->mapping->columns[index];
    const Field *field = column->field;
    if (column->target != TARGET_MAP)
        return make_form(encoder, *field, column->binary, 1, arena, &encoder->values[index], err);
    return make_form(encoder, (Field){field->name, field->type->fields[0].type},
                     column->binary_keys, HBASE_MAP_LEVEL, arena, &encoder->map_keys[index], err) &&
           make_form(encoder, (Field){field->name, field->type->fields[1].type}, column->binary,
                     HBASE_MAP_LEVEL, arena, &encoder->values[index], err);
}

bool hbase_encoder_new(const TableDef *table, const HbaseMapping *mapping, const Runtime *runtime,
                       Arena *arena, const HbaseEncoder **out, Error *err)
{
    const Properties *properties = &table->storage.properties;
    HbaseEncoder *encoder = ARENA_NEW(arena, HbaseEncoder);
    *encoder =
        (HbaseEncoder){mapping, .values = ARENA_ARRAY(arena, Form, mapping->count),
                       .map_keys = ARENA_ARRAY(arena, Form, mapping->count), .fixed_time = -1};
    TRY(properties_get_int(properties, "hbase.put.timestamp", INT64_MIN, INT64_MAX,
                           &encoder->fixed_time, err));
    TRY(output_format_of_serde(NULL, properties, runtime->bad_records == BAD_RECORDS_HIVE, arena,
                               &encoder->format, err));
    for (size_t i = 0; i < mapping->count; i++)
        TRY(make_forms(encoder, i, arena, err));
    *out = encoder;
    return true;
}

static Str bytes_of_number(const Type *type, Value value, Arena *arena)
{
    size_t size = mapping_binary_size(type);
    uint64_t bits = type->kind == TYPE_BOOLEAN ? value.flag : (uint64_t)value.integer;
    if (type->kind == TYPE_FLOAT) {
        union {
            float real;
            uint32_t bits;
        } narrow = {(float)value.real};
        bits = narrow.bits;
    }
    char *bytes = arena_bytes(arena, size);
    big_endian_store(bytes, bits, size);
    return (Str){bytes, size};
}

/* `value` is not NULL. It is the stored text already if its vector was `printed`. */
static bool encode(const HbaseEncoder *encoder, const Form *form, Value value, bool printed,
                   Arena *arena, Str *out, Error *err)
{
    const Type *type = form->field.type;
    if (form->binary) {
        *out = type->kind == TYPE_BINARY ? value.text : bytes_of_number(type, value, arena);
        return true;
    }
    if (form->writer) {
        SCOPED_BUFFER text = {0};
        Vector vector = vector_repeat(type, value, 1, arena);
        if (!row_writer_write(form->writer, &(Batch){1, 1, &vector}, arena, &text, NULL,
                              &(size_t){0}, err))
            return error_hint(err, "Give the table ESCAPED BY, or other separators.");
        *out = arena_copy(arena, buffer_str(&text));
        return true;
    }
    *out = printed ? value.text : text_print(type, value, arena);
    if (encoder->format.like_hive || !str_equal(*out, encoder->format.null_as))
        return true;
    fail(err, ERROR_DATA, "column \"%s\": the text \"%s\" would be read back as NULL",
         form->field.name, str_show(*out).text);
    return error_hint(err, "Give the table another 'serialization.null.format'.");
}

/* One row, as it is written. */
typedef struct Putting {
    const HbaseEncoder *encoder;
    HbaseCell cell; /* The key and the time stay the same. */
    Arena *scratch;
    Buffer *out;
} Putting;

static bool put_entry(Putting *putting, size_t index, Value key, Value value, Error *err)
{
    const HbaseEncoder *encoder = putting->encoder;
    const HbaseColumn *column = &encoder->mapping->columns[index];
    HbaseCell *cell = &putting->cell;
    Arena *scratch = putting->scratch;
    TRY(encode(encoder, &encoder->map_keys[index], key, false, scratch, &cell->qualifier, err) &&
        encode(encoder, &encoder->values[index], value, false, scratch, &cell->value, err));
    SCOPED_BUFFER whole = {0};
    if (encoder->mapping->hides_prefixes) {
        buffer_append(&whole, column->qualifier);
        buffer_append(&whole, cell->qualifier);
        cell->qualifier = buffer_str(&whole);
    }
    if (!str_starts_with(cell->qualifier, column->qualifier) && !encoder->format.like_hive)
        return fail(
            err, ERROR_DATA,
            "column \"%s\": key \"%s\" lacks the prefix \"%s\", so it would not be read back",
            column->field->name, str_show(cell->qualifier).text, str_show(column->qualifier).text);
    hbase_append_cell(cell, putting->out);
    return true;
}

static bool put_column(Putting *putting, size_t index, const Vector *vector, size_t row, Error *err)
{
    const HbaseColumn *column = &putting->encoder->mapping->columns[index];
    if (!mapping_has_cells(column) || vector_is_null(vector, row))
        return true;
    Value value = vector_get(vector, row);
    putting->cell.family = column->family;
    if (column->target == TARGET_MAP) {
        const Value *items = value.list.items;
        for (size_t i = 0; i < value.list.count; i += 2)
            TRY(items[i].is_null || items[i + 1].is_null ||
                put_entry(putting, index, items[i], items[i + 1], err));
        return true;
    }
    putting->cell.qualifier = column->qualifier;
    TRY(encode(putting->encoder, &putting->encoder->values[index], value, vector->printed,
               putting->scratch, &putting->cell.value, err));
    hbase_append_cell(&putting->cell, putting->out);
    return true;
}

static bool choose_key(Putting *putting, const Vector *columns, size_t row, Error *err)
{
    size_t index = putting->encoder->mapping->key;
    const Form *form = &putting->encoder->values[index];
    Str *key = &putting->cell.key;
    if (vector_is_null(&columns[index], row))
        return fail(err, ERROR_DATA, "the key, column \"%s\", is NULL", form->field.name);
    TRY(encode(putting->encoder, form, vector_get(&columns[index], row), columns[index].printed,
               putting->scratch, key, err));
    return (key->size && key->size <= HBASE_KEY_MAX_BYTES) ||
           fail(err, ERROR_DATA, "the key, column \"%s\", has %zu bytes, and HBase takes 1 to %d",
                form->field.name, key->size, HBASE_KEY_MAX_BYTES);
}

static bool choose_time(Putting *putting, const Vector *columns, size_t row, Error *err)
{
    const HbaseEncoder *encoder = putting->encoder;
    int64_t *time = &putting->cell.time;
    *time = encoder->fixed_time >= 0 ? encoder->fixed_time : HBASE_SERVER_TIME;
    for (size_t i = 0; encoder->fixed_time < 0 && i < encoder->mapping->count; i++) {
        if (encoder->mapping->columns[i].target != TARGET_TIMESTAMP ||
            vector_is_null(&columns[i], row))
            continue;
        Value value = vector_get(&columns[i], row);
        *time = columns[i].type->kind == TYPE_BIGINT ? value.integer : instant_of(value.wide);
        if (*time < 0 && encoder->format.like_hive)
            *time = HBASE_SERVER_TIME;
    }
    return *time >= 0 ||
           fail(err, ERROR_DATA, "a cell's time cannot be before 1970, as %" PRId64 " is", *time);
}

static bool put_row(Putting *putting, const Vector *columns, size_t row, Error *err)
{
    size_t start = putting->out->size;
    TRY(choose_key(putting, columns, row, err) && choose_time(putting, columns, row, err));
    for (size_t i = 0; i < putting->encoder->mapping->count; i++)
        TRY(put_column(putting, i, &columns[i], row, err));
    if (putting->out->size - start > LIMIT_HBASE_ROW_BYTES)
        return fail(err, ERROR_DATA, "it is larger than %zu MiB", LIMIT_HBASE_ROW_BYTES / MIB);
    if (putting->out->size > start)
        return true;
    fail(err, ERROR_DATA, "key \"%s\" has only NULLs, and HBase cannot store a row with no cell",
         str_show(putting->cell.key).text);
    return error_hint(err, "Leave such rows out with WHERE, or give them a value with nvl().");
}

bool hbase_encoder_write(const HbaseEncoder *encoder, const Batch *batch, Arena *scratch,
                         HbasePage *page, size_t *bad_row, Error *err)
{
    Vector *columns = ARENA_UNINIT(scratch, Vector, batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++) {
        const HbaseColumn *column = &encoder->mapping->columns[i];
        columns[i] = column->binary || column->target == TARGET_TIMESTAMP
                         ? vector_decode(&batch->columns[i], batch->rows, scratch)
                         : batch->columns[i];
    }
    Putting putting = {encoder, .scratch = scratch, .out = &page->cells};
    for (*bad_row = 0; *bad_row < batch->rows; ++*bad_row) {
        TRY(put_row(&putting, columns, *bad_row, err));
        page_end_row(page);
    }
    return true;
}
