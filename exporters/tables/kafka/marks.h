/* marks.h: a place in a topic, and the proof that a topic of that name is still the same one.
 *
 * librdkafka 2.0 cannot see a topic's id, and offsets alone say nothing once a new topic has
 * outgrown the old. So a mark remembers a witness, the last record before it, to read it again.
 * Retention or compaction may take the witness, so it also remembers when it was made: in the same
 * topic, no record of a later time can ever turn up before it. */
#pragma once

#include "tables/kafka/client.h"

#define NO_WITNESS (-1)

typedef struct KafkaMark {
    int64_t next; /* The first offset that is not yet read. */
    int64_t low;  /* Where the partition started when the mark was made. */
    int64_t witness;
    const char *digest; /* Of the witness's timestamp, key and value. */
    /* No record before offset `newer` has a timestamp of `time` or later. `newer` is `next`, unless
     * records were dated in the future. `time` is 0 until the mark is dated. */
    int64_t time, newer;
} KafkaMark;

typedef struct KafkaMarks {
    const char *topic, *cluster;
    KafkaMark *items; /* By partition. */
    size_t count;
} KafkaMarks;

MUST_USE bool kafka_marks_parse(const char *json, Arena *arena, KafkaMarks *out, Error *err);
const char *kafka_marks_print(const KafkaMarks *marks, Arena *arena);

/* Makes the last record of each span, if it has any, the witness of its partition's mark. */
MUST_USE bool kafka_find_witnesses(KafkaClient *client, KafkaSpans spans, KafkaMarks *marks,
                                   Error *err);

/* Dates those of the marks that have no time. */
MUST_USE bool kafka_date_marks(KafkaClient *client, KafkaMarks *marks, Error *err);
/* Fails if the topic that holds `held` is not the one in which the marks were made. */
MUST_USE bool kafka_require_same_topic(KafkaClient *client, const KafkaMarks *marks,
                                       const KafkaSpan *held, Error *err);
