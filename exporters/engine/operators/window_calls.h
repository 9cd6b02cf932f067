/* window_calls.h: computes a window's calls for consecutive rows. */
#pragma once

#include "engine/operators/functions/sweep.h"
#include "engine/operators/sorter.h"

/* What all workers share. */
typedef struct Window {
    const Plan *plan;
    const Runtime *runtime;
    Sorter *sorter;
    RowCodec *codec;
    size_t read_count;    /* The first fields are those that the calls read. */
    size_t **call_fields; /* By call, the field of each argument that is read. */
    size_t key_field;     /* Of the order key, if a frame measures it. */
} Window;

/* It belongs to one thread at a time. */
typedef struct WindowWalk WindowWalk;

WindowWalk *window_walk_new(const Window *window);
void window_walk_free(WindowWalk *walk);
DEFINE_OWNED(WindowWalk, window_walk_free)

/* Goes to the first row from `from` at which it can start, or to `end` if there is none: `from`
 * itself if no call needs history, and otherwise the start of a partition. *known is the last
 * partition whose edges the caller's walks had to seek, or empty. */
MUST_USE bool window_walk_start(WindowWalk *walk, uint64_t from, uint64_t end, RowSpan *known,
                                uint64_t *reached, Error *err);
/* Computes the next out->rows rows, into a nullable vector for each call. */
MUST_USE bool window_walk(WindowWalk *walk, Batch *out, Arena *arena, Error *err);
