/* number_print_simd.c: the digits of everyday integers and doubles, several at a time.
 *
 * A double times the power of ten that gives it 17 whole digits is exactly the sum of two doubles.
 * Within half its last place of that sum lies a multiple of 100, or else of 10, or else a whole
 * number, and the nearest such is the digits. In this range no step but the first product rounds,
 * and no candidate falls on the edge of the interval. */
#include <math.h>

#include "values/number_print.h"
#include "values/real.h"

#define LEAST 1e-3
#define BEYOND 1e13
#define LEAST_WHOLE (-2) /* RealText.whole of LEAST. */

typedef double Reals __attribute__((vector_size(WIDE_BYTES)));
typedef uint64_t Words __attribute__((vector_size(WIDE_BYTES)));
typedef uint32_t Fours __attribute__((vector_size(WIDE_BYTES)));
typedef uint16_t Twos __attribute__((vector_size(WIDE_BYTES)));
#define WIDTH (sizeof(Reals) / sizeof(double))

typedef struct Work {
    Reals magnitudes[NUMBERS_AT_ONCE / WIDTH], powers[NUMBERS_AT_ONCE / WIDTH];
    Words firsts[NUMBERS_AT_ONCE / WIDTH], seconds[NUMBERS_AT_ONCE / WIDTH];
    Words lasts[NUMBERS_AT_ONCE / WIDTH];
    int wholes[NUMBERS_AT_ONCE];
} Work;

static ALWAYS_INLINE bool is_everyday(double value)
{
    return (fabs(value) >= LEAST) & (fabs(value) < BEYOND);
}

