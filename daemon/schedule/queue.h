/* queue.h: the ledger's `queue` table. A run is in it from when the daemon accepts it until the
 * daemon has dealt with its outcome, so a new daemon knows just what is left to do.
 *
 * A job's scheduled runs go in order, and so do its backfills: of each only the first is a `head`,
 * which may start. Every trigger is a head. */
#pragma once

#include "daemon/schedule/scheduler.h"

typedef struct Entry {
    Run run;
    const RosterJob *job; /* NULL if it has been removed. */
    bool is_started;      /* A child process has it. */
    bool is_tried;        /* It has been started, or has waited for its input. */
    bool is_cancelled;
    int64_t failures;
    int64_t due_ms;        /* It does not start before. */
    int64_t wait_until_ms; /* When it stops waiting for its input; 0 until it first has to. */
    const char *note;      /* What it is waiting for, or NULL. */
} Entry;

/* A run that the daemon itself starts, with the job's default parameters. */
Run run_for_slot(const Step *step, const RosterJob *job, const char *cause, int64_t slot_ms);

/* Adds the run to the ledger and the queue, and sets its id. `deadline_ms` may be 0. */
MUST_USE bool queue_add(Step *step, Run *run, int64_t deadline_ms, Error *err);
/* Sets *is_queued, and if it is not, only the entry's `run` and `job`. It may be NULL. */
MUST_USE bool queue_get(Step *step, int64_t run, Entry *out, bool *is_queued, Error *err);
MUST_USE bool queue_save(Step *step, const Entry *entry, Error *err);
/* Puts the run off, and notes why unless that is known already. */
MUST_USE bool queue_postpone(Step *step, Entry *entry, int64_t due_ms, const char *note,
                             Error *err);
MUST_USE bool queue_remove(Step *step, const Entry *entry, Error *err);
