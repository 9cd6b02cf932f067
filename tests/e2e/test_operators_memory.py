"""An input far larger than the memory limit is worked through within it, however it is skewed."""

import subprocess

import pytest
from conftest import PROGRAM

pytestmark = pytest.mark.unsanitized

ROWS, LIMIT_MIB = 1_200_000, 48


@pytest.fixture(scope="module")
def ddl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    with open(folder / "000000_0", "w") as file:
        file.writelines(f"{n * 7919 % ROWS}\x011\x01{n:0120}\n" for n in range(ROWS))
    yield f"CREATE TABLE t (id INT, same INT, note STRING) LOCATION '{folder}';"
    (folder / "000000_0").unlink()


QUERIES = {
    "sort": ("SELECT count(note) FROM (SELECT * FROM t ORDER BY id LIMIT 2000000) u", ROWS),
    "groups": ("SELECT count(n) FROM (SELECT max(note) AS n FROM t GROUP BY id) u", ROWS),
    "distinct": ("SELECT count(DISTINCT note) FROM t", ROWS),
    "percentile": ("SELECT percentile(id, 0.5) FROM t", (ROWS - 1) / 2),
    "join": ("SELECT count(a.note || b.note) FROM t a JOIN t b ON a.id = b.id + 1", ROWS - 1),
    "one join key": (
        "SELECT count(b.note) FROM t a LEFT JOIN t b ON a.same = b.same WHERE a.id < 2",
        2 * ROWS,
    ),
    "one partition": (
        "SELECT count(DISTINCT m) FROM (SELECT max(note) OVER (PARTITION BY same ORDER BY note DESC "
        "ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS m FROM t) u",
        ROWS,
    ),
}


def run_within_limit(hivefeed, script):
    script = f"SET hivefeed.memory={LIMIT_MIB}MiB;{script}"
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", PROGRAM, "sql", "-e", script],
        env=hivefeed.env | {"HIVEFEED_THREADS": "2", "TMPDIR": str(hivefeed.directory)},
        capture_output=True,
        text=True,
    )
    return done, int(done.stderr.split()[-1]) / 1024


@pytest.mark.parametrize("name", QUERIES)
def test_peak_memory_stays_within_the_limit(hivefeed, ddl, name):
    query, expected = QUERIES[name]
    done, peak_mib = run_within_limit(hivefeed, ddl + query)
    assert done.stdout == f"{expected}\n", done.stderr
    assert peak_mib <= LIMIT_MIB


@pytest.mark.parametrize(
    "call",
    [
        "collect_list(note)",
        "collect_set(id)",
        "collect_set(note) OVER (PARTITION BY same)",
        "collect_list(id) OVER (ORDER BY id)",
    ],
)
def test_a_collection_that_cannot_fit_is_refused_before_it_is_held(hivefeed, ddl, call):
    done, peak_mib = run_within_limit(hivefeed, f"{ddl}SELECT size({call}) FROM t")
    assert done.returncode == 1
    assert "has collected too much to hold in memory" in done.stderr
    assert peak_mib <= 2 * LIMIT_MIB
