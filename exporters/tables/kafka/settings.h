/* settings.h: a table's kafka.consumer.* and kafka.producer.* properties, which are the Java
 * client's, as librdkafka's. Only listed keys pass, since others would load code or run a shell. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "base/on_demand/rdkafka_symbols.h"
#include "base/properties.h"

/* Fetching for a partition pauses while this much of it waits to be read. */
#define KAFKA_QUEUE_RECORDS 30000
#define KAFKA_QUEUE_KIB 6144

/* Refuses an unknown key, without reading any file. */
MUST_USE bool kafka_check_settings(const Properties *table, Error *err);

/* The table's settings for this kind of client, without their prefix. A producer also takes the
 * consumer's security settings that it does not set itself. */
Properties kafka_client_settings(const Properties *table, rd_kafka_type_t type, Arena *arena);

/* Sets hivefeed's defaults, then those of `client` that have a like in librdkafka. */
MUST_USE bool kafka_apply_settings(const Properties *client, rd_kafka_type_t type,
                                   rd_kafka_conf_t *conf, Error *err);

MUST_USE bool kafka_set(rd_kafka_conf_t *conf, const char *key, const char *value, Error *err);
