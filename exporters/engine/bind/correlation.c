/* Lifts the conditions that name an outer query's columns up out of a subquery, to be the condition
 * of its join. A step that looks at several rows at once (grouping, a window, a limit) is then done
 * for each value of the inner columns that those conditions compare. */
#include "engine/bind/binder.h"

static bool is_outer(const Expr *column, const void *correlation)
{
    return column->column < ((const Correlation *)correlation)->first_id;
}

bool expr_is_correlated(const Correlation *correlation, const Expr *expr)
{
    return expr && expr_find_column(expr, is_outer, correlation);
}

static bool node_is_correlated(const Correlation *correlation, const Plan *plan)
{
    if (plan->kind == PLAN_FILTER)
        return expr_is_correlated(correlation, plan->condition);
    if (plan->kind == PLAN_JOIN)
        return expr_is_correlated(correlation, plan->join.residual) ||
               expr_is_correlated(correlation, plan->join.test);
    for (size_t i = 0; plan->kind == PLAN_PROJECT && i < plan->exprs.count; i++)
        if (expr_is_correlated(correlation, plan->exprs.items[i]))
            return true;
    return false;
}

bool plan_is_correlated(const Correlation *correlation, const Plan *plan)
{
    for (size_t i = 0; i < plan->inputs.count; i++)
        if (plan_is_correlated(correlation, plan->inputs.items[i]))
            return true;
    return node_is_correlated(correlation, plan);
}

static bool refuse_in(const Correlation *correlation, const char *place)
{
    refuse(correlation->binder, correlation->where,
           "this subquery cannot name the outer query's columns %s", place);
    return error_hint(correlation->binder->err, "Rewrite it as a join. " CLUSTER_HINT);
}

static const Expr *lift_from(Correlation *correlation, const Expr *condition)
{
    Planner *planner = correlation->binder->planner;
    Exprs all = {0}, kept = {0};
    expr_split(planner, condition, &all);
    for (size_t i = 0; i < all.count; i++) {
        bool outer = expr_is_correlated(correlation, all.items[i]);
        ARRAY_PUSH(planner->arena, outer ? &correlation->conditions : &kept, all.items[i]);
    }
    return expr_conjoin(planner, kept);
}

static bool lift_from_join(Correlation *correlation, Plan *plan)
{
    JoinKind kind = plan->join.kind;
    bool may_lift[] = {kind != JOIN_RIGHT && kind != JOIN_FULL,
                       kind == JOIN_INNER || kind == JOIN_RIGHT};
    const char *place = "in an outer join, or in a subquery of its own";
    for (size_t i = 0; i < 2; i++) {
        if (!may_lift[i] && plan_is_correlated(correlation, plan->inputs.items[i]))
            return refuse_in(correlation, place);
        TRY(lift_correlation(correlation, &plan->inputs.items[i], false));
    }
    if (kind == JOIN_INNER)
        plan->join.residual = lift_from(correlation, plan->join.residual);
    return !node_is_correlated(correlation, plan) || refuse_in(correlation, place);
}

/* Lets the columns that the lifted conditions name be seen above the projection. */
static void pass_through(Correlation *correlation, Plan *plan)
{
    Planner *planner = correlation->binder->planner;
    const PlanColumns *given = &plan->inputs.items[0]->columns;
    for (size_t i = 0; i < given->count; i++) {
        if (columns_find(&plan->columns, given->items[i].id) != STR_NOT_FOUND)
            continue;
        ARRAY_PUSH(planner->arena, &plan->columns, given->items[i]);
        ARRAY_PUSH(planner->arena, &plan->exprs, expr_column(planner, given->items[i]));
    }
}

