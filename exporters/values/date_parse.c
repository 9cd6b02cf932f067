/* date_parse.c: reads text by a date pattern, as Java's "smart" resolver does. */
#include "values/calendar.h"
#include "values/date_items.h"
#include "values/digits.h"
#include "values/numeral.h"
#include "values/zone.h"

typedef enum Slot {
    SLOT_OTHER, /* Read and checked, but of no use in finding the time. */
    SLOT_YEAR,
    SLOT_MONTH,
    SLOT_DAY,
    SLOT_DAY_OF_YEAR,
    SLOT_WEEKDAY,
    SLOT_WEEK_YEAR,
    SLOT_WEEK,
    SLOT_HOUR,
    SLOT_HALF_HOUR,
    SLOT_HALF,
    SLOT_MINUTE,
    SLOT_SECOND,
    SLOT_NANOS,
    SLOT_OFFSET,
    SLOT_COUNT,
} Slot;

typedef struct Reading {
    Str rest;
    uint32_t seen; /* A bit for each slot. */
    int values[SLOT_COUNT];
    const TimeZone *zone;
} Reading;

static const struct {
    Slot slot;
    int least, most;
} fields[128] = {
    ['u'] = {SLOT_YEAR, 0, CALENDAR_YEAR_MAX},
    ['y'] = {SLOT_YEAR, 1, CALENDAR_YEAR_MAX},
    ['Y'] = {SLOT_WEEK_YEAR, 0, CALENDAR_YEAR_MAX},
    ['M'] = {SLOT_MONTH, 1, 12},
    ['L'] = {SLOT_MONTH, 1, 12},
    ['d'] = {SLOT_DAY, 1, 31},
    ['D'] = {SLOT_DAY_OF_YEAR, 1, 366},
    ['E'] = {SLOT_WEEKDAY, 1, 7},
    ['e'] = {SLOT_WEEKDAY, 1, 7},
    ['c'] = {SLOT_WEEKDAY, 1, 7},
    ['w'] = {SLOT_WEEK, 1, 53},
    ['W'] = {SLOT_OTHER, 0, 6},
    ['F'] = {SLOT_OTHER, 1, 7},
    ['Q'] = {SLOT_OTHER, 1, 4},
    ['q'] = {SLOT_OTHER, 1, 4},
    ['G'] = {SLOT_OTHER, 1, 1},
    ['a'] = {SLOT_HALF, 0, 1},
    ['H'] = {SLOT_HOUR, 0, 24},
    ['k'] = {SLOT_HOUR, 0, 24},
    ['h'] = {SLOT_HALF_HOUR, 0, 12},
    ['K'] = {SLOT_HALF_HOUR, 0, 11},
    ['m'] = {SLOT_MINUTE, 0, 59},
    ['s'] = {SLOT_SECOND, 0, 59},
    ['S'] = {SLOT_NANOS, 0, NANOS_PER_SECOND - 1},
    ['n'] = {SLOT_NANOS, 0, NANOS_PER_SECOND - 1},
};

static bool has(const Reading *reading, Slot slot)
{
    return reading->seen >> slot & 1;
}

static bool store(Reading *reading, Slot slot, int value)
{
    TRY(slot == SLOT_OTHER || !has(reading, slot) || reading->values[slot] == value);
    reading->seen |= 1U << slot;
    reading->values[slot] = value;
    return true;
}

/* A field of varying width leaves enough digits for those of fixed width that follow it. */
static size_t most_digits(const DateItem *item, const DateItem *end, Str rest)
{
    size_t reserved = 0;
    for (item++; item < end && date_item_is_number(item); item++)
        reserved += (size_t)item->count;
    uint64_t ignored = 0;
    size_t run = reserved ? str_take_digits(&rest, 32, &ignored).size : 9;
    return run > reserved ? MIN(run - reserved, 9) : 0;
}

