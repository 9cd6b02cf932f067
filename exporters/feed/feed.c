#include "feed/feed.h"

#include <inttypes.h>

#include "base/interrupt.h"
#include "base/log.h"
#include "feed/expiry.h"
#include "feed/guard.h"
#include "feed/held.h"
#include "feed/ledger_sql.h"
#include "feed/rejects.h"
#include "feed/side_files.h"
#include "feed/sink.h"
#include "values/instant.h"

struct Feed {
    FeedRequest request;
    Runtime *runtime;
    Run *run;
    Design *design;
    Checker *checker;
    Composer *composer;
    Guard guard;
    Publication publication;
    SideFiles side;
    const char *first_name;
    uint64_t rows;
};

static bool name_side_file(Feed *self, Passage passage, const char **out, Error *err)
{
    TRY(template_expand(passage, self->request.context, self->publication.arena, out, err));
    return !*out || check_file_name(*out, passage.where, err);
}

static bool open_storage(Feed *self, Error *err)
{
    const FeedSpec *spec = self->request.spec;
    Publication *publication = &self->publication;
    publication->ledger = self->request.attempt->ledger;
    publication->run = self->run->id;
    publication->directory = spec->directory;
    publication->routes = spec->routes;
    publication->workspace = spec->staging ? spec->staging : spec->directory;
    TRY(storage_open(spec->directory, &self->runtime->settings, &publication->storage, err));
    return storage_serves(publication->storage, publication->workspace) ||
           fail(err, ERROR_USAGE, "staging folder \"%s\" is not on the same file system as \"%s\"",
                spec->staging, spec->directory);
}

bool feed_open(const FeedRequest *request, Feed **out, Error *err)
{
    const FeedSpec *spec = request->spec;
    OWNED(Feed) self = NEW(Feed);
    *self = (Feed){*request, request->context->runtime, &request->attempt->run,
                   .publication.arena = arena_new()};
    self->guard = (Guard){spec->mode, self->run, &self->request.neighbours, request->range != NULL,
                          spec->split.by.count > 0};
    self->side = (SideFiles){.run = self->run, .range = request->range};
    self->run->directory = arena_strdup(request->attempt->arena, spec->directory);
    TRY(design_new(spec, request->schema, request->context, &self->design, err));
    TRY(checker_new(self->design, &self->checker, err));
    TRY(name_side_file(self, spec->manifest, &self->side.manifest, err));
    TRY(name_side_file(self, spec->done_file, &self->side.done, err));
    if (!template_has_aggregates(self->design->name) && !template_reads_columns(self->design->name))
        TRY(design_name(self->design, NULL, self->publication.arena, &self->first_name, err));
    TRY(open_storage(self, err));
    *out = TAKE(self);
    return true;
}

void feed_free(Feed *self)
{
    if (self->composer)
        composer_free(self->composer);
    if (self->checker)
        checker_free(self->checker);
    if (self->design)
        design_free(self->design);
    if (self->publication.storage)
        storage_free(self->publication.storage);
    arena_free(self->publication.arena);
    free(self);
}

bool feed_example_name(Feed *self, Arena *arena, const char **out, Error *err)
{
    return design_name(self->design, NULL, arena, out, err);
}

bool feed_uses(const Feed *self, const char *constant)
{
    bool uses = template_names(self->design->name, constant);
    for (size_t i = 0; i < RECORD_KINDS; i++)
        uses |= template_names(self->design->records[i], constant);
    return uses;
}

bool feed_check_columns(const Feed *self, Error *err)
{
    SCOPED_BUFFER failures = {0};
    checker_judge_columns(self->checker, &failures);
    if (!failures.size)
        return true;
    fail(err, ERROR_USAGE, "the query does not give the columns that the checks pin");
    return error_detail(err, "%.*s", STR_ARG(str_trim(buffer_str(&failures))));
}

bool feed_look_ahead(Feed *self, bool at_name, Error *err)
{
    Publication trial = self->publication;
    /* With no rows there may be no file, and then its name is no obstacle. */
    if (at_name && self->first_name && self->request.spec->when_empty != WHEN_EMPTY_SKIP)
        ARRAY_PUSH(trial.arena, &trial.files, (FeedFile){self->first_name});
    return guard_look(&self->guard, &trial, self->runtime, err);
}

