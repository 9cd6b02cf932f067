"""GROUP BY, DISTINCT and the aggregates."""

import functools
import operator
from collections import defaultdict

import pytest
from operatorkit import Tables, facts, printed


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return Tables(tmp_path_factory.mktemp("group"), t=facts(20_000, seed=2))


KEYS = ["small", "hot", "wide", "name", "word, flag", "day, price", "seen"]
PLAIN = (
    "count(*), count(name), sum(small), sum(price), sum(ratio), avg(small), avg(ratio), min(wide), "
    "max(price), min(ratio), min(name), max(word), max(day), min(seen), max(flag)"
)


@pytest.mark.parametrize("keys", KEYS)
def test_groups_come_in_the_order_of_their_keys(hivefeed, tables, keys):
    query = f"SELECT {keys}, {PLAIN} FROM t GROUP BY {keys}"
    tables.check(hivefeed, query, f"{query} ORDER BY {keys}")


@pytest.mark.parametrize("keys", ["hot", "name", "1 = 1"])
def test_distinct_aggregates_mix_with_plain_ones(hivefeed, tables, keys):
    query = (
        "SELECT count(DISTINCT wide), count(DISTINCT name), sum(DISTINCT small), max(name), "
        f"avg(DISTINCT ratio), count(*), count(DISTINCT small, word) FROM t GROUP BY {keys}"
    )
    pairs = "count(DISTINCT (small, word)) FILTER (small IS NOT NULL AND word IS NOT NULL)"
    oracle = query.replace("count(DISTINCT small, word)", pairs)
    tables.check(hivefeed, query, f"{oracle} ORDER BY {keys}")


def test_select_distinct_keeps_one_of_each_row(hivefeed, tables):
    query = "SELECT DISTINCT name, small FROM t"
    tables.check(hivefeed, query, f"{query} ORDER BY name, small")


@pytest.mark.parametrize("key", ["hot", "name"])
def test_sums_of_doubles_and_collections_follow_the_order_of_the_input(hivefeed, tables, key):
    groups = defaultdict(list)
    for row in tables.rows["t"]:
        groups[printed(row[key])].append(row)
    rows = tables.run(
        hivefeed,
        f"SELECT {key}, sum(ratio), collect_list(wide), collect_set(word) FROM t GROUP BY {key}",
    )
    assert len(rows) == len(groups)
    for group, total, listed, distinct in rows:
        ratios, wides, words = (
            [row[column] for row in groups[group] if row[column] is not None]
            for column in ("ratio", "wide", "word")
        )
        assert float(total) == functools.reduce(operator.add, ratios) if ratios else total == "NULL"
        assert listed == printed(wides)
        assert distinct == printed(list(dict.fromkeys(words)))


def test_statistics_agree_with_an_independent_engine(hivefeed, tables):
    pairs = "covar_pop covar_samp corr regr_count regr_avgx regr_avgy regr_sxx regr_syy regr_sxy"
    calls = [f"{name}(ratio)" for name in ("var_pop", "var_samp", "stddev_pop", "stddev_samp")]
    calls += [
        f"{name}(ratio, hot)" for name in (pairs + " regr_slope regr_intercept regr_r2").split()
    ]
    query = f"SELECT {', '.join(calls)}, {{}}(hot, 0.9), {{}}(ratio, 0.25) FROM t GROUP BY small"
    tables.check(
        hivefeed,
        query.format("percentile", "percentile_cont"),
        query.format("quantile_cont", "quantile_cont") + " ORDER BY small",
    )


@pytest.mark.parametrize(
    "sets",
    [
        "ROLLUP (flag, name)",
        "CUBE (flag, name)",
        "GROUPING SETS ((flag), (name), (flag, name), ())",
    ],
)
def test_grouping_sets_tell_a_left_out_key_from_a_null_one(hivefeed, tables, sets):
    query = f"SELECT flag, name, {{}}, sum(price), count(DISTINCT small) FROM t GROUP BY {sets}"
    tables.check(
        hivefeed, query.format("grouping__id"), query.format("grouping(flag, name)"), [0, 1, 2]
    )


def test_no_rows_give_one_total_and_no_groups(hivefeed, tables):
    select = (
        "SELECT count(*), count(DISTINCT name), sum(price), collect_list(id) FROM t WHERE id < 0"
    )
    assert tables.run(hivefeed, select) == [["0", "0", "NULL", "[]"]]
    assert tables.run(hivefeed, f"{select} GROUP BY ROLLUP (small)") == [["0", "0", "NULL", "[]"]]
    assert tables.run(hivefeed, f"{select} GROUP BY small") == []


def over(values, calls):
    return f"SELECT {calls} FROM (SELECT explode(array({', '.join(map(str, values))})) AS x) t"


def test_only_a_total_that_does_not_fit_is_an_overflow(hivefeed):
    most, nines = 2**63 - 1, f"{10**38 - 1}BD"
    assert hivefeed.sql(over([most, most, -most], "sum(x)")).out == f"{most}\n"
    assert "sum overflows bigint" in hivefeed.sql(over([most, 1], "sum(x)"), status=1).err
    assert hivefeed.sql(over([most, 1], "sum(x)"), "--bad-records", "hive").out == f"{-(2**63)}\n"
    cancelling = [nines] * 3 + [f"-{nines}"] * 2
    assert hivefeed.sql(over(cancelling, "sum(x)")).out == f"{10**38 - 1}\n"
    assert "sum overflows decimal(38,0)" in hivefeed.sql(over([nines] * 4, "sum(x)"), status=1).err
    assert hivefeed.sql(over([nines] * 4, "sum(x)"), "--bad-records", "hive").out == "NULL\n"


