/* digits.h: integers as decimal text, eight digits at a time. */
#pragma once

#include "base/type.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's low byte must come first");

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
#define INTEGER_TEXT_MAX 20

extern const uint64_t powers_of_ten[20];
extern const char digit_pairs[201];

static ALWAYS_INLINE uint64_t word_load(const char *from)
{
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

static ALWAYS_INLINE void word_store(char *to, uint64_t word)
{
    memcpy(to, &word, sizeof word);
}

/* Keeps the bits that an integer type has, as Java's casts do. */
static ALWAYS_INLINE int64_t integer_wrap(int64_t value, TypeKind kind)
{
    int spare = kind == TYPE_TINYINT ? 56 : kind == TYPE_SMALLINT ? 48 : kind == TYPE_INT ? 32 : 0;
    return (int64_t)((uint64_t)value << spare) >> spare;
}

static ALWAYS_INLINE bool integer_fits(Int128 value, TypeKind kind)
{
    return integer_wrap((int64_t)value, kind) == value;
}

/* Zero has one digit. */
static ALWAYS_INLINE int digit_count(uint64_t value)
{
    int estimate = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    return estimate + ((value | 1) >= powers_of_ten[estimate]);
}

/* The eight digits of a value below 10^8, as the bytes of a word. */
static ALWAYS_INLINE uint64_t eight_digits(uint64_t value)
{
    uint64_t high = value * 109951163 >> 40;
    uint64_t fours = high | (value - high * 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    return (tens | (twos - tens * 10) << 8) | EACH_BYTE('0');
}

/* The printers return the end of what they wrote, and may scribble on eight bytes after it. */

static ALWAYS_INLINE char *two_digits_print(char *out, uint32_t below_100)
{
    memcpy(out, digit_pairs + 2 * below_100, 2);
    return out + 2;
}

/* A word from eight_digits(), without the zeros in front. Zero keeps one. */
static ALWAYS_INLINE char *eight_digits_print(char *out, uint64_t word)
{
    unsigned zeros = (unsigned)__builtin_ctzll((word ^ EACH_BYTE('0')) | UINT64_C(1) << 56) / 8;
    word_store(out, word >> 8 * zeros);
    return out + 8 - zeros;
}

/* Exactly `width` digits (1 to 24), with zeros in front. The value must fit. */
static ALWAYS_INLINE char *digits_print(char *out, uint64_t value, int width)
{
    if (LIKELY(width <= 8)) {
        word_store(out, eight_digits(value) >> (64 - 8 * width));
        return out + width;
    }
    uint64_t high = value / 100000000;
    if (width <= 16) {
        word_store(out, eight_digits(high) >> (128 - 8 * width));
    } else {
        word_store(out, eight_digits(high / 100000000) >> (192 - 8 * width));
        word_store(out + width - 16, eight_digits(high % 100000000));
    }
    word_store(out + width - 8, eight_digits(value - high * 100000000));
    return out + width;
}

static ALWAYS_INLINE uint64_t integer_magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static ALWAYS_INLINE char *integer_print(char *out, int64_t value)
{
    uint64_t magnitude = integer_magnitude(value);
    *out = '-';
    return digits_print(out + (value < 0), magnitude, digit_count(magnitude));
}

/* With a point before the last `decimals` digits (0 to 18), and at least one digit before it. It
 * may scribble up to 32 bytes from `out`. */
static ALWAYS_INLINE char *digits_print_point(char *out, uint64_t value, int decimals)
{
    int count = digit_count(value), whole = MAX(count - decimals, 1);
    if (whole + decimals <= 8) {
        uint64_t word = eight_digits(value) >> (64 - 8 * (whole + decimals));
        word_store(out, word);
        out[whole] = '.';
        word_store(out + whole + 1, word >> (8 * whole & 63));
        return out + whole + decimals + (decimals > 0);
    }
    if (!decimals)
        return digits_print(out, value, whole);
    uint64_t units = value / powers_of_ten[decimals];
    out = digits_print(out, units, whole);
    *out = '.';
    return digits_print(out + 1, value - units * powers_of_ten[decimals], decimals);
}

static ALWAYS_INLINE int two_digits_value(const char *text)
{
    uint16_t pair;
    memcpy(&pair, text, sizeof pair);
    return (uint8_t)((pair & 0x0F0F) * (10 << 8 | 1) >> 8);
}

/* The value of a word whose bytes are each 0 to 9. */
static ALWAYS_INLINE uint64_t eight_digits_value(uint64_t word)
{
    word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
    return word * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* The value of 1 to 19 bytes that are known to be digits. Reads up to seven bytes past them. */
static ALWAYS_INLINE uint64_t digits_value(const char *digits, size_t count)
{
    size_t first = (count - 1) % 8 + 1;
    uint64_t value = eight_digits_value((word_load(digits) & EACH_BYTE(15)) << (64 - 8 * first));
    for (size_t at = first; at < count; at += 8)
        value = value * 100000000 + eight_digits_value(word_load(digits + at) & EACH_BYTE(15));
    return value;
}