static bool is_skipped(const Feed *self)
{
    return !self->rows && self->request.spec->when_empty == WHEN_EMPTY_SKIP;
}

bool feed_write(Feed *self, Source *source, Error *err)
{
    Publication *publication = &self->publication;
    TRY(self->runtime->dry_run || publication_begin(publication, err));
    self->composer = composer_new(self->design, publication);
    TRY(feed_drain(self->design, self->checker, self->composer, source, &self->rows, err));
    if (!self->rows && self->request.spec->when_empty == WHEN_EMPTY_FAIL) {
        fail(err, ERROR_DATA, "the query gave no rows");
        return error_detail(err, "The job has \"when_empty: fail\", so nothing was published.");
    }
    return is_skipped(self) || composer_finish(self->composer, err);
}

static void count(Feed *self)
{
    const FeedFiles *files = &self->publication.files;
    attempt_count(self->request.attempt);
    self->run->rows_written = (int64_t)self->rows;
    self->run->files = (int64_t)files->count;
    for (size_t i = 0; i < files->count; i++)
        self->run->bytes += (int64_t)files->items[i].size;
    if (is_skipped(self))
        self->run->sequence = 0;
}

static bool judge(Feed *self, Buffer *failures, Error *err)
{
    int64_t after_last = 0;
    const Checks *checks = &self->request.spec->checks;
    if (checks->max_change >= 0 || checks->max_drop >= 0)
        TRY(ledger_query_int(self->publication.ledger,
                             "SELECT rows_written + 1 FROM runs WHERE job = ? AND params = ?"
                             " AND state = 'succeeded' AND files ORDER BY id DESC LIMIT 1",
                             SQL_ARGS(SQL_TEXT(self->run->job), SQL_TEXT(self->run->params)),
                             &after_last, err));
    return checker_judge(self->checker, after_last - 1, failures, err);
}

static void explain_hold(const Feed *self, Str failures, Error *out)
{
    int64_t id = self->run->id;
    if (self->runtime->dry_run) {
        error_set(out, ERROR_REFUSED, "the feed fails its checks, and would be held");
    } else {
        error_set(out, ERROR_REFUSED, "run %" PRId64 " is held: the feed fails its checks", id);
        held_set_hint(id, out);
    }
    error_set_detail(out, "%.*s", STR_ARG(str_trim(failures)));
}

/* The feed is out, so this is no failure of the run, and the next run tries again. */
static void expire(const Feed *self)
{
    Error problem;
    uint64_t keep_ms = self->request.spec->keep_ms;
    if (keep_ms && !self->runtime->dry_run && !is_skipped(self) &&
        !expire_files(self->publication.ledger, self->run, keep_ms, &self->runtime->settings,
                      &problem)) {
        error_set_context(&problem, "could not remove old files");
        log_error_as_warning(&problem);
    }
}

bool feed_publish(Feed *self, Error *err)
{
    SCOPED_BUFFER failures = {0};
    Error hold = {0};
    count(self);
    TRY(judge(self, &failures, err));
    TRY(is_skipped(self) || side_files_write(&self->side, self->design, &self->publication, err));
    TRY(rejects_sync(self->runtime, err) && interrupt_check(err));
    self->guard.is_skipped = is_skipped(self);
    self->run->state = failures.size ? RUN_HELD : RUN_COMMITTED;
    if (failures.size) {
        explain_hold(self, buffer_str(&failures), &hold);
        run_set_error(self->run, &hold, self->request.attempt->arena);
    }
    TRY(guard_publish(&self->guard, &self->publication, self->runtime, err));
    if (failures.size) {
        *err = hold;
        return false;
    }
    self->run->state = RUN_SUCCEEDED;
    self->run->finished_ms = instant_now();
    expire(self);
    return true;
}

const FeedFiles *feed_files(const Feed *self)
{
    return &self->publication.files;
}

Str feed_sample(const Feed *self, Arena *arena)
{
    return self->composer ? composer_sample(self->composer, arena) : STR_EMPTY;
}
