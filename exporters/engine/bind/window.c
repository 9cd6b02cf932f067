#include "engine/bind/binder.h"
#include "engine/operators/operators.h"

typedef ARRAY(Plan *) Windows;

static FrameBound frame_bound(AstBound bound)
{
    static const BoundKind kinds[] = {
        [AST_BOUND_UNBOUNDED_PRECEDING] = BOUND_UNBOUNDED_PRECEDING,
        [AST_BOUND_PRECEDING] = BOUND_PRECEDING,
        [AST_BOUND_CURRENT_ROW] = BOUND_CURRENT_ROW,
        [AST_BOUND_FOLLOWING] = BOUND_FOLLOWING,
        [AST_BOUND_UNBOUNDED_FOLLOWING] = BOUND_UNBOUNDED_FOLLOWING,
    };
    return (FrameBound){kinds[bound.kind], bound.offset};
}

static Frame default_frame(bool ordered)
{
    return (Frame){.rows = !ordered,
                   .start.kind = BOUND_UNBOUNDED_PRECEDING,
                   .end.kind = ordered ? BOUND_CURRENT_ROW : BOUND_UNBOUNDED_FOLLOWING};
}

static bool bind_frame(Binder *binder, const AstWindow *ast, const Type *ordered_by, Frame *out)
{
    if (ast->frame == AST_FRAME_DEFAULT) {
        *out = default_frame(ast->order_by.count > 0);
        return true;
    }
    *out = (Frame){ast->frame == AST_FRAME_ROWS, frame_bound(ast->start), frame_bound(ast->end)};
    if (!frame_measures_key(out))
        return true;
    if (ast->order_by.count == 1 && (type_is_number(ordered_by) || ordered_by->kind == TYPE_DATE ||
                                     ordered_by->kind == TYPE_TIMESTAMP))
        return true;
    return refuse(binder, ast->where,
                  "RANGE with a distance needs ORDER BY one number, date or timestamp");
}

static bool bind_key(Binder *binder, Scope *scope, const AstExpr *ast, Extension *extension,
                     PlanColumn *out)
{
    const Expr *expr;
    TRY(bind_expr(binder, scope, ast, &expr));
    extension->input = scope->plan;
    *out = extension_add(binder->planner, extension, expr);
    return true;
}

static bool bind_over(Binder *binder, Scope *scope, const AstWindow *ast, Extension *extension,
                      WindowPlan *window, WindowCall *call)
{
    Arena *arena = binder->planner->arena;
    PlanColumn column = {.type = type_of(TYPE_VOID)};
    for (size_t i = 0; i < ast->partition_by.count; i++) {
        TRY(bind_key(binder, scope, ast->partition_by.items[i], extension, &column));
        ARRAY_PUSH(arena, &window->partition, column.id);
        call->call.timely |= column.timely;
    }
    for (size_t i = 0; i < ast->order_by.count; i++) {
        SortKey key;
        TRY(bind_key(binder, scope, ast->order_by.items[i].expr, extension, &column));
        TRY(bind_sort_key(binder, &ast->order_by.items[i], column, &key));
        ARRAY_PUSH(arena, &window->order, key);
        call->call.timely |= column.timely;
    }
    return bind_frame(binder, ast, column.type, &call->frame);
}

static bool same_window(const WindowPlan *a, const WindowPlan *b)
{
    if (a->partition.count != b->partition.count || a->order.count != b->order.count)
        return false;
    for (size_t i = 0; i < a->partition.count; i++)
        if (a->partition.items[i] != b->partition.items[i])
            return false;
    for (size_t i = 0; i < a->order.count; i++) {
        SortKey x = a->order.items[i], y = b->order.items[i];
        if (x.column != y.column || x.descending != y.descending || x.nulls_first != y.nulls_first)
            return false;
    }
    return true;
}

static Plan *window_new(Planner *planner, WindowPlan window, Location where)
{
    Plan *plan = plan_new(planner, PLAN_WINDOW, NULL);
    plan->where = where;
    plan->window = window;
    plan->window.top = NO_LIMIT;
    return plan;
}

static PlanColumn window_add(Planner *planner, Plan *plan, WindowCall call)
{
    PlanColumn column = column_for_call(planner, &call.call);
    ARRAY_PUSH(planner->arena, &plan->window.calls, call);
    ARRAY_PUSH(planner->arena, &plan->added, column);
    return column;
}

/* Calls with the same partitions and order share a node, and so a sort. */
bool bind_windows(Binder *binder, Scope *scope, AstExprs calls)
{
    Planner *planner = binder->planner;
    Extension extension = {0};
    Windows windows = {0};
    for (size_t i = 0; i < calls.count; i++) {
        const AstExpr *ast = calls.items[i];
        WindowCall call;
        WindowPlan window = {0};
        TRY(bind_set_call(binder, scope, ast, &extension, &call.call));
        TRY(bind_over(binder, scope, ast->window, &extension, &window, &call));
        size_t at = 0;
        while (at < windows.count && !same_window(&windows.items[at]->window, &window))
            at++;
        if (at == windows.count)
            ARRAY_PUSH(planner->arena, &windows, window_new(planner, window, ast->where));
        PlanColumn result = window_add(planner, windows.items[at], call);
        ARRAY_PUSH(planner->arena, &scope->computed, (Computed){ast, expr_column(planner, result)});
    }
    extension.input = scope->plan;
    scope->plan = extension_apply(planner, &extension);
    for (size_t i = 0; i < windows.count; i++) {
        plan_add_input(planner, windows.items[i], scope->plan);
        scope->plan = plan_refresh(planner, windows.items[i]);
        TRY(binder_check_plan(binder, scope->plan, scope->plan->where));
    }
    return true;
}

bool number_rows(Binder *binder, Plan **plan, ColumnRefs partition, SortKeys order)
{
    Planner *planner = binder->planner;
    WindowCall call = {.call.entry = function_find(STR("row_number")),
                       .frame = default_frame(order.count > 0)};
    TRY(set_call_resolve(&call.call, true, planner->arena, binder->err));
    Plan *window =
        window_new(planner, (WindowPlan){.partition = partition, .order = order}, (Location){0});
    window_add(planner, window, call);
    plan_add_input(planner, window, *plan);
    *plan = plan_refresh(planner, window);
    return true;
}
