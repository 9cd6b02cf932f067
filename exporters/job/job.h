/* job.h: one job, as plain data, and what can be done with it. Every call blocks. */
#pragma once

#include "feed/ledger.h"
#include "feed/progress.h"
#include "feed/spec.h"
#include "job/site.h"

typedef struct Param {
    const char *name;
    Location where;
    const char *type; /* A Hive type that is not nested. */
    Str fallback;     /* Its data is NULL if a value must be given. */
    Names choices;    /* Empty if any value will do. */
    const char *doc;
} Param;

typedef struct Incremental {
    const char *table; /* NULL if the job is not incremental. */
    const char *cursor;
    const char *start; /* Where the first run starts, as for `position --set`; or NULL. */
} Incremental;

typedef struct OutputColumn {
    ColumnFormat format;
    bool omit;
} OutputColumn;

typedef enum Compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
    COMPRESSION_BZIP2,
    COMPRESSION_ZIP,
    COMPRESSION_DEFLATE,
    COMPRESSION_SNAPPY,
    COMPRESSION_LZ4,
} Compression;

/* The keys under `output`. What is UNSET or NULL is left to the script, or to the format. */
typedef struct Output {
    FeedSpec feed;     /* The parts that need no default; output.c works out the rest. */
    Passage directory; /* A template, relative to the file that gives it. */
    int mode, format, quoting, line_ending, compression; /* Of their enums. */
    int header, bom, trailing_delimiter;
    Str delimiter, quote, escape, null_as;
    const char *encoding;
    ARRAY(OutputColumn) columns;
    uint64_t first_sequence;
} Output;

typedef struct Deliver {
    const char *to;
    Passage folder;
} Deliver;

typedef enum Engine { ENGINE_LOCAL, ENGINE_CLUSTER } Engine;

typedef struct Job {
    const char *name, *path;
    Passage query;
    Engine engine;
    const char *timezone;
    ARRAY(Param) params;
    uint64_t memory;
    BadRecords bad_records;
    uint64_t max_rejects;
    Incremental incremental;
    Output output;
    Checks checks;
    ARRAY(Deliver) deliver;
    Properties places; /* Where each key was given. */
} Job;

/* Where a key such as "output.mode" was given, or else just the job's file. */
Location job_place(const Job *job, const char *key);

/* Finds the mistakes that show in the job alone. */
MUST_USE bool job_validate(const Job *job, Error *err);
/* Whether its `output.directory` is this one, as far as can be told without running it. */
bool job_writes_to(const Job *job, const char *directory, Arena *arena);

/* Checks "name=value" texts against the job's parameters, adds the defaults, and gives all as one
 * JSON object, which is the same for the same values however they were spelt. */
MUST_USE bool job_params_encode(const Job *job, const Names *assignments, Arena *arena,
                                const char **out, Error *err);
/* A --slot, as instant_read() reads it in the job's zone. */
MUST_USE bool job_parse_slot(const Job *job, const char *text, int64_t *slot_ms, Error *err);

typedef struct JobRequest {
    /* Either `id`, of a run in the ledger that is to be tried (again), or else `params`, `slot_ms`,
     * `slot_is_named`, `cause` and `uid` for a new one. */
    Run run;
    bool dry_run;
    ProgressWatcher *watcher; /* As for progress_start(). */
    void *watcher_context;
} JobRequest;

typedef struct JobResult {
    Run run;             /* As it stands in the ledger; set also on failure, if it got that far. */
    Names files;         /* The paths that were published, or would have been. */
    Str sample;          /* Of a dry run: the first lines. */
    const char *summary; /* The summary line, without the job's name. */
} JobResult;

/* Takes the job's lock (and waits for it), recovers its earlier runs, runs it, and records the
 * outcome. A held run is an ERROR_REFUSED with result->run.state == RUN_HELD. A retry of a run that
 * had committed only finishes it. What the job owes is delivered before and after, and a run that
 * is published but not delivered is a failure with the state RUN_SUCCEEDED. The result lives in
 * `arena`. */
MUST_USE bool job_run(const Job *job, const Site *site, const JobRequest *request, Arena *arena,
                      JobResult *result, Error *err);

/* Takes the job's lock, and clears up after its runs that were killed. */
MUST_USE bool job_recover(const Job *job, const Site *site, Error *err);

/* What a check learnt. */
typedef struct JobFacts {
    const char *directory; /* For this slot; NULL for a job that ends in INSERT INTO a table. */
    const char *file;      /* The first file's name for this slot, if it can be known. */
    const char *identity;  /* Of the directory, with links followed. */
    FeedMode mode;
    bool latest_slot_only; /* It overwrites one fixed path. */
    Names writable;        /* The local folders that its runs write in or below. */
    bool one_mount; /* The first two of them must share a mount: files are renamed between them. */
    Properties columns; /* The result's names and types. */
} JobFacts;

typedef struct JobCheck {
    /* The job's next slots, if it has a schedule: their file names must differ. */
    const int64_t *slots_ms;
    size_t slot_count;
    const Names *assignments; /* Or NULL. A parameter with no value gets a made-up one. */
    bool offline;             /* Asks no table or output directory whether it is there. */
} JobCheck;

/* Finds every mistake that it can without reading rows, and changes nothing. */
MUST_USE bool job_check(const Job *job, const Site *site, const JobCheck *check, Arena *arena,
                        JobFacts *facts, Error *err);
/* Fails if two jobs that passed job_check() would get in each other's way. */
MUST_USE bool job_check_pair(const Job *a, const JobFacts *a_facts, const Job *b,
                             const JobFacts *b_facts, Error *err);

/* For what a run waits for. The first renders a path's template; the second runs one SELECT. */
MUST_USE bool job_expand(const Job *job, const Site *site, const Run *run, Passage path,
                         Arena *arena, const char **out, Error *err);
MUST_USE bool job_has_rows(const Job *job, const Site *site, const Run *run, Passage select,
                           bool *out, Error *err);

typedef struct PositionChange {
    const char *position;  /* "earliest", "latest" or a form of the table's own; NULL to keep it. */
    int64_t next_sequence; /* 0 to keep it. */
} PositionChange;

typedef struct JobPosition {
    int64_t sequence;   /* The last that was published. */
    const char *source; /* NULL if the job is not incremental. */
    /* JSON, or NULL: how far it has published, and the end of a range that it set out to read. */
    const char *position, *pending;
} JobPosition;

/* Makes the change, if there is one, and tells how far the job has got with these values. */
MUST_USE bool job_position(const Job *job, const Site *site, const char *params,
                           const PositionChange *change, Arena *arena, JobPosition *out,
                           Error *err);
