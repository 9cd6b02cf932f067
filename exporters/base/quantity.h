/* quantity.h: numbers with units, such as 1.5GiB and 90s. */
#pragma once

#include "base/str.h"

typedef struct Unit {
    const char *name;
    uint64_t factor;
} Unit;

/* Each ends with a zeroed one. Time is in milliseconds, and size in bytes. */
extern const Unit time_units[], size_units[], no_units[];

/* Takes a number and its unit off the front of *text. What is left of a fraction is cut. */
MUST_USE bool quantity_take(Str *text, const Unit *units, uint64_t *out);
