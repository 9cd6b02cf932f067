#include "engine/operators/stretches.h"

#include "engine/operators/rows.h"

#define MOST_GROUPS 128 /* With more, a batch's stretches are too short to be worth keeping. */

static ALWAYS_INLINE bool key_is_less(Str a, Str b)
{
    size_t size = MIN(a.size, b.size);
    for (size_t at = 0; at < size; at += 8) {
        /* Neither is the start of the other, so only equal keys reach the bytes past the end. */
        uint64_t mask = UINT64_MAX << 8 * (8 - MIN(size - at, 8));
        uint64_t ours = key_word(a.data + at) & mask, theirs = key_word(b.data + at) & mask;
        if (ours != theirs)
            return ours < theirs;
    }
    return false;
}

static bool ascends(const Str *orders, Selection rows)
{
    for (size_t i = 1; i < rows.count; i++)
        TRY(!key_is_less(orders[rows.rows[i]], orders[rows.rows[i - 1]]));
    return true;
}

/* While the rows are dealt, each group's state is where its next one goes. */
static bool deal_by_group(const Str *groups, Selection all, KeyTable *table, Arena *arena,
                          StretchRows *out)
{
    size_t *offsets = ARENA_UNINIT(arena, size_t, all.count);
    key_table_clear(table);
    table->state_size = sizeof(size_t);
    key_table_find(table,
                   (KeyRows){groups, keys_hash(groups, all.count, arena), all.rows, all.count},
                   true, offsets);
    TRY(table->count <= MOST_GROUPS);
    const KeyTable found = *table;
    for (size_t row = 0; row < all.count; row++)
        ++*(size_t *)key_table_state(&found, offsets[row]);
    for (size_t at = 0, start = 0; at < found.entries.size; at = key_table_next(&found, at)) {
        size_t *state = (size_t *)key_table_state(&found, at), count = *state;
        ARRAY_PUSH(arena, out, (Selection){all.rows + start, count});
        *state = start;
        start += count;
    }
    for (size_t row = 0; row < all.count; row++)
        all.rows[(*(size_t *)key_table_state(&found, offsets[row]))++] = (uint32_t)row;
    return true;
}

bool stretches_find(const Str *groups, const Str *orders, size_t rows, KeyTable *table,
                    Arena *arena, StretchRows *out)
{
    Selection all = rows_with_values(&(Vector){0}, rows, arena);
    *out = (StretchRows){0};
    if (groups)
        TRY(deal_by_group(groups, all, table, arena, out));
    else if (rows)
        ARRAY_PUSH(arena, out, all);
    for (size_t i = 0; orders && i < out->count; i++)
        TRY(ascends(orders, out->items[i]));
    return true;
}

bool stretches_index(StretchIndex *index, uint64_t *rows)
{
    const Record **firsts = index->firsts.items;
    size_t count = index->firsts.count;
    uint64_t *starts = region_reserve(&index->starts, (count + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(stretch_word(firsts[MIN(i + 2 * PREFETCH_DISTANCE, count - 1)], 0));
        __builtin_prefetch(stretch_last(firsts[MIN(i + PREFETCH_DISTANCE, count - 1)])->key);
        TRY(i == 0 || key_is_less(record_key(stretch_last(firsts[i - 1])), record_key(firsts[i])));
        starts[i + 1] = starts[i] + *stretch_word(firsts[i], 0);
    }
    *rows = starts[count];
    return true;
}

static size_t stretch_at(const StretchIndex *index, uint64_t position)
{
    const uint64_t *starts = (const uint64_t *)index->starts.data;
    size_t low = 0;
    for (size_t size = index->firsts.count; size > 1; size -= size / 2)
        low += starts[low + size / 2] <= position ? size / 2 : 0;
    return low;
}

Records stretches_read(const StretchIndex *index, uint64_t first, size_t count, Arena *arena)
{
    const uint64_t *starts = (const uint64_t *)index->starts.data;
    const Record **items = ARENA_UNINIT(arena, const Record *, count);
    for (uint64_t at = stretch_at(index, first), row = first; row < first + count; at++) {
        const Record *head = index->firsts.items[at];
        const Record *coming = index->firsts.items[MIN(at + 4, index->firsts.count - 1)];
        for (size_t word = 0; word < 64; word += CACHE_LINE / sizeof(StretchWord))
            __builtin_prefetch(stretch_word(coming, word));
        for (uint64_t start = starts[at], end = MIN(starts[at + 1], first + count); row < end;
             row++)
            items[row - first] = stretch_record(head, row - start);
    }
    return (Records){items, count};
}
