#include "base/limits.h"
#include "engine/bind/binder.h"
#include "engine/functions/cast.h"

void note_condition(Binder *binder, const Expr *condition, Location where)
{
    if (condition->timely && !binder->facts->filters_on_time) {
        binder->facts->filters_on_time = true;
        binder->facts->time_filter_at = where;
    }
}

/* As in Hive, a number or a string is cast to a condition, except after WHEN. */
static bool as_condition(Binder *binder, const Expr **expr, bool strictly, Location where)
{
    const Type *type = (*expr)->type;
    bool is_cast = !strictly && (type_is_number(type) || type_is_string(type));
    if (type->kind != TYPE_BOOLEAN && type->kind != TYPE_VOID && !is_cast)
        return refuse(binder, where, "a condition must be boolean, but this is %s",
                      type_show(type).text);
    *expr = expr_cast(binder->planner, *expr, type_of(TYPE_BOOLEAN));
    return true;
}

bool find_function(Binder *binder, const char *name, Location where, const Function **out)
{
    Error *err = binder->err;
    *out = function_find(str_of(name));
    if (*out)
        return true;
    (void)function_fail_unknown(str_of(name), err);
    if (!strstr(err->hint, "engine: cluster"))
        error_set_hint(err, "%s%sA job can call your cluster's functions with `engine: cluster`.",
                       arena_strdup(binder->planner->arena, err->hint), err->hint[0] ? " " : "");
    return error_place(err, where);
}

Argument argument_of(const Expr *expr)
{
    return (Argument){expr->type, expr->kind == EXPR_CONSTANT ? &expr->value : NULL,
                      expr->computed};
}

static ExprKind lazy_kind(const char *name)
{
    if (strcmp(name, "if") == 0)
        return EXPR_CASE;
    if (strcmp(name, "and") == 0)
        return EXPR_AND;
    return strcmp(name, "or") == 0 ? EXPR_OR : EXPR_COALESCE;
}

bool bind_function(Binder *binder, const char *name, Exprs args, Location where, const Expr **out)
{
    Planner *planner = binder->planner;
    const Function *function;
    TRY(find_function(binder, name, where, &function));
    Argument *arguments = ARENA_ARRAY(planner->arena, Argument, args.count);
    for (size_t i = 0; i < args.count; i++)
        arguments[i] = argument_of(args.items[i]);
    Expr expr = {.kind = EXPR_CALL, .where = where, .args = args, .name = function->name};
    if (!function_bind(function, arguments, args.count, planner->runtime, planner->arena,
                       &expr.call, binder->err))
        return error_place(binder->err, where);
    expr.type = expr.call->result;
    binder->facts->asserts |= expr_is_call(&expr, "assert_true");
    if (function->kind == FUNCTION_LAZY) {
        expr.kind = lazy_kind(function->name);
        for (size_t i = 0; i < args.count; i++)
            args.items[i] = expr_cast(planner, args.items[i], expr.call->args[i].type);
    }
    *out = expr_make(planner, expr);
    return true;
}

bool bind_equal_lists(Binder *binder, const char *operator_name, Exprs left, Exprs right,
                      Location where, const Expr **out)
{
    Planner *planner = binder->planner;
    if (left.count != right.count)
        return refuse(binder, where, "cannot compare %zu value%s with %zu", left.count,
                      left.count == 1 ? "" : "s", right.count);
    Exprs pairs = exprs_of(planner, left.items, left.count);
    for (size_t i = 0; i < left.count; i++)
        TRY(bind_function(binder, operator_name, EXPRS(planner, left.items[i], right.items[i]),
                          where, &pairs.items[i]));
    *out = expr_logic(planner, EXPR_AND, pairs);
    return true;
}

bool bind_arguments(Binder *binder, Scope *scope, const AstExpr *ast, Exprs *out)
{
    Arena *arena = binder->planner->arena;
    *out = (Exprs){0};
    for (size_t i = 0; i < ast->args.count; i++) {
        const AstExpr *arg = ast->args.items[i];
        Items items = {0};
        const Expr *expr;
        if (arg->kind == AST_STAR && ast->kind == AST_CALL && !ast->is_operator) {
            TRY(expand_star(binder, scope, arg, &items));
        } else {
            TRY(bind_part(binder, scope, arg, &expr));
            ARRAY_PUSH(arena, out, expr);
        }
        for (size_t j = 0; j < items.count; j++)
            ARRAY_PUSH(arena, out, items.items[j].expr);
    }
    return true;
}

bool bind_row(Binder *binder, Scope *scope, const AstExpr *ast, Exprs *out)
{
    if (ast_is_row(ast))
        return bind_arguments(binder, scope, ast, out);
    const Expr *expr;
    TRY(bind_part(binder, scope, ast, &expr));
    *out = EXPRS(binder->planner, expr);
    return true;
}

