/* A subquery in an expression becomes a join, so that it is read once and not once for each row. */
#include "base/limits.h"
#include "engine/bind/binder.h"

typedef struct Subquery {
    Plan *plan;
    Exprs values;          /* Its select list, over the plan's columns and the outer ones. */
    const Expr *condition; /* Which of its rows belong to an outer row; NULL if all do. */
    /* Set for a correlated aggregate with no GROUP BY, which has at most one row for each outer row
     * and needs none to give its values: whether its HAVING keeps that row. */
    const Expr *has_row;
    bool values_are_correlated;
} Subquery;

static bool is_whole_aggregate(const Plan *plan)
{
    return plan->kind == PLAN_AGGREGATE && !plan->aggregate.keys.count &&
           !plan->aggregate.sets.count;
}

static bool can_peel(const Plan *plan)
{
    return plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER || plan->kind == PLAN_SORT ||
           (plan->kind == PLAN_LIMIT && plan->limit.offset == 0 && plan->limit.count > 0);
}

/* False if one has grown so large that walking it could exhaust the stack. */
static bool inline_all(Planner *planner, Exprs *exprs, const PlanColumns *columns,
                       const Exprs *with)
{
    for (size_t i = 0; i < exprs->count; i++) {
        exprs->items[i] = expr_inline(planner, exprs->items[i], columns, with);
        if (exprs->items[i]->size > LIMIT_QUERY_DEPTH)
            return false;
    }
    return true;
}

/* The count of no rows is 0, but a join finds no group for them. So whatever stands above such an
 * aggregate is computed after the join, from what the aggregate gives for no rows. */
static bool peel_down_to_aggregate(Planner *planner, Subquery *subquery)
{
    const Plan *bottom = subquery->plan;
    while (can_peel(bottom))
        bottom = bottom->inputs.items[0];
    if (!is_whole_aggregate(bottom))
        return true;
    Exprs having = {0}, results = columns_as_exprs(planner, &bottom->columns);
    for (; subquery->plan != bottom; subquery->plan = subquery->plan->inputs.items[0]) {
        const Plan *plan = subquery->plan;
        if (plan->kind == PLAN_FILTER)
            expr_split(planner, plan->condition, &having);
        if (plan->kind == PLAN_PROJECT) {
            TRY(inline_all(planner, &subquery->values, &plan->columns, &plan->exprs));
            TRY(inline_all(planner, &having, &plan->columns, &plan->exprs));
        }
    }
    for (size_t i = 0; i < results.count; i++)
        results.items[i] =
            expr_or_else(planner, results.items[i], bottom->aggregate.calls.items[i].of_no_rows);
    TRY(inline_all(planner, &subquery->values, &bottom->columns, &results));
    TRY(inline_all(planner, &having, &bottom->columns, &results));
    subquery->has_row =
        expr_or_else(planner, expr_logic(planner, EXPR_AND, having), (Value){.flag = false});
    return true;
}

static bool any_correlated(const Correlation *correlation, const Exprs *exprs)
{
    for (size_t i = 0; i < exprs->count; i++)
        if (expr_is_correlated(correlation, exprs->items[i]))
            return true;
    return false;
}

static bool bind_and_lift(Binder *binder, Scope *scope, const AstExpr *ast, Subquery *out)
{
    Planner *planner = binder->planner;
    if (scope->bars_subqueries)
        return refuse(binder, ast->where, "a subquery cannot be used in %s", scope->clause);
    Correlation correlation = {binder, scope, planner->column_count, ast->where, {0}};
    Bound bound;
    TRY(bind_query(binder, ast->query, scope, &bound));
    Plan *list = bound.plan;
    *out = (Subquery){.plan = list, .values = columns_as_exprs(planner, &list->columns)};
    if (!plan_is_correlated(&correlation, list))
        return true;
    if (!peel_down_to_aggregate(planner, out))
        return refuse(binder, ast->where, "this subquery's select list is too complex");
    if (!out->has_row && (ast->kind == AST_EXISTS || any_correlated(&correlation, &list->exprs))) {
        out->values = list->exprs;
        out->values_are_correlated = true;
        out->plan = list->inputs.items[0];
        while (ast->kind == AST_EXISTS && can_peel(out->plan) && out->plan->kind != PLAN_FILTER)
            out->plan = out->plan->inputs.items[0];
    }
    TRY(lift_correlation(&correlation, &out->plan, out->has_row != NULL));
    out->condition = expr_conjoin(planner, correlation.conditions);
    return true;
}

