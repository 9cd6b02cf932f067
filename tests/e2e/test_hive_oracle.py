"""hivefeed writes what real Hive 4.1 writes, apart from what docs/differences.md lists."""

from collections import Counter
from contextlib import closing

import pytest
from hive_sessions import LiveHive, RememberedHive, visible_bytes
from hivekit import Hive
from oraclekit import HIVE_FAILS, SAME, Oracle, rows_of, unlisted
from random_hiveql import Query, random_query
from test_cases import CASES

pytestmark = pytest.mark.server

SEEDS = 100
QUERIES_PER_SEED = 100
QUERIES = SEEDS * QUERIES_PER_SEED
TRIES = 5


def compare(kind_of_hive, hivefeed, seed):
    """Where Hive fails on query N, query N + 10,000 takes its place, and so on."""
    verdicts, differences = Counter(), []
    with closing(Oracle(kind_of_hive, hivefeed, seed)) as oracle:
        for first in range(seed * QUERIES_PER_SEED, (seed + 1) * QUERIES_PER_SEED):
            for number in range(first, TRIES * QUERIES, QUERIES):
                query = random_query(number)
                try:
                    verdict = oracle.judge(query)
                except AssertionError as difference:
                    verdict, reason = "different", str(difference).partition("\n")[0]
                    differences.append(f"query {number}: {reason}: {query.prelude} {query.sql}")
                verdicts[verdict] += 1
                if verdict != HIVE_FAILS:
                    break
    print(f"seed {seed}: {dict(verdicts)}", *differences, sep="\n")
    assert not differences
    assert verdicts.total() - verdicts[HIVE_FAILS] == QUERIES_PER_SEED
    assert verdicts[SAME] >= 0.8 * QUERIES_PER_SEED


@pytest.mark.parametrize("seed", range(3))
def test_random_queries_give_hives_bytes(hivefeed, seed):
    compare(LiveHive, hivefeed, seed)


@pytest.mark.parametrize(
    ("item", "ours", "listed", "other"),
    [
        ("sum(n) OVER (ORDER BY id ROWS 3 PRECEDING)", "\\N", "0", "1"),
        ("avg(n) OVER (ORDER BY id ROWS 3 PRECEDING)", "\\N", "NaN", "0.0"),
        ("(huge / m)", f"{'1' * 30}.111114", f"{'1' * 30}.111115", f"{'1' * 30}.111113"),
        ("CAST((1.5 / mw) AS DOUBLE)", "1.61313143196E-16", "1.61E-16", "1.62E-16"),
    ],
)
def test_the_judge_excuses_only_a_listed_value_in_its_own_column(item, ours, listed, other):
    query = Query(f"SELECT id, {item} AS c0, n AS c1 FROM t")
    (ours, listed, other) = rows_of(f"{ours}\n{listed}\n{other}\n".encode(), ordered=True)
    assert not unlisted(query, 1, listed, ours)
    assert unlisted(query, 1, other, ours)
    assert unlisted(query, 2, listed, ours)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_hive_itself_writes_what_each_case_expects(start_server, tmp_path, case):
    database = "case_" + case.name.replace("-", "_")
    with Hive(start_server("hive")["HIVE_SOCKET"]) as hive:
        hive.run_script(
            f"DROP DATABASE IF EXISTS {database} CASCADE; CREATE DATABASE {database};"
            f"USE {database}; {(case / 'query.hql').read_text()}",
            {"in": case / "in", "out": tmp_path / "out"},
        )
    assert visible_bytes(tmp_path / "out") == (case / "expected").read_bytes()


@pytest.mark.soak
@pytest.mark.parametrize("seed", range(SEEDS))
def test_ten_thousand_random_queries_give_hives_bytes(hivefeed, seed):
    compare(RememberedHive, hivefeed, seed)
