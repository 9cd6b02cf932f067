#include "daemon/schedule/slots.h"

#include <inttypes.h>

#include "daemon/schedule/settle.h"
#include "values/instant.h"

/* A long backlog is taken in several steps, so that requests are answered in between. */
#define SLOTS_PER_STEP 2000
/* A slot that is seen later than this was slept through, or the clock has jumped over it. */
#define LONGEST_DELAY_MS 60000

#define SUPERSEDED "a later slot has taken its place"

/* One job's row in `schedules`. */
typedef struct Cursor {
    const char *job;
    int64_t cursor_ms;
    bool is_paused;
    Schedule schedule; /* Only `cron` and `every_ms`, as they were when the cursor was set. */
    const char *zone;
} Cursor;

typedef ARRAY(Cursor) Cursors;

static bool read_cursors(Step *step, int64_t due_by_ms, Cursors *out, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(step->ledger,
                     "SELECT job, cursor_ms, paused, cron, every_ms, zone FROM schedules"
                     " WHERE next_ms <= ? ORDER BY next_ms, job",
                     SQL_ARGS(SQL_INT(due_by_ms)), &rows, err));
    while (rows_next(rows))
        ARRAY_PUSH(step->arena, out,
                   (Cursor){rows_text(rows, 0, step->arena),
                            rows_int(rows, 1),
                            rows_int(rows, 2),
                            {rows_text(rows, 3, step->arena), (uint64_t)rows_int(rows, 4)},
                            rows_text(rows, 5, step->arena)});
    return rows_end(rows, err);
}

static bool save_cursor(Step *step, const RosterJob *job, int64_t cursor_ms, Error *err)
{
    const Timetable *timetable = &job->timetable;
    return ledger_execute(step->ledger,
                          "UPDATE schedules SET loaded = 1, cursor_ms = ?, next_ms = ?, cron = ?,"
                          " every_ms = ?, zone = ? WHERE job = ?",
                          SQL_ARGS(SQL_INT(cursor_ms),
                                   SQL_INT(timetable_next(timetable, cursor_ms)),
                                   SQL_TEXT(timetable->cron_text), SQL_INT(timetable->every_ms),
                                   SQL_TEXT(zone_name(timetable->zone)), SQL_TEXT(job->name)),
                          err);
}

/* Skips the scheduled runs that have not been tried. Their earliest deadline passes on, or a job
 * that never gets its turn would never be late. */
static bool supersede(Step *step, const RosterJob *job, int64_t *deadline_ms, Error *err)
{
    RunIds runs;
    int64_t earliest;
    TRY(ledger_query_ids(step->ledger,
                         "SELECT run FROM queue WHERE job = ? AND cause = 'schedule' AND NOT tried",
                         SQL_ARGS(SQL_TEXT(job->name)), step->arena, &runs, err));
    for (size_t i = 0; i < runs.count; i++) {
        Entry entry;
        TRY(ledger_query_int(step->ledger, "SELECT deadline_ms FROM queue WHERE run = ?",
                             SQL_ARGS(SQL_INT(runs.items[i])), &earliest, err));
        if (earliest)
            *deadline_ms = MIN(*deadline_ms, earliest);
        TRY(queue_get(step, runs.items[i], &entry, NULL, err));
        TRY(settle_unrun(step, &entry, RUN_SKIPPED, SUPERSEDED, err));
    }
    return true;
}

/* Why a slot that is no holiday is not to be run, or NULL. */
static const char *reason_to_miss(const Step *step, const RosterJob *job, const Cursor *cursor,
                                  int64_t slot_ms)
{
    if (job->catch_up == CATCH_UP_NONE && cursor->is_paused)
        return "the job was paused, and \"catch_up\" is none";
    if (job->catch_up == CATCH_UP_NONE &&
        (slot_ms < step->daemon_started_ms || step->now_ms - slot_ms > LONGEST_DELAY_MS))
        return "the slot was missed, and \"catch_up\" is none";
    if (job->catch_up != CATCH_UP_ALL &&
        timetable_next_run(&job->timetable, slot_ms) <= step->now_ms)
        return SUPERSEDED;
    return NULL;
}

static bool add_slot(Step *step, const RosterJob *job, const Cursor *cursor, Run *run, Error *err)
{
    bool is_holiday = timetable_is_holiday(&job->timetable, run->slot_ms);
    run->error = is_holiday ? "the date is in \"schedule.skip\""
                            : reason_to_miss(step, job, cursor, run->slot_ms);
    if (!run->error) {
        int64_t deadline_ms = job->deadline_ms ? run->slot_ms + job->deadline_ms : 0;
        TRY(job->catch_up == CATCH_UP_ALL || supersede(step, job, &deadline_ms, err));
        return queue_add(step, run, deadline_ms, err);
    }
    run->state = RUN_SKIPPED;
    run->finished_ms = step->now_ms;
    TRY(ledger_add_run(step->ledger, run, err));
    /* Of several in a row only the last raises the hook. */
    if (is_holiday || !job->deadline_ms ||
        timetable_next_run(&job->timetable, run->slot_ms) <= step->now_ms)
        return true;
    return settle_raise(step, job, run, "missed", run->error, err);
}

