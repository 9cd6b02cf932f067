/* binder.h: turns a syntax tree into a plan, settling names and types. For engine/ only.
 *
 *     query.c (WITH, set operations) -> select.c -> from.c, grouping.c, window.c, ordering.c
 *                                                -> expression.c -> names.c, subquery.c */
#pragma once

#include "engine/planner.h"
#include "engine/query.h"
#include "hiveql/ast.h"

typedef struct Scope Scope;

/* A name from WITH. Each use binds its query anew, as in Hive. */
typedef struct WithName {
    const AstWith *with;
    const struct WithName *earlier;
    Scope *outer;
} WithName;

typedef struct Binder {
    Planner *planner;
    const QueryContext *context;
    QueryFacts *facts;
    const char *database;
    const WithName *withs;
    const AstMacro *macros;
    size_t depth; /* Of queries and expressions together, views included. */
    Names constants_named;
    Error *err;
} Binder;

typedef enum Visibility {
    VISIBLE,
    VISIBLE_BY_NAME,   /* Not in a `*`. */
    VISIBLE_QUALIFIED, /* Only through its table: one side of a USING column. */
    VISIBLE_BARE,      /* Not through its table: the USING column itself. */
} Visibility;

typedef struct NamedColumn {
    const char *database, *table; /* Either may be NULL. */
    const char *name;
    const Expr *expr;
    Visibility visibility;
} NamedColumn;

typedef ARRAY(NamedColumn) NamedColumns;

/* One column of a select list. A bound query is a projection of them. */
typedef struct Item {
    const char *name;
    const char *table;   /* Of a column that came from a `*` or was written t.column. */
    const AstExpr *ast;  /* NULL if it came from a `*` or a table function. */
    const Expr *expr;    /* NULL until it is bound. */
    const char *heading; /* For a printed header, if that is not its name. */
} Item;

typedef ARRAY(Item) Items;

typedef struct Bound {
    Plan *plan;
    Items items; /* For each of the plan's columns. */
} Bound;

typedef struct Grouping {
    AstExprs written;
    Exprs keys;
    PlanColumns key_columns;
    PlanColumns input; /* The columns that can no longer be named by themselves. */
    const Expr *set;   /* GROUPING__ID, or NULL. */
} Grouping;

/* An aggregate or window call, which is bound ahead of the expression that holds it. */
typedef struct Computed {
    const AstExpr *ast;
    const Expr *result;
} Computed;

typedef enum AliasUse { ALIASES_NONE, ALIASES_LAST, ALIASES_FIRST } AliasUse;

struct Scope {
    Plan *plan; /* The rows so far. A subquery in an expression joins on to it. */
    NamedColumns columns;
    Scope *outer;
    size_t first_id;      /* Columns with lower ids belong to the queries outside. */
    const char *clause;   /* For messages: "WHERE". */
    bool bars_subqueries; /* There is no one stream of rows to join them on to. */
    const Grouping *grouping;
    ARRAY(Computed) computed;
    Items items;
    AliasUse aliases;
    const Exprs *constants; /* If set, stands in for each of the context's that varies. */
};

#define refuse(binder, where, ...) fail_at((binder)->err, ERROR_USAGE, where, __VA_ARGS__)
#define CLUSTER_HINT "Or run the job on your cluster, with `engine: cluster`."

/* query.c */
MUST_USE bool bind_query(Binder *binder, const AstQuery *ast, Scope *outer, Bound *out);
/* Each binder_enter() that succeeds is followed by binder->depth--. */
MUST_USE bool binder_enter(Binder *binder, Location where);
MUST_USE bool binder_check_plan(Binder *binder, const Plan *plan, Location where);
MUST_USE bool binder_setting(Binder *binder, const char *key, bool *value);
Bound bound_project(Binder *binder, Plan *input, Items items);

/* select.c, from.c, ordering.c */
MUST_USE bool bind_select(Binder *binder, const AstQuery *ast, Scope *outer, Bound *out);
MUST_USE bool bind_filter(Binder *binder, Scope *scope, const AstExpr *ast);
MUST_USE bool bind_from(Binder *binder, const AstFrom *ast, Scope *outer, Scope *out);
MUST_USE bool bind_generate(Binder *binder, Scope *scope, const AstExpr *ast, Names names,
                            bool outer);
/* DISTINCT, the order and the limit, over a scope whose items are bound. */
MUST_USE bool bind_result(Binder *binder, Scope *scope, const AstQuery *ast, Bound *out);
MUST_USE bool bind_sort_key(Binder *binder, const AstOrder *order, PlanColumn column, SortKey *out);
/* Sets *out to NULL unless `ast` is a number that the settings make a position. */
MUST_USE bool item_at_position(Binder *binder, const Scope *scope, const AstExpr *ast,
                               bool in_group_by, const Item **out);

