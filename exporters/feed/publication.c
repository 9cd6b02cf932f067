#include "feed/publication.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

#include "base/path.h"
#include "feed/delivery/record.h"
#include "feed/ledger_sql.h"
#include "values/instant.h"

const char *const file_role_names[] = {"data", "checksum", "manifest", "done", NULL};

static bool record_intent(Ledger *ledger, void *context, Error *err)
{
    const Publication *self = context;
    return ledger_execute(
        ledger, "INSERT INTO publications (run, directory, workspace, prefix) VALUES (?, ?, ?, ?)",
        SQL_ARGS(SQL_INT(self->run), SQL_TEXT(self->directory), SQL_TEXT(self->workspace),
                 SQL_TEXT(self->prefix)),
        err);
}

/* A rename that can never work must be found before the commit. Linux compares the mounts before
 * it looks for the file, so nothing needs to be made. */
static bool prepare_staging(const Publication *self, Error *err)
{
    const char *from = path_join(self->arena, self->workspace, self->prefix);
    const char *to = path_join(self->arena, self->directory, self->prefix);
    TRY(storage_make_directory(self->storage, self->workspace, err));
    if (!storage_is_local(self->storage) || rename(from, to) == 0 || errno != EXDEV)
        return true;
    fail(err, ERROR_USAGE, "staging folder \"%s\" is not on the same mount as \"%s\"",
         self->workspace, self->directory);
    return error_detail(err, "A file could not be moved between them in one step.");
}

/* Hidden files in a staging folder show nothing of whether the directory can be written to. */
static bool check_writable(const Publication *self, Error *err)
{
    return !storage_is_local(self->storage) || access(self->directory, W_OK | X_OK) == 0 ||
           fail_errno(err, "cannot write to directory \"%s\"", self->directory);
}

bool publication_begin(Publication *self, Error *err)
{
    uint64_t token;
    if (uv_random(NULL, NULL, &token, sizeof token, 0, NULL) != 0)
        return fail(err, ERROR_TRANSIENT, "could not get random bytes");
    self->prefix = arena_printf(self->arena, HIDDEN_PREFIX "%016" PRIx64 "-", token);
    TRY(storage_make_directory(self->storage, self->directory, err));
    if (strcmp(self->workspace, self->directory) != 0)
        TRY(prepare_staging(self, err) && check_writable(self, err));
    /* Not synced: were this record lost with the power, hidden files would be left, no more. */
    return ledger_transact(self->ledger, SURVIVES_KILL, record_intent, self, err);
}

const char *publication_next_hidden(Publication *self)
{
    return arena_printf(self->arena, "%s%" PRIu64 ".tmp", self->prefix, self->hidden_count++);
}

/* The files, the sequence number and the position all change here or not at all: in two steps, a
 * crash between them would repeat or lose rows. */
static bool commit(Ledger *ledger, void *context, Error *err)
{
    static const char *const steps[] = {
        "UPDATE files SET present = 0 WHERE present"
        " AND directory = (SELECT directory FROM publications WHERE run = ?1) AND name IN"
        " (SELECT name FROM files WHERE run = ?1 UNION SELECT name FROM removals WHERE run = ?1)",
        "UPDATE files SET present = 1 WHERE run = ?",
        "INSERT INTO jobs (name, sequence) SELECT job, sequence FROM runs WHERE id = ? AND sequence"
        " ON CONFLICT (name) DO UPDATE SET sequence = excluded.sequence",
        "UPDATE positions SET position = pending, pending = NULL, pending_run = NULL"
        " WHERE job = (SELECT job FROM runs WHERE id = ?1) AND pending_run = ?1",
        "UPDATE runs SET state = 'committed' WHERE id = ?",
        "UPDATE publications SET committed = 1 WHERE run = ?",
    };
    const Publication *self = context;
    TRY(deliveries_check_spared(self, err));
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        TRY(ledger_execute(ledger, steps[i], SQL_ARGS(SQL_INT(self->run)), err));
    return true;
}

static bool record_removals(const Publication *self, const Names *names, bool done, Error *err)
{
    for (size_t i = 0; i < names->count; i++)
        TRY(ledger_execute(self->ledger, "INSERT OR IGNORE INTO removals VALUES (?, ?, ?)",
                           SQL_ARGS(SQL_INT(self->run), SQL_TEXT(names->items[i]), SQL_INT(done)),
                           err));
    return true;
}

