#include "engine/operators/window_tape.h"

#include "base/interrupt.h"
#include "values/text.h"

#define SPARED_BLOCKS 4

Tape tape_new(const Sorter *sorter, const RowCodec *codec, size_t column_count, bool minds_ties)
{
    return (Tape){sorter, codec, column_count, MIN(TAPE_BLOCK_ROWS, sorter_chunk_rows(sorter)),
                  minds_ties};
}

void tape_free(Tape *tape)
{
    while (tape->blocks) {
        TapeBlock *block = tape->blocks;
        tape->blocks = block->next;
        arena_free(block->arena);
        free(block);
    }
}

static ALWAYS_INLINE uint8_t what_starts(const Tape *tape, const Record *before,
                                         const Record *record)
{
    if (!records_share_group(before, record))
        return STARTS_PARTITION | STARTS_TIES;
    return !tape->minds_ties || key_equal(record_order(before), record_order(record)) ? 0
                                                                                      : STARTS_TIES;
}

static bool load(TapeBlock *block, const Tape *tape, uint64_t first, Error *err)
{
    arena_reset(block->arena);
    block->records.count = 0;
    size_t before = first > 0;
    Records read;
    TRY(interrupt_check(err) && sorter_read(tape->sorter, first - before, tape->block_rows + before,
                                            block->arena, &read, err));
    uint8_t *starts = ARENA_ARRAY(block->arena, uint8_t, read.count);
    starts[0] = STARTS_PARTITION | STARTS_TIES;
    bool varies = what_starts(tape, read.items[0], read.items[read.count - 1]);
    for (size_t i = 1, size = records_usual_size(read); varies && i < read.count; i++) {
        records_prefetch(read, i, size);
        starts[i] = what_starts(tape, read.items[i - 1], read.items[i]);
    }
    block->first = first;
    block->records = records_slice(read, before, tape->block_rows);
    block->starts = starts + before;
    block->columns = (Batch){0};
    return true;
}

/* The block that has been idle longest. A few are spared, because a cursor that scans ahead or goes
 * to and fro leaves blocks that are about to be wanted. */
static TapeBlock *take_block(Tape *tape)
{
    TapeBlock *idle = NULL;
    size_t idle_count = 0;
    for (TapeBlock *block = tape->blocks; block; block = block->next) {
        idle_count += block->cursors == 0;
        if (block->cursors == 0 && (!idle || block->last_used < idle->last_used))
            idle = block;
    }
    if (idle && idle_count > SPARED_BLOCKS)
        return idle;
    TapeBlock *block = NEW(TapeBlock);
    *block = (TapeBlock){.arena = arena_new(), .next = tape->blocks};
    return tape->blocks = block;
}

bool cursor_change_block(Cursor *cursor, Tape *tape, uint64_t row, Error *err)
{
    if (cursor->block) {
        cursor->block->last_used = ++tape->clock;
        TAKE(cursor->block)->cursors--;
    }
    TapeBlock *block = tape->blocks;
    while (block && row - block->first >= block->records.count)
        block = block->next;
    if (!block) {
        block = take_block(tape);
        TRY(load(block, tape, row - row % tape->block_rows, err));
    }
    block->cursors++;
    cursor->block = block;
    return true;
}

bool cursor_find_start(Cursor *cursor, Tape *tape, uint64_t from, uint64_t end, unsigned mask,
                       uint64_t *out, Error *err)
{
    for (*out = from; *out < end; ++*out) {
        TRY(cursor_seek(cursor, tape, *out, err));
        if (cursor->block->starts[cursor->index] & mask)
            break;
    }
    return true;
}

bool tape_find_edge(const Tape *tape, uint64_t row, unsigned mask, uint64_t *edge, Error *err)
{
    OWNED(Arena) arena = arena_new();
    Records anchor, other;
    TRY(sorter_read(tape->sorter, row, 1, arena, &anchor, err));
    ArenaMark mark = arena_mark(arena);
    bool forward = *edge > row;
    /* Distances from the row. The step doubles until it has passed the edge, and then halves. */
    uint64_t inside = 0, outside = forward ? *edge - row : row - *edge + 1;
    for (; outside - inside > 1; arena_release(arena, mark)) {
        uint64_t tried = inside + MIN(inside + 1, (outside - inside) / 2);
        TRY(sorter_read(tape->sorter, forward ? row + tried : row - tried, 1, arena, &other, err));
        *(what_starts(tape, *anchor.items, *other.items) & mask ? &outside : &inside) = tried;
    }
    *edge = forward ? row + outside : row - inside;
    return true;
}

bool cursor_find_far_end(Cursor *cursor, Tape *tape, uint64_t row, unsigned mask, uint64_t *end,
                         Error *err)
{
    uint64_t near = MIN(*end, row + 2 * tape->block_rows), found;
    TRY(cursor_find_start(cursor, tape, row + 1, near, mask, &found, err));
    if (found == near && near < *end)
        return tape_find_edge(tape, near - 1, mask, end, err);
    *end = found;
    return true;
}

Batch *cursor_columns(const Cursor *cursor, const Tape *tape)
{
    TapeBlock *block = cursor->block;
    Batch *batch = &block->columns;
    if (batch->rows)
        return batch;
    *batch = batch_new(tape->column_count, block->records.count, block->arena);
    rows_decode(tape->codec, block->records, batch->columns, batch->column_count, block->arena);
    for (size_t i = 0; i < batch->column_count; i++)
        batch->columns[i] = vector_decode(&batch->columns[i], batch->rows, block->arena);
    return batch;
}

Value cursor_value(const Cursor *cursor, const Tape *tape, size_t column)
{
    return vector_get(&cursor_columns(cursor, tape)->columns[column], cursor->index);
}
