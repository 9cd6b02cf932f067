/* check.c: finds a job's mistakes without reading a row. */
#include <errno.h>
#include <grp.h>
#include <unistd.h>

#include <inttypes.h>

#include "base/path.h"
#include "feed/folders.h"
#include "feed/template.h"
#include "job/handover.h"
#include "job/incremental.h"
#include "job/output.h"
#include "job/params.h"
#include "values/instant.h"

#define HOUR_MS 3600000
#define DAY_MS (24 * HOUR_MS)

bool job_validate(const Job *job, Error *err)
{
    const TimeZone *zone;
    if (job->checks.min_rows > job->checks.max_rows)
        return fail_at(err, ERROR_USAGE, job_place(job, "checks.min_rows"),
                       "\"min_rows\" is more than \"max_rows\"");
    return job_zone(job, &zone, err) && params_validate(job, err) && output_validate(job, err) &&
           cluster_validate(job, err) && handover_validate(job, err);
}

/* The path of the first file of a run for this slot. */
static bool path_for(JobContext *context, int64_t slot_ms, int64_t number, const char **directory,
                     const char **file, Error *err)
{
    OWNED(Feed) feed = NULL;
    Run *run = &context->attempt.run;
    run->slot_ms = slot_ms;
    run->id = run->sequence = number;
    TRY(context_name_run(context, err) && output_resolve(context, err));
    *directory = context->spec.directory;
    if (!context->lacks_columns)
        return context_open_feed(context, NULL, &feed, err) &&
               feed_example_name(feed, context->arena, file, err);
    /* A name that uses the rows cannot be told without the columns, and is taken to differ. */
    Error unknown;
    if (!template_expand(context->spec.file, &context->names, context->arena, file, &unknown))
        *file =
            arena_printf(context->arena, "%s (run %" PRId64 ")", context->spec.file.text, number);
    return true;
}

static bool same_names(const JobContext *context, int64_t a_ms, int64_t b_ms, const char *path,
                       Error *err)
{
    fail_at(err, ERROR_USAGE, context->spec.file.where, "different runs would both write \"%s\"",
            path);
    if (a_ms)
        error_set_detail(err, "The slots %s and %s give the same name.",
                         instant_text(a_ms, NULL).text, instant_text(b_ms, NULL).text);
    return error_hint(err, "Put {run.sequence} or a finer pattern of {run.slot} in the name%s.",
                      context->job->incremental.table ? "" : ", or set \"mode: overwrite\"");
}

static bool check_slots_differ(JobContext *context, const JobCheck *check, Error *err)
{
    Names paths = {0};
    for (size_t i = 0; i < check->slot_count; i++) {
        const char *directory, *file;
        TRY(path_for(context, check->slots_ms[i], (int64_t)i + 1, &directory, &file, err));
        const char *path = path_join(context->arena, directory, file);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(paths.items[earlier], path) == 0)
                return same_names(context, check->slots_ms[earlier], check->slots_ms[i], path, err);
        ARRAY_PUSH(context->arena, &paths, path);
    }
    return true;
}

static bool check_names(JobContext *context, const JobCheck *check, JobFacts *facts, Error *err)
{
    /* Far enough for every field of a date and a time to differ. */
    const int64_t later = (365LL + 40) * DAY_MS + 13 * HOUR_MS + 61001;
    int64_t slot_ms = context->attempt.run.slot_ms;
    const char *directory, *file;
    TRY(path_for(context, slot_ms + later, 2, &directory, &file, err));
    TRY(path_for(context, slot_ms, 1, &facts->directory, &facts->file, err));
    facts->mode = context->spec.mode;
    bool is_one_directory = strcmp(directory, facts->directory) == 0;
    facts->latest_slot_only = facts->mode == FEED_OVERWRITE && is_one_directory;
    if (facts->mode != FEED_ADD)
        return true;
    /* A name may also differ by the parameters, or by the rows. */
    bool may_differ = !check->slot_count && !context->job->incremental.table &&
                      (context->job->params.count || context->spec.split.by.count);
    if (is_one_directory && strcmp(file, facts->file) == 0 && !may_differ)
        return same_names(context, 0, 0, path_join(context->arena, directory, file), err);
    return check_slots_differ(context, check, err) &&
           path_for(context, slot_ms, 1, &directory, &file, err);
}

static bool check_writable(const char *folder, Arena *arena, Error *err)
{
    const char *nearest = folder;
    while (access(nearest, F_OK) != 0 && errno == ENOENT)
        nearest = path_parent(arena, nearest);
    return access(path_join(arena, nearest, "."), W_OK | X_OK) == 0 ||
           fail_errno(err, "cannot write to directory \"%s\"", folder);
}

static bool check_destination(JobContext *context, Feed *feed, const JobFacts *facts,
                              bool knows_params, Error *err)
{
    const char *group = context->spec.access.group;
    int64_t number;
    for (size_t i = 0; i < facts->writable.count; i++)
        TRY(check_writable(facts->writable.items[i], context->arena, err));
    if (group && facts->writable.count && !str_to_int64(str_of(group), &number) && !getgrnam(group))
        return fail_at(err, ERROR_USAGE, job_place(context->job, "output.group"),
                       "there is no group \"%s\"", group);
    return !knows_params || feed_look_ahead(feed, false, err);
}

