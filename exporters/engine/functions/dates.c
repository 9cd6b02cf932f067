/* dates.c: the parts of dates and times, and arithmetic on the calendar. No zone plays a part. */
#include "engine/functions/kernel.h"
#include "engine/functions/rounding.h"
#include "values/calendar.h"
#include "values/date_pattern.h"

typedef enum Unit { YEAR, QUARTER, MONTH, WEEK, DAY, WEEKDAY, HOUR, MINUTE, SECOND } Unit;

static int month_of(int64_t days)
{
    return date_from_days(days).month;
}

static int64_t clock_of(Int128 timestamp)
{
    return floor_modulo(timestamp_seconds(timestamp), SECONDS_PER_DAY);
}

KERNEL(kernel_year, integers, date_from_days(BIGINT_ARG(0)).year)
KERNEL(kernel_quarter, integers, (month_of(BIGINT_ARG(0)) + 2) / 3)
KERNEL(kernel_month, integers, month_of(BIGINT_ARG(0)))
KERNEL(kernel_week, integers, week_iso(BIGINT_ARG(0)).number)
KERNEL(kernel_day, integers, date_from_days(BIGINT_ARG(0)).day)
KERNEL(kernel_weekday, integers, day_of_week(BIGINT_ARG(0)) % 7 + 1)
KERNEL(kernel_hour, integers, clock_of(WIDE_ARG(0)) / 3600)
KERNEL(kernel_minute, integers, clock_of(WIDE_ARG(0)) / 60 % 60)
KERNEL(kernel_second, integers, clock_of(WIDE_ARG(0)) % 60)
KERNEL(kernel_to_date, integers, BIGINT_ARG(0))
KERNEL(kernel_datediff, integers, BIGINT_ARG(0) - BIGINT_ARG(1))

static bool kernel_interval_part(const Call *call, Vector *out)
{
    static const int64_t sizes[] = {[YEAR] = 12,   [MONTH] = 1,   [DAY] = SECONDS_PER_DAY,
                                    [HOUR] = 3600, [MINUTE] = 60, [SECOND] = 1};
    static const int64_t counts[] = {[YEAR] = INT64_MAX, [MONTH] = 12,  [DAY] = INT64_MAX,
                                     [HOUR] = 24,        [MINUTE] = 60, [SECOND] = 60};
    EACH_ROW {
        int64_t total = VARIANT <= MONTH
                            ? BIGINT_ARG(0)
                            : (int64_t)(timestamp_to_nanos(WIDE_ARG(0)) / NANOS_PER_SECOND);
        out->integers[row] = total / sizes[VARIANT] % counts[VARIANT];
    }
    return true;
}

/* A string may also be a time with no date. */
static bool kernel_clock_part_of_text(const Call *call, Vector *out)
{
    const Type *type = type_of(TYPE_TIMESTAMP);
    Vector times = vector_cast(&call->args[0], call->rows, type, NULL, call->arena);
    EACH_PRESENT_ROW {
        if (!vector_is_null(&times, row))
            continue;
        Value time = VALUE_NULL;
        if (TEXT_ARG(0).size <= sizeof "23:59:59" - 1)
            text_parse(type,
                       str_of(arena_printf(call->arena, "1970-01-01T%.*s", STR_ARG(TEXT_ARG(0)))),
                       &(TextOptions){.rules = TEXT_HIVE_COLUMN}, NULL, &time);
        vector_set(&times, row, time);
    }
    out->nulls = times.nulls;
    Call parsed = *call;
    parsed.args = &times;
    return call->bound->function->kernel(&parsed, out);
}

static bool prepare_part(BoundFunction *bound, UNUSED Arena *arena, Error *err)
{
    const Type *type = bound->given[0].type;
    Unit unit = bound->function->variant;
    bool in_interval = unit == YEAR || unit == MONTH || unit == DAY || unit >= HOUR;
    if (in_interval &&
        type->kind == (unit <= MONTH ? TYPE_INTERVAL_YEAR_MONTH : TYPE_INTERVAL_DAY_TIME)) {
        bound->kernel = kernel_interval_part;
        return true;
    }
    if (unit >= HOUR && type_is_string(type)) {
        bound->kernel = kernel_clock_part_of_text;
        return true;
    }
    bound->args[0].type = type_of(unit >= HOUR ? TYPE_TIMESTAMP : TYPE_DATE);
    return cast_is_implicit(type, type_of(TYPE_TIMESTAMP_TZ)) || bound_misfit(bound, err);
}

