#include "tables/kafka/marks.h"

#include "base/json.h"
#include <inttypes.h>
#include <xxhash.h>

#include "tables/kafka/fetcher.h"
#include "values/instant.h"

/* A span may end in markers and aborted records, so the search reaches ever further back. */
#define FIRST_REACH 8
#define REACH_GROWTH 32

static bool parse_mark(json_t *json, size_t partition, Arena *arena, KafkaMark *out)
{
    json_int_t number, next, low, witness = NO_WITNESS, time = 0, newer = 0;
    const char *digest = "";
    TRY(json_unpack(json, "{sIsIsIs?Is?ss?Is?I}", "partition", &number, "next", &next, "low", &low,
                    "last", &witness, "digest", &digest, "time", &time, "newer", &newer) == 0);
    *out = (KafkaMark){next, low, witness, arena_strdup(arena, digest), time, newer};
    return number == (json_int_t)partition && next >= 0 && low >= 0 && witness < next;
}

bool kafka_marks_parse(const char *json, Arena *arena, KafkaMarks *out, Error *err)
{
    OWNED(json_t) root = json_loads(json, 0, NULL);
    const char *topic = "", *cluster = "";
    json_t *partitions = NULL;
    bool valid = root && json_unpack(root, "{ssssso}", "topic", &topic, "cluster", &cluster,
                                     "partitions", &partitions) == 0;
    size_t count = json_array_size(partitions);
    *out = (KafkaMarks){arena_strdup(arena, topic), arena_strdup(arena, cluster),
                        ARENA_ARRAY(arena, KafkaMark, count), count};
    for (size_t i = 0; valid && i < count; i++)
        valid = parse_mark(json_array_get(partitions, i), i, arena, &out->items[i]);
    if (valid && count)
        return true;
    fail(err, ERROR_REFUSED, "the job's position is not a Kafka table's: %s",
         str_show(str_of(json)).text);
    return error_hint(err, "Run `hivefeed position JOB --set earliest`, or `--set latest`.");
}

const char *kafka_marks_print(const KafkaMarks *marks, Arena *arena)
{
    json_t *partitions = json_array();
    for (size_t i = 0; i < marks->count; i++) {
        const KafkaMark *mark = &marks->items[i];
        json_t *json = json_pack("{sIsIsI}", "partition", (json_int_t)i, "next",
                                 (json_int_t)mark->next, "low", (json_int_t)mark->low);
        if (mark->witness != NO_WITNESS)
            json_object_update_new(json, json_pack("{sIss}", "last", (json_int_t)mark->witness,
                                                   "digest", mark->digest));
        if (mark->time)
            json_object_update_new(json, json_pack("{sIsI}", "time", (json_int_t)mark->time,
                                                   "newer", (json_int_t)mark->newer));
        json_array_append_new(partitions, json);
    }
    OWNED(json_t) root = json_pack("{ssssso}", "topic", marks->topic, "cluster", marks->cluster,
                                   "partitions", partitions);
    OWNED(char) text = json_dumps(root, JSON_COMPACT);
    return arena_strdup(arena, text);
}

typedef struct Sighting {
    bool seen;
    int64_t offset;
    uint64_t digest;
} Sighting;

static bool sight(void *context, const rd_kafka_message_t *record)
{
    uint64_t digest = (uint64_t)rd_kafka_message_timestamp(record, NULL);
    digest = XXH64(record->key, record->key_len, digest);
    digest = XXH64(record->payload, record->len, digest);
    ((Sighting *)context)[record->partition] = (Sighting){true, record->offset, digest};
    return true;
}

/* The last record of each span, by partition. */
static bool read_last(KafkaClient *client, KafkaSpans spans, const Sighting **out, Error *err)
{
    Sighting *last = ARENA_ARRAY(client->arena, Sighting, client->partition_count);
    SCOPED_FETCHER fetcher = {.client = client, .spans = spans};
    while (!kafka_fetcher_done(&fetcher))
        TRY(kafka_fetch(&fetcher, sight, last, err));
    *out = last;
    return true;
}

static const char *digest_text(const Sighting *sighting, Arena *arena)
{
    return arena_printf(arena, "%016" PRIx64, sighting->digest);
}

bool kafka_find_witnesses(KafkaClient *client, KafkaSpans spans, KafkaMarks *marks, Error *err)
{
    for (int64_t reach = FIRST_REACH; spans.count; reach = MIN(reach * REACH_GROWTH, INT32_MAX)) {
        KafkaSpans tails = {0}, heads = {0};
        for (size_t i = 0; i < spans.count; i++) {
            KafkaSpan tail = spans.items[i];
            tail.start = MAX(tail.start, tail.end - reach);
            ARRAY_PUSH(client->arena, &tails, tail);
        }
        const Sighting *last;
        TRY(read_last(client, tails, &last, err));
        for (size_t i = 0; i < spans.count; i++) {
            KafkaSpan head = spans.items[i];
            head.end -= reach;
            if (last[head.partition].seen) {
                marks->items[head.partition].witness = last[head.partition].offset;
                marks->items[head.partition].digest =
                    digest_text(&last[head.partition], client->arena);
            } else if (head.start < head.end) {
                ARRAY_PUSH(client->arena, &heads, head);
            }
        }
        spans = heads;
    }
    return true;
}

