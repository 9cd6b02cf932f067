/* query.h: a SELECT from its syntax tree to its rows.
 *
 *     query_bind -> query_cast_to, query_set_range if wanted -> query_open or query_explain
 *
 * Binding finds every mistake that can be found without reading rows, as an ERROR_USAGE with its
 * place. Lone expressions, as in a file name or a trailer, are in formula.h. */
#pragma once

#include "tables/table.h"

typedef struct AstFrom AstFrom;
typedef struct AstMacro AstMacro;
typedef struct AstQuery AstQuery;
typedef struct Catalog Catalog;

/* A typed value that an expression can name. A column of the same name comes first. */
typedef struct Constant {
    const char *name; /* Whole and in lower case: "run.date", "param.region". */
    const Type *type;
    Value value;
    /* For a Formula only: `value` is read at each evaluation, so its owner may change it between
     * them, as for file.part. It cannot be used inside an aggregate. */
    bool varies;
} Constant;

typedef ARRAY(Constant) Constants;

/* All borrowed, as is the syntax tree, for as long as the Query or Formula lives. */
typedef struct QueryContext {
    Catalog *catalog;     /* A Formula needs none. */
    const char *database; /* The current one. */
    Runtime *runtime;
    Constants constants;
    const AstMacro *macros; /* The newest, or NULL. */
} QueryContext;

typedef struct Query Query;

MUST_USE bool query_bind(const QueryContext *context, const AstQuery *ast, Query **out, Error *err);
void query_free(Query *query);
DEFINE_OWNED(Query, query_free)

/* Named as Hive names them: the alias, the column, or else _c0, _c1... Names may repeat. */
const Schema *query_schema(const Query *query);
/* As hive.cli.print.header shows it: "t.id" for a column that came from a `*` or was written so,
 * and "id_1" for a second "id", unless hive.resultset.use.unique.column.names is false. */
const char *query_heading(const Query *query, size_t column);

typedef struct TableUse {
    const TableDef *table; /* Never a view. */
    size_t scans;          /* How many times the query reads it. */
} TableUse;

typedef struct QueryFacts {
    ARRAY(TableUse) tables;
    /* What would make an incremental job drop rows for good, anywhere in the query or its views. */
    bool has_limit;
    Location limit_at;
    bool filters_on_time; /* A condition depends on run.* or the current time. */
    Location time_filter_at;
    bool asserts; /* It calls assert_true, and so is worth running even if its rows are not wanted.
                   */
} QueryFacts;

const QueryFacts *query_facts(const Query *query);

/* Casts the columns, by position, to those of an INSERT's target, and gives them its names. A value
 * that does not fit stops the run, unless bad_records is `hive`. `target` names it in messages. */
MUST_USE bool query_cast_to(Query *query, const Field *columns, size_t count, const char *target,
                            Error *err);

/* Every scan of `table`, which is one of the facts', reads only `range`. Borrows it. */
void query_set_range(Query *query, const TableDef *table, const Range *range);

/* For a multi-insert, whose queries all have the one `from`: reads it now, once, and keeps the rows
 * and columns that any of them wants. They then see the same rows even if a table changes or `from`
 * calls rand(). Free *out, which is set even on failure, after their sources and before them. */
typedef struct SharedFrom SharedFrom;
MUST_USE bool queries_share_from(Query *const *queries, size_t count, const AstFrom *from,
                                 SharedFrom **out, Error *err);
void shared_from_free(SharedFrom *shared);
DEFINE_OWNED(SharedFrom, shared_from_free)

/* The source borrows the query. Grouping, sorting and a join's smaller side run in here. The
 * batches' vectors may be printed. A query may be opened again. */
MUST_USE bool query_open(Query *query, Source **out, Error *err);

/* Appends the plan, with what is pushed down to each table and what is pruned. */
MUST_USE bool query_explain(Query *query, Buffer *out, Error *err);
