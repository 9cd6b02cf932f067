/* stretches.h: spares the sort for rows that come in order, as a table written by id or time does.
 *
 * A stretch is the rows of one group in one batch, if their keys ascend. Their records lie end to
 * end after a header, and the first stands for them all in the sort. If no two stretches then turn
 * out to overlap, every record is in order without having been moved or listed. */
#pragma once

#include "engine/operators/key_table.h"
#include "engine/operators/record.h"

/*     count | where each record starts, last to first | count | records
 * The first record's place would be zero, so the second count takes its room. */
typedef uint32_t StretchWord __attribute__((aligned(1), may_alias));

static inline size_t stretch_header_size(size_t rows)
{
    return (rows + 1) * sizeof(StretchWord);
}

/* Word 0 is the count, and word i how far record i lies past the first. */
static inline StretchWord *stretch_word(const Record *first, size_t index)
{
    return (StretchWord *)first - 1 - index;
}

static inline const Record *stretch_record(const Record *first, size_t index)
{
    return (const Record *)((const char *)first + (index ? *stretch_word(first, index) : 0));
}

static inline const Record *stretch_last(const Record *first)
{
    return stretch_record(first, *stretch_word(first, 0) - 1);
}

typedef ARRAY(Selection) StretchRows;

/* False if the rows are not in order within each of a few groups. Either list of keys may be NULL.
 * `table` is for its own use. */
bool stretches_find(const Str *groups, const Str *orders, size_t rows, KeyTable *table,
                    Arena *arena, StretchRows *out);

/* Sorted stretches, by their first records. */
typedef struct StretchIndex {
    Records firsts;
    Region starts; /* For each and one more, the position of its first record. */
} StretchIndex;

/* Fills in `starts`. False if some stretches overlap. */
bool stretches_index(StretchIndex *index, uint64_t *rows);
Records stretches_read(const StretchIndex *index, uint64_t first, size_t count, Arena *arena);
