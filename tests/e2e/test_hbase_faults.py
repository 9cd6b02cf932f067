"""Scans and inserts give each row once, whatever happens to regions, scanners and replies."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import PROGRAM
from hbase_driver import loaded_key, loaded_value
from hbasekit import Table, write_job

pytestmark = pytest.mark.server

ROWS = 1_000_000
MAPPING = ":key,cf:c0"


@pytest.fixture(scope="module")
def million(start_server):
    table = Table(start_server("hbase"))
    table.create(splits=[loaded_key(ROWS // 2), loaded_key(ROWS * 3 // 4)])
    table.load(ROWS)
    yield table
    table.drop()


def lines(first, end):
    return b"".join(b"%s\t%s\n" % (loaded_key(row), loaded_value(row)) for row in range(first, end))


@contextlib.contextmanager
def slow_scan(hivefeed, script):
    """Yields read_to(row). The scan goes no further than its buffers reach past that row."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with hivefeed.spawn("sql", "-S", "-e", script, **pipes) as process:
        reached = 0

        def read_to(row):
            nonlocal reached
            expected = lines(reached, row)
            same = process.stdout.read(len(expected)) == expected
            assert same, f"rows {reached} to {row} differ"
            reached = row

        try:
            yield read_to
            assert process.communicate() == (b"", b"") and process.returncode == 0
        finally:
            process.kill()


@pytest.mark.usefixtures("hbase")
def test_a_million_rows_come_once_while_their_regions_move_split_and_merge(hivefeed, million):
    script = million.ddl(mapping=MAPPING) + "SET hivefeed.hbase.scanners=2; SELECT * FROM t"
    with slow_scan(hivefeed, script) as read_to, ThreadPoolExecutor() as pool:
        read_to(1000)
        million.move(loaded_key(0))
        read_to(100_000)
        million.split(loaded_key(400_000))
        moving = pool.submit(lambda: [million.move(loaded_key(450_000)) for _ in range(2)])
        read_to(420_000)
        moving.result()
        merging = pool.submit(million.merge, loaded_key(ROWS // 2))
        read_to(ROWS)
        merging.result()
    starts = [region.start for region in million.regions()]
    assert starts == [b"", loaded_key(400_000), loaded_key(ROWS // 2)]


@pytest.mark.usefixtures("hbase")
def test_a_scanner_that_expires_is_not_the_end(hivefeed, start_server, million):
    script = million.ddl(mapping=MAPPING) + "SELECT * FROM t WHERE k < 'row0000400000'"
    with slow_scan(hivefeed, script) as read_to:
        read_to(1)
        time.sleep(2 * int(start_server("hbase")["HBASE_SCANNER_LEASE_MS"]) / 1000)
        read_to(400_000)


@pytest.mark.usefixtures("hbase")
def test_a_scan_goes_on_after_its_server_has_fallen_silent(hivefeed, start_server, million):
    record = Path(start_server("hbase")["HBASE_CONF_DIR"]).with_name("main.pid")
    server = int(record.read_text().split()[0])
    select = "SET hbase.rpc.timeout=2000; SELECT * FROM t WHERE k < 'row0000400000'"
    with slow_scan(hivefeed, million.ddl(mapping=MAPPING) + select) as read_to:
        read_to(1)
        os.kill(server, signal.SIGSTOP)
        waking = threading.Timer(4, os.kill, (server, signal.SIGCONT))
        waking.start()
        try:
            read_to(400_000)
        finally:
            waking.join()


@pytest.mark.unsanitized
@pytest.mark.usefixtures("hbase")
def test_memory_is_bounded_and_the_bytes_do_not_depend_on_threads(hivefeed, million):
    query = million.ddl(mapping=MAPPING) + "SELECT * FROM t"
    feeds = []
    for count in "1", "8":
        output = {"directory": f"out{count}", "format": "csv", "file": "feed.csv.gz"}
        job = write_job(hivefeed, f"SET hivefeed.hbase.scanners={count};" + query, output=output)
        command = ["/usr/bin/time", "-f", "%M", PROGRAM, "run", job]
        env = hivefeed.env | {"HIVEFEED_THREADS": count}
        done = subprocess.run(command, env=env, capture_output=True, check=True)
        assert int(done.stderr.split()[-1]) < 96 * 1024
        feeds.append(hivefeed.files(f"out{count}")["feed.csv.gz"])
    same = feeds[0] == feeds[1]
    assert same and len(feeds[0]) > ROWS


@pytest.mark.usefixtures("hbase")
def test_a_limit_and_a_long_list_of_keys_read_just_their_rows(hivefeed, million):
    table = million.ddl(mapping=MAPPING)
    assert hivefeed.sql(table + "SELECT * FROM t LIMIT 3").stdout == lines(0, 3)
    wanted = range(7, ROWS, 199)
    keys = ",".join(f"'{loaded_key(row).decode()}'" for row in reversed(wanted))
    script = hivefeed.write("keys.hql", table + f"SELECT * FROM t WHERE k IN ({keys})")
    assert hivefeed("sql", "-f", script).stdout == b"".join(lines(row, row + 1) for row in wanted)


def test_a_row_split_across_replies_is_one_row(hivefeed, hbase):
    hbase.create(splits=["c"])
    cells = [(key, "cf", f"q{i:02}", key * 200_000) for key in "bc" for i in range(25)]
    hbase.put([("a", "cf", "q00", "a"), *cells, ("d", "cf", "q24", "d")])
    table = hbase.ddl("k STRING, m MAP<STRING,STRING>, z STRING", ":key,cf:,cf:q24")
    query = "SELECT k, size(m), length(m['q00']), length(z) FROM t; SELECT k, length(z) FROM t"
    assert hivefeed.sql(table + query).rows == [
        ["a", "1", "1", "NULL"],
        ["b", "25", "200000", "200000"],
        ["c", "25", "200000", "200000"],
        ["d", "1", "NULL", "1"],
        ["a", "NULL"],
        ["b", "200000"],
        ["c", "200000"],
        ["d", "1"],
    ]


def test_an_insert_follows_a_region_that_moves(hivefeed, hbase):
    hbase.create(splits=[loaded_key(15_000)])
    hivefeed.write("source/data", lines(0, 30_000))
    script = (
        "CREATE EXTERNAL TABLE source (k STRING, v STRING) ROW FORMAT DELIMITED"
        " FIELDS TERMINATED BY '\\t' LOCATION 'source';"
        f"{hbase.ddl()} INSERT INTO t SELECT * FROM source"
    )
    with ThreadPoolExecutor() as pool:
        inserting = pool.submit(hivefeed.sql, script)
        for _ in range(3):
            hbase.move(loaded_key(0))
        inserting.result()
    same = hbase.cells() == [(loaded_key(i), b"cf", b"v", loaded_value(i)) for i in range(30_000)]
    assert same
