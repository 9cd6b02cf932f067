/* grammar.h: what the files of the recursive-descent parser share. It never backtracks.
 *
 * A `phrase` is keywords or symbols in lower case with a space between them: "order by", "( )". */
#pragma once

#include "hiveql/lexer.h"
#include "hiveql/parser.h"

typedef struct WindowUse {
    AstWindow *window;
    const char *name; /* Of the window that it builds on, or, in `defined`, its own. */
} WindowUse;

/* The windows of one SELECT: OVER names them before the WINDOW clause defines them. */
typedef struct WindowScope {
    ARRAY(WindowUse) used, defined;
    bool defining;
} WindowScope;

typedef struct Parser {
    const Token *next;
    const char *path;
    Arena *arena;
    Error *err;
    size_t depth;
    uint32_t tallest; /* The height of the tallest tree in the query being read. */
    WindowScope *windows;
    bool has_like_list; /* The expression being read holds a LIKE ANY or LIKE ALL. */
} Parser;

/* cursor.c */
Location parser_place(const Parser *parser);
bool token_is(const Token *token, const char *word);
bool peek(const Parser *parser, const char *phrase);
bool accept_phrase(Parser *parser, const char *phrase);
MUST_USE bool expect(Parser *parser, const char *phrase);
void parser_set_expected(Parser *parser, const char *what);
#define fail_expected(parser, what) (parser_set_expected(parser, what), failed())
#define fail_parse(parser, where, ...) fail_at((parser)->err, ERROR_USAGE, where, __VA_ARGS__)

/* A phrase that HiveQL has and hivefeed does not. A list of them ends with a zeroed one. */
typedef struct Refusal {
    const char *phrase;
    const char *hint; /* Or NULL. */
} Refusal;
MUST_USE bool refuse_any(Parser *parser, const Refusal *refusals);
#define HINT_CLUSTER "A job with \"engine: cluster\" can run it on Hive."

/* Bound recursion, and the height of what a loop builds. */
MUST_USE bool parser_descend(Parser *parser);
MUST_USE bool parser_note_height(Parser *parser, uint32_t height, Location where);

bool peek_name(const Parser *parser);
MUST_USE bool read_name(Parser *parser, const char *what, const char **out);
MUST_USE bool read_any_word(Parser *parser, const char *what, const char **out);
MUST_USE bool read_name_list(Parser *parser, Names *out); /* In brackets. */
MUST_USE bool read_table_name(Parser *parser, AstTableName *out);
MUST_USE bool read_string(Parser *parser, const char *what, Str *out); /* Also ends in a NUL. */
MUST_USE bool read_text(Parser *parser, const char *what, const char **out);
MUST_USE bool read_count(Parser *parser, const char *what, int64_t least, int64_t most,
                         int64_t *out);
Str text_since(const Parser *parser, const Token *first);

/* parse_type.c */
MUST_USE bool read_type(Parser *parser, const Type **out);
const Type *type_called(const char *function); /* What it casts to, or NULL. */

/* parse_literal.c. *out is NULL if no literal is next. */
AstExpr *literal_new(Parser *parser, Location where, const Type *type, Value value);
MUST_USE bool read_literal(Parser *parser, AstExpr **out);
bool peek_interval_unit(const Parser *parser);
MUST_USE bool read_interval_unit(Parser *parser, AstExpr *amount, AstExpr **out);

/* parse_expression.c */
AstExpr *expr_new(Parser *parser, AstExprKind kind, Location where);
MUST_USE bool expr_add(Parser *parser, AstExpr *parent, AstExpr *argument);
/* `right` may be NULL. */
MUST_USE bool operator_new(Parser *parser, const char *name, Location where, AstExpr *left,
                           AstExpr *right, AstExpr **out);
MUST_USE bool read_expression(Parser *parser, AstExpr **out);
MUST_USE bool read_argument(Parser *parser, AstExpr *parent);
MUST_USE bool read_expressions(Parser *parser, AstExprs *out);

/* parse_primary.c */
MUST_USE bool read_primary(Parser *parser, AstExpr **out);
MUST_USE bool read_subquery(Parser *parser, AstExpr *parent); /* In brackets. */

/* parse_call.c */
MUST_USE bool read_call(Parser *parser, AstExpr **out);
MUST_USE bool read_star(Parser *parser, AstExpr **out); /* Sets NULL if no * or t.* is next. */

/* parse_window.c */
MUST_USE bool read_orders(Parser *parser, AstOrders *out);
MUST_USE bool read_keys(Parser *parser, AstExprs *out);
MUST_USE bool read_cluster_by(Parser *parser, AstExprs *keys, AstOrders *orders);
MUST_USE bool read_over(Parser *parser, AstExpr *call);
MUST_USE bool read_window_clause(Parser *parser);
MUST_USE bool resolve_windows(Parser *parser);

/* parse_from.c */
MUST_USE bool read_from(Parser *parser, AstFrom **out);
MUST_USE bool read_lateral_views(Parser *parser, AstFrom **from);
MUST_USE bool read_alias(Parser *parser, const char **out); /* If there is one. */

/* parse_select.c. `from` is what a FROM before the SELECT named, or NULL. */
MUST_USE bool read_select(Parser *parser, AstFrom *from, AstSelect *out);

/* parse_query.c */
bool query_starts_at(const Token *token);
MUST_USE bool read_query(Parser *parser, AstQuery **out);
MUST_USE bool read_with(Parser *parser, AstWiths *out);
/* The rest of a query whose WITH, and perhaps whose leading FROM, have been read. */
MUST_USE bool read_query_after(Parser *parser, AstWiths with, AstFrom *from, AstQuery **out);

/* parse_format.c */
MUST_USE bool read_properties(Parser *parser, Properties *out);
MUST_USE bool read_format_clause(Parser *parser, AstFormat *format, bool *found);
MUST_USE bool read_partition(Parser *parser, bool may_compare,
                             AstPartition *out); /* After PARTITION. */

/* parse_create.c, parse_alter.c and parse_show.c. A statement's first keyword has been read. */
MUST_USE bool read_create(Parser *parser, Statement *statement);
MUST_USE bool read_drop(Parser *parser, Statement *statement);
MUST_USE bool read_alter(Parser *parser, Statement *statement);
MUST_USE bool read_describe(Parser *parser, Statement *statement);
MUST_USE bool read_show(Parser *parser, Statement *statement);
MUST_USE bool read_column(Parser *parser, AstColumns *out);
MUST_USE bool read_columns(Parser *parser, AstColumns *out);
MUST_USE bool read_partitions(Parser *parser, Statement *statement); /* Any number of them. */
MUST_USE bool read_as_query(Parser *parser, Statement *statement);

/* parse_command.c */
MUST_USE bool parse_command(Str text, Arena *arena, Statement *statement, bool *found, Error *err);

/* parse_insert.c */
MUST_USE bool read_query_or_inserts(Parser *parser, Statement *statement);
MUST_USE bool read_load(Parser *parser, Statement *statement);
