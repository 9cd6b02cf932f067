/* ledger.c: opening the ledger, and its statements and transactions. */
#include <errno.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fault.h"
#include "base/path.h"
#include "feed/folders.h"
#include "feed/ledger_schema.h"
#include "feed/ledger_sql.h"
#include "feed/lock.h"

#define APPLICATION_ID 0x48664C64 /* "HfLd" */
#define BUSY_TIMEOUT_MS 60000
/* A small ledger is checked whole at each opening. Damage to a larger one shows when it is read. */
#define MOST_PAGES_CHECKED 256

struct Ledger {
    Arena *arena;
    const char *folder, *path, *id;
    sqlite3 *database;
    bool in_doubt;
};

struct Rows {
    Ledger *ledger;
    sqlite3_stmt *statement;
    int status;
};

/* Closing moves the write-ahead log into the file, which must not happen to one that is refused. */
static void protect_file(Ledger *ledger, bool protect)
{
    sqlite3_db_config(ledger->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, (int)protect, NULL);
}

static bool damaged(Ledger *ledger, const char *why, Error *err)
{
    protect_file(ledger, true);
    fail(err, ERROR_REFUSED, "ledger \"%s\" is damaged: %s", ledger->path, why);
    error_set_detail(err, "It has been left as it is.");
    return error_hint(err, "Restore it from a backup, or move it away to start an empty one; "
                           "incremental jobs then need \"hivefeed position --set\".");
}

static bool ledger_failed(Ledger *ledger, Error *err)
{
    int code = sqlite3_errcode(ledger->database) & 0xFF;
    const char *why = sqlite3_errmsg(ledger->database);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return damaged(ledger, why, err);
    if (code == SQLITE_FULL)
        why = strerror(ENOSPC);
    else if (code == SQLITE_IOERR && sqlite3_system_errno(ledger->database))
        why = strerror(sqlite3_system_errno(ledger->database));
    bool passing = code == SQLITE_BUSY || code == SQLITE_FULL || code == SQLITE_IOERR;
    return fail(err, passing ? ERROR_TRANSIENT : ERROR_REFUSED, "could not use ledger \"%s\": %s",
                ledger->path, why);
}

bool ledger_query(Ledger *ledger, const char *sql, const SqlValue *arguments, Rows **out,
                  Error *err)
{
    OWNED(Rows) rows = NEW(Rows);
    *rows = (Rows){ledger, .status = SQLITE_ROW};
    int status = sqlite3_prepare_v2(ledger->database, sql, -1, &rows->statement, NULL);
    for (int i = 0; status == SQLITE_OK && arguments && arguments[i].kind; i++)
        status = arguments[i].kind == SQL_KIND_INTEGER
                     ? sqlite3_bind_int64(rows->statement, i + 1, arguments[i].integer)
                     : sqlite3_bind_text(rows->statement, i + 1, arguments[i].text, -1,
                                         SQLITE_TRANSIENT); // NOLINT(performance-no-int-to-ptr)
    if (status != SQLITE_OK) {
        ledger_failed(ledger, err);
        return false;
    }
    *out = TAKE(rows);
    return true;
}

bool rows_next(Rows *rows)
{
    if (rows->status == SQLITE_ROW)
        rows->status = sqlite3_step(rows->statement);
    return rows->status == SQLITE_ROW;
}

bool rows_end(Rows *rows, Error *err)
{
    bool ok = rows->status == SQLITE_ROW || rows->status == SQLITE_DONE;
    return (sqlite3_reset(rows->statement) == SQLITE_OK && ok) || ledger_failed(rows->ledger, err);
}

