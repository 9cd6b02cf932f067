/* incremental.h: what a job with `incremental` reads, for every kind of table. Its position is in
 * the ledger, or, if it inserts into a table that can commit one with the rows, in that table. */
#pragma once

#include "feed/positions.h"
#include "job/context.h"

typedef struct Increment {
    const TableDef *table;
    const TableOps *driver;
    const TableOps *target; /* The driver that keeps the position, or NULL for the ledger. */
    const char *source;     /* Names the table and the cursor. */
    Checkpoint checkpoint;  /* Has the range. */
} Increment;

/* Finds the table, and refuses a job that would drop rows for good. Asks no server. */
MUST_USE bool increment_bind(JobContext *context, Increment *out, Error *err);
/* Chooses the range and restricts the query to it. Unless this is a dry run, the range is recorded
 * before any of it is read. `increment` must outlive the query's sources. */
MUST_USE bool increment_begin(JobContext *context, Increment *increment, Error *err);
/* Once the run has succeeded. What goes wrong here is only logged. */
void increment_end(JobContext *context, const Increment *increment);

/* The steps that setting a position shares with a run. The first sets the range's `from`, and the
 * second its `to`, from a text such as "latest". The third is only for an increment with a target.
 */
MUST_USE bool increment_load(JobContext *context, Increment *self, StoredPosition *stored,
                             Error *err);
MUST_USE bool increment_parse(JobContext *context, Increment *self, const char *text, Error *err);
MUST_USE bool increment_save_in_target(JobContext *context, const Increment *self, Error *err);
