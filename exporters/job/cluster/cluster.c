#include "job/cluster/cluster.h"

#include <inttypes.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/path.h"
#include "hiveql/parser.h"
#include "job/cluster/dialect.h"
#include "storage/storage.h"
#include "values/zone.h"

#define STAGED_TABLE "hivefeed_staged"

struct ClusterRun {
    Arena *arena; /* Holds this too. */
    const Site *site;
    const Runtime *runtime;
    RemoteScript script;
    const char *folder;
    Staging staging;
    Beeline *beeline;
    Storage *storage; /* Set once the cluster may have made the folder. */
};

DEFINE_OWNED(ClusterRun, cluster_free)

bool cluster_validate(const Job *job, Error *err)
{
    if (job->engine != ENGINE_CLUSTER || !job->incremental.table)
        return true;
    fail_at(err, ERROR_USAGE, job_place(job, "incremental"), "a cluster job cannot be incremental");
    return error_hint(err, "Filter on run.date or run.slot, or use `engine: local`.");
}

static bool check_site(const Job *job, const Site *site, Error *err)
{
    if (site->cluster.command.count && site->cluster.staging)
        return beeline_check_command(&site->cluster.command, err);
    fail_at(err, ERROR_USAGE, job_place(job, "engine"), "the settings name no cluster");
    return error_hint(
        err, "Add to hivefeed.yaml: cluster: {command: [beeline, -u, \"jdbc:hive2://HOST:10000\"], "
             "staging: \"hdfs:///tmp/hivefeed\"}");
}

/* Every folder of the job starts with it. */
static const char *prefix_of(const Job *job, const Site *site, Arena *arena)
{
    const char *owner = path_join(arena, site->state, job->name);
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    uint64_t identity = XXH64(owner, strlen(owner), XXH64(host, strlen(host), 0));
    return arena_printf(arena, "hivefeed-%016" PRIx64 "-", identity);
}

static void name_folder(ClusterRun *self, const Job *job)
{
    Arena *arena = self->arena;
    const char *name = arena_printf(arena, "%s%08x%08x", prefix_of(job, self->site, arena),
                                    arc4random(), arc4random());
    self->folder = path_join(arena, self->site->cluster.staging, name);
    /* To the cluster a bare path would be on its default file system. */
    const char *url =
        arena_printf(arena, "%s%s", self->folder[0] == '/' ? "file://" : "", self->folder);
    self->staging.folder = remote_literal_of(str_of(url), arena);
}

bool cluster_open(const Job *job, const Site *site, Session *session, const QueryContext *context,
                  ClusterRun **out, Error *err)
{
    Arena *arena = arena_new();
    OWNED(ClusterRun) self = ARENA_NEW(arena, ClusterRun);
    *self = (ClusterRun){.arena = arena, .site = site, .runtime = context->runtime};
    StatementTexts statements;
    TRY(check_site(job, site, err));
    TRY(session_expand(session, str_of(job->query.text), job->query.where, &statements, err));
    TRY(remote_script_of(&statements, context, arena, &self->script, err));
    name_folder(self, job);
    *out = TAKE(self);
    return true;
}

bool cluster_can_describe(const ClusterRun *self)
{
    return !self->script.changes_things;
}

static bool run_at(ClusterRun *self, const char *statement, Location where, Error *err)
{
    return beeline_run(self->beeline, statement, self->arena, NULL, err) || error_place(err, where);
}

static bool open_storage(ClusterRun *self, Error *err)
{
    return storage_open(self->folder, &self->site->hadoop, &self->storage, err);
}

