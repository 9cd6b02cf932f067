#include "feed/directory.h"

#include <unistd.h>

#include "base/log.h"
#include "base/path.h"
#include "feed/design.h"
#include "feed/feed.h"
#include "feed/guard.h"
#include "feed/stored_file.h"
#include "hiveql/parser.h"
#include "storage/pieces.h"
#include "values/instant.h"

static bool begin(const DirectoryWrite *write, Attempt *attempt, Error *err)
{
    attempt->run = (Run){.job = arena_printf(attempt->arena, "sql:%s", write->directory),
                         .params = "{}",
                         .slot_ms = instant_now(),
                         .cause = "sql",
                         .uid = getuid()};
    return attempt_open(attempt, write->state, err) && attempt_begin(attempt, err);
}

static bool end(const DirectoryWrite *write, Attempt *attempt, bool ok, Error *err)
{
    if (ok && write->files)
        *write->files += (uint64_t)attempt->run.files;
    return attempt_conclude(attempt, ok, err);
}

/* As in Hive, an empty value goes to the same partition as NULL. */
static const char *name_template(const DirectoryWrite *write, Arena *arena)
{
    SCOPED_BUFFER name = {0};
    for (size_t i = 0; i < write->partition_by.count; i++) {
        template_append_literal(&name, write->partition_by.items[i]);
        buffer_append_cstr(&name, "={nullif(CAST(");
        hiveql_append_name(&name, write->partition_by.items[i]);
        buffer_append_cstr(&name, " AS STRING), '')}/");
    }
    buffer_append_cstr(&name,
                       write->partition_by.count ? "{file.number - 1:000000}_0" : "000000_0");
    template_append_literal(&name,
                            write->extension ? write->extension : codec_extension(write->codec));
    return arena_cstr(arena, buffer_str(&name));
}

FeedSpec directory_spec(const DirectoryWrite *write, Arena *arena)
{
    return (FeedSpec){.directory = write->directory,
                      .mode = write->mode,
                      .file = {name_template(write, arena)},
                      .when_empty =
                          write->mode == FEED_TABLE_APPEND ? WHEN_EMPTY_SKIP : WHEN_EMPTY_WRITE,
                      .format = write->format,
                      .omit = write->partition_by,
                      .split.by = write->partition_by,
                      .codec = write->codec,
                      .checks = NO_CHECKS};
}

struct StagedWrite {
    DirectoryWrite write;
    FeedSpec spec;
    QueryContext context;
    Attempt attempt;
    Feed *feed;
};

static bool stage(StagedWrite *self, const Schema *schema, Source *source, Error *err)
{
    self->spec = directory_spec(&self->write, self->attempt.arena);
    FeedRequest request = {&self->spec, schema, &self->context, &self->attempt,
                           self->write.neighbours};
    return begin(&self->write, &self->attempt, err) && feed_open(&request, &self->feed, err) &&
           feed_look_ahead(self->feed, true, err) && feed_write(self->feed, source, err);
}

bool directory_stage(const DirectoryWrite *write, const Schema *schema, Source *source,
                     Runtime *runtime, StagedWrite **out, Error *err)
{
    StagedWrite *self = NEW(StagedWrite);
    *self = (StagedWrite){*write, .context.runtime = runtime, .attempt = {arena_new(), runtime}};
    if (!stage(self, schema, source, err))
        return directory_conclude(self, false, err);
    *out = self;
    return true;
}

Names directory_staged_names(const StagedWrite *self, Arena *arena)
{
    const FeedFiles *files = feed_files(self->feed);
    Names names = {0};
    for (size_t i = 0; i < files->count; i++)
        ARRAY_PUSH(arena, &names, arena_strdup(arena, files->items[i].name));
    return names;
}

bool directory_conclude(StagedWrite *self, bool ok, Error *err)
{
    ok = ok && feed_publish(self->feed, err);
    if (self->feed)
        feed_free(self->feed);
    ok = end(&self->write, &self->attempt, ok, err);
    attempt_close(&self->attempt);
    arena_free(self->attempt.arena);
    free(self);
    return ok;
}

static bool append_piece(void *stored, FilePiece piece, Error *err)
{
    return stored_file_append(stored, piece.bytes, NULL, err);
}

static bool copy_in(const char *path, Publication *publication, Runtime *runtime, Error *err)
{
    OWNED(Storage) storage = NULL;
    OWNED(StoredFile) stored = NULL;
    FeedFile file = {path_name(path)};
    FileInfo info;
    TRY(check_file_name(file.name, (Location){0}, err));
    TRY(storage_open(path, &runtime->settings, &storage, err));
    TRY(storage_stat(storage, path, &info, err));
    if (info.kind != FILE_REGULAR)
        return fail(err, ERROR_USAGE, "cannot load \"%s\": it is not a file", path);
    TRY(stored_file_open(publication, (FileAccess){0}, CHECKSUM_NONE, &file, &stored, err));
    TRY(storage_read_pieces(storage, path, &info, append_piece, stored, err));
    TRY(stored_file_finish(TAKE(stored), publication->arena, &file, err));
    ARRAY_PUSH(publication->arena, &publication->files, file);
    runtime->counters.bytes_written += file.size;
    return true;
}

static bool load(const DirectoryWrite *write, const Names *files, Attempt *attempt, Error *err)
{
    Runtime *runtime = attempt->runtime;
    Run *run = &attempt->run;
    OWNED(Storage) storage = NULL;
    TRY(storage_open(write->directory, &runtime->settings, &storage, err));
    Publication publication = {attempt->arena, attempt->ledger,  storage,
                               run->id,        write->directory, write->directory};
    TRY(runtime->dry_run || publication_begin(&publication, err));
    for (size_t i = 0; i < files->count; i++) {
        TRY(copy_in(files->items[i], &publication, runtime, err));
        run->bytes += (int64_t)publication.files.items[run->files++].size;
    }
    run->directory = write->directory;
    run->state = RUN_COMMITTED;
    return guard_publish(&(Guard){write->mode, run, &write->neighbours}, &publication, runtime,
                         err);
}

bool directory_load(const DirectoryWrite *write, const Names *files, Runtime *runtime, Error *err)
{
    OWNED(Arena) arena = arena_new();
    SCOPED_ATTEMPT attempt = {arena, runtime};
    TRY(begin(write, &attempt, err));
    return end(write, &attempt, load(write, files, &attempt, err), err);
}
