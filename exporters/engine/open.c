#include "engine/open.h"

#include "engine/optimise/optimise.h"
#include "engine/streaming/streaming.h"

bool plan_optimise(Planner *planner, const Plan *plan, Plan **out, Error *err)
{
    Plan *copy = push_down(planner, plan_copy(planner, plan));
    TRY(choose_joins(planner, copy, err));
    *out = settle_columns(planner, copy);
    return true;
}

static size_t count_holders_of_rows(const Plan *plan)
{
    size_t count = plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_JOIN ||
                   plan->kind == PLAN_SORT || plan->kind == PLAN_WINDOW;
    for (size_t i = 0; i < plan->inputs.count; i++)
        count += count_holders_of_rows(plan->inputs.items[i]);
    return count;
}

static bool open_node(Planner *planner, const Plan *plan, uint64_t memory, Source **out, Error *err)
{
    static OperatorOpen *const operators[] = {
        [PLAN_VALUES] = values_open,       [PLAN_FILTER] = transform_open,
        [PLAN_PROJECT] = transform_open,   [PLAN_LIMIT] = limit_open,
        [PLAN_UNION_ALL] = union_all_open, [PLAN_AGGREGATE] = aggregate_open,
        [PLAN_JOIN] = join_open,           [PLAN_SORT] = sort_open,
        [PLAN_WINDOW] = window_open,       [PLAN_GENERATE] = generate_open,
    };
    const ScanPlan *scan = &plan->scan;
    if (plan->kind == PLAN_SCAN)
        return scan->driver->open_scan(scan->table, &scan->request, planner->runtime, out, err);
    Source **inputs = ARENA_ARRAY(planner->arena, Source *, plan->inputs.count);
    for (size_t i = 0; i < plan->inputs.count; i++) {
        if (!open_node(planner, plan->inputs.items[i], memory, &inputs[i], err)) {
            while (i > 0)
                source_free(inputs[--i]);
            return false;
        }
    }
    return operators[plan->kind](plan, inputs, planner->runtime, memory, out, err);
}

bool plan_open(Planner *planner, const Plan *plan, uint64_t memory, Source **out, Error *err)
{
    Plan *optimised;
    TRY(plan_optimise(planner, plan, &optimised, err));
    size_t holders = count_holders_of_rows(optimised);
    return open_node(planner, optimised, memory / MAX(holders, 1), out, err);
}
