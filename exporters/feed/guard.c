#include "feed/guard.h"

#include <inttypes.h>

#include "base/path.h"
#include "feed/folders.h"
#include "feed/hive_names.h"
#include "feed/ledger_sql.h"
#include "feed/lock.h"
#include "feed/recovery.h"
#include "values/instant.h"

#define MOST_FOLDER_DEPTH 32

/* The run that published a file, if the ledger knows one. */
typedef struct Owner {
    Run run; /* Its id is 0 if there is none. */
    bool is_done_file;
} Owner;

typedef struct Survey {
    const Guard *guard;
    Publication *publication;
    FeedFile **by_name; /* The new files, sorted. */
    bool may_remove_hives;
} Survey;

static bool find_owner(const Survey *survey, const char *name, Owner *out, Error *err)
{
    const Publication *publication = survey->publication;
    OWNED(Rows) rows = NULL;
    *out = (Owner){{.job = "", .params = "", .cause = ""}};
    TRY(ledger_query(publication->ledger,
                     "SELECT run, role = 'done' FROM files"
                     " WHERE present AND directory = ? AND name = ?",
                     SQL_ARGS(SQL_TEXT(publication->directory), SQL_TEXT(name)), &rows, err));
    if (rows_next(rows)) {
        out->run.id = rows_int(rows, 0);
        out->is_done_file = rows_int(rows, 1);
    }
    TRY(rows_end(rows, err));
    return !out->run.id ||
           ledger_get_run(publication->ledger, out->run.id, publication->arena, &out->run, err);
}

static bool is_same_job(const Survey *survey, const Owner *owner)
{
    return owner->run.id && strcmp(owner->run.job, survey->guard->run->job) == 0;
}

static bool is_own(const Survey *survey, const Owner *owner)
{
    return is_same_job(survey, owner) && strcmp(owner->run.params, survey->guard->run->params) == 0;
}

static void describe_owner(const Owner *owner, Error *err)
{
    const Run *run = &owner->run;
    bool has_params = run->id && strcmp(run->params, "{}") != 0;
    if (!run->id)
        error_set_detail(err, "The ledger knows no run that wrote it.");
    else
        error_set_detail(err, "Run %" PRId64 " of job \"%s\" wrote it, for slot %s%s%s.", run->id,
                         run->job, instant_text(run->slot_ms, NULL).text,
                         has_params ? " with parameters " : "", has_params ? run->params : "");
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(FeedFile *const *)a)->name, (*(FeedFile *const *)b)->name);
}

static FeedFile *new_file_named(const Survey *survey, const char *name)
{
    FeedFile wanted = {.name = name}, *key = &wanted;
    FeedFile **found = bsearch(&key, survey->by_name, survey->publication->files.count,
                               sizeof(FeedFile *), compare_names);
    return found ? *found : NULL;
}

static bool sort_new_files(Survey *survey, Error *err)
{
    FeedFiles *files = &survey->publication->files;
    survey->by_name = ARENA_ARRAY(survey->publication->arena, FeedFile *, files->count + 1);
    for (size_t i = 0; i < files->count; i++)
        survey->by_name[i] = &files->items[i];
    qsort(survey->by_name, files->count, sizeof(FeedFile *), compare_names);
    for (size_t i = 0; i < files->count; i++) {
        const char *name = survey->by_name[i]->name;
        bool clashes = i && strcmp(name, survey->by_name[i - 1]->name) == 0;
        while (!clashes && strchr(name, '/'))
            clashes = new_file_named(survey, name = path_parent(survey->publication->arena, name));
        if (clashes) {
            fail(err, ERROR_USAGE, "two of the feed's files are both named \"%s\"", name);
            return error_hint(err, "Put {file.part} or the columns of \"split.by\" in the name.");
        }
    }
    return true;
}

static void give_way(const Survey *survey, const char *name, bool is_done_file)
{
    Publication *publication = survey->publication;
    FeedFile *successor = new_file_named(survey, name);
    if (successor)
        successor->replaces = true;
    if (successor ? successor->role == ROLE_DONE : is_done_file)
        ARRAY_PUSH(publication->arena, &publication->old_done_files, name);
    else if (!successor)
        ARRAY_PUSH(publication->arena, &publication->stale, name);
}

/* Hive's names alone do not show that files are an old feed: a table's data has them too. */
static bool check_unclaimed(Survey *survey, const char *name, Error *err)
{
    const Neighbours *neighbours = survey->guard->neighbours;
    const char *directory = survey->publication->directory, *owner = NULL;
    if (!survey->may_remove_hives && neighbours->owner_of)
        TRY(neighbours->owner_of(neighbours->context, directory, survey->publication->arena, &owner,
                                 err));
    survey->may_remove_hives = !owner;
    if (!owner)
        return true;
    fail(err, ERROR_REFUSED, "cannot overwrite directory \"%s\": it belongs to %s", directory,
         owner);
    error_set_detail(err, "It holds \"%s\", which this job did not write.", name);
    return error_hint(err, "Choose another directory.");
}

