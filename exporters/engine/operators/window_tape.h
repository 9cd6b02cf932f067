/* window_tape.h: a window's sorted rows, by position. Only the few blocks that some cursor is on
 * are in memory, so a partition may be of any size. A Tape belongs to one thread at a time. */
#pragma once

#include "engine/operators/sorter.h"

#define TAPE_BLOCK_ROWS 512 /* At most. */

/* How a row differs from the one before it. A new partition also starts a new run of ties. */
enum { STARTS_TIES = 1, STARTS_PARTITION = 2 };

typedef struct TapeBlock {
    uint64_t first;
    Records records;
    uint8_t *starts;
    Batch columns; /* Decoded when first wanted. */
    Arena *arena;
    size_t cursors;
    uint64_t last_used;
    struct TapeBlock *next;
} TapeBlock;

typedef struct Tape {
    const Sorter *sorter;
    const RowCodec *codec;
    size_t column_count; /* The first fields of the records: those that the calls read. */
    size_t block_rows;
    bool minds_ties; /* If not, a partition counts as one run of ties. */
    TapeBlock *blocks;
    uint64_t clock;
} Tape;

Tape tape_new(const Sorter *sorter, const RowCodec *codec, size_t column_count, bool minds_ties);
void tape_free(Tape *tape);

/* Zeroed, it is nowhere. */
typedef struct Cursor {
    TapeBlock *block;
    size_t index; /* Of its row in the block. */
} Cursor;

MUST_USE bool cursor_change_block(Cursor *cursor, Tape *tape, uint64_t row, Error *err);

/* The row must exist. */
MUST_USE static inline bool cursor_seek(Cursor *cursor, Tape *tape, uint64_t row, Error *err)
{
    if (!cursor->block || row - cursor->block->first >= cursor->block->records.count)
        TRY(cursor_change_block(cursor, tape, row, err));
    cursor->index = row - cursor->block->first;
    return true;
}

/* The first row from `from` that starts what `mask` names, or `end` if there is none before it. */
MUST_USE bool cursor_find_start(Cursor *cursor, Tape *tape, uint64_t from, uint64_t end,
                                unsigned mask, uint64_t *out, Error *err);

/* Moves *edge to the end, or back to the start, of the run of rows that `row` is in: of a partition
 * or of ties, by `mask`. *edge arrives as the furthest it can be. A long run is not read through.
 */
MUST_USE bool tape_find_edge(const Tape *tape, uint64_t row, unsigned mask, uint64_t *edge,
                             Error *err);
MUST_USE bool cursor_find_far_end(Cursor *cursor, Tape *tape, uint64_t row, unsigned mask,
                                  uint64_t *end, Error *err);

/* The same for the end, where the run is likely to be short. */
MUST_USE static inline bool cursor_find_end(Cursor *cursor, Tape *tape, uint64_t row, unsigned mask,
                                            uint64_t *end, Error *err)
{
    const TapeBlock *block = cursor->block;
    for (uint64_t at = row + 1; block && at - block->first < block->records.count; at++) {
        if (block->starts[at - block->first] & mask) {
            *end = at;
            return true;
        }
    }
    return cursor_find_far_end(cursor, tape, row, mask, end, err);
}

/* These are valid while the cursor stays in its block. They are never printed. */
Batch *cursor_columns(const Cursor *cursor, const Tape *tape);
Value cursor_value(const Cursor *cursor, const Tape *tape, size_t column);