static bool kernel_date_add(const Call *call, Vector *out)
{
    int64_t sign = VARIANT;
    EACH_ROW {
        out->integers[row] = BIGINT_ARG(0) + sign * INT_ARG(1);
        if (UNLIKELY(llabs(out->integers[row]) > CALENDAR_DAY_MAX) && !vector_is_null(out, row))
            TRY(result_overflows(call, out, row));
    }
    return true;
}

static bool prepare_date_operator(BoundFunction *bound, UNUSED Arena *arena, Error *err)
{
    return bound->given[0].type->kind == TYPE_DATE || bound_misfit(bound, err);
}

/* Hive gives several dates as strings. */
static Vector new_dates(const Call *call, const Vector *out)
{
    return (Vector){type_of(TYPE_DATE),
                    out->nulls,
                    {.integers = ARENA_ARRAY(call->arena, int64_t, call->rows)}};
}

static bool print_dates(const Call *call, Vector dates, Vector *out)
{
    dates.nulls = out->nulls;
    *out = vector_print(&dates, call->rows, call->arena);
    return true;
}

static int64_t month_end(int64_t days)
{
    CivilDate date = date_from_days(days);
    return days + month_length(date.year, date.month) - date.day;
}

static bool kernel_last_day(const Call *call, Vector *out)
{
    Vector dates = new_dates(call, out);
    EACH_ROW
        dates.integers[row] = month_end(BIGINT_ARG(0));
    return print_dates(call, dates, out);
}

static bool prepare_add_months(BoundFunction *bound, Arena *arena, Error *err)
{
    const Value *text;
    const DatePattern *pattern = NULL;
    if (bound->arg_count > 2)
        TRY(bound_need_constant(bound, 2, &text, err) &&
            date_pattern_compile(text->text, arena, &pattern, err));
    bound->prepared = pattern;
    return true;
}

static bool kernel_add_months(const Call *call, Vector *out)
{
    const DatePattern *pattern = call->bound->prepared;
    Vector dates = new_dates(call, out);
    EACH_PRESENT_ROW {
        int64_t days = days_from_seconds(timestamp_seconds(WIDE_ARG(0))), moved;
        if (!days_add_months(days, BIGINT_ARG(1), &moved)) {
            TRY(result_overflows(call, out, row));
            continue;
        }
        dates.integers[row] = moved = days == month_end(days) ? month_end(moved) : moved;
        if (pattern)
            out->texts[row] = date_pattern_format(
                pattern, WIDE_ARG(0) + timestamp_make((moved - days) * SECONDS_PER_DAY, 0), NULL,
                call->arena);
    }
    return pattern || print_dates(call, dates, out);
}

static double months_between(int64_t later, int64_t earlier)
{
    CivilDate a = date_from_days(days_from_seconds(later)),
              b = date_from_days(days_from_seconds(earlier));
    int months = (a.year - b.year) * 12 + a.month - b.month;
    if (a.day == b.day ||
        (a.day == month_length(a.year, a.month) && b.day == month_length(b.year, b.month)))
        return months;
    int64_t seconds = (a.day - b.day) * SECONDS_PER_DAY + floor_modulo(later, SECONDS_PER_DAY) -
                      floor_modulo(earlier, SECONDS_PER_DAY);
    return months + (double)seconds / (31 * SECONDS_PER_DAY);
}

static bool kernel_months_between(const Call *call, Vector *out)
{
    EACH_ROW {
        double months =
            months_between(timestamp_seconds(WIDE_ARG(0)), timestamp_seconds(WIDE_ARG(1)));
        out->reals[row] =
            call->arg_count < 3 || FLAG_ARG(2) ? real_round(months, 8, ROUND_HALF_UP) : months;
    }
    return true;
}

static ALWAYS_INLINE int64_t start_of(Unit unit, int64_t days)
{
    if (unit >= WEEK)
        return unit == WEEK ? days - day_of_week(days) + 1 : days;
    CivilDate date = date_from_days(days);
    int month = unit == YEAR ? 1 : unit == QUARTER ? (date.month - 1) / 3 * 3 + 1 : date.month;
    return days_from_date((CivilDate){date.year, month, 1});
}

