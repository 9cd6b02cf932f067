/* held.h: a run whose feed failed its checks, and waits hidden for a person's decision. `settings`
 * is as for storage_open(). */
#pragma once

#include "base/properties.h"
#include "feed/ledger.h"

/* Publishes a held run, and commits its position and sequence number. */
MUST_USE bool held_release(Ledger *ledger, int64_t run, const Properties *settings, Error *err);
/* Removes a held run's files, and commits neither. */
MUST_USE bool held_cancel(Ledger *ledger, int64_t run, const Properties *settings, Error *err);
/* Fails if the job has a held run. */
MUST_USE bool held_check_none(Ledger *ledger, const char *job, Error *err);
/* Sets *run to the job's held run, or to 0. */
MUST_USE bool held_find(Ledger *ledger, const char *job, int64_t *run, Error *err);
void held_set_hint(int64_t run, Error *err); /* Says what a person can do about it. */
