#include "engine/bind/binder.h"
#include "engine/operators/operators.h"

bool is_call_of_kind(const AstExpr *ast, FunctionKind kind)
{
    if (ast->kind != AST_CALL || ast->is_operator)
        return false;
    const Function *function = function_find(str_of(ast->name));
    return function && function->kind == kind;
}

void collect_calls(Binder *binder, const AstExpr *ast, bool windows, AstExprs *out)
{
    if (!ast)
        return;
    const AstWindow *window = ast->window;
    if (windows ? window != NULL : !window && is_call_of_kind(ast, FUNCTION_AGGREGATE)) {
        ARRAY_PUSH(binder->planner->arena, out, (AstExpr *)ast);
        return;
    }
    for (size_t i = 0; i < ast->args.count; i++)
        collect_calls(binder, ast->args.items[i], windows, out);
    for (size_t i = 0; window && i < window->partition_by.count; i++)
        collect_calls(binder, window->partition_by.items[i], windows, out);
    for (size_t i = 0; window && i < window->order_by.count; i++)
        collect_calls(binder, window->order_by.items[i].expr, windows, out);
}

static bool counts_rows(const AstExpr *ast)
{
    if (strcmp(ast->name, "count") != 0 || ast->args.count != 1 || ast->distinct)
        return false;
    const AstExpr *arg = ast->args.items[0];
    return (arg->kind == AST_STAR && !arg->name) ||
           (arg->kind == AST_LITERAL && !arg->value.is_null);
}

bool bind_set_call(Binder *binder, Scope *scope, const AstExpr *ast, Extension *arguments,
                   SetCall *out)
{
    Planner *planner = binder->planner;
    *out = (SetCall){
        .where = ast->where, .distinct = ast->distinct, .ignore_nulls = ast->ignore_nulls};
    TRY(find_function(binder, ast->name, ast->where, &out->entry));
    if (ast->window && out->entry->kind != FUNCTION_AGGREGATE &&
        out->entry->kind != FUNCTION_WINDOW)
        return refuse(binder, ast->where, "function \"%s\" cannot be used with OVER", ast->name);
    Exprs args = {0};
    if (!counts_rows(ast))
        TRY(bind_arguments(binder, scope, ast, &args));
    out->arg_count = args.count;
    out->arg_types = ARENA_ARRAY(planner->arena, const Type *, args.count);
    out->constants = ARENA_ARRAY(planner->arena, const Value *, args.count);
    out->args = ARENA_ARRAY(planner->arena, size_t, args.count);
    for (size_t i = 0; i < args.count; i++) {
        TRY(regroup(binder, scope, &args.items[i]));
        out->arg_types[i] = args.items[i]->type;
        out->constants[i] = argument_of(args.items[i]).constant;
    }
    if (!set_call_resolve(out, ast->window != NULL, planner->arena, binder->err))
        return error_place(binder->err, ast->where);
    arguments->input = scope->plan;
    for (size_t i = 0; i < args.count; i++) {
        const Expr *arg = expr_cast(planner, args.items[i], out->arg_types[i]);
        if (out->constants[i])
            out->constants[i] = argument_of(arg).constant;
        PlanColumn column = extension_add(planner, arguments, arg);
        out->args[i] = column.id;
        out->timely |= column.timely;
    }
    return true;
}

PlanColumn column_for_call(Planner *planner, const SetCall *call)
{
    const char *name =
        arena_printf(planner->arena, "_%s%zu", call->entry->name, planner->column_count);
    PlanColumn column = column_new(planner, name, call->type);
    column.timely = call->timely;
    return column;
}

static bool same_call(const SetCall *a, const SetCall *b)
{
    return a->entry == b->entry && a->distinct == b->distinct && a->arg_count == b->arg_count &&
           a->ignore_nulls == b->ignore_nulls &&
           memcmp(a->args, b->args, a->arg_count * sizeof *a->args) == 0;
}

bool bind_aggregates(Binder *binder, Scope *scope, AstExprs asts, Extension *arguments,
                     SetCalls *calls, PlanColumns *results)
{
    Planner *planner = binder->planner;
    scope->clause = "another aggregate";
    for (size_t i = 0; i < asts.count; i++) {
        SetCall call;
        TRY(bind_set_call(binder, scope, asts.items[i], arguments, &call));
        size_t at = 0;
        while (at < calls->count && !same_call(&call, &calls->items[at]))
            at++;
        if (at == calls->count) {
            ARRAY_PUSH(planner->arena, calls, call);
            ARRAY_PUSH(planner->arena, results, column_for_call(planner, &call));
        }
        ARRAY_PUSH(planner->arena, &scope->computed,
                   (Computed){asts.items[i], expr_column(planner, results->items[at])});
    }
    return true;
}

static bool bind_key(Binder *binder, Scope *scope, const AstExpr *ast, Grouping *grouping)
{
    const Item *item;
    TRY(item_at_position(binder, scope, ast, true, &item));
    const Expr *key = item ? item->expr : NULL;
    if (item && item->ast) {
        ast = item->ast;
        scope->aliases = ALIASES_NONE;
    }
    if (!key)
        TRY(bind_expr(binder, scope, ast, &key));
    ARRAY_PUSH(binder->planner->arena, &grouping->written, (AstExpr *)ast);
    ARRAY_PUSH(binder->planner->arena, &grouping->keys, key);
    return true;
}

