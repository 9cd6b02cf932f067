#include "tables/kafka/position.h"

#include <inttypes.h>

#include "tables/kafka/marks.h"
#include "values/instant.h"

static bool require_held(const KafkaClient *client, int64_t start, KafkaSpan held, Error *err)
{
    if (start >= held.start)
        return true;
    fail(err, ERROR_REFUSED,
         "offsets %" PRId64 " to %" PRId64 " of topic \"%s\", partition %" PRId32
         ", were deleted before the job read them",
         start, held.start - 1, client->topic_name, held.partition);
    return error_hint(err,
                      "Raise the topic's retention. To go on without those records, run `hivefeed "
                      "position JOB --set %" PRId32 ":%" PRId64 "`.",
                      held.partition, held.start);
}

/* A first run starts at what is there. Later, a new partition owes everything it ever held. */
static int64_t start_of(const KafkaMarks *from, size_t partition, int64_t low)
{
    if (from->count == 0)
        return low;
    return partition < from->count ? from->items[partition].next : 0;
}

static KafkaMarks marks_new(KafkaClient *client, const KafkaMarks *from)
{
    KafkaMarks marks = {client->topic_name, kafka_cluster_id(client),
                        ARENA_ARRAY(client->arena, KafkaMark, client->partition_count),
                        client->partition_count};
    for (size_t i = 0; i < marks.count; i++)
        marks.items[i] = i < from->count ? from->items[i] : (KafkaMark){.witness = NO_WITNESS};
    return marks;
}

bool kafka_fix_range(const TableDef *table, Range *range, Runtime *runtime, Arena *arena,
                     Error *err)
{
    if (range->cursor)
        return fail(err, ERROR_USAGE, "a Kafka table is followed by offset, and takes no cursor");
    OWNED(KafkaClient) client = NULL;
    const KafkaSpan *held;
    KafkaMarks from = {0};
    TRY(kafka_connect(table, RD_KAFKA_CONSUMER, runtime, &client, err));
    TRY(kafka_held_spans(client, &held, err));
    TRY(!range->from || (kafka_marks_parse(range->from, client->arena, &from, err) &&
                         kafka_require_same_topic(client, &from, held, err)));
    KafkaMarks to = marks_new(client, &from);
    KafkaSpans unread = {0};
    for (size_t i = 0; i < to.count; i++) {
        KafkaSpan span = {held[i].partition, start_of(&from, i, held[i].start), held[i].end};
        TRY(require_held(client, span.start, held[i], err));
        if (to.items[i].next != span.end)
            to.items[i].time = 0;
        to.items[i].next = span.end;
        to.items[i].low = held[i].start;
        if (span.start < span.end)
            ARRAY_PUSH(client->arena, &unread, span);
    }
    TRY(kafka_find_witnesses(client, unread, &to, err) && kafka_date_marks(client, &to, err));
    range->to = kafka_marks_print(&to, arena);
    return true;
}

bool kafka_range_spans(KafkaClient *client, const Range *range, const KafkaSpan **spans,
                       size_t *count, Error *err)
{
    const KafkaSpan *held = *spans;
    KafkaMarks from = {0}, to;
    TRY(!range->from || kafka_marks_parse(range->from, client->arena, &from, err));
    TRY(kafka_marks_parse(range->to, client->arena, &to, err));
    TRY(kafka_require_same_topic(client, &to, held, err));
    KafkaSpan *wanted = ARENA_ARRAY(client->arena, KafkaSpan, to.count);
    for (size_t i = 0; i < to.count; i++) {
        wanted[i] = (KafkaSpan){(int32_t)i, start_of(&from, i, to.items[i].low), to.items[i].next};
        TRY(wanted[i].start == wanted[i].end ||
            require_held(client, wanted[i].start, held[i], err));
    }
    *spans = wanted;
    *count = to.count;
    return true;
}

#define UNCHANGED (-1)

static bool fail_syntax(const char *text, Error *err)
{
    fail(err, ERROR_USAGE, "\"%s\" is not a position in a topic", str_show(str_of(text)).text);
    return error_hint(err, "Give earliest, latest, a time such as \"2026-01-05 09:00:00\", or "
                           "PARTITION:OFFSET pairs such as 0:1500,1:1720.");
}

