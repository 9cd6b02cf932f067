"""Incremental jobs over a topic: the files together hold every committed record once."""

import contextlib
import itertools
import json
import random
import subprocess
import threading
import time
import uuid

import pytest
from confluent_kafka import KafkaException
from conftest import server
from pgpkit import gnupg

pytest_plugins = ["kafkakit"]
pytestmark = pytest.mark.server


class Feed:
    def __init__(self, hivefeed, topic, columns="id", name="feed"):
        self.hivefeed, self.name = hivefeed, name
        job = {
            "query": f"{topic.ddl()} SELECT {columns} FROM t",
            "incremental": {"table": "t"},
            "output": {"directory": name, "format": "csv", "file": "{run.sequence:00000}.csv"},
        }
        self.job = hivefeed.write(f"{name}.yaml", json.dumps(job))

    def files(self):
        return [text.decode().split() for text in self.hivefeed.files(self.name).values()]

    def run(self):
        """The ids in the run's file."""
        self.hivefeed("run", self.job)
        return [int(line) for line in self.files()[-1]]

    def refusal(self):
        before = self.files()
        error = self.hivefeed("run", self.job, status=1).err
        assert self.files() == before
        return error

    def set(self, position, **options):
        return self.hivefeed("position", self.job, "--set", position, **options)


def test_three_records_then_silence_give_a_file_of_three(hivefeed, kafka):
    topic = kafka.topic(2)
    feed = Feed(hivefeed, topic)
    topic.put_ids([1, 2, 3])
    assert feed.run() == [1, 2, 3]
    assert feed.run() == []
    topic.put_ids([4], 1)
    assert feed.run() == [4]


def test_a_retry_repeats_its_range_whichever_step_was_killed(hivefeed, kafka):
    topic = kafka.topic()
    feed = Feed(hivefeed, topic)
    feed.run()
    repeated = []
    for step in itertools.count(1):
        three, late = [4 * step + n for n in range(3)], 4 * step + 3
        topic.put_ids(three)
        earlier = len(feed.files())
        run = ("run", feed.job, "--slot", f"2100-01-01 {step // 60:02}:{step % 60:02}")
        if hivefeed(*run, env={"HIVEFEED_FAULT": f"kill:{step}"}, status=None).status == 0:
            break
        topic.put_ids([late])
        hivefeed(*run)
        hivefeed(*run[:-1], run[-1] + ":30")
        files = [list(map(int, lines)) for lines in feed.files()[earlier:] if lines]
        assert files in ([three, [late]], [[*three, late]]), step
        repeated.append(files[0] == three)
    # Only a run that was killed before it had recorded its range takes a new one.
    assert repeated == sorted(repeated) and sum(repeated) > len(repeated) / 2


def test_a_bad_record_holds_the_position_until_it_is_rejected(hivefeed, kafka):
    topic = kafka.topic()
    feed = Feed(hivefeed, topic)
    topic.put([{"id": 1}, "not JSON", {"id": 2}])
    assert "offset 1" in feed.refusal()
    feed.job.write_text(json.dumps(json.loads(feed.job.read_text()) | {"bad_records": "reject"}))
    assert feed.run() == [1, 2]
    assert feed.run() == []


def test_a_transaction_open_across_a_run_is_in_the_next_file(hivefeed, kafka):
    topic = kafka.topic()
    feed = Feed(hivefeed, topic)
    topic.transaction([1])
    topic.transaction(range(100, 400), "abort")
    producer = topic.transaction([2], None)
    assert feed.run() == [1]
    producer.commit_transaction(120)
    topic.settle()
    assert feed.run() == [2]
    assert feed.run() == []


def test_a_new_partition_is_read_from_its_start(hivefeed, kafka):
    topic = kafka.topic()
    feed = Feed(hivefeed, topic)
    topic.put_ids([1])
    assert feed.run() == [1]
    topic.grow(3)
    topic.put_ids([2, 3], 2)
    assert feed.run() == [2, 3]