static ALWAYS_INLINE void find_power(Work *work, size_t index, double value)
{
    static const double tens[] = {1e-3, 1e-2, 1e-1, 1e0,  1e1,  1e2,  1e3,  1e4,
                                  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11, 1e12,
                                  1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    double magnitude = LIKELY(is_everyday(value)) ? fabs(value) : 1;
    int64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    int whole = (((int)(bits >> 52) - 1023) * 1233 >> 12) + 1;
    whole += magnitude >= tens[whole + 1 - LEAST_WHOLE];
    work->wholes[index] = whole;
    work->magnitudes[index / WIDTH][index % WIDTH] = magnitude;
    work->powers[index / WIDTH][index % WIDTH] = tens[REAL_MOST_DIGITS - whole + 1 - LEAST_WHOLE];
}

static ALWAYS_INLINE Reals keep_bits(Reals values, uint64_t mask)
{
    return (Reals)((Words)values & mask);
}

static ALWAYS_INLINE Reals nearest_whole(Reals values)
{
    return values + 0x1.8p52 - 0x1.8p52;
}

/* Of whole numbers below 2^32 that are not negative. */
static ALWAYS_INLINE Words as_words(Reals values)
{
    return (Words)(values + 0x1p52) & UINT32_MAX;
}

static ALWAYS_INLINE Reals quotient_of(Reals whole, double divisor)
{
    return nearest_whole((whole - (divisor - 1) / 2) * (1 / divisor));
}

/* Dekker's: what `product` lacks of a * b. */
static ALWAYS_INLINE Reals product_error(Reals a, Reals b, Reals product)
{
    Reals a_high = keep_bits(a, UINT64_MAX << 27), b_high = keep_bits(b, UINT64_MAX << 27);
    Reals a_low = a - a_high, b_low = b - b_high;
    return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
}

static ALWAYS_INLINE Reals pick_if_near(Reals candidate, Reals exact, Reals reach, Reals otherwise)
{
    Words near = (Words)(keep_bits(exact - candidate, INT64_MAX) < reach);
    return (Reals)(((Words)candidate & near) | ((Words)otherwise & ~near));
}

/* As eight_digits(), in lanes that are narrow enough to multiply. */
static ALWAYS_INLINE Words eight_digits_each(Reals values)
{
    Reals high = quotient_of(values, 1e4);
    Fours fours = (Fours)(as_words(high) | as_words(values - high * 1e4) << 32);
    Fours hundreds = fours * 10486 >> 20;
    Twos twos = (Twos)(hundreds | (fours - hundreds * 100) << 16);
    Twos tens = twos * 103 >> 10;
    return (Words)(tens | (twos - tens * 10) << 8) | EACH_BYTE('0');
}

static ALWAYS_INLINE void find_digits(Work *work, size_t at)
{
    Reals magnitudes = work->magnitudes[at], powers = work->powers[at];
    Reals scaled = magnitudes * powers;
    Reals reach = keep_bits(magnitudes, UINT64_MAX << 52) * 0x1p-53 * powers;
    Reals top = nearest_whole(scaled * 1e-9), rest = scaled - top * 1e9;
    Reals hundreds = nearest_whole(rest * 0.01) * 100;
    Reals exact = rest - hundreds + product_error(magnitudes, powers, scaled);
    Reals units = pick_if_near(nearest_whole(exact * 0.1) * 10, exact, reach, nearest_whole(exact));
    rest = hundreds + pick_if_near((Reals){0}, exact, reach, units);
    Reals borrow = quotient_of(rest, 1e9);
    rest -= borrow * 1e9;
    Reals middle = quotient_of(rest, 10);
    work->firsts[at] = (Words)(top + borrow);
    work->seconds[at] = (Words)middle;
    work->lasts[at] = as_words(rest - middle * 10);
}

static ALWAYS_INLINE char *lay_out(const Work *work, size_t index, double value, char *out)
{
    size_t at = index / WIDTH, lane = index % WIDTH;
    *out = '-';
    return real_text_print(out + (value < 0),
                           real_text_of(work->firsts[at][lane], work->seconds[at][lane],
                                        work->lasts[at][lane], work->wholes[index]));
}

char *SIMD_NAME(doubles_print)(char *out, const double *values, size_t count, Str *texts)
{
    Work work;
    size_t vectors = (count + WIDTH - 1) / WIDTH;
    for (size_t i = 0; i < count; i++)
        find_power(&work, i, values[i]);
    for (size_t i = count; i < vectors * WIDTH; i++)
        find_power(&work, i, 1);
    for (size_t at = 0; at < vectors; at++)
        find_digits(&work, at);
    /* In the loop above, this would make a chain too long for the processor to overlap. */
    for (size_t at = 0; at < vectors; at++) {
        work.firsts[at] = eight_digits_each((Reals)work.firsts[at]);
        work.seconds[at] = eight_digits_each((Reals)work.seconds[at]);
    }
    for (size_t i = 0; i < count; i++) {
        char *end = LIKELY(is_everyday(values[i])) ? lay_out(&work, i, values[i], out)
                                                   : real_print(out, values[i], TYPE_DOUBLE);
        texts[i] = (Str){out, (size_t)(end - out)};
        out = end;
    }
    return out;
}

char *SIMD_NAME(integers_print)(char *out, const int64_t *values, size_t count, Str *texts)
{
    Words digits[NUMBERS_AT_ONCE / WIDTH];
    size_t whole_vectors = count / WIDTH;
    for (size_t at = 0; at < whole_vectors; at++) {
        Words words;
        memcpy(&words, values + at * WIDTH, sizeof words);
        Words sign = (Words)((Words){0} - (words >> 63)), two_to_52 = (Words)((Reals){0} + 0x1p52);
        Words magnitudes = ((words ^ sign) - sign) & UINT32_MAX;
        digits[at] = eight_digits_each((Reals)(magnitudes | two_to_52) - 0x1p52);
    }
    for (size_t i = 0; i < count; i++) {
        char *start = out;
        if (LIKELY(i < whole_vectors * WIDTH && integer_magnitude(values[i]) < 100000000)) {
            *out = '-';
            out = eight_digits_print(out + (values[i] < 0), digits[i / WIDTH][i % WIDTH]);
        } else {
            out = integer_print(out, values[i]);
        }
        texts[i] = (Str){start, (size_t)(out - start)};
    }
    return out;
}