static bool read_number(const DatePattern *pattern, const DateItem *item, Reading *reading)
{
    const DateItem *end = pattern->items.items + pattern->items.count;
    char letter = item->letter;
    size_t count = (size_t)item->count;
    bool fixed = count > 1 || letter == 'S';
    size_t most =
        fixed && !(letter == 'D' && count == 2) ? count : most_digits(item, end, reading->rest);
    uint64_t value = 0;
    size_t size = str_take_digits(&reading->rest, MIN(most, 18), &value).size;
    Slot slot = fields[(int)letter].slot;
    bool year = slot == SLOT_YEAR || slot == SLOT_WEEK_YEAR;
    TRY(size >= (pattern->joda && !year ? 1 : count));
    if (year && count == 2)
        value += 2000;
    if (letter == 'S')
        value *= powers_of_ten[9 - size];
    TRY(value >= (uint64_t)fields[(int)letter].least &&
        value <= (uint64_t)fields[(int)letter].most);
    if (slot == SLOT_WEEKDAY)
        value = (value + 5) % 7 + 1;
    return store(reading, slot, (int)(letter == 'k' ? value % 24 : value));
}

static bool read_word(const DatePattern *pattern, const DateItem *item, Reading *reading)
{
    int letter = (uint8_t)item->letter;
    for (int number = fields[letter].least; number <= fields[letter].most; number++) {
        bool found =
            pattern->joda &&
            take_word(&reading->rest, date_item_word(&(DateItem){item->letter, 4}, number));
        if (found || take_word(&reading->rest, date_item_word(item, number)))
            return store(reading, fields[letter].slot, number);
    }
    return false;
}

static bool read_offset(const DatePattern *pattern, const DateItem *item, Reading *reading)
{
    bool named = item->letter == 'O' || (item->letter == 'Z' && item->count == 4);
    TRY(!named || take_word(&reading->rest, STR("GMT")));
    Str before = reading->rest;
    int32_t offset;
    TRY(zone_take_offset(&reading->rest, &offset) || named);
    size_t size = before.size - reading->rest.size;
    bool wants_colon = item->count == 5 || (item->count == 3 && item->letter != 'Z');
    bool takes_z = item->letter == 'X' || (item->letter == 'Z' && item->count == 5);
    bool fits = size == 1   ? takes_z
                : size == 3 ? item->count == 1 && item->letter != 'Z'
                            : size >= 5 && (before.data[3] == ':') == wants_colon;
    return (named || pattern->joda || fits) && store(reading, SLOT_OFFSET, offset);
}

/* The abbreviations that Java reads as a region other than its short id's, or that are not one. */
static Str region_of(Str name)
{
    static const char *const regions[][2] = {
        {"EST", "America/New_York"}, {"EDT", "America/New_York"},  {"CDT", "America/Chicago"},
        {"MST", "America/Denver"},   {"MDT", "America/Denver"},    {"PDT", "America/Los_Angeles"},
        {"BST", "Europe/London"},    {"CEST", "Europe/Paris"},     {"EEST", "Europe/Bucharest"},
        {"KST", "Asia/Seoul"},       {"AEST", "Australia/Sydney"}, {"AEDT", "Australia/Sydney"},
    };
    for (size_t i = 0; i < COUNT_OF(regions); i++)
        if (str_equal(name, str_of(regions[i][0])))
            return str_of(regions[i][1]);
    return name;
}

static bool read_zone(Reading *reading)
{
    Str rest = reading->rest;
    size_t size = 0;
    while (size < rest.size &&
           (ascii_is_letter(rest.data[size]) || ascii_is_digit(rest.data[size]) ||
            char_is_one_of(rest.data[size], "/_+-:")))
        size++;
    reading->rest = str_skip(rest, size);
    TRY(zone_lookup(region_of(str_slice(rest, 0, size)), ZONE_ANY, &reading->zone));
    return reading->zone || store(reading, SLOT_OFFSET, 0);
}

static bool read_item(const DatePattern *pattern, const DateItem *item, Reading *reading)
{
    switch (item->letter) {
    case 0:
        return (item->literal.size == 1 && str_take_char(&reading->rest, item->literal.data[0])) ||
               take_word(&reading->rest, item->literal);
    case 'V':
    case 'z':
        return read_zone(reading);
    case 'O':
    case 'X':
    case 'x':
    case 'Z':
        return read_offset(pattern, item, reading);
    default:
        return (date_item_is_number(item) ? read_number : read_word)(pattern, item, reading);
    }
}

