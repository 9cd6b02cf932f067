#include "daemon/report/overview.h"

#include <inttypes.h>

#include "feed/ledger_sql.h"
#include "values/instant.h"

/* The ledger may be a reload ahead of the roster, so it can name a job that is not there. */
static JobView *view_of(Overview *overview, const char *name)
{
    const RosterJob *job = roster_find(overview->roster, name);
    return job ? &overview->jobs[job - overview->roster->jobs.items] : NULL;
}

static bool read_schedules(Ledger *ledger, Arena *arena, Overview *overview, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(ledger, "SELECT job, paused, next_ms FROM schedules", NULL, &rows, err));
    while (rows_next(rows)) {
        JobView *view = view_of(overview, rows_text(rows, 0, arena));
        if (!view)
            continue;
        view->is_paused = rows_int(rows, 1);
        view->next_ms = rows_int(rows, 2);
        if (view->next_ms != NEVER && timetable_is_holiday(&view->job->timetable, view->next_ms))
            view->next_ms = timetable_next_run(&view->job->timetable, view->next_ms);
    }
    return rows_end(rows, err);
}

static bool read_queue(Ledger *ledger, Arena *arena, Overview *overview, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(ledger,
                     "SELECT job, max(started * run), sum(NOT started), max(late),"
                     " max(iif(started, NULL, note)), (SELECT slot_ms FROM runs WHERE id ="
                     "  (SELECT min(run) FROM queue AS own"
                     "   WHERE own.job = queue.job AND own.cause = 'schedule'))"
                     " FROM queue GROUP BY job",
                     NULL, &rows, err));
    while (rows_next(rows)) {
        JobView *view = view_of(overview, rows_text(rows, 0, arena));
        if (!view)
            continue;
        view->running = rows_int(rows, 1);
        view->queued = rows_int(rows, 2);
        view->is_late = rows_int(rows, 3);
        view->note = rows_text(rows, 4, arena);
        view->oldest_slot_ms = rows_int(rows, 5);
    }
    return rows_end(rows, err);
}

/* What holds up the oldest is what holds up all. */
static bool read_deliveries(Ledger *ledger, Arena *arena, Overview *overview, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(ledger,
                     "SELECT job, count(DISTINCT run), min(run)"
                     " FROM deliveries CROSS JOIN runs ON id = run"
                     " WHERE " DELIVERY_IS_OWED " AND runs.state = 'succeeded' GROUP BY job",
                     NULL, &rows, err));
    while (rows_next(rows)) {
        JobView *view = view_of(overview, rows_text(rows, 0, arena));
        if (!view)
            continue;
        view->undelivered = rows_int(rows, 1);
        TRY(view->note || deliveries_explain(ledger, rows_int(rows, 2), arena, &view->note, err));
    }
    return rows_end(rows, err);
}

/* A held run stands in the way of all others, so it is shown even if later ones have failed. */
static bool read_last_runs(Ledger *ledger, Arena *arena, Overview *overview, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(ledger,
                     "SELECT " RUN_COLUMNS " FROM runs WHERE id IN (SELECT coalesce("
                     " (SELECT id FROM runs WHERE job = schedules.job AND state = 'held'),"
                     " (SELECT id FROM runs WHERE job = schedules.job AND finished_ms > 0"
                     "  AND state != 'skipped' ORDER BY finished_ms DESC, id DESC LIMIT 1))"
                     " FROM schedules)",
                     NULL, &rows, err));
    while (rows_next(rows)) {
        Run run = rows_run(rows, arena);
        JobView *view = view_of(overview, run.job);
        if (run.error && (run.state == RUN_RUNNING || run.state == RUN_COMMITTED))
            run.state = RUN_FAILED; /* Until recovery has dealt with it. */
        if (view)
            view->last = run;
    }
    return rows_end(rows, err);
}

bool overview_read(Ledger *ledger, const Roster *roster, Arena *arena, Overview *out, Error *err)
{
    size_t count = roster->jobs.count;
    *out = (Overview){roster, ARENA_ARRAY(arena, JobView, count), count, instant_now()};
    for (size_t i = 0; i < count; i++)
        out->jobs[i] = (JobView){&roster->jobs.items[i], .next_ms = NEVER};
    return read_schedules(ledger, arena, out, err) && read_queue(ledger, arena, out, err) &&
           read_last_runs(ledger, arena, out, err) && read_deliveries(ledger, arena, out, err);
}

const char *job_view_state(const JobView *view)
{
    if (view->job->problem)
        return "broken";
    if (view->is_late)
        return "late";
    if (view->running)
        return "running";
    if (view->last.state == RUN_HELD)
        return "held";
    if (view->is_paused)
        return "paused";
    if (view->undelivered)
        return "undelivered";
    if (view->queued)
        return view->note ? "waiting" : "queued";
    if (!view->last.id)
        return "new";
    return view->last.state == RUN_SUCCEEDED ? "ok" : run_state_names[view->last.state];
}

bool job_view_needs_attention(const JobView *view)
{
    return view->job->problem || view->is_late || view->last.state == RUN_HELD ||
           view->last.state == RUN_FAILED || (view->undelivered && !view->running);
}

static const char *interval_text(int64_t seconds, Arena *arena)
{
    static const struct {
        int64_t seconds;
        char letter;
    } units[] = {{SECONDS_PER_DAY, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};
    size_t unit = 0;
    while (seconds % units[unit].seconds)
        unit++;
    return arena_printf(arena, "every %" PRId64 "%c", seconds / units[unit].seconds,
                        units[unit].letter);
}

const char *job_schedule_text(const RosterJob *job, Arena *arena)
{
    if (job->timetable.cron_text)
        return job->timetable.cron_text;
    if (job->timetable.every_ms)
        return interval_text(job->timetable.every_ms / 1000, arena);
    const char *text = job->is_loaded ? "on demand" : "unknown";
    for (size_t i = 0; i < job->after.count; i++)
        text =
            arena_printf(arena, "%s%s %s", i ? text : "after", i ? "," : "", job->after.items[i]);
    return text;
}

bool history_read(Ledger *ledger, const char *job, int64_t limit, Backlog backlog, Arena *arena,
                  History *out, Error *err)
{
    OWNED(Rows) rows = NULL;
    *out = (History){0};
    TRY(ledger_query(ledger,
                     "SELECT " RUN_COLUMNS ", run, started, note FROM runs"
                     " LEFT JOIN (SELECT run, head, started, note FROM queue) ON run = id"
                     " WHERE job = ? AND (? OR head IS NOT 0) ORDER BY id DESC LIMIT ?",
                     SQL_ARGS(SQL_TEXT(job), SQL_INT(backlog), SQL_INT(limit)), &rows, err));
    while (rows_next(rows)) {
        bool is_queued = rows_int(rows, RUN_COLUMN_COUNT);
        bool is_started = rows_int(rows, RUN_COLUMN_COUNT + 1);
        PastRun past = {rows_run(rows, arena)};
        if (is_queued && past.run.state != RUN_SUCCEEDED && past.run.state != RUN_HELD) {
            past.run.state = is_started ? RUN_RUNNING : RUN_QUEUED;
            past.run.finished_ms = 0;
            past.note = is_started ? NULL : rows_text(rows, RUN_COLUMN_COUNT + 2, arena);
        }
        TRY(deliveries_of_run(ledger, past.run.id, arena, &past.deliveries, err));
        TRY(past.note || !past.deliveries.count ||
            deliveries_explain(ledger, past.run.id, arena, &past.note, err));
        ARRAY_PUSH(arena, out, past);
    }
    return rows_end(rows, err);
}
