/* instant.h: instants as milliseconds since 1970, the form in which the ledger, the schedule, Kafka
 * and HBase keep them. */
#pragma once

#include "base/value.h"

#define NEVER INT64_MAX

static inline int64_t instant_of(Int128 timestamp)
{
    return timestamp_seconds(timestamp) * 1000 + timestamp_nanos(timestamp) / 1000000;
}

int64_t instant_now(void);

/* "2027-07-01T02:30:00+01:00", with milliseconds if there are any, and "Z" for no offset. A NULL
 * zone is UTC. */
typedef struct InstantText {
    char text[48];
} InstantText;
InstantText instant_text(int64_t instant_ms, const TimeZone *zone);

/* "2027-01-31", "2027-01-31 02:30" or ISO 8601, in `zone` unless it names its own. */
MUST_USE bool instant_read(Str text, const TimeZone *zone, int64_t *instant_ms);
