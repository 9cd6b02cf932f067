#include "daemon/schedule/errands.h"

#include "daemon/schedule/settle.h"
#include "feed/delivery/record.h"

/* How soon what a run by hand has left is noticed, and a task that broke down is repeated. */
#define LOOK_AGAIN_MS 60000

/* The first that each job owes to each destination, unless a process is busy with the job. */
#define HEADS                                                                                      \
    "(SELECT * FROM (SELECT job, min(run) AS run, deliveries.state, due_ms"                        \
    "  FROM deliveries CROSS JOIN runs ON id = run"                                                \
    "  WHERE " DELIVERY_IS_OWED " AND runs.state = 'succeeded' GROUP BY job, destination)"         \
    " WHERE state = 'pending' AND job IN (SELECT job FROM schedules WHERE loaded AND NOT paused)"  \
    " AND job NOT IN (SELECT job FROM queue WHERE started)"                                        \
    " AND job NOT IN (SELECT job FROM hooks WHERE kind = ?1))"

bool errands_take_over(Step *step, int64_t run, const char **why, Error *err)
{
    TRY(deliveries_explain(step->ledger, run, step->arena, why, err));
    return !*why || ledger_execute(step->ledger, "UPDATE deliveries SET awaited = 1 WHERE run = ?",
                                   SQL_ARGS(SQL_INT(run)), err);
}

static bool announce(Step *step, int64_t id, Error *err)
{
    const SqlValue *key = SQL_ARGS(SQL_INT(id));
    int64_t abandoned;
    Run run;
    TRY(ledger_execute(step->ledger, "UPDATE deliveries SET awaited = 0 WHERE run = ?", key, err));
    TRY(ledger_query_int(step->ledger,
                         "SELECT 1 FROM deliveries WHERE run = ? AND state = 'abandoned'", key,
                         &abandoned, err));
    TRY(ledger_get_run(step->ledger, id, step->arena, &run, err));
    return abandoned ||
           settle_raise(step, roster_find(step->roster, run.job), &run, "succeeded", NULL, err);
}

bool errands_plan(Step *step, int64_t *wake_ms, Error *err)
{
    RunIds arrived;
    *wake_ms = NEVER;
    if (!step->roster->settings.destinations.count || step->is_stopping)
        return true;
    TRY(ledger_query_ids(step->ledger,
                         "SELECT run FROM deliveries WHERE awaited GROUP BY run"
                         " HAVING NOT max(" DELIVERY_IS_OWED ")",
                         NULL, step->arena, &arrived, err));
    for (size_t i = 0; i < arrived.count; i++)
        TRY(announce(step, arrived.items[i], err));
    TRY(ledger_execute(step->ledger,
                       "INSERT INTO hooks (job, run, kind, event) SELECT job, min(run), ?1, ''"
                       " FROM " HEADS " WHERE due_ms <= ?2 GROUP BY job",
                       SQL_ARGS(SQL_INT(TASK_DELIVER), SQL_INT(step->now_ms)), err));
    return ledger_query_int(step->ledger, "SELECT min(?2, coalesce(min(due_ms), ?2)) FROM " HEADS,
                            SQL_ARGS(SQL_INT(TASK_DELIVER), SQL_INT(step->now_ms + LOOK_AGAIN_MS)),
                            wake_ms, err);
}

bool errands_settle(Step *step, const TaskEnd *end, Error *err)
{
    /* Deliveries keep their own times, but a task that failed may not have got as far as that. */
    if (end->outcome.ending == ENDING_FAILED)
        return ledger_execute(
            step->ledger, "UPDATE hooks SET started = 0, due_ms = ? WHERE id = ?",
            SQL_ARGS(SQL_INT(step->now_ms + LOOK_AGAIN_MS), SQL_INT(end->task.hook)), err);
    return ledger_execute(step->ledger, "DELETE FROM hooks WHERE id = ?",
                          SQL_ARGS(SQL_INT(end->task.hook)), err);
}
