/* vector.h: rows move as batches of columns. A Vector is a small handle, passed by value; it
 * borrows its arrays, and nobody changes them once it has been handed on. */
#pragma once

#include "base/value.h"

/* What producers aim for, so that a batch stays in the cache. Consumers take any size. */
#define BATCH_ROWS 1024

typedef struct Vector {
    const Type *type;
    /* NULL if no row is NULL. The slot of a NULL row holds some valid value of the type, and for
     * text an empty one, so a loop that cannot fail need not look here. */
    bool *nulls;
    union { /* By vector_layout(). */
        void *slots;
        bool *flags;
        int64_t *integers;
        double *reals;
        Int128 *wides;
        Str *texts;
        List *lists;
    };
    /* The slots are `texts`: checked, and exactly what Hive prints for each value. A column that
     * is only copied stays so from reader to writer. Whoever needs values calls vector_decode()
     * first. Only for booleans, numbers, dates and timestamps; it may differ from batch to batch.
     */
    bool printed;
} Vector;

typedef struct Batch {
    size_t rows;
    size_t column_count;
    Vector *columns;
} Batch;

typedef struct Selection {
    uint32_t *rows; /* Ascending. */
    size_t count;
} Selection;

static inline Layout vector_layout(const Vector *vector)
{
    return vector->printed ? LAYOUT_TEXT : type_layout(vector->type);
}

static inline bool vector_is_null(const Vector *vector, size_t row)
{
    return vector->nulls && vector->nulls[row];
}

static inline size_t layout_width(Layout layout)
{
    static const size_t widths[] = {
        [LAYOUT_FLAG] = sizeof(bool),   [LAYOUT_INTEGER] = sizeof(int64_t),
        [LAYOUT_REAL] = sizeof(double), [LAYOUT_WIDE] = sizeof(Int128),
        [LAYOUT_TEXT] = sizeof(Str),    [LAYOUT_LIST] = sizeof(List),
    };
    return widths[layout];
}

/* The slot of a NULL row. */
static inline Value vector_filler(const Vector *vector)
{
    return vector_layout(vector) == LAYOUT_TEXT ? (Value){.text = STR_EMPTY} : (Value){.wide = 0};
}

/* With a constant size for each memcpy(), which is then one move. */
static ALWAYS_INLINE void slot_copy(void *to, const void *from, size_t width)
{
    if (width == 8)
        memcpy(to, from, 8);
    else if (width == 16)
        memcpy(to, from, 16);
    else
        memcpy(to, from, 1);
}

/* With slots that the caller must fill, and no NULLs. */
Vector vector_new(const Type *type, size_t rows, Arena *arena);
/* The same, with `nulls` all false, ready for vector_set() and vector_set_null(). */
Vector vector_new_nullable(const Type *type, size_t rows, Arena *arena);
Vector vector_repeat(const Type *type, Value value, size_t rows, Arena *arena);

/* Of a printed vector, these get and set the text. */
static inline Value vector_get(const Vector *vector, size_t row)
{
    Value value = {.wide = 0, .is_null = vector_is_null(vector, row)};
    size_t width = layout_width(vector_layout(vector));
    slot_copy(&value, (const char *)vector->slots + row * width, width);
    return value;
}

static ALWAYS_INLINE void vector_set(Vector *vector, size_t row, Value value)
{
    if (vector->nulls)
        vector->nulls[row] = value.is_null;
    Int128 slot = value.is_null ? vector_filler(vector).wide : value.wide;
    size_t width = layout_width(vector_layout(vector));
    slot_copy((char *)vector->slots + row * width, &slot, width);
}

void vector_set_null(Vector *vector, size_t row);

/* The rows from `first` on, with no copy. */
Vector vector_slice(const Vector *vector, size_t first);
/* Row i of the result is row rows[i]. Text and items stay where they are. */
Vector vector_gather(const Vector *vector, const uint32_t *rows, size_t count, Arena *arena);
/* Row rows[i] of `into`, which is nullable and of the same layout, becomes row i of `from`. */
void vector_scatter(Vector *into, const Vector *from, const uint32_t *rows, size_t count);
/* A copy that borrows only from `arena`. */
Vector vector_copy(const Vector *vector, size_t rows, Arena *arena);

Batch batch_new(size_t column_count, size_t rows, Arena *arena); /* The caller sets each column. */
Batch batch_slice(const Batch *batch, size_t first, size_t count, Arena *arena);
Batch batch_gather(const Batch *batch, const uint32_t *rows, size_t count, Arena *arena);
Batch batch_copy(const Batch *batch, Arena *arena);
