#include "daemon/report/page.h"

#include <inttypes.h>

#include "daemon/report/page_style.h"
#include "values/instant.h"
#include "values/zone.h"

#define STRIP_RUNS 30

static void append_escaped(Buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            buffer_printf(out, "&#%d;", *text);
        else
            buffer_append_char(out, *text);
    }
}

/* `open` and `close` are markup, and `text` is anybody's. */
static void append_element(Buffer *out, const char *open, const char *text, const char *close)
{
    buffer_append_cstr(out, open);
    append_escaped(out, text);
    buffer_append_cstr(out, close);
}

/* To the minute. */
static void append_time(Buffer *out, int64_t instant_ms, const TimeZone *zone)
{
    InstantText time = instant_text(instant_ms, zone);
    buffer_printf(out, "%.10s %.5s ", time.text, time.text + 11);
    append_escaped(out, zone_period(zone, instant_ms / 1000).abbreviation);
}

static void append_span(Buffer *out, int64_t milliseconds)
{
    int64_t seconds = MAX(0, milliseconds) / 1000;
    if (seconds < 120)
        buffer_printf(out, "%" PRId64 " s", seconds);
    else if (seconds < 2 * 3600)
        buffer_printf(out, "%" PRId64 " min", seconds / 60);
    else if (seconds < 2 * SECONDS_PER_DAY)
        buffer_printf(out, "%" PRId64 " h", seconds / 3600);
    else
        buffer_printf(out, "%" PRId64 " days", seconds / SECONDS_PER_DAY);
}

static void append_strip(Buffer *out, const History *history, const TimeZone *zone)
{
    buffer_append_cstr(out, "<td><div class=strip>");
    for (size_t i = history->count; i-- > 0;) {
        const Run *run = &history->items[i].run;
        const char *state = run_state_names[run->state];
        buffer_printf(out, "<i class=%s role=img title=\"#%" PRId64 " %s&#10;slot ", state, run->id,
                      state);
        append_time(out, run->slot_ms, zone);
        if (run->state == RUN_SUCCEEDED)
            buffer_printf(out, "&#10;%" PRId64 " rows", run->rows_written);
        else if (run->error)
            append_element(out, "&#10;", str_show(str_of(run->error)).text, "");
        buffer_append_cstr(out, "\"></i>");
    }
    buffer_append_cstr(out, "</div>");
}

static void append_last_run(Buffer *out, const JobView *view, int64_t now_ms)
{
    const Run *last = &view->last;
    buffer_append_cstr(out, "<td data-label=\"Last run\">");
    if (!last->id) {
        buffer_append_cstr(out, "never");
        return;
    }
    int64_t ended_ms = last->finished_ms ? last->finished_ms : last->started_ms;
    append_time(out, ended_ms, view->job->timetable.zone);
    buffer_append_cstr(out, "<small>");
    append_span(out, now_ms - ended_ms);
    if (last->state == RUN_SUCCEEDED)
        buffer_printf(out, " ago, %" PRId64 " row%s</small>", last->rows_written,
                      last->rows_written == 1 ? "" : "s");
    else
        buffer_printf(out, " ago, %s</small>", run_state_names[last->state]);
}

static void append_next_run(Buffer *out, const JobView *view, int64_t now_ms, Arena *arena)
{
    const char *schedule = job_schedule_text(view->job, arena);
    buffer_append_cstr(out, "<td data-label=\"Next run\">");
    if (view->next_ms == NEVER) {
        append_escaped(out, schedule);
        return;
    }
    append_time(out, view->next_ms, view->job->timetable.zone);
    buffer_append_cstr(out, view->is_paused ? "<small>paused" : "<small>in ");
    if (!view->is_paused)
        append_span(out, view->next_ms - now_ms);
    append_element(out, " &middot; ", schedule, "</small>");
}

static const Run *last_trouble(const JobView *view, const History *history)
{
    if (view->last.state == RUN_FAILED || view->last.state == RUN_HELD)
        return &view->last;
    for (size_t i = 0; i < history->count; i++)
        if (history->items[i].run.error_kind && history->items[i].run.state != RUN_CANCELLED)
            return &history->items[i].run;
    return NULL;
}

