/* Every field is a size and that many bytes: text as it is, a nested value packed, and any other
 * value either printed or as a zero byte, which starts no printed value, and its slot. */
#include "engine/operators/rows.h"

#include "values/text.h"

#define FIELD_HEADER_BYTES 5
#define SCALAR_WEIGHT 8

typedef struct CodecField {
    size_t column;
    const Type *type;
    atomic_bool has_slots; /* Some batch was not printed. */
} CodecField;

struct RowCodec {
    ARRAY(CodecField *) fields;
};

RowCodec *row_codec_new(Arena *arena)
{
    return ARENA_NEW(arena, RowCodec);
}

void row_codec_add(RowCodec *codec, size_t column, const Type *type, Arena *arena)
{
    CodecField *field = ARENA_NEW(arena, CodecField);
    field->column = column;
    field->type = type;
    ARRAY_PUSH(arena, &codec->fields, field);
}

void row_codec_add_all(RowCodec *codec, const Plan *input, const ColumnRefs *columns, Arena *arena)
{
    for (size_t i = 0; i < columns->count; i++)
        row_codec_add(codec, columns->items[i], input->columns.items[columns->items[i]].type,
                      arena);
}

size_t row_codec_count(const RowCodec *codec)
{
    return codec->fields.count;
}

static Str *slots_as_bytes(const Vector *vector, size_t rows, Arena *arena)
{
    Str *texts = ARENA_UNINIT(arena, Str, rows);
    size_t width = layout_width(vector_layout(vector));
    char *bytes = arena_alloc(arena, rows, width + 1);
    for (size_t row = 0; row < rows; row++, bytes += width + 1) {
        *bytes = 0;
        slot_copy(bytes + 1, (const char *)vector->slots + row * width, width);
        texts[row] = (Str){bytes, vector_is_null(vector, row) ? 0 : width + 1};
    }
    return texts;
}

static Str *lists_as_bytes(const Vector *vector, size_t rows, Arena *arena)
{
    Str *texts = ARENA_UNINIT(arena, Str, rows);
    for (size_t row = 0; row < rows; row++)
        texts[row] = vector_is_null(vector, row)
                         ? STR_EMPTY
                         : nested_pack(vector->type, vector_get(vector, row),
                                       (Packing){.exact = true}, arena);
    return texts;
}

static Vector as_bytes(CodecField *field, Vector vector, size_t rows, Arena *arena)
{
    if (vector_layout(&vector) == LAYOUT_LIST) {
        vector.texts = lists_as_bytes(&vector, rows, arena);
    } else if (vector_layout(&vector) != LAYOUT_TEXT) {
        vector.texts = slots_as_bytes(&vector, rows, arena);
        if (!field->has_slots)
            field->has_slots = true;
    }
    return vector;
}

Fields fields_prepare(RowCodec *codec, const Batch *batch, Arena *arena)
{
    size_t rows = batch->rows, count = codec->fields.count;
    Fields fields = {ARENA_UNINIT(arena, Vector, count), count, ARENA_ARRAY(arena, size_t, rows),
                     ARENA_ARRAY(arena, size_t, rows)};
    for (size_t i = 0; i < count; i++) {
        CodecField *field = codec->fields.items[i];
        fields.columns[i] = as_bytes(field, batch->columns[field->column], rows, arena);
        const Str *texts = fields.columns[i].texts;
        size_t *sums = type_layout(field->type) >= LAYOUT_TEXT ? fields.weights : fields.bounds;
        for (size_t row = 0; row < rows; row++)
            sums[row] += texts[row].size;
    }
    for (size_t row = 0; row < rows; row++) {
        fields.bounds[row] += fields.weights[row] + count * FIELD_HEADER_BYTES;
        fields.weights[row] += count * SCALAR_WEIGHT;
    }
    return fields;
}

static ALWAYS_INLINE Str take_bytes(const char **cursor, bool *is_null)
{
    const char *at = *cursor;
    uint32_t size = (uint8_t)*at++;
    *is_null = size == FIELD_NULL;
    if (UNLIKELY(size == FIELD_LONG)) {
        memcpy(&size, at, sizeof size);
        at += sizeof size;
    }
    size &= (uint32_t)*is_null - 1;
    *cursor = at + size;
    return (Str){at, size};
}

/* Takes the next field off each cursor. */
static Vector take_field(const Type *type, const char **cursors, size_t rows, Arena *arena)
{
    Str *texts = ARENA_UNINIT(arena, Str, rows);
    bool *nulls = ARENA_UNINIT(arena, bool, rows), any_null = false;
    for (size_t row = 0; row < rows; row++) {
        bool is_null;
        texts[row] = take_bytes(&cursors[row], &is_null);
        nulls[row] = is_null;
        any_null |= is_null;
    }
    return (Vector){.type = type, .nulls = any_null ? nulls : NULL, .texts = texts};
}

static Vector unpack_lists(const Vector *bytes, size_t rows, Arena *arena)
{
    Vector vector = vector_new_nullable(bytes->type, rows, arena);
    for (size_t row = 0; row < rows; row++)
        vector_set(&vector, row,
                   vector_is_null(bytes, row)
                       ? VALUE_NULL
                       : nested_unpack(bytes->type, bytes->texts[row].data, arena));
    return vector;
}

