/* rows.h: the columns that an operator carries, as the fields of a record and back. A printed
 * column stays text all the way, since parsing and printing it again would cost more than the sort.
 */
#pragma once

#include "engine/operators/record.h"

/* The types of the fields. Workers share it. */
typedef struct RowCodec RowCodec;

RowCodec *row_codec_new(Arena *arena);
/* Adds a field, taken from this column of the batches to come. */
void row_codec_add(RowCodec *codec, size_t column, const Type *type, Arena *arena);
/* The same for some of a node's columns. */
void row_codec_add_all(RowCodec *codec, const Plan *input, const ColumnRefs *columns, Arena *arena);
size_t row_codec_count(const RowCodec *codec);

/* A batch's fields, each as bytes. */
typedef struct Fields {
    Vector *columns;
    size_t count;
    size_t *bounds; /* The most that each row can take. */
    /* Each row's rough size. Unlike `bounds`, it does not depend on which columns are printed. */
    size_t *weights;
} Fields;

Fields fields_prepare(RowCodec *codec, const Batch *batch, Arena *arena);

enum { FIELD_LONG = 0xFE, FIELD_NULL = 0xFF }; /* Any other first byte is the field's size. */

/* Returns the end of what it wrote, and may scribble on STR_SLACK more. */
static ALWAYS_INLINE char *fields_write(const Fields *fields, size_t row, char *out)
{
    const Vector *end = fields->columns + fields->count;
    for (const Vector *column = fields->columns; column < end; column++) {
        Str text = column->texts[row];
        if (UNLIKELY(text.size >= FIELD_LONG)) {
            *out = (char)FIELD_LONG;
            memcpy(out + 1, &(uint32_t){(uint32_t)text.size}, sizeof(uint32_t));
            out += sizeof(uint32_t);
        } else {
            *out = (char)(text.size | (uint8_t)-vector_is_null(column, row));
        }
        out = copy_loosely(out + 1, text);
    }
    return out;
}

/* Sets columns[0] to columns[count - 1] to the first `count` fields, which borrow from the records
 * and may be printed. A NULL record gives NULLs. */
void rows_decode(const RowCodec *codec, Records records, Vector *columns, size_t count,
                 Arena *arena);
Batch rows_to_batch(const RowCodec *codec, Records records, Arena *arena); /* Every field. */
Batch rows_pick(const RowCodec *codec, Records records, const size_t *fields, size_t count,
                Arena *arena);

/* These columns of `batch`, with no copy. */
Batch batch_pick(const Batch *batch, const size_t *columns, size_t count, Arena *arena);
/* All of them, in a list that the caller may change. */
Batch batch_borrow(const Batch *batch, Arena *arena);

bool *nulls_of_either(bool *a, bool *b, size_t rows, Arena *arena); /* As in Vector.nulls. */
Selection rows_with_values(const Vector *vector, size_t rows, Arena *arena); /* Not NULL. */

/* The index of `column` in the list, to which it is added if it is not there. */
size_t column_refs_include(ColumnRefs *columns, size_t column, Arena *arena);
