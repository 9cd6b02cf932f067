/* min and max. A nested value is held packed, which orders as text does. */
#include "engine/operators/functions/sweep.h"
#include "engine/operators/keys.h"

typedef struct __attribute__((packed, aligned(8))) Extreme {
    union {
        double real;
        Int128 wide;
        Str text;
    };
    size_t capacity; /* Of the text; not zero once there is a value of any type. */
} Extreme;

static ALWAYS_INLINE bool replaces(const BoundFunction *bound, const Extreme *best, int order)
{
    return order * bound->function->variant > 0 || !best->capacity;
}

/* Reusing its room keeps a rising column from filling the arena. */
static ALWAYS_INLINE void offer_text(const BoundFunction *bound, Extreme *best, Str text,
                                     Arena *arena)
{
    if (!replaces(bound, best, best->capacity ? str_compare(text, best->text) : 0))
        return;
    if (text.size >= best->capacity) {
        best->capacity = MAX(text.size + 1, 2 * best->capacity);
        best->text.data = arena_bytes(arena, best->capacity);
    }
    memmove((char *)best->text.data, text.data, text.size);
    best->text.size = text.size;
}

static ALWAYS_INLINE void offer_real(const BoundFunction *bound, Extreme *best, double value)
{
    if (replaces(bound, best, real_compare(value, best->real)))
        *best = (Extreme){.real = value, .capacity = 1};
}

static ALWAYS_INLINE void offer_wide(const BoundFunction *bound, Extreme *best, Int128 value)
{
    bool greatest = bound->function->variant == EXTREME_GREATEST;
    if ((greatest ? value > best->wide : value < best->wide) || !best->capacity)
        *best = (Extreme){.wide = value, .capacity = 1};
}

/* It stays a valid `wide`, but one word is enough to compare. */
static ALWAYS_INLINE void offer_integer(const BoundFunction *bound, Extreme *best, int64_t value)
{
    int64_t flip = -(int64_t)(bound->function->variant == EXTREME_LEAST);
    if ((value ^ flip) > ((int64_t)best->wide ^ flip) || !best->capacity)
        *best = (Extreme){.wide = value, .capacity = 1};
}

static void flag_step(const Update *update, void *state, size_t row)
{
    offer_wide(update->bound, state, update->args->flags[row]);
}

static void integer_step(const Update *update, void *state, size_t row)
{
    offer_integer(update->bound, state, update->args->integers[row]);
}

static void wide_step(const Update *update, void *state, size_t row)
{
    offer_wide(update->bound, state, update->args->wides[row]);
}

static void real_step(const Update *update, void *state, size_t row)
{
    offer_real(update->bound, state, update->args->reals[row]);
}

static void text_step(const Update *update, void *state, size_t row)
{
    offer_text(update->bound, state, update->args->texts[row], update->arena);
}

static void list_step(const Update *update, void *state, size_t row)
{
    ArenaMark mark = arena_mark(update->arena);
    size_t capacity = ((Extreme *)state)->capacity;
    /* As in Hive, a NULL item loses either way. */
    bool least = update->bound->function->variant == EXTREME_LEAST;
    Str packed = nested_pack(update->args->type, vector_get(update->args, row),
                             (Packing){.exact = true, .nulls_last = least}, update->arena);
    offer_text(update->bound, state, packed, update->arena);
    if (((Extreme *)state)->capacity == capacity)
        arena_release(update->arena, mark);
}

static void extreme_update(const Update *update)
{
    Layout layout = type_layout(update->bound->result);
    if (layout == LAYOUT_INTEGER)
        update_each(update, integer_step);
    else if (layout == LAYOUT_WIDE)
        update_each(update, wide_step);
    else if (layout == LAYOUT_REAL)
        update_each(update, real_step);
    else if (layout == LAYOUT_TEXT)
        update_each(update, text_step);
    else
        update_each(update, layout == LAYOUT_FLAG ? flag_step : list_step);
}

static void integer_merge(const BoundFunction *bound, void *into, const void *from,
                          UNUSED Arena *arena)
{
    const Extreme *other = from;
    if (other->capacity)
        offer_integer(bound, into, (int64_t)other->wide);
}

static void wide_merge(const BoundFunction *bound, void *into, const void *from,
                       UNUSED Arena *arena)
{
    const Extreme *other = from;
    if (other->capacity)
        offer_wide(bound, into, other->wide);
}

static void real_merge(const BoundFunction *bound, void *into, const void *from,
                       UNUSED Arena *arena)
{
    const Extreme *other = from;
    if (other->capacity)
        offer_real(bound, into, other->real);
}

static void extreme_merge(const BoundFunction *bound, void *into, const void *from, Arena *arena)
{
    const Extreme *other = from;
    Layout layout = type_layout(bound->result);
    if (layout < LAYOUT_TEXT)
        (layout == LAYOUT_REAL ? real_merge : wide_merge)(bound, into, from, arena);
    else if (other->capacity)
        offer_text(bound, into, other->text, arena);
}

/* On a little-endian machine the narrower members of a Value are the low part of `wide`. */
static bool slot_result(UNUSED const Finish *finish, void *state, Value *out)
{
    const Extreme *best = state;
    if (best->capacity)
        *out = (Value){.wide = best->wide};
    return true;
}

static bool extreme_result(const Finish *finish, void *state, Value *out)
{
    const Type *type = finish->bound->result;
    slot_result(finish, state, out);
    if (!out->is_null && type_layout(type) >= LAYOUT_TEXT)
        out->text = arena_copy(finish->arena, out->text);
    if (!out->is_null && type_is_nested(type))
        *out = nested_unpack(type, out->text.data, finish->arena);
    return true;
}

DEFINE_SWEEP(integer_sweep, sizeof(Extreme), int64_t, integer_step, integer_merge, slot_result);
DEFINE_SWEEP(wide_sweep, sizeof(Extreme), Int128, wide_step, wide_merge, slot_result);
DEFINE_SWEEP(real_sweep, sizeof(Extreme), double, real_step, real_merge, slot_result);

const Aggregate extreme_aggregate = {sizeof(Extreme),
                                     extreme_update,
                                     extreme_merge,
                                     extreme_result,
                                     .ignores_repeats = true,
                                     .sweeps = {[LAYOUT_INTEGER] = &integer_sweep,
                                                [LAYOUT_WIDE] = &wide_sweep,
                                                [LAYOUT_REAL] = &real_sweep}};
