#include "engine/operators/running.h"

#include "engine/operators/rows.h"

#define ROWS_AT_ONCE 256

Running running_new(const SetCall *call)
{
    Running running = {call, arena_new()};
    running_reset(&running);
    return running;
}

void running_free(Running *running)
{
    arena_free(running->arena);
    key_table_free(&running->seen);
}

void running_reset(Running *running)
{
    arena_reset(running->arena);
    running->state = arena_zeroed(running->arena, 1, call_aggregate(running->call)->state_size);
    key_table_clear(&running->seen);
}

static void add_rows(const SetCall *call, char *state, const Vector *args, Selection selection,
                     Arena *arena)
{
    call_aggregate(call)->update(
        &(Update){call_bound(call), args, selection.rows, selection.count, &state, .arena = arena});
}

void state_add(const SetCall *call, char *state, const Vector *args, size_t first, size_t count,
               Arena *arena)
{
    uint32_t rows[ROWS_AT_ONCE];
    for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
        Selection selection = {rows, MIN(count - done, ROWS_AT_ONCE)};
        for (size_t i = 0; i < selection.count; i++)
            rows[i] = (uint32_t)(first + done + i);
        add_rows(call, state, args, selection, arena);
    }
}

void running_add(Running *running, const Vector *args, size_t first, size_t count, Arena *scratch)
{
    const SetCall *call = running->call;
    if (!aggregate_wants_distinct(call)) {
        state_add(call, running->state, args, first, count, running->arena);
        return;
    }
    ArenaMark mark = arena_mark(scratch);
    Batch all = {first + count, aggregate_argument_count(call), (Vector *)args};
    Batch batch = batch_slice(&all, first, count, scratch);
    Selection fresh = rows_with_values(batch.columns, count, scratch);
    fresh.count = key_table_keep_new(&running->seen, keys_of_batch(&batch, scratch), count,
                                     fresh.rows, fresh.count, scratch);
    add_rows(call, running->state, batch.columns, fresh, running->arena);
    arena_release(scratch, mark);
}

bool running_check_room(const Running *running, const Runtime *runtime, Error *err)
{
    return !call_aggregate(running->call)->collects ||
           aggregate_check_room(
               running->call, running->arena->size + key_table_bytes(&running->seen), runtime, err);
}
