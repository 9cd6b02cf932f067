#include "base/limits.h"
#include "engine/optimise/optimise.h"

/* Past this growth, computing a projection's columns twice would cost more than it saves. */
#define MOST_PARTS_INLINED 64

void route_condition(Planner *planner, const Expr *condition, bool drops_rows, Exprs *down,
                     Exprs *stay)
{
    if (!down || condition->random) {
        if (condition->kind != EXPR_LENIENT)
            ARRAY_PUSH(planner->arena, stay, condition);
        return;
    }
    if ((drops_rows || stay->count) && expr_can_fail(condition)) {
        ARRAY_PUSH(planner->arena, stay, condition);
        condition = expr_lenient(planner, condition);
    }
    ARRAY_PUSH(planner->arena, down, condition);
}

static Plan *filter_above(Planner *planner, Plan *plan, Exprs conditions)
{
    return plan_filter(planner, plan_refresh(planner, plan), expr_conjoin(planner, conditions));
}

static void push_into_input(Planner *planner, Plan *plan, size_t index, Exprs conditions)
{
    plan->inputs.items[index] = push_conditions(planner, plan->inputs.items[index], conditions);
}

static Exprs inline_each(Planner *planner, Exprs conditions, const PlanColumns *columns,
                         const Exprs *exprs)
{
    Exprs inlined = {0};
    for (size_t i = 0; i < conditions.count; i++)
        expr_split(planner, expr_inline(planner, conditions.items[i], columns, exprs), &inlined);
    return inlined;
}

static Plan *push_into_filter(Planner *planner, Plan *plan, Exprs conditions)
{
    Exprs all = {0}, down = {0}, stay = {0};
    expr_split(planner, plan->condition, &all);
    for (size_t i = 0; i < conditions.count; i++)
        ARRAY_PUSH(planner->arena, &all, conditions.items[i]);
    for (size_t i = 0; i < all.count; i++)
        route_condition(planner, all.items[i], false, &down, &stay);
    Plan *input = push_conditions(planner, plan->inputs.items[0], down);
    return plan_filter(planner, input, expr_conjoin(planner, stay));
}

static Plan *push_into_project(Planner *planner, Plan *plan, Exprs conditions)
{
    Exprs down = {0}, stay = {0};
    for (size_t i = 0; i < conditions.count; i++) {
        const Expr *condition = conditions.items[i];
        const Expr *below = expr_inline(planner, condition, &plan->columns, &plan->exprs);
        size_t room = MIN(condition->size + MOST_PARTS_INLINED, LIMIT_TREE_HEIGHT);
        bool fits = !below->random && below->size <= MAX(condition->size, room);
        route_condition(planner, condition, false, fits ? &down : NULL, &stay);
    }
    push_into_input(planner, plan, 0, inline_each(planner, down, &plan->columns, &plan->exprs));
    return filter_above(planner, plan, stay);
}

static Plan *push_into_union(Planner *planner, Plan *plan, Exprs conditions)
{
    for (size_t i = 0; i < plan->inputs.count; i++) {
        Exprs own = columns_as_exprs(planner, &plan->inputs.items[i]->columns);
        push_into_input(planner, plan, i, inline_each(planner, conditions, &plan->columns, &own));
    }
    return plan;
}

static PlanColumns columns_named(Planner *planner, const Plan *plan, const ColumnRefs *ids)
{
    PlanColumns columns = {0};
    for (size_t i = 0; i < ids->count; i++)
        ARRAY_PUSH(planner->arena, &columns,
                   plan->columns.items[columns_find(&plan->columns, ids->items[i])]);
    return columns;
}

/* 0.0 and -0.0 fall in one group, though a condition could tell them apart. */
static bool is_real(const Expr *column, UNUSED const void *context)
{
    return type_layout(column->type) == LAYOUT_REAL;
}

static bool keeps_groups_whole(const Expr *condition, const PlanColumns *keys)
{
    return !expr_column_outside(condition, keys) && !expr_find_column(condition, is_real, NULL);
}

static Plan *push_into_aggregate(Planner *planner, Plan *plan, Exprs conditions)
{
    const AggregatePlan *aggregate = &plan->aggregate;
    PlanColumns keys = {plan->columns.items, aggregate->keys.count, aggregate->keys.count};
    PlanColumns grouped = columns_named(planner, plan->inputs.items[0], &aggregate->keys);
    Exprs exprs = columns_as_exprs(planner, &grouped), down = {0}, stay = {0};
    for (size_t i = 0; i < conditions.count; i++) {
        bool fits =
            keys.count && !aggregate->sets.count && keeps_groups_whole(conditions.items[i], &keys);
        route_condition(planner, conditions.items[i], false, fits ? &down : NULL, &stay);
    }
    push_into_input(planner, plan, 0, inline_each(planner, down, &keys, &exprs));
    return filter_above(planner, plan, stay);
}

