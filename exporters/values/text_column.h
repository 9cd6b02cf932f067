/* text_column.h: private to text_column.c and its vector loops. */
#pragma once

#include "base/simd.h"
#include "values/text.h"

typedef struct ColumnRead {
    Str *fields;
    size_t rows;
    const TextOptions *options;
    Arena *arena;
    BadFields *bad;
    Vector result; /* If it is printed, its slots are `fields`. */
} ColumnRead;

/* Reads a field that is not what Hive would print, by the general rules. */
void column_read_odd(ColumnRead *read, size_t row);

/* For booleans, numbers, dates and timestamps. */
SIMD_DECLARE(void, column_read_all, (ColumnRead * read));
SIMD_DECLARE(void, column_decode_all,
             (const Vector *printed, size_t rows, Vector *out, Arena *arena));
void column_decode_odd(Str text, Vector *out, size_t row);

/* Reads, or if `out` is printed checks, the integers or decimals that are short and well printed,
 * with up to `most_whole` digits before the point. Lists the other rows in `left`, which has room.
 * False if it can do none. */
SIMD_DECLARE(bool, short_numbers_read,
             (const Str *fields, size_t rows, size_t most_whole, Vector out, Selection *left));
