/* session.h: runs HiveQL scripts, one statement after another, stopping at the first error.
 *
 *     split -> substitute variables -> parse -> catalog, settings, or bind -> pipeline -> sink
 *
 * A Session belongs to one thread. SET changes the runtime, whose settings then borrow from the
 * catalog. */
#pragma once

#include "catalog/catalog.h"
#include "engine/query.h"
#include "feed/directory.h"
#include "hiveql/split.h"

typedef struct Session Session;

typedef enum SessionMode {
    SESSION_CONSOLE, /* `sql`: rows go to standard output, and variables are pasted as text. */
    /* A job: `${x}` reads param.x and is guarded (see variables.h). Statements before the last are
     * bound, but the rows of a SELECT, SHOW or DESCRIBE among them go nowhere. */
    SESSION_JOB,
} SessionMode;

/* Told about each statement that moves rows, for progress and summary lines. */
typedef struct SessionObserver {
    void (*begin)(void *context, bool to_terminal);
    void (*end)(void *context, bool succeeded, size_t files);
    void *context;
} SessionObserver;

/* What the pointers lead to is borrowed for as long as the session lives. */
typedef struct SessionOptions {
    SessionMode mode;
    /* With dry_run set, as for `check`, statements are bound and definitions are kept in memory,
     * but no row is read and nothing outside the process changes. */
    Runtime *runtime;
    Catalog *catalog;
    Constants constants;         /* run.* and param.* */
    const char *directory;       /* What relative paths are relative to; NULL is the current one. */
    const char *state_directory; /* For the ledger of what the script itself publishes. */
    const char *save_directory;  /* If set, definitions are also kept here, as *.hql files. */
    bool boxed;                  /* Rows are for a person at a terminal. */
    bool echo;                   /* Each statement is logged before it runs. */
    /* Optional. The name of a job whose output goes to `directory`, or NULL. */
    const char *(*job_at)(const void *context, const char *directory, Arena *arena);
    const void *job_context;
    SessionObserver observer; /* May be zeroed. */
} SessionOptions;

Session *session_new(const SessionOptions *options);
void session_free(Session *session);
DEFINE_OWNED(Session, session_free)

/* As SET key=value, so a key may start with "hivevar:". */
MUST_USE bool session_set(Session *session, const char *key, const char *value, Location where,
                          Error *err);
MUST_USE bool session_use(Session *session, const char *database, Location where, Error *err);
const char *session_database(const Session *session);

/* A relative LOCATION is relative to `start.path`, if there is one. It must outlive the catalog. */
MUST_USE bool session_run(Session *session, Str script, Location start, Error *err);

/* The last statement of a job's script. All of it lasts as long as the session. */
typedef struct FinalStatement {
    Location where;
    Query *query;
    /* Of INSERT OVERWRITE DIRECTORY, or of the text table or partition inserted into; else NULL. */
    const char *directory;
    const char *directory_as_written; /* Of DIRECTORY, before it was resolved. */
    /* From the ROW FORMAT or the table, if `has_format`; else FORMAT_HIVE's defaults. */
    bool has_format;
    OutputFormat format;
    Codec codec;           /* From SET hive.exec.compress.output and the codec's setting. */
    const char *extension; /* What Hive would put after 000000_0; never NULL. */
    Neighbours neighbours;
    /* Of INSERT into a table; else NULL. The query is already cast to its columns. */
    const TableDef *table;
    bool overwrite;
    Names partition_by; /* As in DirectoryWrite. */
} FinalStatement;

/* Binds the last statement, which must be a SELECT or a single INSERT, and runs those before it.
 * Any that only tidy up, such as DROP TABLE, may follow it. */
MUST_USE bool session_prepare(Session *session, Str script, Location start, FinalStatement *out,
                              Error *err);

/* For a script that runs elsewhere: its statements with their variables replaced, unparsed. */
MUST_USE bool session_expand(Session *session, Str script, Location start, StatementTexts *out,
                             Error *err);
