#include "values/text_column.h"

#include "values/unicode.h"

static void set_null(ColumnRead *read, size_t row)
{
    if (!read->result.nulls)
        read->result.nulls = ARENA_ARRAY(read->arena, bool, read->rows);
    read->result.nulls[row] = true;
    if (read->result.texts == read->fields)
        read->fields[row] = STR_EMPTY;
    else
        vector_set_null(&read->result, row);
}

static ALWAYS_INLINE bool is_marker(Str field, Str marker)
{
    return field.size == marker.size && marker.data &&
           (!field.size || field.data[0] == marker.data[0]) && str_equal(field, marker);
}

void column_read_odd(ColumnRead *read, size_t row)
{
    Vector *result = &read->result;
    Str field = read->fields[row];
    if (vector_is_null(result, row) || is_marker(field, read->options->null_marker)) {
        set_null(read, row);
        return;
    }
    Value value;
    const TextFault *fault = text_parse(result->type, field, read->options, read->arena, &value);
    if (fault)
        ARRAY_PUSH(read->arena, read->bad, (BadField){(uint32_t)row, field, fault});
    if (value.is_null)
        set_null(read, row);
    else if (result->printed)
        read->fields[row] = text_print(result->type, value, read->arena);
    else
        vector_set(result, row, value);
}

/* One number to compare with a marker of two bytes. */
static ALWAYS_INLINE uint64_t size_and_pair(Str field)
{
    return field.size << 16 | (uint16_t)word_load(field.data);
}

static void mark_nulls(ColumnRead *read)
{
    Str marker = read->options->null_marker;
    Str *fields = read->fields;
    size_t rows = read->rows;
    if (!marker.data)
        return;
    if (marker.size != 2) {
        for (size_t row = 0; row < rows; row++)
            if (UNLIKELY(is_marker(fields[row], marker)))
                set_null(read, row);
        return;
    }
    uint64_t wanted = 2 << 16 | (uint8_t)marker.data[1] << 8 | (uint8_t)marker.data[0];
    size_t row = 0;
#pragma GCC unroll 4
    for (; row < rows; row++)
        if (UNLIKELY(size_and_pair(fields[row]) == wanted))
            break;
    if (row == rows)
        return;
    /* Where there is one NULL there are often many, in no pattern that a branch could learn. */
    set_null(read, row);
    for (bool *nulls = read->result.nulls; row < rows; row++) {
        bool is_null = size_and_pair(fields[row]) == wanted;
        nulls[row] |= is_null;
        fields[row].size &= (size_t)is_null - 1;
    }
}

static void read_texts(ColumnRead *read)
{
    const Type *type = read->result.type;
    mark_nulls(read);
    if (type->kind == TYPE_STRING)
        return;
    for (size_t row = 0; row < read->rows; row++) {
        if (type->kind == TYPE_BINARY || read->fields[row].size > type->length)
            column_read_odd(read, row);
        else if (type->kind == TYPE_CHAR)
            read->fields[row] = str_trim_end_spaces(read->fields[row]);
    }
}

static bool has_fast_path(const Type *type, const TextOptions *options)
{
    if (type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP)
        return !options->timestamp_formats; /* One might read the usual form in another order. */
    return type->kind == TYPE_BOOLEAN || type_is_number(type);
}

/* The fast loops take any well-printed value without asking whether it is the marker. */
static bool could_be_a_value(Str marker)
{
    return marker.size && (ascii_is_digit(marker.data[0]) || strchr("-tf", marker.data[0]));
}

Vector text_read_column(const Type *type, Str *fields, bool *nulls, size_t rows,
                        const TextOptions *options, TextGoal goal, Arena *arena, BadFields *bad)
{
    ColumnRead read = {fields, rows, options, arena, bad, {type, nulls, {.texts = fields}}};
    for (size_t row = 0; nulls && row < rows; row++)
        if (nulls[row])
            fields[row] = STR_EMPTY;
    if (type_layout(type) == LAYOUT_TEXT) {
        read_texts(&read);
        return read.result;
    }
    bool fast = has_fast_path(type, options);
    if (could_be_a_value(options->null_marker))
        mark_nulls(&read);
    read.result.printed = fast && goal == TEXT_KEEP_PRINTED;
    if (!read.result.printed)
        read.result.slots = vector_new(type, rows, arena).slots;
    if (fast)
        SIMD_CALL(column_read_all)(&read);
    for (size_t row = 0; !fast && row < rows; row++)
        column_read_odd(&read, row);
    return read.result;
}

void column_decode_odd(Str text, Vector *out, size_t row)
{
    Value value = VALUE_NULL;
    if (text.size)
        text_parse(out->type, text, &(TextOptions){.rules = TEXT_HIVE_COLUMN}, NULL, &value);
    vector_set(out, row, value);
}

Vector vector_decode(const Vector *vector, size_t rows, Arena *arena)
{
    if (!vector->printed)
        return *vector;
    Vector result = vector_new(vector->type, rows, arena);
    SIMD_CALL(column_decode_all)(vector, rows, &result, arena);
    result.nulls = vector->nulls;
    return result;
}
