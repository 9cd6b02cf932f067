/* comparison.c: comparing two values, or one with a range or a list. */
#include "engine/functions/kernel.h"
#include "values/decimal.h"
#include "values/digits.h"
#include "values/unicode.h"

/* A comparison is the set of orders for which it is true. */
enum { LESS = 1, SAME = 2, MORE = 4 };

/* As in Hive, spaces that end a literal do not count beside a CHAR column, except in BETWEEN. */
static bool fits_char(const BoundFunction *bound, const Argument *literal, const Argument *other)
{
    Str text = literal->constant->text;
    while (str_ends_with(text, STR(" ")))
        text.size--;
    const char *name = bound->function->name;
    bool applies = strcmp(name, "in") == 0 || (!strstr(name, "between") && !other->constant);
    return applies && !literal->computed && utf8_length(text) <= other->type->length;
}

/* Whether a constant can take a column's own type, which spares converting the column. */
static bool can_take_type(const BoundFunction *bound, const Argument *constant,
                          const Argument *other, Arena *arena)
{
    const Type *type = other->type;
    TRY(constant->constant && !constant->constant->is_null);
    if (type_is_string(constant->type) && type->kind == TYPE_CHAR)
        return fits_char(bound, constant, other);
    TRY(type_is_exact(type) && (type_is_exact(constant->type) || type_is_string(constant->type)));
    Value there = value_cast(constant->type, *constant->constant, type, NULL, arena);
    Value back = value_cast(type, there, constant->type, NULL, arena);
    return value_compare(constant->type, back, *constant->constant) == 0;
}

static bool prepare_common(BoundFunction *bound, Arena *arena, Error *err)
{
    const Argument *given = bound->given;
    const Type *common = type_of(TYPE_VOID);
    size_t anchor = 0;
    while (anchor + 1 < bound->arg_count && given[anchor].constant)
        anchor++;
    anchor = given[anchor].constant ? 0 : anchor;
    for (size_t i = 0; i < bound->arg_count; i++) {
        const Type *type = can_take_type(bound, &given[i], &given[anchor], arena)
                               ? given[anchor].type
                               : given[i].type;
        common = type_common(common, type, COMMON_FOR_COMPARISON, arena);
        if (!common)
            return bound_misfit(bound, err);
    }
    for (size_t i = 0; i < bound->arg_count; i++) {
        /* No one type holds both DECIMAL(38,0) and DECIMAL(38,10), so these keep their own. */
        bool would_round = common->kind == TYPE_DECIMAL && given[i].type->kind == TYPE_DECIMAL &&
                           given[i].type->scale > common->scale;
        bound->args[i].type = would_round ? given[i].type : common;
    }
    return true;
}

static ALWAYS_INLINE int text_order(Str a, Str b)
{
    uint64_t left = word_load(a.data), right = word_load(b.data);
    size_t alike = left == right ? 8 : (size_t)__builtin_ctzll(left ^ right) / 8;
    if (alike < 8 && alike < a.size && alike < b.size)
        return (uint8_t)a.data[alike] - (uint8_t)b.data[alike];
    return str_compare(a, b);
}

static int order_of(const Vector *a, const Vector *b, size_t row)
{
    if (a->type->kind == TYPE_DECIMAL)
        return decimal_compare((Decimal){a->wides[row], a->type->scale},
                               (Decimal){b->wides[row], b->type->scale});
    return value_compare(a->type, vector_get(a, row), vector_get(b, row));
}

#define FILL(expression)                                                                           \
    for (size_t row = 0; row < rows; row++)                                                        \
    flags[row] = (expression) != negated