static bool parse_pairs(const KafkaClient *client, const char *text, KafkaSpan *chosen, Error *err)
{
    bool *named = ARENA_ARRAY(client->arena, bool, client->partition_count);
    for (Str rest = str_of(text), pair, left; str_split(&rest, ',', &pair);) {
        int64_t partition, offset;
        size_t colon = str_find(pair, STR(":"));
        left = str_slice(pair, 0, colon == STR_NOT_FOUND ? 0 : colon);
        if (!str_to_int64(str_trim(left), &partition) ||
            !str_to_int64(str_trim(str_skip(pair, colon + 1)), &offset))
            return fail_syntax(text, err);
        if ((uint64_t)partition >= client->partition_count || named[partition])
            return fail(err, ERROR_USAGE,
                        "partition %" PRId64 " is not in the topic, or is given twice", partition);
        KafkaSpan *span = &chosen[partition];
        if (offset < span->start || offset > span->end)
            return fail(err, ERROR_USAGE,
                        "offset %" PRId64 " is outside partition %" PRId64
                        ", which starts at %" PRId64 " and ends at %" PRId64,
                        offset, partition, span->start, span->end);
        span->start = offset;
        named[partition] = true;
    }
    for (size_t i = 0; i < client->partition_count; i++)
        chosen[i].start = named[i] ? chosen[i].start : UNCHANGED;
    return true;
}

/* Moves the start of each held span to where the job is to go on. */
static bool choose_starts(KafkaClient *client, const char *text, const TimeZone *zone,
                          KafkaSpan *chosen, Error *err)
{
    size_t count = client->partition_count;
    bool latest = strcmp(text, "latest") == 0;
    for (size_t i = 0; latest && i < count; i++)
        chosen[i].start = chosen[i].end;
    if (latest || strcmp(text, "earliest") == 0)
        return true;
    int64_t time;
    if (!instant_read(str_of(text), zone, &time))
        return parse_pairs(client, text, chosen, err);
    int64_t *times = ARENA_ARRAY(client->arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        times[i] = time;
    return kafka_seek_times(client, chosen, times, count, err);
}

/* A partition that is not named keeps its whole mark, so it is still checked as before. */
static bool marks_to_keep(KafkaClient *client, const Range *range, const KafkaSpan *chosen,
                          KafkaMarks *out, Error *err)
{
    size_t unnamed = 0;
    while (unnamed < client->partition_count && chosen[unnamed].start != UNCHANGED)
        unnamed++;
    if (unnamed == client->partition_count)
        return true;
    TRY(!range->from || kafka_marks_parse(range->from, client->arena, out, err));
    return (range->from && strcmp(out->topic, client->topic_name) == 0 &&
            strcmp(out->cluster, kafka_cluster_id(client)) == 0) ||
           fail(err, ERROR_USAGE,
                "the job has no position in this topic, so partition %zu needs an offset too",
                unnamed);
}

bool kafka_parse_position(const TableDef *table, const char *text, Range *range, Runtime *runtime,
                          Arena *arena, Error *err)
{
    OWNED(KafkaClient) client = NULL;
    const KafkaSpan *held;
    TRY(kafka_connect(table, RD_KAFKA_CONSUMER, runtime, &client, err));
    TRY(kafka_held_spans(client, &held, err));
    KafkaSpan *chosen = ARENA_UNINIT(client->arena, KafkaSpan, client->partition_count);
    memcpy(chosen, held, client->partition_count * sizeof *held);
    KafkaMarks kept = {0};
    TRY(choose_starts(client, text, runtime->zone, chosen, err));
    TRY(marks_to_keep(client, range, chosen, &kept, err));
    KafkaMarks marks = marks_new(client, &kept);
    KafkaSpans passed = {0};
    for (size_t i = 0; i < marks.count; i++) {
        if (chosen[i].start != UNCHANGED)
            marks.items[i] = (KafkaMark){chosen[i].start, held[i].start, NO_WITNESS};
        if (chosen[i].start > held[i].start)
            ARRAY_PUSH(client->arena, &passed,
                       (KafkaSpan){(int32_t)i, held[i].start, chosen[i].start});
    }
    TRY(kafka_find_witnesses(client, passed, &marks, err) && kafka_date_marks(client, &marks, err));
    range->to = kafka_marks_print(&marks, arena);
    return true;
}