/* The greatest value of column `id` that `condition` lets through, or NO_LIMIT. */
static uint64_t ceiling_of(const Expr *condition, size_t id)
{
    static const struct {
        const char *name;
        size_t column, bound;
    } forms[] = {{"=", 0, 1}, {"=", 1, 0},  {"<=", 0, 1},     {"<", 0, 1},
                 {">", 1, 0}, {">=", 1, 0}, {"between", 0, 2}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!expr_is_call(condition, forms[i].name))
            continue;
        const Expr *column = condition->args.items[forms[i].column];
        const Expr *bound = condition->args.items[forms[i].bound];
        if (column->kind == EXPR_COLUMN && column->column == id && bound->kind == EXPR_CONSTANT &&
            type_is_integer(bound->type) && !bound->value.is_null) {
            bool strict = expr_is_call(condition, "<") || expr_is_call(condition, ">");
            return (uint64_t)MAX(MAX(bound->value.integer, 1) - strict, 1);
        }
    }
    return NO_LIMIT;
}

static Plan *push_into_window(Planner *planner, Plan *plan, Exprs conditions)
{
    WindowPlan *window = &plan->window;
    PlanColumns keys = columns_named(planner, plan->inputs.items[0], &window->partition);
    bool only_numbers = window->calls.count == 1 &&
                        strcmp(window->calls.items[0].call.entry->name, "row_number") == 0;
    Exprs down = {0}, stay = {0};
    for (size_t i = 0; i < conditions.count; i++) {
        const Expr *condition = conditions.items[i];
        uint64_t top = only_numbers ? ceiling_of(condition, plan->added.items[0].id) : NO_LIMIT;
        window->top = MIN(window->top, top);
        route_condition(planner, condition, false,
                        keeps_groups_whole(condition, &keys) ? &down : NULL, &stay);
    }
    push_into_input(planner, plan, 0, down);
    return filter_above(planner, plan, stay);
}

static Plan *push_past(Planner *planner, Plan *plan, Exprs conditions)
{
    Exprs down = {0}, stay = {0};
    for (size_t i = 0; i < conditions.count; i++) {
        bool fits = !expr_column_in(conditions.items[i], &plan->added);
        route_condition(planner, conditions.items[i], plan->kind == PLAN_GENERATE,
                        fits ? &down : NULL, &stay);
    }
    push_into_input(planner, plan, 0, down);
    return filter_above(planner, plan, stay);
}

/* Below a projection, a limit also spares it the rows that are not wanted. */
static Plan *push_limit(Planner *planner, Plan *input, LimitPlan limit)
{
    uint64_t end = limit_end(limit);
    if (input->kind == PLAN_PROJECT) {
        input->inputs.items[0] = push_limit(planner, input->inputs.items[0], limit);
        return input;
    }
    if (input->kind == PLAN_SORT)
        input->sort.limit = MIN(input->sort.limit, end);
    if (input->kind == PLAN_SCAN)
        input->scan.request.limit = MIN(input->scan.request.limit, end);
    for (size_t i = 0; input->kind == PLAN_UNION_ALL && i < input->inputs.count; i++)
        input->inputs.items[i] = push_limit(planner, input->inputs.items[i], (LimitPlan){0, end});
    return plan_limit(planner, input, limit.offset, limit.count);
}

static Plan *no_rows(Planner *planner, const Plan *like)
{
    Plan *plan = plan_new(planner, PLAN_VALUES, NULL);
    plan->columns = like->columns;
    return plan;
}

static Plan *push_into_node(Planner *planner, Plan *plan, Exprs conditions)
{
    switch (plan->kind) {
    case PLAN_FILTER:
        return push_into_filter(planner, plan, conditions);
    case PLAN_PROJECT:
        return push_into_project(planner, plan, conditions);
    case PLAN_UNION_ALL:
        return push_into_union(planner, plan, conditions);
    case PLAN_AGGREGATE:
        return push_into_aggregate(planner, plan, conditions);
    case PLAN_JOIN:
        return push_into_join(planner, plan, conditions);
    case PLAN_WINDOW:
        return push_into_window(planner, plan, conditions);
    case PLAN_SORT:
    case PLAN_GENERATE:
        return push_past(planner, plan, conditions);
    case PLAN_LIMIT:
        plan = plan->limit.count == 0
                   ? no_rows(planner, plan)
                   : push_limit(planner, push_down(planner, plan->inputs.items[0]), plan->limit);
        break;
    case PLAN_SCAN:
        scan_set_filter(planner, plan, expr_conjoin(planner, conditions));
        break;
    case PLAN_VALUES:
        break;
    }
    return plan_filter(planner, plan, expr_conjoin(planner, conditions));
}

Plan *push_conditions(Planner *planner, Plan *plan, Exprs conditions)
{
    for (size_t i = 0; i < conditions.count; i++)
        if (conditions.items[i]->kind == EXPR_CONSTANT && !expr_is_true(conditions.items[i]))
            return no_rows(planner, plan);
    return push_into_node(planner, plan, conditions);
}

Plan *push_down(Planner *planner, Plan *plan)
{
    return push_conditions(planner, plan, (Exprs){0});
}