/* Takes at most *budget slots, and moves the cursor. */
static bool add_slots(Step *step, const RosterJob *job, Cursor *cursor, size_t *budget, Error *err)
{
    Run skipped = {0};
    size_t skipped_count = 0;
    for (; *budget; (*budget)--) {
        int64_t slot_ms = timetable_next(&job->timetable, cursor->cursor_ms);
        if (slot_ms > step->now_ms)
            break;
        Run run = run_for_slot(step, job, "schedule", slot_ms);
        TRY(add_slot(step, job, cursor, &run, err));
        cursor->cursor_ms = slot_ms;
        if (run.state == RUN_SKIPPED) {
            skipped = run;
            skipped_count++;
        }
    }
    if (skipped_count)
        step_notice(step, LOG_LEVEL_NOTICE, job->name, 0, "skipped %zu slot%s, up to %s: %s",
                    skipped_count, skipped_count == 1 ? "" : "s",
                    instant_text(skipped.slot_ms, job->timetable.zone).text, skipped.error);
    return true;
}

bool slots_add_due(Step *step, Error *err)
{
    Cursors due = {0};
    size_t budget = SLOTS_PER_STEP;
    TRY(read_cursors(step, step->now_ms, &due, err));
    for (size_t i = 0; i < due.count && budget; i++) {
        Cursor *cursor = &due.items[i];
        const RosterJob *job = roster_find(step->roster, cursor->job);
        TRY(add_slots(step, job, cursor, &budget, err));
        TRY(save_cursor(step, job, cursor->cursor_ms, err));
    }
    return true;
}

static bool has_same_slots(const Cursor *cursor, const Timetable *timetable)
{
    const char *before = cursor->schedule.cron, *now = timetable->cron_text;
    return strcmp(before ? before : "", now ? now : "") == 0 &&
           (int64_t)cursor->schedule.every_ms == timetable->every_ms && cursor->zone &&
           strcmp(cursor->zone, zone_name(timetable->zone)) == 0;
}

/* What was missed under the old schedule is accounted for under the old schedule. */
static bool change_schedule(Step *step, const RosterJob *job, Cursor *cursor, Error *err)
{
    RosterJob before = *job;
    size_t budget = SIZE_MAX;
    Error unknown_zone;
    cursor->schedule.holidays = job->timetable.holidays;
    if (timetable_has_slots(&job->timetable) &&
        timetable_init(&cursor->schedule, cursor->zone, &before.timetable, &unknown_zone))
        TRY(add_slots(step, &before, cursor, &budget, err));
    cursor->cursor_ms = MAX(cursor->cursor_ms, step->now_ms);
    return true;
}

/* The cursor of a job that is broken stays where it is, so the job catches up once it is mended. */
static bool adopt_job(Step *step, Cursor *cursor, Error *err)
{
    const RosterJob *job = roster_find(step->roster, cursor->job);
    if (!job) {
        step_notice(step, LOG_LEVEL_NOTICE, cursor->job, 0, "the job has been removed");
        return ledger_execute(step->ledger, "DELETE FROM schedules WHERE job = ?",
                              SQL_ARGS(SQL_TEXT(cursor->job)), err);
    }
    if (!job->is_loaded)
        return ledger_execute(step->ledger,
                              "UPDATE schedules SET loaded = 0, next_ms = ? WHERE job = ?",
                              SQL_ARGS(SQL_INT(NEVER), SQL_TEXT(job->name)), err);
    TRY(has_same_slots(cursor, &job->timetable) || change_schedule(step, job, cursor, err));
    return save_cursor(step, job, cursor->cursor_ms, err);
}

bool slots_adopt_roster(Step *step, Error *err)
{
    for (size_t i = 0; i < step->roster->jobs.count; i++)
        TRY(ledger_execute(step->ledger, "INSERT OR IGNORE INTO schedules (job) VALUES (?)",
                           SQL_ARGS(SQL_TEXT(step->roster->jobs.items[i].name)), err));
    Cursors cursors = {0};
    TRY(read_cursors(step, NEVER, &cursors, err));
    for (size_t i = 0; i < cursors.count; i++)
        TRY(adopt_job(step, &cursors.items[i], err));
    return true;
}

static bool raise_late(Step *step, int64_t run, Error *err)
{
    Entry entry;
    TRY(queue_get(step, run, &entry, NULL, err));
    TRY(ledger_execute(step->ledger,
                       "UPDATE queue SET deadline_ms = 0, late = 1"
                       " WHERE deadline_ms > 0 AND deadline_ms <= ? AND +job = ?",
                       SQL_ARGS(SQL_INT(step->now_ms), SQL_TEXT(entry.run.job)), err));
    int64_t others = ledger_changes(step->ledger) - 1;
    const char *doing = entry.note ? entry.note : entry.is_started ? "running" : "not started";
    const char *why = arena_printf(step->arena, "the deadline has passed (%s)", doing);
    if (others)
        why = arena_printf(step->arena, "%s, as it has for %" PRId64 " later slot%s", why, others,
                           others == 1 ? "" : "s");
    step_notice(step, LOG_LEVEL_WARNING, entry.run.job, run, "warning: %s", why);
    return settle_raise(step, entry.job, &entry.run, "late", why, err);
}

/* One event a job, so that a backlog after an outage is one alarm. */
bool slots_raise_deadlines(Step *step, Error *err)
{
    RunIds runs;
    TRY(ledger_query_ids(step->ledger,
                         "SELECT min(run) FROM queue WHERE deadline_ms > 0 AND deadline_ms <= ?"
                         " GROUP BY +job",
                         SQL_ARGS(SQL_INT(step->now_ms)), step->arena, &runs, err));
    for (size_t i = 0; i < runs.count; i++)
        TRY(raise_late(step, runs.items[i], err));
    return true;
}