/* grouping.c, window.c */
bool is_call_of_kind(const AstExpr *ast, FunctionKind kind);
/* The aggregates, or else the window calls, in `ast`; not those of its subqueries. */
void collect_calls(Binder *binder, const AstExpr *ast, bool windows, AstExprs *out);
MUST_USE bool bind_set_call(Binder *binder, Scope *scope, const AstExpr *ast, Extension *arguments,
                            SetCall *out);
PlanColumn column_for_call(Planner *planner, const SetCall *call);
/* Lists each different call once, with a new column for its result. */
MUST_USE bool bind_aggregates(Binder *binder, Scope *scope, AstExprs asts, Extension *arguments,
                              SetCalls *calls, PlanColumns *results);
MUST_USE bool bind_grouping(Binder *binder, Scope *scope, const AstSelect *ast, AstExprs calls);
/* Puts the grouping's keys in place of what they group, and fails if any other column is left. */
MUST_USE bool regroup(Binder *binder, const Scope *scope, const Expr **expr);
MUST_USE bool bind_grouping_call(Binder *binder, Scope *scope, const AstExpr *ast,
                                 const Expr **out);
MUST_USE bool bind_windows(Binder *binder, Scope *scope, AstExprs calls);
/* Numbers the rows of each partition from 1, in the plan's last column. */
MUST_USE bool number_rows(Binder *binder, Plan **plan, ColumnRefs partition, SortKeys order);

/* expression.c, names.c */
MUST_USE bool bind_expr(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out);
MUST_USE bool bind_condition(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out);
/* The same as bind_expr(), for a part of an expression: it is not yet regrouped. */
MUST_USE bool bind_part(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out);
MUST_USE bool bind_arguments(Binder *binder, Scope *scope, const AstExpr *ast, Exprs *out);
Argument argument_of(const Expr *expr);
/* Makes a part safe to use several times: a random one becomes a column. */
MUST_USE bool compute_once(Binder *binder, Scope *scope, const Expr **expr);
MUST_USE bool cast_as_written(Binder *binder, const Type *to, Location where, const Expr **expr);
MUST_USE bool find_function(Binder *binder, const char *name, Location where, const Function **out);
MUST_USE bool bind_function(Binder *binder, const char *name, Exprs args, Location where,
                            const Expr **out);
/* Whether the values of two lists are equal, pair by pair. */
MUST_USE bool bind_equal_lists(Binder *binder, const char *operator_name, Exprs left, Exprs right,
                               Location where, const Expr **out);
/* The members of a row, (a, b); anything else is a row of one. */
MUST_USE bool bind_row(Binder *binder, Scope *scope, const AstExpr *ast, Exprs *out);
MUST_USE bool bind_name(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out);
bool scope_has_table(const Scope *scope, const char *table);
MUST_USE bool find_column(Binder *binder, const NamedColumns *columns, const char *name,
                          Location where, size_t *out);
MUST_USE bool expand_star(Binder *binder, const Scope *scope, const AstExpr *star, Items *out);
void note_condition(Binder *binder, const Expr *condition, Location where);

/* macro.c */
const AstMacro *find_macro(const Binder *binder, const AstExpr *call); /* Or NULL. */
MUST_USE bool bind_macro(Binder *binder, Scope *scope, const AstExpr *call, const AstMacro *macro,
                         const Expr **out);

/* subquery.c, correlation.c */
MUST_USE bool bind_subquery(Binder *binder, Scope *scope, const AstExpr *ast, const Expr **out);
/* Keeps the rows for which an IN or EXISTS is true, or for which an EXISTS is not. */
MUST_USE bool bind_subquery_filter(Binder *binder, Scope *scope, const AstExpr *ast, bool negated);

typedef struct Correlation {
    Binder *binder;
    const Scope *scope; /* Of the query that holds the subquery. */
    size_t first_id;    /* Columns with lower ids belong to the queries outside. */
    Location where;
    Exprs conditions; /* What has been lifted out of the subquery. */
} Correlation;

bool expr_is_correlated(const Correlation *correlation, const Expr *expr);
bool plan_is_correlated(const Correlation *correlation, const Plan *plan);
/* Rewrites *plan to name no outer column. The rows that it gave for one outer row are then those
 * that satisfy correlation->conditions. An aggregate with no keys would lose its row for an
 * empty group, and is refused unless it is at the top and `whole_is_handled`. */
MUST_USE bool lift_correlation(Correlation *correlation, Plan **plan, bool whole_is_handled);
