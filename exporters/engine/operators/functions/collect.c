/* collect_list and collect_set. */
#include "engine/functions/kernel.h"
#include "engine/operators/functions/aggregate.h"

#define LEAST_TO_THIN 16

typedef struct Collection {
    Values values;
    size_t unique; /* Of a set: how many there were when repeats were last dropped. */
} Collection;

static const Type *element_type(const BoundFunction *bound)
{
    return bound->args->type;
}

static void drop_repeats(const Type *type, Collection *set, Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    list_drop_repeats(&set->values, 1, type, arena);
    set->unique = set->values.count;
    arena_release(arena, mark);
}

static bool is_set(const BoundFunction *bound)
{
    return bound->function->implementation == &set_aggregate;
}

static ALWAYS_INLINE void collect(const BoundFunction *bound, Collection *collection, Value value,
                                  Arena *arena)
{
    Values *values = &collection->values;
    if (values->count == values->capacity)
        values->items =
            arena_extend(arena, values->items, values->count, &values->capacity, sizeof(Value));
    value_store(&values->items[values->count++], value_copy(element_type(bound), value, arena));
    if (is_set(bound) && values->count >= 2 * MAX(collection->unique, LEAST_TO_THIN))
        drop_repeats(element_type(bound), collection, arena);
}

static void collect_step(const Update *update, void *state, size_t row)
{
    collect(update->bound, state, vector_get(update->args, row), update->arena);
}

static void collect_update(const Update *update)
{
    update_each(update, collect_step);
}

static void collect_merge(const BoundFunction *bound, void *into, const void *from, Arena *arena)
{
    const Collection *other = from;
    for (size_t i = 0; i < other->values.count; i++)
        collect(bound, into, other->values.items[i], arena);
}

static bool collect_result(const Finish *finish, void *state, Value *out)
{
    Collection *collection = state;
    if (is_set(finish->bound) && collection->values.count > MAX(collection->unique, 1))
        drop_repeats(element_type(finish->bound), collection, finish->arena);
    Value list = {.list = {collection->values.items, collection->values.count}};
    *out = value_copy(finish->bound->result, list, finish->arena);
    return true;
}

const Aggregate list_aggregate = {sizeof(Collection), collect_update, collect_merge, collect_result,
                                  .collects = true};
const Aggregate set_aggregate = {sizeof(Collection), collect_update,   collect_merge,
                                 collect_result,     .collects = true, .ignores_repeats = true};
