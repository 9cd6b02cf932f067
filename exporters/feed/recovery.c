#include "feed/recovery.h"

#include <inttypes.h>

#include "base/log.h"
#include "feed/ledger_sql.h"
#include "feed/lock.h"
#include "feed/publication.h"
#include "values/instant.h"

static bool finish(Publication *publication, Error *err)
{
    if (!publication_finish(publication, err))
        return error_context(err, "could not finish publishing run %" PRId64, publication->run);
    log_notice("finished publishing run %" PRId64 ", which had been cut short", publication->run);
    return true;
}

/* Whoever had the lock before may have finished it, so it is loaded again. */
static bool lock_and_finish(Publication *publication, Error *err)
{
    OWNED(Lock) lock = NULL;
    TRY(lock_directory(ledger_folder(publication->ledger), publication->directory, &lock, err));
    TRY(publication_load(publication, publication->run, err));
    return !publication->directory || finish(publication, err);
}

static bool undo_unless_safe(Publication *publication, Error *err)
{
    Run run;
    TRY(ledger_get_run(publication->ledger, publication->run, publication->arena, &run, err));
    return publication->committed || run.state == RUN_HELD || publication_undo(publication, err);
}

bool recover_undo(Ledger *ledger, int64_t run, const Properties *settings, Error *err)
{
    return publication_act(ledger, run, settings, undo_unless_safe, err);
}

static bool undo_or_finish(Publication *publication, Error *err)
{
    return publication->committed ? lock_and_finish(publication, err)
                                  : undo_unless_safe(publication, err);
}

bool recover_job(Ledger *ledger, const char *job, const Properties *settings, Error *err)
{
    OWNED(Arena) arena = arena_new();
    RunIds runs;
    TRY(ledger_query_ids(ledger,
                         "SELECT run FROM publications CROSS JOIN runs ON id = run WHERE job = ?"
                         " ORDER BY run",
                         SQL_ARGS(SQL_TEXT(job)), arena, &runs, err));
    for (size_t i = 0; i < runs.count; i++)
        TRY(publication_act(ledger, runs.items[i], settings, undo_or_finish, err));
    return ledger_execute(ledger,
                          "UPDATE runs SET state = 'failed', finished_ms = ?, error_kind = ?,"
                          " error = 'error: the run''s process ended before it had finished'"
                          " WHERE job = ? AND state = 'running'",
                          SQL_ARGS(SQL_INT(instant_now()), SQL_INT(ERROR_TRANSIENT), SQL_TEXT(job)),
                          err);
}

bool recover_directory(Ledger *ledger, const char *directory, const Properties *settings,
                       Error *err)
{
    OWNED(Arena) arena = arena_new();
    RunIds runs;
    TRY(ledger_query_ids(
        ledger, "SELECT run FROM publications WHERE committed AND directory = ? ORDER BY run",
        SQL_ARGS(SQL_TEXT(directory)), arena, &runs, err));
    for (size_t i = 0; i < runs.count; i++)
        TRY(publication_act(ledger, runs.items[i], settings, finish, err));
    return true;
}

bool recover_all(Ledger *ledger, const Properties *settings, Error *err)
{
    OWNED(Arena) arena = arena_new();
    OWNED(Rows) rows = NULL;
    Names jobs = {0};
    TRY(ledger_query(ledger,
                     "SELECT job FROM runs WHERE state = 'running'"
                     " UNION SELECT job FROM publications CROSS JOIN runs ON id = run",
                     NULL, &rows, err));
    while (rows_next(rows))
        ARRAY_PUSH(arena, &jobs, rows_text(rows, 0, arena));
    TRY(rows_end(rows, err));
    for (size_t i = 0; i < jobs.count; i++) {
        OWNED(Lock) lock = NULL;
        Error problem;
        if (!lock_job(ledger_folder(ledger), jobs.items[i], LOCK_TRY, &lock, &problem) ||
            (lock && !recover_job(ledger, jobs.items[i], settings, &problem))) {
            error_set_context(&problem, "could not recover job \"%s\"", jobs.items[i]);
            log_error_as_warning(&problem);
        }
    }
    return true;
}
