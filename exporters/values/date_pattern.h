/* date_pattern.h: the patterns of Java's DateTimeFormatter, such as "yyyy-MM-dd HH:mm", in American
 * English. A DatePattern is immutable, so threads share it. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

typedef struct DatePattern DatePattern;

/* A bad pattern is an ERROR_USAGE. The result lives in `arena` and borrows nothing. */
MUST_USE bool date_pattern_compile(Str text, Arena *arena, const DatePattern **out, Error *err);
/* The same in Joda's dialect, which `timestamp.formats` uses: `Y` is the ordinary year, and parsing
 * takes numbers without their leading zeros and offsets in any form. */
MUST_USE bool date_pattern_compile_joda(Str text, Arena *arena, const DatePattern **out,
                                        Error *err);

/* Whether it has `Y` but no week number, which is nearly always a slip for `y`. */
bool date_pattern_misuses_week_year(const DatePattern *pattern);

/* Prints a wall-clock time of `zone`, which only the zone letters use. */
Str date_pattern_format(const DatePattern *pattern, Int128 timestamp, const TimeZone *zone,
                        Arena *arena);
/* Prints an instant as the clocks of `zone` show it. */
Str date_pattern_format_instant(const DatePattern *pattern, Int128 instant, const TimeZone *zone,
                                Arena *arena);
/* A STRING vector from a DATE, TIMESTAMP or TIMESTAMP_TZ one, printed or not. It shares `nulls`. */
Vector date_pattern_format_vector(const DatePattern *pattern, const Vector *vector, size_t rows,
                                  const TimeZone *zone, Arena *arena);

typedef struct ParsedTime {
    Int128 local;  /* Midnight, if the text has no time of day. */
    bool has_zone; /* If so, `offset` is local time less UTC. */
    int32_t offset;
    bool adjusted; /* Java moved February 30 back, or dropped an hour that lacks AM or PM. */
} ParsedTime;

/* False unless the pattern uses up the text and gives a whole date. */
MUST_USE bool date_pattern_parse(const DatePattern *pattern, Str text, ParsedTime *out);
