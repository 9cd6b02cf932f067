#include "feed/attempt.h"

#include <inttypes.h>

#include "base/log.h"
#include "feed/ledger_sql.h"
#include "feed/recovery.h"
#include "feed/rejects.h"
#include "values/instant.h"

bool attempt_open(Attempt *self, const char *state, Error *err)
{
    const char *job = self->run.job;
    if (self->runtime->dry_run)
        return ledger_open(state, LEDGER_READ, &self->ledger, err);
    TRY(lock_job(state, job, LOCK_WAIT, &self->lock, err));
    TRY(ledger_open(state, LEDGER_WRITE, &self->ledger, err));
    TRY(recover_job(self->ledger, job, &self->runtime->settings, err));
    if (!self->run.id)
        return true;
    TRY(ledger_get_run(self->ledger, self->run.id, self->arena, &self->run, err));
    return strcmp(self->run.job, job) == 0 ||
           fail(err, ERROR_USAGE, "run %" PRId64 " is not a run of job \"%s\"", self->run.id, job);
}

static bool record(Ledger *ledger, void *context, Error *err)
{
    Run *run = context;
    return run->id ? ledger_save_run(ledger, run, err) : ledger_add_run(ledger, run, err);
}

bool attempt_begin(Attempt *self, Error *err)
{
    const Run *asked = &self->run;
    int64_t now = instant_now();
    Run run = {asked->id,
               asked->job,
               asked->params,
               asked->slot_ms,
               asked->slot_is_named,
               asked->cause,
               asked->uid,
               RUN_RUNNING,
               asked->attempts + 1,
               asked->queued_ms ? asked->queued_ms : now,
               now};
    TRY(self->runtime->dry_run || ledger_transact(self->ledger, SURVIVES_KILL, record, &run, err));
    self->run = run;
    self->has_begun = true;
    return true;
}

void attempt_count(Attempt *self)
{
    const char *rejects = rejects_path(self->runtime);
    self->run.rows_read = (int64_t)self->runtime->counters.rows_read;
    self->run.rows_rejected = (int64_t)self->runtime->counters.rows_rejected;
    self->run.reject_file = rejects ? arena_strdup(self->arena, rejects) : NULL;
}

static void set_outcome(Attempt *self, const Error *failure)
{
    Run *run = &self->run;
    attempt_count(self);
    run->finished_ms = instant_now();
    run->state = !failure                             ? RUN_SUCCEEDED
                 : failure->kind == ERROR_INTERRUPTED ? RUN_CANCELLED
                                                      : RUN_FAILED;
    if (failure) {
        run->sequence = run->rows_written = run->bytes = run->files = 0;
        run_set_error(run, failure, self->arena);
    }
}

/* The run is stored only if it is still running: another process may be finishing it. */
static bool record_outcome(Ledger *ledger, void *context, Error *err)
{
    Attempt *self = context;
    Run stored;
    TRY(ledger_get_run(ledger, self->run.id, self->arena, &stored, err));
    if (stored.state == RUN_COMMITTED) {
        stored.error_kind = self->run.error_kind;
        stored.error = self->run.error;
    }
    if (stored.state != RUN_RUNNING)
        self->run = stored;
    return ledger_save_run(ledger, &self->run, err);
}

static bool end(Attempt *self, const Error *failure, Error *err)
{
    if (!self->has_begun || self->run.state == RUN_SUCCEEDED)
        return true;
    set_outcome(self, failure);
    if (self->runtime->dry_run)
        return true;
    if (ledger_is_in_doubt(self->ledger))
        return ledger_transact(self->ledger, SURVIVES_POWER_LOSS, record_outcome, self, err) &&
               recover_undo(self->ledger, self->run.id, &self->runtime->settings, err);
    /* Files first: on a full disk, they are what keeps the ledger from being written. */
    Error problem;
    bool undone = recover_undo(self->ledger, self->run.id, &self->runtime->settings, &problem);
    TRY(ledger_transact(self->ledger, SURVIVES_KILL, record_outcome, self, err));
    if (!undone)
        *err = problem;
    return undone;
}

bool attempt_conclude(Attempt *self, bool ok, Error *err)
{
    Error problem;
    if (ok)
        return end(self, NULL, err);
    if (!end(self, err, &problem))
        log_error_as_warning(&problem);
    return false;
}

void attempt_close(Attempt *self)
{
    if (self->ledger)
        ledger_close(self->ledger);
    if (self->lock)
        lock_release(self->lock);
}