static void find_equal(Vector a, Vector b, bool negated, size_t rows, bool *flags)
{
    Layout layout = a.type->scale == b.type->scale ? vector_layout(&a) : LAYOUT_LIST;
    if (layout == LAYOUT_INTEGER)
        FILL(a.integers[row] == b.integers[row]);
    else if (layout == LAYOUT_WIDE)
        FILL(a.wides[row] == b.wides[row]);
    else if (layout == LAYOUT_REAL)
        FILL(real_compare(a.reals[row], b.reals[row]) == 0);
    else if (layout == LAYOUT_TEXT)
        FILL(text_equal(a.texts[row], b.texts[row]));
    else if (layout == LAYOUT_FLAG)
        FILL(a.flags[row] == b.flags[row]);
    else
        FILL(order_of(&a, &b, row) == 0);
}

static void find_less(Vector a, Vector b, bool negated, size_t rows, bool *flags)
{
    Layout layout = a.type->scale == b.type->scale ? vector_layout(&a) : LAYOUT_LIST;
    if (layout == LAYOUT_INTEGER)
        FILL(a.integers[row] < b.integers[row]);
    else if (layout == LAYOUT_WIDE)
        FILL(a.wides[row] < b.wides[row]);
    else if (layout == LAYOUT_REAL)
        FILL(!(a.reals[row] >= b.reals[row]) & !__builtin_isnan(a.reals[row]));
    else if (layout == LAYOUT_TEXT)
        FILL(text_order(a.texts[row], b.texts[row]) < 0);
    else
        FILL(order_of(&a, &b, row) < 0);
}

static void compare(Vector a, Vector b, int orders, size_t rows, bool *flags)
{
    if (orders == SAME || orders == (LESS | MORE))
        find_equal(a, b, orders != SAME, rows, flags);
    else if (orders == LESS || orders == (SAME | MORE))
        find_less(a, b, orders != LESS, rows, flags);
    else
        find_less(b, a, orders != MORE, rows, flags);
}

static bool kernel_compare(const Call *call, Vector *out)
{
    compare(call->args[0], call->args[1], VARIANT, call->rows, out->flags);
    return true;
}

static bool kernel_null_safe_equal(const Call *call, Vector *out)
{
    compare(call->args[0], call->args[1], SAME, call->rows, out->flags);
    EACH_ROW {
        bool left = vector_is_null(&call->args[0], row),
             right = vector_is_null(&call->args[1], row);
        out->flags[row] = left || right ? left == right : out->flags[row];
    }
    return true;
}

static bool kernel_between(const Call *call, Vector *out)
{
    const Vector *low = &call->args[1], *high = &call->args[2];
    bool *above = out->flags, *below = ARENA_UNINIT(call->arena, bool, call->rows);
    compare(call->args[0], *low, SAME | MORE, call->rows, above);
    compare(call->args[0], *high, SAME | LESS, call->rows, below);
    result_merge_nulls(call, out, &call->args[0]);
    result_merge_nulls(call, out, low);
    /* Hive looks at the upper bound only if the value has passed the lower. */
    for (size_t row = 0; high->nulls && row < call->rows; row++)
        if (high->nulls[row] && above[row])
            result_set_null(call, out, row);
    EACH_ROW
        above[row] &= below[row];
    return true;
}

static bool kernel_not_between(const Call *call, Vector *out)
{
    bool *outside = out->flags, *above = ARENA_UNINIT(call->arena, bool, call->rows);
    compare(call->args[0], call->args[1], SAME | MORE, call->rows, above);
    compare(call->args[0], call->args[2], SAME | LESS, call->rows, outside);
    EACH_ROW
        outside[row] = !(above[row] & outside[row]);
    return true;
}

/* Once the matches are known: a miss is NULL if the list held a NULL. */
static void misses_are_null(const Call *call, Vector *out, const bool *unknown)
{
    EACH_ROW
        if (!out->flags[row] && (!unknown || unknown[row]))
            result_set_null(call, out, row);
}

static bool kernel_in(const Call *call, Vector *out)
{
    bool *same = ARENA_UNINIT(call->arena, bool, call->rows);
    Vector unknown = {0};
    memset(out->flags, false, call->rows);
    for (const Vector *item = call->args + 1; item < call->args + call->arg_count; item++) {
        compare(call->args[0], *item, SAME, call->rows, same);
        result_merge_nulls(call, &unknown, item);
        EACH_ROW
            out->flags[row] |= same[row] & !vector_is_null(item, row);
    }
    result_merge_nulls(call, out, &call->args[0]);
    if (unknown.nulls)
        misses_are_null(call, out, unknown.nulls);
    return true;
}

