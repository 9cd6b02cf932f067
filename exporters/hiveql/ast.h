/* ast.h: the syntax tree of a query. It lives in the arena that it was parsed into.
 *
 * Names are in lower case, without their backquotes. An absent part is NULL or empty. No tree is
 * taller than LIMIT_TREE_HEIGHT, so a walk may recurse; chains of AND, OR, || and one kind of set
 * operation are single nodes. */
#pragma once

#include "base/error.h"
#include "base/value.h"

typedef struct AstExpr AstExpr;
typedef struct AstQuery AstQuery;
typedef struct AstFrom AstFrom;
typedef ARRAY(AstExpr *) AstExprs;

typedef enum AstNulls { AST_NULLS_DEFAULT, AST_NULLS_FIRST, AST_NULLS_LAST } AstNulls;

typedef struct AstOrder {
    AstExpr *expr;
    bool descending;
    AstNulls nulls;
} AstOrder;

typedef ARRAY(AstOrder) AstOrders;

typedef enum AstFrameKind { AST_FRAME_DEFAULT, AST_FRAME_ROWS, AST_FRAME_RANGE } AstFrameKind;

typedef enum AstBoundKind {
    AST_BOUND_UNBOUNDED_PRECEDING,
    AST_BOUND_PRECEDING,
    AST_BOUND_CURRENT_ROW,
    AST_BOUND_FOLLOWING,
    AST_BOUND_UNBOUNDED_FOLLOWING,
} AstBoundKind;

typedef struct AstBound {
    AstBoundKind kind;
    int64_t offset; /* Not negative. */
} AstBound;

/* The parser has already filled in whatever came from a WINDOW clause. */
typedef struct AstWindow {
    Location where;
    AstExprs partition_by;
    AstOrders order_by;
    AstFrameKind frame;
    AstBound start, end; /* Unless the frame is the default; `start` is never after `end`. */
} AstWindow;

typedef enum AstExprKind {
    AST_LITERAL, /* `type` and `value`. A minus sign before a number is part of it. */
    AST_NAME,    /* `name` */
    AST_FIELD,   /* args[0].name: t.column, a struct's member, or run.date. */
    AST_STAR,    /* *, or name.* if `name` is set. In a select list, or a call's argument. */
    /* name(args). Operators are calls of these names, with `is_operator` set:
     *     + - * / % div & | ^ ~ = <=> != < <= > >= like rlike    (== is =, <> is !=)
     *     negative (-x), concat (a || b || c), index (a[b]), isnull, isnotnull,
     *     istrue, isnottrue, isfalse, isnotfalse, struct (the row (a, b))
     * Special syntax becomes a plain call: current_date, EXTRACT(year FROM x) is year(x),
     * TRIM(LEADING a FROM b) is ltrim(b, a), FLOOR(x TO day) is floor_day(x), and INTERVAL (n) DAY
     * is n * INTERVAL '1' DAY. Every negated form, such as NOT IN, is an AST_NOT above the plain.
     */
    AST_CALL,
    AST_AND,         /* Two or more args. */
    AST_OR,          /* Two or more args. */
    AST_NOT,         /* args[0] */
    AST_CASE,        /* condition, result, condition, result..., otherwise (a NULL if absent) */
    AST_SIMPLE_CASE, /* operand, value, result, value, result..., otherwise */
    AST_CAST,        /* args[0] AS `type` */
    AST_BETWEEN,     /* args[0] BETWEEN args[1] AND args[2] */
    AST_IN,          /* args[0] IN (args[1], args[2]...) */
    AST_IN_QUERY,    /* args[0] IN (query), or if `name` is a comparison, that with ANY. */
    AST_EXISTS,      /* EXISTS (query) */
    AST_SUBQUERY,    /* (query), as a scalar */
} AstExprKind;

