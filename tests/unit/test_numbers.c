/* Doubles against the C library, and decimals against their own inverses. */
#include "unit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "values/base64.h"
#include "values/decimal.h"
#include "values/number_pattern.h"
#include "values/number_print.h"
#include "values/real.h"

#define TRIALS 100000

static double libc_read(const char *text, TypeKind kind)
{
    return kind == TYPE_FLOAT ? strtof(text, NULL) : strtod(text, NULL);
}

/* Any bits at all, or a number with few digits, as people write them. */
static double random_real(uint64_t *seed, TypeKind kind)
{
    uint64_t bits = test_random(seed);
    double wide;
    float narrow;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &bits, sizeof narrow);
    if (test_random(seed) % 2)
        wide = (double)(bits >> test_random(seed) % 64) / pow(10, (double)(test_random(seed) % 20));
    else if (kind == TYPE_FLOAT)
        wide = narrow;
    wide = kind == TYPE_FLOAT ? (float)wide : wide;
    return isfinite(wide) ? wide : 1;
}

static const char *printed(double value, TypeKind kind)
{
    char text[REAL_TEXT_MAX];
    return arena_cstr(test_arena, (Str){text, (size_t)(real_print(text, value, kind) - text)});
}

TEST(reals_print_as_java_does)
{
    static const char *const doubles[] = {"0.0",
                                          "-0.0",
                                          "3.0",
                                          "0.001",
                                          "9.999E-4",
                                          "9999999.0",
                                          "1.0E7",
                                          "1.23456789125E8",
                                          "2.0E23",
                                          "4.9E-324",
                                          "1.7976931348623157E308",
                                          "2.2250738585072014E-308",
                                          "0.30000000000000004",
                                          "0.0012345678901234567",
                                          "NaN",
                                          "-Infinity"};
    for (size_t i = 0; i < COUNT_OF(doubles); i++)
        assert_string_equal(printed(strtod(doubles[i], NULL), TYPE_DOUBLE), doubles[i]);
    static const char *const floats[] = {"1.1", "1.4E-45", "3.4028235E38", "1.6777216E7"};
    for (size_t i = 0; i < COUNT_OF(floats); i++)
        assert_string_equal(printed(strtof(floats[i], NULL), TYPE_FLOAT), floats[i]);
}

TEST(reals_print_the_fewest_digits_that_libc_reads_back)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < TRIALS; trial++, arena_reset(test_arena)) {
        TypeKind kind = trial % 2 ? TYPE_FLOAT : TYPE_DOUBLE;
        double value = random_real(&seed, kind);
        assert_true(libc_read(printed(value, kind), kind) == value);
        int count = digit_count(real_digits(value, kind).digits);
        if (count > 2)
            assert_true(libc_read(arena_printf(test_arena, "%.*e", count - 2, value), kind) !=
                        value);
    }
}

/* Those near a power of ten or two, and those whose digits end halfway between two choices. */
static double awkward_double(uint64_t *seed)
{
    uint64_t kind = test_random(seed) % 5, bits = test_random(seed);
    if (kind == 0)
        return random_real(seed, TYPE_DOUBLE);
    if (kind == 1)
        return ldexp((double)(bits >> 11), (int)(test_random(seed) % 60) - 65);
    if (kind == 2)
        return -ldexp((double)(bits >> (11 + bits % 40)), -(int)(test_random(seed) % 30));
    double value = kind == 3 ? pow(10, (double)(bits % 20) - 5) : ldexp(1, (int)(bits % 60) - 12);
    for (uint64_t steps = test_random(seed) % 20; steps; steps--)
        value = nextafter(value, bits >> 63 ? 0 : INFINITY);
    return value;
}

TEST(a_column_of_doubles_prints_as_each_would_alone)
{
    uint64_t seed = 5;
    SimdLevel best = simd_level;
    for (int trial = 0; trial < TRIALS; trial++, arena_reset(test_arena)) {
        double values[NUMBERS_AT_ONCE];
        char text[NUMBERS_AT_ONCE * REAL_TEXT_MAX];
        Str texts[NUMBERS_AT_ONCE];
        size_t count = 1 + test_random(&seed) % NUMBERS_AT_ONCE;
        for (size_t i = 0; i < count; i++)
            values[i] = awkward_double(&seed);
        simd_level = (SimdLevel)(trial % (best + 1));
        SIMD_CALL(doubles_print)(text, values, count, texts);
        simd_level = best;
        for (size_t i = 0; i < count; i++)
            assert_str(texts[i], printed(values[i], TYPE_DOUBLE));
    }
}

