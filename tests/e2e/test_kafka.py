"""Reading a topic as a table."""

import socket
import subprocess
import threading

import pytest
from test_limits import capped

pytest_plugins = ["kafkakit"]
pytestmark = pytest.mark.server

SERDES = "org.apache.hadoop.hive.serde2."
NOON = 1_646_654_400_000  # 2022-03-07 12:00:00 UTC
HOUR = 3_600_000


def ids(result):
    return [int(row[0]) for row in result.rows]


def test_select_star_gives_the_declared_columns_then_hives_four(hivefeed, kafka):
    topic = kafka.topic(2)
    topic.put([{"id": 2, "name": "b"}], partition=1, timestamp=NOON + 1)
    topic.put([{"id": 1, "name": "año"}], key="k", timestamp=NOON)
    script = topic.ddl("id INT, name STRING") + "SET hive.cli.print.header=true; SELECT * FROM t"
    header, *rows = hivefeed.sql(script).rows
    names = [name.removeprefix("t.") for name in header]
    assert names == ["id", "name", "__key", "__partition", "__offset", "__timestamp"]
    assert rows == [
        ["1", "año", "k", "0", "0", str(NOON)],
        ["2", "b", "NULL", "1", "0", str(NOON + 1)],
    ]


def test_ddl_that_lists_kafkas_columns_as_a_metastore_does_is_the_same_table(hivefeed, kafka):
    topic = kafka.topic()
    topic.put_ids([7], timestamp=NOON)
    own = "`__key` BINARY, `__partition` INT, `__offset` BIGINT, `__timestamp` BIGINT"
    defaults = {"hive.kafka.ssl.truststore.location": "", "kafka.write.semantic": "AT_LEAST_ONCE"}
    result = hivefeed.sql(topic.ddl(f"id INT, {own}", defaults) + "SELECT * FROM t")
    assert result.rows == [["7", "NULL", "0", "0", str(NOON)]]


def test_topic_headers_and_value_are_there_when_named(hivefeed, kafka):
    topic = kafka.topic()
    topic.put_ids([1], headers=[("Country", "GB"), ("empty", None), ("Country", "JP")])
    topic.put_ids([2])
    query = "SELECT __topic, __headers['Country'], size(__headers), __value FROM t"
    assert hivefeed.sql(topic.ddl() + query).rows == [
        [topic.name, "JP", "2", '{"id": 1}'],
        [topic.name, "NULL", "0", '{"id": 2}'],
    ]


def test_a_binary_header_stops_the_read_until_the_table_names_it(hivefeed, kafka):
    topic = kafka.topic()
    topic.put_ids([1], headers=[("trace", b"\xff\x00")])
    query = "SELECT __headers['trace'] FROM t"
    error = hivefeed.sql(topic.ddl() + query, status=1).err
    assert 'offset 0: header "trace" is not UTF-8' in error
    named = topic.ddl(properties={"kafka.binary.headers": "span, trace"})
    assert hivefeed.sql(named + query).rows == [["/wA="]]


@pytest.mark.parametrize(
    ("properties", "payload"),
    [
        ({}, '{\n "id": 1,\n "note": "a\\nb"\n}\n'),
        ({"kafka.serde.class": SERDES + "lazy.LazySimpleSerDe", "field.delim": "|"}, "1|a\nb"),
        ({"kafka.serde.class": SERDES + "OpenCSVSerde"}, '"1","a\nb"'),
    ],
)
def test_a_payload_is_one_row_even_with_line_breaks(hivefeed, kafka, properties, payload):
    topic = kafka.topic()
    topic.put([payload, payload])
    script = topic.ddl("id INT, note STRING", properties) + "SELECT id, hex(note), __offset FROM t"
    assert hivefeed.sql(script).rows == [["1", "610A62", "0"], ["1", "610A62", "1"]]


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_batches_are_read(hivefeed, kafka, codec):
    topic = kafka.topic()
    topic.put_ids(range(3000), producer=kafka.producer(**{"compression.type": codec}))
    assert ids(hivefeed.sql(topic.ddl() + "SELECT id FROM t")) == list(range(3000))


