"""A multi-insert reads its FROM once, and each target gets what it would get alone."""

import pytest

ROWS = 30_000
TABLES = """CREATE EXTERNAL TABLE t (id INT, price DECIMAL(8,2), tags ARRAY<STRING>, bad INT)
    PARTITIONED BY (day INT) LOCATION 't';
    CREATE EXTERNAL TABLE u (id INT, name STRING) LOCATION 'u';"""


@pytest.fixture
def site(hivefeed):
    for day in (1, 2):
        lines = (f"{n}\x01{n % 97}.50\x01a{n}\x02b\x01x\n" for n in range(day, ROWS, 2))
        hivefeed.write(f"t/day={day}/data", "".join(lines))
    hivefeed.write("u/data", "".join(f"{n}\x01n{n}\n" for n in range(0, ROWS, 7)))
    return hivefeed


def insert_all(site, source, selects, settings="", folder="out"):
    inserts = (f"INSERT OVERWRITE DIRECTORY '{folder}/{n}' {s}" for n, s in selects)
    site.sql(f"{settings}{TABLES} FROM {source} {' '.join(inserts)}")
    return site.files(folder)


CASES = {
    "t": [
        "SELECT id, tags WHERE day = 1 AND id % 3 = 0",
        "SELECT day, sum(price), count(*) GROUP BY day",
        "SELECT tag LATERAL VIEW explode(tags) x AS tag WHERE id < 9",
        "SELECT id WHERE id IN (SELECT id FROM u) ORDER BY price DESC LIMIT 5",
        "SELECT id WHERE false",
    ],
    "t, u": [
        "SELECT name, price WHERE t.id = u.id AND day = 1",
        "SELECT u.* WHERE t.id = u.id AND price > 90",
    ],
    "t LEFT JOIN u USING (id)": [
        "SELECT id WHERE name IS NULL AND id < 50",
        "SELECT name WHERE id < 3 AND id * 1000000000 > 0",
    ],
    "u": ["SELECT count(*)", "SELECT 1 LIMIT 2"],
    "(SELECT 1 AS a) s": ["SELECT a WHERE 1 = 0", "SELECT a LIMIT 0"],
}


@pytest.mark.parametrize("settings", ["", "SET hivefeed.memory=64KiB;"])
@pytest.mark.parametrize("source", CASES)
def test_each_target_gets_what_it_would_get_alone(site, source, settings):
    selects = list(enumerate(CASES[source]))
    for select in selects:
        alone = insert_all(site, source, [select], folder="alone")
    assert len(alone) == len(selects)
    assert insert_all(site, source, selects, settings) == alone


def test_every_target_sees_the_same_rows(site):
    source = "(SELECT id, uuid() AS token, rand() AS r FROM t) s"
    selects = ["SELECT token", "SELECT token WHERE r < 0.5", "SELECT token WHERE r >= 0.5"]
    whole, low, high = (f.split() for f in insert_all(site, source, enumerate(selects)).values())
    assert len(whole) == ROWS - 1
    assert sorted(low + high) == sorted(whole)


def test_partitions_that_no_target_wants_are_not_read(site):
    site.write("t/day=3/data.gz", "not gzip")
    selects = ["SELECT count(*) WHERE day = 1", "SELECT max(id) WHERE day + 0 = 2 AND id < 9"]
    assert list(insert_all(site, "t", enumerate(selects)).values()) == [b"15000\n", b"8\n"]