/* A list of constants as a hash table, kept sparse so that a miss rarely looks at an entry. */
typedef struct ConstantSet {
    const Value **slots;
    int shift;
    bool has_null;
} ConstantSet;

static ALWAYS_INLINE uint64_t text_hash(Str text)
{
    uint64_t hash = text.size;
    size_t at = 0;
    for (; at + 8 <= text.size; at += 8)
        hash = (hash ^ hash >> 29 ^ word_load(text.data + at)) * 0xBF58476D1CE4E5B9;
    return hash ^ hash >> 29 ^ (word_load(text.data + at) & low_bits(8 * (text.size - at))) << 8;
}

/* The slot that holds the value, or the empty one where it belongs. */
static ALWAYS_INLINE const Value **set_slot(const ConstantSet *set, Layout layout,
                                            const Value *value)
{
    uint64_t hash = layout == LAYOUT_TEXT ? text_hash(value->text) : (uint64_t)value->integer;
    if (layout == LAYOUT_WIDE)
        hash ^= (uint64_t)(value->wide >> 64);
    for (size_t at = hash * 0x9E3779B97F4A7C15 >> set->shift;;
         at = (at + 1) & UINT64_MAX >> set->shift) {
        const Value *held = set->slots[at];
        if (!held || (layout == LAYOUT_TEXT   ? text_equal(held->text, value->text)
                      : layout == LAYOUT_WIDE ? held->wide == value->wide
                                              : held->integer == value->integer))
            return &set->slots[at];
    }
}

static bool kernel_in_set(const Call *call, Vector *out)
{
    const ConstantSet *set = call->bound->prepared;
    Layout layout = vector_layout(&call->args[0]);
    if (layout == LAYOUT_TEXT)
        EACH_ROW
            out->flags[row] = *set_slot(set, LAYOUT_TEXT, &(Value){.text = TEXT_ARG(0)});
    else if (layout == LAYOUT_WIDE)
        EACH_ROW
            out->flags[row] = *set_slot(set, LAYOUT_WIDE, &(Value){.wide = WIDE_ARG(0)});
    else
        EACH_ROW
            out->flags[row] = *set_slot(set, LAYOUT_INTEGER, &(Value){.integer = BIGINT_ARG(0)});
    result_merge_nulls(call, out, &call->args[0]);
    if (set->has_null)
        misses_are_null(call, out, NULL);
    return true;
}

static bool suits_a_set(const BoundFunction *bound)
{
    const Type *type = bound->args[0].type;
    Layout layout = type_layout(type);
    TRY(bound->arg_count > 4 &&
        (layout == LAYOUT_INTEGER || layout == LAYOUT_WIDE || layout == LAYOUT_TEXT));
    for (size_t i = 1; i < bound->arg_count; i++)
        TRY(bound->given[i].constant && type_equal(bound->args[i].type, type));
    return true;
}

static bool prepare_in(BoundFunction *bound, Arena *arena, Error *err)
{
    TRY(prepare_common(bound, arena, err));
    if (!suits_a_set(bound))
        return true;
    const Type *type = bound->args[0].type;
    ConstantSet *set = ARENA_NEW(arena, ConstantSet);
    set->shift = __builtin_clzll(bound->arg_count) - 3;
    set->slots = ARENA_ARRAY(arena, const Value *, (UINT64_MAX >> set->shift) + 1);
    for (const Argument *item = bound->given + 1; item < bound->given + bound->arg_count; item++) {
        Value *value = ARENA_NEW(arena, Value);
        *value = value_copy(
            type, value_cast(item->type, *item->constant, type, bound->runtime->zone, arena),
            arena);
        set->has_null |= value->is_null;
        if (!value->is_null)
            *set_slot(set, type_layout(type), value) = value;
    }
    bound->prepared = set;
    bound->kernel = kernel_in_set;
    bound->folded_args = bound->arg_count - 1;
    return true;
}