bool kafka_date_marks(KafkaClient *client, KafkaMarks *marks, Error *err)
{
    KafkaSpan *spans = ARENA_ARRAY(client->arena, KafkaSpan, marks->count);
    int64_t *times = ARENA_ARRAY(client->arena, int64_t, marks->count), now = instant_now();
    for (size_t i = 0; i < marks->count; i++) {
        spans[i] = (KafkaSpan){(int32_t)i, 0, marks->items[i].next};
        times[i] = marks->items[i].time || !marks->items[i].next ? 0 : now;
    }
    TRY(kafka_seek_times(client, spans, times, marks->count, err));
    for (size_t i = 0; i < marks->count; i++) {
        if (times[i]) {
            marks->items[i].time = now;
            marks->items[i].newer = spans[i].start;
        }
    }
    return true;
}

static bool fail_other_topic(const KafkaClient *client, const char *sign, Error *err)
{
    fail(err, ERROR_REFUSED, "topic \"%s\" was recreated or truncated since the job last read it",
         client->topic_name);
    error_set_detail(err, "%s.", sign);
    return error_hint(err, "To export all that it now holds, run `hivefeed position JOB --set "
                           "earliest`; to export only what comes next, `--set latest`.");
}

static bool require_same_extent(KafkaClient *client, const KafkaMark *mark, KafkaSpan held,
                                Error *err)
{
    /* A broker that has crashed may forget a deletion, so a start that went back needs more. */
    bool restarted = mark->witness == NO_WITNESS && mark->low > 0 && held.start == 0;
    return (mark->next <= held.end && !restarted) ||
           fail_other_topic(client,
                            arena_printf(client->arena,
                                         "The job had reached offset %" PRId64
                                         " of partition %" PRId32 ", which now starts at %" PRId64
                                         " and ends at %" PRId64,
                                         mark->next, held.partition, held.start, held.end),
                            err);
}

static bool require_same_witnesses(KafkaClient *client, const KafkaMarks *marks,
                                   const KafkaSpan *held, Error *err)
{
    KafkaSpans spans = {0};
    for (size_t i = 0; i < marks->count; i++) {
        int64_t witness = marks->items[i].witness;
        if (witness >= held[i].start)
            ARRAY_PUSH(client->arena, &spans, (KafkaSpan){(int32_t)i, witness, witness + 1});
    }
    const Sighting *found;
    TRY(read_last(client, spans, &found, err));
    bool compacted = false;
    for (size_t i = 0; i < spans.count; i++) {
        int32_t partition = spans.items[i].partition;
        const KafkaMark *mark = &marks->items[partition];
        if (!found[partition].seen)
            compacted = compacted || !kafka_keeps_every_record(client);
        if (found[partition].seen
                ? strcmp(digest_text(&found[partition], client->arena), mark->digest) == 0
                : compacted)
            continue;
        return fail_other_topic(client,
                                arena_printf(client->arena,
                                             "Offset %" PRId64 " of partition %" PRId32
                                             " no longer holds the record that it did",
                                             mark->witness, partition),
                                err);
    }
    return true;
}

static bool require_nothing_newer(KafkaClient *client, const KafkaMarks *marks, Error *err)
{
    KafkaSpan *spans = ARENA_ARRAY(client->arena, KafkaSpan, marks->count);
    int64_t *times = ARENA_ARRAY(client->arena, int64_t, marks->count);
    for (size_t i = 0; i < marks->count; i++) {
        spans[i] = (KafkaSpan){(int32_t)i, 0, marks->items[i].newer};
        times[i] = marks->items[i].time;
    }
    TRY(kafka_seek_times(client, spans, times, marks->count, err));
    for (size_t i = 0; i < marks->count; i++)
        if (spans[i].start < spans[i].end)
            return fail_other_topic(
                client,
                arena_printf(client->arena,
                             "Offset %" PRId64
                             " of partition %zu holds a record that was written after the job "
                             "had passed it, at %s",
                             spans[i].start, i, instant_text(times[i], NULL).text),
                err);
    return true;
}

bool kafka_require_same_topic(KafkaClient *client, const KafkaMarks *marks, const KafkaSpan *held,
                              Error *err)
{
    const char *cluster = kafka_cluster_id(client);
    bool moved = *cluster && *marks->cluster && strcmp(cluster, marks->cluster) != 0;
    if (moved || strcmp(marks->topic, client->topic_name) != 0) {
        fail(err, ERROR_REFUSED,
             "the job's position is in topic \"%s\" of cluster %s, not in \"%s\" of cluster %s",
             marks->topic, marks->cluster, client->topic_name, cluster);
        return error_hint(err, "Run `hivefeed position JOB --set earliest`, or `--set latest`.");
    }
    if (marks->count > client->partition_count)
        return fail_other_topic(client,
                                arena_printf(client->arena,
                                             "It had %zu partitions, and now has %zu", marks->count,
                                             client->partition_count),
                                err);
    for (size_t i = 0; i < marks->count; i++)
        TRY(require_same_extent(client, &marks->items[i], held[i], err));
    return require_same_witnesses(client, marks, held, err) &&
           require_nothing_newer(client, marks, err);
}
