#include "formats/map_keys.h"

#define FEW_ENTRIES 8

typedef struct Entries {
    const Type *key_type;
    const Value *items;
} Entries;

static int compare_keys(const Entries *entries, size_t a, size_t b)
{
    return value_compare(entries->key_type, entries->items[2 * a], entries->items[2 * b]);
}

static int by_key_then_position(const void *left, const void *right, void *entries)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = compare_keys(entries, a, b);
    return order ? order : (a > b) - (a < b);
}

static bool are_few_and_sound(const Entries *entries, size_t count)
{
    if (count > FEW_ENTRIES)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (entries->items[2 * i].is_null)
            return false;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (compare_keys(entries, i, earlier) == 0)
                return false;
    }
    return true;
}

/* Makes the key NULL in each entry that repeats an earlier one's. */
static bool cancel_repeats(const Type *map, Str stored, MapRepair repair, Value *items,
                           size_t count, Arena *arena, Error *err)
{
    Entries entries = {map->fields[0].type, items};
    size_t *order = ARENA_UNINIT(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_key_then_position, &entries);
    if (repair == MAP_REFUSE && items[2 * order[0]].is_null)
        return fail(err, ERROR_DATA, "the map \"%s\" has a NULL key", str_show(stored).text);
    for (size_t i = 1, first = order[0]; i < count; i++) {
        if (compare_keys(&entries, first, order[i]) != 0) {
            first = order[i];
            continue;
        }
        Value *kept = &items[2 * first + 1], repeated = items[2 * order[i] + 1];
        if (repair == MAP_REFUSE && value_compare(map->fields[1].type, *kept, repeated) != 0)
            return fail(err, ERROR_DATA, "the map \"%s\" has two values for one key",
                        str_show(stored).text);
        if (repair == MAP_LAST_WINS)
            *kept = repeated;
        items[2 * order[i]] = VALUE_NULL;
    }
    return true;
}

bool map_keys_settle(const Type *map, Str stored, MapRepair repair, Value *items, size_t *count,
                     Arena *arena, Error *err)
{
    if (are_few_and_sound(&(Entries){map->fields[0].type, items}, *count / 2))
        return true;
    TRY(cancel_repeats(map, stored, repair, items, *count / 2, arena, err));
    size_t kept = 0;
    for (size_t i = 0; i < *count; i += 2) {
        if (!items[i].is_null) {
            items[kept++] = items[i];
            items[kept++] = items[i + 1];
        }
    }
    *count = kept;
    return true;
}
