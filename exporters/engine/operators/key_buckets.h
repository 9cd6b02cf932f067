/* key_buckets.h: the inside of a KeyTable. A key's hash picks a bucket of one cache line, whose
 * slots are compared all at once. That leaves no branch to hang on what the memory brings, so the
 * misses of many keys overlap. */
#pragma once

#include "base/simd.h"
#include "engine/operators/key_table.h"

#define BUCKET_SLOTS 7
#define CACHED_BYTES (128 * KIB) /* Fewer buckets are in the cache, so prefetching only costs. */

typedef struct Bucket {
    uint32_t hashes[BUCKET_SLOTS]; /* Zero if free. They also place it: growing visits no entry. */
    uint32_t count;
    uint32_t entries[BUCKET_SLOTS]; /* Offsets, in words. */
    uint32_t overflowed;            /* Some key went on to the next bucket. */
} Bucket;

typedef struct Buckets {
    Bucket *items;
    size_t count;
} Buckets;

static inline Buckets buckets_in(Region region)
{
    return (Buckets){(Bucket *)region.data, region.size / sizeof(Bucket)};
}

static ALWAYS_INLINE Bucket *home_of(Buckets buckets, uint32_t hash)
{
    return &buckets.items[(uint64_t)hash * buckets.count >> 32];
}

static ALWAYS_INLINE Bucket *bucket_after(Buckets buckets, Bucket *bucket)
{
    return bucket + 1 == buckets.items + buckets.count ? buckets.items : bucket + 1;
}

static ALWAYS_INLINE void bucket_place(Buckets buckets, uint32_t hash, uint32_t entry)
{
    Bucket *bucket = home_of(buckets, hash);
    for (; UNLIKELY(bucket->count == BUCKET_SLOTS); bucket = bucket_after(buckets, bucket))
        bucket->overflowed = true;
    size_t slot = bucket->count++;
    bucket->hashes[slot] = hash;
    bucket->entries[slot] = entry;
}

/* key_table_find(), once the table has room. */
SIMD_DECLARE(void, key_table_probe, (KeyTable * table, KeyRows rows, bool adding, size_t *offsets));
