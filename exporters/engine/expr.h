/* expr.h: expressions whose names and types are settled, and their evaluation a batch at a time.
 * An Expr is immutable and lives in its query's arena, so trees share parts and threads share
 * trees.
 */
#pragma once

#include "base/pipeline.h"
#include "engine/functions/function.h"

typedef enum ExprKind {
    EXPR_CONSTANT,
    EXPR_COLUMN,
    EXPR_CALL,         /* Also every operator and subscript. */
    EXPR_CAST,         /* What cannot be converted becomes NULL. */
    EXPR_CHECKED_CAST, /* What would be lost or damaged stops the run. */
    /* The rest evaluate an argument only on the rows that reach it, so an overflow in a branch that
     * is not taken stops nothing. */
    EXPR_AND,
    EXPR_OR,
    EXPR_CASE, /* Condition, result, condition, result..., and last the result for ELSE. */
    EXPR_COALESCE,
    /* An early copy of a condition that is asked again later: true wherever it would fail. */
    EXPR_LENIENT,
} ExprKind;

typedef struct Expr Expr;
typedef ARRAY(const Expr *) Exprs;

struct Expr {
    ExprKind kind;
    const Type *type;
    Location where; /* In the query, for errors. */
    Exprs args;
    Value value;               /* CONSTANT */
    size_t column;             /* COLUMN: a position in the batch (but see plan.h). */
    const char *name;          /* Of a COLUMN or CALL; what a CHECKED_CAST is for. */
    const BoundFunction *call; /* CALL */
    bool computed;             /* As in Argument. */
    bool timely;               /* Depends on the time of the run, even if folded to a constant. */
    bool random;               /* May differ for the same row, so must not be moved or repeated. */
    size_t size;               /* The number of nodes, with shared parts counted each time. */
};

/* Results live in worker->scratch or borrow from `batch`. A bare column is handed on as it is, and
 * so may be printed; columns that kernels need are decoded once for the whole call. */
MUST_USE bool exprs_evaluate(const Exprs *exprs, const Batch *batch, Worker *worker, Batch *out,
                             Error *err);
/* One expression, whose result is never printed. */
MUST_USE bool expr_evaluate(const Expr *expr, const Batch *batch, Worker *worker, Vector *out,
                            Error *err);

/* The rows for which `condition` is true. */
MUST_USE bool expr_select(const Expr *condition, const Batch *batch, Worker *worker, Selection *out,
                          Error *err);

/* Whether a call is best given this argument as values, not printed. */
bool expr_decodes_argument(const Expr *expr, size_t index);
