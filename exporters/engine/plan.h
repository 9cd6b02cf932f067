/* plan.h: a query as a tree of nodes, each of which opens as one Source.
 *
 *     syntax tree -> bind/ -> optimise/ -> positions -> open: streaming/ and operators/
 *
 * While a plan is bound and optimised, a column is referred to by its id, which is unique in the
 * query and so survives being moved. The last step turns every reference into a position in the
 * node's input, and that is all an operator ever sees. Keys and arguments are always plain columns,
 * computed and cast by a projection below. Any input vector may be printed (base/vector.h). */
#pragma once

#include "engine/expr.h"
#include "engine/functions/function.h"
#include "tables/table.h"

typedef struct Plan Plan;

typedef struct PlanColumn {
    size_t id;
    const char *name;
    const Type *type;
    bool timely; /* As in Expr. */
} PlanColumn;

typedef ARRAY(PlanColumn) PlanColumns;
typedef ARRAY(size_t) ColumnRefs;

typedef struct SortKey {
    size_t column;
    bool descending;
    bool nulls_first; /* Where they come in the output, whatever the direction. */
} SortKey;

typedef ARRAY(SortKey) SortKeys;

/* A call of an aggregate, window or table function: see set_call_resolve(). */
typedef struct SetCall {
    const Function *entry; /* From function_find(). */
    Location where;
    bool distinct, ignore_nulls;
    bool timely;             /* As in Expr. */
    size_t arg_count;        /* 0 for count(*). */
    const Type **arg_types;  /* Resolving may replace these; the binder then casts. */
    const Value **constants; /* For each argument its value, or NULL if it is not a constant. */
    size_t *args;            /* The input's columns. Constants are there too. */
    /* Set by resolving: */
    bool windowed;
    const void *function; /* The operators' own. */
    const Type *type;     /* Of an aggregate or window function. */
    Value of_no_rows;     /* What an aggregate gives for no rows: 0, NULL or an empty array. */
    Schema generated;     /* A table function's columns, under Hive's default names. */
} SetCall;

typedef ARRAY(SetCall) SetCalls;

/* Gives the keys, then the calls, then, if there are grouping sets, the row's set as a BIGINT. With
 * no keys and no sets there is exactly one row, as there is for a set that leaves out every key. */
typedef struct AggregatePlan {
    ColumnRefs keys; /* Of any type; NULLs are equal. */
    SetCalls calls;  /* None for DISTINCT. */
    /* Hive's GROUPING__ID of each set: bit (keys.count - 1 - i) is set if key i is left out, and so
     * is NULL. Empty for a plain GROUP BY. A set may come twice. */
    ARRAY(uint64_t) sets;
} AggregatePlan;

/* A pair of rows matches if all its keys are equal and the residual is true. */
typedef enum JoinKind {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI,   /* Each left row that has a match, once. */
    JOIN_ANTI,   /* Each left row that has none. */
    JOIN_SINGLE, /* LEFT, but a second match is an ERROR_DATA at `where`: a scalar subquery. */
    /* Each left row once, adding a BOOLEAN: true if it has a match; else NULL if the residual was
     * NULL for some right row with equal keys; else false. */
    JOIN_MARK,
} JoinKind;

/* Whether it gives pairs of rows, and not each left row at most once. */
static inline bool join_gives_pairs(JoinKind kind)
{
    return kind != JOIN_SEMI && kind != JOIN_ANTI && kind != JOIN_MARK;
}

typedef struct JoinKey {
    size_t left, right; /* Each in its own input. They have one layout and scale. */
    bool nulls_match;   /* <=> */
} JoinKey;

/* inputs[1], the right, is the side to hold in memory: the optimiser swaps the sides where it knows
 * the left to be smaller. `carried` and `residual` count the left's columns and then the right's.
 */
