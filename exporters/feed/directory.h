/* directory.h: the feeds that a script writes: INSERT OVERWRITE DIRECTORY, and INSERT and LOAD DATA
 * for a text table. Each call is one run in the ledger, and is published like a job's. Under
 * runtime->dry_run nothing is written. */
#pragma once

#include "base/pipeline.h"
#include "feed/spec.h"

/* What must not be overwritten. */
typedef struct Neighbours {
    Names inputs; /* The locations that the query reads. */
    /* Optional. Sets *owner to words such as `table "sales.orders"` if the directory lies in a
     * known table's location or is another job's, and otherwise leaves it NULL. */
    bool (*owner_of)(void *context, const char *directory, Arena *arena, const char **owner,
                     Error *err);
    void *context;
} Neighbours;

typedef struct DirectoryWrite {
    const char *state;     /* The state folder. */
    const char *directory; /* Resolved: for a table, its location or its partition's. */
    FeedMode mode;         /* FEED_OVERWRITE, FEED_TABLE_OVERWRITE or FEED_TABLE_APPEND. */
    OutputFormat format;
    Codec codec;
    const char *extension; /* Of 000000_0; NULL for the codec's own. */
    /* For a table's dynamic partitions: result columns that go in the folders' names, as in
     * dt=2027-01-31, and not in the rows. Partitions that get no row are left alone. */
    Names partition_by;
    Neighbours neighbours;
    uint64_t *files; /* Optional. The number of files published is added to it. */
} DirectoryWrite;

FeedSpec directory_spec(const DirectoryWrite *write, Arena *arena);

typedef struct StagedWrite StagedWrite;

/* Drains and finishes `source` into hidden files, and adds to the runtime's rows_written and
 * bytes_written. *out borrows `schema`, and until it is concluded keeps any other script from
 * writing to the directory, so stage several in the order of their names. */
MUST_USE bool directory_stage(const DirectoryWrite *write, const Schema *schema, Source *source,
                              Runtime *runtime, StagedWrite **out, Error *err);
Names directory_staged_names(const StagedWrite *staged, Arena *arena); /* Below the directory. */
/* Publishes the files if `ok`, and otherwise removes them and records *err. Frees `staged`. */
MUST_USE bool directory_conclude(StagedWrite *staged, bool ok, Error *err);

/* Publishes copies of these files (resolved, on any storage) under their own names. `format`,
 * `codec` and `extension` play no part, and the originals stay. */
MUST_USE bool directory_load(const DirectoryWrite *write, const Names *files, Runtime *runtime,
                             Error *err);
