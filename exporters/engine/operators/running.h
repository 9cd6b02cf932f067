/* running.h: one aggregate call over one group of rows, for a window's frame or a feed's trailer.
 */
#pragma once

#include "engine/operators/functions/aggregate.h"
#include "engine/operators/key_table.h"

typedef struct Running {
    const SetCall *call;
    Arena *arena;
    char *state;
    KeyTable seen; /* For DISTINCT. */
} Running;

Running running_new(const SetCall *call);
void running_free(Running *running);
void running_reset(Running *running);

/* `args` are from aggregate_arguments(). */
void running_add(Running *running, const Vector *args, size_t first, size_t count, Arena *scratch);

MUST_USE bool running_check_room(const Running *running, const Runtime *runtime, Error *err);
/* As running_add(), for a bare state, whatever it has seen before. */
void state_add(const SetCall *call, char *state, const Vector *args, size_t first, size_t count,
               Arena *arena);
