#include "feed/held.h"

#include <inttypes.h>

#include "base/path.h"
#include "feed/ledger_sql.h"
#include "feed/lock.h"
#include "feed/publication.h"
#include "feed/recovery.h"
#include "values/instant.h"

bool held_find(Ledger *ledger, const char *job, int64_t *run, Error *err)
{
    return ledger_query_int(ledger, "SELECT id FROM runs WHERE job = ? AND state = 'held'",
                            SQL_ARGS(SQL_TEXT(job)), run, err);
}

void held_set_hint(int64_t run, Error *err)
{
    error_set_hint(err,
                   "Publish it with \"hivefeed release %" PRId64
                   "\", or drop it with \"hivefeed cancel %" PRId64 "\".",
                   run, run);
}

bool held_check_none(Ledger *ledger, const char *job, Error *err)
{
    int64_t run;
    TRY(held_find(ledger, job, &run, err));
    if (!run)
        return true;
    error_set(err, ERROR_REFUSED, "job \"%s\" cannot run while its run %" PRId64 " is held", job,
              run);
    held_set_hint(run, err);
    return false;
}

static bool require_held(Ledger *ledger, int64_t id, Arena *arena, Run *run, Error *err)
{
    TRY(ledger_get_run(ledger, id, arena, run, err));
    return run->state == RUN_HELD ||
           fail(err, ERROR_REFUSED, "run %" PRId64 " is not held: its state is \"%s\"", id,
                run_state_names[run->state]);
}

static bool lock_held(Ledger *ledger, int64_t id, Lock **lock, Error *err)
{
    OWNED(Arena) arena = arena_new();
    Run run;
    TRY(require_held(ledger, id, arena, &run, err));
    TRY(lock_job(ledger_folder(ledger), run.job, LOCK_WAIT, lock, err));
    return require_held(ledger, id, arena, &run, err);
}

/* Time has passed since the guards looked, and after the commit there is no way back. */
static bool check_releasable(const Publication *publication, const FeedFile *file, Error *err)
{
    const char *hidden = path_join(publication->arena, publication->workspace, file->hidden);
    const char *target = path_join(publication->arena, publication->directory, file->name);
    FileInfo held, there;
    int64_t later;
    TRY(storage_stat(publication->storage, hidden, &held, err));
    TRY(storage_stat(publication->storage, target, &there, err));
    TRY(ledger_query_int(
        publication->ledger,
        "SELECT run FROM files WHERE present AND directory = ? AND name = ?"
        " AND run > ? AND role = 'data'",
        SQL_ARGS(SQL_TEXT(publication->directory), SQL_TEXT(file->name), SQL_INT(publication->run)),
        &later, err));
    if (held.kind != FILE_REGULAR || held.size != file->size)
        fail(err, ERROR_REFUSED, "held file \"%s\" is missing or has changed", hidden);
    else if (there.kind != FILE_MISSING && (!file->replaces || later))
        fail(err, ERROR_REFUSED, "file \"%s\" has appeared since the run was held", target);
    else
        return true;
    return error_hint(err,
                      "Drop the run with \"hivefeed cancel %" PRId64 "\", and run the job again.",
                      publication->run);
}

static bool release(Publication *publication, Error *err)
{
    for (size_t i = 0; i < publication->files.count; i++)
        TRY(check_releasable(publication, &publication->files.items[i], err));
    return publication_commit_held(publication, err) && publication_finish(publication, err);
}

bool held_release(Ledger *ledger, int64_t id, const Properties *settings, Error *err)
{
    OWNED(Arena) arena = arena_new();
    OWNED(Lock) job_lock = NULL;
    OWNED(Lock) directory_lock = NULL;
    Run run;
    TRY(lock_held(ledger, id, &job_lock, err) && ledger_get_run(ledger, id, arena, &run, err));
    TRY(lock_directory(ledger_folder(ledger), run.directory, &directory_lock, err));
    TRY(recover_directory(ledger, run.directory, settings, err));
    return publication_act(ledger, id, settings, release, err);
}

static bool record_cancel(Ledger *ledger, void *run, Error *err)
{
    return ledger_execute(
        ledger, "UPDATE runs SET state = 'cancelled', sequence = 0, finished_ms = ? WHERE id = ?",
        SQL_ARGS(SQL_INT(instant_now()), SQL_INT(*(int64_t *)run)), err);
}

bool held_cancel(Ledger *ledger, int64_t id, const Properties *settings, Error *err)
{
    OWNED(Lock) lock = NULL;
    TRY(lock_held(ledger, id, &lock, err));
    TRY(ledger_transact(ledger, SURVIVES_POWER_LOSS, record_cancel, &id, err));
    return recover_undo(ledger, id, settings, err);
}
