/* run.c: one run of a job, from its lock to its summary. */
#include <inttypes.h>
#include <unistd.h>

#include "base/log.h"
#include "base/path.h"
#include "feed/held.h"
#include "feed/positions.h"
#include "feed/recovery.h"
#include "job/handover.h"
#include "job/incremental.h"
#include "values/instant.h"

/* Jobs are known by name, so two files of one name would share a sequence and a position. */
static bool check_only_one(JobContext *context, Error *err)
{
    const Job *job = context->job;
    Ledger *ledger = context->attempt.ledger;
    JobOrigin now = {job->path, context->fixed_directory ? context->fixed_directory : ""}, last;
    TRY(origin_load(ledger, job->name, context->arena, &last, err));
    bool same_path = last.path && strcmp(last.path, now.path) == 0;
    bool same_target = last.target && strcmp(last.target, now.target) == 0;
    if (last.path && !same_path && !same_target && access(last.path, F_OK) == 0) {
        fail(err, ERROR_REFUSED, "the ledger already has another job named \"%s\"", job->name);
        error_set_detail(err,
                         "That one is \"%s\", and the two would share their sequence numbers "
                         "and positions.",
                         last.path);
        return error_hint(err, "Rename one of the files, or give each its own \"state\" folder.");
    }
    return (same_path && same_target) || context->runtime.dry_run ||
           origin_store(ledger, job->name, now, err);
}

static bool export_feed(JobContext *context, Increment *increment, JobResult *result, Error *err)
{
    OWNED(Feed) feed = NULL;
    OWNED(Source) source = NULL;
    TRY(handover_open_keys(context, err));
    TRY(context_open_feed(context, increment ? &increment->checkpoint.range : NULL, &feed, err));
    TRY(!(increment || feed_uses(feed, "run.sequence")) || check_only_one(context, err));
    TRY(!increment || increment_begin(context, increment, err));
    TRY(feed_look_ahead(feed, true, err));
    TRY(context_open_rows(context, &source, err) && feed_write(feed, source, err));
    source_free(TAKE(source));
    result->sample = feed_sample(feed, context->arena);
    TRY(feed_publish(feed, err));
    const FeedFiles *files = feed_files(feed);
    for (size_t i = 0; i < files->count; i++)
        ARRAY_PUSH(context->arena, &result->files,
                   path_join(context->arena, context->spec.directory, files->items[i].name));
    return true;
}

static bool insert_rows(JobContext *context, const Increment *increment, Error *err)
{
    const FinalStatement *final = &context->final;
    Insert insert = {final->overwrite, increment ? &increment->checkpoint : NULL};
    const TableOps *driver;
    OWNED(Source) source = NULL;
    OWNED(Sink) sink = NULL;
    TRY(table_driver(final->table, &driver, err));
    TRY(driver->open_insert(final->table, &insert, &context->runtime, &sink, err));
    TRY(context_open_rows(context, &source, err));
    return pipeline_run(&context->runtime, source, sink, err) &&
           rejects_sync(&context->runtime, err);
}

static bool export_to_table(JobContext *context, Increment *increment, Error *err)
{
    Run *run = &context->attempt.run;
    uint64_t rows = 0;
    TRY(!increment || (check_only_one(context, err) && increment_begin(context, increment, err)));
    if (context->runtime.dry_run) {
        TRY(context_count_rows(context, &rows, err));
        context->runtime.counters.rows_written = rows;
    } else {
        TRY(insert_rows(context, increment, err));
        TRY(sequence_set(context->attempt.ledger, run->job, run->sequence, err));
    }
    run->rows_written = (int64_t)context->runtime.counters.rows_written;
    return true;
}

/* The date keeps a new ledger's runs, which count from 1 again, off an old one's files. */
static void open_rejects(JobContext *context)
{
    const Run *run = &context->attempt.run;
    const char *name = arena_printf(context->arena, "%s-%.10s-%" PRId64, run->job,
                                    instant_text(run->queued_ms, NULL).text, run->id);
    context->rejects =
        reject_file_new(&context->runtime, context->site->state, name, context->job->max_rejects);
}