/* Pair by pair and not as structs, so that a NULL member makes the answer unknown. */
static bool bind_row_in_list(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out)
{
    Exprs row, candidate, choices = {0};
    TRY(bind_row(binder, scope, ast->args.items[0], &row));
    for (size_t i = 1; i < ast->args.count; i++) {
        const Expr *same;
        TRY(bind_row(binder, scope, ast->args.items[i], &candidate));
        TRY(bind_equal_lists(binder, "=", row, candidate, ast->args.items[i]->where, &same));
        ARRAY_PUSH(binder->planner->arena, &choices, same);
    }
    *out = expr_logic(binder->planner, EXPR_OR, choices);
    return true;
}

static bool bind_operator(Binder *binder, Scope *scope, const AstExpr *ast, const char *name,
                          const Expr **out)
{
    Exprs args;
    return bind_arguments(binder, scope, ast, &args) &&
           bind_function(binder, name, args, ast->where, out);
}

static bool bind_call(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out)
{
    const AstMacro *macro = find_macro(binder, ast);
    if (macro)
        return bind_macro(binder, scope, ast, macro, out);
    if (strcmp(ast->name, "grouping") == 0)
        return bind_grouping_call(binder, scope, ast, out);
    const Function *function;
    TRY(find_function(binder, ast->name, ast->where, &function));
    if (function->kind == FUNCTION_TABLE) {
        refuse(binder, ast->where, "table function \"%s\" cannot be used in %s", ast->name,
               scope->clause);
        return error_hint(binder->err, "Put it in a LATERAL VIEW, or alone in a select list.");
    }
    if (function->kind == FUNCTION_WINDOW && !ast->window)
        return refuse(binder, ast->where, "window function \"%s\" needs OVER", ast->name);
    if (function->kind == FUNCTION_AGGREGATE || ast->window) {
        for (size_t i = 0; i < scope->computed.count; i++) {
            *out = scope->computed.items[i].result;
            if (scope->computed.items[i].ast == ast)
                return true;
        }
        return refuse(binder, ast->where, "%s \"%s\" cannot be used in %s",
                      ast->window ? "window function" : "aggregate", ast->name, scope->clause);
    }
    if (ast->distinct || ast->ignore_nulls)
        return refuse(binder, ast->where, "function \"%s\" does not take %s", ast->name,
                      ast->distinct ? "DISTINCT" : "IGNORE NULLS");
    if (strcmp(function->name, "current_database") != 0 || ast->args.count)
        return bind_operator(binder, scope, ast, ast->name, out);
    Str name = arena_copy(binder->planner->arena, str_of(binder->context->database));
    *out = expr_constant(binder->planner, type_of(TYPE_STRING), (Value){.text = name});
    return true;
}

static bool bind_logic(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out)
{
    Exprs args;
    TRY(bind_arguments(binder, scope, ast, &args));
    for (size_t i = 0; i < args.count; i++)
        TRY(as_condition(binder, &args.items[i], false, ast->args.items[i]->where));
    if (ast->kind == AST_NOT)
        return bind_function(binder, "not", args, ast->where, out);
    *out = expr_logic(binder->planner, ast->kind == AST_AND ? EXPR_AND : EXPR_OR, args);
    return true;
}

bool compute_once(Binder *binder, Scope *scope, const Expr **expr)
{
    if (!(*expr)->random || scope->bars_subqueries)
        return true;
    TRY(regroup(binder, scope, expr));
    Extension once = {.input = scope->plan};
    *expr = expr_column(binder->planner, extension_add(binder->planner, &once, *expr));
    scope->plan = extension_apply(binder->planner, &once);
    return true;
}

/* Turns the values of CASE x WHEN into conditions, and takes x off the list. */
static bool compare_with_operand(Binder *binder, Scope *scope, const AstExpr *ast, Exprs *args)
{
    Planner *planner = binder->planner;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the parser gave it an operand. */
    const Expr *operand = args->items[0];
    TRY(compute_once(binder, scope, &operand));
    *args = exprs_of(planner, args->items + 1, args->count - 1);
    for (size_t i = 0; i + 1 < args->count; i += 2)
        TRY(bind_function(binder, "=", EXPRS(planner, operand, args->items[i]),
                          ast->args.items[i + 1]->where, &args->items[i]));
    return true;
}

