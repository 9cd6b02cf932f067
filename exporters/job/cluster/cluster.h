/* cluster.h: `engine: cluster`. The user's HiveServer2 or Spark Thrift server runs the query into a
 * fresh staging folder, and the job then runs as a local one over that folder:
 *
 *     cluster_describe -> bind the local script, check the feed's guards -> cluster_fill -> export
 *
 * Folders are named for their job and ledger, so those that a crash left behind can be found. */
#pragma once

#include "job/job.h"
#include "script/session.h"

typedef struct ClusterRun ClusterRun;

/* Refuses what a cluster job cannot do, as far as the job alone shows it. */
MUST_USE bool cluster_validate(const Job *job, Error *err);

/* Expands the job's script. All arguments are borrowed. */
MUST_USE bool cluster_open(const Job *job, const Site *site, Session *session,
                           const QueryContext *context, ClusterRun **out, Error *err);
/* Whether the statements before the last leave nothing behind, so that `check` may run them. */
bool cluster_can_describe(const ClusterRun *run);
/* Runs the statements before the last, and learns the last one's columns. */
MUST_USE bool cluster_describe(ClusterRun *run, Error *err);
/* What we run in the script's place. Until it is described, the result is one NULL. */
Passage cluster_local_script(ClusterRun *run);
/* Runs the query. Once true, the folder holds all its rows. */
MUST_USE bool cluster_fill(ClusterRun *run, Error *err);
/* Stops the query if it still runs, and removes the folder. */
void cluster_free(ClusterRun *run);

/* Of any job, for a caller that holds its lock. A failure is only logged. */
void cluster_remove_leftovers(const Job *job, const Site *site);