static bool kernel_extreme(const Call *call, Vector *out)
{
    size_t width = layout_width(vector_layout(out));
    bool *better = ARENA_UNINIT(call->arena, bool, call->rows);
    memcpy(out->slots, call->args[0].slots, call->rows * width);
    for (const Vector *next = call->args + 1; next < call->args + call->arg_count; next++) {
        compare(*next, *out, VARIANT, call->rows, better);
        if (width == sizeof(int64_t))
            EACH_ROW
                memmove(&out->integers[row], (better[row] ? next : out)->integers + row,
                        sizeof(int64_t));
        else
            EACH_ROW
                memmove((char *)out->slots + row * width,
                        (char *)(better[row] ? next : out)->slots + row * width, width);
    }
    return true;
}

static bool prepare_extreme(BoundFunction *bound, Arena *arena, Error *err)
{
    const Type *common = type_of(TYPE_VOID);
    for (size_t i = 0; common && i < bound->arg_count; i++)
        common = type_common(common, bound->given[i].type, COMMON_FOR_COMPARISON, arena);
    for (size_t i = 0; i < bound->arg_count; i++)
        bound->args[i].type = common;
    bound->result = common;
    return common || bound_misfit(bound, err);
}

#define COMPARISON(name, orders, doc, example, result, ...)                                        \
    {                                                                                              \
        name, "(any, any) -> boolean", kernel_compare, NULL_IF_ANY, doc, {example, result},        \
            prepare_common, .variant = (orders), __VA_ARGS__                                       \
    }

/* clang-format off */
static const Function functions[] = {
    COMPARISON("=", SAME, "Equal.", "'10' = 10.0", "true", .aliases = "=="),
    COMPARISON("<>", LESS | MORE, "Not equal.", "'a' <> 'A'", "true", .aliases = "!="),
    COMPARISON("<", LESS, "Less. Strings compare by their bytes.", "'10' < '9'", "true", ),
    COMPARISON("<=", LESS | SAME, "Less or equal.", "2 <= 1.5", "false", ),
    COMPARISON(">", MORE, "Greater.", "DATE '2026-02-01' > '2026-1-31'", "true", ),
    COMPARISON(">=", MORE | SAME, "Greater or equal.", "1 >= 1", "true", ),
    {"<=>", "(any, any) -> boolean", kernel_null_safe_equal, NULL_CUSTOM,
     "Equal, where NULL equals NULL; never NULL.", {"NULL <=> NULL", "true"}, prepare_common},
    {"between", "(any, any, any) -> boolean", kernel_between, NULL_CUSTOM,
     "`x >= low AND x <= high`, but as in Hive, NULL whenever `low` is.",
     {"5 BETWEEN 1 AND 5", "true"}, prepare_common},
    {"not between", "(any, any, any) -> boolean", kernel_not_between, NULL_IF_ANY,
     "Its opposite, but as in Hive, NULL whenever either bound is.",
     {"5 NOT BETWEEN 1 AND 5", "false"}, prepare_common},
    {"in", "(any, any...) -> boolean", kernel_in, NULL_CUSTOM,
     "True if an item is equal, and otherwise NULL if an item is NULL.",
     {"3 IN (1, 2, NULL)", "NULL"}, prepare_in},
    {"greatest", "(any, any...) -> any", kernel_extreme, NULL_IF_ANY,
     "The greatest argument.", {"greatest(1, 2.5, 2)", "2.5"}, prepare_extreme, .variant = MORE},
    {"least", "(any, any...) -> any", kernel_extreme, NULL_IF_ANY,
     "The least argument.", {"least('b', 'a')", "a"}, prepare_extreme, .variant = LESS},
};
/* clang-format on */

FAMILY(comparison_functions, "Comparison");
