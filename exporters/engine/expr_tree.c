#include "engine/planner.h"

static const Expr *keep(Planner *planner, Expr expr)
{
    Expr *kept = ARENA_UNINIT(planner->arena, Expr, 1);
    *kept = expr;
    return kept;
}

const Expr *expr_constant(Planner *planner, const Type *type, Value value)
{
    return keep(planner, (Expr){.kind = EXPR_CONSTANT, .type = type, .value = value, .size = 1});
}

const Expr *expr_boolean(Planner *planner, bool flag)
{
    return expr_constant(planner, type_of(TYPE_BOOLEAN), (Value){.flag = flag});
}

const Expr *expr_bigint(Planner *planner, int64_t value)
{
    return expr_constant(planner, type_of(TYPE_BIGINT), (Value){.integer = value});
}

const Expr *expr_column(Planner *planner, PlanColumn column)
{
    return keep(planner, (Expr){.kind = EXPR_COLUMN,
                                .type = column.type,
                                .column = column.id,
                                .name = column.name,
                                .timely = column.timely,
                                .size = 1});
}

Exprs exprs_of(Planner *planner, const Expr *const *items, size_t count)
{
    Exprs exprs = {ARENA_UNINIT(planner->arena, const Expr *, count), count, count};
    for (size_t i = 0; i < count; i++)
        exprs.items[i] = items[i];
    return exprs;
}

static bool is_flag(const Expr *expr, bool flag)
{
    return expr->kind == EXPR_CONSTANT && !expr->value.is_null && expr->value.flag == flag;
}

bool expr_is_true(const Expr *expr)
{
    return is_flag(expr, true);
}

/* Flattens, and drops the constants that change nothing. */
static void simplify_logic(Planner *planner, Expr *expr)
{
    bool decisive = expr->kind == EXPR_OR, timely = expr->timely;
    Exprs args = {0};
    for (size_t i = 0; i < expr->args.count; i++) {
        const Expr *arg = expr->args.items[i];
        if (is_flag(arg, decisive)) {
            args = EXPRS(planner, arg);
            break;
        }
        if (arg->kind == expr->kind)
            for (size_t j = 0; j < arg->args.count; j++)
                ARRAY_PUSH(planner->arena, &args, arg->args.items[j]);
        else if (!is_flag(arg, !decisive))
            ARRAY_PUSH(planner->arena, &args, arg);
    }
    expr->args = args;
    if (args.count <= 1)
        *expr = args.count ? *args.items[0] : *expr_boolean(planner, !decisive);
    expr->timely = timely;
}

static bool keeps_literal(const Expr *expr)
{
    return expr->kind == EXPR_CAST || expr_is_call(expr, "negative");
}

static void fold(Planner *planner, Expr *expr)
{
    if (expr->random || expr->kind == EXPR_COLUMN || expr->kind == EXPR_CONSTANT)
        return;
    for (size_t i = 0; i < expr->args.count; i++)
        if (expr->args.items[i]->kind != EXPR_CONSTANT)
            return;
    Worker worker = {.scratch = planner->arena, .runtime = planner->runtime};
    Vector result;
    Error ignored;
    if (expr_evaluate(expr, &(Batch){.rows = 1}, &worker, &result, &ignored))
        *expr = (Expr){.kind = EXPR_CONSTANT,
                       .type = expr->type,
                       .where = expr->where,
                       .value = vector_get(&result, 0),
                       .computed = !keeps_literal(expr) || expr->args.items[0]->computed,
                       .timely = expr->timely,
                       .size = 1};
}

const Expr *expr_make(Planner *planner, Expr expr)
{
    unsigned flags = expr.kind == EXPR_CALL ? expr.call->function->flags : 0;
    expr.random = flags & FUNCTION_RANDOM;
    expr.timely |= (flags & FUNCTION_CURRENT_TIME) != 0;
    expr.size = 1;
    for (size_t i = 0; i < expr.args.count; i++) {
        expr.random |= expr.args.items[i]->random;
        expr.timely |= expr.args.items[i]->timely;
        expr.size += expr.args.items[i]->size;
    }
    if (expr.kind == EXPR_AND || expr.kind == EXPR_OR)
        simplify_logic(planner, &expr);
    fold(planner, &expr);
    return keep(planner, expr);
}

const Expr *expr_cast(Planner *planner, const Expr *expr, const Type *to)
{
    if (type_equal(expr->type, to))
        return expr;
    return expr_make(planner, (Expr){.kind = EXPR_CAST, .type = to, .args = EXPRS(planner, expr)});
}

