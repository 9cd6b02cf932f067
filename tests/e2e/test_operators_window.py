"""Window functions, and the functions that make rows."""

import pytest
from operatorkit import Tables, facts


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return Tables(tmp_path_factory.mktemp("window"), t=facts(12_000, seed=5))


# Many small partitions, one huge one among small ones, and a single one.
PARTITIONS = ["PARTITION BY name", "PARTITION BY hot", ""]


def check(hivefeed, tables, calls, window):
    listed = ", ".join(f"{call} OVER ({window})" for call in calls)
    query = f"SELECT id, {listed} FROM t"
    tables.check(hivefeed, query, query.replace(") IGNORE NULLS", " IGNORE NULLS)"), order=[0])


@pytest.mark.parametrize("partition", PARTITIONS)
def test_ranks_count_ties(hivefeed, tables, partition):
    calls = ["rank()", "dense_rank()", "percent_rank()", "cume_dist()", "sum(price)", "count(*)"]
    check(hivefeed, tables, calls, f"{partition} ORDER BY small DESC, word")


@pytest.mark.parametrize("partition", PARTITIONS)
def test_rows_are_numbered_and_shifted_within_their_partition(hivefeed, tables, partition):
    calls = ["row_number()", "ntile(7)", "lag(word)", "lead(seen, 2)", "lag(wide, 5000, id)"]
    check(hivefeed, tables, calls, f"{partition} ORDER BY day, id")


FRAMED = [
    *("count(name)", "sum(price)", "avg(ratio)", "min(name)", "max(wide)", "var_pop(small)"),
    *("first_value(word)", "last_value(day)"),
    *("first_value(nullif(small, 0)) IGNORE NULLS", "last_value(nullif(flag, false)) IGNORE NULLS"),
]


@pytest.mark.parametrize("partition", PARTITIONS[:2])
@pytest.mark.parametrize(
    "frame",
    [
        "UNBOUNDED PRECEDING AND CURRENT ROW",
        "UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
        "CURRENT ROW AND UNBOUNDED FOLLOWING",
        "2 PRECEDING AND 1 FOLLOWING",
        "100 PRECEDING AND 3 PRECEDING",
        "2 FOLLOWING AND 1700 FOLLOWING",
    ],
)
def test_a_frame_of_rows_slides(hivefeed, tables, partition, frame):
    check(hivefeed, tables, FRAMED, f"{partition} ORDER BY seen, id ROWS BETWEEN {frame}")


@pytest.mark.parametrize("partition", ["PARTITION BY small", "PARTITION BY hot", ""])
@pytest.mark.parametrize("order", ["id", "id % 5000, id", "if(id = 11000, -1, id)"])
def test_rows_that_come_in_order_or_nearly_so_get_the_same_frames(
    hivefeed, tables, partition, order
):
    calls = ["max(small)", "min(ratio)", "max(seen)", "avg(small)", "sum(ratio)", "count(*)"]
    window = f"{partition} ORDER BY {order} ROWS BETWEEN 40 PRECEDING AND CURRENT ROW"
    check(hivefeed, tables, calls, window)


def test_a_sum_that_overflows_in_the_middle_of_a_window_stops_the_query(hivefeed, tables):
    total = "sum(bigint(if(id IN (700, 701), 9e18, 0))) OVER (ORDER BY id ROWS 2 PRECEDING)"
    result = hivefeed("sql", "-e", f"{tables.ddl} SELECT {total} FROM t", status=1)
    assert "sum overflows bigint" in result.err


@pytest.mark.parametrize(
    "order", ["small", "price DESC", "ratio NULLS FIRST", "day DESC NULLS LAST"]
)
@pytest.mark.parametrize("frame", ["2 PRECEDING AND 1 FOLLOWING", "CURRENT ROW AND 30 FOLLOWING"])
def test_a_range_is_measured_in_the_order_key(hivefeed, tables, order, frame):
    calls = ["count(*)", "sum(id)", "max(name)", "covar_pop(id, small)"]
    check(hivefeed, tables, calls, f"PARTITION BY hot ORDER BY {order} RANGE BETWEEN {frame}")


def test_a_range_of_timestamps_is_in_seconds(hivefeed, tables):
    query = (
        "SELECT id, count(*) OVER (ORDER BY seen RANGE BETWEEN {} PRECEDING AND CURRENT ROW) FROM t"
    )
    tables.check(hivefeed, query.format(3600), query.format("INTERVAL 1 HOUR"), [0])


