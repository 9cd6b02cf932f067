#include "daemon/schedule/queue.h"

#include <unistd.h>

Run run_for_slot(const Step *step, const RosterJob *job, const char *cause, int64_t slot_ms)
{
    return (Run){.job = job->name,
                 .params = job->default_params ? job->default_params : "{}",
                 .slot_ms = slot_ms,
                 .slot_is_named = true,
                 .cause = cause,
                 .uid = geteuid(),
                 .state = RUN_QUEUED,
                 .queued_ms = step->now_ms};
}

bool queue_add(Step *step, Run *run, int64_t deadline_ms, Error *err)
{
    TRY(ledger_add_run(step->ledger, run, err));
    return ledger_execute(
        step->ledger,
        "INSERT INTO queue (run, job, cause, deadline_ms, head) VALUES (?1, ?2, ?3, ?4,"
        " ?3 = 'trigger' OR NOT EXISTS (SELECT 1 FROM queue WHERE job = ?2 AND cause = ?3))",
        SQL_ARGS(SQL_INT(run->id), SQL_TEXT(run->job), SQL_TEXT(run->cause), SQL_INT(deadline_ms)),
        err);
}

bool queue_get(Step *step, int64_t run, Entry *out, bool *is_queued, Error *err)
{
    *out = (Entry){0};
    TRY(ledger_get_run(step->ledger, run, step->arena, &out->run, err));
    out->job = roster_find(step->roster, out->run.job);
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(step->ledger,
                     "SELECT started, tried, cancelled, failures, due_ms, wait_until_ms, note"
                     " FROM queue WHERE run = ?",
                     SQL_ARGS(SQL_INT(run)), &rows, err));
    bool found = rows_next(rows);
    if (is_queued)
        *is_queued = found;
    if (found) {
        out->is_started = rows_int(rows, 0);
        out->is_tried = rows_int(rows, 1);
        out->is_cancelled = rows_int(rows, 2);
        out->failures = rows_int(rows, 3);
        out->due_ms = rows_int(rows, 4);
        out->wait_until_ms = rows_int(rows, 5);
        out->note = rows_text(rows, 6, step->arena);
    }
    return rows_end(rows, err);
}

bool queue_save(Step *step, const Entry *entry, Error *err)
{
    return ledger_execute(step->ledger,
                          "UPDATE queue SET started = ?, tried = ?, cancelled = ?, failures = ?,"
                          " due_ms = ?, wait_until_ms = ?, note = ? WHERE run = ?",
                          SQL_ARGS(SQL_INT(entry->is_started), SQL_INT(entry->is_tried),
                                   SQL_INT(entry->is_cancelled), SQL_INT(entry->failures),
                                   SQL_INT(entry->due_ms), SQL_INT(entry->wait_until_ms),
                                   SQL_TEXT(entry->note), SQL_INT(entry->run.id)),
                          err);
}

bool queue_postpone(Step *step, Entry *entry, int64_t due_ms, const char *note, Error *err)
{
    if (!entry->note || strcmp(entry->note, note) != 0)
        step_notice(step, LOG_LEVEL_NOTICE, entry->run.job, entry->run.id, "%s", note);
    entry->is_started = false;
    entry->due_ms = due_ms;
    entry->note = note;
    return queue_save(step, entry, err);
}

bool queue_remove(Step *step, const Entry *entry, Error *err)
{
    const Run *run = &entry->run;
    TRY(ledger_execute(step->ledger, "DELETE FROM queue WHERE run = ?", SQL_ARGS(SQL_INT(run->id)),
                       err));
    return ledger_execute(step->ledger,
                          "UPDATE queue SET head = 1"
                          " WHERE run = (SELECT min(run) FROM queue WHERE job = ? AND cause = ?)",
                          SQL_ARGS(SQL_TEXT(run->job), SQL_TEXT(run->cause)), err);
}
