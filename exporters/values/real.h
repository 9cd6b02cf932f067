/* real.h: FLOAT and DOUBLE as Java prints and parses them. `kind` is TYPE_FLOAT or TYPE_DOUBLE. */
#pragma once

#include <stdlib.h>

#include "values/digits.h"

#define REAL_MOST_DIGITS 17
#define REAL_TEXT_MAX 40 /* With room for what the printer scribbles on. */

/* digits * 10^exponent, where `digits` does not end in a zero unless it is zero. */
typedef struct RealDigits {
    uint64_t digits;
    int exponent;
} RealDigits;

/* The fewest digits that read back as the magnitude of `value`, which is finite. */
RealDigits real_digits(double value, TypeKind kind);
/* The nearest value to digits * 10^exponent. */
double real_from_digits(uint64_t digits, int exponent, TypeKind kind);
/* True only if real_digits() would give these digits back, which do not end in a zero. It is far
 * quicker than asking, but now and then false when it need not be. */
bool real_digits_are_shortest(uint64_t digits, int exponent, TypeKind kind);

/* The nearest whole number to a DOUBLE times 10^places. False if that is large, or so near to a
 * half that the printed digits must decide. */
static inline bool real_scale_quickly(double value, int places, int64_t *out)
{
    TRY(places >= 0 && places <= 15);
    double scaled = value * (double)(int64_t)powers_of_ten[places];
    TRY(__builtin_fabs(scaled) < 1e12);
    *out = (int64_t)(scaled + __builtin_copysign(0.5, scaled));
    return __builtin_fabs(scaled - (double)*out) < 0.499;
}

/* `3.0`, `1.0E7`, `-0.0`, `NaN`, `Infinity`. Returns the end of what it wrote. */
char *real_print(char out[static REAL_TEXT_MAX], double value, TypeKind kind);

/* REAL_MOST_DIGITS as text: `count` of them, the first of which is not zero, and then zeros. */
typedef struct RealText {
    uint64_t first, second;
    char last;
    int count;
    int whole; /* How many stand before the point; it may be negative. */
} RealText;

/* `last` is a number, and the others are text. */
static ALWAYS_INLINE RealText real_text_of(uint64_t first, uint64_t second, uint64_t last,
                                           int whole)
{
    uint64_t early = first ^ EACH_BYTE('0'), late = second ^ EACH_BYTE('0');
    /* Chosen by masks, since a branch would often be wrong. */
    uint64_t is_short = -(uint64_t)(late == 0);
    int count = 16 - (int)(is_short & 8) - (__builtin_clzll(late | (early & is_short)) >> 3);
    count = MAX(count, (last != 0) * REAL_MOST_DIGITS);
    return (RealText){first, second, (char)('0' + last), count, whole};
}

/* Lays them out as real_print() does. Every length takes the same steps, since a branch on it would
 * often be wrong. */
static ALWAYS_INLINE char *real_text_print(char *out, RealText text)
{
    bool scientific = text.whole > 7 || text.whole < -2;
    int before = scientific ? 1 : text.whole;
    if (before > 0) {
        word_store(out, text.first);
        out[before] = '.';
        word_store(out + before + 1, text.first >> 8 * before);
        out++;
    } else {
        word_store(out, word_load("0.000000"));
        word_store(out += 2 - before, text.first);
    }
    word_store(out + 8, text.second);
    out[16] = text.last;
    out += MAX(text.count, before + 1);
    if (!scientific)
        return out;
    size_t power = (size_t)abs(text.whole - 1);
    word_store(out, word_load("E-\0\0\0\0\0"));
    out += 1 + (text.whole < 1);
    if (UNLIKELY(power >= 100))
        return digits_print(out, power, 3);
    memcpy(out, digit_pairs + 2 * power + (power < 10), 2);
    return out + 1 + (power >= 10);
}

/* Correctly rounded. Takes all that Java does (`1e3`, `.5`, `1.5f`, `0x1p3`, `NaN`) but spaces. */
MUST_USE bool real_parse(Str text, TypeKind kind, double *out);