@pytest.mark.parametrize("window", ["", "ORDER BY id", "ORDER BY id ROWS 40 PRECEDING"])
def test_distinct_counts_within_a_frame(hivefeed, tables, window):
    check(
        hivefeed,
        tables,
        ["count(DISTINCT day)", "count(DISTINCT wide)", "sum(DISTINCT small)"],
        f"PARTITION BY flag {window}",
    )


def test_collections_follow_the_frame(hivefeed):
    result = hivefeed.sql(
        "SELECT collect_list(x) OVER w, collect_set(x) OVER w FROM "
        "(SELECT posexplode(array(1, 1, NULL, 2)) AS (n, x)) t WINDOW w AS (ORDER BY n ROWS 2 PRECEDING)"
    )
    assert result.rows == [["[1]", "[1]"], ["[1,1]", "[1]"], ["[1,1]", "[1]"], ["[1,2]", "[1,2]"]]


@pytest.mark.parametrize("partition", PARTITIONS)
@pytest.mark.parametrize("top", ["= 1", "<= 3"])
def test_the_top_of_each_partition_is_kept_and_the_earlier_row_wins_a_tie(
    hivefeed, tables, partition, top
):
    query = f"SELECT * FROM (SELECT *, row_number() OVER ({partition} ORDER BY {{}}) AS n FROM t) u WHERE n {top}"
    tables.check(hivefeed, query.format("small DESC"), query.format("small DESC, id"), [0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("rank()", "OVER"),
        ("ntile(0) OVER (ORDER BY x)", "must be a constant above zero"),
        ("lag(x, x) OVER (ORDER BY x)", "must be a constant, zero or more"),
        ("lag(x, 1, array(1)) OVER (ORDER BY x)", "which cannot become int"),
        ("sum(x) IGNORE NULLS OVER (ORDER BY x)", "cannot take IGNORE NULLS"),
    ],
)
def test_a_wrong_call_is_refused(hivefeed, call, message):
    assert message in hivefeed.sql(f"SELECT {call} FROM (SELECT 1 AS x) t", status=2).err


def test_a_lateral_view_repeats_its_row_for_each_element(hivefeed, tables):
    rows = tables.run(
        hivefeed,
        "SELECT id, n, part FROM t LATERAL VIEW OUTER posexplode(split(name, '-')) v AS n, part",
    )
    assert rows == [
        [str(row["id"]), str(n), part]
        for row in tables.rows["t"]
        for n, part in (enumerate(row["name"].split("-")) if row["name"] else [("NULL", "NULL")])
    ]


@pytest.mark.parametrize(
    ("call", "rows"),
    [
        ("explode(map('a', 1, 'b', NULL))", [["a", "1"], ["b", "NULL"]]),
        ("explode(split(NULL, ','))", []),
        ("inline(array(struct(1, 'a'), NULL))", [["1", "a"], ["NULL", "NULL"]]),
        ("stack(2, 1, 'a', 2)", [["1", "a"], ["2", "NULL"]]),
        (
            r"""json_tuple('{"a": "x\\"y", "b": {"c": [1, 2]}, "d": null}', 'a', 'b', 'd', 'A')""",
            [['x"y', '{"c":[1,2]}', "NULL", "NULL"]],
        ),
        ("""json_tuple('{"a": 1, broken', 'a')""", [["NULL"]]),
        (
            "parse_url_tuple('https://h.org/p?k=v&j=w', 'HOST', 'PATH', 'QUERY:j', 'REF')",
            [["h.org", "/p", "w", "NULL"]],
        ),
    ],
)
def test_table_functions_make_the_rows_that_hive_does(hivefeed, call, rows):
    assert hivefeed.sql(f"SELECT {call}").rows == rows


@pytest.mark.parametrize("frame", ["UNBOUNDED PRECEDING", "5 PRECEDING"])
def test_a_percentile_follows_the_frame(hivefeed, tables, frame):
    query = f"SELECT id, {{}}(hot, 0.9) OVER (PARTITION BY day ORDER BY id ROWS {frame}) FROM t"
    tables.check(hivefeed, query.format("percentile"), query.format("quantile_cont"), [0])


@pytest.mark.parametrize("partition", PARTITIONS)
def test_calls_that_need_no_history_agree_wherever_a_worker_starts(hivefeed, tables, partition):
    ranks = ["rank()", "percent_rank()", "cume_dist()", "first_value(small)", "last_value(small)"]
    check(hivefeed, tables, ranks, f"{partition} ORDER BY small DESC")
    sliding = [call for call in FRAMED if "IGNORE" not in call] + ["count(DISTINCT day)"]
    frame = "ROWS BETWEEN 600 PRECEDING AND 40 FOLLOWING"
    check(hivefeed, tables, sliding, f"{partition} ORDER BY seen, id {frame}")