static void append_remarks(Buffer *out, const JobView *view, const History *history)
{
    const Run *trouble = last_trouble(view, history);
    if (!view->job->problem && !view->note && !trouble)
        return;
    buffer_append_cstr(out, "<tr class=said><td colspan=5>");
    if (view->job->problem)
        append_element(out, "<pre class=broken>", view->job->problem,
                       view->job->is_checked ? "\nThe last good version is in use.</pre>"
                                             : "</pre>");
    if (view->note)
        append_element(out, "<pre class=waiting>", view->note, "</pre>");
    if (trouble && trouble->error) {
        bool is_current = trouble == &view->last || trouble->id > view->last.id;
        buffer_printf(out, "<pre class=%s><b>%sRun %" PRId64 "</b> ",
                      is_current ? run_state_names[trouble->state] : "past",
                      is_current ? "" : "Earlier: ", trouble->id);
        append_element(out, "", trouble->error, "</pre>");
    }
}

static bool append_job(Ledger *ledger, const JobView *view, int64_t now_ms, Arena *arena,
                       Buffer *out, Error *err)
{
    History history;
    TRY(history_read(ledger, view->job->name, STRIP_RUNS, WITHOUT_BACKLOG, arena, &history, err));
    append_element(out, "<tbody><tr><th scope=row>", view->job->name, "");
    if (view->job->description)
        append_element(out, "<small>", view->job->description, "</small>");
    const char *state = job_view_state(view);
    buffer_printf(out, "<td><b class=%s>%s</b>", state, state);
    if (view->queued > 1 || (view->queued && view->running))
        buffer_printf(out, "<small>%" PRId64 " queued</small>", view->queued);
    append_strip(out, &history, view->job->timetable.zone);
    append_last_run(out, view, now_ms);
    append_next_run(out, view, now_ms, arena);
    append_remarks(out, view, &history);
    buffer_append_cstr(out, "</tbody>\n");
    return true;
}

static void append_header(Buffer *out, const Overview *overview)
{
    size_t troubled = 0, running = 0;
    for (size_t i = 0; i < overview->count; i++) {
        troubled += job_view_needs_attention(&overview->jobs[i]);
        running += overview->jobs[i].running != 0;
    }
    buffer_append_cstr(out, "<!DOCTYPE html><html lang=en><meta charset=utf-8>"
                            "<meta name=viewport content=\"width=device-width,initial-scale=1\">"
                            "<meta http-equiv=refresh content=30><title>");
    if (troubled)
        buffer_printf(out, "(%zu) ", troubled);
    buffer_printf(out, "hivefeed</title><style>%s</style>\n<header><h1>hivefeed</h1>", page_style);
    buffer_printf(out, "<p>%zu feed%s, %zu running, ", overview->count,
                  overview->count == 1 ? "" : "s", running);
    if (troubled)
        buffer_printf(out, "<b class=failed>%zu need%s attention</b>", troubled,
                      troubled == 1 ? "s" : "");
    else
        buffer_append_cstr(out, "<b class=ok>none needs attention</b>");
    buffer_append_cstr(out, "</p><small>As of ");
    append_time(out, overview->now_ms, NULL);
    buffer_append_cstr(out, "</small></header>\n");
    if (overview->roster->problem)
        append_element(out, "<pre class=broken>", overview->roster->problem,
                       "\nThe last good settings and jobs are in use.</pre>\n");
}

static void append_legend(Buffer *out)
{
    static const RunState shown[] = {RUN_SUCCEEDED, RUN_FAILED,    RUN_HELD,   RUN_RUNNING,
                                     RUN_QUEUED,    RUN_CANCELLED, RUN_SKIPPED};
    buffer_append_cstr(out, "<footer>");
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        buffer_printf(out, "<span><i class=%s></i> %s</span>", run_state_names[shown[i]],
                      run_state_names[shown[i]]);
    buffer_append_cstr(out, "<a href=metrics>Metrics</a></footer>\n");
}

bool page_write(Ledger *ledger, const Overview *overview, Arena *arena, Buffer *out, Error *err)
{
    append_header(out, overview);
    buffer_append_cstr(out, "<table><thead><tr><th>Feed<th>State<th>Recent runs, newest last"
                            "<th>Last run<th>Next run</thead>\n");
    for (int attention = 1; attention >= 0; attention--) { /* Those that need it come first. */
        for (size_t i = 0; i < overview->count; i++) {
            if (job_view_needs_attention(&overview->jobs[i]) != attention)
                continue;
            ArenaMark mark = arena_mark(arena);
            TRY(append_job(ledger, &overview->jobs[i], overview->now_ms, arena, out, err));
            arena_release(arena, mark);
        }
    }
    if (!overview->count)
        buffer_append_cstr(out, "<tbody><tr><td colspan=5>There are no jobs yet. Put one in the "
                                "jobs folder and run <code>hivefeed reload</code>.");
    buffer_append_cstr(out, "</table>\n");
    append_legend(out);
    return true;
}