typedef struct Record {
    Publication *publication;
    const Run *run;
} Record;

static bool record(Ledger *ledger, void *context, Error *err)
{
    Publication *self = ((Record *)context)->publication;
    const Run *run = ((Record *)context)->run;
    for (size_t i = 0; i < self->files.count; i++) {
        const FeedFile *file = &self->files.items[i];
        TRY(ledger_execute(ledger, "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
                           SQL_ARGS(SQL_INT(self->run), SQL_INT(i), SQL_TEXT(self->directory),
                                    SQL_TEXT(file->name), SQL_TEXT(file->hidden),
                                    SQL_TEXT(file_role_names[file->role]), SQL_INT(file->size),
                                    SQL_INT(file->rows), SQL_TEXT(file->digest),
                                    SQL_INT(file->replaces)),
                           err));
    }
    TRY(record_removals(self, &self->old_done_files, true, err));
    TRY(record_removals(self, &self->stale, false, err));
    TRY(deliveries_record(self, err) && ledger_save_run(ledger, run, err));
    return run->state == RUN_HELD || commit(ledger, self, err);
}

bool publication_record(Publication *self, const Run *run, Error *err)
{
    /* A hidden file that is gone counts as renamed, so its name must be safe before the commit. */
    TRY(storage_sync_directory(self->storage, self->workspace, err));
    TRY(ledger_transact(self->ledger, SURVIVES_POWER_LOSS, record, &(Record){self, run}, err));
    self->committed = run->state != RUN_HELD;
    return true;
}

bool publication_commit_held(Publication *self, Error *err)
{
    self->committed = ledger_transact(self->ledger, SURVIVES_POWER_LOSS, commit, self, err);
    return self->committed;
}

static bool load_files(Publication *self, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(self->ledger,
                     "SELECT name, hidden, role, size, rows, digest, replaces FROM files"
                     " WHERE run = ? ORDER BY number",
                     SQL_ARGS(SQL_INT(self->run)), &rows, err));
    while (rows_next(rows)) {
        FeedFile file = {rows_text(rows, 0, self->arena),
                         rows_text(rows, 1, self->arena),
                         .role = (FileRole)rows_choice(rows, 2, file_role_names, ROLE_DONE),
                         .size = (uint64_t)rows_int(rows, 3),
                         .rows = (uint64_t)rows_int(rows, 4),
                         .digest = rows_text(rows, 5, self->arena),
                         .replaces = rows_int(rows, 6)};
        ARRAY_PUSH(self->arena, &self->files, file);
    }
    return rows_end(rows, err);
}

static bool load_removals(Publication *self, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(self->ledger, "SELECT name, done FROM removals WHERE run = ?",
                     SQL_ARGS(SQL_INT(self->run)), &rows, err));
    while (rows_next(rows))
        ARRAY_PUSH(self->arena, rows_int(rows, 1) ? &self->old_done_files : &self->stale,
                   rows_text(rows, 0, self->arena));
    return rows_end(rows, err);
}

bool publication_load(Publication *self, int64_t run, Error *err)
{
    *self = (Publication){self->arena, self->ledger, self->storage, run};
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(self->ledger,
                     "SELECT directory, workspace, prefix, committed FROM publications"
                     " WHERE run = ?",
                     SQL_ARGS(SQL_INT(run)), &rows, err));
    if (rows_next(rows)) {
        self->directory = rows_text(rows, 0, self->arena);
        self->workspace = rows_text(rows, 1, self->arena);
        self->prefix = rows_text(rows, 2, self->arena);
        self->committed = rows_int(rows, 3);
    }
    return rows_end(rows, err) && load_files(self, err) && load_removals(self, err);
}

bool publication_act(Ledger *ledger, int64_t run, const Properties *settings,
                     PublicationAction *action, Error *err)
{
    OWNED(Arena) arena = arena_new();
    OWNED(Storage) storage = NULL;
    Publication publication = {arena, ledger};
    TRY(publication_load(&publication, run, err));
    if (!publication.directory)
        return true;
    TRY(storage_open(publication.directory, settings, &storage, err));
    publication.storage = storage;
    return action(&publication, err);
}

