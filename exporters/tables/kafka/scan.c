/* A claim copies the next records out of librdkafka, which is all that must be done in turn. The
 * workers then parse their chunks side by side. */
#include <inttypes.h>

#include "formats/avro.h"
#include "formats/serde.h"
#include "tables/kafka/fetcher.h"
#include "tables/kafka/records.h"
#include "tables/kafka/spans.h"

typedef struct KafkaScan {
    Source source;
    const TableDef *table;
    const Scan *scan;
    Runtime *runtime;
    Arena *arena;
    RecordNeeds needs;
    ReadRequest request;
    Reader *reader; /* At most one of these two is set: none if no declared column is wanted. */
    AvroFormat *avro;
    KafkaClient *client;
    KafkaFetcher fetcher;
    KafkaRecords *chunks; /* By worker. */
} KafkaScan;

/* Neighbouring records of a chunk that are all values, or all tombstones. */
typedef struct Stretch {
    KafkaScan *scan;
    KafkaRecords *records;
    size_t first, end;
    Worker *worker;
    Consumer consumer;
} Stretch;

static bool claim(Source *self, Worker *worker, bool *found, Error *err)
{
    KafkaScan *scan = (KafkaScan *)self;
    KafkaFetcher *fetcher = &scan->fetcher;
    *found = !kafka_fetcher_done(fetcher);
    if (!*found)
        return true;
    int32_t partition = fetcher->spans.items[fetcher->current].partition;
    KafkaRecords records = kafka_records_new(&scan->needs, partition, worker->scratch);
    TRY(kafka_fetch(fetcher, kafka_records_add, &records, err));
    scan->chunks[worker->index] = records;
    return true;
}

static void name_record(void *context, size_t record, UNUSED Str text, Error *err)
{
    const Stretch *stretch = context;
    OWNED(char) place = memory_printf(
        "topic \"%s\", partition %" PRId32 ", offset %" PRId64, stretch->scan->client->topic_name,
        stretch->records->partition, stretch->records->offsets[stretch->first + record]);
    /* Of an encrypted feed's bad row, a reject file keeps the place and withholds the message. */
    if (stretch->scan->runtime->encrypt_spills)
        error_set_place(err, (Location){place});
    else
        error_set_context(err, "%s", place);
}

/* Passes over the stretch's first record, of which *err says what is wrong, or fails. */
static bool reject_first(Stretch *stretch, Error *err)
{
    Str value = stretch->records->values[stretch->first];
    name_record(stretch, 0, value, err);
    stretch->first++;
    return runtime_reject(stretch->scan->runtime, value.data ? value : STR_EMPTY, err);
}

/* Puts Kafka's own columns among those of the payload, which are NULL if it has none. */
static bool emit(const Stretch *stretch, const Batch *payload, const uint32_t *origins, Error *err)
{
    const KafkaScan *scan = stretch->scan;
    Arena *scratch = stretch->worker->scratch;
    size_t declared = kafka_payload_columns(scan->table), taken = 0;
    Batch batch = batch_new(scan->scan->column_count, payload->rows, scratch);
    for (size_t i = 0; i < batch.column_count; i++) {
        size_t index = scan->scan->columns[i].index;
        const Type *type = scan->table->columns.items[index].type;
        if (index >= declared)
            batch.columns[i] =
                kafka_records_column(stretch->records, (KafkaColumn)(index - declared), type,
                                     stretch->first, origins, batch.rows, scratch);
        else if (payload->column_count)
            batch.columns[i] = payload->columns[taken++];
        else
            batch.columns[i] = vector_repeat(type, VALUE_NULL, batch.rows, scratch);
    }
    scan->runtime->counters.rows_read += batch.rows;
    return consumer_emit(stretch->consumer, stretch->worker, &batch, err);
}

static bool read_text(Stretch *stretch, Error *err)
{
    Arena *scratch = stretch->worker->scratch;
    Reading *reading =
        reading_of_records(stretch->scan->reader, stretch->records->values + stretch->first,
                           stretch->end - stretch->first, (Place){name_record, stretch}, scratch);
    for (ArenaMark mark = arena_mark(scratch); !reading_done(reading);
         arena_release(scratch, mark)) {
        Batch payload;
        const uint32_t *origins;
        TRY(reading_next(reading, scratch, &payload, &origins, err));
        TRY(payload.rows == 0 || emit(stretch, &payload, origins, err));
    }
    return true;
}

static bool read_avro(Stretch *stretch, Error *err)
{
    Arena *scratch = stretch->worker->scratch;
    for (ArenaMark mark = arena_mark(scratch); stretch->first < stretch->end;
         arena_release(scratch, mark)) {
        Batch payload;
        if (avro_read(stretch->scan->avro, stretch->records->values + stretch->first,
                      stretch->end - stretch->first, scratch, &payload, err)) {
            TRY(emit(stretch, &payload, NULL, err));
            stretch->first += payload.rows;
        } else {
            TRY(err->kind == ERROR_DATA && reject_first(stretch, err));
        }
    }
    return true;
}

