"""ORDER BY, and the spill files that every operator shares."""

import gzip
import json
import os
import resource
import subprocess

import pytest
from operatorkit import SETTINGS, Tables, facts


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return Tables(tmp_path_factory.mktemp("sort"), t=facts(20_000, seed=1))


@pytest.mark.parametrize(
    "order",
    [
        "wide",
        "word DESC, small NULLS FIRST",
        "name, ratio DESC NULLS LAST",
        "flag, price DESC, day",
        "seen DESC",
        "hot",
    ],
)
def test_rows_are_sorted_and_ties_keep_the_order_of_the_input(hivefeed, tables, order):
    query = f"SELECT * FROM t ORDER BY {order}"
    tables.check(hivefeed, query, f"{query}, id")


@pytest.mark.parametrize("limit", ["1", "10", "3000", "15000", "50000", "5 OFFSET 2500"])
@pytest.mark.parametrize("order", ["small DESC", "id DESC"])
def test_a_limit_gives_the_start_of_the_whole_sort(hivefeed, tables, order, limit):
    query = "SELECT id, name FROM t ORDER BY {} LIMIT " + limit
    tables.check(hivefeed, query.format(order), query.format(f"{order}, id"))


def test_a_column_that_is_computed_in_only_some_rows_is_carried(hivefeed, tables):
    tables.check(
        hivefeed,
        "SELECT * FROM (SELECT id, wide, seen FROM t UNION ALL SELECT -id - 1, wide + 1, NULL FROM t) u "
        "ORDER BY wide, id",
    )


def test_extreme_values_sort_as_their_types_do(hivefeed):
    for kind, values in {
        "double": ["-Infinity", "-1.0E300", "-4.9E-324", "0.0", "-0.0", "1.0", "Infinity", "NaN"],
        "bigint": [str(n) for n in (-(2**63), -257, -256, -1, 0, 255, 256, 2**63 - 1)],
        "decimal(38,0)": [str(n) for n in (1 - 10**38, -(2**63) - 1, -(2**63), 0, 2**63, 10**37)],
    }.items():
        shuffled = ", ".join(f"'{value}'" for value in values[1::2] + values[::2])
        result = hivefeed.sql(
            f"SELECT cast(s AS {kind}) AS v FROM (SELECT explode(array({shuffled})) AS s) t "
            "ORDER BY v"
        )
        assert result.out.split() == values


def test_low_bytes_in_text_neither_end_a_key_nor_change(hivefeed):
    values = ["", "00", "0000", "0001", "01", "0100", "02", "61", "6100", "FF"]
    listed = ", ".join(f"'{value}'" for value in reversed(values))
    result = hivefeed.sql(
        f"SELECT hex(b) FROM (SELECT DISTINCT unhex(s) AS b FROM (SELECT explode(array({listed})) "
        "AS s) t) u"
    )
    assert result.out.split("\n")[:-1] == values


def test_nested_values_are_carried_and_can_be_keys(hivefeed, tables):
    select = (
        "SELECT id, array(small, hot) AS a, map('w', named_struct('w', word, 'r', ratio)) FROM t"
    )
    by_id = tables.run(hivefeed, select)
    rows = tables.rows["t"]

    def key(row):
        return [(value is None, value or 0) for value in (row["small"], row["hot"])]

    expected = [by_id[row["id"]] for row in sorted(rows, key=key)]
    assert tables.run(hivefeed, f"{select} ORDER BY a") == expected


def test_rows_larger_than_the_memory_limit_are_sorted(hivefeed, tables):
    rows = tables.run(
        hivefeed,
        "SELECT concat(repeat('x', 300000), id) AS s FROM t WHERE id < 12 ORDER BY s DESC",
    )
    assert [row[0] for row in rows] == sorted(
        (f"{'x' * 300000}{n}" for n in range(12)), reverse=True
    )


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM t ORDER BY name",
        "SELECT wide, max(name), sum(ratio) FROM t GROUP BY wide",
        "SELECT * FROM t a FULL JOIN t b ON a.wide = b.id ORDER BY a.name",
        "SELECT a.*, b.name AS other FROM t a FULL JOIN t b ON a.wide = b.id",
    ],
)
def test_a_compressed_feed_is_the_same_bytes_under_any_limit(hivefeed, tables, query):
    feeds = set()
    for memory, threads in SETTINGS:
        output = {"directory": "out", "file": "feed.gz"}
        job = {"query": tables.ddl + query, "memory": memory, "output": output}
        hivefeed(
            "run",
            hivefeed.write("job.yaml", json.dumps(job)),
            env={"HIVEFEED_THREADS": str(threads)},
        )
        feeds.add(hivefeed.files("out")["feed.gz"])
    assert len(feeds) == 1
    assert gzip.decompress(feeds.pop()).count(b"\n") > 10_000


def spilling(tables):
    return f"SET hivefeed.memory=1MiB;{tables.ddl}SELECT * FROM t ORDER BY name"


def test_a_spill_file_has_no_name_so_a_kill_leaves_nothing(hivefeed, tables):
    folder = hivefeed.directory / "spills"
    folder.mkdir()
    with hivefeed.spawn(
        "sql", "-e", spilling(tables), env={"TMPDIR": str(folder)}, stdout=subprocess.PIPE
    ) as process:
        process.stdout.read(1)
        descriptors = f"/proc/{process.pid}/fd"
        files = [os.path.realpath(f"{descriptors}/{name}") for name in os.listdir(descriptors)]
        process.kill()
    assert any(file.startswith(str(folder)) for file in files)
    assert not list(folder.iterdir())


def test_a_missing_spill_folder_is_named(hivefeed, tables):
    result = hivefeed.sql(spilling(tables), env={"TMPDIR": "/no/such/folder"}, status=1)
    assert '"/no/such/folder"' in result.err
    assert result.out == ""


def test_a_spill_that_cannot_be_written_stops_the_query(hivefeed, tables):
    result = hivefeed.sql(
        spilling(tables),
        env={"TMPDIR": str(hivefeed.directory)},
        status=1,
        restore_signals=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
    )
    assert "could not write a spill file" in result.err
    assert result.out == ""


@pytest.mark.parametrize("block", [1, 300, 512, 1024, 3000])
def test_blocks_that_are_each_in_order_are_put_in_order(hivefeed, tables, block):
    """Whole batches change places, or overlap by a few rows."""
    query = f"SELECT id, word FROM t ORDER BY -floor(id / {block}), id"
    tables.check(hivefeed, query)