int64_t rows_int(Rows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

const char *rows_text(Rows *rows, int column, Arena *arena)
{
    const char *text = (const char *)sqlite3_column_text(rows->statement, column);
    return text ? arena_strdup(arena, text) : NULL;
}

int rows_choice(Rows *rows, int column, const char *const *names, int otherwise)
{
    const char *text = (const char *)sqlite3_column_text(rows->statement, column);
    for (int i = 0; text && names[i]; i++)
        if (strcmp(text, names[i]) == 0)
            return i;
    return otherwise;
}

void rows_free(Rows *rows)
{
    sqlite3_finalize(rows->statement);
    free(rows);
}

bool ledger_query_int(Ledger *ledger, const char *sql, const SqlValue *arguments, int64_t *out,
                      Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(ledger, sql, arguments, &rows, err));
    *out = rows_next(rows) ? rows_int(rows, 0) : 0;
    return rows_end(rows, err);
}

bool ledger_query_text(Ledger *ledger, const char *sql, const SqlValue *arguments, Arena *arena,
                       const char **out, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(ledger, sql, arguments, &rows, err));
    *out = rows_next(rows) ? rows_text(rows, 0, arena) : NULL;
    return rows_end(rows, err);
}

bool ledger_query_ids(Ledger *ledger, const char *sql, const SqlValue *arguments, Arena *arena,
                      RunIds *out, Error *err)
{
    OWNED(Rows) rows = NULL;
    *out = (RunIds){0};
    TRY(ledger_query(ledger, sql, arguments, &rows, err));
    while (rows_next(rows))
        ARRAY_PUSH(arena, out, rows_int(rows, 0));
    return rows_end(rows, err);
}

bool ledger_execute(Ledger *ledger, const char *sql, const SqlValue *arguments, Error *err)
{
    int64_t ignored;
    return ledger_query_int(ledger, sql, arguments, &ignored, err);
}

int64_t ledger_changes(const Ledger *ledger)
{
    return sqlite3_changes64(ledger->database);
}

static bool run_script(Ledger *ledger, const char *sql, Error *err)
{
    return sqlite3_exec(ledger->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           ledger_failed(ledger, err);
}

bool ledger_transact(Ledger *ledger, Durability durability, LedgerWork *work, void *context,
                     Error *err)
{
    bool synced = durability == SURVIVES_POWER_LOSS;
    bool ok = (!synced || run_script(ledger, "PRAGMA synchronous = FULL", err)) &&
              run_script(ledger, "BEGIN IMMEDIATE", err) && work(ledger, context, err) &&
              fault_step("commit to the ledger", err);
    if (ok) {
        ok = run_script(ledger, "COMMIT", err);
        ledger->in_doubt = !ok;
    }
    if (!sqlite3_get_autocommit(ledger->database))
        sqlite3_exec(ledger->database, "ROLLBACK", NULL, NULL, NULL);
    if (synced)
        sqlite3_exec(ledger->database, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL);
    return ok;
}

bool ledger_is_in_doubt(const Ledger *ledger)
{
    return ledger->in_doubt;
}

static int64_t newest_format(void)
{
    int64_t count = 0;
    while (ledger_migrations[count])
        count++;
    return count;
}

static bool read_format(Ledger *ledger, int64_t *format, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(ledger,
                     "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)"
                     " FROM pragma_user_version, pragma_application_id",
                     NULL, &rows, err));
    rows_next(rows);
    *format = rows_int(rows, 0);
    bool is_ours = rows_int(rows, 1) == APPLICATION_ID && *format > 0;
    bool is_empty = rows_int(rows, 2) == 0 && *format == 0;
    TRY(rows_end(rows, err));
    if (!is_ours && !is_empty)
        return damaged(ledger, "it is some other SQLite database", err);
    if (*format <= newest_format())
        return true;
    fail(err, ERROR_REFUSED, "ledger \"%s\" was written by a newer hivefeed", ledger->path);
    error_set_detail(err,
                     "Its format is %" PRId64 ", and this program knows formats up to %" PRId64
                     ". It has been left as it is.",
                     *format, newest_format());
    return error_hint(err, "Upgrade hivefeed.");
}