bool remove_published(Storage *storage, const char *directory, const char *name, Error *err)
{
    OWNED(Arena) arena = arena_new();
    TRY(storage_remove(storage, path_join(arena, directory, name), err));
    while (strchr(name, '/')) {
        name = path_parent(arena, name);
        const char *folder = path_join(arena, directory, name);
        FileList left;
        TRY(storage_list_if_there(storage, folder, arena, &left, err));
        if (left.count)
            break;
        TRY(storage_remove(storage, folder, err));
    }
    return true;
}

static bool remove_all(const Publication *self, const Names *names, Error *err)
{
    for (size_t i = 0; i < names->count; i++)
        TRY(remove_published(self->storage, self->directory, names->items[i], err));
    return true;
}

static bool is_still_hidden(const Publication *self, const FeedFile *file, bool *hidden, Error *err)
{
    FileInfo info;
    TRY(storage_stat(self->storage, path_join(self->arena, self->workspace, file->hidden), &info,
                     err));
    *hidden = info.kind != FILE_MISSING;
    return true;
}

/* A hidden file that is gone was renamed. Its new name proves nothing: a partner may have taken
 * the file already. */
static bool reveal(const Publication *self, const FeedFile *file, Error *err)
{
    bool hidden;
    TRY(is_still_hidden(self, file, &hidden, err));
    if (!hidden)
        return true;
    const char *target = path_join(self->arena, self->directory, file->name);
    const char *folder = path_parent(self->arena, target);
    bool is_below = strchr(file->name, '/');
    if (is_below || strcmp(self->workspace, folder) != 0)
        TRY(storage_make_directory(self->storage, folder, err));
    TRY(storage_rename(self->storage, path_join(self->arena, self->workspace, file->hidden), target,
                       file->replaces, err));
    return !is_below || storage_sync_directory(self->storage, folder, err);
}

static bool replace_files(const Publication *self, Error *err)
{
    const FeedFiles *files = &self->files;
    size_t last = files->count - 1;
    bool has_done = files->count && files->items[last].role == ROLE_DONE;
    bool unfinished = true;
    /* If the done file has gone in, the one in the directory is no longer the old one. */
    TRY(!has_done || is_still_hidden(self, &files->items[last], &unfinished, err));
    if (!unfinished)
        return true;
    TRY(remove_all(self, &self->old_done_files, err));
    TRY(!self->old_done_files.count || storage_sync_directory(self->storage, self->directory, err));
    TRY(remove_all(self, &self->stale, err));
    for (size_t i = 0; i < files->count; i++) {
        if (has_done && i == last)
            TRY(storage_sync_directory(self->storage, self->directory, err));
        TRY(reveal(self, &files->items[i], err));
    }
    return true;
}

static bool record_success(Ledger *ledger, void *context, Error *err)
{
    const Publication *self = context;
    TRY(ledger_execute(ledger,
                       "UPDATE runs SET state = 'succeeded', finished_ms = ?, error_kind = 0,"
                       " error = NULL WHERE id = ?",
                       SQL_ARGS(SQL_INT(instant_now()), SQL_INT(self->run)), err));
    return ledger_execute(ledger, "DELETE FROM publications WHERE run = ?",
                          SQL_ARGS(SQL_INT(self->run)), err);
}

bool publication_finish(Publication *self, Error *err)
{
    TRY(replace_files(self, err));
    TRY(storage_make_directory(self->storage, self->directory, err));
    TRY(storage_sync_directory(self->storage, self->directory, err));
    return ledger_transact(self->ledger, SURVIVES_KILL, record_success, self, err);
}

static bool forget(Ledger *ledger, void *context, Error *err)
{
    const SqlValue *run = SQL_ARGS(SQL_INT(((const Publication *)context)->run));
    return ledger_execute(ledger, "DELETE FROM files WHERE run = ?", run, err) &&
           ledger_execute(ledger, "DELETE FROM deliveries WHERE run = ?", run, err) &&
           ledger_execute(ledger, "DELETE FROM publications WHERE run = ?", run, err);
}

bool publication_undo(Publication *self, Error *err)
{
    FileList entries;
    TRY(storage_list_if_there(self->storage, self->workspace, self->arena, &entries, err));
    for (size_t i = 0; i < entries.count; i++)
        if (str_starts_with(str_of(entries.items[i].name), str_of(self->prefix)))
            TRY(storage_remove(self->storage,
                               path_join(self->arena, self->workspace, entries.items[i].name),
                               err));
    return ledger_transact(self->ledger, SURVIVES_KILL, forget, self, err);
}
