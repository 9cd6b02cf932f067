/* check.c: the command that finds the mistakes in jobs without reading rows. */
#include <stdio.h>

#include "base/log.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/loading.h"
#include "daemon/describe/sandbox.h"
#include "daemon/schedule/schedule_check.h"
#include "values/instant.h"

static const Flag flags[] = {
    PARAM_FLAG,
    {"offline", 0, NULL, "Do not look whether the tables and output directories are there."},
    JSON_FLAG,
    {0},
};

typedef struct Checked {
    const char *path;
    JobFile file;
    JobFacts facts;
    Names next_runs;
    Error *error; /* NULL if it passed. */
} Checked;

typedef ARRAY(Checked) CheckedJobs;

static void record_failure(Checked *checked, const Error *error, Arena *arena)
{
    checked->error = ARENA_NEW(arena, Error);
    *checked->error = *error;
    if (!error->path[0])
        error_set_place(checked->error, (Location){checked->path});
}

static bool check_schedule(const Loaded *loaded, Checked *checked, JobCheck *check, Arena *arena,
                           Error *err)
{
    const JobFile *file = &checked->file;
    Timetable timetable;
    const char *params;
    TRY(timetable_init(&file->scheduling.schedule, file->job.timezone, &timetable, err));
    TRY(schedule_default_params(file, arena, &params, err));
    schedule_offer_slots(&timetable, arena, check);
    for (size_t i = 0; i < check->slot_count; i++)
        ARRAY_PUSH(arena, &checked->next_runs,
                   arena_strdup(arena, instant_text(check->slots_ms[i], timetable.zone).text));
    return schedule_check(file, &loaded->settings, &loaded->site, arena, err);
}

static bool check_job(Invocation *invocation, Loaded *loaded, Checked *checked, Error *err)
{
    Names assignments = flag_values(invocation, "param");
    JobCheck check = {.assignments = &assignments, .offline = flag_given(invocation, "offline")};
    TRY(job_file_load(&loaded->texts, &loaded->settings, checked->path, &checked->file, err));
    TRY(check_schedule(loaded, checked, &check, invocation->arena, err));
    return job_check(&checked->file.job, &loaded->site, &check, invocation->arena, &checked->facts,
                     err);
}

static bool check_against(const Checked *earlier, const Checked *later, Error *err)
{
    const Job *a = &earlier->file.job, *b = &later->file.job;
    if (strcmp(a->name, b->name) == 0)
        return fail(err, ERROR_USAGE, "\"%s\" is also a job named \"%s\"", a->path, a->name);
    return job_check_pair(a, &earlier->facts, b, &later->facts, err);
}

static bool find_jobs(Invocation *invocation, Loaded *loaded, CheckedJobs *jobs, Error *err)
{
    Names paths = {0};
    if (!invocation->operands.count && !loaded->settings.path) {
        fail(err, ERROR_USAGE, "there is nothing to check");
        return error_hint(err, "Name a job's YAML file, or give the settings file with --config.");
    }
    TRY(invocation->operands.count ||
        job_files_list(&loaded->texts, &loaded->settings, &paths, err));
    for (size_t i = 0; i < invocation->operands.count; i++) {
        const char *path;
        TRY(job_file_find(invocation->arena, &loaded->settings, invocation->operands.items[i],
                          &path, err));
        ARRAY_PUSH(invocation->arena, &paths, path);
    }
    for (size_t i = 0; i < paths.count; i++)
        ARRAY_PUSH(invocation->arena, jobs, (Checked){paths.items[i]});
    return true;
}

static const char *mode_name(FeedMode mode)
{
    return mode == FEED_OVERWRITE || mode == FEED_TABLE_OVERWRITE ? "overwrite" : "add";
}

