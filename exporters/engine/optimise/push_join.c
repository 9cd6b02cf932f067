#include "engine/optimise/optimise.h"

enum { LEFT, RIGHT };

typedef ARRAY(Plan *) Plans;

static const PlanColumns *side_columns(const Plan *plan, size_t side)
{
    return &plan->inputs.items[side]->columns;
}

/* Whether a row of this side that matches nothing still counts. */
static bool keeps_unmatched(JoinKind kind, size_t side)
{
    if (side == RIGHT)
        return kind == JOIN_RIGHT || kind == JOIN_FULL;
    return kind != JOIN_INNER && kind != JOIN_SEMI && kind != JOIN_RIGHT;
}

/* Whether the join makes up NULLs for this side. */
static bool pads(JoinKind kind, size_t side)
{
    return keeps_unmatched(kind, 1 - side);
}

static bool is_null_when_all_are(const Expr *expr, const PlanColumns *columns)
{
    if (expr->kind == EXPR_COLUMN)
        return expr_column_in(expr, columns) != NULL;
    if (expr->kind == EXPR_CAST || expr_is_call(expr, "in") || expr_is_call(expr, "between"))
        return is_null_when_all_are(expr->args.items[0], columns);
    if (expr->kind != EXPR_CALL || expr->call->function->nulls != NULL_IF_ANY)
        return false;
    for (size_t i = 0; i < expr->args.count; i++)
        if (is_null_when_all_are(expr->args.items[i], columns))
            return true;
    return false;
}

static bool rejects_padding(Exprs conditions, const PlanColumns *columns)
{
    for (size_t i = 0; i < conditions.count; i++) {
        const Expr *condition = conditions.items[i];
        if (expr_is_call(condition, "isnotnull"))
            condition = condition->args.items[0];
        if (is_null_when_all_are(condition, columns))
            return true;
    }
    return false;
}

/* An outer join whose made-up rows would all be filtered out need not make them. */
static JoinKind tightened_kind(const Plan *plan, Exprs conditions)
{
    JoinKind kind = plan->join.kind;
    if ((kind == JOIN_LEFT || kind == JOIN_FULL) &&
        rejects_padding(conditions, side_columns(plan, RIGHT)))
        kind = kind == JOIN_FULL ? JOIN_RIGHT : JOIN_INNER;
    if ((kind == JOIN_RIGHT || kind == JOIN_FULL) &&
        rejects_padding(conditions, side_columns(plan, LEFT)))
        kind = kind == JOIN_FULL ? JOIN_LEFT : JOIN_INNER;
    return kind;
}

static bool is_bare_cross_join(const Plan *plan)
{
    return plan->kind == PLAN_JOIN && plan->join.kind == JOIN_INNER && !plan->join.residual;
}

static void list_crossed(Planner *planner, Plan *plan, Plans *tables)
{
    if (!is_bare_cross_join(plan)) {
        ARRAY_PUSH(planner->arena, tables, plan);
        return;
    }
    list_crossed(planner, plan->inputs.items[LEFT], tables);
    list_crossed(planner, plan->inputs.items[RIGHT], tables);
}

static bool is_linked(const Plan *joined, const Plan *next, Exprs conditions)
{
    for (size_t i = 0; i < conditions.count; i++) {
        const Expr *condition = conditions.items[i];
        if (!expr_is_call(condition, "=") && !expr_is_call(condition, "<=>"))
            continue;
        for (size_t side = 0; side < 2; side++)
            if (expr_column_in(condition->args.items[side], &next->columns) &&
                expr_column_in(condition->args.items[1 - side], &joined->columns))
                return true;
    }
    return false;
}

/* In FROM a, b, c the tables keep their order, except that one with no equality to those before it
 * waits for a table that links them, rather than be multiplied with them. */
