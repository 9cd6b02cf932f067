/* region.h: growable memory straight from the kernel, for what counts against a job's `memory`.
 * Unlike the heap it goes back to the system when freed, and its large part uses huge pages, which
 * make filling it and probing it at random several times cheaper. A zeroed Region is empty. */
#pragma once

#include "base/runtime.h"

typedef struct Region {
    char *data;            /* New bytes are zero. STR_SLACK past the capacity may be used. */
    size_t size, capacity; /* Capacity that was never touched costs nothing. */
} Region;

void region_free(Region *region);
#define SCOPED_REGION __attribute__((cleanup(region_free))) Region

/* May move the data, of which only the first `size` bytes are sure to be kept. */
void region_grow(Region *region, size_t extra);

/* For one that is read before it is written, which would fault each page twice. */
void region_populate(const Region *region);

/* Makes room for `extra` more bytes and returns where they go. The caller adds to `size`. */
static inline void *region_reserve(Region *region, size_t extra)
{
    if (UNLIKELY(!region->data || region->capacity - region->size < extra))
        region_grow(region, extra);
    return region->data + region->size;
}

static inline void *region_extend(Region *region, size_t extra)
{
    void *added = region_reserve(region, extra);
    region->size += extra;
    return added;
}

/* What an operator may fill of its `share`, leaving room for the program and its workers. */
size_t memory_budget(const Runtime *runtime, uint64_t share);
