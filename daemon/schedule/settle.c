#include "daemon/schedule/settle.h"

#include <inttypes.h>

#include "daemon/schedule/after.h"
#include "daemon/schedule/errands.h"
#include "daemon/worker/hook.h"
#include "feed/back_off.h"
#include "values/instant.h"

#define WEBHOOK_RETRIES 10
#define WEBHOOK_RETRY_DELAY_MS 1000

static int64_t delay_after(int64_t first_ms, int64_t failures)
{
    return (int64_t)back_off((uint64_t)first_ms, (uint64_t)failures - 1, LONGEST_BACK_OFF_MS);
}

static bool retry_can_help(ErrorKind kind)
{
    return kind == ERROR_TRANSIENT || kind == ERROR_INTERRUPTED;
}

static const TimeZone *zone_of(const RosterJob *job)
{
    return job ? job->timetable.zone : NULL;
}

static bool add_hook(Step *step, const Run *run, TaskKind kind, const char *event, Error *err)
{
    return ledger_execute(
        step->ledger, "INSERT INTO hooks (job, run, kind, event) VALUES (?, ?, ?, ?)",
        SQL_ARGS(SQL_TEXT(run->job), SQL_INT(run->id), SQL_INT(kind), SQL_TEXT(event)), err);
}

bool settle_raise(Step *step, const RosterJob *job, const Run *run, const char *event,
                  const char *why, Error *err)
{
    if (!job)
        return true;
    HookTargets targets = hook_is_success(event) ? job->on_success : job->on_failure;
    if (!targets.command && !targets.webhook)
        return true;
    const char *text = NULL;
    TRY(hook_event(step->ledger, run, zone_of(job), event, why, step->arena, &text, err));
    TRY(!targets.command || add_hook(step, run, TASK_COMMAND, text, err));
    return !targets.webhook || add_hook(step, run, TASK_WEBHOOK, text, err);
}

/* Only recovery may move a run on from `running` or `committed`: it may have files to deal with. */
static bool record(Step *step, Run *run, RunState state, Outcome outcome, Error *err)
{
    if (run->state == RUN_QUEUED || run->state == RUN_FAILED || run->state == RUN_CANCELLED)
        run->state = state;
    run->finished_ms = state == RUN_QUEUED ? 0 : step->now_ms;
    if (outcome.text) {
        run->error_kind = outcome.error_kind;
        run->error = outcome.text;
    }
    return ledger_save_run(step->ledger, run, err);
}

/* `event` is NULL for an end that raises no hook. */
static bool finish(Step *step, const Entry *entry, const char *event, Error *err)
{
    const Run *run = &entry->run;
    bool succeeded = event && hook_is_success(event);
    int exit_status = succeeded ? 0 : error_exit_status(&(Error){run->error_kind});
    ARRAY_PUSH(step->arena, &step->plan.ended, (Ended){*run, zone_of(entry->job), exit_status});
    TRY(queue_remove(step, entry, err));
    TRY(!event || settle_raise(step, entry->job, run, event, run->error, err));
    return after_wake_followers(step, run, err);
}

bool settle_unrun(Step *step, Entry *entry, RunState state, const char *why, Error *err)
{
    Outcome outcome = {.text = why};
    if (state == RUN_FAILED)
        outcome =
            (Outcome){ENDING_FAILED, ERROR_REFUSED, arena_printf(step->arena, "error: %s", why)};
    step_notice(step, state == RUN_FAILED ? LOG_LEVEL_ERROR : LOG_LEVEL_NOTICE, entry->run.job,
                entry->run.id, "%s: %s", run_state_names[state], why);
    TRY(record(step, &entry->run, state, outcome, err));
    return finish(step, entry, state == RUN_FAILED ? "failed" : NULL, err);
}

bool settle_not_ready(Step *step, Entry *entry, const char *what, Error *err)
{
    entry->is_tried = true;
    if (!entry->wait_until_ms)
        entry->wait_until_ms = step->now_ms + entry->job->wait_ms;
    if (step->now_ms >= entry->wait_until_ms)
        return settle_unrun(
            step, entry, RUN_FAILED,
            arena_printf(step->arena, "gave up waiting for %s, after \"wait_for.timeout\"", what),
            err);
    return queue_postpone(step, entry,
                          MIN(step->now_ms + entry->job->poll_ms, entry->wait_until_ms),
                          arena_printf(step->arena, "waiting for %s", what), err);
}

