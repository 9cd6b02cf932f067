/* zone.h: time zones, from the system's TZif files and never from the TZ variable. A TimeZone is
 * immutable and lasts as long as the process; any thread may call these. NULL is UTC everywhere.
 * An instant and a local time are both seconds since 1970. */
#pragma once

#include "base/error.h"
#include "base/type.h"

typedef enum ZoneNaming {
    ZONE_MODERN,      /* A region (`Asia/Tokyo`), `UTC`, `Z`, or an offset: `+09:00`, `UTC+9`. */
    ZONE_ANY,         /* Those and Java's short ids: `JST`, `PST`, `BST` (Bangladesh). */
    ZONE_JAVA_LEGACY, /* Only what java.util.TimeZone knows: regions, short ids and `GMT+9`. */
} ZoneNaming;

/* An unknown name is an ERROR_USAGE that suggests the nearest. */
MUST_USE bool zone_find(Str name, ZoneNaming naming, const TimeZone **out, Error *err);
/* The same with no message, for a loop. */
MUST_USE bool zone_lookup(Str name, ZoneNaming naming, const TimeZone **out);
const char *zone_name(const TimeZone *zone);

/* A stretch of time in which a zone's clocks do not change. */
typedef struct ZonePeriod {
    int64_t start, end; /* Instants; `end` is the next transition. INT64_MIN and _MAX for none. */
    int32_t offset;     /* Local time less UTC. */
    const char *abbreviation;
} ZonePeriod;

ZonePeriod zone_period(const TimeZone *zone, int64_t instant);

static inline int64_t zone_to_local(const TimeZone *zone, int64_t instant)
{
    return zone ? instant + zone_period(zone, instant).offset : instant;
}

typedef enum LocalKind { LOCAL_UNIQUE, LOCAL_GAP, LOCAL_OVERLAP } LocalKind;

typedef struct LocalTime {
    LocalKind kind;
    /* The instant by the offset in force before the clocks changed, and by that after. In an
     * overlap `before` is the first occurrence. Both are the same for a unique time. */
    int64_t before, after;
    int64_t transition; /* When the clocks changed; not set for a unique time. */
} LocalTime;

LocalTime zone_resolve(const TimeZone *zone, int64_t local);

/* As java.time: the first of two occurrences, and a time in a gap moves later by its length. */
static inline int64_t zone_to_instant(const TimeZone *zone, int64_t local)
{
    return zone ? zone_resolve(zone, local).before : local;
}

/* Takes `Z`, `+9`, `+09`, `+0900`, `+09:00` or `+09:00:00` off the front of *text. */
MUST_USE bool zone_take_offset(Str *text, int32_t *offset);
