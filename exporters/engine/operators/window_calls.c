#include "engine/operators/window_calls.h"

#include "engine/operators/functions/window.h"
#include "engine/operators/window_frame.h"

typedef struct CallWalk {
    const SetCall *call;
    const size_t *fields;
    Tape *tape;
    FrameFinder finder;
    const Runtime *runtime;
    Slider *slider;
    Cursor source, scout;
    uint64_t scouted;      /* Rows before this have been looked at for a value. */
    uint64_t after_latest; /* The row after the last of them that had one. */
} CallWalk;

struct WindowWalk {
    const Window *window;
    Tape tape;
    Cursor scout;
    Standing next;
    CallWalk calls[];
};

static bool call_minds_ties(const WindowCall *planned)
{
    const Function *entry = planned->call.entry;
    if (entry->kind == FUNCTION_AGGREGATE || entry->variant >= WINDOW_FIRST_VALUE)
        return !planned->frame.rows;
    return entry->variant < WINDOW_LAG && entry->variant != WINDOW_ROW_NUMBER &&
           entry->variant != WINDOW_NTILE;
}

static bool minds_ties(const WindowPlan *plan)
{
    for (size_t i = 0; i < plan->calls.count; i++)
        if (call_minds_ties(&plan->calls.items[i]))
            return true;
    return false;
}

WindowWalk *window_walk_new(const Window *window)
{
    const WindowPlan *plan = &window->plan->window;
    WindowWalk *walk = memory_zeroed(1, sizeof *walk + plan->calls.count * sizeof(CallWalk));
    walk->window = window;
    walk->tape = tape_new(window->sorter, window->codec, window->read_count, minds_ties(plan));
    SortKey key = plan->order.count ? plan->order.items[0] : (SortKey){0};
    key.column = window->key_field;
    for (size_t i = 0; i < plan->calls.count; i++) {
        const WindowCall *planned = &plan->calls.items[i];
        CallWalk *call = &walk->calls[i];
        *call = (CallWalk){&planned->call,
                           window->call_fields[i],
                           &walk->tape,
                           {&planned->frame, key},
                           window->runtime};
        if (planned->call.entry->kind == FUNCTION_AGGREGATE)
            call->slider = slider_new(call->call, call->fields, call->tape, window->runtime);
    }
    return walk;
}

void window_walk_free(WindowWalk *walk)
{
    if (!walk)
        return;
    for (size_t i = 0; i < walk->window->plan->window.calls.count; i++)
        slider_free(walk->calls[i].slider);
    tape_free(&walk->tape);
    free(walk);
}

static bool skips_nulls(const SetCall *call)
{
    return call->ignore_nulls || (call->arg_count > 1 && call_bound(call)->args[1].constant->flag);
}

static bool is_near(FrameBound bound, size_t most_rows)
{
    return bound_has_offset(bound) ? (uint64_t)bound.offset <= most_rows
                                   : bound.kind == BOUND_CURRENT_ROW;
}

/* Whether a row's result takes little work even if the walk has not come by the earlier rows. */
static bool needs_no_history(const WindowCall *planned, size_t most_rows)
{
    const SetCall *call = &planned->call;
    const Frame *frame = &planned->frame;
    if (call->entry->kind == FUNCTION_AGGREGATE)
        return frame->rows && is_near(frame->start, most_rows) && is_near(frame->end, most_rows);
    if (call->entry->variant >= WINDOW_FIRST_VALUE)
        return !frame_measures_key(frame) && !skips_nulls(call);
    return call->entry->variant != WINDOW_DENSE_RANK;
}

static bool can_start_anywhere(const Window *window)
{
    const WindowPlan *plan = &window->plan->window;
    for (size_t i = 0; i < plan->calls.count; i++)
        TRY(needs_no_history(&plan->calls.items[i], sorter_chunk_rows(window->sorter)));
    return true;
}

static bool find_run(const Tape *tape, uint64_t row, unsigned mask, RowSpan *span, Error *err)
{
    return tape_find_edge(tape, row, mask, &span->start, err) &&
           tape_find_edge(tape, row, mask, &span->end, err);
}

