#include "tables/kafka/client.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/suggest.h"
#include "tables/kafka/kafka.h"
#include "tables/kafka/settings.h"

#define FIRST_TRY_MS 250
#define LONGEST_TRY_MS 4000
#define RETRY_PAUSE_MS 50
#define UNREACHABLE_MS 3000
#define CLOSE_WAIT_SECONDS 3
#define SCRAM_MENDED_IN 0x02060100

typedef rd_kafka_conf_t Conf;
typedef rd_kafka_topic_partition_list_t PartitionList;
typedef const rd_kafka_metadata_t Metadata;
DEFINE_OWNED(Conf, rd_kafka_conf_destroy)
DEFINE_OWNED(PartitionList, rd_kafka_topic_partition_list_destroy)
DEFINE_OWNED(Metadata, rd_kafka_metadata_destroy)

static bool is_refusal(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR__SSL:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
        return true;
    default:
        return false;
    }
}

static void note_trouble(UNUSED rd_kafka_t *handle, int code, const char *reason, void *context)
{
    KafkaClient *client = context;
    client->all_down |= code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
    /* "All brokers are down" follows each cause, and says less. */
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || is_refusal(client->trouble))
        return;
    client->trouble = code;
    snprintf(client->trouble_text, sizeof client->trouble_text, "%s", reason);
}

static void note_delivery(UNUSED rd_kafka_t *handle, const rd_kafka_message_t *message,
                          void *context)
{
    KafkaClient *client = context;
    if (!client->undelivered)
        client->undelivered = message->err;
    if (!message->err && (size_t)message->partition < client->partition_count)
        client->written_to[message->partition] = message->offset + 1;
}

static void discard_log(UNUSED const rd_kafka_t *handle, UNUSED int level,
                        UNUSED const char *facility, UNUSED const char *text)
{
}

static void advise(const KafkaClient *client, Error *err)
{
    bool login = client->trouble == RD_KAFKA_RESP_ERR__AUTHENTICATION;
    if (login && client->uses_scram && rd_kafka_version() < SCRAM_MENDED_IN)
        error_set_hint(err,
                       "Check the user and password. If they are right and the broker is Kafka 4.0 "
                       "or later, the cause is librdkafka %s, whose SCRAM it refuses: use "
                       "librdkafka 2.6.1 or later, or another mechanism.",
                       rd_kafka_version_str());
    else if (login)
        error_set_hint(err, "Check sasl.mechanism, and the login in sasl.jaas.config.");
    else if (client->trouble == RD_KAFKA_RESP_ERR__SSL)
        error_set_hint(err, "Check ssl.truststore.location, ssl.keystore.location and that the "
                            "broker's certificate names its host.");
    else if (client->trouble)
        error_set_hint(err, "Check kafka.bootstrap.servers and security.protocol, and that this "
                            "host can reach the addresses that the brokers advertise.");
}

bool kafka_fail(KafkaClient *client, const char *doing, rd_kafka_resp_err_t code, Error *err)
{
    rd_kafka_poll(client->handle, 0);
    if (is_refusal(client->trouble))
        code = client->trouble;
    const char *reason = rd_kafka_err2str(code), *origin_end = strstr(reason, ": ");
    fail(err, is_refusal(code) ? ERROR_REFUSED : ERROR_TRANSIENT,
         "could not %s topic \"%s\" at \"%s\": %s", doing, client->topic_name, client->servers,
         origin_end ? origin_end + 2 : reason);
    advise(client, err);
    return client->trouble && error_detail(err, "%s.", client->trouble_text);
}

typedef rd_kafka_resp_err_t Question(KafkaClient *client, void *context, int timeout_ms);

/* A cluster that has never answered and turns every connection away is probably a wrong address. */
static int64_t time_left(const KafkaClient *client, uint64_t start)
{
    bool doubtful = client->all_down && client->partition_count == 0;
    int64_t allowed = doubtful ? MIN(client->answer_ms, UNREACHABLE_MS) : client->answer_ms;
    return allowed - (int64_t)(clock_elapsed_ms() - start);
}

/* Asks in short tries, so that a refused login or a signal is noticed long before the deadline. */
static bool ask(KafkaClient *client, const char *doing, Question *question, void *context,
                Error *err)
{
    uint64_t start = clock_elapsed_ms();
    for (int64_t wait = FIRST_TRY_MS;; wait = MIN(2 * wait, LONGEST_TRY_MS)) {
        int64_t left = time_left(client, start);
        rd_kafka_resp_err_t code = question(client, context, (int)MAX(MIN(wait, left), 1));
        rd_kafka_poll(client->handle, 0);
        if (!code) {
            client->trouble = RD_KAFKA_RESP_ERR_NO_ERROR;
            return true;
        }
        if (is_refusal(code) || is_refusal(client->trouble) || time_left(client, start) <= 0)
            return kafka_fail(client, doing, code, err);
        TRY(interrupt_sleep(RETRY_PAUSE_MS, err));
    }
}

