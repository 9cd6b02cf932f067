/* map_keys.h: a stored map may repeat a key or have a NULL one, and a MAP value may not. */
#pragma once

#include "base/error.h"
#include "base/value.h"

typedef enum MapRepair {
    MAP_REFUSE, /* Fail, unless the entries that go repeat what stays. */
    MAP_FIRST_WINS,
    MAP_LAST_WINS,
} MapRepair;

/* Takes such entries out of `items`, which are key, value, key, value... `stored` is for messages.
 */
MUST_USE bool map_keys_settle(const Type *map, Str stored, MapRepair repair, Value *items,
                              size_t *count, Arena *arena, Error *err);
