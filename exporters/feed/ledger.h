/* ledger.h: the record of every run, its files, and each job's sequence number and positions, in
 * STATE/ledger.db. Several processes share it; a Ledger belongs to one thread at a time. Calls
 * block. ledger_schema.c has the tables, and ledger_sql.h is for files that add queries. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct Ledger Ledger;

typedef enum LedgerAccess {
    LEDGER_WRITE, /* Makes the folder and the ledger if need be. */
    LEDGER_READ,  /* Changes nothing; a missing ledger reads as an empty one. */
} LedgerAccess;

/* A ledger that is damaged, or of a newer format, is refused and left untouched. */
MUST_USE bool ledger_open(const char *state, LedgerAccess access, Ledger **out, Error *err);
void ledger_close(Ledger *ledger);
DEFINE_OWNED(Ledger, ledger_close)

const char *ledger_folder(const Ledger *ledger);
const char *ledger_id(const Ledger *ledger); /* Random, and fixed when the ledger is made. */

/*  queued -> running -> committed -> succeeded
 *               |-> held -^  `-> (a failure here leaves it committed, for recovery to finish)
 *               |     `-> cancelled
 *               `-> failed, cancelled -> queued or running again, for a retry */
typedef enum RunState {
    RUN_QUEUED,
    RUN_RUNNING,
    RUN_HELD,
    RUN_COMMITTED,
    RUN_SUCCEEDED,
    RUN_FAILED,
    RUN_CANCELLED,
    RUN_SKIPPED, /* A slot that was not run. */
} RunState;

extern const char *const run_state_names[]; /* As stored. Ends with NULL. */

/* Times are milliseconds since 1970, and 0 until they come. Text may be NULL unless noted. */
typedef struct Run {
    int64_t id;
    const char *job;    /* Not NULL. For a script's own INSERT, "sql:" and the directory. */
    const char *params; /* Not NULL: a JSON object of texts, as job_params_encode() gives it. */
    int64_t slot_ms;
    bool
        slot_is_named; /* By a schedule or --slot. If not, it is just when the run was asked for. */
    const char *cause; /* Not NULL: "run", "sql", "schedule", "trigger" or "backfill". */
    int64_t uid;       /* Of the caller. */
    RunState state;
    int64_t attempts; /* Started so far. */
    int64_t queued_ms, started_ms, finished_ms;
    int64_t sequence; /* 0 if it has used none. */
    int64_t rows_read, rows_written, rows_rejected, bytes, files;
    const char *directory;
    const char *reject_file;
    ErrorKind error_kind;
    const char *error; /* As error_describe() gives it; for a held run, the failed checks. */
} Run;

/* Inserts the run as it is, and sets its id. Inside a transaction, or else without a sync. */
MUST_USE bool ledger_add_run(Ledger *ledger, Run *run, Error *err);
/* Stores every member. Only for a run whose job's lock the caller holds, or that is queued. */
MUST_USE bool ledger_save_run(Ledger *ledger, const Run *run, Error *err);
/* A run that does not exist is an ERROR_USAGE. */
MUST_USE bool ledger_get_run(Ledger *ledger, int64_t id, Arena *arena, Run *out, Error *err);
void run_set_error(Run *run, const Error *error, Arena *arena);

/* Deletes the runs that ended before `before_ms` and that nothing needs: none of their files is
 * left, and they are not the last that their job published. */
MUST_USE bool ledger_prune(Ledger *ledger, int64_t before_ms, Error *err);