static bool can_be_read_twice(const Plan *plan)
{
    for (size_t i = 0; i < plan->inputs.count; i++)
        if (!can_be_read_twice(plan->inputs.items[i]))
            return false;
    for (size_t i = 0; plan->kind == PLAN_PROJECT && i < plan->exprs.count; i++)
        if (plan->exprs.items[i]->random)
            return false;
    if (plan->kind == PLAN_FILTER)
        return !plan->condition->random;
    return plan->kind != PLAN_SCAN || plan->scan.table->kind == TABLE_FILES;
}

/* Turns any conditions into equalities: the rows below are joined with the distinct outer values
 * that the conditions name, and it is those values that are then compared with the outer row's. */
static bool join_with_outer_values(Correlation *correlation, Plan **plan, Exprs *conditions)
{
    Binder *binder = correlation->binder;
    Planner *planner = binder->planner;
    const Plan *outer = correlation->scope->plan;
    const Expr *condition = expr_logic(planner, EXPR_AND, *conditions);
    PlanColumns named = {0};
    for (size_t i = 0; i < outer->columns.count; i++)
        if (expr_column_in(condition, &(PlanColumns){&outer->columns.items[i], 1, 1}))
            ARRAY_PUSH(planner->arena, &named, outer->columns.items[i]);
    Plan *distinct = plan_group(planner, plan_copy(planner, outer), &named);
    Exprs values = columns_as_exprs(planner, &distinct->columns);
    condition = expr_inline(planner, condition, &named, &values);
    if (!can_be_read_twice(outer) || expr_is_correlated(correlation, condition) ||
        plan_is_correlated(&(Correlation){.first_id = correlation->scope->first_id}, outer))
        return refuse_in(correlation, "except in comparisons with =");
    *plan = plan_join(planner, JOIN_INNER, *plan, distinct, condition);
    TRY(bind_equal_lists(binder, "<=>", values, columns_as_exprs(planner, &named),
                         correlation->where, &condition));
    *conditions = (Exprs){0};
    expr_split(planner, condition, conditions);
    return true;
}

static bool are_equalities(Planner *planner, const Exprs *conditions, const PlanColumns *inner)
{
    Equality equality;
    for (size_t i = 0; i < conditions->count; i++)
        if (expr_column_in(conditions->items[i], inner) &&
            (conditions->items[i]->random ||
             !expr_as_equality(planner, conditions->items[i], inner, &equality)))
            return false;
    return true;
}

/* Lifts from *plan, and lists the columns whose values tell one outer row's rows from another's. */
static bool lift_as_keys(Correlation *correlation, Plan **plan, PlanColumns *keys,
                         Exprs *conditions)
{
    Planner *planner = correlation->binder->planner;
    Correlation below = *correlation;
    below.conditions = (Exprs){0};
    TRY(lift_correlation(&below, plan, false));
    *conditions = below.conditions;
    if (!are_equalities(planner, conditions, &(*plan)->columns))
        TRY(join_with_outer_values(correlation, plan, conditions));
    Extension extension = {.input = *plan};
    for (size_t i = 0; i < conditions->count; i++) {
        Equality equality;
        if (!expr_column_in(conditions->items[i], &(*plan)->columns))
            continue;
        if (!expr_as_equality(planner, conditions->items[i], &(*plan)->columns, &equality))
            return refuse_in(correlation, "of this type");
        PlanColumn key = extension_add(planner, &extension, equality.sides[0]);
        ARRAY_PUSH(planner->arena, keys, key);
        TRY(bind_function(correlation->binder, equality.nulls_match ? "<=>" : "=",
                          EXPRS(planner, expr_column(planner, key), equality.sides[1]),
                          correlation->where, &conditions->items[i]));
    }
    *plan = extension_apply(planner, &extension);
    return true;
}