bool window_walk_start(WindowWalk *walk, uint64_t from, uint64_t end, RowSpan *known,
                       uint64_t *reached, Error *err)
{
    Standing *next = &walk->next;
    if (can_start_anywhere(walk->window)) {
        if (from < known->start || from >= known->end) {
            *known = (RowSpan){0, sorter_count(walk->window->sorter)};
            TRY(find_run(&walk->tape, from, STARTS_PARTITION, known, err));
        }
        *next = (Standing){*reached = from, 0, *known, *known};
        return !walk->tape.minds_ties || find_run(&walk->tape, from, STARTS_TIES, &next->ties, err);
    }
    TRY(cursor_find_start(&walk->scout, &walk->tape, from, end, STARTS_PARTITION, reached, err));
    *next = (Standing){*reached, 0, {*reached, *reached}, {*reached, *reached}};
    return true;
}

static bool find_standings(WindowWalk *walk, Standing *standings, size_t count, Error *err)
{
    /* In variables, since a Standing that is copied just after a member changed would stall. */
    uint64_t row = walk->next.row, dense_rank = walk->next.dense_rank;
    RowSpan partition = walk->next.partition, ties = walk->next.ties;
    for (size_t i = 0; i < count; i++, row++) {
        if (row == partition.end) {
            uint64_t end = sorter_count(walk->window->sorter);
            TRY(cursor_find_end(&walk->scout, &walk->tape, row, STARTS_PARTITION, &end, err));
            partition = (RowSpan){row, end};
            dense_rank = 0;
        }
        if (row == ties.end) {
            uint64_t end = partition.end;
            TRY(!walk->tape.minds_ties ||
                cursor_find_end(&walk->scout, &walk->tape, row, STARTS_TIES, &end, err));
            ties = (RowSpan){row, end};
            dense_rank++;
        }
        standings[i] = (Standing){row, dense_rank, partition, ties};
    }
    walk->next = (Standing){row, dense_rank, partition, ties};
    return true;
}

static int64_t constant_or(const SetCall *call, size_t index, int64_t fallback)
{
    return index < call->arg_count ? call_bound(call)->args[index].constant->integer : fallback;
}

static uint64_t tile_of(uint64_t index, uint64_t rows, uint64_t tiles)
{
    uint64_t size = rows / tiles, in_larger = rows % tiles * (size + 1);
    return index < in_larger ? index / (size + 1) : rows % tiles + (index - in_larger) / size;
}

static void rank_rows(const SetCall *call, const Standing *standings, size_t count, Vector *out)
{
    WindowFunction function = (WindowFunction)call->entry->variant;
    for (size_t i = 0; i < count; i++) {
        const Standing *at = &standings[i];
        uint64_t first = at->partition.start, rows = at->partition.end - first;
        if (function == WINDOW_ROW_NUMBER)
            out->integers[i] = (int64_t)(at->row - first + 1);
        else if (function == WINDOW_RANK)
            out->integers[i] = (int64_t)(at->ties.start - first + 1);
        else if (function == WINDOW_DENSE_RANK)
            out->integers[i] = (int64_t)at->dense_rank;
        else if (function == WINDOW_PERCENT_RANK)
            out->reals[i] = (double)(at->ties.start - first) / (double)MAX(rows - 1, 1);
        else if (function == WINDOW_CUME_DIST)
            out->reals[i] = (double)(at->ties.end - first) / (double)rows;
        else
            out->integers[i] = (int64_t)tile_of(at->row - first, rows, constant_or(call, 0, 1)) + 1;
    }
}

static bool argument_at(CallWalk *walk, Cursor *cursor, uint64_t row, size_t argument, Value *out,
                        Error *err)
{
    TRY(cursor_seek(cursor, walk->tape, row, err));
    *out = cursor_value(cursor, walk->tape, walk->fields[argument]);
    return true;
}