def test_variance_survives_large_values_that_lie_close_together(hivefeed):
    assert hivefeed.sql(over([10**12 + n for n in (1, 2, 3)], "var_samp(x)")).out == "1.0\n"


def test_min_and_max_take_nested_values(hivefeed):
    structs = ["struct(2, 'a')", "struct(10, 'b')", "struct(2, '')"]
    assert hivefeed.sql(over(structs, "min(x).col2, max(x).col2")).rows == [["", "b"]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("count(x, x)", "count of several values needs DISTINCT"),
        ("percentile(x, 1.5)", "must be a constant from 0 to 1"),
        ("percentile(x, x)", "must be a constant from 0 to 1"),
        ("sum(array(x))", "sum"),
    ],
)
def test_a_wrong_call_is_refused(hivefeed, call, message):
    assert message in hivefeed.sql(over([1], call), status=2).err


@pytest.mark.parametrize("name", ["percentile", "percentile_disc", "percentile_approx"])
@pytest.mark.parametrize(
    "value", ["hot", "ratio", "id", "if(id % 9 = 0, CAST('NaN' AS DOUBLE), -small)"]
)
@pytest.mark.parametrize("fractions", ["0.5", "array(0, 0.001, 0.5, 0.8, 0.9001, 0.999, 1)"])
def test_a_percentile_that_sorts_only_in_part_equals_one_that_keeps_all(
    hivefeed, tables, name, value, fractions
):
    call = f"{name}({value}, {fractions})"
    grouped = tables.run(hivefeed, f"SELECT small, {call} FROM t GROUP BY small")
    windowed = f"SELECT DISTINCT * FROM (SELECT small, {call} OVER (PARTITION BY small) FROM t) u"
    assert len(grouped) == 8
    assert grouped == tables.run(hivefeed, windowed)


def test_the_last_digits_are_those_of_hive_4(hivefeed):
    """The expected values came from Hive 4.1."""
    pairs = "SELECT stack(4, 0.1e0, 1, 0.2e0, NULL, 0.3e0, 3, 0.7e0, 10) AS (r, x)"
    calls = {
        "var_pop(r)": "0.05187499999999996",
        "stddev_samp(r)": "0.2629955639676582",
        "variance(x)": "14.888888888888891",
        "covar_pop(r, x)": "0.9555555555555556",
        "corr(r, x)": "0.9927777575601617",
        "regr_sxx(r, x)": "44.666666666666664",
        "regr_avgx(r, x)": "4.666666666666667",
        "min(array(x))": "[1]",
    }
    assert hivefeed.sql(f"SELECT {', '.join(calls)} FROM ({pairs}) t").rows == [[*calls.values()]]
    picks = "percentile_disc(x, 0.3), percentile_approx(x, 0.45), percentile_cont(x, 0.3)"
    assert hivefeed.sql(over([0.1, 0.2, 0.3, 0.7, 1.7, 2.9], picks)).rows == [
        ["0.3", "0.27", "0.25"]
    ]


def test_hundreds_of_distinct_calls_keep_their_values_apart(hivefeed, tables):
    calls = ", ".join(f"{('count', 'sum')[n % 2]}(DISTINCT id % {n + 1})" for n in range(300))
    query = f"SELECT flag, {calls} FROM t WHERE id < 1000 GROUP BY flag"
    expected = []
    for flag in (False, True, None):  # DuckDB takes over a minute for this one.
        ids = [row["id"] for row in tables.rows["t"][:1000] if row["flag"] is flag]
        results = [(len, sum)[n % 2]({i % (n + 1) for i in ids}) for n in range(300)]
        expected.append([printed(value) for value in (flag, *results)])
    assert tables.run(hivefeed, query) == expected


def test_each_grouping_set_counts_its_own_distinct_values(hivefeed, tables):
    query = "SELECT grouping(small), small, count(DISTINCT name) FROM t GROUP BY ROLLUP (small)"
    tables.check(hivefeed, query, order=[0, 1])


@pytest.mark.parametrize("value", ["id % 7", "nullif(id % 7, if(id > 15000, id % 7, 9))"])
def test_a_grouping_that_only_collects_keeps_groups_without_values(hivefeed, tables, value):
    query = f"SELECT id DIV 10, size(collect_set({value})) FROM t GROUP BY id DIV 10"
    oracle = f"SELECT id // 10, count(DISTINCT {value}) FROM t GROUP BY 1 ORDER BY 1"
    tables.check(hivefeed, query, oracle)


def test_a_set_keeps_the_first_of_two_zeros(hivefeed, tables):
    query = "SELECT collect_set(double(if(id = 0, '0.0', '-0.0'))) FROM t"
    assert tables.run(hivefeed, query) == [["[0.0]"]]


@pytest.mark.parametrize("threads", ["1", "2", "5"])
def test_what_percentiles_hold_is_not_counted_against_a_list(hivefeed, threads):
    hivefeed.write("n/rows", "".join(f"{n}\n" for n in range(200_001)))
    calls = ", ".join(f"percentile(x, {n / 8})" for n in range(8))
    result = hivefeed.sql(
        "SET hivefeed.memory=72MiB; CREATE TABLE n (x INT) LOCATION 'n';"
        f"SELECT size(collect_list(x)), {calls} FROM n",
        env={"HIVEFEED_THREADS": threads},
    )
    assert result.rows == [["200001", *(f"{n * 25_000}.0" for n in range(8))]]