static bool lift_from_aggregate(Correlation *correlation, Plan *plan, bool whole_is_handled)
{
    Planner *planner = correlation->binder->planner;
    if (plan->aggregate.sets.count || (!plan->aggregate.keys.count && !whole_is_handled))
        return refuse_in(correlation, "below this kind of aggregate");
    PlanColumns keys = {0};
    Exprs conditions, grouped = {0};
    TRY(lift_as_keys(correlation, &plan->inputs.items[0], &keys, &conditions));
    for (size_t i = 0; i < keys.count; i++) {
        plan_add_key(planner, plan, keys.items[i]);
        ARRAY_PUSH(planner->arena, &grouped,
                   expr_column(planner, plan->columns.items[plan->aggregate.keys.count - 1]));
    }
    for (size_t i = 0; i < conditions.count; i++)
        ARRAY_PUSH(planner->arena, &correlation->conditions,
                   expr_inline(planner, conditions.items[i], &keys, &grouped));
    return true;
}

static bool lift_as_partitions(Correlation *correlation, Plan **plan, ColumnRefs *partition)
{
    Arena *arena = correlation->binder->planner->arena;
    PlanColumns keys = {0};
    Exprs conditions;
    TRY(lift_as_keys(correlation, plan, &keys, &conditions));
    for (size_t i = 0; i < keys.count; i++)
        ARRAY_PUSH(arena, partition, keys.items[i].id);
    for (size_t i = 0; i < conditions.count; i++)
        ARRAY_PUSH(arena, &correlation->conditions, conditions.items[i]);
    return true;
}

static const Expr *row_count(Planner *planner, uint64_t count)
{
    return expr_bigint(planner, (int64_t)MIN(count, INT64_MAX));
}

/* The first rows for each outer row are those that row_number() gives the lowest numbers. */
static bool lift_from_limit(Correlation *correlation, Plan **plan)
{
    Binder *binder = correlation->binder;
    Planner *planner = binder->planner;
    LimitPlan limit = (*plan)->limit;
    Plan *rows = (*plan)->inputs.items[0];
    SortKeys order = rows->kind == PLAN_SORT ? rows->sort.keys : (SortKeys){0};
    ColumnRefs partition = {0};
    if (rows->kind == PLAN_SORT)
        rows = rows->inputs.items[0];
    TRY(lift_as_partitions(correlation, &rows, &partition));
    TRY(number_rows(binder, &rows, partition, order));
    const Expr *within;
    Exprs args = EXPRS(planner, expr_column(planner, rows->added.items[0]),
                       row_count(planner, MIN(limit.offset, INT64_MAX) + 1),
                       row_count(planner, limit_end(limit)));
    TRY(bind_function(binder, "between", args, correlation->where, &within));
    *plan = plan_filter(planner, rows, within);
    return true;
}

static bool lift_from_node(Correlation *correlation, Plan **link, bool whole_is_handled)
{
    Plan *plan = *link, **input = &plan->inputs.items[0];
    switch (plan->kind) {
    case PLAN_JOIN:
        return lift_from_join(correlation, plan);
    case PLAN_AGGREGATE:
        return lift_from_aggregate(correlation, plan, whole_is_handled);
    case PLAN_WINDOW:
        return lift_as_partitions(correlation, input, &plan->window.partition);
    case PLAN_LIMIT:
        return lift_from_limit(correlation, link);
    case PLAN_UNION_ALL:
        return refuse_in(correlation, "in a branch of a UNION");
    case PLAN_PROJECT:
        if (node_is_correlated(correlation, plan))
            return refuse_in(correlation, "except in WHERE, ON, HAVING and its own select list");
        TRY(lift_correlation(correlation, input, false));
        pass_through(correlation, plan);
        return true;
    case PLAN_FILTER:
        TRY(lift_correlation(correlation, input, false));
        *link = plan_filter(correlation->binder->planner, *input,
                            lift_from(correlation, plan->condition));
        return true;
    default:
        return lift_correlation(correlation, input, false);
    }
}

bool lift_correlation(Correlation *correlation, Plan **plan, bool whole_is_handled)
{
    if (!plan_is_correlated(correlation, *plan))
        return true;
    TRY(lift_from_node(correlation, plan, whole_is_handled));
    plan_refresh(correlation->binder->planner, *plan);
    return true;
}
