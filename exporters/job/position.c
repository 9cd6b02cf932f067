/* position.c: shows and sets how far a job has got, outside any run. */
#include "feed/held.h"
#include "job/incremental.h"
#include "job/marker.h"
#include "values/instant.h"

static bool set_position(JobContext *context, const char *text, JobPosition *out, Error *err)
{
    Increment self;
    StoredPosition stored;
    Marker marker = {0};
    TRY(increment_bind(context, &self, err) && increment_load(context, &self, &stored, err));
    if (!self.target && stored.source && strcmp(stored.source, self.source) != 0)
        self.checkpoint.range.from = NULL;
    TRY(increment_parse(context, &self, text, err));
    TRY(self.target ? increment_save_in_target(context, &self, err)
                    : marker_read(context, &marker, err));
    /* Numbers that the partner has already seen must not come again. */
    out->sequence = MAX(out->sequence, marker.sequence);
    stored = (StoredPosition){self.source, self.checkpoint.range.to};
    TRY(position_store(context->attempt.ledger, &context->attempt.run, &stored, out->sequence,
                       err));
    return self.target || marker_write(context, out->sequence, err);
}

static bool change(JobContext *context, const PositionChange *wanted, JobPosition *out, Error *err)
{
    Ledger *ledger = context->attempt.ledger;
    const Job *job = context->job;
    TRY(held_check_none(ledger, job->name, err));
    if (wanted->position && !job->incremental.table)
        return fail(err, ERROR_USAGE, "job \"%s\" is not incremental, so it has no position",
                    job->name);
    TRY(!wanted->position || set_position(context, wanted->position, out, err));
    if (!wanted->next_sequence)
        return true;
    out->sequence = wanted->next_sequence - 1;
    TRY(sequence_set(ledger, job->name, out->sequence, err));
    Marker marker = {0};
    TRY(!job->incremental.table || !context->has_feed || marker_read(context, &marker, err));
    return !marker.ledger || strcmp(marker.ledger, ledger_id(ledger)) != 0 ||
           marker_write(context, out->sequence, err);
}

bool job_position(const Job *job, const Site *site, const char *params,
                  const PositionChange *wanted, Arena *arena, JobPosition *out, Error *err)
{
    bool changes = wanted->position || wanted->next_sequence;
    Run run = {.params = params, .slot_ms = instant_now(), .cause = "run"};
    SCOPED_CONTEXT context = {0};
    *out = (JobPosition){0};
    TRY(context_init(&context, job, site, &run, !changes, arena, err));
    TRY(attempt_open(&context.attempt, site->state, err));
    TRY(sequence_last(context.attempt.ledger, job->name, &out->sequence, err));
    /* The script is only bound: its earlier statements must change nothing. */
    context.runtime.dry_run = true;
    TRY(!job->incremental.table || context_prepare(&context, err));
    context.runtime.dry_run = !changes;
    TRY(!changes || change(&context, wanted, out, err));
    if (!job->incremental.table)
        return true;
    Increment self;
    StoredPosition stored;
    TRY(increment_bind(&context, &self, err) && increment_load(&context, &self, &stored, err));
    *out = (JobPosition){out->sequence, self.source, self.checkpoint.range.from, stored.pending};
    return true;
}
