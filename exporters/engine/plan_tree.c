#include "engine/planner.h"

PlanColumn column_new(Planner *planner, const char *name, const Type *type)
{
    return (PlanColumn){.id = planner->column_count++, .name = name, .type = type};
}

PlanColumn column_for(Planner *planner, const char *name, const Expr *expr)
{
    PlanColumn column = column_new(planner, name, expr->type);
    column.timely = expr->timely;
    return column;
}

size_t columns_find(const PlanColumns *columns, size_t id)
{
    /* Ids are mostly consecutive, which spares a wide table the search. */
    size_t guess = columns->count ? id - columns->items[0].id : 0;
    if (guess < columns->count && columns->items[guess].id == id)
        return guess;
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].id == id)
            return i;
    return STR_NOT_FOUND;
}

Exprs columns_as_exprs(Planner *planner, const PlanColumns *columns)
{
    Exprs exprs = {0};
    for (size_t i = 0; i < columns->count; i++)
        ARRAY_PUSH(planner->arena, &exprs, expr_column(planner, columns->items[i]));
    return exprs;
}

static void columns_append(Planner *planner, PlanColumns *into, const PlanColumns *from)
{
    for (size_t i = 0; i < from->count; i++)
        ARRAY_PUSH(planner->arena, into, from->items[i]);
}

void plan_add_input(Planner *planner, Plan *plan, Plan *input)
{
    ARRAY_PUSH(planner->arena, &plan->inputs, input);
    plan->height = MAX(plan->height, input->height + 1);
}

Plan *plan_new(Planner *planner, PlanKind kind, Plan *input)
{
    Plan *plan = ARENA_NEW(planner->arena, Plan);
    plan->kind = kind;
    planner->node_count++;
    if (input)
        plan_add_input(planner, plan, input);
    return plan;
}

Plan *plan_refresh(Planner *planner, Plan *plan)
{
    switch (plan->kind) {
    case PLAN_SCAN:
    case PLAN_VALUES:
    case PLAN_PROJECT:
    case PLAN_UNION_ALL:
    case PLAN_AGGREGATE:
        return plan;
    default:
        break;
    }
    plan->columns = (PlanColumns){0};
    columns_append(planner, &plan->columns, &plan->inputs.items[0]->columns);
    if (plan->kind == PLAN_JOIN && join_gives_pairs(plan->join.kind))
        columns_append(planner, &plan->columns, &plan->inputs.items[1]->columns);
    columns_append(planner, &plan->columns, &plan->added);
    return plan;
}

Plan *plan_filter(Planner *planner, Plan *input, const Expr *condition)
{
    if (!condition || expr_is_true(condition))
        return input;
    Plan *plan = plan_new(planner, PLAN_FILTER, input);
    plan->condition = condition;
    return plan_refresh(planner, plan);
}

Plan *plan_project(Planner *planner, Plan *input, Exprs exprs, PlanColumns columns)
{
    Plan *plan = plan_new(planner, PLAN_PROJECT, input);
    plan->exprs = exprs;
    plan->columns = columns;
    return plan;
}

Plan *plan_limit(Planner *planner, Plan *input, uint64_t offset, uint64_t count)
{
    Plan *plan = plan_new(planner, PLAN_LIMIT, input);
    plan->limit = (LimitPlan){offset, count};
    return plan_refresh(planner, plan);
}

Plan *plan_join(Planner *planner, JoinKind kind, Plan *left, Plan *right, const Expr *condition)
{
    Plan *plan = plan_new(planner, PLAN_JOIN, left);
    plan_add_input(planner, plan, right);
    plan->join = (JoinPlan){.kind = kind, .residual = condition};
    if (kind == JOIN_MARK)
        ARRAY_PUSH(planner->arena, &plan->added,
                   column_new(planner, "matched", type_of(TYPE_BOOLEAN)));
    return plan_refresh(planner, plan);
}

void plan_add_key(Planner *planner, Plan *aggregate, PlanColumn key)
{
    size_t at = aggregate->aggregate.keys.count;
    ARRAY_PUSH(planner->arena, &aggregate->aggregate.keys, key.id);
    PlanColumns *columns = &aggregate->columns;
    key.id = planner->column_count++;
    ARRAY_PUSH(planner->arena, columns, key);
    memmove(columns->items + at + 1, columns->items + at, (columns->count - 1 - at) * sizeof key);
    columns->items[at] = key;
}

Plan *plan_group(Planner *planner, Plan *input, const PlanColumns *keys)
{
    Plan *plan = plan_new(planner, PLAN_AGGREGATE, input);
    for (size_t i = 0; i < keys->count; i++)
        plan_add_key(planner, plan, keys->items[i]);
    return plan;
}

Plan *plan_copy(Planner *planner, const Plan *plan)
{
    Plan *copy = plan_new(planner, plan->kind, NULL);
    *copy = *plan;
    memset(&copy->inputs, 0, sizeof copy->inputs);
    for (size_t i = 0; i < plan->inputs.count; i++)
        plan_add_input(planner, copy, plan_copy(planner, plan->inputs.items[i]));
    return copy;
}

PlanColumn extension_add(Planner *planner, Extension *extension, const Expr *expr)
{
    const PlanColumns *given = &extension->input->columns;
    size_t at = expr->kind == EXPR_COLUMN ? columns_find(given, expr->column) : STR_NOT_FOUND;
    if (at != STR_NOT_FOUND)
        return given->items[at];
    at = exprs_find(&extension->exprs, expr);
    if (at != STR_NOT_FOUND)
        return extension->columns.items[at];
    const char *name = arena_printf(planner->arena, "_e%zu", planner->column_count);
    PlanColumn column = column_for(planner, name, expr);
    ARRAY_PUSH(planner->arena, &extension->exprs, expr);
    ARRAY_PUSH(planner->arena, &extension->columns, column);
    return column;
}

Plan *extension_apply(Planner *planner, const Extension *extension)
{
    Plan *input = extension->input;
    if (extension->exprs.count == 0)
        return input;
    Exprs exprs = columns_as_exprs(planner, &input->columns);
    for (size_t i = 0; i < extension->exprs.count; i++)
        ARRAY_PUSH(planner->arena, &exprs, extension->exprs.items[i]);
    PlanColumns columns = {0};
    columns_append(planner, &columns, &input->columns);
    columns_append(planner, &columns, &extension->columns);
    return plan_project(planner, input, exprs, columns);
}
