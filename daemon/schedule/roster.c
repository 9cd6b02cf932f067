#include "daemon/schedule/roster.h"

#include <malloc.h>

#include "base/log.h"
#include "base/suggest.h"
#include "daemon/schedule/schedule_check.h"

#define MEMORY_HEADROOM (256 * MIB) /* For chunks in flight, codecs and client libraries. */

typedef struct SiteCopy {
    const char *original;
    Str copy;
} SiteCopy;

typedef struct Loading {
    Roster *roster;
    const Roster *previous; /* Or NULL. */
    Arena *scratch;
    Site site;
    ARRAY(SiteCopy) site_copies;
    bool server_is_down; /* One check has waited for it in vain, so the rest do not ask. */
} Loading;

static const char *copy_text(Arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : NULL;
}

static Str pack(const Texts *texts, Arena *arena)
{
    SCOPED_BUFFER packed = {0};
    texts_pack(texts, &packed);
    return arena_copy(arena, buffer_str(&packed));
}

/* Many jobs share a version of the site, and must still do so in the new roster. */
static Str keep_site_texts(Loading *loading, Str texts)
{
    Roster *roster = loading->roster;
    if (texts.data == roster->site_texts.data)
        return texts;
    for (size_t i = 0; i < loading->site_copies.count; i++)
        if (loading->site_copies.items[i].original == texts.data)
            return loading->site_copies.items[i].copy;
    Str copy = arena_copy(roster->arena, texts);
    ARRAY_PUSH(roster->arena, &loading->site_copies, (SiteCopy){texts.data, copy});
    return copy;
}

/* Adds a copy that borrows nothing. */
static void keep_job(Loading *loading, const RosterJob *from, const char *problem)
{
    Arena *arena = loading->roster->arena;
    RosterJob job = *from;
    const char **const texts[] = {&job.name, &job.path, &job.description, &job.default_params,
                                  &job.timetable.cron_text};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = copy_text(arena, *texts[i]);
    job.problem = copy_text(arena, problem);
    job.texts = arena_copy(arena, from->texts);
    job.site_texts = keep_site_texts(loading, from->site_texts);
    job.after = (Names){0};
    for (size_t i = 0; i < from->after.count; i++)
        ARRAY_PUSH(arena, &job.after, arena_strdup(arena, from->after.items[i]));
    job.timetable.holidays = (Holidays){0};
    for (size_t i = 0; i < from->timetable.holidays.count; i++)
        ARRAY_PUSH(arena, &job.timetable.holidays, from->timetable.holidays.items[i]);
    ARRAY_PUSH(arena, &loading->roster->jobs, job);
}

static HookTargets targets_of(const Hook *hook)
{
    return (HookTargets){hook->command.count > 0, hook_has_webhook(hook), hook->timeout_ms};
}

static bool read_job(Loading *loading, JobFile *file, RosterJob *job, Error *err)
{
    Texts texts = {.arena = loading->scratch};
    const Scheduling *keys = &file->scheduling;
    TRY(job_file_load(&texts, &loading->roster->settings, job->path, file, err));
    TRY(timetable_init(&keys->schedule, file->job.timezone, &job->timetable, err));
    TRY(schedule_default_params(file, loading->scratch, &job->default_params, err));
    job->is_loaded = true;
    job->texts = pack(&texts, loading->scratch);
    job->site_texts = loading->roster->site_texts;
    job->description = file->description;
    job->catch_up = keys->schedule.catch_up;
    job->after = keys->after;
    job->is_incremental = file->job.incremental.table != NULL;
    job->deadline_ms = (int64_t)keys->schedule.deadline_ms;
    job->wait_ms = (int64_t)keys->wait_for.timeout_ms;
    job->poll_ms = (int64_t)keys->wait_for.poll_ms;
    job->retries = (int64_t)keys->retries;
    job->retry_delay_ms = (int64_t)keys->retry_delay_ms;
    job->timeout_ms = keys->timeout_ms;
    job->memory_limit =
        keys->memory_limit ? keys->memory_limit : 2 * file->job.memory + MEMORY_HEADROOM;
    job->on_success = targets_of(&keys->on_success);
    job->on_failure = targets_of(&keys->on_failure);
    return true;
}