const Expr *expr_cast_checked(Planner *planner, const Expr *expr, const Type *to,
                              const char *purpose, Location where)
{
    if (type_equal(expr->type, to) || planner->runtime->bad_records == BAD_RECORDS_HIVE)
        return expr_cast(planner, expr, to);
    return expr_make(planner, (Expr){.kind = EXPR_CHECKED_CAST,
                                     .type = to,
                                     .where = where,
                                     .name = purpose,
                                     .args = EXPRS(planner, expr)});
}

const Expr *expr_logic(Planner *planner, ExprKind kind, Exprs args)
{
    return expr_make(planner, (Expr){.kind = kind, .type = type_of(TYPE_BOOLEAN), .args = args});
}

const Expr *expr_if(Planner *planner, const Expr *condition, const Expr *then,
                    const Expr *otherwise)
{
    if (expr_is_true(condition))
        return then;
    Exprs args = EXPRS(planner, condition, then, otherwise);
    return expr_make(planner, (Expr){.kind = EXPR_CASE, .type = then->type, .args = args});
}

const Expr *expr_or_else(Planner *planner, const Expr *expr, Value fallback)
{
    if (fallback.is_null)
        return expr;
    const Expr *constant = expr_constant(planner, expr->type, fallback);
    Exprs args = EXPRS(planner, expr, constant);
    return expr_make(planner, (Expr){.kind = EXPR_COALESCE, .type = expr->type, .args = args});
}

const Expr *expr_lenient(Planner *planner, const Expr *condition)
{
    if (!expr_can_fail(condition))
        return condition;
    Exprs args = EXPRS(planner, condition);
    return expr_make(planner, (Expr){.kind = EXPR_LENIENT, .type = condition->type, .args = args});
}

void expr_split(Planner *planner, const Expr *condition, Exprs *conjuncts)
{
    if (!condition || expr_is_true(condition))
        return;
    if (condition->kind != EXPR_AND)
        ARRAY_PUSH(planner->arena, conjuncts, condition);
    else
        for (size_t i = 0; i < condition->args.count; i++)
            ARRAY_PUSH(planner->arena, conjuncts, condition->args.items[i]);
}

const Expr *expr_conjoin(Planner *planner, Exprs conjuncts)
{
    if (conjuncts.count == 0)
        return NULL;
    const Expr *all = expr_logic(planner, EXPR_AND, conjuncts);
    return expr_is_true(all) ? NULL : all;
}

static bool values_alike(const Type *type, Value a, Value b)
{
    if (value_compare(type, a, b) != 0)
        return false;
    return a.is_null || type_layout(type) != LAYOUT_REAL ||
           !__builtin_signbit(a.real) == !__builtin_signbit(b.real);
}

bool expr_equal(const Expr *a, const Expr *b)
{
    if (a == b)
        return true;
    if (a->kind != b->kind || a->random || a->column != b->column ||
        a->args.count != b->args.count || !type_equal(a->type, b->type))
        return false;
    if (a->kind == EXPR_CONSTANT)
        return values_alike(a->type, a->value, b->value);
    if (a->kind == EXPR_CALL && a->call->function != b->call->function)
        return false;
    for (size_t i = 0; i < a->args.count; i++)
        if (!expr_equal(a->args.items[i], b->args.items[i]))
            return false;
    return true;
}

size_t exprs_find(const Exprs *exprs, const Expr *wanted)
{
    for (size_t i = 0; i < exprs->count; i++)
        if (expr_equal(wanted, exprs->items[i]))
            return i;
    return STR_NOT_FOUND;
}

bool expr_is_call(const Expr *expr, const char *name)
{
    return expr->kind == EXPR_CALL && strcmp(expr->call->function->name, name) == 0;
}

bool expr_can_fail(const Expr *expr)
{
    if (expr->kind == EXPR_LENIENT)
        return false;
    if (expr->kind == EXPR_CHECKED_CAST ||
        (expr->kind == EXPR_CALL && (expr->call->function->flags & FUNCTION_CAN_FAIL)))
        return true;
    for (size_t i = 0; i < expr->args.count; i++)
        if (expr_can_fail(expr->args.items[i]))
            return true;
    return false;
}

const Expr *expr_find_column(const Expr *expr, ColumnTest *test, const void *context)
{
    if (expr->kind == EXPR_COLUMN)
        return test(expr, context) ? expr : NULL;
    const Expr *found = NULL;
    for (size_t i = 0; i < expr->args.count && !found; i++)
        found = expr_find_column(expr->args.items[i], test, context);
    return found;
}

