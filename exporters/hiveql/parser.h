/* parser.h: HiveQL text to syntax trees. Results live in `arena` and borrow only `start.path`.
 *
 *     script -> split (split.h) -> substitute (variables.h) -> tokens -> tree
 *
 * `start` is where the text begins in the user's file. Every failure is an ERROR_USAGE. */
#pragma once

#include "hiveql/split.h"
#include "hiveql/statement.h"
#include "hiveql/variables.h"

/* One statement, as script_split() gives it. */
MUST_USE bool parse_statement(Str text, Location start, Arena *arena, Statement **out, Error *err);
/* The same, once its variables are replaced. If it has properties and names ${env:X}, `unexpanded`
 * is its twin with those left in place, which is fit to be shown or stored. */
MUST_USE bool parse_with_variables(const Variables *variables, StatementText text, Arena *arena,
                                   Statement **out, Error *err);
/* Whether, by its first words, it is one that scripts put after their export, such as DROP TABLE.
 */
bool statement_tidies_up(Str text);
MUST_USE bool parse_query(Str text, Location start, Arena *arena, AstQuery **out, Error *err);
MUST_USE bool parse_expression(Str text, Location start, Arena *arena, AstExpr **out, Error *err);
/* Such as "map<string,decimal(10,2)>". */
MUST_USE bool parse_type(Str text, Location start, Arena *arena, const Type **out, Error *err);

/* Append what parses back to the same text or name. */
void hiveql_append_string(Buffer *out, Str text);
void hiveql_append_name(Buffer *out, const char *name);
void hiveql_append_escaped(Buffer *out, Str text); /* Without the quotes. */