static bool judge_for_overwrite(Survey *survey, const char *name, const FileInfo *info, Error *err)
{
    bool is_hives = info->kind == FILE_REGULAR && is_named_as_hives(name);
    if (path_name(name)[0] == '.' && !is_hives && !new_file_named(survey, name))
        return true;
    Owner owner;
    TRY(find_owner(survey, name, &owner, err));
    bool is_another_jobs =
        owner.run.id && !is_same_job(survey, &owner) && strcmp(owner.run.cause, "sql") != 0;
    if (!is_own(survey, &owner) && is_hives && !is_another_jobs) {
        TRY(check_unclaimed(survey, name, err));
    } else if (!is_own(survey, &owner) || info->kind != FILE_REGULAR) {
        fail(err, ERROR_REFUSED, "cannot overwrite directory \"%s\": it holds \"%s\"",
             survey->publication->directory, name);
        describe_owner(&owner, err);
        return error_hint(err,
                          "Move the file away, choose another directory, or set \"mode: add\".");
    }
    give_way(survey, name, owner.is_done_file || strcmp(name, "_SUCCESS") == 0);
    return true;
}

static bool walk(Survey *survey, const char *below, int depth, Error *err)
{
    Publication *publication = survey->publication;
    Arena *arena = publication->arena;
    const char *folder =
        below ? path_join(arena, publication->directory, below) : publication->directory;
    FileList entries;
    TRY(storage_list_if_there(publication->storage, folder, arena, &entries, err));
    for (size_t i = 0; i < entries.count; i++) {
        const FileInfo *info = &entries.items[i];
        const char *name = below ? path_join(arena, below, info->name) : info->name;
        bool is_table = survey->guard->mode == FEED_TABLE_OVERWRITE;
        bool is_hidden = info->name[0] == '.' || (is_table && info->name[0] == '_');
        if (info->kind == FILE_DIRECTORY && depth < MOST_FOLDER_DEPTH &&
            !new_file_named(survey, name)) {
            if (!is_hidden &&
                strcmp(path_join(arena, folder, info->name), publication->workspace) != 0)
                TRY(walk(survey, name, depth + 1, err));
        } else if (!is_table || info->kind == FILE_DIRECTORY) {
            TRY(judge_for_overwrite(survey, name, info, err));
        } else if (!is_hidden || is_named_as_hives(name)) {
            give_way(survey, name, false);
        }
    }
    return true;
}

static bool check_not_older(const Survey *survey, Error *err)
{
    const Run *run = survey->guard->run;
    const Publication *publication = survey->publication;
    int64_t newer = 0;
    if (run->slot_is_named)
        TRY(ledger_query_int(publication->ledger,
                             "SELECT max(slot_ms) FROM files CROSS JOIN runs ON id = run"
                             " WHERE present AND files.directory = ? AND job = ? AND params = ?"
                             " AND slot_ms > ?",
                             SQL_ARGS(SQL_TEXT(publication->directory), SQL_TEXT(run->job),
                                      SQL_TEXT(run->params), SQL_INT(run->slot_ms)),
                             &newer, err));
    if (!newer)
        return true;
    fail(err, ERROR_REFUSED, "cannot overwrite directory \"%s\" with an older slot",
         publication->directory);
    error_set_detail(err, "It holds the feed for %s, and this run is for %s.",
                     instant_text(newer, NULL).text, instant_text(run->slot_ms, NULL).text);
    return error_hint(err, "To keep a feed for each slot, put {run.date} in the name of the file "
                           "or of the directory.");
}

/* A slot that is run again replaces its earlier files, also those that it no longer has. */
static bool drop_earlier_set(const Survey *survey, int64_t run, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(survey->publication->ledger,
                     "SELECT name, role = 'done' FROM files WHERE run = ? AND present",
                     SQL_ARGS(SQL_INT(run)), &rows, err));
    while (rows_next(rows))
        give_way(survey, rows_text(rows, 0, survey->publication->arena), rows_int(rows, 1));
    return rows_end(rows, err);
}

static bool judge_for_add(const Survey *survey, FeedFile *file, int64_t *replaced, Error *err)
{
    const Publication *publication = survey->publication;
    const Run *run = survey->guard->run;
    const char *path = path_join(publication->arena, publication->directory, file->name);
    FileInfo info;
    Owner owner;
    TRY(storage_stat(publication->storage, path, &info, err));
    if (info.kind == FILE_MISSING)
        return true;
    TRY(find_owner(survey, file->name, &owner, err));
    bool is_rerunnable = is_own(survey, &owner) && !survey->guard->is_incremental;
    if (info.kind == FILE_REGULAR && is_rerunnable && run->slot_is_named &&
        run->slot_ms == owner.run.slot_ms && file->role == ROLE_DATA) {
        *replaced = owner.run.id;
    } else if (info.kind != FILE_REGULAR || file->role == ROLE_DATA ||
               !(is_same_job(survey, &owner) || (file->role == ROLE_DONE && info.size == 0))) {
        fail(err, ERROR_REFUSED, "cannot add file \"%s\": it is already there", path);
        describe_owner(&owner, err);
        if (is_rerunnable)
            return error_hint(err,
                              "Run with \"--slot %s\" to replace it, or put {run.sequence} "
                              "in the name.",
                              instant_text(owner.run.slot_ms, NULL).text);
        return error_hint(err, "Move it away, or make the name differ from run to run.");
    }
    give_way(survey, file->name, false);
    return true;
}

