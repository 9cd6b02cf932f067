"""The `kafka` fixture: a real broker, and topics that a test fills through another client."""

import itertools
import json
import time
import uuid

import pytest
from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic, OffsetSpec
from waiting import wait_until

HANDLER = "org.apache.hadoop.hive.kafka.KafkaStorageHandler"
QUIET = {"log_level": 0}


def literal(text):
    return "'" + str(text).replace("\\", "\\\\").replace("'", "\\'") + "'"


class Topic:
    def __init__(self, broker, partitions, config):
        self.broker, self.partitions, self.config = broker, partitions, config
        self.name = f"topic-{uuid.uuid4().hex[:12]}"
        self.create()

    def create(self):
        topic = NewTopic(self.name, self.partitions, 1, config=self.config)
        self.broker.admin.create_topics([topic])[self.name].result()
        self._wait_for_leaders()

    def _wait_for_leaders(self):
        def served():
            ends = {
                TopicPartition(self.name, p): OffsetSpec.latest() for p in range(self.partitions)
            }
            listed = self.broker.admin.list_topics(timeout=60).topics.get(self.name)
            if not listed or len(listed.partitions) != self.partitions:
                return False
            return not any(f.exception() for f in self.broker.admin.list_offsets(ends).values())

        wait_until(served)
        self.producer = None

    def delete(self):
        self.broker.admin.delete_topics([self.name])[self.name].result()
        wait_until(lambda: self.name not in self.broker.admin.list_topics(timeout=60).topics)

    def recreate(self):
        self.delete()
        self.create()

    def grow(self, partitions):
        self.partitions = partitions
        grown = self.broker.admin.create_partitions([NewPartitions(self.name, partitions)])
        grown[self.name].result()
        self._wait_for_leaders()

    def expire(self, before, partition=0):
        """Moves the partition's start, as retention does."""
        where = TopicPartition(self.name, partition, before)
        for future in self.broker.admin.delete_records([where]).values():
            future.result()

    def put(self, values, partition=0, producer=None, **options):
        """A value is bytes, text, None for a tombstone, or a dict to send as JSON."""
        if producer is None:
            producer = self.producer = (
                self.broker.producer() if self.producer is None else self.producer
            )
        faults = []
        for value in values:
            payload = json.dumps(value) if isinstance(value, dict) else value
            producer.produce(
                self.name,
                payload,
                partition=partition,
                on_delivery=lambda fault, _: fault and faults.append(fault),
                **options,
            )
        assert producer.flush(120) == 0 and not faults, faults

    def put_ids(self, ids, partition=0, **options):
        self.put(({"id": n} for n in ids), partition, **options)

    def transaction(self, ids, end="commit", **options):
        """`end` is commit, abort or None. Returns the producer, to end an open one with."""
        producer = self.broker.producer(**{"transactional.id": uuid.uuid4().hex})
        producer.init_transactions(120)
        producer.begin_transaction()
        self.put_ids(ids, producer=producer, **options)
        if end:
            getattr(producer, f"{end}_transaction")(120)
            self.settle()
        return producer

    def settle(self):
        """A commit returns before its markers are written; this waits for them."""

        def ends(isolation):
            consumer = self.broker.consumer(**{"isolation.level": isolation})
            every = [TopicPartition(self.name, p) for p in range(self.partitions)]
            found = [consumer.get_watermark_offsets(one, 60)[1] for one in every]
            consumer.close()
            return found

        wait_until(lambda: ends("read_committed") == ends("read_uncommitted"))

    def records(self):
        """Every committed record, by partition and offset."""
        consumer = self.broker.consumer(**{"enable.partition.eof": True, "fetch.wait.max.ms": 10})
        consumer.assign([TopicPartition(self.name, p, -2) for p in range(self.partitions)])
        found, ended = [], set()

        def drained():
            for record in consumer.consume(100_000, 0.05):
                if not record.error():
                    found.append(record)
                elif record.error().code() == KafkaError._PARTITION_EOF:
                    ended.add(record.partition())
            return len(ended) == self.partitions

        wait_until(drained)
        consumer.close()
        return sorted(found, key=lambda record: (record.partition(), record.offset()))

    def compact(self):
        """Rolls the log with records of id -1 until the cleaner has left one of each other key."""
        stamps = itertools.count(int(time.time() * 1000) + 1000, 1000)

        def cleaned():
            self.put_ids([-1], key="filler", timestamp=next(stamps))
            keys = [record.key() for record in self.records() if record.key() != b"filler"]
            return len(keys) == len(set(keys))

        wait_until(cleaned)

    def ddl(self, columns="id INT", properties=None, name="t"):
        every = {"kafka.topic": self.name, "kafka.bootstrap.servers": self.broker.address}
        pairs = (f"{literal(k)} = {literal(v)}" for k, v in (every | (properties or {})).items())
        return (
            f"CREATE EXTERNAL TABLE {name} {f'({columns})' if columns else ''}\n"
            f"STORED BY '{HANDLER}'\nTBLPROPERTIES ({', '.join(pairs)});\n"
        )


class Broker:
    def __init__(self, settings):
        self.settings = settings
        self.address = settings["KAFKA_BOOTSTRAP"]
        self.admin = AdminClient({"bootstrap.servers": self.address} | QUIET)

    def topic(self, partitions=1, **config):
        return Topic(self, partitions, {k.replace("_", "."): str(v) for k, v in config.items()})

    def compacted_topic(self):
        return self.topic(cleanup_policy="compact", segment_ms=100, min_cleanable_dirty_ratio=0)

    def producer(self, **config):
        room = {"queue.buffering.max.messages": 0, "enable.idempotence": True}
        return Producer({"bootstrap.servers": self.address} | room | QUIET | config)

    def consumer(self, **config):
        group = {"group.id": "never-joined", "enable.auto.commit": False}
        return Consumer({"bootstrap.servers": self.address} | group | QUIET | config)


@pytest.fixture
def kafka(start_server):
    return Broker(start_server("kafka"))


@pytest.fixture
def kafka3(start_server):
    return Broker(start_server("kafka3"))