/* Up to the bracket that closes the section, or the end. It moves *at there even if it fails. */
static bool read_section(const DatePattern *pattern, size_t *at, Reading *reading)
{
    bool matches = true;
    while (*at < pattern->items.count) {
        const DateItem *item = &pattern->items.items[(*at)++];
        if (item->letter == ']')
            break;
        if (item->letter != '[') {
            matches = matches && read_item(pattern, item, reading);
            continue;
        }
        Reading attempt = *reading;
        if (read_section(pattern, at, &attempt))
            *reading = attempt;
    }
    return matches;
}

static bool resolve_day(const Reading *reading, int64_t *days, bool *adjusted)
{
    const int *values = reading->values;
    int year = values[SLOT_YEAR];
    if (has(reading, SLOT_YEAR) && has(reading, SLOT_MONTH) && has(reading, SLOT_DAY)) {
        int length = month_length(year, values[SLOT_MONTH]);
        *adjusted = values[SLOT_DAY] > length;
        *days =
            days_from_date((CivilDate){year, values[SLOT_MONTH], MIN(values[SLOT_DAY], length)});
    } else if (has(reading, SLOT_YEAR) && has(reading, SLOT_DAY_OF_YEAR)) {
        TRY(values[SLOT_DAY_OF_YEAR] <= 365 + year_is_leap(year));
        *days = days_from_date((CivilDate){year, 1, 1}) + values[SLOT_DAY_OF_YEAR] - 1;
    } else {
        TRY(has(reading, SLOT_WEEK_YEAR) && has(reading, SLOT_WEEK) && has(reading, SLOT_WEEKDAY));
        int64_t first = days_from_date((CivilDate){values[SLOT_WEEK_YEAR], 1, 1});
        *days =
            first - day_of_week(first) % 7 + 7 * (values[SLOT_WEEK] - 1) + values[SLOT_WEEKDAY] % 7;
    }
    return !has(reading, SLOT_WEEKDAY) || values[SLOT_WEEKDAY] == day_of_week(*days);
}

static bool resolve_clock(Reading *reading, bool joda, Int128 *clock, bool *adjusted)
{
    const int *values = reading->values;
    if (has(reading, SLOT_HALF_HOUR) && (joda || has(reading, SLOT_HALF)))
        TRY(store(reading, SLOT_HOUR, values[SLOT_HALF_HOUR] % 12 + 12 * values[SLOT_HALF]));
    *clock =
        timestamp_make(values[SLOT_HOUR] * 3600 + values[SLOT_MINUTE] * 60 + values[SLOT_SECOND],
                       (uint32_t)values[SLOT_NANOS]);
    if (!has(reading, SLOT_HOUR)) {
        *adjusted |= *clock || has(reading, SLOT_HALF_HOUR);
        *clock = 0;
        return true;
    }
    TRY(!has(reading, SLOT_HALF) || values[SLOT_HOUR] / 12 == values[SLOT_HALF]);
    return *clock <= timestamp_make(SECONDS_PER_DAY, 0);
}

__attribute__((noinline)) static bool parse_items(const DatePattern *pattern, Str text,
                                                  ParsedTime *out)
{
    Reading reading = {.rest = text};
    size_t at = 0;
    TRY(read_section(pattern, &at, &reading) && !reading.rest.size);
    if (pattern->joda && has(&reading, SLOT_YEAR) && !has(&reading, SLOT_DAY_OF_YEAR))
        for (Slot slot = SLOT_MONTH; slot <= SLOT_DAY; slot++)
            TRY(has(&reading, slot) || store(&reading, slot, 1));
    *out = (ParsedTime){.has_zone = reading.zone || has(&reading, SLOT_OFFSET),
                        .offset = reading.values[SLOT_OFFSET]};
    int64_t days;
    TRY(resolve_day(&reading, &days, &out->adjusted));
    TRY(resolve_clock(&reading, pattern->joda, &out->local, &out->adjusted));
    out->local += timestamp_make(days * SECONDS_PER_DAY, 0);
    int64_t local = timestamp_seconds(out->local);
    if (reading.zone && !has(&reading, SLOT_OFFSET))
        out->offset = (int32_t)(local - zone_to_instant(reading.zone, local));
    return true;
}

bool date_pattern_parse(const DatePattern *pattern, Str text, ParsedTime *out)
{
    *out = (ParsedTime){0};
    return date_layout_read(&pattern->layout, text, &out->local) || parse_items(pattern, text, out);
}
