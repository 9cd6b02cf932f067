/* grid.h: finds where the fields of separated records end, without looking inside them.
 *
 *     64 bytes -> masks of separators, line ends, quotes and escapes -> offsets
 *
 * A record whose quotes are not where RFC 4180 puts them is walked byte by byte instead. */
#pragma once

#include "formats/input/format.h"

struct Dialect {
    Str delimiter;
    bool quoted, escaped;
    char quote, escape; /* With quotes, the escape protects only a quote or itself. */
    bool watches;       /* Fields that hold `watched` are listed as special: they may be NULL. */
    char watched;
    bool has_null;
    Str null_marker;
    bool doubles_anywhere; /* OpenCSV: two quotes are one, even in a field that is not quoted. */
    bool splits_bytes;     /* A separator is not ASCII, so it may cut a character in two. */
};

/* A field that is more than a span of the text: it needs unescaping, or is malformed. */
typedef struct Special {
    uint32_t mark, row;
} Special;

typedef struct Grid {
    size_t rows;
    uint32_t *marks;  /* The offset of the separator or line break after each field. */
    uint32_t *firsts; /* For each row, and one more: the index of its first mark. */
    uint32_t *starts; /* For each row, and one more: its offset. */
    Special *specials;
    size_t special_count;
} Grid;

/* At least one record from reading->at, and not many more than `rows`. */
Grid grid_scan(const Reading *reading, const Dialect *dialect, size_t rows, Arena *arena);
/* For a format that cuts up each record itself; the marks are then those of its commas. */
Grid grid_of_records(const Reading *reading, Arena *arena);
/* Starts such a format's Split, with every field NULL. */
void split_records(const Reading *reading, const Grid *grid, Arena *arena, Split *split);
size_t grid_whole_records(const Dialect *dialect, Str lines);

static inline size_t grid_width(const Grid *grid, size_t row)
{
    return grid->firsts[row + 1] - grid->firsts[row];
}

/* With its quotes and escapes. */
static inline Str grid_field(const Reading *reading, const Grid *grid, size_t row, size_t column)
{
    size_t mark = grid->firsts[row] + column;
    size_t gap = reading->reader->dialect->delimiter.size;
    return str_slice(reading->text, column ? grid->marks[mark - 1] + gap : grid->starts[row],
                     grid->marks[mark]);
}

bool grid_is_blank(const Reading *reading, const Grid *grid, size_t row);

/* Of a line of `width` fields, without its line break. */
static inline bool has_only_separators(const Dialect *dialect, Str line, size_t width)
{
    return line.size == (width - 1) * dialect->delimiter.size;
}

/* Where files were joined, each one's byte order mark starts a line. */
void grid_drop_boms(const Reading *reading, Grid *grid);
/* A second header, or a line of nothing but separators. */
void grid_find_strays(const Reading *reading, const Grid *grid, BadRows *bad);

/* The InputFormat's `split` for any format that has a Dialect. */
void split_separated(Reading *reading, Arena *arena, Split *split);

/* The text of a special field of a quoted dialect. */
MUST_USE bool csv_unquote(const Dialect *dialect, Str raw, Arena *arena, Value *out, Error *err);

/* The rest is what grid_simd.c does. */

#define GRID_OVERRUN 80 /* How far past its limits a scan may write. */

typedef struct GridScan {
    const Dialect *dialect;
    Str text;
    const uint8_t *frames;
    bool has_cr;
    size_t at; /* The start of the first record that is not yet in the grid. */
    Grid *grid;
    size_t row_limit, mark_limit;
} GridScan;

/* Adds whole records to the grid, but for their `starts`. True if it stopped for lack of room. */
SIMD_DECLARE(bool, grid_scan_regular, (const GridScan *scan));
/* The offset of the last line break that ends a regular record, or STR_NOT_FOUND. */
SIMD_DECLARE(size_t, grid_skip_regular, (const GridScan *scan));
/* Copies text in which all quotes are in pairs and nothing is escaped, with one of each pair.
 * Returns the end of the copy, or NULL for any other text. */
SIMD_DECLARE(char *, undouble_quotes, (const Dialect *dialect, Str text, char *to));