static bool shifted_value(CallWalk *walk, const Standing *at, Value *out, Error *err)
{
    const SetCall *call = walk->call;
    Int128 offset = constant_or(call, 1, 1);
    Int128 row = (Int128)at->row + (call->entry->variant == WINDOW_LAG ? -offset : offset);
    if (row >= (Int128)at->partition.start && row < (Int128)at->partition.end)
        return argument_at(walk, &walk->source, (uint64_t)row, 0, out, err);
    return call->arg_count < 3 || argument_at(walk, &walk->scout, at->row, 2, out, err);
}

/* Narrows the frame's first or last edge to a row with a value. No row is looked at twice. */
static bool skip_nulls(CallWalk *walk, bool first, RowSpan *frame, Error *err)
{
    for (walk->scouted = MAX(walk->scouted, frame->start); walk->scouted < frame->end;
         walk->scouted++) {
        Value value;
        TRY(argument_at(walk, &walk->scout, walk->scouted, 0, &value, err));
        if (!value.is_null && first)
            break;
        if (!value.is_null)
            walk->after_latest = walk->scouted + 1;
    }
    if (first)
        frame->start = walk->scouted;
    else
        frame->end = walk->after_latest;
    return true;
}

static bool edge_value(CallWalk *walk, const Standing *at, Value *out, Error *err)
{
    const SetCall *call = walk->call;
    bool first = call->entry->variant == WINDOW_FIRST_VALUE;
    RowSpan frame;
    TRY(frames_find(&walk->finder, walk->tape, at, 1, &frame, err));
    if (skips_nulls(call))
        TRY(skip_nulls(walk, first, &frame, err));
    return frame.start >= frame.end ||
           argument_at(walk, &walk->source, first ? frame.start : frame.end - 1, 0, out, err);
}

static bool pick_rows(CallWalk *walk, const Standing *standings, size_t count, Vector *out,
                      Arena *arena, Error *err)
{
    bool shifts = walk->call->entry->variant <= WINDOW_LEAD;
    for (size_t i = 0; i < count; i++) {
        Value value = VALUE_NULL;
        TRY((shifts ? shifted_value : edge_value)(walk, &standings[i], &value, err));
        vector_set(out, i, value_copy(out->type, value, arena));
    }
    return true;
}

static bool aggregate_frames(CallWalk *walk, const Standing *standings, size_t count, Vector *out,
                             Arena *arena, Error *err)
{
    RowSpan frames[TAPE_BLOCK_ROWS];
    TRY(frames_find(&walk->finder, walk->tape, standings, count, frames, err));
    Value value = VALUE_NULL;
    for (size_t i = 0; i < count; i++) {
        size_t swept = count - i;
        TRY(slider_sweep(walk->slider, frames + i, &swept, vector_slice(out, i), err));
        i += swept;
        if (i == count)
            break;
        if (i == 0 || !slider_is_at(walk->slider, frames[i])) {
            TRY(slider_move(walk->slider, frames[i], &value, err));
            value = value_copy(out->type, value, arena);
            /* A chunk's results are held together, and each may be a whole frame. */
            TRY(!call_aggregate(walk->call)->collects ||
                aggregate_check_room(walk->call, arena->size, walk->runtime, err));
        }
        vector_set(out, i, value);
    }
    return true;
}

static bool compute_call(CallWalk *walk, const Standing *standings, size_t count, Vector *out,
                         Arena *arena, Error *err)
{
    if (walk->slider)
        return aggregate_frames(walk, standings, count, out, arena, err);
    if (walk->call->entry->variant >= WINDOW_LAG)
        return pick_rows(walk, standings, count, out, arena, err);
    rank_rows(walk->call, standings, count, out);
    return true;
}

bool window_walk(WindowWalk *walk, Batch *out, Arena *arena, Error *err)
{
    /* All calls take a block's rows before any goes on, so that they share its decoding. */
    size_t step = walk->tape.block_rows;
    Standing *standings = ARENA_UNINIT(arena, Standing, step);
    for (size_t done = 0; done < out->rows; done += step) {
        size_t count = MIN(step, out->rows - done);
        TRY(find_standings(walk, standings, count, err));
        for (size_t i = 0; i < out->column_count; i++) {
            Vector slice = vector_slice(&out->columns[i], done);
            TRY(compute_call(&walk->calls[i], standings, count, &slice, arena, err));
        }
    }
    return true;
}
