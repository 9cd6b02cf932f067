"""Joins of every kind, in memory and spilled."""

import re

import pytest
from operatorkit import Tables, facts


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return Tables(tmp_path_factory.mktemp("join"), a=facts(12_000, seed=3), b=facts(9_000, seed=4))


COLUMNS = "a.id, b.id, a.word, a.price, b.name, b.seen, b.ratio"


@pytest.mark.parametrize("kind", ["INNER", "LEFT", "RIGHT", "FULL"])
@pytest.mark.parametrize(
    "condition",
    [
        "a.name = b.name",
        "a.wide = b.id",
        "a.day = b.day AND a.word = b.word AND a.price < b.price",
        "a.hot = b.id",
        "a.id = b.hot AND (a.flag OR b.flag)",
    ],
)
def test_each_kind_gives_its_pairs_and_its_unmatched_rows(hivefeed, tables, kind, condition):
    tables.check(hivefeed, f"SELECT {COLUMNS} FROM a {kind} JOIN b ON {condition}", order=[0, 1])


def test_rows_keep_the_order_of_the_left_and_then_of_the_right(hivefeed, tables):
    query = f"SELECT {COLUMNS} FROM a LEFT JOIN b ON a.name = b.name"
    tables.check(hivefeed, query, f"{query} ORDER BY a.id, b.id")


def test_null_keys_match_only_when_asked_to(hivefeed, tables):
    query = "SELECT a.id, b.id FROM a FULL JOIN b ON a.wide {} b.wide AND a.small = b.small"
    tables.check(hivefeed, query.format("<=>"), query.format("IS NOT DISTINCT FROM"), [0, 1])


def test_a_join_with_no_equality_compares_every_pair(hivefeed, tables):
    tables.check(
        hivefeed,
        "SELECT l.id, b.id, b.word FROM (SELECT id, price FROM a WHERE id < 40) l "
        "FULL JOIN b ON l.price > b.price + 150",
        order=[0, 1],
    )


def test_a_cross_join_gives_every_pair(hivefeed, tables):
    query = "SELECT a.id, b.id, b.name FROM a CROSS JOIN b WHERE a.id < 4"
    tables.check(hivefeed, query, order=[0, 1])


@pytest.mark.parametrize(
    "test",
    [
        "name IN (SELECT name FROM b)",
        "wide NOT IN (SELECT id FROM b)",
        "wide NOT IN (SELECT wide FROM b)",
        "wide IN (SELECT wide FROM b WHERE id < 0)",
        "small IN (SELECT small FROM b WHERE b.name = a.name)",
        "EXISTS (SELECT 1 FROM b WHERE b.hot = a.id)",
        "NOT EXISTS (SELECT 1 FROM b WHERE b.name = a.name AND b.price > a.price)",
    ],
)
def test_subqueries_follow_three_valued_logic(hivefeed, tables, test):
    tables.check(hivefeed, f"SELECT id, {test} FROM a", order=[0])
    tables.check(hivefeed, f"SELECT id FROM a WHERE {test} UNION ALL SELECT -1", order=[0])


def test_a_scalar_subquery_gives_its_one_row_or_stops(hivefeed, tables):
    query = "SELECT id, (SELECT name FROM b WHERE b.{} = a.hot) FROM a"
    tables.check(hivefeed, query.format("id"), order=[0])
    for memory in ("1GiB", "1MiB"):
        script = f"SET hivefeed.memory={memory};{tables.ddl}{query.format('hot')}"
        assert "a scalar subquery gave more than one row" in hivefeed.sql(script, status=1).err


@pytest.mark.parametrize("limit", [3, 15_000])
def test_a_limit_ends_an_outer_join_early(hivefeed, tables, limit):
    query = "SELECT a.id, b.id, b.name FROM a FULL JOIN b ON a.wide = b.wide"
    assert tables.run(hivefeed, f"{query} LIMIT {limit}") == tables.run(hivefeed, query)[:limit]


def test_an_empty_side_keeps_the_other_in_an_outer_join(hivefeed, tables):
    none = "(SELECT * FROM b WHERE id < 0) e"
    for source in (f"a FULL JOIN {none}", f"{none} FULL JOIN a"):
        tables.check(hivefeed, f"SELECT a.id, e.seen FROM {source} ON a.id = e.id", order=[0])


@pytest.mark.parametrize(("wanted", "held"), [("a.*, b.id", "b"), ("a.id, b.*", "a")])
def test_of_two_sides_with_as_many_rows_the_narrower_is_held(hivefeed, tmp_path, wanted, held):
    both = Tables(tmp_path, a=facts(12_000, seed=1), b=facts(12_000, seed=2))
    query = f"SELECT {wanted} FROM a JOIN b ON a.id = b.id"
    plan = hivefeed.sql(f"{both.ddl} EXPLAIN {query}").stdout.decode()
    assert re.findall(r"default\.(\w)", plan)[-1] == held
    both.check(hivefeed, query, f"{query} ORDER BY a.id")
