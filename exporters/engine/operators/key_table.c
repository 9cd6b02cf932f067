#include "engine/operators/key_table.h"

#define FIRST_SLOTS 64
#define CACHED_SLOTS 16384 /* A smaller table is in the cache, so prefetching only costs. */
#define ROWS_AT_ONCE 128

typedef struct Slot {
    uint32_t hash;  /* The top half, which also places it: growing never visits an entry. */
    uint32_t entry; /* Its offset in words, plus one; zero if the slot is free. */
} Slot;

void key_table_free(KeyTable *table)
{
    region_free(&table->entries);
    region_free(&table->slots);
    table->count = 0;
}

void key_table_clear(KeyTable *table)
{
    if (table->count == 0)
        return;
    if (table->slots.size > CACHED_SLOTS * sizeof(Slot)) {
        key_table_free(table);
        return;
    }
    memset(table->slots.data, 0, table->slots.size);
    table->slots.size = FIRST_SLOTS * sizeof(Slot);
    table->entries.size = table->count = 0;
}

size_t key_table_bytes(const KeyTable *table)
{
    return table->entries.size + 3 * table->slots.size;
}

static ALWAYS_INLINE size_t home_of(uint32_t hash, size_t slot_count)
{
    return (uint64_t)hash * slot_count >> 32;
}

static size_t slots_for(const KeyTable *table, size_t count)
{
    size_t slot_count = MAX(table->slots.size / sizeof(Slot), FIRST_SLOTS);
    while (slot_count < 2 * count)
        slot_count *= 2;
    return slot_count;
}

size_t key_table_bytes_after(const KeyTable *table, size_t count)
{
    size_t slots = slots_for(table, table->count + count) * sizeof(Slot);
    return table->entries.size + slots + (slots > table->slots.size ? table->slots.size : 0);
}

static void make_room(KeyTable *table, size_t count)
{
    size_t old_count = table->slots.size / sizeof(Slot), new_count = slots_for(table, count);
    if (new_count == old_count)
        return;
    if (table->count == 0) {
        region_extend(&table->slots, (new_count - old_count) * sizeof(Slot));
        return;
    }
    SCOPED_REGION old = table->slots;
    table->slots = (Region){0};
    Slot *slots = region_extend(&table->slots, new_count * sizeof(Slot));
    for (const Slot *slot = (Slot *)old.data; slot < (Slot *)old.data + old_count; slot++) {
        if (!slot->entry)
            continue;
        size_t at = home_of(slot->hash, new_count);
        while (slots[at].entry)
            at = (at + 1) & (new_count - 1);
        slots[at] = *slot;
    }
}

static size_t add_entry(KeyTable *table, Slot *slot, uint32_t hash, Str key)
{
    size_t offset = table->entries.size;
    if (UNLIKELY(offset / 8 >= UINT32_MAX))
        memory_exhausted();
    char *entry = region_extend(&table->entries, key_table_entry_size(table, key));
    memset(entry, 0, table->state_size);
    memcpy(entry + table->state_size, &(uint32_t){(uint32_t)key.size}, sizeof(uint32_t));
    copy_loosely(entry + table->state_size + sizeof(uint32_t), key);
    *slot = (Slot){hash, (uint32_t)(offset / 8 + 1)};
    table->count++;
    return offset;
}

static ALWAYS_INLINE size_t offset_of(Slot slot)
{
    return ((size_t)slot.entry - 1) * 8;
}

static ALWAYS_INLINE uint32_t hash_at(KeyRows rows, size_t index)
{
    return (uint32_t)(rows.hashes[rows.rows[index]] >> 32);
}

/* Asks for all the rows' slots and then for all their entries, so that the misses overlap. */
static void prefetch_rows(const KeyTable *table, KeyRows rows)
{
    const Slot *slots = (const Slot *)table->slots.data;
    size_t slot_count = table->slots.size / sizeof(Slot), found = 0;
    for (size_t i = 0; i < rows.count; i++)
        __builtin_prefetch(&slots[home_of(hash_at(rows, i), slot_count)]);
    size_t offsets[ROWS_AT_ONCE], key_bytes = 0;
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t hash = hash_at(rows, i);
        size_t at = home_of(hash, slot_count);
        while ((slots[at].entry != 0) & (slots[at].hash != hash))
            at = (at + 1) & (slot_count - 1);
        offsets[found] = offset_of(slots[at]);
        key_bytes += rows.keys[rows.rows[i]].size;
        found += slots[at].entry != 0;
    }
    /* Comparing keys reads whole words, and so a little past them. */
    size_t reach =
        table->state_size + sizeof(uint32_t) + MIN(key_bytes / rows.count, CACHE_LINE) + 7;
    for (size_t i = 0; i < found; i++) {
        const char *entry = key_table_state(table, offsets[i]);
        for (size_t at = 0; at < reach; at += CACHE_LINE)
            __builtin_prefetch(entry + at);
        __builtin_prefetch(entry + reach);
    }
    /* Without this, GCC sees a function with no effect and drops the call. */
    __asm__ volatile("");
}

static void find_rows(KeyTable *table, KeyRows rows, bool adding, size_t *offsets)
{
    Slot *slots = (Slot *)table->slots.data;
    size_t slot_count = table->slots.size / sizeof(Slot);
    for (size_t i = 0; i < rows.count; i++) {
        Str key = rows.keys[rows.rows[i]];
        uint32_t hash = hash_at(rows, i);
        for (size_t at = home_of(hash, slot_count);; at = (at + 1) & (slot_count - 1)) {
            Slot slot = slots[at];
            if (!slot.entry) {
                offsets[i] = adding ? add_entry(table, &slots[at], hash, key) : KEY_ABSENT;
                break;
            }
            if (slot.hash == hash && key_equal(key_table_key(table, offset_of(slot)), key)) {
                offsets[i] = offset_of(slot);
                break;
            }
        }
    }
}

void key_table_find(KeyTable *table, KeyRows rows, bool adding, size_t *offsets)
{
    make_room(table, table->count + (adding ? rows.count : 0));
    for (size_t done = 0; done < rows.count; done += ROWS_AT_ONCE) {
        KeyRows some = {rows.keys, rows.hashes, rows.rows + done,
                        MIN(rows.count - done, ROWS_AT_ONCE)};
        if (table->slots.size > CACHED_SLOTS * sizeof(Slot))
            prefetch_rows(table, some);
        find_rows(table, some, adding, offsets + done);
    }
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
