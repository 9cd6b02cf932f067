/* time_text.h: dates, timestamps and intervals as text. The parsers are for text_parse.c, and take
 * text that has been trimmed. */
#pragma once

#include "values/calendar.h"
#include "values/digits.h"
#include "values/text.h"

#define TIME_TEXT_MAX 48 /* With room for what the printers scribble on. */

/* Each returns the end of what it wrote. */
static ALWAYS_INLINE char *date_print(char *out, int64_t days)
{
    CivilDate date = date_from_days(days);
    uint64_t year = integer_magnitude(date.year);
    if (UNLIKELY(date.year < 0 || date.year > 9999)) {
        *out++ = date.year < 0 ? '-' : '+';
        if (year > 9999)
            out = digits_print(out, year / 10000, digit_count(year / 10000));
        year %= 10000;
    }
    two_digits_print(two_digits_print(out, (uint32_t)year / 100), (uint32_t)year % 100);
    out[4] = out[7] = '-';
    two_digits_print(out + 5, (uint32_t)date.month);
    return two_digits_print(out + 8, (uint32_t)date.day);
}

char *timestamp_print(char *out, Int128 timestamp);
char *interval_year_month_print(char *out, int64_t months);
char *interval_day_time_print(char *out, Int128 interval);

/* Each returns NULL if it read the text. */
const TextFault *date_parse(Str text, const TextOptions *options, int64_t *out);
const TextFault *timestamp_parse(Str text, const TextOptions *options, Int128 *out);
/* A text with no zone of its own is a local time of `zone`. */
const TextFault *instant_parse(Str text, const TimeZone *zone, Int128 *out);

MUST_USE bool interval_year_month_parse(Str text, int64_t *out); /* 1-6 */
MUST_USE bool interval_day_time_parse(Str text, Int128 *out);    /* 2 03:04:05.678 */
