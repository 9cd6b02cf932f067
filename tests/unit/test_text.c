/* The three sets of rules for reading text, and the vector loops that must agree with them. */
#include "unit.h"

#include <math.h>

#include "base/simd.h"
#include "values/calendar.h"
#include "values/decimal.h"
#include "values/text.h"

#define STOPS "stops"
#define ROWS 20000

static const char *outcome(const Type *type, Str text, const TextOptions *options)
{
    Value value;
    if (text_parse(type, arena_copy(test_arena, text), options, test_arena, &value))
        return STOPS;
    return value.is_null ? "NULL" : arena_cstr(test_arena, text_print(type, value, test_arena));
}

static void assert_reads(const Type *type, const char *text, const char *carefully,
                         const char *as_hive)
{
    assert_string_equal(outcome(type, str_of(text), &(TextOptions){0}), carefully);
    assert_string_equal(outcome(type, str_of(text), &(TextOptions){.rules = TEXT_HIVE_COLUMN}),
                        as_hive);
}

TEST(what_has_one_meaning_is_read_where_hive_gives_null)
{
    assert_reads(type_of(TYPE_INT), " 7 ", "7", "NULL");
    assert_reads(type_of(TYPE_INT), "1e2", "100", "NULL");
    assert_reads(type_of(TYPE_INT), "+007.00", "7", "7");
    assert_reads(type_of(TYPE_INT), "Null", "NULL", "NULL");
    assert_reads(type_of(TYPE_DATE), "", "NULL", "NULL");
    assert_reads(type_of(TYPE_BOOLEAN), " yes", "true", "NULL");
    assert_reads(type_of(TYPE_DOUBLE), "-inf", "-Infinity", "NULL");
    assert_reads(type_of(TYPE_DATE), "2026/01/05", "2026-01-05", "NULL");
    assert_reads(type_of(TYPE_DATE), "2026-1-5 00:00:00", "2026-01-05", "2026-01-05");
    assert_reads(type_of(TYPE_TIMESTAMP), "2026-01-05", "2026-01-05 00:00:00", "NULL");
    assert_reads(type_of(TYPE_TIMESTAMP), "2026-01-05T10:00:00.50Z", "2026-01-05 10:00:00.5",
                 "NULL");
    assert_reads(type_decimal(test_arena, 5, 2), "-0.004", "0.00", "0.00");
    assert_reads(type_sized(test_arena, TYPE_CHAR, 3), "é     ", "é  ", "é  ");
}

TEST(what_hive_would_lose_or_damage_stops)
{
    assert_reads(type_of(TYPE_INT), "1.5", STOPS, "1");
    assert_reads(type_of(TYPE_INT), "1,000", STOPS, "NULL");
    assert_reads(type_of(TYPE_TINYINT), "128", STOPS, "NULL");
    assert_reads(type_of(TYPE_BIGINT), "9223372036854775808", STOPS, "NULL");
    assert_reads(type_of(TYPE_DOUBLE), "1e999", STOPS, "Infinity");
    assert_reads(type_decimal(test_arena, 5, 2), "999.995", STOPS, "NULL");
    assert_reads(type_of(TYPE_DATE), "01/02/2026", STOPS, "NULL");
    assert_reads(type_of(TYPE_DATE), "26-01-02", STOPS, "0026-01-02");
    assert_reads(type_of(TYPE_DATE), "2026-02-30", STOPS, "NULL");
    assert_reads(type_of(TYPE_DATE), "2026-02-03 10:00:00", STOPS, "2026-02-03");
    assert_reads(type_of(TYPE_TIMESTAMP), "2026-01-05T10:00:00+09:00", STOPS, "NULL");
    assert_reads(type_sized(test_arena, TYPE_VARCHAR, 2), "año", STOPS, "añ");
}

TEST(an_ambiguous_date_names_the_property_that_would_read_it)
{
    Value value;
    const Type *date = type_of(TYPE_DATE);
    const TextFault *fault =
        text_parse(date, STR("01/02/2026"), &(TextOptions){0}, test_arena, &value);
    assert_fails(text_fail(date, STR("01/02/2026"), fault, &test_error),
                 "\"01/02/2026\" is not a valid date");
    assert_non_null(strstr(test_error.hint, "timestamp.formats"));
}

TEST(timestamp_formats_come_first_and_only_hive_drops_their_microseconds)
{
    TextOptions options = {0};
    assert_ok(timestamp_formats_parse(STR("dd/MM/YYYY, millis,iso8601,MMM d\\, yyyy,rfc1123"),
                                      test_arena, &options.timestamp_formats, &test_error));
    const Type *type = type_of(TYPE_TIMESTAMP);
    assert_string_equal(outcome(type, STR("1/02/2026"), &options), "2026-02-01 00:00:00");
    assert_string_equal(outcome(type_of(TYPE_DATE), STR("01/02/2026"), &options), "2026-02-01");
    assert_string_equal(outcome(type, STR("30/02/2026"), &options), STOPS);
    assert_string_equal(outcome(type, STR("-1"), &options), "1969-12-31 23:59:59.999");
    assert_string_equal(outcome(type, STR("March 4, 2026"), &options), "2026-03-04 00:00:00");
    assert_string_equal(outcome(type, STR("Wed, 4 Mar 2026 10:00:00 +0100"), &options),
                        "2026-03-04 09:00:00");
    Str precise = STR("2026-01-05T10:00:00.123456+09:00");
    assert_string_equal(outcome(type, precise, &options), "2026-01-05 01:00:00.123456");
    options.rules = TEXT_HIVE_COLUMN;
    assert_string_equal(outcome(type, precise, &options), "2026-01-05 01:00:00.123");
}

