/* Aggregates over one group, for a feed's trailer. */
#include "engine/operators/operators.h"
#include "engine/operators/rows.h"
#include "engine/operators/running.h"

struct Accumulator {
    const Runtime *runtime; /* NULL until it has rows. */
    size_t count;
    Running calls[];
};

Accumulator *accumulator_new(const SetCalls *calls)
{
    Accumulator *accumulator =
        memory_zeroed(1, sizeof *accumulator + calls->count * sizeof(Running));
    accumulator->count = calls->count;
    for (size_t i = 0; i < calls->count; i++)
        accumulator->calls[i] = running_new(&calls->items[i]);
    return accumulator;
}

void accumulator_free(Accumulator *accumulator)
{
    for (size_t i = 0; accumulator && i < accumulator->count; i++)
        running_free(&accumulator->calls[i]);
    free(accumulator);
}

bool accumulator_add(Accumulator *accumulator, const Batch *batch, Worker *worker, Error *err)
{
    Arena *scratch = worker->scratch;
    accumulator->runtime = worker->runtime;
    Batch decoded = batch_borrow(batch, scratch);
    for (size_t i = 0; i < accumulator->count; i++) {
        const SetCall *call = accumulator->calls[i].call;
        Vector *args = ARENA_UNINIT(scratch, Vector, aggregate_argument_count(call));
        aggregate_arguments(call, &decoded, call->args, args, scratch);
        running_add(&accumulator->calls[i], args, 0, batch->rows, scratch);
        TRY(running_check_room(&accumulator->calls[i], worker->runtime, err));
    }
    return true;
}

/* The states may have values in common, so those of `from` are added again one by one. */
static void merge_distinct(Running *into, const Running *from)
{
    OWNED(Arena) scratch = arena_new();
    size_t rows = from->seen.count, count = aggregate_argument_count(into->call);
    const char **keys = ARENA_UNINIT(scratch, const char *, rows);
    for (size_t row = 0, at = 0; row < rows; row++, at = key_table_next(&from->seen, at))
        keys[row] = key_table_key(&from->seen, at).data;
    Vector *args = ARENA_UNINIT(scratch, Vector, count);
    for (size_t i = 0; i < count; i++)
        args[i] = keys_decode(aggregate_argument_type(into->call, i), keys, rows, scratch);
    running_add(into, args, 0, rows, scratch);
}

bool accumulator_merge(Accumulator *into, Accumulator *from, Error *err)
{
    if (from->runtime)
        into->runtime = from->runtime;
    for (size_t i = 0; i < into->count; i++) {
        Running *running = &into->calls[i];
        if (running->call->distinct)
            merge_distinct(running, &from->calls[i]);
        else
            call_aggregate(running->call)
                ->merge(call_bound(running->call), running->state, from->calls[i].state,
                        running->arena);
        TRY(!into->runtime || running_check_room(running, into->runtime, err));
    }
    return true;
}

bool accumulator_result(Accumulator *accumulator, Arena *arena, Batch *out, Error *err)
{
    *out = batch_new(accumulator->count, 1, arena);
    for (size_t i = 0; i < accumulator->count; i++) {
        const Running *running = &accumulator->calls[i];
        Value value;
        TRY(aggregate_result(running->call, running->state, accumulator->runtime, arena, &value,
                             err));
        out->columns[i] = vector_repeat(running->call->type, value, 1, arena);
    }
    return true;
}
