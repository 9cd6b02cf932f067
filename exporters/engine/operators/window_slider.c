/* An aggregate over a sliding frame, in constant time for each row and with no subtraction, which
 * min and max lack and which would let a sum of doubles drift.
 *
 *     frame.start       back.start        frame.end
 *          |--- front ---|------ back ------|
 *
 * Rows enter the back, which is one state. The front has a state for each of its suffixes, so a row
 * leaves it for nothing. When the front runs out, the back becomes the front. Only the suffixes
 * that start in one block of the tape are kept, and one more for each later block. */
#include "engine/operators/window_frame.h"

#define NO_FRAME ((RowSpan){1, 0})

typedef struct Front {
    Arena *blocks_arena, *rows_arena;
    uint64_t first_block;
    char
        *by_block; /* The suffix from the start of each block after the first; then an empty one. */
    RowSpan rows;
    char *by_row; /* The suffix from each of `rows`. */
} Front;

struct Slider {
    const SetCall *call;
    const Aggregate *aggregate;
    const SweepOps *sweep; /* Or NULL. */
    const size_t *columns;
    Tape *tape;
    const Runtime *runtime;
    Cursor cursor;
    Vector *args; /* Of the block that starts at `args_from`, which the cursor is on. */
    uint64_t args_from;
    Arena *args_arena, *result_arena;
    Running back;
    RowSpan back_rows, frame;
    Front front;
    KeyTable tallies; /* For count(DISTINCT), how many of `back_rows` have each value. */
    int64_t distinct_count;
    Value result;
};

Slider *slider_new(const SetCall *call, const size_t *columns, Tape *tape, const Runtime *runtime)
{
    Slider *slider = NEW(Slider);
    const Aggregate *aggregate = call_aggregate(call);
    *slider = (Slider){
        call,
        aggregate,
        call->distinct ? NULL : aggregate->sweeps[type_layout(aggregate_argument_type(call, 0))],
        columns,
        tape,
        runtime,
        .args_arena = arena_new(),
        .result_arena = arena_new(),
        .back = running_new(call),
        .frame = NO_FRAME,
        .front = {arena_new(), arena_new()},
        .tallies.state_size = sizeof(int64_t)};
    return slider;
}

void slider_free(Slider *slider)
{
    if (!slider)
        return;
    running_free(&slider->back);
    key_table_free(&slider->tallies);
    arena_free(slider->args_arena);
    arena_free(slider->result_arena);
    arena_free(slider->front.blocks_arena);
    arena_free(slider->front.rows_arena);
    free(slider);
}

/* Afterwards the row is cursor.index of `args`. */
static bool load_args(Slider *slider, uint64_t row, Error *err)
{
    TRY(cursor_seek(&slider->cursor, slider->tape, row, err));
    if (slider->args && slider->args_from == slider->cursor.block->first)
        return true;
    arena_reset(slider->args_arena);
    slider->args_from = slider->cursor.block->first;
    slider->args = ARENA_UNINIT(slider->args_arena, Vector, aggregate_argument_count(slider->call));
    aggregate_arguments(slider->call, cursor_columns(&slider->cursor, slider->tape),
                        slider->columns, slider->args, slider->args_arena);
    return true;
}

static uint64_t block_end(const Slider *slider, uint64_t row)
{
    return row - row % slider->tape->block_rows + slider->tape->block_rows;
}

static bool counts_distinct(const Slider *slider)
{
    return slider->call->distinct && slider->aggregate->ignores_values;
}

/* DISTINCT states cannot be merged, but a count can let a row leave: `change` is 1 or -1. */
static void tally(Slider *slider, size_t first, size_t count, int change)
{
    Arena *scratch = slider->args_arena;
    ArenaMark mark = arena_mark(scratch);
    Batch all = {first + count, aggregate_argument_count(slider->call), slider->args};
    Batch batch = batch_slice(&all, first, count, scratch);
    Selection rows = rows_with_values(batch.columns, count, scratch);
    const Str *keys = keys_of_batch(&batch, scratch);
    size_t *offsets = ARENA_UNINIT(scratch, size_t, rows.count);
    key_table_find(&slider->tallies,
                   (KeyRows){keys, keys_hash(keys, count, scratch), rows.rows, rows.count}, true,
                   offsets);
    for (size_t i = 0; i < rows.count; i++) {
        int64_t *times = (int64_t *)key_table_state(&slider->tallies, offsets[i]);
        slider->distinct_count += (*times == 0) - (*times + change == 0);
        *times += change;
    }
    arena_release(scratch, mark);
}

/* Moves one of the edges of `back_rows` forward. Only tallies let the start move. */
static bool advance_back(Slider *slider, uint64_t *edge, uint64_t to, Error *err)
{
    while (*edge < to) {
        TRY(load_args(slider, *edge, err));
        size_t index = slider->cursor.index;
        size_t count = MIN(to - *edge, slider->cursor.block->records.count - index);
        if (counts_distinct(slider))
            tally(slider, index, count, edge == &slider->back_rows.end ? 1 : -1);
        else
            running_add(&slider->back, slider->args, index, count, slider->args_arena);
        TRY(running_check_room(&slider->back, slider->runtime, err));
        *edge += count;
    }
    return true;
}

/* Sets `state` to some rows of one block, followed by those of `later`. */
static bool prepend(Slider *slider, char *state, RowSpan rows, const char *later, Arena *arena,
                    Error *err)
{
    TRY(load_args(slider, rows.start, err));
    state_add(slider->call, state, slider->args, slider->cursor.index, rows.end - rows.start,
              arena);
    slider->aggregate->merge(call_bound(slider->call), state, later, arena);
    return true;
}

