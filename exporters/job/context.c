#include "job/context.h"

#include "base/path.h"
#include "feed/template.h"
#include "job/output.h"
#include "job/params.h"
#include "values/calendar.h"

Location job_place(const Job *job, const char *key)
{
    const Property *place = properties_find(&job->places, key);
    return place ? place->where : (Location){job->path};
}

bool job_place_error(const Job *job, Error *err)
{
    const Passage *query = &job->query;
    uint64_t end = query->where.line;
    for (const char *c = query->text; *c; c++)
        end += *c == '\n' || !c[1];
    if (err->column && strcmp(err->path, query->where.path) == 0 &&
        err->line >= query->where.line && err->line < end)
        err->column += query->indent;
    return false;
}

bool context_init(JobContext *self, const Job *job, const Site *site, const Run *run, bool dry_run,
                  Arena *arena, Error *err)
{
    Runtime *runtime = &self->runtime;
    *self =
        (JobContext){job, site, arena, .attempt = {arena, runtime, *run}, .names.runtime = runtime};
    self->attempt.run.job = job->name;
    runtime_init(runtime);
    runtime->memory = job->memory;
    runtime->bad_records = job->bad_records;
    runtime->dry_run = dry_run;
    runtime->encrypt_spills = job->output.feed.encryption.recipients.count > 0;
    runtime->settings = site->hadoop; /* For recovery, until the catalog has its own copy. */
    return job_zone(job, &runtime->zone, err);
}

void context_free(JobContext *self)
{
    if (self->cluster)
        cluster_free(self->cluster);
    if (self->session)
        session_free(self->session);
    if (self->names.catalog)
        catalog_free(self->names.catalog);
    if (self->rejects)
        reject_file_free(self->rejects);
    if (self->keyring)
        keyring_free(self->keyring);
    attempt_close(&self->attempt);
}

bool context_name_run(JobContext *self, Error *err)
{
    self->runtime.now = timestamp_from_units(self->attempt.run.slot_ms, 1000);
    return run_constants(self->job, &self->attempt.run, self->arena, &self->names.constants, err);
}

static const char *other_job_at(const void *context, const char *directory, Arena *arena)
{
    const JobContext *self = context;
    const Site *site = self->site;
    return site->job_at ? site->job_at(site, directory, self->job->name, arena) : NULL;
}

static bool start_session(JobContext *self, Passage script, Error *err)
{
    TRY(context_name_run(self, err));
    self->runtime.settings = (Properties){0};
    TRY(site_catalog(self->site, &self->runtime, &self->names.catalog, err));
    self->session = session_new(&(SessionOptions){
        .mode = SESSION_JOB,
        .runtime = &self->runtime,
        .catalog = self->names.catalog,
        .constants = self->names.constants,
        .directory =
            path_parent(self->arena, script.where.path ? script.where.path : self->job->path),
        .state_directory = self->site->state,
        .job_at = other_job_at,
        .job_context = self,
    });
    return true;
}

static bool bind_script(JobContext *self, Passage script, Error *err)
{
    return start_session(self, script, err) &&
           session_prepare(self->session, str_of(script.text), script.where, &self->final, err);
}

static bool bind_cluster_script(JobContext *self, Error *err)
{
    TRY(start_session(self, self->job->query, err));
    TRY(cluster_open(self->job, self->site, self->session, &self->names, &self->cluster, err));
    self->lacks_columns =
        self->spares_cluster || (self->is_check && !cluster_can_describe(self->cluster));
    TRY(self->lacks_columns || cluster_describe(self->cluster, err));
    Passage script = cluster_local_script(self->cluster);
    return session_prepare(self->session, str_of(script.text), script.where, &self->final, err);
}

bool context_prepare(JobContext *self, Error *err)
{
    bool bound = self->job->engine == ENGINE_CLUSTER ? bind_cluster_script(self, err)
                                                     : bind_script(self, self->job->query, err);
    TRY(bound || job_place_error(self->job, err));
    return output_resolve(self, err);
}

bool context_open_feed(JobContext *self, const Range *range, Feed **out, Error *err)
{
    FeedRequest request = {&self->spec,    query_schema(self->final.query), &self->names,
                           &self->attempt, self->final.neighbours,          range};
    return feed_open(&request, out, err);
}

bool context_open_rows(JobContext *self, Source **out, Error *err)
{
    return (!self->cluster || cluster_fill(self->cluster, err)) &&
           query_open(self->final.query, out, err);
}

typedef struct Counter {
    Sink sink;
    _Atomic uint64_t rows;
} Counter;

static bool count_batch(Sink *sink, UNUSED Worker *worker, const Batch *batch, UNUSED Error *err)
{
    ((Counter *)sink)->rows += batch->rows;
    return true;
}

bool context_count_rows(JobContext *self, uint64_t *out, Error *err)
{
    static const SinkOps ops = {.write = count_batch};
    Counter counter = {{&ops}};
    OWNED(Source) source = NULL;
    TRY(context_open_rows(self, &source, err));
    TRY(pipeline_run(&self->runtime, source, &counter.sink, err));
    *out = counter.rows;
    return true;
}

bool job_expand(const Job *job, const Site *site, const Run *run, Passage path, Arena *arena,
                const char **out, Error *err)
{
    SCOPED_CONTEXT context = {0};
    TRY(context_init(&context, job, site, run, true, arena, err) &&
        context_name_run(&context, err));
    return template_expand(path, &context.names, arena, out, err);
}

bool job_has_rows(const Job *job, const Site *site, const Run *run, Passage select, bool *out,
                  Error *err)
{
    OWNED(Arena) arena = arena_new();
    SCOPED_CONTEXT context = {0};
    uint64_t rows = 0;
    TRY(context_init(&context, job, site, run, true, arena, err));
    TRY(bind_script(&context, select, err) && context_count_rows(&context, &rows, err));
    *out = rows > 0;
    return true;
}
