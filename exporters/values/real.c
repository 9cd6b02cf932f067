/* real.c: printing follows Giulietti's Schubfach, and parsing Eisel and Lemire's method. Both
 * multiply by the top 128 bits of a power of ten. */
#include "values/real.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "values/digits.h"
#include "values/numeral.h"

#define LEAST_POWER (-342)
#define GREATEST_POWER 324
#define LIMBS 32 /* Of 32 bits: 5^342 needs 795, and the top 128 must stay exact. */

static UInt128 power_bits[GREATEST_POWER - LEAST_POWER + 1]; /* Rounded down. */

static UInt128 top_bits(const uint32_t *limbs)
{
    int top = LIMBS - 1;
    while (!limbs[top])
        top--;
    UInt128 bits = 0;
    for (int i = 0; i < 4; i++)
        bits = bits << 32 | limbs[top - i];
    int shift = __builtin_clz(limbs[top]);
    return bits << shift | (uint64_t)limbs[top - 4] >> (32 - shift);
}

/* A power of ten has the same top bits as that power of five. This takes some microseconds. */
__attribute__((constructor)) static void compute_powers(void)
{
    uint32_t large[LIMBS] = {[4] = 1}, small[LIMBS] = {[LIMBS - 1] = 1U << 31};
    for (int power = 0; power <= GREATEST_POWER; power++) {
        power_bits[power - LEAST_POWER] = top_bits(large);
        uint64_t carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 32)
            large[i] = (uint32_t)(carry += (uint64_t)large[i] * 5);
    }
    for (int power = -1; power >= LEAST_POWER; power--) {
        uint64_t rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--, rest %= 5)
            small[i] = (uint32_t)((rest = rest << 32 | small[i]) / 5);
        power_bits[power - LEAST_POWER] = top_bits(small);
    }
}

static int floor_log2_of_power(int power)
{
    return power * 1741647 >> 19;
}

static UInt128 multiply_high(UInt128 power, uint64_t factor)
{
    return (power >> 64) * factor + ((UInt128)(uint64_t)power * factor >> 64);
}

typedef struct Format {
    int fraction_bits, bias;
} Format;

static Format format_of(TypeKind kind)
{
    return kind == TYPE_FLOAT ? (Format){23, 127} : (Format){52, 1023};
}

static uint64_t bits_of(double magnitude, TypeKind kind)
{
    float narrow = (float)magnitude;
    uint64_t bits = 0;
    if (kind == TYPE_FLOAT)
        memcpy(&bits, &narrow, sizeof narrow);
    else
        memcpy(&bits, &magnitude, sizeof magnitude);
    return bits;
}

static double from_bits(uint64_t bits, TypeKind kind)
{
    float narrow;
    double wide;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return kind == TYPE_FLOAT ? narrow : wide;
}