static bool bind_case(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out)
{
    Planner *planner = binder->planner;
    Exprs args;
    TRY(bind_arguments(binder, scope, ast, &args));
    if (ast->kind == AST_SIMPLE_CASE)
        TRY(compare_with_operand(binder, scope, ast, &args));
    AstExpr *const *written = ast->args.items + (ast->args.count - args.count);
    const Type *type = type_of(TYPE_VOID);
    for (size_t i = 0; i < args.count; i++) {
        if (i % 2 == 0 && i + 1 < args.count) {
            TRY(as_condition(binder, &args.items[i], true, written[i]->where));
            continue;
        }
        const Type *next = args.items[i]->type;
        const Type *common = type_common(type, next, COMMON_FOR_CHOICE, planner->arena);
        if (!common)
            return refuse(binder, written[i]->where, "CASE cannot give both %s and %s",
                          type_show(type).text, type_show(next).text);
        type = common;
    }
    for (size_t i = 0; i < args.count; i++)
        if (i % 2 == 1 || i + 1 == args.count)
            args.items[i] = expr_cast(planner, args.items[i], type);
    *out = expr_make(planner,
                     (Expr){.kind = EXPR_CASE, .type = type, .where = ast->where, .args = args});
    return true;
}

static const Type *in_local_zone(Binder *binder, const Type *type)
{
    if (type->kind != TYPE_TIMESTAMP_TZ)
        return type;
    Type *zoned = ARENA_NEW(binder->planner->arena, Type);
    *zoned = (Type){.kind = TYPE_TIMESTAMP_TZ, .zone = binder->planner->runtime->zone};
    return zoned;
}

bool cast_as_written(Binder *binder, const Type *to, Location where, const Expr **expr)
{
    const Expr *arg = *expr;
    if (!cast_is_allowed(arg->type, to))
        return refuse(binder, where, "cannot cast %s to %s", type_show(arg->type).text,
                      type_show(to).text);
    bool is_literal = arg->kind == EXPR_CONSTANT && !arg->computed;
    bool to_real = to->kind == TYPE_DOUBLE || to->kind == TYPE_FLOAT;
    if (to_real && arg->type->kind == TYPE_DECIMAL && !is_literal)
        TRY(bind_function(binder, "cast_double", EXPRS(binder->planner, arg), where, &arg));
    *expr = expr_cast(binder->planner, arg, in_local_zone(binder, to));
    return true;
}

static bool bind_node(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out)
{
    switch (ast->kind) {
    case AST_LITERAL:
        *out = expr_constant(binder->planner, in_local_zone(binder, ast->type), ast->value);
        return true;
    case AST_NAME:
    case AST_FIELD:
        return bind_name(binder, scope, ast, out);
    case AST_STAR:
        return refuse(binder, ast->where, "* cannot be used here");
    case AST_CALL:
        return bind_call(binder, scope, ast, out);
    case AST_NOT:
        return ast->args.items[0]->kind == AST_BETWEEN
                   ? bind_operator(binder, scope, ast->args.items[0], "not between", out)
                   : bind_logic(binder, scope, ast, out);
    case AST_AND:
    case AST_OR:
        return bind_logic(binder, scope, ast, out);
    case AST_CASE:
    case AST_SIMPLE_CASE:
        return bind_case(binder, scope, ast, out);
    case AST_CAST:
        return bind_part(binder, scope, ast->args.items[0], out) &&
               cast_as_written(binder, ast->type, ast->where, out);
    case AST_BETWEEN:
        return bind_operator(binder, scope, ast, "between", out);
    case AST_IN:
        return ast_is_row(ast->args.items[0]) ? bind_row_in_list(binder, scope, ast, out)
                                              : bind_operator(binder, scope, ast, "in", out);
    case AST_IN_QUERY:
    case AST_EXISTS:
    case AST_SUBQUERY:
        break;
    }
    return bind_subquery(binder, scope, ast, out);
}

/* What is written as a GROUP BY key is that key, even where an alias has taken one of its names. */
static const Expr *written_as_key(Binder *binder, const Scope *scope, const AstExpr *ast)
{
    const Grouping *grouping = scope->grouping;
    if (!grouping || scope->aliases == ALIASES_FIRST || ast->kind == AST_NAME ||
        ast->kind == AST_LITERAL)
        return NULL;
    for (size_t i = 0; i < grouping->written.count; i++)
        if (grouping->keys.items[i]->kind != EXPR_CONSTANT &&
            ast_expr_equal(grouping->written.items[i], ast))
            return expr_column(binder->planner, grouping->key_columns.items[i]);
    return NULL;
}

bool bind_part(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out)
{
    *out = written_as_key(binder, scope, ast);
    if (*out)
        return true;
    TRY(binder_enter(binder, ast->where));
    TRY(bind_node(binder, scope, ast, out));
    binder->depth--;
    return (*out)->size <= LIMIT_EXPRESSION_PARTS ||
           refuse(binder, ast->where, "an expression can have at most %d parts",
                  LIMIT_EXPRESSION_PARTS);
}

bool bind_expr(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out)
{
    return bind_part(binder, scope, ast, out) && regroup(binder, scope, out);
}

bool bind_condition(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out)
{
    return bind_expr(binder, scope, ast, out) && as_condition(binder, out, false, ast->where);
}