static bool guard_add(const Survey *survey, Error *err)
{
    int64_t replaced = 0;
    for (size_t i = 0; i < survey->publication->files.count; i++)
        TRY(judge_for_add(survey, &survey->publication->files.items[i], &replaced, err));
    return !replaced || drop_earlier_set(survey, replaced, err);
}

static int compare_entry(const void *name, const void *entry)
{
    return strcmp(name, ((const FileInfo *)entry)->name);
}

static bool take_free_name(const Publication *publication, FeedFile *file, Error *err)
{
    Arena *arena = publication->arena;
    const char *name = file->name, *extension = strchrnul(path_name(name), '.');
    const char *folder = path_parent(arena, path_join(arena, publication->directory, name));
    FileList there;
    TRY(storage_list_if_there(publication->storage, folder, arena, &there, err));
    for (int copy = 1; there.count && bsearch(path_name(file->name), there.items, there.count,
                                              sizeof *there.items, compare_entry);
         copy++)
        file->name =
            arena_printf(arena, "%.*s_copy_%d%s", (int)(extension - name), name, copy, extension);
    return true;
}

static bool guard_table(Survey *survey, Error *err)
{
    Publication *publication = survey->publication;
    bool appends = survey->guard->mode == FEED_TABLE_APPEND;
    if (!appends && !survey->guard->is_by_partition)
        return walk(survey, NULL, 0, err);
    for (size_t i = 0; i < publication->files.count; i++) {
        FeedFile *file = &publication->files.items[i];
        TRY(appends ? take_free_name(publication, file, err)
                    : walk(survey, path_parent(publication->arena, file->name), 0, err));
    }
    return true;
}

static bool check_not_input(const Guard *guard, const Publication *publication, Error *err)
{
    const char *directory = directory_identity(publication->arena, publication->directory);
    for (size_t i = 0; i < guard->neighbours->inputs.count; i++) {
        const char *input = guard->neighbours->inputs.items[i];
        const char *real = directory_identity(publication->arena, input);
        if (path_is_within(directory, real) ||
            (guard->mode == FEED_OVERWRITE && path_is_within(real, directory))) {
            fail(err, ERROR_REFUSED, "cannot write to directory \"%s\": the query reads from it",
                 publication->directory);
            error_set_detail(err, "One of the query's inputs is \"%s\".", input);
            return error_hint(err, "Choose another directory.");
        }
    }
    return true;
}

static bool look(const Guard *guard, Publication *publication, Error *err)
{
    Survey survey = {guard, publication};
    publication->old_done_files = publication->stale = (Names){0};
    TRY(sort_new_files(&survey, err));
    if (guard->mode == FEED_OVERWRITE || guard->mode == FEED_ADD)
        TRY(check_not_input(guard, publication, err));
    FileInfo info;
    TRY(storage_stat(publication->storage, publication->directory, &info, err));
    if (info.kind == FILE_MISSING)
        return true;
    if (info.kind != FILE_DIRECTORY)
        return fail(err, ERROR_REFUSED, "cannot write to \"%s\": it is not a directory",
                    publication->directory);
    if (guard->mode == FEED_ADD)
        return guard_add(&survey, err);
    if (guard->mode != FEED_OVERWRITE)
        return guard_table(&survey, err);
    TRY(check_not_older(&survey, err) && walk(&survey, NULL, 0, err));
    if (guard->is_skipped)
        publication->stale = (Names){0};
    return true;
}

static bool enter(const Publication *publication, const Runtime *runtime, Lock **lock, Error *err)
{
    return runtime->dry_run ||
           (lock_directory(ledger_folder(publication->ledger), publication->directory, lock, err) &&
            recover_directory(publication->ledger, publication->directory, &runtime->settings,
                              err));
}

bool guard_look(const Guard *guard, Publication *publication, const Runtime *runtime, Error *err)
{
    OWNED(Lock) lock = NULL;
    return enter(publication, runtime, &lock, err) && look(guard, publication, err);
}

bool guard_publish(const Guard *guard, Publication *publication, const Runtime *runtime, Error *err)
{
    OWNED(Lock) lock = NULL;
    TRY(enter(publication, runtime, &lock, err) && look(guard, publication, err));
    if (runtime->dry_run)
        return true;
    TRY(publication_record(publication, guard->run, err));
    return !publication->committed || publication_finish(publication, err) ||
           error_detail(err, "Run %" PRId64 " is committed: the next run finishes publishing it.",
                        publication->run);
}
