#include "values/sql_pattern.h"

#include "base/buffer.h"
#include "values/calendar.h"
#include "values/date_items.h"
#include "values/digits.h"
#include "values/numeral.h"

#define SEPARATORS "-./,';: "
#define LONGEST_NAME 9
#define FRACTION_DIGITS 9

typedef enum Part {
    PART_YEAR,
    PART_MONTH,
    PART_DAY,
    PART_DAY_OF_YEAR,
    PART_HOUR,
    PART_HOUR_12,
    PART_MINUTE,
    PART_SECOND,
    PART_FRACTION,
    PART_AFTERNOON,
    PART_SECOND_OF_DAY, /* This and the next two are only printed. */
    PART_QUARTER,
    PART_WEEKDAY,
    PART_TEXT,
    PART_SEPARATOR,
    PART_COUNT,
} Part;

typedef struct Token {
    const char *spelling;
    Part part;
    int width;
    const char *const *names; /* For a part in words. */
    Str written;
    bool unpadded;
} Token;

struct SqlPattern {
    ARRAY(Token) tokens;
    unsigned parts; /* A bit for each Part that it has. */
};

static const char *const halves[] = {"AM", "PM"}, *const dotted_halves[] = {"A.M.", "P.M."};

/* clang-format off */
static const Token known[] = { /* Each before those that it starts with. */
    {"yyyy", PART_YEAR, 4}, {"yyy", PART_YEAR, 3}, {"yy", PART_YEAR, 2}, {"y", PART_YEAR, 1},
    {"rrrr", PART_YEAR, 4}, {"rr", PART_YEAR, 2}, {"q", PART_QUARTER, 1}, {"mm", PART_MONTH, 2},
    {"month", PART_MONTH, LONGEST_NAME, month_names}, {"mon", PART_MONTH, 3, month_names},
    {"day", PART_WEEKDAY, LONGEST_NAME, weekday_names}, {"dy", PART_WEEKDAY, 3, weekday_names},
    {"ddd", PART_DAY_OF_YEAR, 3}, {"dd", PART_DAY, 2}, {"d", PART_WEEKDAY, 1},
    {"hh24", PART_HOUR, 2}, {"hh12", PART_HOUR_12, 2}, {"hh", PART_HOUR_12, 2},
    {"mi", PART_MINUTE, 2}, {"sssss", PART_SECOND_OF_DAY, 5}, {"ss", PART_SECOND, 2},
    {"ff", PART_FRACTION, 0}, {"am", PART_AFTERNOON, 2, halves}, {"pm", PART_AFTERNOON, 2, halves},
    {"a.m.", PART_AFTERNOON, 4, dotted_halves}, {"p.m.", PART_AFTERNOON, 4, dotted_halves},
    {"t", PART_TEXT}, {"z", PART_TEXT},
};
/* clang-format on */

static Str take_separators(Str *rest)
{
    Str taken = {rest->data, 0};
    while (taken.size < rest->size && char_is_one_of(rest->data[taken.size], SEPARATORS))
        taken.size++;
    *rest = str_skip(*rest, taken.size);
    return taken;
}

static bool take_quoted(Str *rest, Token *out)
{
    size_t end = str_find(str_skip(*rest, 1), STR("\""));
    TRY(end != STR_NOT_FOUND);
    *out = (Token){.part = PART_TEXT, .written = str_slice(*rest, 1, end + 1)};
    *rest = str_skip(*rest, end + 2);
    return !str_contains(out->written, STR("\\"));
}

static bool take_token(Str *rest, Arena *arena, Token *out)
{
    if (rest->data[0] == '"')
        return take_quoted(rest, out);
    *out = (Token){.part = PART_SEPARATOR, .written = take_separators(rest)};
    if (out->written.size)
        return true;
    bool unpadded = take_word(rest, STR("fm"));
    const char *start = rest->data;
    for (const Token *token = known; token < known + COUNT_OF(known); token++) {
        if (!take_word(rest, str_of(token->spelling)))
            continue;
        *out = *token;
        out->unpadded = unpadded;
        out->written = (Str){start, strlen(token->spelling)};
        if (token->part == PART_TEXT)
            out->written = str_of(arena_upper(arena, out->written));
        uint64_t digits = 0;
        if (token->part == PART_FRACTION && str_take_digits(rest, 1, &digits).size)
            return (out->width = (int)digits) > 0;
        return true;
    }
    return false;
}