static bool check_pages(Ledger *ledger, Error *err)
{
    int64_t pages;
    const char *verdict = NULL;
    TRY(ledger_query_int(ledger, "PRAGMA page_count", NULL, &pages, err));
    TRY(pages > MOST_PAGES_CHECKED ||
        ledger_query_text(ledger, "PRAGMA quick_check(1)", NULL, ledger->arena, &verdict, err));
    return !verdict || strcmp(verdict, "ok") == 0 ||
           damaged(ledger, "it fails SQLite's integrity check", err);
}

/* Under the ledger's lock, since SQLite does not wait for others when it changes the journal. */
static bool migrate(Ledger *ledger, Error *err)
{
    int64_t format;
    TRY(read_format(ledger, &format, err));
    if (format == newest_format())
        return true;
    TRY(run_script(ledger, "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE", err));
    for (; format < newest_format(); format++)
        TRY(run_script(ledger, ledger_migrations[format], err));
    return run_script(ledger,
                      arena_printf(ledger->arena,
                                   "PRAGMA application_id = %d; PRAGMA user_version = %" PRId64
                                   "; COMMIT",
                                   APPLICATION_ID, format),
                      err);
}

static bool connect(Ledger *ledger, const char *path, int flags, int64_t *format, Error *err)
{
    sqlite3_close(ledger->database);
    if (sqlite3_open_v2(path, &ledger->database, SQLITE_OPEN_READWRITE | flags, NULL) != SQLITE_OK)
        return ledger_failed(ledger, err);
    protect_file(ledger, true);
    sqlite3_busy_timeout(ledger->database, BUSY_TIMEOUT_MS);
    TRY(read_format(ledger, format, err) && check_pages(ledger, err));
    protect_file(ledger, false);
    return run_script(ledger, "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON", err);
}

static bool open_to_write(Ledger *ledger, Error *err)
{
    OWNED(Lock) lock = NULL;
    int64_t format;
    TRY(lock_ledger(ledger->folder, &lock, err));
    /* SQLite would never let the group write. If this fails, so does opening, which says why. */
    (void)mknod(ledger->path, S_IFREG | 0666, 0);
    TRY(connect(ledger, ledger->path, SQLITE_OPEN_CREATE, &format, err));
    return format == newest_format() || migrate(ledger, err);
}

static bool open_to_read(Ledger *ledger, Error *err)
{
    int64_t format = 0;
    TRY(state_check_user(ledger->folder, false, err));
    if (access(ledger->path, F_OK) == 0 || errno != ENOENT)
        TRY(connect(ledger, ledger->path, 0, &format, err));
    if (format == 0)
        TRY(connect(ledger, ":memory:", SQLITE_OPEN_CREATE, &format, err) && migrate(ledger, err));
    else if (format < newest_format())
        return fail(err, ERROR_REFUSED,
                    "ledger \"%s\" has an older format, until a run upgrades it", ledger->path);
    return run_script(ledger, "PRAGMA query_only = ON", err);
}

bool ledger_open(const char *state, LedgerAccess access, Ledger **out, Error *err)
{
    OWNED(Ledger) ledger = NEW(Ledger);
    ledger->arena = arena_new();
    ledger->folder = arena_strdup(ledger->arena, state);
    ledger->path = path_join(ledger->arena, state, "ledger.db");
    TRY(access == LEDGER_WRITE ? open_to_write(ledger, err) : open_to_read(ledger, err));
    TRY(ledger_query_text(ledger, "SELECT id FROM ledger", NULL, ledger->arena, &ledger->id, err));
    if (!ledger->id)
        return damaged(ledger, "it has lost its identity", err);
    *out = TAKE(ledger);
    return true;
}

void ledger_close(Ledger *ledger)
{
    sqlite3_close(ledger->database);
    arena_free(ledger->arena);
    free(ledger);
}

const char *ledger_folder(const Ledger *ledger)
{
    return ledger->folder;
}

const char *ledger_id(const Ledger *ledger)
{
    return ledger->id;
}