typedef struct JoinPlan {
    JoinKind kind;
    ARRAY(JoinKey) keys;  /* None for a cross join. */
    const Expr *residual; /* Or NULL. */
    /* For `x IN (subquery)`: a MARK with one key and no residual. With no match, the mark is NULL
     * if the right has rows and either the left's key or any of the right's is NULL. */
    bool null_aware;
    /* The planner's own: IN's comparison, which unlike the rest of the condition can make the mark
     * NULL. It ends up as the key or in the residual. */
    const Expr *test;
} JoinPlan;

/* Stable: rows that tie keep the order of the input. */
typedef struct SortPlan {
    SortKeys keys;
    uint64_t limit; /* Rows after this many need not be given; or NO_LIMIT. */
} SortPlan;

typedef enum BoundKind {
    BOUND_UNBOUNDED_PRECEDING,
    BOUND_PRECEDING,
    BOUND_CURRENT_ROW,
    BOUND_FOLLOWING,
    BOUND_UNBOUNDED_FOLLOWING,
} BoundKind;

typedef struct FrameBound {
    BoundKind kind;
    /* Not negative. With RANGE there is one order key, and this is a difference in a number, days
     * for a DATE, or seconds for a TIMESTAMP. */
    int64_t offset;
} FrameBound;

typedef struct Frame {
    bool rows; /* Else RANGE. The binder fills in the default frame. */
    FrameBound start, end;
} Frame;

static inline bool bound_has_offset(FrameBound bound)
{
    return bound.kind == BOUND_PRECEDING || bound.kind == BOUND_FOLLOWING;
}

/* Whether it is a RANGE with a distance, and so reads the order key's values. */
static inline bool frame_measures_key(const Frame *frame)
{
    return !frame->rows && (bound_has_offset(frame->start) || bound_has_offset(frame->end));
}

typedef struct WindowCall {
    SetCall call;
    Frame frame;
} WindowCall;

/* Adds one column for each call. The rows may come in any order that the input alone decides. */
typedef struct WindowPlan {
    ColumnRefs partition;
    SortKeys order; /* Ties keep the order of the input. */
    ARRAY(WindowCall) calls;
    /* The only call is row_number(), and a filter above drops the rows past this many in each
     * partition, so they need not be given; or NO_LIMIT. */
    uint64_t top;
} WindowPlan;

/* Adds the table function's columns, repeating the input's row for each row that it makes. */
typedef struct GeneratePlan {
    SetCall call;
    bool outer; /* A row that makes none is kept, with NULLs. */
} GeneratePlan;

typedef struct ScanPlan {
    const TableDef *table;
    const TableOps *driver;
    Scan request;
    const Expr *filter; /* What the filter above will ask, of columns by their index; or NULL. */
    Runtime *runtime;
} ScanPlan;

typedef struct LimitPlan {
    uint64_t offset, count;
} LimitPlan;

typedef enum PlanKind {
    PLAN_SCAN,
    PLAN_VALUES,
    PLAN_FILTER,
    PLAN_PROJECT,
    PLAN_LIMIT,
    PLAN_UNION_ALL,
    PLAN_AGGREGATE,
    PLAN_JOIN,
    PLAN_SORT,
    PLAN_WINDOW,
    PLAN_GENERATE,
} PlanKind;

struct Plan {
    PlanKind kind;
    Location where;
    ARRAY(Plan *) inputs;
    PlanColumns columns; /* What it gives. There may be none, as under count(*). */
    /* FILTER, JOIN, SORT, WINDOW and GENERATE give these input columns, then whatever they add. */
    ColumnRefs carried;
    PlanColumns added;
    size_t height;
    const struct AstFrom *from; /* The part of a FROM clause whose rows it gives, or NULL. */
    union {
        ScanPlan scan;
        ARRAY(Exprs) rows;     /* VALUES */
        const Expr *condition; /* FILTER */
        Exprs exprs;           /* PROJECT */
        LimitPlan limit;
        AggregatePlan aggregate;
        JoinPlan join;
        SortPlan sort;
        WindowPlan window;
        GeneratePlan generate;
    };
};
