#include "engine/operators/key_buckets.h"

#define ROWS_AT_ONCE 512

typedef uint32_t HashLanes __attribute__((vector_size(LANE_COUNT)));

/* Bit 4i is set if slot i has this hash. */
static ALWAYS_INLINE uint32_t slots_with(const Bucket *bucket, uint32_t hash)
{
    uint32_t found = 0;
#pragma GCC unroll 2
    for (size_t at = 0; at < offsetof(Bucket, entries); at += LANE_COUNT)
        found |= lanes_mask(LANES((HashLanes)lanes_load((const char *)bucket + at) == hash)) << at;
    return found & 0x1111111;
}

/* Of the first of the slots, or something meaningless if there is none. */
static ALWAYS_INLINE size_t offset_in(const Bucket *bucket, uint32_t slots)
{
    return (size_t)bucket->entries[__builtin_ctz(slots | 1U << 4 * (BUCKET_SLOTS - 1)) / 4] * 8;
}

static ALWAYS_INLINE size_t add_entry(KeyTable *table, Buckets buckets, uint32_t hash, Str key)
{
    size_t offset = table->entries.size, state_size = table->state_size;
    if (UNLIKELY(offset / 8 >= UINT32_MAX))
        memory_exhausted();
    char *entry = region_extend(&table->entries, key_table_entry_size(table, key));
    if (state_size)
        memset(entry, 0, state_size);
    memcpy(entry + state_size, &(uint32_t){(uint32_t)key.size}, sizeof(uint32_t));
    copy_loosely(entry + state_size + sizeof(uint32_t), key);
    bucket_place(buckets, hash, (uint32_t)(offset / 8));
    table->count++;
    return offset;
}

static ALWAYS_INLINE uint32_t hash_at(KeyRows rows, size_t index)
{
    return (uint32_t)(rows.hashes[rows.rows[index]] >> 32) | 1;
}

static ALWAYS_INLINE size_t find_row(KeyTable *table, Buckets buckets, KeyRows rows, size_t index,
                                     bool adding)
{
    Str key = rows.keys[rows.rows[index]];
    uint32_t hash = hash_at(rows, index);
    for (Bucket *bucket = home_of(buckets, hash);; bucket = bucket_after(buckets, bucket)) {
        for (uint32_t slots = slots_with(bucket, hash); slots; slots &= slots - 1)
            if (LIKELY(key_equal(key_table_key(table, offset_in(bucket, slots)), key)))
                return offset_in(bucket, slots);
        if (LIKELY(!bucket->overflowed))
            return adding ? add_entry(table, buckets, hash, key) : KEY_ABSENT;
    }
}

/* Gives each row the first entry at its home with its hash, and asks for that from the memory. */
static size_t guess_rows(const KeyTable *table, KeyRows rows, size_t *offsets, uint16_t *guessed)
{
    Buckets buckets = buckets_in(table->buckets);
    const char *entries = table->entries.data;
    /* Comparing keys reads whole words, and so a little past them. */
    size_t count = 0, state_size = table->state_size,
           reach = state_size + sizeof(uint32_t) + MIN(rows.keys[*rows.rows].size, CACHE_LINE) + 7;
    for (size_t i = 0; i < MIN(rows.count, PREFETCH_DISTANCE); i++)
        __builtin_prefetch(home_of(buckets, hash_at(rows, i)));
    for (size_t i = 0; i < rows.count; i++) {
        if (i + PREFETCH_DISTANCE < rows.count)
            __builtin_prefetch(home_of(buckets, hash_at(rows, i + PREFETCH_DISTANCE)));
        uint32_t hash = hash_at(rows, i);
        const Bucket *bucket = home_of(buckets, hash);
        uint32_t slots = slots_with(bucket, hash);
        size_t missed = -(size_t)(slots == 0), offset = offset_in(bucket, slots) & ~missed;
        for (size_t at = 0; at < reach; at += CACHE_LINE)
            __builtin_prefetch(entries + offset + at);
        __builtin_prefetch(entries + offset + reach);
        __builtin_prefetch(bucket + (bucket->count == BUCKET_SLOTS));
        offsets[i] = offset | missed;
        guessed[count] = (uint16_t)i;
        count += slots != 0;
    }
    return count;
}

/* Known keys and new ones get a loop each, so that neither is a surprise. */
static void find_in_memory(KeyTable *table, KeyRows rows, bool adding, size_t *offsets)
{
    uint16_t listed[ROWS_AT_ONCE];
    size_t count = guess_rows(table, rows, offsets, listed);
    for (size_t i = 0; i < count; i++) {
        size_t index = listed[i];
        if (UNLIKELY(!key_equal(key_table_key(table, offsets[index]), rows.keys[rows.rows[index]])))
            offsets[index] = KEY_ABSENT;
    }
    count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        listed[count] = (uint16_t)i;
        count += offsets[i] == KEY_ABSENT;
    }
    Buckets buckets = buckets_in(table->buckets);
    for (size_t i = 0; i < count; i++)
        offsets[listed[i]] = find_row(table, buckets, rows, listed[i], adding);
}

void SIMD_NAME(key_table_probe)(KeyTable *table, KeyRows rows, bool adding, size_t *offsets)
{
    if (table->count == 0 || table->buckets.size <= CACHED_BYTES) {
        Buckets buckets = buckets_in(table->buckets);
        for (size_t i = 0; i < rows.count; i++)
            offsets[i] = find_row(table, buckets, rows, i, adding);
        return;
    }
    for (size_t done = 0; done < rows.count; done += ROWS_AT_ONCE) {
        KeyRows some = {rows.keys, rows.hashes, rows.rows + done,
                        MIN(rows.count - done, ROWS_AT_ONCE)};
        find_in_memory(table, some, adding, offsets + done);
    }
}
