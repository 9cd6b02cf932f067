/* real.h: FLOAT and DOUBLE as Java prints and parses them. `kind` is TYPE_FLOAT or TYPE_DOUBLE. */
#pragma once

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

/* The same, from up to REAL_MOST_DIGITS that are not all zeros, but may end in some. */
char *real_digits_print(char *out, RealDigits value);

/* Correctly rounded. Takes all that Java does (`1e3`, `.5`, `1.5f`, `0x1p3`, `NaN`) but spaces. */
MUST_USE bool real_parse(Str text, TypeKind kind, double *out);
