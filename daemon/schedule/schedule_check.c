#include "daemon/schedule/schedule_check.h"

#include "daemon/worker/inputs.h"
#include "values/instant.h"

#define SLOTS_OFFERED 5
#define SLOTS_COMPARED 400

typedef struct Search {
    const JobFile *start;
    const Settings *settings;
    Arena *arena;
    Properties seen; /* Names of jobs. */
} Search;

bool schedule_default_params(const JobFile *file, Arena *arena, const char **out, Error *err)
{
    const Scheduling *keys = &file->scheduling;
    *out = NULL;
    if ((!keys->schedule.cron && !keys->schedule.every_ms && !keys->after.count) ||
        job_params_encode(&file->job, &(Names){0}, arena, out, err))
        return true;
    error_set_place(err, job_place(&file->job, "params"));
    return error_hint(err, "A job that the daemon starts by itself needs a default for each "
                           "parameter.");
}

static bool compare_slots(const JobFile *file, const JobFile *other, Error *err)
{
    Timetable ours, theirs;
    TRY(timetable_init(&file->scheduling.schedule, file->job.timezone, &ours, err));
    TRY(timetable_init(&other->scheduling.schedule, other->job.timezone, &theirs, err));
    if (!timetable_has_slots(&ours) || !timetable_has_slots(&theirs))
        return true;
    int64_t slot_ms = instant_now();
    for (int i = 0; i < SLOTS_COMPARED; i++) {
        slot_ms = timetable_next(&ours, slot_ms);
        if (timetable_next(&theirs, slot_ms - 1) != slot_ms) {
            fail(err, ERROR_USAGE, "job \"%s\" has no slot at %s for this job to follow",
                 other->job.name, instant_text(slot_ms, ours.zone).text);
            return error_hint(err, "Give this job slots that the other has too, or no schedule.");
        }
    }
    return true;
}

/* Another job's own mistakes are reported for that job, so one that does not load ends the path. */
static bool follow(Search *search, const JobFile *file, Error *err)
{
    const Names *after = &file->scheduling.after;
    bool is_start = file == search->start;
    for (size_t i = 0; i < after->count; i++) {
        const char *name = after->items[i], *path = NULL;
        JobFile *other = ARENA_NEW(search->arena, JobFile);
        if (strcmp(name, search->start->job.name) == 0)
            return fail(err, ERROR_USAGE, "job \"%s\" would wait for itself, by way of job \"%s\"",
                        name, file->job.name);
        if (!is_start && properties_find(&search->seen, name))
            continue;
        properties_set(&search->seen, search->arena, name, "");
        bool found = job_file_find(search->arena, search->settings, name, &path, err);
        if (found && strcmp(job_file_name(search->arena, path), name) != 0)
            found =
                fail(err, ERROR_USAGE, "\"after\" takes jobs' names, not the path \"%s\"", name);
        TRY(found || !is_start);
        if (found &&
            job_file_load(&(Texts){.arena = search->arena}, search->settings, path, other, err))
            TRY((!is_start || compare_slots(file, other, err)) && follow(search, other, err));
    }
    return true;
}

bool schedule_check(const JobFile *file, const Settings *settings, const Site *site, Arena *arena,
                    Error *err)
{
    Search search = {file, settings, arena};
    TRY(inputs_check(file, site, arena, err));
    return follow(&search, file, err) || error_place(err, job_place(&file->job, "after"));
}

void schedule_offer_slots(const Timetable *timetable, Arena *arena, JobCheck *check)
{
    int64_t *slots = ARENA_ARRAY(arena, int64_t, SLOTS_OFFERED), slot_ms = instant_now();
    check->slots_ms = slots;
    check->slot_count = 0;
    while (check->slot_count < SLOTS_OFFERED &&
           (slot_ms = timetable_next_run(timetable, slot_ms)) != NEVER)
        slots[check->slot_count++] = slot_ms;
}
