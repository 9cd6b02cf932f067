/* planner.h: makes and rewrites expressions and plan nodes, for bind/ and optimise/. Everything
 * lives in the planner's arena, and columns are referred to by id. */
#pragma once

#include "engine/plan.h"

typedef struct Planner {
    Arena *arena;
    Runtime *runtime;
    size_t column_count; /* The next id. */
    size_t node_count;
} Planner;

/* Expressions. Whatever has only constant arguments is folded, unless it fails: the error then
 * comes when a row reaches it, if one does. */

const Expr *expr_constant(Planner *planner, const Type *type, Value value);
const Expr *expr_boolean(Planner *planner, bool flag);
const Expr *expr_bigint(Planner *planner, int64_t value);
const Expr *expr_column(Planner *planner, PlanColumn column);
const Expr *expr_make(Planner *planner, Expr expr);
Exprs exprs_of(Planner *planner, const Expr *const *items, size_t count);
#define EXPRS(planner, ...)                                                                        \
    exprs_of(planner, (const Expr *[]){__VA_ARGS__},                                               \
             sizeof((const Expr *[]){__VA_ARGS__}) / sizeof(const Expr *))

const Expr *expr_cast(Planner *planner, const Expr *expr, const Type *to);
/* `purpose` starts the message for a value that does not fit. */
const Expr *expr_cast_checked(Planner *planner, const Expr *expr, const Type *to,
                              const char *purpose, Location where);
const Expr *expr_logic(Planner *planner, ExprKind kind, Exprs args); /* AND or OR, of any number. */
const Expr *expr_if(Planner *planner, const Expr *condition, const Expr *then,
                    const Expr *otherwise);
const Expr *expr_or_else(Planner *planner, const Expr *expr, Value fallback);
const Expr *expr_lenient(Planner *planner, const Expr *condition); /* Itself, if it cannot fail. */

/* Appends the parts of an AND. NULL and TRUE have none. */
void expr_split(Planner *planner, const Expr *condition, Exprs *conjuncts);
const Expr *expr_conjoin(Planner *planner, Exprs conjuncts); /* NULL if there are none. */

bool expr_equal(const Expr *a, const Expr *b);
size_t exprs_find(const Exprs *exprs, const Expr *wanted); /* The first equal, or STR_NOT_FOUND. */
bool expr_is_call(const Expr *expr, const char *name);
bool expr_is_true(const Expr *expr);
bool expr_can_fail(const Expr *expr);

/* The first column reference, from the left, that passes `test`; or NULL. */
typedef bool ColumnTest(const Expr *column, const void *context);
const Expr *expr_find_column(const Expr *expr, ColumnTest *test, const void *context);
const Expr *expr_column_in(const Expr *expr, const PlanColumns *columns);
const Expr *expr_column_outside(const Expr *expr, const PlanColumns *columns);

/* From the top down, puts what `replace` gives in place of each part; NULL means to go on down. */
typedef const Expr *Replace(Planner *planner, const Expr *expr, const void *context);
const Expr *expr_rewrite(Planner *planner, const Expr *expr, Replace *replace, const void *context);
/* With exprs[i] in place of columns[i]. */
const Expr *expr_inline(Planner *planner, const Expr *expr, const PlanColumns *columns,
                        const Exprs *exprs);
/* The reverse: with columns[i] in place of each part that equals exprs[i]. */
const Expr *expr_outline(Planner *planner, const Expr *expr, const Exprs *exprs,
                         const PlanColumns *columns);

/* An = or <=> whose sides are cast so that equal values are held alike, as hashing needs. */
typedef struct Equality {
    const Expr *sides[2];
    bool nulls_match;
    bool adds_nulls; /* A value too wide to equal any on the other side is cast to NULL. */
} Equality;

/* Whether `expr` is an equality with only columns of `first` on one side, which becomes sides[0],
 * and none of them on the other. */
bool expr_as_equality(Planner *planner, const Expr *expr, const PlanColumns *first, Equality *out);

/* Plans. Until columns are pruned, a node that carries columns carries them all. */

PlanColumn column_new(Planner *planner, const char *name, const Type *type);
PlanColumn column_for(Planner *planner, const char *name, const Expr *expr);
size_t columns_find(const PlanColumns *columns, size_t id); /* Or STR_NOT_FOUND. */
Exprs columns_as_exprs(Planner *planner, const PlanColumns *columns);

Plan *plan_new(Planner *planner, PlanKind kind, Plan *input); /* `input` may be NULL. */
void plan_add_input(Planner *planner, Plan *plan, Plan *input);
/* Brings the columns of a node that carries its inputs' up to date with them. */
Plan *plan_refresh(Planner *planner, Plan *plan);
Plan *plan_filter(Planner *planner, Plan *input, const Expr *condition); /* Which may be NULL. */
Plan *plan_project(Planner *planner, Plan *input, Exprs exprs, PlanColumns columns);
Plan *plan_limit(Planner *planner, Plan *input, uint64_t offset, uint64_t count);
Plan *plan_join(Planner *planner, JoinKind kind, Plan *left, Plan *right, const Expr *condition);
/* Groups by `keys`, which are columns of the input, and gives them new ids. */
Plan *plan_group(Planner *planner, Plan *input, const PlanColumns *keys);
void plan_add_key(Planner *planner, Plan *aggregate, PlanColumn key);

/* With the same ids, so the copy must stand under a node that gives its columns new ones. */
Plan *plan_copy(Planner *planner, const Plan *plan);

/* How many rows a limit takes from its input. */
static inline uint64_t limit_end(LimitPlan limit)
{
    return limit.count + MIN(limit.offset, NO_LIMIT - limit.count);
}

/* The keys and arguments that a node needs computed beside its input's columns. */
typedef struct Extension {
    Plan *input;
    Exprs exprs;
    PlanColumns columns;
} Extension;

PlanColumn extension_add(Planner *planner, Extension *extension, const Expr *expr);
Plan *extension_apply(Planner *planner, const Extension *extension);