static bool probe(JobContext *context, const TableDef *table, Error *err)
{
    const TableOps *driver;
    TRY(table_driver(table, &driver, err));
    return !driver->probe || driver->probe(table, &context->runtime, err);
}

static bool probe_tables(JobContext *context, Error *err)
{
    const QueryFacts *facts = query_facts(context->final.query);
    for (size_t i = 0; i < facts->tables.count; i++)
        TRY(probe(context, facts->tables.items[i].table, err));
    return context->has_feed || probe(context, context->final.table, err);
}

static bool check_feed(JobContext *context, const JobCheck *check, bool knows_params,
                       JobFacts *facts, Error *err)
{
    OWNED(Feed) feed = NULL;
    TRY(check_names(context, check, facts, err));
    const char *folders[] = {context->fixed_directory, context->spec.staging};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (folders[i] && folders[i][0] == '/')
            ARRAY_PUSH(context->arena, &facts->writable, arena_strdup(context->arena, folders[i]));
    facts->one_mount = facts->writable.count == COUNT_OF(folders);
    TRY(handover_check(context, check->offline, facts, err));
    facts->directory = arena_strdup(context->arena, facts->directory);
    facts->identity = directory_identity(context->arena, facts->directory);
    if (context->lacks_columns)
        return true;
    TRY(context_open_feed(context, NULL, &feed, err) && feed_check_columns(feed, err));
    return check->offline || check_destination(context, feed, facts, knows_params, err);
}

static void describe_columns(const JobContext *context, JobFacts *facts)
{
    const Schema *schema = query_schema(context->final.query);
    for (size_t i = 0; i < schema->count; i++) {
        SCOPED_BUFFER type = {0};
        type_append_name(schema->items[i].type, &type);
        ARRAY_PUSH(context->arena, &facts->columns,
                   (Property){arena_strdup(context->arena, schema->items[i].name),
                              str_of(arena_cstr(context->arena, buffer_str(&type)))});
    }
}

bool job_check(const Job *job, const Site *site, const JobCheck *check, Arena *arena,
               JobFacts *facts, Error *err)
{
    Names assignments = {0};
    for (size_t i = 0; check->assignments && i < check->assignments->count; i++)
        ARRAY_PUSH(arena, &assignments, check->assignments->items[i]);
    size_t given = assignments.count;
    /* The same slot for all the jobs that are checked together, so that their names compare. */
    Run run = {.slot_ms = instant_now() / HOUR_MS * HOUR_MS, .cause = "run", .sequence = 1};
    SCOPED_CONTEXT context = {0};
    Increment increment;
    *facts = (JobFacts){0};
    TRY(params_make_up(job, &assignments, arena, err));
    TRY(job_params_encode(job, &assignments, arena, &run.params, err));
    bool knows_params = assignments.count == given;
    TRY(context_init(&context, job, site, &run, true, arena, err));
    TRY(check->offline || attempt_open(&context.attempt, site->state, err));
    context.is_check = true;
    context.spares_cluster = check->offline || !knows_params;
    TRY(context_prepare(&context, err));
    if (!context.lacks_columns)
        describe_columns(&context, facts);
    TRY(!job->incremental.table || increment_bind(&context, &increment, err));
    TRY(!context.has_feed || check_feed(&context, check, knows_params, facts, err));
    /* A made-up value in a LOCATION leads nowhere. */
    if (check->offline || context.cluster || (!knows_params && strstr(job->query.text, "${")))
        return true;
    TRY(probe_tables(&context, err));
    return !job->incremental.table || !knows_params || increment_begin(&context, &increment, err);
}

static bool overwrites(const JobFacts *facts, const JobFacts *other)
{
    return facts->mode == FEED_OVERWRITE && path_is_within(other->identity, facts->identity);
}

bool job_check_pair(const Job *a, const JobFacts *a_facts, const Job *b, const JobFacts *b_facts,
                    Error *err)
{
    if (!a_facts->directory || !b_facts->directory)
        return true;
    bool a_overwrites = overwrites(a_facts, b_facts);
    if (a_overwrites || overwrites(b_facts, a_facts)) {
        fail_at(err, ERROR_USAGE, job_place(b, "output.directory"),
                "job \"%s\" overwrites directory \"%s\", where job \"%s\" also writes",
                (a_overwrites ? a : b)->name, (a_overwrites ? a_facts : b_facts)->directory,
                (a_overwrites ? b : a)->name);
        return error_hint(err, "Give each job a directory of its own.");
    }
    if (a_facts->mode != FEED_ADD || b_facts->mode != FEED_ADD ||
        strcmp(a_facts->identity, b_facts->identity) != 0 ||
        strcmp(a_facts->file, b_facts->file) != 0)
        return true;
    fail_at(err, ERROR_USAGE, job_place(b, "output.file"),
            "jobs \"%s\" and \"%s\" would both write \"%s/%s\"", a->name, b->name,
            b_facts->directory, b_facts->file);
    return error_hint(err, "Give each job a file name of its own.");
}
