/* back_off.h: the wait before something is tried again. */
#pragma once

#include "base/macros.h"

#define LONGEST_BACK_OFF_MS ((uint64_t)3600 * 1000)

/* `first_ms`, doubled for each earlier wait, up to `most_ms`. A longer first wait stays as it is.
 */
static inline uint64_t back_off(uint64_t first_ms, uint64_t earlier_waits, uint64_t most_ms)
{
    return first_ms >= most_ms ? first_ms : MIN(first_ms << MIN(earlier_waits, 20), most_ms);
}
