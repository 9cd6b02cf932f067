/* The calendar, zones and patterns, against the C library. */
#include "unit.h"

#include <time.h>

#include "values/calendar.h"
#include "values/date_pattern.h"
#include "values/zone.h"

static const TimeZone *zone_named(const char *name)
{
    const TimeZone *zone = NULL;
    assert_ok(zone_find(str_of(name), ZONE_ANY, &zone, &test_error));
    return zone;
}

static const DatePattern *pattern_of(const char *text)
{
    const DatePattern *pattern = NULL;
    assert_ok(date_pattern_compile(str_of(text), test_arena, &pattern, &test_error));
    return pattern;
}

TEST(the_calendar_agrees_with_libc_to_both_its_ends)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 100000; trial++) {
        time_t seconds = ((int64_t)test_random(&seed) >> trial % 40) %
                         ((int64_t)CALENDAR_DAY_MAX * SECONDS_PER_DAY);
        struct tm theirs;
        gmtime_r(&seconds, &theirs);
        CivilTime ours = time_from_seconds(seconds);
        int64_t days = days_from_seconds(seconds);
        assert_int_equal(ours.date.year, theirs.tm_year + 1900);
        assert_int_equal(ours.date.month * 100 + ours.date.day,
                         theirs.tm_mon * 100 + 100 + theirs.tm_mday);
        assert_int_equal(day_of_week(days) % 7, theirs.tm_wday);
        assert_int_equal(day_of_year(days), theirs.tm_yday + 1);
        assert_int_equal(seconds_from_time(ours), seconds);
        assert_true(date_is_valid(ours.date));
    }
}

TEST(zones_and_patterns_agree_with_libc_from_1920_to_2200)
{
    static const char *const names[] = {
        "Europe/London",     "Europe/Dublin", "America/New_York", "Australia/Lord_Howe",
        "Africa/Casablanca", "America/Nuuk",  "Pacific/Apia",     "Asia/Tokyo"};
    const DatePattern *pattern = pattern_of("EEE d MMM yyyy DDD hh:mm:ss a xx z");
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const TimeZone *zone = zone_named(names[i]);
        setenv("TZ", names[i], true);
        tzset();
        for (int trial = 0; trial < 4000; trial++) {
            time_t instant = (int64_t)(test_random(&seed) % 8800000000) - 1570000000;
            int64_t change = zone_period(zone, instant).end;
            instant = trial % 2 && change != INT64_MAX ? change - trial % 4 / 2 : instant;
            struct tm parts;
            char expected[80];
            strftime(expected, sizeof expected, "%a %e %b %Y %j %I:%M:%S %p %z %Z",
                     localtime_r(&instant, &parts));
            if (expected[4] == ' ')
                memmove(expected + 4, expected + 5, strlen(expected + 4));
            assert_str(
                date_pattern_format_instant(pattern, timestamp_make(instant, 0), zone, test_arena),
                expected);
            LocalTime local = zone_resolve(zone, zone_to_local(zone, instant));
            assert_true(local.kind != LOCAL_GAP &&
                        (local.before == instant || local.after == instant));
        }
    }
}

TEST(a_local_time_in_a_gap_moves_on_and_one_in_an_overlap_is_the_first)
{
    const TimeZone *london = zone_named("Europe/London");
    int64_t spring = seconds_from_time((CivilTime){{2026, 3, 29}, 1, 30});
    int64_t autumn = seconds_from_time((CivilTime){{2026, 10, 25}, 1, 30});
    assert_int_equal(zone_resolve(london, spring).kind, LOCAL_GAP);
    assert_int_equal(zone_resolve(london, spring).transition, spring - 1800);
    assert_int_equal(zone_to_local(london, zone_to_instant(london, spring)), spring + 3600);
    assert_int_equal(zone_resolve(london, autumn).kind, LOCAL_OVERLAP);
    assert_int_equal(zone_to_instant(london, autumn), autumn - 3600);
}

TEST(an_unknown_zone_is_refused_with_the_nearest_name)
{
    const TimeZone *zone;
    assert_fails(zone_find(STR("Asia/Tokio"), ZONE_ANY, &zone, &test_error),
                 "time zone \"Asia/Tokio\" is not known");
    assert_string_equal(test_error.hint, "Did you mean \"Asia/Tokyo\"?");
    static const char *const others[] = {"JST", "localtime", "Asia", "Asia/../UTC", "+19:00", ""};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(zone_lookup(str_of(others[i]), ZONE_MODERN, &zone));
    assert_int_equal(zone_to_local(zone_named("UTC+5:30"), 0), 19800);
}

TEST(a_pattern_reads_what_it_prints)
{
    static const char *const patterns[] = {"yyyyMMddHHmmssSSS", "d MMMM y, h:m:s.SSS a",
                                           "uuuu-DDD'T'kk[:mm:ss.SSS]",
                                           "YYYY ww EEE HH mm ss SSSXXX"};
    uint64_t seed = 3;
    for (size_t trial = 0; trial < 4000; trial++) {
        const DatePattern *pattern = pattern_of(patterns[trial % COUNT_OF(patterns)]);
        Int128 time = timestamp_from_units(
            (int64_t)(test_random(&seed) % 9000000000000) - 4000000000000, 1000);
        ParsedTime parsed;
        assert_true(date_pattern_parse(
            pattern, date_pattern_format(pattern, time, NULL, test_arena), &parsed));
        assert_true(parsed.local == time && !parsed.adjusted);
    }
}

TEST(a_week_based_year_is_a_slip_unless_it_goes_with_a_week)
{
    assert_true(date_pattern_misuses_week_year(pattern_of("YYYYMMdd")));
    assert_false(date_pattern_misuses_week_year(pattern_of("YYYY-'W'ww")));
    assert_false(date_pattern_misuses_week_year(pattern_of("'Y'yyyy")));
}

TEST(a_pattern_of_fixed_places_reads_as_one_with_an_empty_section_does)
{
    static const char *const cases[][2] = {{"dd/MM/yyyy HH:mm:ss", "28/02/2024 20:50:50"},
                                           {"yyyyMMdd", "00011020"},
                                           {"MM-dd-yyyy'T'HH", "12-30-2023T14"},
                                           {"yyyy-MM-dd mm", "2024-02-29 10"}};
    uint64_t seed = 3;
    Error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const DatePattern *fixed, *general;
        assert_true(date_pattern_compile(str_of(cases[i][0]), test_arena, &fixed, &err));
        assert_true(date_pattern_compile(str_of(arena_printf(test_arena, "%s[]", cases[i][0])),
                                         test_arena, &general, &err));
        size_t read = 0;
        for (int round = 0; round < 20000; round++) {
            char *text = arena_strdup(test_arena, cases[i][1]);
            for (int change = 0; change < 2; change++)
                text[test_random(&seed) % strlen(text)] = "0123469/:t\xB1"[test_random(&seed) % 11];
            ParsedTime ours, expected;
            bool reads = date_pattern_parse(general, str_of(text), &expected);
            assert_int_equal(date_pattern_parse(fixed, str_of(text), &ours), reads);
            assert_true(!reads ||
                        (ours.local == expected.local && ours.adjusted == expected.adjusted));
            read += reads;
        }
        assert_in_range(read, 1000, 19000);
    }
}
