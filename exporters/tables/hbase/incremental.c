/* A position comes from the newest cell, not from our clock: if that ran ahead of the servers',
 * cells written after a run would fall before its position, and never be exported. */
#include "tables/hbase/incremental.h"

#include <inttypes.h>

#include "base/interrupt.h"
#include "base/json.h"
#include "base/log.h"
#include "tables/hbase/fetcher.h"
#include "tables/hbase/link.h"
#include "values/instant.h"

#define FIRST_WINDOW_MS 1000
#define WINDOW_GROWTH 32
#define CLOCK_TOLERANCE_MS 60000

static bool read_position(Position position, int64_t *out, Error *err)
{
    OWNED(json_t) parsed = json_parsed(position);
    const json_t *before = json_object_get(parsed, "before");
    *out = json_integer_value(before);
    if (!position || (json_is_integer(before) && *out >= 0))
        return true;
    fail(err, ERROR_REFUSED, "the job's position is not that of an HBase table: %s", position);
    return error_hint(err, "Set it with \"hivefeed position --set\".");
}

static Position write_position(int64_t before, Arena *arena)
{
    return arena_printf(arena, "{\"before\":%" PRId64 "}", before);
}

bool incremental_span(const Range *range, TimeSpan *out, Error *err)
{
    return read_position(range->from, &out->from, err) &&
           read_position(range->to, &out->before, err);
}

/* The time of the span's newest cell, or with a `limit` of 1 that of any; -1 if it has none. */
static bool find_time(const HbaseLink *link, TimeSpan span, uint64_t limit, const Runtime *runtime,
                      int64_t *newest, Error *err)
{
    OWNED(Arena) arena = arena_new();
    OWNED(HbaseFetcher) fetcher = NULL;
    SCOPED_PAGE page = {0};
    HbaseReading reading = {selection_of_changes(&link->mapping, span, false, arena),
                            keys_all(arena), .limit = limit};
    *newest = -1;
    TRY(hbase_fetcher_start(link->client, &reading, runtime, &fetcher, err));
    do {
        TRY(hbase_fetcher_next(fetcher, &page, err));
        for (Str cells = buffer_str(&page.cells); cells.size;) {
            int64_t time = hbase_take_cell(&cells).time;
            *newest = MAX(*newest, time);
        }
    } while (page_rows(&page) && limit == NO_LIMIT);
    return true;
}

/* Looks back in growing windows. HBase skips each file that has no cell in one, so a miss is cheap
 * and the first hit reads little. *end stays as it is if no cell lies after it. */
static bool find_end(const HbaseLink *link, const Runtime *runtime, int64_t *end, Error *err)
{
    int64_t newest = -1, width = FIRST_WINDOW_MS, now = instant_now();
    if (link->pretended)
        return true;
    TRY(find_time(link, (TimeSpan){MAX(*end, now + CLOCK_TOLERANCE_MS), INT64_MAX}, 1, runtime,
                  &newest, err));
    if (newest >= 0)
        log_warning("HBase table \"%s\" has cells dated in the future, such as %" PRId64
                    "; they count as changes only when that time has come",
                    link->client->cluster->table, newest);
    newest = -1;
    for (int64_t before = now + 1; newest < 0 && before > *end; width *= WINDOW_GROWTH) {
        TimeSpan window = {MAX(before - width, *end), before};
        TRY(find_time(link, window, NO_LIMIT, runtime, &newest, err));
        before = window.from;
    }
    *end = MAX(*end, newest + 1);
    return true;
}

static bool refuse_cursor(const Range *range, Error *err)
{
    if (!range->cursor)
        return true;
    fail(err, ERROR_USAGE, "an HBase table has no `cursor`");
    return error_hint(err, "Remove it: changes are found by the times of cells.");
}

static bool fix_range(const TableDef *table, Range *range, Runtime *runtime, Arena *arena,
                      Error *err)
{
    SCOPED_LINK link = {0};
    int64_t from;
    TRY(refuse_cursor(range, err) && read_position(range->from, &from, err));
    int64_t end = from;
    TRY(link_open(table, runtime, &link, err) && find_end(&link, runtime, &end, err));
    range->to = write_position(end, arena);
    /* A cell gets its time before it can be seen, so an older one may still be on its way. */
    return end == from || runtime->dry_run ||
           interrupt_sleep((uint64_t)link.client->cluster->settle_ms, err);
}

bool hbase_fix_range(const TableDef *table, Range *range, Runtime *runtime, Arena *arena,
                     Error *err)
{
    return fix_range(table, range, runtime, arena, err) || hbase_blame(table, err);
}

static bool parse_time(const char *text, const Runtime *runtime, int64_t *out, Error *err)
{
    bool is_time =
        str_to_int64(str_of(text), out) || instant_read(str_of(text), runtime->zone, out);
    if (is_time && *out >= 0 && *out <= instant_now() + CLOCK_TOLERANCE_MS)
        return true;
    fail(err, ERROR_USAGE, "\"%s\" is not a position in an HBase table", text);
    return error_hint(err, "Give earliest, latest, or a past time: \"2026-01-31 08:00:00\", or "
                           "milliseconds since 1970.");
}

bool hbase_parse_position(const TableDef *table, const char *text, Range *range, Runtime *runtime,
                          Arena *arena, Error *err)
{
    SCOPED_LINK link = {0};
    int64_t before = 0;
    TRY(refuse_cursor(range, err));
    if (strcmp(text, "latest") == 0)
        TRY((link_open(table, runtime, &link, err) && find_end(&link, runtime, &before, err)) ||
            hbase_blame(table, err));
    else if (strcmp(text, "earliest") != 0)
        TRY(parse_time(text, runtime, &before, err));
    range->to = write_position(before, arena);
    return true;
}
