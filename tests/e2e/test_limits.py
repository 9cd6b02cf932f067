"""The manual's table of limits, and input far past each of them under caps on memory and CPU."""

import gzip
import json
import re
import resource
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import ROOT
from daemonkit import Connection

UNITS = {"KIB": 1 << 10, "MIB": 1 << 20, "GIB": 1 << 30}
MIB = UNITS["MIB"]


def amount(text):
    """Of "(64 * MIB)", "GIB", "64 MiB" or "10,000"."""
    number, unit = re.fullmatch(r"\(?([\d,]*)[ *]*(\w*)\)?", text).groups()
    return int(number.replace(",", "") or 1) * (UNITS[unit.upper()] if unit else 1)


def test_the_manual_lists_every_limit_as_it_is():
    header = (ROOT / "exporters" / "base" / "limits.h").read_text()
    section = (ROOT / "docs" / "guarantees.md").read_text().split("## Limits")[1]
    defined = re.findall(r"^#define LIMIT_(\w+) (\(.*?\)|\w+)", header, re.M)
    listed = re.findall(r"\| ([^|]+) \| `(\w+)` \|$", section, re.M)
    assert {name: amount(value) for value, name in listed} == {
        name: amount(value) for name, value in defined
    }


def capped(megabytes=256):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MIB, megabytes * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    return {"preexec_fn": cap, "env": {"HIVEFEED_THREADS": "2"}}


def series(pattern, count, between=", "):
    return between.join(pattern.format(n=n, before=n - 1) for n in range(1, count + 1))


def chain(first, step, count):
    """WITH names, each made of the one before."""
    steps = series("w{n} AS (" + step + ")", count)
    return f"WITH w0 AS ({first}), {steps} SELECT * FROM w{count}"


def kafka_table(schema):
    """Its columns come from the schema alone, so no broker is asked."""
    return (
        "CREATE EXTERNAL TABLE k STORED BY 'org.apache.hadoop.hive.kafka.KafkaStorageHandler'"
        " TBLPROPERTIES ('kafka.topic' = 'k', 'kafka.bootstrap.servers' = '127.0.0.1:0',"
        " 'kafka.serde.class' = 'org.apache.hadoop.hive.serde2.avro.AvroSerDe',"
        f" 'avro.schema.literal' = '{json.dumps(schema)}'); DESCRIBE k"
    )


def doubling_record(levels):
    schema = {"type": "record", "name": "r0", "fields": [{"name": "a", "type": "int"}]}
    for n in range(1, levels):
        fields = [{"name": "a", "type": schema}, {"name": "b", "type": f"r{n - 1}"}]
        schema = {"type": "record", "name": f"r{n}", "fields": fields}
    return schema


def with_default(kind, default, name="r"):
    fields = [{"name": "a", "type": kind, "default": default}]
    return {"type": "record", "name": name, "fields": fields}


def many_defaults():
    """A record whose own default, with each field's spelt out, is past the limit."""
    first = {"name": "f0", "type": with_default("string", "x" * 60_000, "big"), "default": {}}
    second = {"name": "f1", "type": "big", "default": {}}
    return {"type": "record", "name": "many", "fields": [first, second]}