def test_rows_come_by_partition_and_offset_whatever_the_thread_count(hivefeed, kafka):
    topic = kafka.topic(12)
    sizes = [0, 150_000, 1, 0, 2048, 2049, 5, 5, 5, 5, 70_000, 0]
    start = 0
    for partition, size in enumerate(sizes):
        topic.put_ids(range(start, start + size), partition)
        start += size
    for threads in ("1", "5"):
        result = hivefeed.sql(topic.ddl() + "SELECT id FROM t", env={"HIVEFEED_THREADS": threads})
        assert ids(result) == list(range(start))


def test_a_record_larger_than_a_fetch_is_read(hivefeed, kafka):
    topic = kafka.topic(max_message_bytes=20_000_000)
    producer = kafka.producer(**{"message.max.bytes": 20_000_000})
    topic.put([{"note": "x" * 9_000_000}, {"note": "y"}], producer=producer)
    result = hivefeed.sql(topic.ddl("note STRING") + "SELECT length(note) FROM t")
    assert ids(result) == [9_000_000, 1]


def test_an_empty_topic_gives_no_rows_and_reading_creates_no_group(hivefeed, kafka):
    topic = kafka.topic(3)
    ddl = topic.ddl(properties={"kafka.consumer.group.id": topic.name})
    assert hivefeed.sql(ddl + "SELECT * FROM t").out == ""
    topic.put_ids([1])
    assert ids(hivefeed.sql(ddl + "SELECT id FROM t")) == [1]
    groups = kafka.admin.list_consumer_groups().result().valid
    assert [g.group_id for g in groups if g.group_id != "never-joined"] == []


def test_a_read_ends_while_a_producer_keeps_writing(hivefeed, kafka):
    topic = kafka.topic()
    topic.put_ids([0])
    stop = threading.Event()

    def keep_writing():
        start = 1
        while not stop.is_set():
            topic.put_ids(range(start, start + 50))
            start += 50

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        read = ids(hivefeed.sql(topic.ddl() + "SELECT id FROM t"))
    finally:
        stop.set()
        writer.join()
    assert read and read == list(range(len(read)))


def test_a_topic_with_gaps_an_abort_and_a_final_marker_gives_committed_rows(hivefeed, kafka):
    topic = kafka.compacted_topic()
    for n, key in enumerate("abab"):
        topic.put_ids([n], key=key)
    topic.compact()
    topic.transaction([90, 91], "abort", key="c")
    topic.transaction([4], key="d")
    assert ids(hivefeed.sql(topic.ddl() + "SELECT id FROM t WHERE id >= 0")) == [2, 3, 4]
    assert hivefeed.sql(topic.ddl() + "SELECT id FROM t WHERE __offset < 2").out == ""


def test_an_open_transaction_and_what_follows_it_stay_unread(hivefeed, kafka):
    topic = kafka.topic()
    topic.put_ids([1])
    topic.transaction([2], "abort")
    producer = topic.transaction([3], None)
    topic.put_ids([4])
    assert ids(hivefeed.sql(topic.ddl() + "SELECT id FROM t")) == [1]
    producer.commit_transaction(120)
    topic.settle()
    assert ids(hivefeed.sql(topic.ddl() + "SELECT id FROM t")) == [1, 3, 4]


def test_tombstones_are_skipped_and_counted_unless_the_table_keeps_them(hivefeed, kafka):
    topic = kafka.topic()
    topic.put([{"id": 1}, None, None, {"id": 2}], key="k")
    query = "SELECT id, __offset, __key, __value IS NULL FROM t"
    skipped = hivefeed.sql(topic.ddl() + query)
    assert skipped.rows == [["1", "0", "k", "false"], ["2", "3", "k", "false"]]
    assert "2 tombstones" in skipped.err
    kept = hivefeed.sql(topic.ddl(properties={"kafka.tombstones": "keep"}) + query)
    assert kept.rows[1:3] == [["NULL", "1", "k", "true"], ["NULL", "2", "k", "true"]]
    assert [kept.rows[0], kept.rows[3]] == skipped.rows


