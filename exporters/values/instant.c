#include "values/instant.h"

#include <stdio.h>

#include "base/runtime.h"
#include "values/calendar.h"
#include "values/time_text.h"
#include "values/zone.h"

int64_t instant_now(void)
{
    return instant_of(clock_now());
}

InstantText instant_text(int64_t instant_ms, const TimeZone *zone)
{
    int64_t instant = floor_divide(instant_ms, 1000), local = zone_to_local(zone, instant);
    int millis = (int)floor_modulo(instant_ms, 1000), offset = (int)(local - instant) / 60;
    CivilTime time = time_from_seconds(local);
    InstantText out;
    int size = snprintf(out.text, sizeof out.text, "%04d-%02d-%02dT%02d:%02d:%02d", time.date.year,
                        time.date.month, time.date.day, time.hour, time.minute, time.second);
    if (millis)
        size += snprintf(out.text + size, sizeof out.text - size, ".%03d", millis);
    if (offset)
        snprintf(out.text + size, sizeof out.text - size, "%c%02d:%02d", offset < 0 ? '-' : '+',
                 abs(offset) / 60, abs(offset) % 60);
    else
        snprintf(out.text + size, sizeof out.text - size, "Z");
    return out;
}

bool instant_read(Str text, const TimeZone *zone, int64_t *instant_ms)
{
    const size_t minutes_end = strlen("yyyy-mm-dd hh:mm");
    SCOPED_BUFFER whole = {0};
    text = str_trim(text);
    Str head = str_slice(text, 0, MIN(text.size, minutes_end)), tail = str_skip(text, head.size);
    buffer_append(&whole, head);
    if (head.size == minutes_end && head.data[minutes_end - 3] == ':' &&
        !str_starts_with(tail, STR(":")))
        buffer_append_cstr(&whole, ":00");
    buffer_append(&whole, tail);
    Int128 instant;
    TRY(!instant_parse(buffer_str(&whole), zone, &instant));
    *instant_ms = instant_of(instant);
    return true;
}