TEST(a_column_of_integers_prints_as_libc_does)
{
    uint64_t seed = 6;
    SimdLevel best = simd_level;
    for (int trial = 0; trial < TRIALS / 10; trial++, arena_reset(test_arena)) {
        int64_t values[NUMBERS_AT_ONCE];
        char text[NUMBERS_AT_ONCE * REAL_TEXT_MAX];
        Str texts[NUMBERS_AT_ONCE];
        size_t count = 1 + test_random(&seed) % NUMBERS_AT_ONCE;
        for (size_t i = 0; i < count; i++) {
            uint64_t bits = test_random(&seed);
            values[i] = i % 2 ? (int64_t)bits >> bits % 64
                              : (int64_t)(powers_of_ten[bits % 19] - (bits >> 63));
        }
        values[test_random(&seed) % count] = INT64_MIN;
        simd_level = (SimdLevel)(trial % (best + 1));
        SIMD_CALL(integers_print)(text, values, count, texts);
        simd_level = best;
        for (size_t i = 0; i < count; i++)
            assert_str(texts[i], arena_printf(test_arena, "%" PRId64, values[i]));
    }
}

TEST(reals_parse_as_libc_does)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < TRIALS; trial++, arena_reset(test_arena)) {
        TypeKind kind = trial % 2 ? TYPE_FLOAT : TYPE_DOUBLE;
        double value = random_real(&seed, kind), parsed;
        /* Halfway between two values is where a parser goes wrong. */
        long double next = kind == TYPE_FLOAT ? nextafterf((float)value, 0) : nextafter(value, 0);
        const char *text = arena_printf(test_arena, "%.*Le", (int)(test_random(&seed) % 24),
                                        trial % 3 ? value : (value + next) / 2);
        assert_true(real_parse(str_of(text), kind, &parsed));
        assert_true(parsed == libc_read(text, kind));
    }
}

TEST(digits_are_called_shortest_only_if_they_are_and_nearly_always_then)
{
    uint64_t seed = 3;
    int missed = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        TypeKind kind = trial % 2 ? TYPE_FLOAT : TYPE_DOUBLE;
        double value = (double)(test_random(&seed) >> 11) / 7e10;
        RealDigits best = real_digits(kind == TYPE_FLOAT ? (float)value : value, kind);
        missed += !real_digits_are_shortest(best.digits, best.exponent, kind);
        uint64_t near = best.digits + test_random(&seed) % 7 - 3;
        bool longer = trial % 3 == 0;
        near = longer ? near * 10 + 1 + test_random(&seed) % 9 : near;
        if (near % 10 && real_digits_are_shortest(near, best.exponent - longer, kind))
            assert_int_equal(
                real_digits(real_from_digits(near, best.exponent - longer, kind), kind).digits,
                near);
    }
    assert_in_range(missed, 0, TRIALS / 20);
}

TEST(integers_print_and_parse_as_libc_does)
{
    uint64_t seed = 4;
    for (int trial = 0; trial < TRIALS; trial++) {
        int64_t value = trial ? (int64_t)test_random(&seed) >> trial % 64 : INT64_MIN;
        char ours[32] = {0}, theirs[32];
        *integer_print(ours, value) = 0;
        snprintf(theirs, sizeof theirs, "%" PRId64, value);
        assert_string_equal(ours, theirs);
        const char *digits = ours + (value < 0);
        assert_int_equal(digits_value(digits, strlen(digits)), integer_magnitude(value));
    }
}

static Decimal random_decimal(uint64_t *seed)
{
    Int128 bits = (Int128)((UInt128)test_random(seed) << 64 | test_random(seed));
    return (Decimal){bits % decimal_powers[1 + test_random(seed) % 38],
                     (int)(test_random(seed) % 39)};
}

static Str decimal_text(Decimal value)
{
    char text[DECIMAL_TEXT_MAX];
    return arena_copy(test_arena, (Str){text, (size_t)(decimal_print(text, value) - text)});
}