@pytest.fixture
def fenced(kafka):
    """Partition 1 holds ids 1 to 3, an hour apart from noon. Reading any other record fails."""
    topic = kafka.topic(3)
    for partition in range(3):
        topic.put(["not JSON"], partition, timestamp=NOON)
    for n in (1, 2, 3):
        topic.put_ids([n], 1, timestamp=NOON + n * HOUR)
    return topic


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("__offset > 0", [1, 2, 3]),
        ("__partition = 1 AND __offset BETWEEN 1 AND 2", [1, 2]),
        ("__partition IN (1, 7) AND __offset >= 1 + 1 AND 3 > __offset", [2]),
        ("(__partition = 1 AND __offset = 3) OR (__partition <> 1 AND __offset > 0)", [3]),
        ("__partition > 2 OR __offset < 0 OR __offset > 9223372036854775807", []),
        (f"__timestamp > {NOON}", [1, 2, 3]),
        (f"__timestamp = {NOON + HOUR}", [1]),
        (f"__timestamp > {NOON + 3 * HOUR}", []),
        (
            "__timestamp >= unix_timestamp('2022-03-07 14:00:00.000', 'yyyy-MM-dd HH:mm:ss.SSS')"
            " * 1000",
            [2, 3],
        ),
    ],
)
def test_conditions_seek_past_other_records(hivefeed, fenced, condition, expected):
    assert ids(hivefeed.sql(f"{fenced.ddl()} SELECT id FROM t WHERE {condition}")) == expected


def test_explain_shows_the_offsets_to_read(hivefeed, fenced):
    plan = hivefeed.sql(fenced.ddl() + "EXPLAIN SELECT id FROM t WHERE __offset > 1").out
    assert "1 of 3 partitions" in plan and "partition 1: offsets 2 to 3" in plan


def test_timestamps_out_of_order_lose_no_row(hivefeed, kafka):
    topic = kafka.topic()
    for n in (1, 5, 2, 6, 3):
        topic.put_ids([n], timestamp=NOON + n)
    where = f"__timestamp >= {NOON + 2} AND __timestamp < {NOON + 4} OR id = 1"
    assert ids(hivefeed.sql(f"{topic.ddl()} SELECT id FROM t WHERE {where}")) == [1, 2, 3]
    where = f"__timestamp BETWEEN {NOON + 2} AND {NOON + 3}"
    assert ids(hivefeed.sql(f"{topic.ddl()} SELECT id FROM t WHERE {where}")) == [2, 3]


def test_limit_stops_before_a_later_bad_record(hivefeed, kafka):
    topic = kafka.topic()
    topic.put([{"id": 1}, {"id": 2}, "not JSON"])
    assert ids(hivefeed.sql(topic.ddl() + "SELECT id FROM t LIMIT 2")) == [1, 2]


@pytest.mark.parametrize("payload", ["1,2", '{"id": "x"}', '{"id:": 1}', '{"id": 1} {"id": 2}'])
def test_a_payload_that_does_not_fit_is_named_by_partition_and_offset(hivefeed, kafka, payload):
    topic = kafka.topic(2)
    topic.put([{"id": 1}, None, payload], 1)
    error = hivefeed.sql(topic.ddl() + "SELECT id FROM t", status=1).err
    assert f'topic "{topic.name}", partition 1, offset 2: ' in error
    shown = hivefeed.sql(topic.ddl() + "SELECT __value FROM t WHERE __offset = 2")
    assert shown.rows == [[payload]]


def test_an_object_with_none_of_the_columns_is_no_row_of_nulls(hivefeed, kafka):
    topic = kafka.topic()
    topic.put([{"id": 1}, {"other": 0, "NAME": "b"}, {}, {"id2": 3, "payload": {"id": 3}}])
    script = topic.ddl("id INT, name STRING") + "SELECT id FROM t"
    error = hivefeed.sql(script, status=1).err
    assert "offset 3: the record has none of the table's columns" in error
    assert hivefeed.sql(script, "--bad-records", "hive").out == "1\nNULL\nNULL\nNULL\n"


def test_check_finds_a_missing_topic(hivefeed, kafka):
    topic = kafka.topic()
    hivefeed.write("job.hql", topic.ddl() + "SELECT id FROM t")
    job = hivefeed.write("job.yaml", "{query_file: job.hql, output: {directory: o}}")
    hivefeed("check", job)
    topic.delete()
    checked = hivefeed("check", job, status=None)
    assert checked.status != 0 and f'topic "{topic.name}" does not exist' in checked.err


