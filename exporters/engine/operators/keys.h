/* keys.h: values as bytes that compare, under memcmp(), as ORDER BY compares the values. Equal
 * values give equal bytes, and no key is the start of another, so keys can be joined end to end.
 * Sorting, grouping, joining and windows all work on these and know nothing of types. */
#pragma once

#include "base/cache_line.h"
#include "engine/plan.h"
#include "values/digits.h"

/* How many records ahead a loop asks for, when it visits them out of their order in memory. */
#define PREFETCH_DISTANCE 32

/* One key for each row of `batch`, whose vectors may be printed. */
Str *keys_encode(const Batch *batch, const SortKey *keys, size_t count, Arena *arena);
/* The same for all of the batch's columns, ascending with NULLs last. */
Str *keys_of_batch(const Batch *batch, Arena *arena);
/* Takes the next column off keys that keys_of_batch() made, and advances each cursor. */
Vector keys_decode(const Type *type, const char **cursors, size_t rows, Arena *arena);

/* Each word as a key of eight bytes. */
Str *keys_of_words(const uint64_t *words, size_t rows, Arena *arena);
/* `between` needs STR_SLACK. */
Str *keys_join(const Str *firsts, Str between, const Str *seconds, size_t rows, Arena *arena);

typedef struct Packing {
    bool exact;      /* -0.0 stays as it is, and so does each kind of NaN. */
    bool nulls_last; /* Among a nested value's items. */
} Packing;

/* A nested value that is not NULL, in the same form. */
Str nested_pack(const Type *type, Value value, Packing packing, Arena *arena);
Value nested_unpack(const Type *type, const char *bytes, Arena *arena);

/* The same on every run, since it decides the order of some rows. */
uint64_t *keys_hash(const Str *keys, size_t rows, Arena *arena);

/* str_equal() without a call for short keys. Both need STR_SLACK. */
static ALWAYS_INLINE bool key_equal(Str a, Str b)
{
    if (a.size != b.size)
        return false;
    size_t at = 0;
    for (; at + 8 <= a.size; at += 8)
        if (word_load(a.data + at) != word_load(b.data + at))
            return false;
    uint64_t difference = word_load(a.data + at) ^ word_load(b.data + at);
    return (difference & ((UINT64_C(1) << 8 * (a.size - at)) - 1)) == 0;
}

/* Eight bytes of a key as a number that orders as they do, and back. */
static ALWAYS_INLINE uint64_t key_word(const char *bytes)
{
    return __builtin_bswap64(word_load(bytes));
}

static ALWAYS_INLINE void key_word_store(char *bytes, uint64_t word)
{
    word_store(bytes, __builtin_bswap64(word));
}

/* There is one NaN, and adding zero turns -0.0 into 0.0. */
static ALWAYS_INLINE double real_in_one_form(double value)
{
    return __builtin_isnan(value) ? __builtin_nan("") : value + 0.0;
}

/* A double's bits, changed so that they order as unsigned, and back. */
static ALWAYS_INLINE uint64_t word_of_real(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint64_t)(bits ^ (bits >> 63 | INT64_MIN));
}

static ALWAYS_INLINE double real_of_word(uint64_t word)
{
    int64_t bits = (int64_t)word ^ (~(int64_t)word >> 63 | INT64_MIN);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* memcpy() without a call for short texts. It may read and write STR_SLACK past the ends. */
static ALWAYS_INLINE char *copy_loosely(char *out, Str text)
{
    if (LIKELY(text.size <= 32)) {
        /* Both are read first, since what lies past the text may be `out` itself. */
        char __attribute__((vector_size(16))) first, second;
        memcpy(&first, text.data, sizeof first);
        memcpy(&second, text.data + sizeof first, sizeof second);
        memcpy(out, &first, sizeof first);
        memcpy(out + sizeof first, &second, sizeof second);
    } else {
        memcpy(out, text.data, text.size);
    }
    return out + text.size;
}

/* Of a key of one column with NULLs last. */
bool key_is_null(Str key);