static json_t *describe(const Checked *checked, Arena *arena)
{
    const JobFacts *facts = &checked->facts;
    json_t *columns = json_array();
    for (size_t i = 0; i < facts->columns.count; i++)
        json_array_append_new(columns, json_pack("{s:o,s:o}", "name",
                                                 json_of_text(facts->columns.items[i].key), "type",
                                                 json_of_str(facts->columns.items[i].value)));
    return json_pack("{s:o,s:o,s:b,s:o,s:o,s:s?,s:o,s:o,s:o}", "job",
                     json_of_text(job_file_name(arena, checked->path)), "path",
                     json_of_text(checked->path), "ok", !checked->error, "directory",
                     json_of_text(facts->directory), "file", json_of_text(facts->file), "mode",
                     facts->directory ? mode_name(facts->mode) : NULL, "columns", columns,
                     "next_runs", describe_names(&checked->next_runs), "error",
                     describe_failure(checked->error));
}

static void print_passed(const Checked *checked)
{
    const JobFacts *facts = &checked->facts;
    printf("%s: ok, %zu column%s", checked->file.job.name, facts->columns.count,
           facts->columns.count == 1 ? "" : "s");
    if (facts->directory)
        printf(" to %s/%s (%s)", facts->directory, facts->file, mode_name(facts->mode));
    for (size_t i = 0; i < checked->next_runs.count; i++)
        printf("%s %s", i ? "" : "\n  next runs:", checked->next_runs.items[i]);
    putchar('\n');
}

static Names writable_folders(const CheckedJobs *jobs, Arena *arena)
{
    Names folders = {0};
    for (size_t i = 0; i < jobs->count; i++)
        sandbox_add_job(&folders, &jobs->items[i].facts, arena);
    return sandbox_outermost(&folders, arena);
}

static void report(Invocation *invocation, const CheckedJobs *jobs)
{
    json_t *list = flag_given(invocation, "json") ? json_array() : NULL;
    for (size_t i = 0; i < jobs->count; i++) {
        const Checked *checked = &jobs->items[i];
        if (list)
            json_array_append_new(list, describe(checked, invocation->arena));
        else if (!checked->error)
            print_passed(checked);
        if (checked->error) {
            fflush(stdout);
            log_error(checked->error);
            invocation->exit_status =
                MAX(invocation->exit_status, error_exit_status(checked->error));
        }
    }
    Names folders = writable_folders(jobs, invocation->arena);
    SCOPED_BUFFER drop_in = {0};
    sandbox_append_drop_in(&folders, &drop_in);
    if (list)
        print_report(json_pack("{s:b,s:o,s:o}", "ok", !invocation->exit_status, "jobs", list,
                               "read_write_paths", describe_names(&folders)));
    else if (drop_in.size)
        printf("\n%s", buffer_cstr(&drop_in));
}

static bool check_definitions(const Site *site, Error *err)
{
    OWNED(Catalog) catalog = NULL;
    Runtime runtime;
    runtime_init(&runtime);
    return site_catalog(site, &runtime, &catalog, err);
}

static bool run(Invocation *invocation, Error *err)
{
    Loaded loaded;
    CheckedJobs jobs = {0};
    TRY(load_site(invocation, &loaded, err) && check_definitions(&loaded.site, err));
    TRY(find_jobs(invocation, &loaded, &jobs, err));
    for (size_t i = 0; i < jobs.count; i++) {
        Checked *checked = &jobs.items[i];
        Error problem = {0};
        bool ok = check_job(invocation, &loaded, checked, &problem);
        for (size_t earlier = 0; ok && earlier < i; earlier++)
            ok =
                jobs.items[earlier].error || check_against(&jobs.items[earlier], checked, &problem);
        if (!ok)
            record_failure(checked, &problem, invocation->arena);
    }
    report(invocation, &jobs);
    return true;
}

const Command check_command = {
    "check",
    "[JOB...]",
    0,
    SIZE_MAX,
    "Find the mistakes in jobs, or in all of the jobs folder, without reading rows.",
    flags,
    run,
};