def test_retention_behind_the_position_and_compaction_do_not_stop_the_job(hivefeed, kafka):
    topic = kafka.topic()
    feed = Feed(hivefeed, topic)
    topic.put_ids([1, 2, 3])
    topic.expire(1)
    assert feed.run() == [2, 3]
    topic.expire(3)
    topic.put_ids([4])
    assert feed.run() == [4]

    topic = kafka.compacted_topic()
    feed = Feed(hivefeed, topic, name="compacted")
    topic.put_ids([1], key="a")
    assert feed.run() == [1]
    topic.put_ids([2], key="a")
    topic.compact()
    assert [n for n in feed.run() if n > 0] == [2]


@pytest.mark.parametrize("partition", [0, 1], ids=["old partition", "new partition"])
def test_retention_past_the_position_stops_the_job_and_names_the_gap(hivefeed, kafka, partition):
    topic = kafka.topic()
    feed = Feed(hivefeed, topic)
    assert feed.run() == []
    topic.grow(2)
    topic.put_ids(range(5), partition)
    topic.put_ids([9], 1 - partition)
    topic.expire(3, partition)
    error = feed.refusal()
    assert f'offsets 0 to 2 of topic "{topic.name}", partition {partition}, were deleted' in error
    assert f"--set {partition}:3" in error
    feed.set(f"{partition}:3")
    assert sorted(feed.run()) == [3, 4, 9]


@pytest.mark.parametrize("refill", [0, 2, 3, 7])
def test_a_recreated_topic_stops_the_job_however_far_it_has_grown(hivefeed, kafka, refill):
    topic = kafka.topic()
    feed = Feed(hivefeed, topic)
    topic.put_ids(range(3))
    feed.run()
    topic.recreate()
    topic.put_ids(range(refill))
    assert "was recreated" in feed.refusal()
    feed.set("earliest")
    assert feed.run() == list(range(refill))


def test_a_recreated_topic_is_seen_where_a_marker_took_the_last_records_place(hivefeed, kafka):
    topic = kafka.topic()
    feed = Feed(hivefeed, topic)
    topic.put_ids([1, 2])
    feed.run()
    topic.recreate()
    topic.transaction([1])
    topic.put_ids([2, 3])
    assert "Offset 1 of partition 0 no longer holds" in feed.refusal()


def test_a_recreated_topic_is_seen_when_the_old_one_had_expired_whole(hivefeed, kafka):
    topic = kafka.topic()
    feed = Feed(hivefeed, topic)
    topic.put_ids([1, 2])
    topic.expire(2)
    assert feed.run() == []
    topic.recreate()
    topic.put_ids([1, 2, 3])
    assert "was recreated" in feed.refusal()


def test_a_recreated_topic_is_seen_when_both_have_lost_the_last_record_read(hivefeed, kafka):
    topic = kafka.topic()
    feed = Feed(hivefeed, topic)
    topic.put_ids([1, 2, 3])
    topic.expire(3)
    assert feed.run() == []
    topic.recreate()
    topic.put_ids(range(7))
    topic.expire(1)
    assert "Offset 1 of partition 0 holds a record that was written after" in feed.refusal()


def test_a_recreated_topic_is_seen_when_compaction_took_the_last_record_read(hivefeed, kafka):
    topic = kafka.compacted_topic()
    feed = Feed(hivefeed, topic)
    topic.put_ids([1, 2], key="a")
    assert feed.run()[-1] == 2
    topic.recreate()
    topic.put_ids([10], key="b")
    topic.put_ids([11, 12], key="c")
    topic.compact()
    assert "was recreated" in feed.refusal()


def test_records_dated_in_the_future_are_no_sign_of_another_topic(hivefeed, kafka):
    topic = kafka.topic()
    feed = Feed(hivefeed, topic)
    topic.put_ids([1])
    topic.put_ids([2], timestamp=int(time.time() + 1800) * 1000)
    topic.put_ids([3])
    assert feed.run() == [1, 2, 3]
    topic.put_ids([4])
    assert feed.run() == [4]


