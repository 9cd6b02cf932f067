/* Resolving a call of an aggregate, window or table function, and what every use of an aggregate
 * has in common. */
#include <inttypes.h>

#include "engine/operators/functions/aggregate.h"
#include "engine/operators/functions/window.h"
#include "engine/operators/operators.h"
#include "engine/operators/rows.h"
#include "values/text.h"

/* The rest is for the copies that are made of an array on its way out. */
#define COLLECTED_SHARE 3
#define LEAST_COLLECTED_BYTES (16 * MIB)

static bool check_modifiers(const SetCall *call, bool windowed, Error *err)
{
    const Function *entry = call->entry;
    if (entry->kind == FUNCTION_WINDOW && !windowed) {
        error_set(err, ERROR_USAGE, "window function \"%s\" needs an OVER clause", entry->name);
        return error_hint(err, "Add OVER (PARTITION BY ... ORDER BY ...).");
    }
    if (entry->kind == FUNCTION_TABLE && windowed)
        return fail(err, ERROR_USAGE, "function \"%s\" cannot take OVER", entry->name);
    if (call->distinct && (entry->kind != FUNCTION_AGGREGATE || call->arg_count == 0))
        return fail(err, ERROR_USAGE, "this call of \"%s\" cannot take DISTINCT", entry->name);
    bool picks_a_row = entry->kind == FUNCTION_WINDOW && (entry->variant == WINDOW_FIRST_VALUE ||
                                                          entry->variant == WINDOW_LAST_VALUE);
    if (call->ignore_nulls && !picks_a_row) {
        error_set(err, ERROR_USAGE, "function \"%s\" cannot take IGNORE NULLS", entry->name);
        return error_hint(err, "Only first_value and last_value can.");
    }
    return true;
}

static bool resolve_aggregate(SetCall *call, Arena *arena, Error *err)
{
    const Aggregate *aggregate = call_aggregate(call);
    if (aggregate->ignores_values && call->arg_count > 1 && !call->distinct) {
        error_set(err, ERROR_USAGE, "count of several values needs DISTINCT");
        return error_hint(err, "Write count(DISTINCT a, b).");
    }
    call->distinct = call->distinct && !aggregate->ignores_repeats;
    return aggregate_result(call, arena_zeroed(arena, 1, aggregate->state_size), NULL, arena,
                            &call->of_no_rows, err);
}

bool set_call_resolve(SetCall *call, bool windowed, Arena *arena, Error *err)
{
    static const Runtime no_settings; /* None of these functions looks at the clock or the zone. */
    TRY(check_modifiers(call, windowed, err));
    Argument *args = ARENA_ARRAY(arena, Argument, call->arg_count);
    for (size_t i = 0; i < call->arg_count; i++)
        args[i] = (Argument){call->arg_types[i], call->constants[i]};
    const BoundFunction *bound;
    TRY(function_bind(call->entry, args, call->arg_count, &no_settings, arena, &bound, err));
    for (size_t i = 0; i < call->arg_count; i++)
        call->arg_types[i] = bound->args[i].type;
    call->function = bound;
    call->windowed = windowed;
    call->type = bound->result;
    call->of_no_rows = VALUE_NULL;
    for (size_t i = 0; call->entry->kind == FUNCTION_TABLE && i < call->type->field_count; i++)
        ARRAY_PUSH(arena, &call->generated, call->type->fields[i]);
    return call->entry->kind != FUNCTION_AGGREGATE || resolve_aggregate(call, arena, err);
}

size_t rows_drop_nulls(const uint32_t *rows, size_t count, const bool *nulls, uint32_t *kept)
{
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        kept[kept_count] = rows[i];
        kept_count += !nulls[rows[i]];
    }
    return kept_count;
}

static bool needs_values(const SetCall *call)
{
    return call->distinct || !call_aggregate(call)->ignores_values;
}

size_t aggregate_argument_count(const SetCall *call)
{
    /* Whatever follows a collector's first argument is a constant. */
    return needs_values(call) && !call_aggregate(call)->collects ? call->arg_count : 1;
}

const Type *aggregate_argument_type(const SetCall *call, size_t index)
{
    return needs_values(call) ? call->arg_types[index] : type_of(TYPE_BOOLEAN);
}

void aggregate_arguments(const SetCall *call, Batch *batch, const size_t *columns, Vector *out,
                         Arena *arena)
{
    if (!needs_values(call)) {
        *out = vector_repeat(type_of(TYPE_BOOLEAN), (Value){.flag = true}, batch->rows, arena);
        out->nulls = call->arg_count ? batch->columns[columns[0]].nulls : NULL;
        return;
    }
    for (size_t i = 0; i < aggregate_argument_count(call); i++) {
        Vector *column = &batch->columns[columns[i]];
        out[i] = *column = vector_decode(column, batch->rows, arena);
        if (i > 0)
            out->nulls = nulls_of_either(out->nulls, column->nulls, batch->rows, arena);
    }
}

Finish aggregate_finish(const SetCall *call, const Runtime *runtime, Arena *arena, Error *err)
{
    return (Finish){call_bound(call), call->windowed,
                    runtime && runtime->bad_records == BAD_RECORDS_HIVE, arena, err};
}

bool aggregate_result(const SetCall *call, void *state, const Runtime *runtime, Arena *arena,
                      Value *out, Error *err)
{
    Finish finish = aggregate_finish(call, runtime, arena, err);
    *out = VALUE_NULL;
    return call_aggregate(call)->result(&finish, state, out) || error_place(err, call->where);
}

bool aggregate_check_room(const SetCall *call, size_t bytes, const Runtime *runtime, Error *err)
{
    uint64_t most = MAX(runtime->memory / COLLECTED_SHARE, LEAST_COLLECTED_BYTES);
    if (bytes <= most)
        return true;
    fail_at(err, ERROR_REFUSED, call->where, "%s has collected too much to hold in memory",
            call->entry->name);
    error_set_detail(err, "The values of one %s cannot go to disk, and may take %" PRIu64 " MiB.",
                     call->windowed ? "partition" : "group", most / MIB);
    return error_hint(err, "Look for a key with very many rows, or raise the job's \"memory\" (in "
                           "a script, SET hivefeed.memory).");
}