static bool export(JobContext *context, JobResult *result, Error *err)
{
    const Job *job = context->job;
    Run *run = &context->attempt.run;
    Ledger *ledger = context->attempt.ledger;
    TRY(context->runtime.dry_run || held_check_none(ledger, job->name, err));
    TRY(sequence_last(ledger, job->name, &run->sequence, err));
    run->sequence = MAX(run->sequence + 1, (int64_t)job->output.first_sequence);
    if (job->bad_records == BAD_RECORDS_REJECT)
        open_rejects(context);
    TRY(context_prepare(context, err));
    /* What earlier statements wrote is not the feed. */
    context->runtime.counters.rows_written = context->runtime.counters.bytes_written = 0;
    Increment bound, *increment = job->incremental.table ? &bound : NULL;
    TRY(!increment || increment_bind(context, increment, err));
    TRY(context->has_feed ? export_feed(context, increment, result, err)
                          : export_to_table(context, increment, err));
    if (increment)
        increment_end(context, increment);
    return true;
}

static const char *summarise(const JobContext *context, uint64_t started_ms)
{
    const Run *run = &context->attempt.run;
    SCOPED_BUFFER line = {0};
    progress_summary(&context->runtime.counters, (uint64_t)run->files,
                     clock_elapsed_ms() - started_ms, &line);
    if (context->has_feed && !run->files)
        buffer_append_cstr(&line, "; no file was written");
    if (run->reject_file)
        buffer_printf(&line, "; the rejected rows are in %s", run->reject_file);
    return arena_cstr(context->arena, buffer_str(&line));
}

static bool try_run(JobContext *context, const JobRequest *request, JobResult *result, Error *err)
{
    Attempt *attempt = &context->attempt;
    uint64_t started_ms = clock_elapsed_ms();
    TRY(attempt_open(attempt, context->site->state, err));
    if (!request->dry_run)
        cluster_remove_leftovers(context->job, context->site);
    Courier courier = site_courier(context->site, attempt->ledger);
    if (attempt->run.state == RUN_HELD)
        return held_check_none(attempt->ledger, attempt->run.job, err);
    if (attempt->run.state == RUN_SUCCEEDED) {
        result->summary = "an earlier attempt had already committed the run";
        return courier_deliver_run(&courier, &attempt->run, err);
    }
    TRY(request->dry_run || courier_deliver(&courier, attempt->run.job, EFFORT_ONCE, err));
    TRY(attempt_begin(attempt, err));
    Progress *progress =
        progress_start(&context->runtime.counters, request->watcher, request->watcher_context);
    bool ok = export(context, result, err);
    progress_stop(progress);
    ok = attempt_conclude(attempt, ok, err);
    result->summary = summarise(context, started_ms);
    return ok && (request->dry_run || courier_deliver_run(&courier, &attempt->run, err));
}

bool job_run(const Job *job, const Site *site, const JobRequest *request, Arena *arena,
             JobResult *result, Error *err)
{
    SCOPED_CONTEXT context = {0};
    *result = (JobResult){.sample = STR_EMPTY};
    bool ok = context_init(&context, job, site, &request->run, request->dry_run, arena, err) &&
              try_run(&context, request, result, err);
    result->run = context.attempt.run;
    return ok;
}

bool job_recover(const Job *job, const Site *site, Error *err)
{
    OWNED(Lock) lock = NULL;
    OWNED(Ledger) ledger = NULL;
    TRY(lock_job(site->state, job->name, LOCK_WAIT, &lock, err));
    cluster_remove_leftovers(job, site);
    return ledger_open(site->state, LEDGER_WRITE, &ledger, err) &&
           recover_job(ledger, job->name, &site->hadoop, err);
}
