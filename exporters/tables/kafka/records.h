/* records.h: a chunk of one partition's records, copied out of librdkafka, and Kafka's own columns
 * of them. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "base/on_demand/rdkafka_symbols.h"
#include "base/vector.h"
#include "tables/kafka/kafka.h"

/* What a scan keeps of each record. */
typedef struct RecordNeeds {
    bool columns[KAFKA_COLUMN_COUNT];
    bool payload;
    bool tombstones;
    bool json_keys;     /* Each object must have a key of the table's. */
    Str topic;          /* With STR_SLACK. */
    Str binary_headers; /* Names with commas between them. */
} RecordNeeds;

/* The arrays that are not needed are NULL. A Str whose `data` is NULL is Kafka's null. */
typedef struct KafkaRecords {
    const RecordNeeds *needs;
    Arena *arena;
    int32_t partition;
    size_t count, bytes, tombstones;
    int64_t *offsets, *timestamps;
    Str *keys, *values;
    List *headers;  /* As they came: name, value, name, value... */
    Str good_start; /* How a record began whose first key was a column. */
} KafkaRecords;

KafkaRecords kafka_records_new(const RecordNeeds *needs, int32_t partition, Arena *arena);
/* A KafkaTake whose context is a KafkaRecords. */
bool kafka_records_add(void *context, const rd_kafka_message_t *message);

/* Checks what the format's reader will not, and puts the record's headers in their final form. */
MUST_USE bool kafka_record_prepare(KafkaRecords *records, size_t record, const TableDef *table,
                                   Error *err);

/* Row i is of record first + origins[i], or first + i if `origins` is NULL. */
Vector kafka_records_column(const KafkaRecords *records, KafkaColumn column, const Type *type,
                            size_t first, const uint32_t *origins, size_t rows, Arena *arena);