static const int unknown_name = -1;

/* Where Hive gives NULL for a name that it does not know. */
static bool refuse_name(const BoundFunction *bound, Str name, const char *hint, const void **out,
                        Error *err)
{
    *out = &unknown_name;
    if (like_hive(bound))
        return true;
    error_set(err, ERROR_USAGE, "function \"%s\" does not know \"%s\"", bound->function->name,
              str_show(name).text);
    return error_hint(err, "%s", hint);
}

static bool compile_unit(const BoundFunction *bound, Str text, UNUSED Arena *arena,
                         const void **out, Error *err)
{
    static const struct {
        int unit;
        const char *name;
    } units[] = {{MONTH, "MM"},        {MONTH, "MON"}, {MONTH, "MONTH"}, {QUARTER, "Q"},
                 {QUARTER, "QUARTER"}, {YEAR, "YY"},   {YEAR, "YYYY"},   {YEAR, "YEAR"}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        *out = &units[i].unit;
        if ((like_hive(bound) ? str_equal : str_equal_fold)(text, str_of(units[i].name)))
            return true;
    }
    return refuse_name(bound, text, "Write 'MM', 'Q' or 'YYYY'.", out, err);
}

static bool compile_weekday(const BoundFunction *bound, Str text, UNUSED Arena *arena,
                            const void **out, Error *err)
{
    static const int numbers[] = {1, 2, 3, 4, 5, 6, 7};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        Str name = str_of(weekday_names[i]);
        *out = &numbers[i];
        if (str_equal_fold(text,
                           text.size == 2 || text.size == 3 ? str_slice(name, 0, text.size) : name))
            return true;
    }
    return refuse_name(bound, text, "Write a day such as 'MO', 'MON' or 'MONDAY'.", out, err);
}

static Compiled name_argument(const BoundFunction *bound)
{
    return (Compiled){1, bound->function->variant == WEEKDAY ? compile_weekday : compile_unit};
}

static bool prepare_named(BoundFunction *bound, Arena *arena, Error *err)
{
    return compiled_prepare(name_argument(bound), bound, arena, err);
}

static bool kernel_named(const Call *call, Vector *out)
{
    Compiled name = name_argument(call->bound);
    Vector dates = new_dates(call, out);
    EACH_PRESENT_ROW {
        TRY(compiled_for_row(&name, call, row));
        int meaning = *(const int *)name.result;
        int64_t days = BIGINT_ARG(0);
        if (meaning == unknown_name)
            result_set_null(call, out, row);
        else
            dates.integers[row] = VARIANT == WEEKDAY
                                      ? days + (meaning - day_of_week(days) + 6) % 7 + 1
                                      : start_of(meaning, days);
    }
    return print_dates(call, dates, out);
}

static int64_t floor_seconds(Unit unit, int64_t seconds)
{
    if (unit >= HOUR)
        return seconds - floor_modulo(seconds, unit == HOUR ? 3600 : unit == MINUTE ? 60 : 1);
    return start_of(unit, days_from_seconds(seconds)) * SECONDS_PER_DAY;
}

KERNEL(kernel_floor, wides,
       timestamp_make(floor_seconds(VARIANT, timestamp_seconds(WIDE_ARG(0))), 0))

#define PART(name, kernel, unit, doc, result, ...)                                                 \
    {                                                                                              \
        name, "(any) -> int", kernel, NULL_IF_ANY, doc, {name "('2026-08-14 13:45:30')", result},  \
            prepare_part, .variant = (unit), __VA_ARGS__                                           \
    }
#define FLOOR(name, unit, result)                                                                  \
    {                                                                                              \
        "floor_" name, "(timestamp) -> timestamp", kernel_floor, NULL_IF_ANY,                      \
            "The start of the " name ".",                                                          \
            {"floor(TIMESTAMP '2026-08-14 13:45:30.5' TO " name ")", result}, .variant = (unit)    \
    }

