#include "engine/operators/key_buckets.h"

#define KEYS_PER_BUCKET 4 /* At most, on average. */
#define FIRST_BUCKETS 16

void key_table_free(KeyTable *table)
{
    region_free(&table->entries);
    region_free(&table->buckets);
    table->count = 0;
}

void key_table_clear(KeyTable *table)
{
    if (table->count == 0)
        return;
    if (table->buckets.size > CACHED_BYTES) {
        key_table_free(table);
        return;
    }
    memset(table->buckets.data, 0, table->buckets.size);
    table->buckets.size = FIRST_BUCKETS * sizeof(Bucket);
    table->entries.size = table->count = 0;
}

size_t key_table_bytes(const KeyTable *table)
{
    return table->entries.size + 3 * table->buckets.size;
}

static size_t bucket_bytes_for(const KeyTable *table, size_t count)
{
    size_t bucket_count = MAX(buckets_in(table->buckets).count, FIRST_BUCKETS);
    while (bucket_count * KEYS_PER_BUCKET < count)
        bucket_count *= 2;
    return bucket_count * sizeof(Bucket);
}

size_t key_table_bytes_after(const KeyTable *table, size_t count)
{
    size_t bytes = bucket_bytes_for(table, table->count + count);
    return table->entries.size + bytes + (bytes > table->buckets.size ? table->buckets.size : 0);
}

/* Lists the slots first, since a loop for each bucket would end where no branch expects it. */
static void move_slots(const Bucket *from, Buckets to)
{
    uint32_t hashes[FIRST_BUCKETS * BUCKET_SLOTS], entries[FIRST_BUCKETS * BUCKET_SLOTS];
    size_t count = 0;
    for (const Bucket *bucket = from; bucket < from + FIRST_BUCKETS; count += bucket++->count) {
        memcpy(hashes + count, bucket->hashes, sizeof bucket->hashes);
        memcpy(entries + count, bucket->entries, sizeof bucket->entries);
    }
    for (size_t i = 0; i < count; i++)
        bucket_place(to, hashes[i], entries[i]);
}

static void make_room(KeyTable *table, size_t count)
{
    size_t bytes = bucket_bytes_for(table, count);
    if (bytes == table->buckets.size)
        return;
    if (table->count == 0) {
        region_extend(&table->buckets, bytes - table->buckets.size);
        return;
    }
    SCOPED_REGION old = table->buckets;
    table->buckets = (Region){0};
    region_extend(&table->buckets, bytes);
    region_populate(&table->buckets);
    for (size_t i = 0; i < buckets_in(old).count; i += FIRST_BUCKETS)
        move_slots(buckets_in(old).items + i, buckets_in(table->buckets));
}

void key_table_find(KeyTable *table, KeyRows rows, bool adding, size_t *offsets)
{
    make_room(table, table->count + (adding ? rows.count : 0));
    SIMD_CALL(key_table_probe)(table, rows, adding, offsets);
}

size_t key_table_sift(KeyTable *table, KeyRows rows, bool adding, uint32_t *kept, Arena *scratch)
{
    size_t *offsets = ARENA_UNINIT(scratch, size_t, rows.count);
    size_t unseen = table->entries.size, count = 0;
    key_table_find(table, rows, adding, offsets);
    /* An absent key's offset is past every entry's too. */
    for (size_t i = 0; i < rows.count; i++) {
        bool is_new = offsets[i] >= unseen;
        kept[count] = rows.rows[i];
        count += is_new;
        unseen = (is_new & adding) ? offsets[i] + 1 : unseen;
    }
    return count;
}

size_t key_table_keep_new(KeyTable *table, const Str *keys, size_t key_count, uint32_t *rows,
                          size_t count, Arena *scratch)
{
    KeyRows all = {keys, keys_hash(keys, key_count, scratch), rows, count};
    return key_table_sift(table, all, true, rows, scratch);
}

Selection *shards_deal(const uint64_t *hashes, Selection rows, size_t shard_count, Arena *arena)
{
    Selection *by_shard = ARENA_ARRAY(arena, Selection, shard_count);
    for (size_t i = 0; i < rows.count; i++)
        by_shard[shard_of(hashes[rows.rows[i]], shard_count)].count++;
    for (size_t i = 0; i < shard_count; i++)
        by_shard[i] = (Selection){ARENA_UNINIT(arena, uint32_t, by_shard[i].count), 0};
    for (size_t i = 0; i < rows.count; i++) {
        Selection *selection = &by_shard[shard_of(hashes[rows.rows[i]], shard_count)];
        selection->rows[selection->count++] = rows.rows[i];
    }
    return by_shard;
}
