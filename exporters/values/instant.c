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
    SCOPED_BUFFER padded = {0};
    Int128 instant;
    buffer_append(&padded, str_trim(text));
    TRY(!instant_parse(buffer_str(&padded), zone, &instant));
    *instant_ms = instant_of(instant);
    return true;
}