static bool is_among(const Expr *column, const void *columns)
{
    return columns_find(columns, column->column) != STR_NOT_FOUND;
}

static bool is_not_among(const Expr *column, const void *columns)
{
    return !is_among(column, columns);
}

const Expr *expr_column_in(const Expr *expr, const PlanColumns *columns)
{
    return expr_find_column(expr, is_among, columns);
}

const Expr *expr_column_outside(const Expr *expr, const PlanColumns *columns)
{
    return expr_find_column(expr, is_not_among, columns);
}

const Expr *expr_rewrite(Planner *planner, const Expr *expr, Replace *replace, const void *context)
{
    const Expr *replacement = replace(planner, expr, context);
    if (replacement)
        return replacement;
    Expr copy = *expr;
    for (size_t i = 0; i < expr->args.count; i++) {
        const Expr *arg = expr_rewrite(planner, expr->args.items[i], replace, context);
        if (arg == expr->args.items[i])
            continue;
        if (copy.args.items == expr->args.items)
            copy.args = exprs_of(planner, expr->args.items, expr->args.count);
        copy.args.items[i] = arg;
    }
    return copy.args.items == expr->args.items ? expr : expr_make(planner, copy);
}

typedef struct Definitions {
    const PlanColumns *columns;
    const Exprs *exprs;
} Definitions;

static const Expr *definition_of(UNUSED Planner *planner, const Expr *expr, const void *context)
{
    const Definitions *definitions = context;
    if (expr->kind != EXPR_COLUMN)
        return NULL;
    size_t at = columns_find(definitions->columns, expr->column);
    return at == STR_NOT_FOUND ? NULL : definitions->exprs->items[at];
}

const Expr *expr_inline(Planner *planner, const Expr *expr, const PlanColumns *columns,
                        const Exprs *exprs)
{
    return expr_rewrite(planner, expr, definition_of, &(Definitions){columns, exprs});
}

static const Expr *column_defined_as(Planner *planner, const Expr *expr, const void *context)
{
    const Definitions *definitions = context;
    size_t at = expr->kind == EXPR_CONSTANT ? STR_NOT_FOUND : exprs_find(definitions->exprs, expr);
    return at == STR_NOT_FOUND ? NULL : expr_column(planner, definitions->columns->items[at]);
}

const Expr *expr_outline(Planner *planner, const Expr *expr, const Exprs *exprs,
                         const PlanColumns *columns)
{
    return expr_rewrite(planner, expr, column_defined_as, &(Definitions){columns, exprs});
}

static bool held_alike(const Type *a, const Type *b)
{
    if (type_is_integer(a) || type_is_string(a))
        return type_is_integer(a) == type_is_integer(b) && type_is_string(a) == type_is_string(b) &&
               (a->kind == TYPE_CHAR) == (b->kind == TYPE_CHAR);
    return a->kind == TYPE_DECIMAL ? b->kind == TYPE_DECIMAL && a->scale == b->scale
                                   : type_equal(a, b);
}

/* `types` are those in which the call compares. Only two decimals can differ, in their scale. */
static bool cast_sides(Planner *planner, const Type *const types[2], Equality *equality)
{
    const Expr **sides = equality->sides;
    if (held_alike(sides[0]->type, sides[1]->type))
        return true;
    for (size_t i = 0; i < 2; i++)
        sides[i] = expr_cast(planner, sides[i], types[i]);
    if (held_alike(types[0], types[1]))
        return true;
    int scale = MAX(types[0]->scale, types[1]->scale);
    const Type *finest = type_decimal(planner->arena, DECIMAL_MAX_PRECISION, scale);
    for (size_t i = 0; i < 2; i++)
        sides[i] = expr_cast(planner, sides[i], finest);
    equality->adds_nulls = true;
    return !equality->nulls_match;
}

bool expr_as_equality(Planner *planner, const Expr *expr, const PlanColumns *first, Equality *out)
{
    bool nulls_match = expr_is_call(expr, "<=>");
    if (!nulls_match && !expr_is_call(expr, "="))
        return false;
    for (size_t i = 0; i < 2; i++) {
        const Expr *near = expr->args.items[i], *far = expr->args.items[1 - i];
        if (expr_column_outside(near, first) || expr_column_in(far, first))
            continue;
        *out = (Equality){{near, far}, nulls_match};
        const Type *types[] = {expr->call->args[i].type, expr->call->args[1 - i].type};
        return cast_sides(planner, types, out);
    }
    return false;
}
