/* stretches.h: spares the sort for rows that come in order, as a table written by id or time does.
 *
 * A stretch is the rows of one group in one batch, if their keys ascend. Their records lie end to
 * end after a header, and the first stands for them all in the sort. If no two stretches then turn
 * out to overlap, every record is in order without having been moved or listed. */
#pragma once

#include "engine/operators/key_table.h"
#include "engine/operators/record.h"

typedef struct __attribute__((packed, may_alias)) Stretch {
    uint32_t rows;
    uint64_t last; /* How far its last record lies past its first. */
} Stretch;

static inline const Stretch *stretch_of(const Record *first)
{
    return (const Stretch *)first - 1;
}

static inline const Record *stretch_last(const Record *first)
{
    return (const Record *)((const char *)first + stretch_of(first)->last);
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
