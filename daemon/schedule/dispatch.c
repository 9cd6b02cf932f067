#include "daemon/schedule/dispatch.h"

#include <inttypes.h>

#include "daemon/schedule/after.h"
#include "daemon/schedule/settle.h"
#include "feed/held.h"
#include "feed/lock.h"

#define MOST_RUNNING_HOOKS 16
#define BUSY_POLL_MS 500
#define HOOK_SLACK_MS 10000 /* A hook keeps its own time limit; the daemon's is a backstop. */

/* Each gate leaves *open set, or else puts the run off or ends it. */
typedef bool Gate(Step *step, Entry *entry, bool *open, Error *err);

static bool after_gate(Step *step, Entry *entry, bool *open, Error *err)
{
    AfterVerdict verdict;
    TRY(after_judge(step, entry, &verdict, err));
    *open = verdict.readiness == AFTER_READY;
    if (verdict.readiness == AFTER_PENDING)
        return settle_not_ready(step, entry, verdict.why, err);
    RunState state = verdict.readiness == AFTER_SKIPPED ? RUN_SKIPPED : RUN_FAILED;
    return *open || settle_unrun(step, entry, state, verdict.why, err);
}

/* A held run would make this one fail. A trigger's caller hears that at once; a slot waits. */
static bool held_gate(Step *step, Entry *entry, bool *open, Error *err)
{
    int64_t held;
    TRY(held_find(step->ledger, entry->run.job, &held, err));
    *open = !held || strcmp(entry->run.cause, "trigger") == 0;
    return *open ||
           queue_postpone(
               step, entry, step->now_ms + entry->job->poll_ms,
               arena_printf(step->arena,
                            "waiting for held run %" PRId64 " to be released or cancelled", held),
               err);
}

/* The child takes the lock for itself. Looking first keeps it from idling in a place meanwhile. */
static bool lock_gate(Step *step, Entry *entry, bool *open, Error *err)
{
    OWNED(Lock) lock = NULL;
    Error left_to_the_child;
    *open = !lock_job(ledger_folder(step->ledger), entry->run.job, LOCK_TRY, &lock,
                      &left_to_the_child) ||
            lock;
    return *open || queue_postpone(step, entry, step->now_ms + BUSY_POLL_MS,
                                   "waiting for another process that is running the job", err);
}

static bool start_run(Step *step, Entry *entry, Error *err)
{
    Task task = task_new(TASK_RUN, step->roster, entry->job, NULL, step->arena);
    task.run = entry->run.id;
    task.timeout_ms = entry->job->timeout_ms;
    task.memory_limit = entry->job->memory_limit;
    ARRAY_PUSH(step->arena, &step->plan.tasks, task);
    entry->is_started = entry->is_tried = true;
    TRY(queue_save(step, entry, err));
    return ledger_execute(
        step->ledger,
        "UPDATE schedules SET turn = (SELECT max(turn) + 1 FROM schedules) WHERE job = ?",
        SQL_ARGS(SQL_TEXT(entry->run.job)), err);
}

static bool next_run(Step *step, int64_t *run, Error *err)
{
    return ledger_query_int(
        step->ledger,
        "SELECT run FROM queue CROSS JOIN schedules USING (job)"
        " WHERE head AND due_ms <= ? AND loaded AND (cause = 'trigger' OR NOT paused)"
        " AND job NOT IN (SELECT job FROM queue WHERE started)"
        " ORDER BY turn, cause = 'backfill', run LIMIT 1",
        SQL_ARGS(SQL_INT(step->now_ms)), run, err);
}

bool dispatch_runs(Step *step, Error *err)
{
    static Gate *const gates[] = {after_gate, held_gate, lock_gate};
    int64_t running, run;
    TRY(ledger_query_int(step->ledger, "SELECT count(*) FROM queue WHERE started", NULL, &running,
                         err));
    while ((uint64_t)running < step->roster->settings.max_running) {
        TRY(next_run(step, &run, err));
        if (!run)
            break;
        Entry entry;
        bool open = true;
        TRY(queue_get(step, run, &entry, NULL, err));
        for (size_t i = 0; i < COUNT_OF(gates) && open; i++)
            TRY(gates[i](step, &entry, &open, err));
        TRY(!open || start_run(step, &entry, err));
        running += open;
    }
    return true;
}

/* Leaves *started false if none is due. A job's hooks of one kind go one at a time, in order. */
static bool start_hook(Step *step, bool *started, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(step->ledger,
                     "SELECT id, job, run, kind, event FROM hooks CROSS JOIN schedules USING (job)"
                     " WHERE loaded AND due_ms <= ?"
                     " AND (job, kind) NOT IN (SELECT job, kind FROM hooks WHERE started)"
                     " AND (SELECT count(*) FROM hooks WHERE started) < ? ORDER BY id LIMIT 1",
                     SQL_ARGS(SQL_INT(step->now_ms), SQL_INT(MOST_RUNNING_HOOKS)), &rows, err));
    if (!(*started = rows_next(rows)))
        return rows_end(rows, err);
    const RosterJob *job = roster_find(step->roster, rows_text(rows, 1, step->arena));
    Task task = task_new((TaskKind)rows_int(rows, 3), step->roster, job,
                         rows_text(rows, 4, step->arena), step->arena);
    task.hook = rows_int(rows, 0);
    task.run = rows_int(rows, 2);
    task.timeout_ms =
        task.kind == TASK_DELIVER
            ? job->timeout_ms
            : MAX(job->on_success.timeout_ms, job->on_failure.timeout_ms) + HOOK_SLACK_MS;
    ARRAY_PUSH(step->arena, &step->plan.tasks, task);
    return rows_end(rows, err) &&
           ledger_execute(step->ledger, "UPDATE hooks SET started = 1 WHERE id = ?",
                          SQL_ARGS(SQL_INT(task.hook)), err);
}

bool dispatch_hooks(Step *step, Error *err)
{
    for (bool started = true; started;)
        TRY(start_hook(step, &started, err));
    return true;
}