static uint64_t round_to_odd(UInt128 power, uint64_t factor)
{
    UInt128 product = multiply_high(power, factor);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* Of significand * 2^exponent. At a power of two the neighbour below is nearer than that above. */
static RealDigits shortest(uint64_t significand, int exponent, bool lopsided)
{
    int scale = (exponent * 1262611 - (lopsided ? 524031 : 0)) >> 22;
    int shift = exponent + floor_log2_of_power(-scale) + 1;
    bool exact = scale <= 0 && scale >= -55;
    UInt128 power = power_bits[-scale - LEAST_POWER] + !exact;
    uint64_t odd = significand & 1, middle = round_to_odd(power, 4 * significand << shift);
    uint64_t lower = round_to_odd(power, (4 * significand - 2 + lopsided) << shift) + odd;
    uint64_t upper = round_to_odd(power, (4 * significand + 2) << shift) - odd;
    uint64_t below = middle / 4, tens = below / 10;
    bool low_fits = lower <= 40 * tens, high_fits = 40 * tens + 40 <= upper;
    if (below >= 100 && low_fits != high_fits) /* Java prints at least two digits. */
        return (RealDigits){tens + high_fits, scale + 1};
    low_fits = lower <= 4 * below;
    high_fits = 4 * below + 4 <= upper;
    bool nearer_above = middle + (below & 1) > 4 * below + 2;
    return (RealDigits){below + (low_fits != high_fits ? high_fits : nearer_above), scale};
}

static ALWAYS_INLINE void drop_zeros(RealDigits *value, uint64_t power, int count)
{
    uint64_t kept = value->digits / power;
    bool whole = kept * power == value->digits;
    value->digits = whole ? kept : value->digits;
    value->exponent += whole ? count : 0;
}

/* Of a value that is not zero. They may end in zeros. */
static ALWAYS_INLINE RealDigits padded_digits(double value, TypeKind kind)
{
    Format format = format_of(kind);
    uint64_t bits = bits_of(fabs(value), kind), hidden = UINT64_C(1) << format.fraction_bits;
    uint64_t fraction = bits & (hidden - 1);
    int biased = (int)(bits >> format.fraction_bits);
    int exponent = MAX(biased, 1) - format.bias - format.fraction_bits;
    bool one_digit = bits < (kind == TYPE_FLOAT ? 8 : 3);
    RealDigits result = shortest(biased ? hidden | fraction : fraction * (one_digit ? 10 : 1),
                                 exponent, !fraction && biased > 1);
    result.exponent -= one_digit;
    return result;
}

RealDigits real_digits(double value, TypeKind kind)
{
    if (value == 0)
        return (RealDigits){0, 0};
    RealDigits result = padded_digits(value, kind);
    if (result.digits % 10)
        return result;
    drop_zeros(&result, 10, 1);
    drop_zeros(&result, 100000000, 8);
    drop_zeros(&result, 10000, 4);
    drop_zeros(&result, 100, 2);
    drop_zeros(&result, 10, 1);
    return result;
}

/* digits * 10^exponent in binary. Fractions of the last place count ULP to the whole. */
#define ULP_BITS 36
#define ULP (INT64_C(1) << ULP_BITS)
#define DOUBT 64
typedef struct Scaled {
    uint64_t significand; /* Rounded down. */
    int biased;
    int64_t rest; /* What was rounded off. */
    UInt128 step; /* What one more in `digits` would add. */
} Scaled;

/* False outside the normal range, and too near halfway between two values to be sure. */
static ALWAYS_INLINE bool scale_digits(uint64_t digits, int exponent, Format format, Scaled *out)
{
    TRY(exponent >= LEAST_POWER && exponent <= GREATEST_POWER);
    int zeros = __builtin_clzll(digits);
    UInt128 power = power_bits[exponent - LEAST_POWER];
    UInt128 product = multiply_high(power, digits << zeros);
    int top = (int)(product >> 127), least_cut = 126 - format.fraction_bits, cut = least_cut + top;
    *out = (Scaled){
        .significand = (uint64_t)(product >> 64) >> (cut - 64),
        .biased = floor_log2_of_power(exponent) + 63 + top - zeros + format.bias,
        .rest = (int64_t)((uint64_t)(product >> (least_cut - ULP_BITS)) >> top) & (ULP - 1),
        .step = ((power >> 64 << zeros % 64) >> (least_cut - ULP_BITS)) >> (top & 1),
    };
    return out->biased > 0 && out->biased < 2 * format.bias && llabs(out->rest - ULP / 2) > DOUBT;
}

static double parse_with_libc(const char *text, TypeKind kind, char **end)
{
    return kind == TYPE_FLOAT ? strtof(text, end) : strtod(text, end);
}

double real_from_digits(uint64_t digits, int exponent, TypeKind kind)
{
    /* Both operands are exact, so the one rounding is the right one. */
    if (kind == TYPE_DOUBLE && digits >> 53 == 0 && exponent <= 0 && exponent > -19)
        return (double)(int64_t)digits / (double)(int64_t)powers_of_ten[-exponent];
    if (digits == 0)
        return 0;
    Format format = format_of(kind);
    Scaled scaled;
    if (LIKELY(scale_digits(digits, exponent, format, &scaled)))
        return from_bits(((uint64_t)(scaled.biased - 1) << format.fraction_bits) +
                             scaled.significand + (scaled.rest > ULP / 2),
                         kind);
    char text[REAL_TEXT_MAX];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", digits, exponent);
    return parse_with_libc(text, kind, NULL);
}

static ALWAYS_INLINE bool digits_are_shortest(uint64_t digits, int exponent, Format format)
{
    Scaled scaled;
    TRY(digits && scale_digits(digits, exponent, format, &scaled));
    bool coarse = scaled.step > (UInt128)ULP * 2; /* As often as not, so no branch. */
    bool up = scaled.rest > ULP / 2;
    uint64_t significand = scaled.significand + up;
    int64_t excess = scaled.rest - (up ? ULP : 0), step = (int64_t)scaled.step & (4 * ULP - 1);
    int64_t last = (int64_t)(digits % 10);
    /* They must be the nearest of their length, and neither shorter neighbour may read back. */
    return coarse | (((significand & (significand - 1)) != 0) & (2 * llabs(excess) + DOUBT < step) &
                     (last * step - excess > ULP / 2 + DOUBT) &
                     ((10 - last) * step + excess > ULP / 2 + DOUBT));
}

bool real_digits_are_shortest(uint64_t digits, int exponent, TypeKind kind)
{
    /* With the format a constant, the 128-bit shifts are by known amounts. */
    return kind == TYPE_FLOAT ? digits_are_shortest(digits, exponent, format_of(TYPE_FLOAT))
                              : digits_are_shortest(digits, exponent, format_of(TYPE_DOUBLE));
}

/* Prices and measurements. No two numbers of 15 digits are the same double, so if eight decimals
 * read back, they are the shortest digits followed by zeros. NULL for any other value. */
static ALWAYS_INLINE char *print_few_decimals(char *out, double magnitude)
{
    if (!(magnitude >= 1e-3 && magnitude < 1e7))
        return NULL;
    int64_t scaled = (int64_t)(magnitude * 1e8 + 0.5);
    if ((double)scaled / 1e8 != magnitude)
        return NULL;
    uint64_t whole = eight_digits((uint64_t)scaled / 100000000),
             decimals = eight_digits((uint64_t)scaled % 100000000);
    out = eight_digits_print(out, whole);
    *out = '.';
    word_store(out + 1, decimals);
    return out + 9 - __builtin_clzll((decimals ^ EACH_BYTE('0')) | 1) / 8;
}

static ALWAYS_INLINE RealText text_of(RealDigits value)
{
    int count = digit_count(value.digits), whole = count + value.exponent;
    uint64_t all = value.digits * powers_of_ten[REAL_MOST_DIGITS - count];
    uint64_t top = all / 1000000000, rest = all - top * 1000000000, middle = rest / 10;
    return real_text_of(eight_digits(top), eight_digits(middle), rest - middle * 10, whole);
}

char *real_print(char out[static REAL_TEXT_MAX], double value, TypeKind kind)
{
    if (UNLIKELY(!isfinite(value)))
        return stpcpy(out, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
    *out = '-';
    out += signbit(value) != 0;
    char *end = kind == TYPE_DOUBLE ? print_few_decimals(out, fabs(value)) : NULL;
    if (end)
        return end;
    return value == 0 ? stpcpy(out, "0.0")
                      : real_text_print(out, text_of(padded_digits(value, kind)));
}

static bool parse_slowly(Str text, TypeKind kind, double *out)
{
    OWNED(char) copy = memory_printf("%.*s", STR_ARG(text));
    char *end;
    *out = parse_with_libc(copy, kind, &end);
    return (size_t)(end - copy) == text.size;
}

static bool parse_numeral(Str text, TypeKind kind, double *out)
{
    Numeral numeral;
    TRY(numeral_scan(text, &numeral));
    size_t count = numeral_size(&numeral);
    for (size_t at = 0; count > 19 && numeral_digit(&numeral, at) == 0; at++)
        count--;
    if (count > 19)
        return parse_slowly(text, kind, out);
    int exponent = (int)(numeral.exponent - (int64_t)numeral.fraction.size);
    *out = real_from_digits(numeral.digits, exponent, kind);
    *out = numeral.negative ? -*out : *out;
    return true;
}

bool real_parse(Str text, TypeKind kind, double *out)
{
    if (LIKELY(parse_numeral(text, kind, out)))
        return true;
    Str body = text;
    bool negative = str_take_sign(&body);
    if (str_equal(body, STR("NaN")) || str_equal(body, STR("Infinity"))) {
        *out = body.size == 3 ? NAN : negative ? -INFINITY : INFINITY;
        return true;
    }
    TRY(body.size > 1);
    char suffix = ascii_lower(text.data[text.size - 1]);
    text.size -= suffix == 'f' || suffix == 'd';
    bool hexadecimal = body.data[0] == '0' && ascii_lower(body.data[1]) == 'x' &&
                       (memchr(body.data, 'p', body.size) || memchr(body.data, 'P', body.size));
    return hexadecimal ? parse_slowly(text, kind, out) : parse_numeral(text, kind, out);
}