/* clang-format off */
static const Function functions[] = {
    PART("year", kernel_year, YEAR, "The year of a date, or an interval's years.", "2026", ),
    PART("quarter", kernel_quarter, QUARTER, "1 to 4.", "3", ),
    PART("month", kernel_month, MONTH, "1 to 12.", "8", ),
    PART("weekofyear", kernel_week, WEEK, "The ISO week, 1 to 53.", "33", ),
    PART("day", kernel_day, DAY, "The day of the month.", "14", .aliases = "dayofmonth"),
    PART("dayofweek", kernel_weekday, WEEKDAY, "1 for Sunday to 7 for Saturday.", "6", ),
    PART("hour", kernel_hour, HOUR, "0 to 23.", "13", ),
    PART("minute", kernel_minute, MINUTE, "0 to 59.", "45", ),
    PART("second", kernel_second, SECOND, "0 to 59.", "30", ),
    {"extract", "(string, any) -> int", NULL, NULL_CUSTOM,
     "Any of those parts, by its name.", {"extract(week FROM DATE '2026-08-14')", "33"},
     .kind = FUNCTION_LAZY}, /* The parser makes it a call of that part. */
    {"to_date", "(date) -> date", kernel_to_date, NULL_IF_ANY,
     "The date, without any time.", {"to_date('2026-08-14 13:45:30')", "2026-08-14"}},
    {"date_add", "(date, int) -> date", kernel_date_add, NULL_IF_ANY,
     "Adds days.", {"date_add('2026-02-28', 1)", "2026-03-01"},
     .flags = FUNCTION_CAN_FAIL, .variant = 1},
    {"date_sub", "(date, int) -> date", kernel_date_add, NULL_IF_ANY,
     "Subtracts days.", {"date_sub('2026-01-01', 1)", "2025-12-31"},
     .flags = FUNCTION_CAN_FAIL, .variant = -1},
    {"+", "(date, int) -> date", kernel_date_add, NULL_IF_ANY,
     "Adds days to a DATE.", {"DATE '2026-02-28' + 1", "2026-03-01"}, prepare_date_operator,
     .flags = FUNCTION_CAN_FAIL, .variant = 1},
    {"-", "(date, int) -> date", kernel_date_add, NULL_IF_ANY,
     "Subtracts days from a DATE.", {"DATE '2026-01-01' - 1", "2025-12-31"}, prepare_date_operator,
     .flags = FUNCTION_CAN_FAIL, .variant = -1},
    {"datediff", "(date, date) -> int", kernel_datediff, NULL_IF_ANY,
     "The days from the second to the first.", {"datediff('2026-03-01', '2026-02-01')", "28"}},
    {"add_months", "(timestamp, int[, string]) -> string", kernel_add_months, NULL_IF_ANY,
     "Adds months; the end of a month stays one. A pattern can keep the time.",
     {"add_months('2026-02-28', 1)", "2026-03-31"}, prepare_add_months, .flags = FUNCTION_CAN_FAIL},
    {"months_between", "(timestamp, timestamp[, boolean]) -> double", kernel_months_between,
     NULL_IF_ANY, "The months from the second to the first, with odd days as 31sts.",
     {"months_between('2026-03-15', '2026-01-14')", "2.03225806"}},
    {"last_day", "(date) -> string", kernel_last_day, NULL_IF_ANY,
     "The end of the month.", {"last_day('2028-02-01')", "2028-02-29"}},
    {"next_day", "(date, string) -> string", kernel_named, NULL_IF_ANY,
     "The first later date that is on this day of the week.",
     {"next_day('2026-08-14', 'FRI')", "2026-08-21"}, prepare_named,
     .flags = FUNCTION_CAN_FAIL, .variant = WEEKDAY},
    {"trunc", "(date, string) -> string", kernel_named, NULL_IF_ANY,
     "The start of the month (`MM`), quarter (`Q`) or year (`YYYY`).",
     {"trunc('2026-08-14', 'Q')", "2026-07-01"}, prepare_named, .flags = FUNCTION_CAN_FAIL},
    FLOOR("year", YEAR, "2026-01-01 00:00:00"),
    FLOOR("quarter", QUARTER, "2026-07-01 00:00:00"),
    FLOOR("month", MONTH, "2026-08-01 00:00:00"),
    FLOOR("week", WEEK, "2026-08-10 00:00:00"),
    FLOOR("day", DAY, "2026-08-14 00:00:00"),
    FLOOR("hour", HOUR, "2026-08-14 13:00:00"),
    FLOOR("minute", MINUTE, "2026-08-14 13:45:00"),
    FLOOR("second", SECOND, "2026-08-14 13:45:30"),
};
/* clang-format on */

FAMILY(date_functions, "Dates");
