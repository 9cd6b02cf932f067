#include "job/incremental.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/suggest.h"
#include "job/marker.h"

static bool find_table(const JobContext *context, const TableDef **out, Error *err)
{
    const QueryFacts *facts = query_facts(context->final.query);
    Str wanted = str_of(context->job->incremental.table);
    Location where = job_place(context->job, "incremental.table");
    Suggestion nearest = suggestion_for(wanted);
    *out = NULL;
    for (size_t i = 0; i < facts->tables.count; i++) {
        const TableDef *table = facts->tables.items[i].table;
        const char *whole = arena_printf(context->arena, "%s.%s", table->database, table->name);
        suggestion_offer(&nearest, table->name);
        suggestion_offer(&nearest, whole);
        if (!str_equal_fold(wanted, str_of(whole)) && !str_equal_fold(wanted, str_of(table->name)))
            continue;
        if (*out)
            return fail_at(err, ERROR_USAGE, where,
                           "the query reads tables named \"%s\" in two databases", wanted.data);
        *out = table;
    }
    if (*out)
        return true;
    fail_at(err, ERROR_USAGE, where, "the query does not read table \"%s\"", wanted.data);
    error_set_hint(err, "Name a table that the last statement reads, and not a view.");
    return error_suggest(err, &nearest);
}

static bool drops_rows(const JobContext *context, Location where, const char *what, Error *err)
{
    fail_at(err, ERROR_USAGE, where, "an incremental job cannot %s", what);
    error_set_detail(err, "The position would move past rows that are left out, and no later run "
                          "would export them.");
    return job_place_error(context->job, err);
}

static bool bind_target(const JobContext *context, Increment *self, Error *err)
{
    const FinalStatement *final = &context->final;
    if (final->table && final->overwrite)
        return drops_rows(context, final->where, "end in INSERT OVERWRITE TABLE", err);
    if (!final->table || context->has_feed)
        return true;
    TRY(table_driver(final->table, &self->target, err));
    if (self->target->load_checkpoint)
        return true;
    fail_at(err, ERROR_USAGE, job_place(context->job, "incremental"),
            "an incremental job cannot insert into %s table \"%s\"", self->target->name,
            final->table->name);
    return error_detail(err, "The rows could not commit together with the job's position.");
}

bool increment_bind(JobContext *context, Increment *out, Error *err)
{
    const Job *job = context->job;
    const Run *run = &context->attempt.run;
    const QueryFacts *facts = query_facts(context->final.query);
    const char *cursor = job->incremental.cursor;
    *out = (Increment){
        .checkpoint = {strcmp(run->params, "{}") == 0
                           ? job->name
                           : arena_printf(context->arena, "%s %s", job->name, run->params),
                       {.cursor = cursor}}};
    TRY(find_table(context, &out->table, err) && table_driver(out->table, &out->driver, err));
    out->source = arena_printf(context->arena, "%s.%s%s%s", out->table->database, out->table->name,
                               cursor ? " by " : "", cursor ? cursor : "");
    if (!out->driver->fix_range)
        return fail_at(err, ERROR_USAGE, job_place(job, "incremental"),
                       "%s table \"%s\" cannot be read incrementally", out->driver->name,
                       out->table->name);
    if (facts->has_limit)
        return drops_rows(context, facts->limit_at, "have a LIMIT", err);
    if (facts->filters_on_time)
        return drops_rows(context, facts->time_filter_at, "filter on run.* or the current time",
                          err);
    if (strcmp(run->cause, "backfill") == 0)
        return fail(err, ERROR_USAGE, "an incremental job cannot be backfilled");
    return bind_target(context, out, err);
}

static bool needs_setting(const JobContext *context, Error *err)
{
    return error_hint(err,
                      "Say where to go on from with \"hivefeed position %s --set latest\", or "
                      "\"--set earliest\" to export everything again.",
                      context->job->path);
}

static bool check_marker(JobContext *context, Error *err)
{
    Ledger *ledger = context->attempt.ledger;
    Marker marker;
    int64_t last;
    TRY(marker_read(context, &marker, err) &&
        sequence_last(ledger, context->job->name, &last, err));
    if (!marker.ledger)
        return context->runtime.dry_run || marker_write(context, last, err);
    if (strcmp(marker.ledger, ledger_id(ledger)) != 0) {
        fail(err, ERROR_REFUSED, "the feed in \"%s\" was made with another ledger",
             context->fixed_directory);
        error_set_detail(err,
                         "That ledger was in \"%s\". The one in \"%s\" does not know what has "
                         "been exported.",
                         marker.state, ledger_folder(ledger));
    } else if (marker.sequence > last) {
        fail(err, ERROR_REFUSED, "the ledger is older than the feed in \"%s\"",
             context->fixed_directory);
        error_set_detail(err,
                         "The feed has reached sequence number %" PRId64
                         ", and the ledger only %" PRId64
                         ". It may have been restored from a backup.",
                         marker.sequence, last);
    } else {
        return true;
    }
    return needs_setting(context, err);
}

