/* ledger_sql.h: statements and transactions, for the files that hold the ledger's queries.
 *
 *     OWNED(Rows) rows = NULL;
 *     TRY(ledger_query(ledger, "SELECT " RUN_COLUMNS " FROM runs WHERE job = ?",
 *                      SQL_ARGS(SQL_TEXT(name)), &rows, err));
 *     while (rows_next(rows))
 *         ARRAY_PUSH(arena, &runs, rows_run(rows, arena));
 *     return rows_end(rows, err); */
#pragma once

#include "feed/ledger.h"

typedef struct SqlValue {
    enum { SQL_KIND_END, SQL_KIND_INTEGER, SQL_KIND_TEXT } kind;
    int64_t integer;
    const char *text; /* NULL binds NULL. */
} SqlValue;

#define SQL_INT(value) ((SqlValue){SQL_KIND_INTEGER, .integer = (int64_t)(value)})
#define SQL_TEXT(value) ((SqlValue){SQL_KIND_TEXT, .text = (value)})
#define SQL_ARGS(...) ((const SqlValue[]){__VA_ARGS__, {SQL_KIND_END}})

/* One statement. `arguments` may be NULL. */
MUST_USE bool ledger_execute(Ledger *ledger, const char *sql, const SqlValue *arguments,
                             Error *err);
int64_t ledger_changes(const Ledger *ledger); /* The rows that the last statement changed. */
/* The first column of the first row, or 0 if there is none. */
MUST_USE bool ledger_query_int(Ledger *ledger, const char *sql, const SqlValue *arguments,
                               int64_t *out, Error *err);
/* The same for text, which is NULL if there is none. */
MUST_USE bool ledger_query_text(Ledger *ledger, const char *sql, const SqlValue *arguments,
                                Arena *arena, const char **out, Error *err);

typedef ARRAY(int64_t) RunIds;
/* The first column of every row, read whole so that the caller may change what it came from. */
MUST_USE bool ledger_query_ids(Ledger *ledger, const char *sql, const SqlValue *arguments,
                               Arena *arena, RunIds *out, Error *err);

typedef struct Rows Rows;
MUST_USE bool ledger_query(Ledger *ledger, const char *sql, const SqlValue *arguments, Rows **out,
                           Error *err);
bool rows_next(Rows *rows);                     /* False at the end, and after an error. */
MUST_USE bool rows_end(Rows *rows, Error *err); /* Reports that error. */
int64_t rows_int(Rows *rows, int column);
const char *rows_text(Rows *rows, int column, Arena *arena); /* NULL for NULL. */
/* The text's index in `names`, which ends with NULL; or `otherwise`. */
int rows_choice(Rows *rows, int column, const char *const *names, int otherwise);
void rows_free(Rows *rows);
DEFINE_OWNED(Rows, rows_free)

#define RUN_COLUMNS                                                                                \
    "id, job, params, slot_ms, slot_is_named, cause, uid, state, attempts, queued_ms, "            \
    "started_ms, finished_ms, sequence, rows_read, rows_written, rows_rejected, bytes, files, "    \
    "directory, reject_file, error_kind, error"
#define RUN_COLUMN_COUNT 22
Run rows_run(Rows *rows, Arena *arena); /* Of a query that starts with RUN_COLUMNS. */

typedef enum Durability {
    SURVIVES_KILL,
    SURVIVES_POWER_LOSS, /* Costs a sync. */
} Durability;

/* Runs `work` in one write transaction, which is rolled back if it fails. The commit is a
 * fault_step(). */
typedef bool LedgerWork(Ledger *ledger, void *context, Error *err);
MUST_USE bool ledger_transact(Ledger *ledger, Durability durability, LedgerWork *work,
                              void *context, Error *err);
/* Whether the last commit failed in the disk, so that it may yet turn out to have been stored. A
 * later one that succeeds settles that it was not. */
bool ledger_is_in_doubt(const Ledger *ledger);