bool cluster_describe(ClusterRun *self, Error *err)
{
    const RemoteScript *script = &self->script;
    if (self->runtime->dry_run && script->changes_things)
        return fail_at(err, ERROR_USAGE, script->where,
                       "a dry run cannot try this script, whose earlier statements change things "
                       "on the cluster");
    const Dialect *dialect;
    TRY(open_storage(self, err) &&
        beeline_start(&self->site->cluster.command, &self->beeline, err));
    TRY(dialect_detect(self->beeline, self->arena, &dialect, err));
    const TimeZone *zone = self->runtime->zone;
    TRY(run_at(self,
               arena_printf(self->arena, "SET %s=%s", dialect->zone_setting,
                            zone ? zone_name(zone) : "UTC"),
               script->where, err));
    for (size_t i = 0; i < script->before.count; i++)
        TRY(run_at(self, script->before.items[i].text, script->before.items[i].where, err));
    for (const char *const *setting = dialect->settings; *setting; setting++)
        TRY(run_at(self, *setting, script->where, err));
    return dialect->plan(self->beeline, script, path_name(self->folder), self->arena,
                         &self->staging, err) ||
           error_place(err, script->where);
}

Passage cluster_local_script(ClusterRun *self)
{
    const Schema *columns = &self->staging.columns;
    SCOPED_BUFFER text = {0};
    SCOPED_BUFFER list = {0};
    buffer_append_cstr(&text, self->script.local_settings);
    for (size_t i = 0; i < columns->count; i++) {
        buffer_printf(&text, "%s`_col%zu` ", i ? ", " : "CREATE TEMPORARY TABLE " STAGED_TABLE " (",
                      i);
        type_append_name(columns->items[i].type, &text);
        buffer_printf(&list, "%s`_col%zu` AS ", i ? ", " : "", i);
        hiveql_append_name(&list, columns->items[i].name);
    }
    if (columns->count)
        buffer_printf(&text,
                      ") %s LOCATION %s TBLPROPERTIES ('hivefeed.keep.bom'='true'); "
                      "%s SELECT %s FROM " STAGED_TABLE,
                      self->staging.row_format, self->staging.folder, self->script.target,
                      buffer_cstr(&list));
    else
        buffer_printf(&text, "%s SELECT NULL", self->script.target);
    return (Passage){.text = arena_cstr(self->arena, buffer_str(&text)),
                     .where = self->script.where};
}

/* The folder is the cluster's to create. If we made it, a cluster that wrote somewhere else would
 * leave us an empty feed in place of an error. */
bool cluster_fill(ClusterRun *self, Error *err)
{
    TRY(run_at(self, self->staging.insert, self->script.where, err));
    beeline_free(TAKE(self->beeline));
    FileInfo info;
    TRY(storage_stat(self->storage, self->folder, &info, err));
    if (info.kind == FILE_DIRECTORY)
        return true;
    fail(err, ERROR_REFUSED, "the cluster's result is not at \"%s\"", self->folder);
    return error_hint(
        err, "cluster.staging must be a folder that both the cluster and this machine can reach.");
}

void cluster_free(ClusterRun *self)
{
    Error err;
    beeline_free(self->beeline);
    if (self->storage && !storage_remove_tree(self->storage, self->folder, &err))
        log_error_as_warning(&err);
    storage_free(self->storage);
    arena_free(self->arena);
}

static bool remove_leftovers(const Job *job, const Site *site, Error *err)
{
    OWNED(Arena) arena = arena_new();
    OWNED(Storage) storage = NULL;
    const char *parent = site->cluster.staging;
    Str prefix = str_of(prefix_of(job, site, arena));
    FileList entries;
    TRY(storage_open(parent, &site->hadoop, &storage, err));
    TRY(storage_list_if_there(storage, parent, arena, &entries, err));
    for (size_t i = 0; i < entries.count; i++)
        if (str_starts_with(str_of(entries.items[i].name), prefix))
            TRY(storage_remove_tree(storage, path_join(arena, parent, entries.items[i].name), err));
    return true;
}

void cluster_remove_leftovers(const Job *job, const Site *site)
{
    Error problem;
    if (job->engine == ENGINE_CLUSTER && site->cluster.staging &&
        !remove_leftovers(job, site, &problem))
        log_error_as_warning(&problem);
}
