/* value.h: one value of any type. It does not know its type, and it borrows its text and items.
 * Hot loops work on Vectors; Values are for constants, nested items and rare paths. */
#pragma once

#include "base/type.h"

typedef struct Value Value;

typedef struct List {
    const Value *items;
    size_t count;
} List;

struct Value {
    union { /* By the type's Layout. */
        bool flag;
        int64_t integer;
        double real;
        Int128 wide;
        Str text;
        List list;
    };
    bool is_null;
};

#define VALUE_NULL ((Value){.is_null = true})

#define NANOS_PER_SECOND 1000000000
#define SECONDS_PER_DAY 86400

/* Seconds since 1970 above 32 bits of nanoseconds (0 to 999999999). Timestamps then order and hash
 * as plain integers, and come apart with no division. */
static inline Int128 timestamp_make(int64_t seconds, uint32_t nanos)
{
    return (Int128)seconds * ((Int128)1 << 32) + nanos;
}

static inline int64_t timestamp_seconds(Int128 timestamp)
{
    return (int64_t)(timestamp >> 32);
}

static inline uint32_t timestamp_nanos(Int128 timestamp)
{
    return (uint32_t)timestamp;
}

/* The type of item `index` of a nested value. */
const Type *value_item_type(const Type *type, List list, size_t index);

/* A total order, as in ORDER BY: NULL is least, NaN is greatest, and -0.0 equals 0.0. */
int value_compare(const Type *type, Value a, Value b);

/* An assignment would read the padding just after `is_null` was written, and stall. */
static ALWAYS_INLINE void value_store(Value *to, Value value)
{
    to->wide = value.wide;
    to->is_null = value.is_null;
}

/* Copies that borrow only from `arena`. */
List list_copy(const Type *type, List list, Arena *arena);

static ALWAYS_INLINE Value value_copy(const Type *type, Value value, Arena *arena)
{
    if (value.is_null)
        return VALUE_NULL;
    if (type_layout(type) == LAYOUT_TEXT)
        value.text = arena_copy(arena, value.text);
    else if (type_is_nested(type))
        value.list = list_copy(type, value.list, arena);
    return value;
}

static inline int real_compare(double a, double b)
{
    bool a_nan = __builtin_isnan(a), b_nan = __builtin_isnan(b);
    return a_nan || b_nan ? a_nan - b_nan : (a > b) - (a < b);
}