struct AstExpr {
    AstExprKind kind;
    Location where;
    const char *name;
    AstExprs args;
    const Type *type; /* A TIMESTAMP_TZ here has no zone: it means the runtime's. */
    Value value;
    AstQuery *query;
    bool is_operator;
    bool distinct;     /* count(DISTINCT a, b) */
    bool ignore_nulls; /* first_value(a) IGNORE NULLS */
    AstWindow *window; /* OVER */
    uint32_t height;
};

typedef struct AstTableName {
    Location where;
    const char *database; /* Or NULL, for the current one. */
    const char *name;
} AstTableName;

typedef enum AstJoinKind {
    AST_JOIN_INNER, /* Also CROSS JOIN and a comma, which have no condition. */
    AST_JOIN_LEFT,
    AST_JOIN_RIGHT,
    AST_JOIN_FULL,
    AST_JOIN_SEMI,
    AST_JOIN_ANTI,
} AstJoinKind;

typedef enum AstFromKind {
    AST_FROM_TABLE,   /* `table`: a table, a view or a name from WITH. */
    AST_FROM_QUERY,   /* (`query`) */
    AST_FROM_JOIN,    /* `left` JOIN `right` ON `condition`, or USING (`columns`) */
    AST_FROM_LATERAL, /* `left` LATERAL VIEW [OUTER] `call` `alias` AS `columns` */
} AstFromKind;

struct AstFrom {
    AstFromKind kind;
    Location where;
    const char *alias;
    Names columns; /* Those that follow an alias, or USING's. */
    AstTableName table;
    AstQuery *query;
    AstFrom *left, *right;
    AstJoinKind join;
    AstExpr *condition;
    AstExpr *call;
    bool outer, natural;
};

typedef struct AstItem {
    AstExpr *expr;
    const char *alias;
    Names aliases; /* Instead of `alias`, for posexplode(a) AS (i, x). */
} AstItem;

/* Bit i is set if group_by.items[i] is in the set. With any sets there are at most 64 keys. */
typedef ARRAY(uint64_t) AstGroupingSets;

typedef struct AstSelect {
    bool distinct;
    ARRAY(AstItem) items;
    AstFrom *from;
    AstExpr *filter; /* WHERE */
    AstExprs group_by;
    AstGroupingSets grouping_sets; /* ROLLUP and CUBE are spelt out. Empty for a plain GROUP BY. */
    AstExpr *having;
    AstExpr *qualify;
} AstSelect;

typedef struct AstWith {
    Location where;
    const char *name;
    Names columns;
    AstQuery *query;
} AstWith;

typedef ARRAY(AstWith) AstWiths;

typedef enum AstQueryKind {
    AST_QUERY_SELECT, /* `select` */
    AST_QUERY_VALUES, /* `rows`, all of one length; `row_names` if the first row has aliases. */
    AST_QUERY_NESTED, /* inputs[0], in brackets, when both have a WITH, an order or a limit. */
    AST_QUERY_UNION,  /* Two or more `inputs`, from left to right, as are the next two. */
    AST_QUERY_INTERSECT,
    AST_QUERY_EXCEPT,
} AstQueryKind;

struct AstQuery {
    AstQueryKind kind;
    Location where;
    AstWiths with;
    AstSelect select;
    ARRAY(AstExprs) rows;
    Names row_names;
    ARRAY(AstQuery *) inputs;
    bool all; /* UNION ALL */
    AstOrders order_by;
    AstOrders sort_by; /* CLUSTER BY fills this and the next. Neither goes with `order_by`. */
    AstExprs distribute_by;
    bool has_limit;
    uint64_t limit, offset;
};

/* CREATE TEMPORARY MACRO. A script's macros are a list, from the newest. */
typedef struct AstMacro {
    const char *name;
    Schema parameters;
    const AstExpr *body;            /* NULL for DROP, which hides earlier ones of the name. */
    const struct AstMacro *earlier; /* Those that its body can call. */
} AstMacro;

bool ast_is_row(const AstExpr *expr); /* (a, b) */
/* Whether two expressions are written alike. Subqueries and windows are alike only if the same. */
bool ast_expr_equal(const AstExpr *a, const AstExpr *b);
