/* A call of a macro is its body, over the arguments cast to its parameters' types. */
#include "engine/bind/binder.h"

const AstMacro *find_macro(const Binder *binder, const AstExpr *call)
{
    for (const AstMacro *macro = binder->macros; macro && !call->is_operator;
         macro = macro->earlier)
        if (strcmp(macro->name, call->name) == 0)
            return macro->body ? macro : NULL;
    return NULL;
}

/* In the body a constant argument is no literal, which would count by its own digits. */
static const Expr *as_computed(Planner *planner, const Expr *expr)
{
    Expr *copy = ARENA_NEW(planner->arena, Expr);
    *copy = *expr;
    copy->computed = expr->kind == EXPR_CONSTANT;
    return copy;
}

bool bind_macro(Binder *binder, Scope *scope, const AstExpr *call, const AstMacro *macro,
                const Expr **out)
{
    const Schema *parameters = &macro->parameters;
    Exprs args;
    TRY(bind_arguments(binder, scope, call, &args));
    if (args.count != parameters->count || call->distinct || call->ignore_nulls)
        return refuse(binder, call->where, "macro \"%s\" takes %zu plain argument%s", macro->name,
                      parameters->count, parameters->count == 1 ? "" : "s");
    Scope body = {.clause = "a macro", .bars_subqueries = true};
    for (size_t i = 0; i < args.count; i++) {
        TRY(cast_as_written(binder, parameters->items[i].type, call->where, &args.items[i]) &&
            compute_once(binder, scope, &args.items[i]));
        ARRAY_PUSH(binder->planner->arena, &body.columns,
                   (NamedColumn){.name = parameters->items[i].name,
                                 .expr = as_computed(binder->planner, args.items[i])});
    }
    const AstMacro *macros = binder->macros;
    binder->macros = macro->earlier;
    TRY(bind_part(binder, &body, macro->body, out));
    binder->macros = macros;
    return true;
}
