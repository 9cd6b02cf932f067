#include "hiveql/ast.h"

bool ast_expr_equal(const AstExpr *a, const AstExpr *b)
{
    if (a->kind != b->kind || a->args.count != b->args.count || a->query != b->query ||
        a->window != b->window || a->distinct != b->distinct || a->ignore_nulls != b->ignore_nulls)
        return false;
    if (a->name && b->name ? strcmp(a->name, b->name) != 0 : a->name != b->name)
        return false;
    if (a->type && !type_equal(a->type, b->type))
        return false;
    if (a->kind == AST_LITERAL)
        return value_compare(a->type, a->value, b->value) == 0;
    for (size_t i = 0; i < a->args.count; i++)
        TRY(ast_expr_equal(a->args.items[i], b->args.items[i]));
    return true;
}

bool ast_is_row(const AstExpr *expr)
{
    return expr->is_operator && strcmp(expr->name, "struct") == 0;
}
