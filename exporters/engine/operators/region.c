#include "engine/operators/region.h"

#include <sys/mman.h>

#define SMALLEST_MAPPING (64 * KIB)
#define PROGRAM_BYTES (28 * MIB)
#define WORKER_BYTES (6 * MIB)

void region_free(Region *region)
{
    if (region->data)
        munmap(region->data, region->capacity + STR_SLACK);
    *region = (Region){0};
}

static bool has_huge_pages(size_t mapped)
{
    return mapped >= HUGE_PAGES_FROM;
}

/* Small pages would stay small if they were moved, and slow every visit to them. */
static void *move_into(Region *region, void *fresh, size_t mapped)
{
    size_t old_size = region->capacity + STR_SLACK;
    if (has_huge_pages(mapped) && !has_huge_pages(old_size)) {
        memcpy(fresh, region->data, region->size);
        munmap(region->data, old_size);
        return fresh;
    }
    /* ThreadSanitizer follows mmap() but not an address that mremap() chooses. */
    return mremap(region->data, old_size, mapped, MREMAP_MAYMOVE | MREMAP_FIXED, fresh);
}

void region_grow(Region *region, size_t extra)
{
    size_t wanted = MAX(memory_product(region->size + extra, 1), region->capacity * 2) + STR_SLACK;
    size_t unit = has_huge_pages(wanted) ? HUGE_PAGE : SMALLEST_MAPPING;
    size_t mapped = (wanted + unit - 1) / unit * unit;
    void *data = memory_map(mapped, has_huge_pages(mapped));
    if (region->data)
        data = move_into(region, data, mapped);
    if (data == MAP_FAILED)
        memory_exhausted();
    region->data = data;
    region->capacity = mapped - STR_SLACK;
}

void region_populate(const Region *region)
{
    madvise(region->data, region->size, MADV_POPULATE_WRITE);
}

size_t memory_budget(const Runtime *runtime, uint64_t share)
{
    double whole = (double)MAX(runtime->memory, 1);
    double overhead = (double)(PROGRAM_BYTES + WORKER_BYTES * runtime->threads) + whole / 16;
    double usable = (double)share * MAX(1 - overhead / whole, 0.25);
    return (size_t)MIN(usable, (double)(1024 * GIB));
}
