/* unicode_escape.h: a backslash, a "u" and four hexadecimal digits, as in JSON, HiveQL and Java. */
#pragma once

#include "base/str.h"

#define UNICODE_ESCAPE_BYTES 6

/* The UTF-16 unit of the escape that starts `text`, or -1 if none does. */
static inline int32_t unicode_escape_unit(Str text)
{
    if (text.size < UNICODE_ESCAPE_BYTES || text.data[0] != '\\' || text.data[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (size_t at = 2; at < UNICODE_ESCAPE_BYTES; at++) {
        int digit = ascii_hex_value(text.data[at]);
        if (digit < 0)
            return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

static inline bool unicode_is_surrogate(int32_t unit)
{
    return unit >= 0xD800 && unit <= 0xDFFF;
}

/* Takes the escape that must start *text, or two that are a pair. Half a pair is given as it is. */
static inline int32_t unicode_escape_take(Str *text)
{
    int32_t unit = unicode_escape_unit(*text);
    *text = str_skip(*text, UNICODE_ESCAPE_BYTES);
    int32_t low = (unit & 0xFC00) == 0xD800 ? unicode_escape_unit(*text) : 0;
    if ((low & 0xFC00) != 0xDC00)
        return unit;
    *text = str_skip(*text, UNICODE_ESCAPE_BYTES);
    return 0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF));
}
