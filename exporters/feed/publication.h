/* publication.h: how a run's files become visible, on any storage.
 *
 *     begin -> write hidden files -> record -> commit -> finish
 *                                       `-> held -^
 *
 * Before the commit, recovery undoes the run. After it, recovery finishes it with the same code
 * that a run uses, from the ledger alone. All of it runs under the job's lock, and everything from
 * the record on also under the directory's. */
#pragma once

#include "feed/delivery/destination.h"
#include "feed/ledger.h"
#include "storage/storage.h"

#define HIDDEN_PREFIX ".hivefeed-"

/* Files appear in this order. */
typedef enum FileRole { ROLE_DATA, ROLE_CHECKSUM, ROLE_MANIFEST, ROLE_DONE } FileRole;

extern const char *const file_role_names[];

typedef struct FeedFile {
    const char *name;   /* Below the directory. */
    const char *hidden; /* In the workspace. */
    FileRole role;
    uint64_t size, rows;
    uint64_t lines;     /* Rows, header and control records. The ledger does not keep it. */
    const char *digest; /* In hexadecimal, or NULL. */
    bool replaces;      /* A file of this name is there, and may go. */
    const char *text;   /* All of a file that is not ROLE_DATA, for a delivery; or NULL. */
} FeedFile;

typedef ARRAY(FeedFile) FeedFiles;

typedef struct Publication {
    Arena *arena;
    Ledger *ledger;
    Storage *storage;
    int64_t run;
    const char *directory;
    const char *workspace; /* The directory, or the staging folder. */
    const char *prefix;    /* Of the hidden files' names. */
    uint64_t hidden_count;
    bool committed;
    FeedFiles files;
    Names old_done_files, stale; /* To be removed. */
    Routes routes;               /* Where the files are owed, from the commit on. */
} Publication;

/* Makes the folders, and records where hidden files will lie before there is one. */
MUST_USE bool publication_begin(Publication *publication, Error *err);
const char *publication_next_hidden(Publication *publication); /* A name in the workspace. */

/* Records the files and removals with `run`, whose state is RUN_HELD or RUN_COMMITTED. */
MUST_USE bool publication_record(Publication *publication, const Run *run, Error *err);
/* Commits what was recorded as held. */
MUST_USE bool publication_commit_held(Publication *publication, Error *err);

/* Fills in all but `arena`, `ledger` and `storage`. `directory` stays NULL if there is none. */
MUST_USE bool publication_load(Publication *publication, int64_t run, Error *err);
/* Loads the run's publication, opens its storage and calls `action`; does nothing if it has none.
 */
typedef bool PublicationAction(Publication *publication, Error *err);
MUST_USE bool publication_act(Ledger *ledger, int64_t run, const Properties *settings,
                              PublicationAction *action, Error *err);

/* Makes a committed run's files visible, and the run succeeded. It may be repeated. */
MUST_USE bool publication_finish(Publication *publication, Error *err);
/* Removes the hidden files of one that is not committed, and forgets it. */
MUST_USE bool publication_undo(Publication *publication, Error *err);

/* Removes a file below the directory, and the folders that this leaves empty. */
MUST_USE bool remove_published(Storage *storage, const char *directory, const char *name,
                               Error *err);
