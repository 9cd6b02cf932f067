#include "engine/operators/region.h"

#include <sys/mman.h>

#define SMALLEST_MAPPING (64 * KIB)
#define HUGE_PAGE (2 * MIB)
/* A huge page is resident as a whole, which in a small region would be mostly waste. */
#define HUGE_PAGES_FROM (4 * MIB)
#define PROGRAM_BYTES (28 * MIB)
#define WORKER_BYTES (6 * MIB)

void region_free(Region *region)
{
    if (region->data)
        munmap(region->data, region->capacity + STR_SLACK);
    *region = (Region){0};
}

void region_grow(Region *region, size_t extra)
{
    size_t wanted = MAX(memory_product(region->size + extra, 1), region->capacity * 2) + STR_SLACK;
    size_t unit = wanted < HUGE_PAGES_FROM ? SMALLEST_MAPPING : HUGE_PAGE;
    size_t mapped = (wanted + unit - 1) / unit * unit;
    void *data = mmap(NULL, mapped, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    /* ThreadSanitizer follows mmap() but not an address that mremap() chooses. */
    if (data != MAP_FAILED && region->data)
        data = mremap(region->data, region->capacity + STR_SLACK, mapped,
                      MREMAP_MAYMOVE | MREMAP_FIXED, data);
    if (data == MAP_FAILED)
        memory_exhausted();
    if (unit == HUGE_PAGE)
        madvise(data, mapped, MADV_HUGEPAGE);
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