def test_a_rejected_record_of_an_encrypted_feed_is_known_by_its_offset(hivefeed, kafka):
    topic = kafka.topic()
    topic.put([{"id": 1}, {"id": "hush"}])
    with gnupg() as gpg:
        gpg.make_key("acme")
        hivefeed.write("acme.asc", gpg.public("acme"))
    output = {"directory": "out", "encrypt": "acme.asc"}
    job = {"query": topic.ddl() + "SELECT id FROM t", "bad_records": "reject", "output": output}
    hivefeed("run", hivefeed.write("job.yaml", json.dumps(job)))
    (rejected,) = hivefeed.files(".state/hivefeed/rejects").values()
    assert b"partition 0, offset 1" in rejected and b"hush" not in rejected


def test_a_job_pointed_at_another_topic_stops(hivefeed, kafka):
    first, second = kafka.topic(), kafka.topic()
    Feed(hivefeed, first).run()
    assert f'position is in topic "{first.name}"' in Feed(hivefeed, second).refusal()


def test_position_is_shown_and_can_be_set(hivefeed, kafka):
    topic = kafka.topic(2)
    feed = Feed(hivefeed, topic)
    for n in range(4):
        topic.put_ids([n], n % 2, timestamp=86_400_000 * (n + 1))
    assert "partition 1 needs an offset too" in feed.set("0:1", status=2).err
    feed.set("latest")
    assert feed.run() == []
    assert topic.name in hivefeed("position", feed.job).out
    feed.set("1:1")
    assert feed.run() == [3]
    feed.set("1970-01-03 00:00:00")
    assert feed.run() == [2, 1, 3]
    assert "is outside partition 0" in feed.set("0:3", status=2).err
    assert "is not in the topic" in feed.set("2:0", status=2).err
    assert "is not a position" in feed.set("yesterday", status=2).err
    assert feed.run() == []


def produce_transactions(topic, stop):
    """Commits most and aborts some, and carries on through a broker's restart."""
    chance, numbers, name = random.Random(1), itertools.count(), uuid.uuid4().hex
    producer = None
    while not stop.is_set() or producer is None:
        try:
            if producer is None:
                producer = topic.broker.producer(
                    **{"transactional.id": name, "retry.backoff.ms": 5}
                )
                producer.init_transactions(120)
            producer.begin_transaction()
            for n in itertools.islice(numbers, chance.randrange(1, 600)):
                producer.produce(topic.name, f'{{"id":{n}}}', partition=n % topic.partitions)
            producer.flush(120)
            (producer.commit_transaction if chance.random() < 0.8 else producer.abort_transaction)(
                120
            )
        except KafkaException:
            producer = None
        stop.wait(0.02)


@pytest.mark.parametrize(
    ("kills", "restarts"), [(20, 1), pytest.param(200, 4, marks=pytest.mark.soak)]
)
def test_kills_and_broker_restarts_neither_lose_nor_repeat_a_record(
    hivefeed, kafka, kills, restarts
):
    topic = kafka.topic(4)
    feed = Feed(hivefeed, topic, "__partition, __offset, id")
    chance, stop = random.Random(2), threading.Event()
    producer = threading.Thread(target=produce_transactions, args=(topic, stop))
    producer.start()
    killed, patience, restarting = 0, 0.2, []
    try:
        while killed < kills:
            if killed >= (len(restarting) + 0.5) * kills / restarts:
                restarting.append(threading.Thread(target=server, args=("restart", "kafka")))
                restarting[-1].start()
            with hivefeed.spawn("run", feed.job, stderr=subprocess.PIPE) as run:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    run.wait(chance.uniform(0, patience))
                run.kill()
                error = run.stderr.read().decode()
            assert run.returncode in (0, -9) or "could not" in error, error
            killed += run.returncode == -9
            # Keeps the kills spread over a whole run, however fast the machine is.
            patience *= 1.15 if run.returncode == -9 else 0.8
    finally:
        for thread in restarting:
            thread.join()
        stop.set()
        producer.join()
    topic.settle()
    for _ in ("the killed run's range", "the rest"):
        hivefeed("run", feed.job)
    expected = [
        f"{r.partition()},{r.offset()},{json.loads(r.value())['id']}" for r in topic.records()
    ]
    files = feed.files()
    print(f"{killed} kills, {len(files)} files, {len(expected)} records")
    assert expected and sorted(itertools.chain(*files)) == sorted(expected)
