#include "base/vector.h"

static size_t slot_width(const Vector *vector)
{
    return layout_width(vector_layout(vector));
}

static void *slot(const Vector *vector, size_t row, size_t width)
{
    return (char *)vector->slots + row * width;
}

/* Runs `statement` with `width` a constant, so that its memcpy() becomes one move. */
#define WITH_WIDTH(vector, statement)                                                              \
    do {                                                                                           \
        size_t actual = slot_width(vector);                                                        \
        if (actual == 16) {                                                                        \
            const size_t width = 16;                                                               \
            statement;                                                                             \
        } else if (actual == 8) {                                                                  \
            const size_t width = 8;                                                                \
            statement;                                                                             \
        } else {                                                                                   \
            const size_t width = 1;                                                                \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

Vector vector_new(const Type *type, size_t rows, Arena *arena)
{
    return (Vector){.type = type,
                    .slots = arena_alloc(arena, rows, layout_width(type_layout(type)))};
}

Vector vector_new_nullable(const Type *type, size_t rows, Arena *arena)
{
    Vector vector = vector_new(type, rows, arena);
    vector.nulls = ARENA_ARRAY(arena, bool, rows);
    return vector;
}

static ALWAYS_INLINE void fill(char *slots, const Value *value, size_t rows, size_t width)
{
    for (size_t row = 0; row < rows; row++)
        memcpy(slots + row * width, value, width);
}

Vector vector_repeat(const Type *type, Value value, size_t rows, Arena *arena)
{
    Vector vector = vector_new(type, rows, arena);
    if (value.is_null) {
        vector.nulls = memset(ARENA_UNINIT(arena, bool, rows), true, rows);
        value = vector_filler(&vector);
    }
    WITH_WIDTH(&vector, fill(vector.slots, &value, rows, width));
    return vector;
}

void vector_set_null(Vector *vector, size_t row)
{
    vector_set(vector, row, VALUE_NULL);
}

Vector vector_slice(const Vector *vector, size_t first)
{
    Vector slice = *vector;
    slice.slots = slot(vector, first, slot_width(vector));
    if (slice.nulls)
        slice.nulls += first;
    return slice;
}

static ALWAYS_INLINE void *gather(const char *from, const uint32_t *rows, size_t count,
                                  size_t width, Arena *arena)
{
    char *into = arena_alloc(arena, count, width);
    for (size_t i = 0; i < count; i++)
        memcpy(into + i * width, from + rows[i] * width, width);
    return into;
}

Vector vector_gather(const Vector *vector, const uint32_t *rows, size_t count, Arena *arena)
{
    Vector result = *vector;
    WITH_WIDTH(vector, result.slots = gather(vector->slots, rows, count, width, arena));
    if (vector->nulls)
        result.nulls = gather((const char *)vector->nulls, rows, count, sizeof(bool), arena);
    return result;
}

static ALWAYS_INLINE void scatter(char *into, const char *from, const uint32_t *rows, size_t count,
                                  size_t width)
{
    for (size_t i = 0; i < count; i++)
        memcpy(into + rows[i] * width, from + i * width, width);
}

void vector_scatter(Vector *into, const Vector *from, const uint32_t *rows, size_t count)
{
    WITH_WIDTH(into, scatter(into->slots, from->slots, rows, count, width));
    for (size_t i = 0; i < count; i++)
        into->nulls[rows[i]] = vector_is_null(from, i);
}

Vector vector_copy(const Vector *vector, size_t rows, Arena *arena)
{
    Vector copy = *vector;
    size_t width = slot_width(vector);
    copy.slots = memcpy(arena_alloc(arena, rows, width), vector->slots, rows * width);
    if (vector->nulls)
        copy.nulls = memcpy(ARENA_UNINIT(arena, bool, rows), vector->nulls, rows);
    if (vector_layout(vector) == LAYOUT_TEXT)
        for (size_t row = 0; row < rows; row++)
            copy.texts[row] = arena_copy(arena, vector->texts[row]);
    if (type_is_nested(vector->type))
        for (size_t row = 0; row < rows; row++)
            vector_set(&copy, row, value_copy(vector->type, vector_get(vector, row), arena));
    return copy;
}

Batch batch_new(size_t column_count, size_t rows, Arena *arena)
{
    return (Batch){rows, column_count, ARENA_ARRAY(arena, Vector, column_count)};
}

Batch batch_slice(const Batch *batch, size_t first, size_t count, Arena *arena)
{
    Batch slice = batch_new(batch->column_count, count, arena);
    for (size_t i = 0; i < batch->column_count; i++)
        slice.columns[i] = vector_slice(&batch->columns[i], first);
    return slice;
}

Batch batch_gather(const Batch *batch, const uint32_t *rows, size_t count, Arena *arena)
{
    Batch result = batch_new(batch->column_count, count, arena);
    for (size_t i = 0; i < batch->column_count; i++)
        result.columns[i] = vector_gather(&batch->columns[i], rows, count, arena);
    return result;
}

Batch batch_copy(const Batch *batch, Arena *arena)
{
    Batch copy = batch_new(batch->column_count, batch->rows, arena);
    for (size_t i = 0; i < batch->column_count; i++)
        copy.columns[i] = vector_copy(&batch->columns[i], batch->rows, arena);
    return copy;
}
