/* record.h: one row as the operators hold it, the same in memory and in a spill file.
 *
 *     sizes | group | rest of the key | sequence | fields (rows.h)
 *             '------ what it is sorted by -----'
 *
 * The sequence is the row's place in the input, so no two keys are equal and any sort is stable. */
#pragma once

#include "engine/operators/keys.h"

typedef struct __attribute__((packed, may_alias)) Record {
    uint32_t size; /* Of the whole record. */
    uint32_t group_size, key_size;
    char key[];
} Record;

#define SEQUENCE_BYTES 8
#define SEQUENCE_ROW_BITS 36 /* The chunk's number lies above these. */

static inline Str record_key(const Record *record)
{
    return (Str){record->key, record->key_size};
}

static inline Str record_group(const Record *record)
{
    return (Str){record->key, record->group_size};
}

/* What lies between the group and the sequence. */
static inline Str record_order(const Record *record)
{
    return str_slice(record_key(record), record->group_size, record->key_size - SEQUENCE_BYTES);
}

static inline uint64_t record_sequence(const Record *record)
{
    return key_word(record->key + record->key_size - SEQUENCE_BYTES);
}

static inline const char *record_fields(const Record *record)
{
    return record->key + record->key_size;
}

static inline Str record_bytes(const Record *record)
{
    return (Str){(const char *)record, record->size};
}

static inline const Record *record_after(const Record *record)
{
    return (const Record *)((const char *)record + record->size);
}

static inline bool records_share_group(const Record *a, const Record *b)
{
    return key_equal(record_group(a), record_group(b));
}

/* Borrowed records, in order. */
typedef struct Records {
    const Record **items;
    size_t count;
} Records;

/* Asks for the first `size` bytes of a record that is yet to come, which may be NULL. */
static ALWAYS_INLINE void records_prefetch(Records records, size_t index, size_t size)
{
    if (index + PREFETCH_DISTANCE >= records.count)
        return;
    uintptr_t ahead = (uintptr_t)records.items[index + PREFETCH_DISTANCE];
    __builtin_prefetch((const void *)ahead);
    if (size > CACHE_LINE)
        __builtin_prefetch((const void *)(ahead + CACHE_LINE));
    __builtin_prefetch((const void *)(ahead + MIN(size, 2 * CACHE_LINE)));
}

/* A guess at the size of each. */
static inline size_t records_usual_size(Records records)
{
    return records.count && records.items[0] ? records.items[0]->size : 2 * CACHE_LINE;
}

/* Up to `most` of them. */
static inline Records records_slice(Records records, size_t first, size_t most)
{
    return (Records){records.items + first, MIN(most, records.count - first)};
}