static bool build_front(Slider *slider, RowSpan frame, Error *err)
{
    Front *front = &slider->front;
    size_t size = slider->aggregate->state_size, block_rows = slider->tape->block_rows;
    front->first_block = frame.start / block_rows;
    size_t later_blocks = (frame.end - 1) / block_rows - front->first_block;
    arena_reset(front->blocks_arena);
    front->by_block = arena_zeroed(front->blocks_arena, later_blocks + 1, size);
    front->rows = (RowSpan){0};
    for (size_t i = later_blocks; i-- > 0;) {
        uint64_t start = (front->first_block + i + 1) * block_rows;
        char *state = front->by_block + i * size;
        TRY(prepend(slider, state, (RowSpan){start, MIN(start + block_rows, frame.end)},
                    state + size, front->blocks_arena, err));
    }
    return true;
}

static bool fill_suffixes(Slider *slider, const char *later, Error *err)
{
    Front *front = &slider->front;
    RowSpan rows = front->rows;
    if (slider->sweep) {
        TRY(load_args(slider, rows.start, err));
        slider->sweep->suffixes(&(Update){call_bound(slider->call), slider->args},
                                slider->cursor.index, rows.end - rows.start, front->by_row, later);
        return true;
    }
    for (uint64_t row = rows.end; row-- > rows.start;) {
        char *state = front->by_row + (row - rows.start) * slider->aggregate->state_size;
        TRY(prepend(slider, state, (RowSpan){row, row + 1}, later, front->rows_arena, err));
        later = state;
    }
    return true;
}

static bool front_suffix(Slider *slider, uint64_t start, const char **out, Error *err)
{
    Front *front = &slider->front;
    size_t size = slider->aggregate->state_size;
    if (start >= front->rows.end) {
        front->rows = (RowSpan){start, MIN(block_end(slider, start), slider->back_rows.start)};
        arena_reset(front->rows_arena);
        front->by_row = arena_zeroed(front->rows_arena, front->rows.end - start, size);
        const char *later =
            front->by_block + (start / slider->tape->block_rows - front->first_block) * size;
        TRY(fill_suffixes(slider, later, err));
    }
    *out = front->by_row + (start - front->rows.start) * size;
    return true;
}

static bool start_again(Slider *slider, RowSpan frame, Error *err)
{
    bool splits = frame_splits(frame, slider->back_rows) && !slider->call->distinct &&
                  !slider->aggregate->collects;
    uint64_t start = splits ? frame.end : frame.start;
    running_reset(&slider->back);
    slider->back_rows = (RowSpan){start, start};
    return !splits || build_front(slider, frame, err);
}

bool slider_is_at(const Slider *slider, RowSpan frame)
{
    return frame.start == slider->frame.start && frame.end == slider->frame.end;
}

static bool slide_tallies(Slider *slider, RowSpan frame, Error *err)
{
    RowSpan *rows = &slider->back_rows;
    /* Values that have left stay in the table, so it is rebuilt once they are most of it. */
    if (frame.start >= rows->end ||
        slider->tallies.count / 2 > MAX(frame.end - frame.start, 1024)) {
        key_table_clear(&slider->tallies);
        slider->distinct_count = 0;
        *rows = (RowSpan){frame.start, frame.start};
    }
    TRY(advance_back(slider, &rows->start, frame.start, err));
    TRY(advance_back(slider, &rows->end, frame.end, err));
    slider->result = (Value){.integer = slider->distinct_count};
    return true;
}

static bool slide_states(Slider *slider, RowSpan frame, Error *err)
{
    if (frame.start > slider->back_rows.start)
        TRY(start_again(slider, frame, err));
    TRY(advance_back(slider, &slider->back_rows.end, frame.end, err));
    Arena *arena = slider->result_arena;
    arena_reset(arena);
    char *state = slider->back.state;
    if (frame.start < slider->back_rows.start) {
        const char *suffix;
        TRY(front_suffix(slider, frame.start, &suffix, err));
        state = arena_zeroed(arena, 1, slider->aggregate->state_size);
        slider->aggregate->merge(call_bound(slider->call), state, suffix, arena);
        slider->aggregate->merge(call_bound(slider->call), state, slider->back.state, arena);
    }
    return aggregate_result(slider->call, state, slider->runtime, arena, &slider->result, err);
}

bool slider_move(Slider *slider, RowSpan frame, Value *out, Error *err)
{
    if (!slider_is_at(slider, frame))
        TRY((counts_distinct(slider) ? slide_tallies : slide_states)(slider, frame, err));
    slider->frame = frame;
    *out = slider->result;
    return true;
}

bool slider_sweep(Slider *slider, const RowSpan *frames, size_t *count, Vector out, Error *err)
{
    if (!slider->sweep || frames->end == 0) {
        *count = 0;
        return true;
    }
    TRY(load_args(slider, frames->end - 1, err));
    const TapeBlock *block = slider->cursor.block;
    Sweep sweep = {.update = {call_bound(slider->call), slider->args},
                   .finish = aggregate_finish(slider->call, slider->runtime, NULL, err),
                   .block = {block->first, block->first + block->records.count},
                   .back_state = slider->back.state,
                   .back = slider->back_rows,
                   .suffixes = slider->front.by_row,
                   .front = slider->front.rows,
                   .frames = frames,
                   .count = *count,
                   .out = out};
    TRY(slider->sweep->frames(&sweep) || error_place(err, slider->call->where));
    *count = sweep.count;
    slider->back_rows = sweep.back;
    if (sweep.count)
        slider->frame = NO_FRAME;
    return true;
}
