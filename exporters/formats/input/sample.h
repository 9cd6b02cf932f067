/* sample.h: the first few records of a separated file. */
#pragma once

#include "formats/input/grid.h"

typedef struct Sample {
    Reading reading;
    Grid grid;
    const Field *columns;
    size_t column_count;
} Sample;

static inline Str sample_line(const Sample *sample, size_t row)
{
    const uint32_t *starts = sample->grid.starts;
    return without_line_break(str_slice(sample->reading.text, starts[row], starts[row + 1]));
}

static inline Location line_of(const Sample *sample, size_t row)
{
    Str before = {sample->reading.text.data, sample->grid.starts[row]};
    return (Location){.line = SIMD_CALL(count_line_ends)(before) + 1};
}

/* Fails if the lines from `row` on seem to have another separator than the declared one. */
MUST_USE bool sample_check_separator(const Sample *sample, size_t row, Error *err);
/* Fails if the header and the first row both have quotes or spaces that would end up in values. */
MUST_USE bool sample_check_dressing(const Sample *sample, size_t header, size_t row, Error *err);
/* Fails if the rows from `row` on are too wide because commas cut their numbers in two. */
MUST_USE bool sample_check_numbers(const Sample *sample, size_t row, Error *err);
