/* timetable.h: the instants at which a schedule's slots fall, in milliseconds since 1970.
 *
 * A cron time, or a multiple of an interval longer than an hour, is a time on the zone's clocks: if
 * they skip it, it falls at the change, and if they repeat it, only the first counts. A shorter
 * interval keeps its pace through a change. */
#pragma once

#include "config/scheduling.h"
#include "values/instant.h"
#include "values/zone.h"

typedef struct Timetable {
    const char *cron_text; /* NULL for an interval, or for no schedule. */
    Cron cron;
    int64_t every_ms;
    const TimeZone *zone;
    Holidays holidays;
} Timetable;

/* Borrows the schedule's text and holidays. `zone` is a job's `timezone`, and may be NULL. */
MUST_USE bool timetable_init(const Schedule *schedule, const char *zone, Timetable *out,
                             Error *err);

static inline bool timetable_has_slots(const Timetable *timetable)
{
    return timetable->cron_text || timetable->every_ms;
}

/* The first slot after `instant_ms`, be it on a holiday or not; NEVER with no schedule. */
int64_t timetable_next(const Timetable *timetable, int64_t instant_ms);
bool timetable_is_holiday(const Timetable *timetable, int64_t slot_ms);
/* The first slot after `instant_ms` that is not on a holiday; NEVER if there is none for years. */
int64_t timetable_next_run(const Timetable *timetable, int64_t instant_ms);
/* The last millisecond of the zone's day that holds `instant_ms`. */
int64_t timetable_end_of_day(const Timetable *timetable, int64_t instant_ms);