static bool has(const SqlPattern *pattern, Part part)
{
    return pattern->parts >> part & 1;
}

static bool check_parsable(const SqlPattern *pattern, Str text, Error *err)
{
    const char *fault = NULL;
    if (has(pattern, PART_SECOND_OF_DAY) || has(pattern, PART_QUARTER) ||
        has(pattern, PART_WEEKDAY))
        fault = "has a weekday, a quarter or SSSSS";
    else if (has(pattern, PART_HOUR) &&
             (has(pattern, PART_HOUR_12) || has(pattern, PART_AFTERNOON)))
        fault = "mixes the 24-hour clock with the 12-hour one";
    else if (!has(pattern, PART_YEAR) || has(pattern, PART_MONTH) != has(pattern, PART_DAY) ||
             has(pattern, PART_DAY) == has(pattern, PART_DAY_OF_YEAR))
        fault = "needs a year, and either a month and a day or DDD";
    return !fault || fail(err, ERROR_USAGE, "cannot read text with format \"%s\", which %s",
                          str_show(text).text, fault);
}

bool sql_pattern_compile(Str text, bool for_parsing, Arena *arena, const SqlPattern **out,
                         Error *err)
{
    SqlPattern *pattern = ARENA_NEW(arena, SqlPattern);
    for (Str rest = text; rest.size;) {
        Str from = rest;
        Token token;
        if (!take_token(&rest, arena, &token)) {
            error_set(err, ERROR_USAGE, "format \"%s\" is not supported from \"%s\" on",
                      str_show(text).text, str_show(from).text);
            return error_hint(err, "A format is like 'YYYY-MM-DD HH24:MI:SS.FF3'.");
        }
        if (for_parsing && token.part < PART_TEXT && has(pattern, token.part))
            return fail(err, ERROR_USAGE, "format \"%s\" gives a second value with \"%s\"",
                        str_show(text).text, str_show(token.written).text);
        pattern->parts |= 1U << token.part;
        ARRAY_PUSH(arena, &pattern->tokens, token);
    }
    *out = pattern;
    return !for_parsing || check_parsable(pattern, text, err);
}

static int power_of_ten(int digits)
{
    return (int)powers_of_ten[digits];
}

/* MONTH gives MAY, Month gives May and month gives may. */
static void append_name(const Token *token, int value, Buffer *out)
{
    bool half = token->part == PART_AFTERNOON;
    const char *name = token->names[value - !half], *written = token->written.data;
    bool capital = written[0] != ascii_lower(written[0]);
    bool capitals = capital && (half || written[1] != ascii_lower(written[1]));
    int size = MIN((int)strlen(name), token->width);
    for (int i = 0; i < size; i++) {
        char small = ascii_lower(name[i]);
        bool raise = ascii_is_letter(small) && (capitals || (capital && i == 0));
        buffer_append_char(out, (char)(raise ? small - 'a' + 'A' : small));
    }
    buffer_printf(out, "%*s", token->unpadded ? 0 : token->width - size, "");
}

static void append_number(const Token *token, int value, Buffer *out)
{
    int width = token->unpadded ? 1 : token->width;
    if (token->part == PART_FRACTION) {
        width = token->width ? token->width : FRACTION_DIGITS;
        value /= power_of_ten(FRACTION_DIGITS - width);
        for (; !token->width && width > 1 && value % 10 == 0; width--)
            value /= 10;
    } else if (token->part == PART_YEAR) {
        value %= power_of_ten(token->width);
    } else if (token->part == PART_WEEKDAY) {
        value = value % 7 + 1; /* From Sunday. */
    }
    buffer_printf(out, "%0*d", width, value);
}

