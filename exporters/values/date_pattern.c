/* date_pattern.c: compiles a pattern and prints with it. Parsing is in date_parse.c. */
#include "base/limits.h"
#include "values/calendar.h"
#include "values/date_items.h"
#include "values/digits.h"
#include "values/text.h"
#include "values/zone.h"

#define MOST_ITEM_SIZE 64 /* A zone's name is the longest. */

/* How many times each letter may be repeated; 0 if it is not a pattern letter. */
static const uint8_t most_counts[128] = {
    ['G'] = 5, ['u'] = 19, ['y'] = 19, ['Y'] = 19, ['D'] = 3,  ['M'] = 5,  ['L'] = 5,
    ['d'] = 2, ['Q'] = 5,  ['q'] = 5,  ['w'] = 2,  ['W'] = 1,  ['E'] = 5,  ['e'] = 5,
    ['c'] = 5, ['F'] = 1,  ['a'] = 1,  ['h'] = 2,  ['K'] = 2,  ['k'] = 2,  ['H'] = 2,
    ['m'] = 2, ['s'] = 2,  ['S'] = 9,  ['A'] = 19, ['n'] = 19, ['N'] = 19, ['V'] = 2,
    ['z'] = 3, ['O'] = 4,  ['X'] = 5,  ['x'] = 5,  ['Z'] = 5,
};

static void add_item(DatePattern *pattern, DateItem item, Arena *arena)
{
    pattern->most_size += item.letter ? MOST_ITEM_SIZE : item.literal.size;
    pattern->has_zone |= item.letter && strchr("VzOXxZ", item.letter);
    ARRAY_PUSH(arena, &pattern->items, item);
}

static void add_literal(DatePattern *pattern, Buffer *literal, Arena *arena)
{
    if (literal->size)
        add_item(pattern, (DateItem){.literal = arena_copy(arena, buffer_str(literal))}, arena);
    literal->size = 0;
}

static bool take_letters(Str *rest, bool joda, DateItem *out, Error *err)
{
    char letter = rest->data[0];
    size_t count = 1;
    while (count < rest->size && rest->data[count] == letter && ascii_is_letter(letter))
        count++;
    Str run = str_slice(*rest, 0, count);
    *rest = str_skip(*rest, count);
    *out = (DateItem){(char)(joda && letter == 'Y' ? 'y' : letter),
                      joda && letter == 'a' ? 1 : (int)count};
    if (letter == '[' || letter == ']' || (size_t)out->count <= most_counts[(int)letter])
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" is not a field", str_show(run).text);
    return error_hint(err, "Fields include yyyy, MM, dd, HH, mm, ss and SSS. Put other letters "
                           "in single quotes, as in yyyy-MM-dd'T'HH:mm.");
}

static bool compile_items(Str rest, DatePattern *pattern, Arena *arena, Error *err)
{
    SCOPED_BUFFER literal = {0};
    bool quoted = false;
    for (int depth = 0; rest.size;) {
        char c = rest.data[0];
        if (!quoted && (ascii_is_letter(c) || (c && strchr("[]{}#", c)))) {
            DateItem item;
            TRY(take_letters(&rest, pattern->joda, &item, err));
            depth += (c == '[') - (c == ']');
            if (depth < 0 || depth > LIMIT_NESTING)
                return fail(err, ERROR_USAGE, "its brackets do not pair up");
            add_literal(pattern, &literal, arena);
            add_item(pattern, item, arena);
            continue;
        }
        bool doubled = str_starts_with(rest, STR("''"));
        if (c == '\'' && !doubled)
            quoted = !quoted;
        else
            buffer_append_char(&literal, c);
        rest = str_skip(rest, 1U + doubled);
    }
    add_literal(pattern, &literal, arena);
    return !quoted || fail(err, ERROR_USAGE, "a quote is not closed");
}

static bool compile(Str text, bool joda, Arena *arena, const DatePattern **out, Error *err)
{
    DatePattern *pattern = ARENA_NEW(arena, DatePattern);
    pattern->joda = joda;
    *out = pattern;
    if (!compile_items(text, pattern, arena, err))
        return error_context(err, "date pattern \"%s\" is not valid", str_show(text).text);
    pattern->layout = date_layout_of(pattern);
    return true;
}

bool date_pattern_compile(Str text, Arena *arena, const DatePattern **out, Error *err)
{
    return compile(text, false, arena, out, err);
}

bool date_pattern_compile_joda(Str text, Arena *arena, const DatePattern **out, Error *err)
{
    return compile(text, true, arena, out, err);
}

static bool has_any(const DatePattern *pattern, const char *letters)
{
    for (size_t i = 0; i < pattern->items.count; i++)
        if (pattern->items.items[i].letter && strchr(letters, pattern->items.items[i].letter))
            return true;
    return false;
}