static void add_sets(Planner *planner, const AstSelect *ast, Plan *plan, Grouping *grouping)
{
    for (size_t i = 0; i < ast->grouping_sets.count; i++) {
        uint64_t left_out = 0;
        for (size_t key = 0; key < ast->group_by.count; key++)
            left_out = left_out << 1 | (~ast->grouping_sets.items[i] >> key & 1);
        ARRAY_PUSH(planner->arena, &plan->aggregate.sets, left_out);
    }
    grouping->set = expr_bigint(planner, 0);
    if (ast->grouping_sets.count) {
        PlanColumn set = column_new(planner, "grouping__id", type_of(TYPE_BIGINT));
        ARRAY_PUSH(planner->arena, &plan->columns, set);
        grouping->set = expr_column(planner, set);
    }
}

bool bind_grouping(Binder *binder, Scope *scope, const AstSelect *ast, AstExprs calls)
{
    Planner *planner = binder->planner;
    Grouping *grouping = ARENA_NEW(planner->arena, Grouping);
    scope->clause = "GROUP BY";
    for (size_t i = 0; i < ast->group_by.count; i++) {
        scope->aliases = ALIASES_LAST;
        TRY(bind_key(binder, scope, ast->group_by.items[i], grouping));
    }
    scope->aliases = ALIASES_NONE;
    Extension arguments = {0};
    SetCalls bound = {0};
    PlanColumns keys = {0}, results = {0};
    TRY(bind_aggregates(binder, scope, calls, &arguments, &bound, &results));
    arguments.input = scope->plan;
    for (size_t i = 0; i < grouping->keys.count; i++)
        ARRAY_PUSH(planner->arena, &keys,
                   extension_add(planner, &arguments, grouping->keys.items[i]));

    Plan *plan = plan_group(planner, extension_apply(planner, &arguments), &keys);
    plan->aggregate.calls = bound;
    for (size_t i = 0; i < keys.count; i++)
        ARRAY_PUSH(planner->arena, &grouping->key_columns, plan->columns.items[i]);
    for (size_t i = 0; i < results.count; i++)
        ARRAY_PUSH(planner->arena, &plan->columns, results.items[i]);
    add_sets(planner, ast, plan, grouping);
    grouping->input = scope->plan->columns;
    scope->grouping = grouping;
    scope->plan = plan;
    return true;
}

static bool groups_by_number(const Grouping *grouping)
{
    for (size_t i = 0; i < grouping->written.count; i++)
        if (grouping->written.items[i]->kind == AST_LITERAL &&
            type_is_integer(grouping->written.items[i]->type))
            return true;
    return false;
}

bool regroup(Binder *binder, const Scope *scope, const Expr **expr)
{
    const Grouping *grouping = scope->grouping;
    if (!grouping)
        return true;
    *expr = expr_outline(binder->planner, *expr, &grouping->keys, &grouping->key_columns);
    const Expr *lost = expr_column_in(*expr, &grouping->input);
    if (!lost)
        return true;
    refuse(binder, lost->where, "column \"%s\" must be in GROUP BY or inside an aggregate",
           lost->name);
    if (groups_by_number(grouping))
        error_set_hint(binder->err, "As in Hive, a number in GROUP BY is a position only after "
                                    "SET hive.groupby.position.alias=true.");
    return false;
}

/* grouping(a, b) has a bit for each argument, which is set in the rows that leave it out. */
bool bind_grouping_call(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out)
{
    Planner *planner = binder->planner;
    const Grouping *grouping = scope->grouping;
    if (!grouping || grouping->set->kind == EXPR_CONSTANT || ast->args.count == 0 ||
        ast->args.count > grouping->keys.count)
        return refuse(binder, ast->where,
                      "grouping() takes keys of a ROLLUP, CUBE or GROUPING SETS");
    *out = expr_bigint(planner, 0);
    for (size_t i = 0; i < ast->args.count; i++) {
        const Expr *key, *bit;
        TRY(bind_expr(binder, scope, ast->args.items[i], &key));
        size_t at = key->kind == EXPR_COLUMN ? columns_find(&grouping->key_columns, key->column)
                                             : STR_NOT_FOUND;
        if (at == STR_NOT_FOUND)
            return refuse(binder, ast->args.items[i]->where, "this is not a key of the GROUP BY");
        const Expr *mask =
            expr_bigint(planner, (int64_t)(UINT64_C(1) << (grouping->keys.count - 1 - at)));
        const Expr *worth =
            expr_bigint(planner, (int64_t)(UINT64_C(1) << (ast->args.count - 1 - i)));
        TRY(bind_function(binder, "&", EXPRS(planner, grouping->set, mask), ast->where, &bit));
        TRY(bind_function(binder, "=", EXPRS(planner, bit, mask), ast->where, &bit));
        bit = expr_if(planner, bit, worth, expr_bigint(planner, 0));
        TRY(bind_function(binder, "|", EXPRS(planner, *out, bit), ast->where, out));
    }
    return true;
}
