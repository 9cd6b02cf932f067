/* context.h: a job made ready for one run, or for a check of one: its runtime, its script run up to
 * the last statement, and its feed's spec. It must not be moved once it is in use. */
#pragma once

#include "feed/feed.h"
#include "feed/rejects.h"
#include "job/cluster/cluster.h"
#include "job/job.h"
#include "script/session.h"

typedef struct JobContext {
    const Job *job;
    const Site *site;
    Arena *arena;
    Runtime runtime;
    Attempt attempt;
    RejectFile *rejects;

    QueryContext names; /* What templates can name. */
    Session *session;
    FinalStatement final;
    ClusterRun *cluster; /* NULL for a local job. */
    /* Set by a check: the cluster is then asked for the columns only if that is harmless, or never.
     */
    bool is_check, spares_cluster;
    bool lacks_columns; /* It was not asked, so the result's columns are a stand-in. */

    bool has_feed; /* If not, the script ends in an INSERT that a table's driver takes. */
    FeedSpec spec;
    Keyring *keyring;            /* Or NULL. */
    const char *fixed_directory; /* The part of the directory that is the same for every run. */
} JobContext;

/* Opens nothing yet. `run` is as in JobRequest. */
MUST_USE bool context_init(JobContext *context, const Job *job, const Site *site, const Run *run,
                           bool dry_run, Arena *arena, Error *err);
void context_free(JobContext *context);
#define SCOPED_CONTEXT __attribute__((cleanup(context_free))) JobContext

/* Sets run.* and param.* from attempt.run, as it stands. */
MUST_USE bool context_name_run(JobContext *context, Error *err);

/* The same, and then binds the job's script and works out the spec. */
MUST_USE bool context_prepare(JobContext *context, Error *err);
MUST_USE bool context_open_feed(JobContext *context, const Range *range, Feed **out, Error *err);

/* Starts the last statement: for a cluster job, by running it there. */
MUST_USE bool context_open_rows(JobContext *context, Source **out, Error *err);
/* Reads all the rows of the last statement, only to count them. */
MUST_USE bool context_count_rows(JobContext *context, uint64_t *out, Error *err);
/* Makes the column of an error in the job's script that of the job's file. Always false. */
bool job_place_error(const Job *job, Error *err);