bool date_pattern_misuses_week_year(const DatePattern *pattern)
{
    return has_any(pattern, "Y") && !has_any(pattern, "w");
}

bool date_item_is_number(const DateItem *item)
{
    switch (item->letter) {
    case 'M':
    case 'L':
    case 'Q':
    case 'q':
    case 'e':
    case 'c':
        return item->count <= 2;
    case 0:
    case '[':
    case ']':
    case 'G':
    case 'E':
    case 'a':
    case 'V':
    case 'z':
    case 'O':
    case 'X':
    case 'x':
    case 'Z':
        return false;
    default:
        return true;
    }
}

Str date_item_word(const DateItem *item, int number)
{
    static const char *const quarters[][4] = {
        {"Q1", "Q2", "Q3", "Q4"},
        {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"},
        {"1", "2", "3", "4"}};
    static const char *const eras[][2] = {
        {"BC", "AD"}, {"Before Christ", "Anno Domini"}, {"B", "A"}};
    int style = MAX(item->count, 3) - 3;
    if (item->letter == 'a')
        return number ? STR("PM") : STR("AM");
    if (item->letter == 'G')
        return str_of(eras[style][number]);
    if (ascii_lower(item->letter) == 'q')
        return str_of(quarters[style][number - 1]);
    bool month = item->letter == 'M' || item->letter == 'L';
    const char *name = month ? month_names[number - 1] : weekday_names[number - 1];
    return style == 1 ? str_of(name) : (Str){name, style ? 1 : 3};
}

typedef struct Moment {
    CivilTime time;
    int64_t days;
    uint32_t nanos;
    const TimeZone *zone;
    ZonePeriod period; /* Only if the pattern has a zone. */
} Moment;

static int64_t nano_of_day(const Moment *moment)
{
    int64_t seconds = seconds_from_time(moment->time) - moment->days * SECONDS_PER_DAY;
    return seconds * NANOS_PER_SECOND + moment->nanos;
}

static int64_t field_value(const DateItem *item, const Moment *moment)
{
    CivilDate date = moment->time.date;
    int hour = moment->time.hour;
    switch (item->letter) {
    case 'G':
        return date.year > 0;
    case 'u':
        return date.year;
    case 'y':
        return date.year > 0 ? date.year : 1 - date.year;
    case 'Y':
        return week_american(moment->days).year;
    case 'D':
        return day_of_year(moment->days);
    case 'M':
    case 'L':
        return date.month;
    case 'd':
        return date.day;
    case 'Q':
    case 'q':
        return (date.month + 2) / 3;
    case 'w':
        return week_american(moment->days).number;
    case 'W':
        return (date.day + 6 + day_of_week(moment->days - date.day + 1) % 7) / 7;
    case 'F':
        return (date.day - 1) % 7 + 1;
    case 'a':
        return hour / 12;
    case 'h':
        return (hour + 11) % 12 + 1;
    case 'K':
        return hour % 12;
    case 'k':
        return hour ? hour : 24;
    case 'H':
        return hour;
    case 'm':
        return moment->time.minute;
    case 's':
        return moment->time.second;
    case 'S':
        return moment->nanos / (uint32_t)powers_of_ten[9 - item->count];
    case 'n':
        return moment->nanos;
    case 'A':
        return nano_of_day(moment) / 1000000;
    case 'N':
        return nano_of_day(moment);
    default: /* As a number, America counts the weekday from Sunday. */
        return date_item_is_number(item) ? day_of_week(moment->days) % 7 + 1
                                         : day_of_week(moment->days);
    }
}

static char *print_number(char *out, const DateItem *item, int64_t value)
{
    bool year = item->letter == 'u' || ascii_lower(item->letter) == 'y';
    uint64_t magnitude = integer_magnitude(value);
    if (item->count == 2 && (year || magnitude < 100))
        return two_digits_print(out, (uint32_t)magnitude % 100);
    int count = digit_count(magnitude);
    if (value < 0 || (year && item->count >= 4 && count > item->count))
        *out++ = value < 0 ? '-' : '+';
    return digits_print(out, magnitude, MAX(count, item->count));
}

static char *print_offset(char *out, const DateItem *item, int32_t offset)
{
    bool named = item->letter == 'O' || (item->letter == 'Z' && item->count == 4);
    int style = named ? 5 : item->letter == 'Z' && item->count < 4 ? 2 : item->count;
    bool terse = item->count == 1 && item->letter != 'Z';
    if (named)
        out = stpcpy(out, "GMT");
    if (!offset && (named || item->letter == 'X' || (item->letter == 'Z' && style == 5)))
        return stpcpy(out, named ? "" : "Z");
    *out++ = offset < 0 ? '-' : '+';
    uint32_t size = (uint32_t)abs(offset), parts[] = {size / 60 % 60, size % 60};
    out = named && terse ? integer_print(out, size / 3600) : two_digits_print(out, size / 3600);
    int count = style >= 4 && parts[1] ? 2 : terse && !parts[0] ? 0 : 1;
    for (int i = 0; i < count; i++)
        out = two_digits_print(stpcpy(out, style == 3 || style == 5 ? ":" : ""), parts[i]);
    return out;
}

__attribute__((noinline)) static char *print_item(char *out, const DateItem *item,
                                                  const Moment *moment)
{
    switch (item->letter) {
    case '[':
    case ']':
        return out;
    case 'V':
        return stpcpy(out, zone_name(moment->zone));
    case 'z':
        return stpcpy(out, moment->period.abbreviation);
    case 'O':
    case 'X':
    case 'x':
    case 'Z':
        return print_offset(out, item, moment->period.offset);
    default:
        break;
    }
    int64_t value = field_value(item, moment);
    if (date_item_is_number(item))
        return print_number(out, item, value);
    Str word = date_item_word(item, (int)value);
    return mempcpy(out, word.data, word.size);
}

/* The fields of nearly every pattern, with no call. */
static ALWAYS_INLINE char *print_common(char *out, const DateItem *item, const Moment *moment)
{
    const CivilTime *time = &moment->time;
    uint32_t year = (uint32_t)time->date.year;
    switch (item->count << 8 | item->letter) {
    case 0:
        if (item->literal.size > 8)
            return mempcpy(out, item->literal.data, item->literal.size);
        word_store(out, word_load(item->literal.data));
        return out + item->literal.size;
    case 4 << 8 | 'y':
        return year - 1 < 9999 ? two_digits_print(two_digits_print(out, year / 100), year % 100)
                               : print_item(out, item, moment);
    case 2 << 8 | 'M':
        return two_digits_print(out, (uint32_t)time->date.month);
    case 2 << 8 | 'd':
        return two_digits_print(out, (uint32_t)time->date.day);
    case 2 << 8 | 'H':
        return two_digits_print(out, (uint32_t)time->hour);
    case 2 << 8 | 'm':
        return two_digits_print(out, (uint32_t)time->minute);
    case 2 << 8 | 's':
        return two_digits_print(out, (uint32_t)time->second);
    default:
        return print_item(out, item, moment);
    }
}

static Str format(const DatePattern *pattern, Int128 local, const TimeZone *zone, int64_t instant,
                  Arena *arena)
{
    int64_t seconds = timestamp_seconds(local);
    Moment moment = {time_from_seconds(seconds),
                     days_from_seconds(seconds),
                     timestamp_nanos(local),
                     zone,
                     {.abbreviation = ""}};
    if (pattern->has_zone)
        moment.period = zone_period(zone, instant);
    char *start = arena_reserve(arena, pattern->most_size), *out = start;
    const DateItem *item = pattern->items.items;
    for (size_t left = pattern->items.count; left; left--, item++) {
        out = print_common(out, item, &moment);
    }
    return arena_commit(arena, (size_t)(out - start));
}

Str date_pattern_format(const DatePattern *pattern, Int128 timestamp, const TimeZone *zone,
                        Arena *arena)
{
    int64_t instant = pattern->has_zone ? zone_to_instant(zone, timestamp_seconds(timestamp)) : 0;
    return format(pattern, timestamp, zone, instant, arena);
}

Str date_pattern_format_instant(const DatePattern *pattern, Int128 instant, const TimeZone *zone,
                                Arena *arena)
{
    int64_t seconds = timestamp_seconds(instant);
    Int128 local = timestamp_make(zone_to_local(zone, seconds), timestamp_nanos(instant));
    return format(pattern, local, zone, seconds, arena);
}

Vector date_pattern_format_vector(const DatePattern *pattern, const Vector *vector, size_t rows,
                                  const TimeZone *zone, Arena *arena)
{
    Vector times = vector_decode(vector, rows, arena);
    Vector result = vector_new(type_of(TYPE_STRING), rows, arena);
    result.nulls = times.nulls;
    for (size_t row = 0; row < rows; row++) {
        if (vector_is_null(&times, row))
            result.texts[row] = STR_EMPTY;
        else if (times.type->kind == TYPE_TIMESTAMP_TZ)
            result.texts[row] = date_pattern_format_instant(pattern, times.wides[row], zone, arena);
        else
            result.texts[row] =
                date_pattern_format(pattern,
                                    times.type->kind == TYPE_DATE
                                        ? timestamp_make(times.integers[row] * SECONDS_PER_DAY, 0)
                                        : times.wides[row],
                                    zone, arena);
    }
    return result;
}