/* A server that is down is not the job's mistake: the job is taken unchecked. */
static bool check_job(Loading *loading, const JobFile *file, const RosterJob *before,
                      RosterJob *job, Error *err)
{
    TRY(schedule_check(file, &loading->roster->settings, &loading->site, loading->scratch, err));
    JobFacts facts = {0};
    if (before && before->is_checked && str_equal(before->texts, job->texts) &&
        str_equal(before->site_texts, job->site_texts)) {
        job->is_checked = true;
        facts.latest_slot_only = before->latest_slot_only;
    } else if (!loading->server_is_down) {
        JobCheck check = {.offline = true};
        schedule_offer_slots(&job->timetable, loading->scratch, &check);
        job->is_checked =
            job_check(&file->job, &loading->site, &check, loading->scratch, &facts, err);
        TRY(job->is_checked || err->kind == ERROR_TRANSIENT);
        loading->server_is_down = !job->is_checked;
    }
    job->latest_slot_only = job->is_checked && facts.latest_slot_only;
    if (job->catch_up == CATCH_UP_ALL && (job->is_incremental || job->latest_slot_only))
        job->catch_up = CATCH_UP_LATEST;
    return true;
}

/* A job that loads but fails its checks, and has no better version, is still scheduled: its runs
 * then fail in the open and raise its hook, and succeed once a missing table is there. */
static void load_job(Loading *loading, const char *name, const char *path)
{
    const RosterJob *before = loading->previous ? roster_find(loading->previous, name) : NULL;
    RosterJob job = {name, path};
    JobFile file;
    Error err;
    if (!read_job(loading, &file, &job, &err))
        job = (RosterJob){name, path};
    else if (check_job(loading, &file, before, &job, &err)) {
        keep_job(loading, &job, NULL);
        return;
    }
    bool before_is_better = before && (job.is_loaded ? before->is_checked : before->is_loaded);
    keep_job(loading, before_is_better ? before : &job, error_text(&err, loading->scratch));
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const RosterJob *)a)->name, ((const RosterJob *)b)->name);
}

static void load_jobs(Loading *loading, const Names *paths)
{
    Roster *roster = loading->roster;
    ARRAY(RosterJob) files = {0};
    for (size_t i = 0; i < paths->count; i++)
        ARRAY_PUSH(loading->scratch, &files,
                   (RosterJob){job_file_name(loading->scratch, paths->items[i]), paths->items[i]});
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, by_name);
    roster->jobs.items = ARENA_ARRAY(roster->arena, RosterJob, files.count);
    roster->jobs.capacity = files.count;
    for (size_t i = 0; i < files.count; i++) {
        ArenaMark mark = arena_mark(loading->scratch);
        const RosterJob *file = &files.items[i];
        if (i && by_name(file - 1, file) == 0)
            roster->jobs.items[roster->jobs.count - 1].problem =
                arena_printf(roster->arena, "%s: error: file \"%s\" has the same job's name",
                             file->path, file[-1].path);
        else
            load_job(loading, file->name, file->path);
        arena_release(loading->scratch, mark);
    }
}

static Roster *roster_new(void)
{
    Roster *roster = NEW(Roster);
    roster->references = 1;
    roster->arena = arena_new();
    return roster;
}

static bool check_unchanged(const char *key, const char *before, const char *now, Error *err)
{
    if (strcmp(before ? before : "", now ? now : "") == 0)
        return true;
    fail(err, ERROR_USAGE, "setting \"%s\" cannot change while the daemon runs", key);
    return error_hint(err, "Restart the daemon.");
}

static bool check_reloadable(const Settings *before, const Settings *now, Error *err)
{
    return check_unchanged("state", before->state, now->state, err) &&
           check_unchanged("socket", before->socket, now->socket, err) &&
           check_unchanged("socket_group", before->service.socket_group, now->service.socket_group,
                           err) &&
           check_unchanged("http", before->http, now->http, err);
}

