/* ledger_runs.c: the ledger's record of runs. */
#include <inttypes.h>

#include "base/log.h"
#include "feed/delivery/record.h"
#include "feed/ledger_sql.h"

const char *const run_state_names[] = {"queued", "running",   "held",    "committed", "succeeded",
                                       "failed", "cancelled", "skipped", NULL};

#define RUN_SLOTS "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"

Run rows_run(Rows *rows, Arena *arena)
{
    return (Run){.id = rows_int(rows, 0),
                 .job = rows_text(rows, 1, arena),
                 .params = rows_text(rows, 2, arena),
                 .slot_ms = rows_int(rows, 3),
                 .slot_is_named = rows_int(rows, 4),
                 .cause = rows_text(rows, 5, arena),
                 .uid = rows_int(rows, 6),
                 .state = (RunState)rows_choice(rows, 7, run_state_names, RUN_FAILED),
                 .attempts = rows_int(rows, 8),
                 .queued_ms = rows_int(rows, 9),
                 .started_ms = rows_int(rows, 10),
                 .finished_ms = rows_int(rows, 11),
                 .sequence = rows_int(rows, 12),
                 .rows_read = rows_int(rows, 13),
                 .rows_written = rows_int(rows, 14),
                 .rows_rejected = rows_int(rows, 15),
                 .bytes = rows_int(rows, 16),
                 .files = rows_int(rows, 17),
                 .directory = rows_text(rows, 18, arena),
                 .reject_file = rows_text(rows, 19, arena),
                 .error_kind = (ErrorKind)rows_int(rows, 20),
                 .error = rows_text(rows, 21, arena)};
}

static bool store(Ledger *ledger, const char *sql, const Run *run, int64_t *id, Error *err)
{
    return ledger_query_int(
        ledger, sql,
        SQL_ARGS(run->id ? SQL_INT(run->id) : SQL_TEXT(NULL), SQL_TEXT(run->job),
                 SQL_TEXT(run->params), SQL_INT(run->slot_ms), SQL_INT(run->slot_is_named),
                 SQL_TEXT(run->cause), SQL_INT(run->uid), SQL_TEXT(run_state_names[run->state]),
                 SQL_INT(run->attempts), SQL_INT(run->queued_ms), SQL_INT(run->started_ms),
                 SQL_INT(run->finished_ms), SQL_INT(run->sequence), SQL_INT(run->rows_read),
                 SQL_INT(run->rows_written), SQL_INT(run->rows_rejected), SQL_INT(run->bytes),
                 SQL_INT(run->files), SQL_TEXT(run->directory), SQL_TEXT(run->reject_file),
                 SQL_INT(run->error_kind), SQL_TEXT(run->error)),
        id, err);
}

bool ledger_add_run(Ledger *ledger, Run *run, Error *err)
{
    run->id = 0;
    return store(ledger, "INSERT INTO runs (" RUN_COLUMNS ") VALUES (" RUN_SLOTS ") RETURNING id",
                 run, &run->id, err);
}

bool ledger_save_run(Ledger *ledger, const Run *run, Error *err)
{
    int64_t ignored;
    return store(ledger, "UPDATE runs SET (" RUN_COLUMNS ") = (" RUN_SLOTS ") WHERE id = ?1", run,
                 &ignored, err);
}

bool ledger_get_run(Ledger *ledger, int64_t id, Arena *arena, Run *out, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(ledger, "SELECT " RUN_COLUMNS " FROM runs WHERE id = ?", SQL_ARGS(SQL_INT(id)),
                     &rows, err));
    bool found = rows_next(rows);
    if (found)
        *out = rows_run(rows, arena);
    return rows_end(rows, err) && (found || fail(err, ERROR_USAGE, "there is no run %" PRId64, id));
}

void run_set_error(Run *run, const Error *error, Arena *arena)
{
    run->error_kind = error->kind;
    run->error = error_text(error, arena);
}

bool ledger_prune(Ledger *ledger, int64_t before_ms, Error *err)
{
    return ledger_execute(
        ledger,
        "DELETE FROM runs WHERE finished_ms BETWEEN 1 AND ? - 1"
        " AND state IN ('succeeded', 'failed', 'cancelled', 'skipped')"
        " AND id NOT IN (SELECT run FROM publications) AND id NOT IN (SELECT run FROM queue)"
        " AND id NOT IN (SELECT run FROM deliveries WHERE " DELIVERY_IS_OWED ")"
        " AND NOT EXISTS (SELECT 1 FROM files WHERE run = runs.id AND present)"
        " AND id NOT IN (SELECT max(id) FROM runs WHERE state = 'succeeded' GROUP BY job)",
        SQL_ARGS(SQL_INT(before_ms)), err);
}
