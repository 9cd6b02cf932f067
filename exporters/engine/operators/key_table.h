/* key_table.h: a hash table of keys (keys.h), each with some zeroed bytes of state. Entries lie end
 * to end in the order of their arrival, and are known by their offsets. Zeroed but for
 * `state_size`, a multiple of eight, a KeyTable is empty. It belongs to one thread at a time. */
#pragma once

#include "engine/operators/keys.h"
#include "engine/operators/region.h"

typedef struct KeyTable {
    size_t state_size, count;
    Region entries, buckets;
} KeyTable;

#define KEY_ABSENT SIZE_MAX
#define KEY_TABLE_MOST_BYTES (16 * GIB) /* Its owner stops adding before this. */

void key_table_free(KeyTable *table); /* Leaves it empty, and fit for use. */
void key_table_clear(KeyTable *table);
size_t key_table_bytes(const KeyTable *table); /* With what it needs to grow once more. */
/* The most that it holds while it takes `count` more keys, those keys aside. */
size_t key_table_bytes_after(const KeyTable *table, size_t count);

/* Some rows of a batch. The first two are by row. */
typedef struct KeyRows {
    const Str *keys;
    const uint64_t *hashes;
    const uint32_t *rows;
    size_t count;
} KeyRows;

/* Sets offsets[i] for each of the rows. An unknown key is added if `adding`, or else KEY_ABSENT. */
void key_table_find(KeyTable *table, KeyRows rows, bool adding, size_t *offsets);

/* Lists in `kept`, which may be the rows themselves, those whose keys it lacked: if `adding`, only
 * the first of each. Returns how many. */
size_t key_table_sift(KeyTable *table, KeyRows rows, bool adding, uint32_t *kept, Arena *scratch);
/* Adds the keys, and keeps in `rows` only those that were new. Returns how many. */
size_t key_table_keep_new(KeyTable *table, const Str *keys, size_t key_count, uint32_t *rows,
                          size_t count, Arena *scratch);

/* For keys that are spread over several tables. */
static inline size_t shard_of(uint64_t hash, size_t shard_count)
{
    return (hash & UINT32_MAX) * shard_count >> 32;
}

/* Each shard's part of the rows, in order. `hashes` are by row. */
Selection *shards_deal(const uint64_t *hashes, Selection rows, size_t shard_count, Arena *arena);

static inline char *key_table_state(const KeyTable *table, size_t offset)
{
    return table->entries.data + offset;
}

static inline Str key_table_key(const KeyTable *table, size_t offset)
{
    const char *header = key_table_state(table, offset) + table->state_size;
    uint32_t size;
    memcpy(&size, header, sizeof size);
    return (Str){header + sizeof size, size};
}

static inline size_t key_table_entry_size(const KeyTable *table, Str key)
{
    return (table->state_size + sizeof(uint32_t) + key.size + 7) / 8 * 8;
}

/* The first entry is at 0, and the last ends at entries.size. */
static inline size_t key_table_next(const KeyTable *table, size_t offset)
{
    return offset + key_table_entry_size(table, key_table_key(table, offset));
}