static bool load(const char *settings_path, const Roster *previous, Roster **out, Error *err)
{
    OWNED(Arena) scratch = arena_new();
    OWNED(Roster) roster = roster_new();
    Loading loading = {roster, previous, scratch};
    Texts texts = {.arena = roster->arena};
    Names paths;
    TRY(settings_load(&texts, settings_path, &roster->settings, err));
    TRY(!previous || check_reloadable(&previous->settings, &roster->settings, err));
    TRY(settings_load_site(&texts, &roster->settings, &loading.site, err));
    roster->site_texts = pack(&texts, roster->arena);
    TRY(job_files_list(&(Texts){.arena = scratch}, &roster->settings, &paths, err));
    load_jobs(&loading, &paths);
    *out = TAKE(roster);
    return true;
}

bool roster_load(const char *settings_path, Roster **out, Error *err)
{
    TRY(load(settings_path, NULL, out, err));
    malloc_trim(0);
    return true;
}

static Roster *copy_with_problem(const Roster *previous, const Error *problem)
{
    Roster *roster = roster_new();
    Loading loading = {roster};
    Texts texts = {.arena = roster->arena};
    Error err;
    if (!texts_unpack(&texts, previous->site_texts, &err) ||
        !settings_load(&texts, previous->settings.path, &roster->settings, &err))
        abort(); /* These very texts have loaded before. */
    roster->site_texts = keep_site_texts(&loading, previous->site_texts);
    roster->problem = error_text(problem, roster->arena);
    for (size_t i = 0; i < previous->jobs.count; i++)
        keep_job(&loading, &previous->jobs.items[i], previous->jobs.items[i].problem);
    return roster;
}

Roster *roster_reload(const Roster *previous)
{
    Roster *roster = NULL;
    Error problem;
    if (!load(previous->settings.path, previous, &roster, &problem))
        roster = copy_with_problem(previous, &problem);
    malloc_trim(0);
    return roster;
}

Roster *roster_retain(Roster *roster)
{
    roster->references++;
    return roster;
}

void roster_release(Roster *roster)
{
    if (!roster || --roster->references)
        return;
    arena_free(roster->arena);
    free(roster);
}

const RosterJob *roster_find(const Roster *roster, const char *name)
{
    if (!roster->jobs.count)
        return NULL;
    return bsearch(&(RosterJob){name}, roster->jobs.items, roster->jobs.count, sizeof(RosterJob),
                   by_name);
}

bool roster_require(const Roster *roster, const char *name, const RosterJob **out, Error *err)
{
    if ((*out = roster_find(roster, name)))
        return true;
    Suggestion nearest = suggestion_for(str_of(name));
    for (size_t i = 0; i < roster->jobs.count; i++)
        suggestion_offer(&nearest, roster->jobs.items[i].name);
    fail(err, ERROR_USAGE, "the daemon has no job \"%s\"", str_show(str_of(name)).text);
    error_set_hint(err, "If its file is new, run \"hivefeed reload\".");
    return error_suggest(err, &nearest);
}

bool roster_open_job(const Roster *roster, const RosterJob *job, Arena *arena, JobFile *out,
                     Error *err)
{
    if (!job->is_loaded) {
        fail(err, ERROR_USAGE, "job \"%s\" is broken", job->name);
        return error_detail(err, "%s", job->problem);
    }
    Texts texts = {.arena = arena};
    Settings *settings = ARENA_NEW(arena, Settings);
    return texts_unpack(&texts, job->site_texts, err) && texts_unpack(&texts, job->texts, err) &&
           settings_load(&texts, roster->settings.path, settings, err) &&
           job_file_load(&texts, settings, job->path, out, err);
}

Names roster_problems(const Roster *roster, Arena *arena)
{
    Names problems = {0};
    if (roster->problem)
        ARRAY_PUSH(arena, &problems, roster->problem);
    for (size_t i = 0; i < roster->jobs.count; i++)
        if (roster->jobs.items[i].problem)
            ARRAY_PUSH(arena, &problems, roster->jobs.items[i].problem);
    return problems;
}