def test_rejected_records_leave_the_others_their_own_offsets_and_keys(hivefeed, kafka):
    topic = kafka.topic()
    for n, payload in enumerate([{"id": 0}, "bad", {"id": 2}, b"\xff", {"id": 4}]):
        topic.put([payload], key=f"k{n}")
    query = topic.ddl() + "SELECT id, __offset, CAST(__key AS STRING), length(__value) FROM t"
    hivefeed.write("job.hql", query)
    hivefeed.write(
        "job.yaml",
        "{query_file: job.hql, bad_records: reject, output: {directory: o, format: csv}}",
    )
    hivefeed("run", "job.yaml")
    assert hivefeed.files("o") == {"000000_0": b"0,0,k0,9\n2,2,k2,9\n4,4,k4,9\n"}


def test_a_wrong_topic_is_named_with_the_nearest_and_is_not_created(hivefeed, kafka):
    topic = kafka.topic()
    ddl = topic.ddl(properties={"kafka.topic": topic.name + "s"})
    for statement in ("SELECT * FROM t", "INSERT INTO t SELECT 1, NULL, NULL, -1, NULL"):
        error = hivefeed.sql(ddl + statement, status=1).err
        assert f'topic "{topic.name}s" does not exist' in error
        assert f'Did you mean "{topic.name}"?' in error
    assert topic.name + "s" not in kafka.admin.list_topics(timeout=60).topics


def test_a_wrong_broker_is_named_with_the_cause(hivefeed, kafka):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unserved.getsockname()[1]}"
        ddl = kafka.topic().ddl(properties={"kafka.bootstrap.servers": address})
        error = hivefeed.sql(ddl + "SELECT * FROM t", status=1).err
    assert f'at "{address}"' in error and "Connection refused" in error


def test_a_topic_deleted_during_a_read_fails_it(hivefeed, kafka):
    topic = kafka.topic(2)
    topic.put(['{"id":1000000000}'] * 100_000)
    topic.put_ids([1], 1)
    query = "SELECT repeat(id, 50) FROM t"  # Far more than the program buffers.
    script = topic.ddl(properties={"hive.kafka.poll.timeout.ms": 500}) + query
    with hivefeed.spawn(
        "sql",
        "-e",
        script,
        env={"HIVEFEED_THREADS": "2"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as run:
        run.stdout.readline()  # The run now waits on the full pipe.
        topic.delete()
        error = run.communicate()[1].decode()
    assert run.returncode == 1 and "could not read" in error


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"kafka.topic": ""}, 'needs "kafka.topic"'),
        ({"kafka.topic": "a,b"}, "is not the name of a topic"),
        ({"kafka.consumer.plugin.library.paths": "x"}, "is not supported"),
        ({"kafka.consumer.sasl.kerberos.kinit.cmd": "true"}, "is not supported"),
        ({"kafka.consumer.securty.protocol": "SSL"}, 'Did you mean "security.protocol"?'),
        ({"kafka.consumer.security.protocol": "TLS"}, 'Invalid value "TLS"'),
        ({"kafka.consumer.isolation.level": "read_uncommitted"}, "can only be read_committed"),
        ({"kafka.serde.class": SERDES + "lazybinary.LazyBinarySerDe"}, "kafka.serde.class"),
        ({"kafka.tombstones": "yes"}, "must be skip or keep"),
    ],
)
def test_a_wrong_property_is_refused_by_name(hivefeed, kafka, properties, message):
    ddl = kafka.topic().ddl(properties=properties)
    assert message in hivefeed.sql(ddl + "SELECT * FROM t", status=2).err


@pytest.mark.unsanitized
@pytest.mark.parametrize("count", [1001, 150_000])
def test_a_record_with_too_many_headers_is_refused(hivefeed, kafka, count):
    topic = kafka.topic()
    topic.put_ids([1], headers=[(f"h{n}", None) for n in range(1000)])
    topic.put_ids([2], headers=[("h", None)] * count)
    script = topic.ddl() + "SELECT size(__headers) FROM t"
    assert hivefeed.sql(script + " WHERE __offset = 0").out == "1000\n"
    error = hivefeed.sql(script, status=1, **capped()).err
    assert "offset 1: the record has over 1000 headers" in error