TWICE = "SELECT * FROM w{before} UNION ALL SELECT * FROM w{before}"
SCRIPTS = {
    "script": (lambda: "SELECT 1" + " " * 17 * MIB, "16 MiB"),
    "variables": (
        lambda: (
            "SET hivevar:v0=x;" + series("SET hivevar:v{n}=${{v{before}}}${{v{before}}};", 39, "")
        ),
        "16 MiB",
    ),
    "result columns": (lambda: "SELECT " + series("{n}", 500_000), "10000"),
    "table columns": (lambda: f"CREATE TABLE t ({series('c{n} INT', 500_000)})", "10000"),
    "brackets": (lambda: "SELECT " + "(" * 10**6 + "1" + ")" * 10**6, "200"),
    "types": (lambda: f"CREATE TABLE t (a {'ARRAY<' * 10**5}INT{'>' * 10**5})", "200"),
    "operators": (lambda: "SELECT " + series("{n}", 500_000, " + "), "1000"),
    "query depth": (lambda: chain("SELECT 1 a", "SELECT a FROM w{before}", 5000), "2000"),
    "plan steps": (lambda: chain("SELECT 1 a", TWICE, 60), "100000"),
    "expression parts": (
        lambda: "SELECT " + "CASE " * 60 + "rand()" + " WHEN 1 THEN 1 WHEN 2 THEN 2 END" * 60,
        "1000000",
    ),
    "value": (lambda: "SELECT repeat('abcdefgh', 2000000000)", "64 MiB"),
    "stack": (lambda: "SELECT stack(2000000000, 1)", "10000"),
    "Avro types": (lambda: kafka_table(doubling_record(40)), "100000"),
    "Avro default": (lambda: kafka_table(with_default("string", "x" * MIB)), "64 KiB"),
    "Avro default made of defaults": (
        lambda: kafka_table(with_default(["null", many_defaults()], {})),
        "64 KiB",
    ),
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_past_a_limit_is_refused(hivefeed, name):
    make, limit = SCRIPTS[name]
    result = hivefeed("sql", "-f", hivefeed.write("big.hql", make()), status=None, **capped())
    assert result.status in (1, 2), result.err
    assert f" {limit}" in result.err


@pytest.mark.unsanitized
def test_a_plan_too_large_for_its_limit_is_refused(hivefeed):
    script = chain("SELECT " + series("{n} c{n}", 5000), TWICE, 60)
    result = hivefeed("sql", "-f", hivefeed.write("big.hql", script), status=2, **capped(1500))
    assert "bytes of plan" in result.err


@pytest.mark.unsanitized
@pytest.mark.parametrize(("bad_records", "status"), [("fail", 1), ("hive", 0)])
def test_a_long_run_of_undecodable_bytes_takes_no_longer_than_its_length(
    hivefeed, tmp_path, bad_records, status
):
    (tmp_path / "t").mkdir()
    (tmp_path / "t" / "rows").write_bytes(b"a" + b"\x81" * 2 * MIB + b"\n")
    script = (
        f"CREATE TABLE t (a STRING) LOCATION '{tmp_path}/t'"
        " TBLPROPERTIES ('serialization.encoding' = 'windows-1252'); SELECT length(a) FROM t"
    )
    result = hivefeed("sql", "--bad-records", bad_records, "-e", script, status=status, **capped())
    assert "not valid windows-1252" in result.err if status else result.rows == [[str(2 * MIB + 1)]]


JOB = "query: SELECT 1\noutput: {directory: out}\n"
JOBS = {
    "file": (lambda: JOB + "#" * 17 * MIB, "16 MiB"),
    "aliases": (
        lambda: "a0: &a0 [1]\n" + series("a{n}: &a{n} [*a{before}, *a{before}]", 60, "\n"),
        "200000",
    ),
    "anchors": (lambda: f"a: [{series('&a{n} 1', 100_000)}]", "1000"),
    "nesting": (lambda: "a: " + "[" * 10**6, "200"),
    "keys": (lambda: series("k{n}: 1", 90_000, "\n"), "10000"),
    "profiles": (lambda: JOB + "extends: ./job.yaml", "100"),
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", JOBS)
def test_a_job_file_past_a_limit_is_refused(hivefeed, name):
    make, limit = JOBS[name]
    job = hivefeed.write("job.yaml", make())
    assert f" {limit}" in hivefeed("run", job, status=2, **capped()).err


JSON = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.JsonSerDe'"


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("stored", "start", "piece", "limit"),
    [
        ("", b"", b"x", "64 MiB"),
        ("USING csv", b'"', b"x\n", "64 MiB"),
        (JSON, b'{"a":"', b"x", "64 MiB"),
    ],
)
def test_a_record_of_gigabytes_is_refused(hivefeed, stored, start, piece, limit):
    hivefeed.write("t/data.gz", gzip.compress(start) + gzip.compress(piece * MIB) * 4096)
    script = f"CREATE TABLE t (a STRING) {stored} LOCATION 't'; SELECT * FROM t"
    assert limit in hivefeed.sql(script, status=1, **capped(400)).err


@pytest.mark.unsanitized
def test_json_nested_too_deeply_is_refused(hivefeed):
    hivefeed.write("t/data", '{"a":' + "[" * 10**6 + "]" * 10**6 + "}\n")
    script = f"CREATE TABLE t (a STRING) {JSON} LOCATION 't'; SELECT * FROM t"
    assert " 200" in hivefeed.sql(script, status=1, **capped()).err


@pytest.mark.unsanitized
def test_a_feed_of_too_many_files_is_refused(hivefeed):
    text = "query: SELECT explode(split(space(500000), ' '))\n"
    job = hivefeed.write("job.yaml", text + "output: {directory: out, split: {rows: 1}}")
    assert "100000 files" in hivefeed("run", job, "--dry-run", status=1, **capped()).err


class Flood(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        with suppress(ConnectionError):
            while True:
                self.wfile.write(b" " * MIB)


@pytest.mark.unsanitized
def test_an_endless_reply_is_refused(hivefeed):
    with ThreadingHTTPServer(("127.0.0.1", 0), Flood) as server:
        threading.Thread(target=server.serve_forever).start()
        location = f"webhdfs://127.0.0.1:{server.server_port}/t"
        script = f"CREATE TABLE t (a INT) LOCATION '{location}'; SELECT * FROM t"
        try:
            assert f"{64 * MIB} bytes" in hivefeed.sql(script, status=1, **capped()).err
        finally:
            server.shutdown()


@pytest.mark.unsanitized
def test_the_daemon_refuses_requests_past_its_limits_and_goes_on(daemon, hivefeed):
    daemon.job("often", schedule={"cron": "* * * * *"})
    daemon.start(preexec_fn=capped()["preexec_fn"])
    backfill = ("backfill", "often", "--from", "1971-01-01", "--to", "2025-01-01")
    assert "10000 slots" in hivefeed(*backfill, status=2).err
    assert "10000" in hivefeed("history", "often", "--limit", 10**9, status=2).err
    with Connection(daemon.socket) as connection:
        with suppress(ConnectionError):
            for _ in range(512):
                connection.socket.sendall(b"x" * MIB)
        assert "longer than 65536 bytes" in connection.read()["error"]
    assert daemon.answers()


@pytest.mark.unsanitized
def test_too_many_threads_are_as_many_as_the_limit(hivefeed):
    hivefeed.write("t/data", "1\n" * 10**6)
    script = "CREATE TABLE t (a INT) LOCATION 't'; SELECT sum(a) FROM t"
    options = capped(1024) | {"env": {"HIVEFEED_THREADS": "1000000"}}
    assert hivefeed.sql(script, **options).out == "1000000\n"


@pytest.mark.soak
@pytest.mark.unsanitized
def test_a_row_too_large_to_sort_is_refused(hivefeed):
    hivefeed.write("t/data", "x" * 60 * MIB + "\n")
    values = series("concat(a, {n})", 18)
    script = f"CREATE TABLE t (a STRING) LOCATION 't'; SELECT {values} FROM t ORDER BY 1"
    assert "1024 MiB" in hivefeed.sql(script, status=1, **capped(3000)).err