static Plan *order_crossed(Planner *planner, Plan *plan, Exprs conditions)
{
    Plans tables = {0};
    list_crossed(planner, plan, &tables);
    Plan *joined = tables.items[0];
    for (size_t done = 1; done < tables.count; done++) {
        size_t next = done;
        while (next < tables.count && !is_linked(joined, tables.items[next], conditions))
            next++;
        next = next == tables.count ? done : next;
        joined = plan_join(planner, JOIN_INNER, joined, tables.items[next], NULL);
        /* Marks it as ordered. */
        joined->join.residual = expr_boolean(planner, true);
        memmove(tables.items + done + 1, tables.items + done, (next - done) * sizeof(Plan *));
    }
    return joined;
}

static void add_once(Planner *planner, Exprs *conditions, const Expr *condition)
{
    if (exprs_find(conditions, condition) == STR_NOT_FOUND)
        ARRAY_PUSH(planner->arena, conditions, condition);
}

/* From a.dt = b.dt and a condition on a.dt follows one on b.dt, which may prune b's partitions. */
static void infer_across(Planner *planner, const Plan *plan, Exprs on, size_t side, Exprs known,
                         Exprs *other)
{
    for (size_t i = 0; i < on.count; i++) {
        Equality equality;
        if (!expr_as_equality(planner, on.items[i], side_columns(plan, side), &equality))
            continue;
        const Expr *near = equality.sides[0], *far = equality.sides[1];
        if (near->kind != EXPR_COLUMN || far->kind != EXPR_COLUMN ||
            !type_equal(near->type, far->type) || type_layout(near->type) == LAYOUT_REAL ||
            type_is_nested(near->type))
            continue;
        PlanColumns column = {&(PlanColumn){.id = near->column}, 1, 1};
        Exprs replacement = EXPRS(planner, far);
        for (size_t k = 0; k < known.count; k++) {
            const Expr *condition = known.items[k];
            if (!condition->random && !expr_can_fail(condition) &&
                !expr_column_outside(condition, &column))
                add_once(planner, other, expr_inline(planner, condition, &column, &replacement));
        }
    }
}

/* `barred` says which sides the conditions may not go to. */
static Exprs route_to_sides(Planner *planner, const Plan *plan, Exprs conditions,
                            bool (*barred)(JoinKind, size_t), Exprs down[2])
{
    Exprs stay = {0};
    for (size_t i = 0; i < conditions.count; i++) {
        Exprs *to = NULL;
        for (size_t side = 0; side < 2 && !to; side++)
            if (!barred(plan->join.kind, side) &&
                !expr_column_outside(conditions.items[i], side_columns(plan, side)))
                to = &down[side];
        route_condition(planner, conditions.items[i], true, to, &stay);
    }
    return stay;
}

Plan *push_into_join(Planner *planner, Plan *plan, Exprs conditions)
{
    if (is_bare_cross_join(plan))
        plan = order_crossed(planner, plan, conditions);
    JoinKind kind = plan->join.kind = tightened_kind(plan, conditions);
    Exprs on = {0}, down[2] = {{0}, {0}};
    expr_split(planner, plan->join.residual, &on);
    if (kind == JOIN_INNER) {
        for (size_t i = 0; i < conditions.count; i++)
            ARRAY_PUSH(planner->arena, &on, conditions.items[i]);
        conditions = (Exprs){0};
    }
    on = route_to_sides(planner, plan, on, keeps_unmatched, down);
    conditions = route_to_sides(planner, plan, conditions, pads, down);
    for (size_t side = 0; side < 2; side++) {
        if (keeps_unmatched(kind, 1 - side))
            continue;
        infer_across(planner, plan, on, side, down[side], &down[1 - side]);
        infer_across(planner, plan, on, side, on, &down[1 - side]);
    }
    for (size_t side = 0; side < 2; side++)
        plan->inputs.items[side] = push_conditions(planner, plan->inputs.items[side], down[side]);
    plan->join.residual = expr_conjoin(planner, on);
    return plan_filter(planner, plan_refresh(planner, plan), expr_conjoin(planner, conditions));
}