static bool join_on(Binder *binder, Scope *scope, JoinKind kind, const Subquery *subquery,
                    Location where)
{
    scope->plan =
        plan_join(binder->planner, kind, scope->plan, subquery->plan, subquery->condition);
    scope->plan->where = where;
    return binder_check_plan(binder, scope->plan, where);
}

static bool bind_scalar(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out)
{
    Planner *planner = binder->planner;
    Subquery subquery;
    TRY(bind_and_lift(binder, scope, ast, &subquery));
    if (subquery.values.count != 1)
        return refuse(binder, ast->where, "a subquery used as a value needs one column, not %zu",
                      subquery.values.count);
    const Expr *found = subquery.has_row ? subquery.has_row : expr_boolean(planner, true);
    if (subquery.values_are_correlated) {
        Extension marked = {.input = subquery.plan};
        found = expr_column(planner, extension_add(planner, &marked, found));
        subquery.plan = extension_apply(planner, &marked);
    }
    const Expr *value = subquery.values.items[0];
    *out = expr_if(planner, found, value, expr_constant(planner, value->type, VALUE_NULL));
    return join_on(binder, scope, subquery.has_row ? JOIN_LEFT : JOIN_SINGLE, &subquery,
                   ast->where);
}

/* For IN or EXISTS. *test is what a row of the subquery must satisfy to count. */
static bool bind_search(Binder *binder, Scope *scope, const AstExpr *ast, Subquery *subquery,
                        const Expr **test)
{
    Exprs wanted = {0};
    if (ast->kind == AST_IN_QUERY)
        TRY(bind_row(binder, scope, ast->args.items[0], &wanted));
    for (size_t i = 0; i < wanted.count; i++) {
        TRY(regroup(binder, scope, &wanted.items[i]));
        TRY(compute_once(binder, scope, &wanted.items[i]));
    }
    TRY(bind_and_lift(binder, scope, ast, subquery));
    const char *comparison = ast->name ? ast->name : "=";
    if (wanted.count > 1 && strcmp(comparison, "=") != 0)
        return refuse(binder, ast->where, "a row can be compared with a subquery only by IN");
    if (ast->kind == AST_IN_QUERY)
        return bind_equal_lists(binder, comparison, wanted, subquery->values, ast->where, test);
    *test = expr_boolean(binder->planner, true);
    if (!subquery->condition && !subquery->has_row)
        subquery->plan = plan_limit(binder->planner, subquery->plan, 0, 1);
    return true;
}

static bool mark_matches(Binder *binder, Scope *scope, const Subquery *subquery, const Expr *test,
                         Location where, const Expr **out)
{
    Planner *planner = binder->planner;
    if (subquery->has_row) {
        *out = expr_if(planner, subquery->has_row, test, expr_boolean(planner, false));
        return join_on(binder, scope, JOIN_LEFT, subquery, where);
    }
    TRY(join_on(binder, scope, JOIN_MARK, subquery, where));
    scope->plan->join.test = test;
    PlanColumn mark = scope->plan->added.items[0];
    mark.timely = test->timely;
    *out = expr_column(planner, mark);
    return true;
}

bool bind_subquery(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out)
{
    if (ast->kind == AST_SUBQUERY)
        return bind_scalar(binder, scope, ast, out);
    Subquery subquery;
    const Expr *test;
    return bind_search(binder, scope, ast, &subquery, &test) &&
           mark_matches(binder, scope, &subquery, test, ast->where, out);
}

bool bind_subquery_filter(Binder *binder, Scope *scope, const AstExpr *ast, bool negated)
{
    Planner *planner = binder->planner;
    Subquery subquery;
    const Expr *test;
    TRY(bind_search(binder, scope, ast, &subquery, &test));
    note_condition(binder, test, ast->where);
    if (subquery.has_row) {
        TRY(mark_matches(binder, scope, &subquery, test, ast->where, &test));
        if (negated)
            TRY(bind_function(binder, "not", EXPRS(planner, test), ast->where, &test));
        scope->plan = plan_filter(planner, scope->plan, test);
        return true;
    }
    Exprs conditions = {0};
    expr_split(planner, subquery.condition, &conditions);
    expr_split(planner, test, &conditions);
    subquery.condition = expr_conjoin(planner, conditions);
    return join_on(binder, scope, negated ? JOIN_ANTI : JOIN_SEMI, &subquery, ast->where);
}