TEST(decimals_read_back_and_convert_to_the_nearest_double)
{
    uint64_t seed = 5;
    for (int trial = 0; trial < TRIALS; trial++, arena_reset(test_arena)) {
        Decimal value = random_decimal(&seed);
        Str text = decimal_text(value);
        Int128 parsed, rescaled;
        int scale = (int)(test_random(&seed) % 39);
        bool fits = decimal_rescale(value, scale, &rescaled);
        assert_int_equal(decimal_parse(text, scale, &parsed),
                         fits ? DECIMAL_READ : DECIMAL_TOO_LARGE);
        assert_true(!fits || parsed == rescaled);
        assert_true(decimal_to_double(value) == strtod(arena_cstr(test_arena, text), NULL));
    }
}

TEST(a_decimal_is_its_quotient_times_the_divisor_plus_the_remainder)
{
    uint64_t seed = 6;
    int checked = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        Decimal a = random_decimal(&seed), b = random_decimal(&seed);
        Decimal whole = {0, 0}, product = {0, b.scale}, rest = {0, MAX(a.scale, b.scale)},
                sum = {0, a.scale};
        if (!b.digits || !decimal_quotient(a, b, &whole.digits) ||
            !decimal_multiply(whole, b, b.scale, &product.digits))
            continue;
        assert_true(decimal_remainder(a, b, rest.scale, &rest.digits));
        assert_true(decimal_add(product, rest, a.scale, &sum.digits));
        assert_int_equal(decimal_compare(sum, a), 0);
        checked++;
    }
    assert_in_range(checked, TRIALS / 2, TRIALS);
}

static void assert_formats(const char *pattern, const Type *type, Value value, const char *expected)
{
    const NumberPattern *compiled;
    assert_ok(number_pattern_compile(str_of(pattern), ROUND_HALF_EVEN, test_arena, &compiled,
                                     &test_error));
    assert_str(number_pattern_format(compiled, type, value, test_arena), expected);
}

TEST(number_patterns_keep_every_digit_of_a_decimal)
{
    assert_formats("#,##0.00", type_decimal(test_arena, 38, 3),
                   (Value){.wide = decimal_powers[25] - 15}, "9,999,999,999,999,999,999,999.98");
    assert_formats("0000", type_of(TYPE_INT), (Value){.integer = -7}, "-0007");
    assert_formats("0.0#;(0)", type_of(TYPE_BIGINT), (Value){.integer = INT64_MIN},
                   "(9223372036854775808.0)");
    assert_formats("'#'0 o''clock", type_of(TYPE_INT), (Value){.integer = 5}, "#5 o'clock");
    const NumberPattern *compiled;
    assert_fails(
        number_pattern_compile(STR("0.0.0"), ROUND_HALF_EVEN, test_arena, &compiled, &test_error),
        "number pattern \"0.0.0\" is not valid");
}

TEST(number_patterns_round_doubles_as_libc_does)
{
    uint64_t seed = 7;
    for (int trial = 0; trial < TRIALS / 10; trial++, arena_reset(test_arena)) {
        double value = (double)(test_random(&seed) % 100000) / 1000;
        assert_formats("0.00", type_of(TYPE_DOUBLE), (Value){.real = value},
                       arena_printf(test_arena, "%.2f", value));
    }
}

TEST(bytes_come_back_from_base64_and_hexadecimal)
{
    uint64_t seed = 8, words[5];
    for (size_t size = 0; size <= sizeof words; size++) {
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = test_random(&seed);
        Str bytes = {(const char *)words, size}, back;
        for (Base64Padding padding = BASE64_PADDED; padding <= BASE64_UNPADDED; padding++)
            assert_true(
                base64_decode(base64_encode(bytes, padding, test_arena), test_arena, &back) &&
                str_equal(back, bytes));
        assert_true(hex_decode(hex_encode(bytes, HEX_LOWER, test_arena), test_arena, &back) &&
                    str_equal(back, bytes));
    }
    Str back;
    assert_str(base64_encode(STR("fooba"), BASE64_PADDED, test_arena), "Zm9vYmE=");
    assert_false(base64_decode(STR("Zm9v YmE"), test_arena, &back));
    assert_str(base64_decode_leniently(STR("Zm9v\r\nYmE"), test_arena), "fooba");
}