static bool check_still_applies(JobContext *context, const Increment *self,
                                const StoredPosition *stored, Error *err)
{
    const char *outdated = NULL;
    if (!self->checkpoint.range.from)
        TRY(position_find_outdated(context->attempt.ledger, &context->attempt.run, context->arena,
                                   &outdated, err));
    if (outdated)
        fail(err, ERROR_REFUSED, "the job's position is for other parameters: %s", outdated);
    else if (stored->position && strcmp(stored->source, self->source) != 0)
        fail(err, ERROR_REFUSED, "the job's position is in table \"%s\", not \"%s\"",
             stored->source, self->source);
    else
        return true;
    return needs_setting(context, err);
}

bool increment_load(JobContext *context, Increment *self, StoredPosition *stored, Error *err)
{
    Range *range = &self->checkpoint.range;
    TRY(position_load(context->attempt.ledger, &context->attempt.run, context->arena, stored, err));
    range->from = stored->position;
    return !self->target ||
           self->target->load_checkpoint(context->final.table, self->checkpoint.job,
                                         &context->runtime, context->arena, &range->from, err);
}

bool increment_parse(JobContext *context, Increment *self, const char *text, Error *err)
{
    if (!self->driver->parse_position)
        return fail(err, ERROR_USAGE, "the position in %s table \"%s\" cannot be set",
                    self->driver->name, self->table->name);
    return self->driver->parse_position(self->table, text, &self->checkpoint.range,
                                        &context->runtime, context->arena, err);
}

/* A run for the same named slot is a retry too, unless the range itself was at fault: whoever runs
 * it again by hand has then mended the data. */
static bool is_retry(JobContext *context, const StoredPosition *stored, Position from, bool *out,
                     Error *err)
{
    const Run *run = &context->attempt.run;
    *out =
        stored->pending && strcmp(from ? from : "", stored->position ? stored->position : "") == 0;
    if (!*out || stored->pending_run == run->id)
        return true;
    Run earlier;
    if (!ledger_get_run(context->attempt.ledger, stored->pending_run, context->arena, &earlier,
                        err)) {
        *out = false;
        return err->kind == ERROR_USAGE; /* It has been pruned. */
    }
    *out = run->slot_is_named && earlier.slot_ms == run->slot_ms &&
           (earlier.error_kind == ERROR_TRANSIENT || earlier.error_kind == ERROR_INTERRUPTED);
    return true;
}

/* A checkpoint moves only with an insert, so this inserts no rows. */
bool increment_save_in_target(JobContext *context, const Increment *self, Error *err)
{
    OWNED(Sink) sink = NULL;
    TRY(self->target->open_insert(context->final.table, &(Insert){false, &self->checkpoint},
                                  &context->runtime, &sink, err));
    return !sink->ops->finish || sink->ops->finish(sink, err);
}

/* A start is stored at once, so that "latest" does not move on after a run that failed. */
static bool apply_start(JobContext *context, Increment *self, Error *err)
{
    Range *range = &self->checkpoint.range;
    TRY(increment_parse(context, self, context->job->incremental.start, err) ||
        error_place(err, job_place(context->job, "incremental.start")));
    TRY(!self->target || context->runtime.dry_run || increment_save_in_target(context, self, err));
    range->from = range->to;
    return true;
}

static bool choose_range(JobContext *context, Increment *self, const StoredPosition *stored,
                         Error *err)
{
    Range *range = &self->checkpoint.range;
    bool retry;
    TRY(range->from || !context->job->incremental.start || apply_start(context, self, err));
    TRY(is_retry(context, stored, range->from, &retry, err));
    range->to = retry ? stored->pending : NULL;
    return retry ||
           self->driver->fix_range(self->table, range, &context->runtime, context->arena, err);
}

bool increment_begin(JobContext *context, Increment *self, Error *err)
{
    const Range *range = &self->checkpoint.range;
    const Run *run = &context->attempt.run;
    StoredPosition stored;
    TRY(self->target || check_marker(context, err));
    TRY(increment_load(context, self, &stored, err) &&
        check_still_applies(context, self, &stored, err));
    TRY(choose_range(context, self, &stored, err));
    query_set_range(context->final.query, self->table, range);
    stored = (StoredPosition){self->source, range->from, range->to, run->id};
    return context->runtime.dry_run ||
           position_store(context->attempt.ledger, run, &stored, -1, err);
}

void increment_end(JobContext *context, const Increment *self)
{
    const Run *run = &context->attempt.run;
    StoredPosition reached = {self->source, self->checkpoint.range.to};
    Error problem;
    if (context->runtime.dry_run)
        return;
    if (self->target ? !position_store(context->attempt.ledger, run, &reached, -1, &problem)
                     : run->sequence && !marker_write(context, run->sequence, &problem))
        log_error_as_warning(&problem);
}