static bool settle_failure(Step *step, Entry *entry, Outcome outcome, Error *err)
{
    Run *run = &entry->run;
    if (!retry_can_help(outcome.error_kind) || entry->failures >= entry->job->retries) {
        TRY(record(step, run, RUN_FAILED, outcome, err));
        return finish(step, entry, "failed", err);
    }
    int64_t due_ms = step->now_ms + delay_after(entry->job->retry_delay_ms, ++entry->failures);
    TRY(record(step, run, RUN_QUEUED, outcome, err));
    return queue_postpone(step, entry, due_ms,
                          arena_printf(step->arena, "retry %" PRId64 " of %" PRId64 " is due at %s",
                                       entry->failures, entry->job->retries,
                                       instant_text(due_ms, zone_of(entry->job)).text),
                          err);
}

static bool settle_published(Step *step, Entry *entry, Error *err)
{
    const char *owed;
    TRY(errands_take_over(step, entry->run.id, &owed, err));
    if (owed) {
        entry->run.error_kind = ERROR_TRANSIENT;
        entry->run.error = arena_printf(step->arena, "error: %s", owed);
    }
    return finish(step, entry, owed ? "undelivered" : "succeeded", err);
}

bool settle_run(Step *step, int64_t id, Outcome outcome, Error *err)
{
    Entry entry;
    TRY(queue_get(step, id, &entry, NULL, err));
    if (entry.run.state == RUN_HELD)
        return finish(step, &entry, "held", err);
    if (entry.run.state == RUN_SUCCEEDED)
        return settle_published(step, &entry, err);
    if (entry.is_cancelled)
        return settle_unrun(step, &entry, RUN_CANCELLED, entry.note, err);
    if (!entry.job)
        return settle_unrun(step, &entry, RUN_CANCELLED, "the job has been removed", err);
    if (outcome.ending == ENDING_NOT_READY)
        return settle_not_ready(step, &entry, outcome.text, err);
    if (outcome.ending != ENDING_INTERRUPTED)
        return settle_failure(step, &entry, outcome, err);
    TRY(record(step, &entry.run, RUN_QUEUED, outcome, err));
    return queue_postpone(step, &entry, 0, "cut short by a stop of the daemon; it will run again",
                          err);
}

bool settle_hook(Step *step, int64_t hook, Outcome outcome, Error *err)
{
    int64_t failures, delay_ms = 0;
    TRY(ledger_query_int(step->ledger, "SELECT failures FROM hooks WHERE id = ?",
                         SQL_ARGS(SQL_INT(hook)), &failures, err));
    if (outcome.ending == ENDING_FAILED && retry_can_help(outcome.error_kind) &&
        failures < WEBHOOK_RETRIES)
        delay_ms = delay_after(WEBHOOK_RETRY_DELAY_MS, ++failures);
    else if (outcome.ending == ENDING_INTERRUPTED)
        return true; /* It stays started, which the next daemon takes as still to do. */
    else
        return ledger_execute(step->ledger, "DELETE FROM hooks WHERE id = ?",
                              SQL_ARGS(SQL_INT(hook)), err);
    return ledger_execute(
        step->ledger, "UPDATE hooks SET started = 0, failures = ?, due_ms = ? WHERE id = ?",
        SQL_ARGS(SQL_INT(failures), SQL_INT(step->now_ms + delay_ms), SQL_INT(hook)), err);
}

bool settle_leftovers(Step *step, Error *err)
{
    RunIds runs;
    TRY(ledger_execute(step->ledger, "UPDATE hooks SET started = 0", NULL, err));
    TRY(ledger_query_ids(step->ledger, "SELECT run FROM queue WHERE started", NULL, step->arena,
                         &runs, err));
    for (size_t i = 0; i < runs.count; i++) {
        Run run;
        TRY(ledger_get_run(step->ledger, runs.items[i], step->arena, &run, err));
        bool failed_for_good = run.state == RUN_FAILED && !retry_can_help(run.error_kind);
        Outcome outcome = {failed_for_good ? ENDING_FAILED : ENDING_INTERRUPTED, run.error_kind};
        TRY(settle_run(step, run.id, outcome, err));
    }
    return true;
}

bool settle_removed_jobs(Step *step, Error *err)
{
    RunIds runs;
    TRY(ledger_execute(step->ledger,
                       "DELETE FROM hooks WHERE NOT started"
                       " AND job NOT IN (SELECT job FROM schedules)",
                       NULL, err));
    TRY(ledger_query_ids(step->ledger,
                         "SELECT run FROM queue WHERE NOT started"
                         " AND job NOT IN (SELECT job FROM schedules)",
                         NULL, step->arena, &runs, err));
    for (size_t i = 0; i < runs.count; i++)
        TRY(settle_run(step, runs.items[i], (Outcome){ENDING_INTERRUPTED}, err));
    return true;
}