static Value random_value(const Type *type, uint64_t *seed)
{
    int64_t bits = (int64_t)test_random(seed) >> test_random(seed) % 64;
    uint64_t more = test_random(seed);
    double real = (double)bits / (double)decimal_powers[more % 22];
    if (more >> 32 & 1)
        real = (double)(bits % 100000) * pow(10, (double)(more % 640) - 325);
    else if (more >> 33 & 1)
        real = (double)(bits % 1000000000) / (double)decimal_powers[more % 12];
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return (Value){.flag = more % 2};
    case TYPE_DECIMAL:
        if (more >> 32 & 1)
            return (Value){.wide = bits % decimal_powers[type->precision]};
        return (Value){.wide = (Int128)bits * (int64_t)(more >> more % 64 >> 2)};
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return (Value){.real = type->kind == TYPE_FLOAT ? (float)real : real};
    case TYPE_DATE:
        return (Value){.integer = bits % 4000000};
    case TYPE_TIMESTAMP:
        return (Value){
            .wide = timestamp_from_units(bits % 300000000000, (int64_t)decimal_powers[more % 10])};
    default:
        return (Value){.integer = bits};
    }
}

/* What Hive would print, often with a byte or two changed, added or removed. */
static Str random_field(const Type *type, uint64_t *seed)
{
    static const char bytes[] = "00000123456789999--..  +eE:T";
    SCOPED_BUFFER text = {0};
    text_append(type, random_value(type, seed), &text);
    for (uint64_t changes = test_random(seed) % 3; changes && text.size; changes--) {
        char byte = bytes[test_random(seed) % (sizeof bytes - 1)];
        uint64_t how = test_random(seed) % 3;
        if (how == 0)
            text.data[test_random(seed) % text.size] = byte;
        else if (how == 1)
            buffer_append_char(&text, byte);
        else
            text.size -= 1 + test_random(seed) % text.size;
    }
    return arena_copy(test_arena, buffer_str(&text));
}

static void assert_column_agrees(const Type *type, const Str *fields, const TextOptions *options,
                                 TextGoal goal)
{
    Str *copy = memcpy(ARENA_ARRAY(test_arena, Str, ROWS), fields, ROWS * sizeof *fields);
    BadFields bad = {0};
    Vector read = text_read_column(type, copy, NULL, ROWS, options, goal, test_arena, &bad);
    Vector texts = vector_print(&read, ROWS, test_arena),
           values = vector_decode(&read, ROWS, test_arena);
    Vector reprinted = vector_print(&values, ROWS, test_arena);
    for (size_t row = 0, next_bad = 0; row < ROWS; row++) {
        const char *expected = outcome(type, fields[row], options);
        bool stops = next_bad < bad.count && bad.items[next_bad].row == row;
        next_bad += stops;
        if (vector_is_null(&read, row)) {
            assert_string_equal(stops ? STOPS : "NULL", expected);
            assert_int_equal(texts.texts[row].size, 0);
        } else {
            assert_str(texts.texts[row], expected);
            assert_str(reprinted.texts[row], expected);
        }
    }
}

TEST(columns_read_as_single_values_do_at_every_vector_level)
{
    static const Type types[] = {{TYPE_BOOLEAN},         {TYPE_TINYINT},
                                 {TYPE_SMALLINT},        {TYPE_INT},
                                 {TYPE_BIGINT},          {TYPE_FLOAT},
                                 {TYPE_DOUBLE},          {TYPE_DATE},
                                 {TYPE_TIMESTAMP},       {TYPE_DECIMAL, 10, 2},
                                 {TYPE_DECIMAL, 5, 5},   {TYPE_DECIMAL, 20, 0},
                                 {TYPE_DECIMAL, 38, 18}, {TYPE_DECIMAL, 38, 30},
                                 {TYPE_DECIMAL, 38, 38}, {TYPE_DECIMAL, 4, 0},
                                 {TYPE_DECIMAL, 18, 1},  {TYPE_DECIMAL, 16, 14}};
    const TextOptions options[] = {
        {TEXT_CAREFUL}, {TEXT_HIVE_COLUMN, .null_marker = STR("0")}, {TEXT_HIVE_CAST}};
    SimdLevel best = simd_level;
    uint64_t seed = 1;
    for (const Type *type = types; type < types + COUNT_OF(types);
         type++, arena_reset(test_arena)) {
        Str *fields = ARENA_ARRAY(test_arena, Str, ROWS);
        for (size_t row = 0; row < ROWS; row++)
            fields[row] = random_field(type, &seed);
        for (simd_level = SIMD_PLAIN; simd_level <= best; simd_level++)
            for (size_t i = 0; i < 2 * COUNT_OF(options); i++)
                assert_column_agrees(type, fields, &options[i / 2], (TextGoal)(i % 2));
    }
    simd_level = best;
}

TEST(a_well_printed_field_is_never_converted)
{
    static const struct {
        Type type;
        const char *text;
    } cases[] = {{{TYPE_BOOLEAN}, "false"},
                 {{TYPE_INT}, "-2147483647"},
                 {{TYPE_DECIMAL, 10, 2}, "-0.50"},
                 {{TYPE_DOUBLE}, "0.30000000000000004"},
                 {{TYPE_FLOAT}, "3.1415927"},
                 {{TYPE_DATE}, "2026-12-31"},
                 {{TYPE_TIMESTAMP}, "2026-12-31 23:59:59.123"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Str given = arena_copy(test_arena, str_of(cases[i].text)), field = given;
        BadFields bad = {0};
        Vector read = text_read_column(&cases[i].type, &field, NULL, 1, &(TextOptions){0},
                                       TEXT_KEEP_PRINTED, test_arena, &bad);
        assert_true(read.printed);
        assert_ptr_equal(read.texts[0].data, given.data);
    }
}