static rd_kafka_resp_err_t count_partitions(KafkaClient *client, UNUSED void *context,
                                            int timeout_ms)
{
    OWNED(Metadata) metadata = NULL;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(client->handle, false, client->topic, &metadata, timeout_ms);
    if (code || metadata->topic_cnt != 1)
        return code ? code : RD_KAFKA_RESP_ERR__BAD_MSG;
    client->partition_count = (size_t)metadata->topics->partition_cnt;
    code = metadata->topics->err;
    return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ? RD_KAFKA_RESP_ERR_NO_ERROR : code;
}

static bool fail_missing_topic(KafkaClient *client, Error *err)
{
    fail(err, ERROR_REFUSED, "topic \"%s\" does not exist at \"%s\"", client->topic_name,
         client->servers);
    OWNED(Metadata) metadata = NULL;
    Suggestion nearest = suggestion_for(str_of(client->topic_name));
    if (!rd_kafka_metadata(client->handle, true, NULL, &metadata, LONGEST_TRY_MS))
        for (int i = 0; i < metadata->topic_cnt; i++)
            suggestion_offer(&nearest, metadata->topics[i].topic);
    return error_suggest(err, &nearest);
}

static bool read_timeouts(KafkaClient *client, const Properties *table, Error *err)
{
    int64_t poll_ms = 5000, retries = 6;
    client->answer_ms = 10000;
    TRY(properties_get_int(table, "hive.kafka.metadata.poll.timeout.ms", 1, INT32_MAX,
                           &client->answer_ms, err));
    TRY(properties_get_int(table, "hive.kafka.poll.timeout.ms", 1, INT32_MAX, &poll_ms, err));
    TRY(properties_get_int(table, "hive.kafka.max.retries", 0, INT32_MAX, &retries, err));
    client->silence_ms = MIN(poll_ms * MAX(retries, 1), INT32_MAX);
    return true;
}

static bool configure(KafkaClient *client, const TableDef *table, rd_kafka_type_t type,
                      const Runtime *runtime, Conf *conf, Error *err)
{
    Properties settings = kafka_client_settings(&table->storage.properties, type, client->arena);
    client->uses_scram =
        str_starts_with(str_of(properties_get(&settings, "sasl.mechanism", "")), STR("SCRAM"));
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_error_cb(conf, note_trouble);
    rd_kafka_conf_set_log_cb(conf, discard_log);
    if (type == RD_KAFKA_PRODUCER) {
        /* Its own id for each run, since two that shared one would abort each other. */
        const char *id = arena_printf(client->arena, "hivefeed-%d-%08x%08x", (int)getpid(),
                                      arc4random(), arc4random());
        TRY(kafka_set(conf, "transactional.id", id, err));
        rd_kafka_conf_set_dr_msg_cb(conf, note_delivery);
    }
    return kafka_set(conf, "bootstrap.servers", client->servers, err) &&
           kafka_apply_settings(&settings, type, conf, err) &&
           kafka_security_apply(&client->security, &settings, runtime, client->arena, conf, err);
}

bool kafka_connect(const TableDef *table, rd_kafka_type_t type, const Runtime *runtime,
                   KafkaClient **out, Error *err)
{
    OWNED(KafkaClient) client = NEW(KafkaClient);
    client->arena = arena_new();
    client->topic_name = kafka_topic(table);
    client->servers = properties_get(&table->storage.properties, "kafka.bootstrap.servers", "");
    OWNED(Conf) conf = rd_kafka_conf_new();
    TRY(read_timeouts(client, &table->storage.properties, err));
    TRY(configure(client, table, type, runtime, conf, err));
    char reason[512];
    client->handle = rd_kafka_new(type, conf, reason, sizeof reason);
    if (!client->handle)
        return fail_at(err, ERROR_USAGE, table->defined_at,
                       "cannot use the Kafka settings of table \"%s.%s\": %s", table->database,
                       table->name, reason);
    conf = NULL; /* The handle has taken it. */
    client->topic = rd_kafka_topic_new(client->handle, client->topic_name, NULL);
    if (!client->topic)
        return kafka_fail(client, "open", rd_kafka_last_error(), err);
    TRY(ask(client, "reach", count_partitions, NULL, err));
    TRY(client->partition_count > 0 || fail_missing_topic(client, err));
    client->written_to = ARENA_ARRAY(client->arena, int64_t, client->partition_count);
    *out = TAKE(client);
    return true;
}

static void *close_client(void *context)
{
    KafkaClient *client = context;
    if (client->topic)
        rd_kafka_topic_destroy(client->topic);
    if (client->handle)
        rd_kafka_destroy(client->handle);
    kafka_security_release(&client->security);
    arena_free(client->arena);
    free(client);
    return NULL;
}