static Vector unpack_slots(const Vector *bytes, size_t rows, Arena *arena)
{
    Vector vector = vector_new(bytes->type, rows, arena);
    size_t width = layout_width(vector_layout(&vector)), printed_count = 0;
    uint32_t *printed_rows = ARENA_UNINIT(arena, uint32_t, rows);
    for (size_t row = 0; row < rows; row++) {
        const char *field = bytes->texts[row].size ? bytes->texts[row].data : str_padding;
        slot_copy((char *)vector.slots + row * width, field + 1, width);
        printed_rows[printed_count] = (uint32_t)row;
        printed_count += *field != 0;
    }
    vector.nulls = bytes->nulls;
    if (printed_count) {
        Vector printed = vector_gather(bytes, printed_rows, printed_count, arena);
        Vector values = vector_decode(&printed, printed_count, arena);
        if (!vector.nulls)
            vector.nulls = ARENA_ARRAY(arena, bool, rows);
        vector_scatter(&vector, &values, printed_rows, printed_count);
    }
    return vector;
}

static Vector decode_field(const CodecField *field, const char **cursors, size_t rows, Arena *arena)
{
    Vector bytes = take_field(field->type, cursors, rows, arena);
    Layout layout = type_layout(field->type);
    if (layout == LAYOUT_TEXT)
        return bytes;
    if (layout == LAYOUT_LIST)
        return unpack_lists(&bytes, rows, arena);
    bytes.printed = true;
    bool printable = field->type->kind != TYPE_VOID && field->type->kind <= TYPE_TIMESTAMP;
    return field->has_slots || !printable ? unpack_slots(&bytes, rows, arena) : bytes;
}

static const char **start_fields(Records records, size_t count, Arena *arena)
{
    const char *all_null = memset(arena_bytes(arena, count), FIELD_NULL, count);
    const char **cursors = ARENA_UNINIT(arena, const char *, records.count);
    for (size_t row = 0, size = records_usual_size(records); row < records.count; row++) {
        records_prefetch(records, row, size);
        cursors[row] = records.items[row] ? record_fields(records.items[row]) : all_null;
    }
    return cursors;
}

void rows_decode(const RowCodec *codec, Records records, Vector *columns, size_t count,
                 Arena *arena)
{
    const char **cursors = count ? start_fields(records, count, arena) : NULL;
    for (size_t i = 0; i < count; i++)
        columns[i] = decode_field(codec->fields.items[i], cursors, records.count, arena);
}

Batch rows_pick(const RowCodec *codec, Records records, const size_t *fields, size_t count,
                Arena *arena)
{
    Batch all = batch_new(codec->fields.count, records.count, arena);
    bool *wanted = ARENA_ARRAY(arena, bool, all.column_count);
    size_t end = 0;
    for (size_t i = 0; i < count; i++) {
        wanted[fields[i]] = true;
        end = MAX(end, fields[i] + 1);
    }
    const char **cursors = end ? start_fields(records, end, arena) : NULL;
    for (size_t i = 0; i < end; i++) {
        if (wanted[i])
            all.columns[i] = decode_field(codec->fields.items[i], cursors, records.count, arena);
        for (size_t row = 0; !wanted[i] && row < records.count; row++)
            take_bytes(&cursors[row], &(bool){false});
    }
    return batch_pick(&all, fields, count, arena);
}

Batch rows_to_batch(const RowCodec *codec, Records records, Arena *arena)
{
    Batch batch = batch_new(codec->fields.count, records.count, arena);
    rows_decode(codec, records, batch.columns, batch.column_count, arena);
    return batch;
}

Batch batch_pick(const Batch *batch, const size_t *columns, size_t count, Arena *arena)
{
    Batch picked = batch_new(count, batch->rows, arena);
    for (size_t i = 0; i < count; i++)
        picked.columns[i] = batch->columns[columns[i]];
    return picked;
}

Batch batch_borrow(const Batch *batch, Arena *arena)
{
    Batch borrowed = batch_new(batch->column_count, batch->rows, arena);
    for (size_t i = 0; i < batch->column_count; i++)
        borrowed.columns[i] = batch->columns[i];
    return borrowed;
}

bool *nulls_of_either(bool *a, bool *b, size_t rows, Arena *arena)
{
    if (!a || !b)
        return a ? a : b;
    bool *either = ARENA_UNINIT(arena, bool, rows);
    for (size_t row = 0; row < rows; row++)
        either[row] = a[row] | b[row];
    return either;
}

Selection rows_with_values(const Vector *vector, size_t rows, Arena *arena)
{
    Selection selection = {ARENA_UNINIT(arena, uint32_t, rows), 0};
    for (size_t row = 0; row < rows; row++) {
        selection.rows[selection.count] = (uint32_t)row;
        selection.count += !vector_is_null(vector, row);
    }
    return selection;
}

size_t column_refs_include(ColumnRefs *columns, size_t column, Arena *arena)
{
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i] == column)
            return i;
    ARRAY_PUSH(arena, columns, column);
    return columns->count - 1;
}