Str sql_pattern_format(const SqlPattern *pattern, Int128 timestamp, Arena *arena)
{
    int64_t seconds = timestamp_seconds(timestamp), days = days_from_seconds(seconds);
    CivilTime time = time_from_seconds(seconds);
    const int values[PART_COUNT] = {
        [PART_YEAR] = time.date.year,
        [PART_MONTH] = time.date.month,
        [PART_DAY] = time.date.day,
        [PART_DAY_OF_YEAR] = day_of_year(days),
        [PART_HOUR] = time.hour,
        [PART_HOUR_12] = (time.hour + 11) % 12 + 1,
        [PART_MINUTE] = time.minute,
        [PART_SECOND] = time.second,
        [PART_FRACTION] = (int)timestamp_nanos(timestamp),
        [PART_AFTERNOON] = time.hour >= 12,
        [PART_SECOND_OF_DAY] = (int)floor_modulo(seconds, SECONDS_PER_DAY),
        [PART_QUARTER] = (time.date.month + 2) / 3,
        [PART_WEEKDAY] = day_of_week(days),
    };
    SCOPED_BUFFER text = {0};
    for (size_t i = 0; i < pattern->tokens.count; i++) {
        const Token *token = &pattern->tokens.items[i];
        if (token->part >= PART_TEXT)
            buffer_append(&text, token->written);
        else if (token->names)
            append_name(token, values[token->part], &text);
        else
            append_number(token, values[token->part], &text);
    }
    return arena_copy(arena, buffer_str(&text));
}

static bool take_name(const Token *token, Str *rest, int *out)
{
    bool half = token->part == PART_AFTERNOON;
    for (int i = 0; i < (half ? 2 : 12); i++) {
        Str name = str_of(token->names[i]);
        *out = i + !half;
        if (half ? take_word(rest, str_of(halves[i])) || take_word(rest, str_of(dotted_halves[i]))
                 : take_word(rest, str_slice(name, 0, MIN(name.size, (size_t)token->width))))
            return true;
    }
    return false;
}

/* RR takes two digits for the nearer side of a century's middle. */
static int whole_year(const Token *token, int year, int digits, int this_year)
{
    int whole = this_year - this_year % power_of_ten(digits) + year;
    if (token->spelling[0] == 'r' && digits == 2)
        whole += 100 * ((this_year % 100 >= 50) - (year >= 50));
    return whole;
}

static bool take_value(const Token *token, Str *rest, int this_year, int *out)
{
    if (token->part == PART_SEPARATOR)
        return take_separators(rest).size > 0;
    if (token->part == PART_TEXT)
        return take_word(rest, token->written);
    if (token->names)
        return take_name(token, rest, out);
    uint64_t value = 0;
    int most = token->width ? token->width : FRACTION_DIGITS;
    most = token->part == PART_YEAR && token->spelling[0] == 'r' ? 4 : most;
    int digits = (int)str_take_digits(rest, (size_t)most, &value).size;
    *out = (int)value;
    if (token->part == PART_YEAR)
        *out = whole_year(token, *out, digits, this_year);
    if (token->part == PART_FRACTION)
        *out *= power_of_ten(FRACTION_DIGITS - digits);
    return digits > 0;
}

bool sql_pattern_parse(const SqlPattern *pattern, Str text, int this_year, Int128 *out)
{
    int values[PART_COUNT] = {
        [PART_MONTH] = 1, [PART_DAY] = 1, [PART_DAY_OF_YEAR] = 1, [PART_HOUR_12] = 12};
    for (size_t i = 0; i < pattern->tokens.count; i++) {
        const Token *token = &pattern->tokens.items[i];
        TRY(take_value(token, &text, this_year, &values[token->part]));
    }
    CivilTime time = {{values[PART_YEAR], values[PART_MONTH], values[PART_DAY]},
                      values[PART_HOUR] + values[PART_HOUR_12] % 12 + 12 * values[PART_AFTERNOON],
                      values[PART_MINUTE],
                      values[PART_SECOND]};
    int64_t later = values[PART_DAY_OF_YEAR] - 1;
    TRY(!text.size && date_is_valid(time.date) && later >= 0 &&
        later < 365 + year_is_leap(time.date.year));
    TRY(values[PART_HOUR_12] >= 1 && values[PART_HOUR_12] <= 12 && time.hour < 24 &&
        time.minute < 60 && time.second < 60);
    *out = timestamp_make(seconds_from_time(time) + later * SECONDS_PER_DAY,
                          (uint32_t)values[PART_FRACTION]);
    return true;
}
