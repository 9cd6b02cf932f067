/* recovery.h: settles runs whose process has gone. Before its commit a run is undone and becomes
 * failed; after it, it is finished and becomes succeeded. `settings` is as for storage_open(). */
#pragma once

#include "base/properties.h"
#include "feed/ledger.h"

/* For a caller that holds the job's lock. */
MUST_USE bool recover_job(Ledger *ledger, const char *job, const Properties *settings, Error *err);
/* Every job that is not running now. One that fails is logged, and the rest go on. */
MUST_USE bool recover_all(Ledger *ledger, const Properties *settings, Error *err);
/* Finishes what any job has committed to the directory, for a caller that holds its lock. */
MUST_USE bool recover_directory(Ledger *ledger, const char *directory, const Properties *settings,
                                Error *err);
/* Undoes one run, unless it is committed or held, for a caller that holds the job's lock. */
MUST_USE bool recover_undo(Ledger *ledger, int64_t run, const Properties *settings, Error *err);