static bool read_stretch(Stretch stretch, Error *err)
{
    ArenaMark mark = arena_mark(stretch.worker->scratch);
    bool has_values = stretch.records->values[stretch.first].data;
    if (has_values && stretch.scan->reader)
        TRY(read_text(&stretch, err));
    else if (has_values && stretch.scan->avro)
        TRY(read_avro(&stretch, err));
    else
        TRY(emit(&stretch, &(Batch){.rows = stretch.end - stretch.first}, NULL, err));
    arena_release(stretch.worker->scratch, mark);
    return true;
}

/* Extends the stretch as far as it goes. False if it stops at a bad record, which *fault tells. */
static bool extend(Stretch *stretch, Error *fault)
{
    KafkaRecords *records = stretch->records;
    const RecordNeeds *needs = records->needs;
    bool has_checks =
        needs->columns[KAFKA_HEADERS] || needs->columns[KAFKA_VALUE] || needs->json_keys;
    if (!has_checks && !needs->tombstones)
        stretch->end = records->count;
    for (; stretch->end < records->count; stretch->end++) {
        if (!records->values[stretch->end].data != !records->values[stretch->first].data)
            break;
        TRY(!has_checks ||
            kafka_record_prepare(records, stretch->end, stretch->scan->table, fault));
    }
    return true;
}

static bool read_chunk(Source *self, Worker *worker, Consumer consumer, Error *err)
{
    KafkaScan *scan = (KafkaScan *)self;
    KafkaRecords *records = &scan->chunks[worker->index];
    scan->runtime->counters.bytes_read += records->bytes;
    scan->runtime->counters.tombstones_skipped += records->tombstones;
    Stretch stretch = {.scan = scan, .records = records, .worker = worker, .consumer = consumer};
    while (stretch.first < records->count) {
        Error fault;
        bool sound = extend(&stretch, &fault);
        TRY(stretch.first == stretch.end || read_stretch(stretch, err));
        stretch.first = stretch.end;
        if (!sound) {
            *err = fault;
            TRY(reject_first(&stretch, err));
            stretch.end = stretch.first;
        }
    }
    return true;
}

static void free_scan(Source *self)
{
    KafkaScan *scan = (KafkaScan *)self;
    kafka_fetcher_stop(&scan->fetcher);
    kafka_client_free(scan->client);
    if (scan->reader)
        reader_free(scan->reader);
    avro_free(scan->avro);
    arena_free(scan->arena);
    free(scan);
}

static bool read_options(KafkaScan *scan, Error *err)
{
    const Properties *properties = &scan->table->storage.properties;
    const Property *tombstones = properties_find(properties, "kafka.tombstones");
    scan->needs.topic = arena_copy(scan->arena, str_of(kafka_topic(scan->table)));
    scan->needs.binary_headers = str_of(properties_get(properties, "kafka.binary.headers", ""));
    scan->needs.tombstones = tombstones && str_equal_fold(tombstones->value, STR("keep"));
    return !tombstones || scan->needs.tombstones ||
           str_equal_fold(tombstones->value, STR("skip")) ||
           fail_at(err, ERROR_USAGE, tombstones->where,
                   "kafka.tombstones must be skip or keep, not \"%s\"", tombstones->value.data);
}

static bool open_format(KafkaScan *scan, Error *err)
{
    ReadRequest *request = &scan->request;
    *request = kafka_read_request(scan->table, scan->runtime);
    WantedColumn *wanted = ARENA_ARRAY(scan->arena, WantedColumn, scan->scan->column_count);
    request->wanted = wanted;
    for (size_t i = 0; i < scan->scan->column_count; i++) {
        ScanColumn column = scan->scan->columns[i];
        if (column.index < request->column_count)
            wanted[request->wanted_count++] = (WantedColumn){column.index, column.computed};
        else
            scan->needs.columns[column.index - request->column_count] = true;
    }
    const bool *own = scan->needs.columns;
    /* A record that is rejected for its headers is kept with its payload. */
    scan->needs.payload = request->wanted_count || own[KAFKA_VALUE] || own[KAFKA_HEADERS];
    if (request->wanted_count == 0)
        return true;
    if (avro_is_serde(request->serde))
        return avro_open(request, kafka_subject(scan->table, scan->arena), &scan->avro, err);
    scan->needs.json_keys = serde_kind(request->serde) == SERDE_JSON && request->column_count > 1 &&
                            !serde_encoding(request->properties) &&
                            scan->runtime->bad_records != BAD_RECORDS_HIVE;
    return reader_new(request, &scan->reader, err);
}

bool kafka_open_scan(const TableDef *table, const Scan *request, Runtime *runtime, Source **out,
                     Error *err)
{
    static const SourceOps ops = {.claim = claim, .read = read_chunk, .free = free_scan};
    KafkaScan *scan = NEW(KafkaScan);
    *scan = (KafkaScan){{&ops}, table, request, runtime, arena_new()};
    OWNED(Source) source = &scan->source;
    scan->chunks = ARENA_ARRAY(scan->arena, KafkaRecords, runtime->threads);
    TRY(read_options(scan, err) && open_format(scan, err));
    TRY(kafka_connect(table, RD_KAFKA_CONSUMER, runtime, &scan->client, err));
    scan->fetcher.client = scan->client;
    TRY(kafka_plan_spans(scan->client, table, request, &scan->fetcher.spans, err));
    *out = TAKE(source);
    return true;
}