/* rd_kafka_destroy() never returns if the topic was deleted during a read, and it waits for any
 * name lookup. So it gets a thread of its own, which is left behind if it takes too long. */
void kafka_client_free(KafkaClient *client)
{
    pthread_t closer;
    if (!client || pthread_create(&closer, NULL, close_client, client) != 0)
        return;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += CLOSE_WAIT_SECONDS;
    if (pthread_timedjoin_np(closer, NULL, &deadline) != 0)
        pthread_detach(closer);
}

/* Each element's offset is a time on the way in, and the offset at that time on the way out. */
static rd_kafka_resp_err_t offsets_at(KafkaClient *client, void *context, int timeout_ms)
{
    PartitionList *wanted = context;
    OWNED(PartitionList) reply = rd_kafka_topic_partition_list_copy(wanted);
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(client->handle, reply, timeout_ms);
    for (int i = 0; !code && i < reply->cnt; i++)
        code = reply->elems[i].err;
    for (int i = 0; !code && i < reply->cnt; i++)
        wanted->elems[i].offset = reply->elems[i].offset;
    return code;
}

static void add_question(const KafkaClient *client, PartitionList *list, int32_t partition,
                         int64_t time)
{
    rd_kafka_topic_partition_list_add(list, client->topic_name, partition)->offset = time;
}

bool kafka_held_spans(KafkaClient *client, const KafkaSpan **out, Error *err)
{
    int32_t count = (int32_t)client->partition_count;
    OWNED(PartitionList) starts = rd_kafka_topic_partition_list_new(count);
    OWNED(PartitionList) ends = rd_kafka_topic_partition_list_new(count);
    for (int32_t i = 0; i < count; i++) {
        add_question(client, starts, i, RD_KAFKA_OFFSET_BEGINNING);
        add_question(client, ends, i, RD_KAFKA_OFFSET_END);
    }
    TRY(ask(client, "list the offsets of", offsets_at, starts, err));
    TRY(ask(client, "list the offsets of", offsets_at, ends, err));
    KafkaSpan *spans = ARENA_ARRAY(client->arena, KafkaSpan, count);
    for (int32_t i = 0; i < count; i++) {
        spans[i] = (KafkaSpan){i, starts->elems[i].offset, ends->elems[i].offset};
        if (spans[i].start < 0 || spans[i].end < 0)
            return kafka_fail(client, "list the offsets of", RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE,
                              err);
    }
    *out = client->held = spans;
    return true;
}

bool kafka_seek_times(KafkaClient *client, KafkaSpan *spans, const int64_t *times, size_t count,
                      Error *err)
{
    OWNED(PartitionList) list = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++)
        if (times[i] > 0)
            add_question(client, list, spans[i].partition, times[i]);
    TRY(list->cnt == 0 || ask(client, "look up a time in", offsets_at, list, err));
    for (size_t i = 0, answer = 0; i < count; i++) {
        if (times[i] <= 0)
            continue;
        int64_t offset = list->elems[answer++].offset;
        spans[i].start = offset < 0 ? spans[i].end : MAX(spans[i].start, MIN(offset, spans[i].end));
    }
    return true;
}

const char *kafka_cluster_id(KafkaClient *client)
{
    char *id = rd_kafka_clusterid(client->handle, 0);
    const char *copy = arena_strdup(client->arena, id ? id : "");
    if (id)
        rd_kafka_mem_free(client->handle, id);
    return copy;
}

static const char *cleanup_policy(const rd_kafka_DescribeConfigs_result_t *result)
{
    size_t count = 0;
    const rd_kafka_ConfigResource_t **topics =
        result ? rd_kafka_DescribeConfigs_result_resources(result, &count) : NULL;
    const rd_kafka_ConfigEntry_t **entries =
        count ? rd_kafka_ConfigResource_configs(topics[0], &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (strcmp(rd_kafka_ConfigEntry_name(entries[i]), "cleanup.policy") == 0)
            return rd_kafka_ConfigEntry_value(entries[i]);
    return NULL;
}

bool kafka_keeps_every_record(KafkaClient *client)
{
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client->handle);
    rd_kafka_ConfigResource_t *topic =
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, client->topic_name);
    rd_kafka_DescribeConfigs(client->handle, &topic, 1, NULL, queue);
    rd_kafka_event_t *reply = rd_kafka_queue_poll(queue, (int)client->answer_ms);
    const char *policy = cleanup_policy(rd_kafka_event_DescribeConfigs_result(reply));
    bool keeps = policy && !strstr(policy, "compact");
    rd_kafka_event_destroy(reply);
    rd_kafka_ConfigResource_destroy(topic);
    rd_kafka_queue_destroy(queue);
    return keeps;
}
