"""Scalar functions, operators and casts. hive_answers.tsv holds what Hive 4.1 gave."""

import os
import pwd
import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent
MANUAL = HERE.parents[1] / "docs" / "functions.md"
LIKE_HIVE = ("--bad-records", "hive")


def examples():
    for line in MANUAL.read_text().splitlines():
        if line.startswith("| `"):
            *_, expression, result, _ = re.split(r"(?<!\\)\|", line)
            yield tuple(cell.strip()[1:-1].replace("\\|", "|") for cell in (expression, result))


def wrong_answers(hivefeed, pairs, *flags):
    """Runs all the expressions in one script, with a marker after each one's rows."""
    queries = [text if text.startswith("SELECT") else f"SELECT {text}" for text, _ in pairs]
    script = hivefeed.write("all.hql", "".join(f"{query};\nSELECT '#';\n" for query in queries))
    answers = hivefeed("sql", "-S", "-f", script, *flags).out.split("\n#\n")[:-1]
    return [
        (expression, answer, expected)
        for (expression, expected), answer in zip(pairs, answers, strict=True)
        if answer != expected
    ]


def test_the_manual_is_what_the_function_table_gives(hivefeed):
    assert hivefeed("reference", "functions").out == MANUAL.read_text()


def test_every_example_gives_its_result(hivefeed):
    pairs = list(examples())
    assert len(pairs) > 200
    assert wrong_answers(hivefeed, pairs) == []


def test_edge_cases_give_what_hive_gives(hivefeed):
    lines = (HERE / "hive_answers.tsv").read_text().splitlines()
    assert wrong_answers(hivefeed, [line.split("\t", 1) for line in lines], *LIKE_HIVE) == []


@pytest.mark.parametrize(
    ("expression", "message", "hives"),
    [
        ("2147483647 + 1", "2147483647 + 1 overflows int", "-2147483648"),
        ("4611686018427387904 * 2", "overflows bigint", "-9223372036854775808"),
        ("abs(CAST(-2147483648 AS INT))", "abs(-2147483648) overflows int", "-2147483648"),
        (f"{'9' * 38} + 1", "overflows decimal(38,0)", "NULL"),
        ("floor(1e30)", "floor(1.0E30) overflows bigint", "9223372036854775807"),
        (
            "from_utc_timestamp(0, 'Asia/Tokio')",
            'Did you mean "Asia/Tokyo"?',
            "1970-01-01 00:00:00",
        ),
        ("unix_timestamp('1970-02-30', 'yyyy-MM-dd')", "as 1970-02-28 00:00:00", "5011200"),
        ("unix_timestamp('1970-01-01 03', 'yyyy-MM-dd hh')", "write HH", "0"),
        ("date_format('2026-01-01', 'yyyy-MM-ddTHH')", '"T" is not a field', "NULL"),
        ("trunc('2026-01-31', 'DD')", 'does not know "DD"', "NULL"),
        ("get_json_object('{}', 'a')", 'JSON path "a" is not valid', "NULL"),
    ],
)
def test_a_silent_loss_stops_the_run_unless_hives_is_wanted(hivefeed, expression, message, hives):
    stopped = hivefeed.sql(f"SELECT {expression}", status=None)
    assert stopped.status in (1, 2)
    assert message in stopped.err
    assert hivefeed.sql(f"SELECT {expression}", *LIKE_HIVE).out == hives + "\n"


def test_what_hive_damages_comes_out_whole(hivefeed):
    pairs = [
        ("substr('a😀b', 2, 1)", "😀"),
        ("from_utc_timestamp(0, '+09:00')", "1970-01-01 09:00:00"),
        ("trunc('2026-05-05', 'mm')", "2026-05-01"),
        ("""get_json_object('[12345678901234567890.12]', '$[0]')""", "12345678901234567890.12"),
        ("9007199254740993 = '9007199254740992'", "false"),
        (f"CAST(1 AS DECIMAL(38,0)) < CAST(1.{'0' * 20}1 AS DECIMAL(38,30))", "true"),
        ("substring_index('a😀b', '😀', -1)", "b"),
        (f"CAST(abs(0.{'0' * 20}1) AS DOUBLE)", "1.0E-21"),
        ("CAST(abs(0.0000000009999999994) AS DOUBLE)", "9.999999994E-10"),
    ]
    assert wrong_answers(hivefeed, pairs) == []


def test_the_current_user_is_hadoops_or_else_the_account(hivefeed):
    query = "SELECT current_user(), logged_in_user()"
    assert hivefeed.sql(query).rows == [[pwd.getpwuid(os.geteuid()).pw_name] * 2]
    assert hivefeed.sql(query, env={"HADOOP_USER_NAME": "etl"}).rows == [["etl", "etl"]]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("uper('a')", 'Did you mean "upper"?'),
        ("substr('a')", "It takes (string, int[, int])."),
        ("'a' RLIKE '('", 'regular expression "(" is not valid'),
        ("printf('%d', 'a')", 'printf cannot print string with "%d"'),
        ("repeat('ab', 2000000000)", "cannot make a value of more than 64 MiB"),
        ("1 DIV 0", "DIV cannot divide by zero"),
    ],
)
def test_a_mistake_is_named(hivefeed, expression, message):
    result = hivefeed.sql(f"SELECT {expression}", status=None)
    assert result.status in (1, 2)
    assert message in result.err


ROWS = [
    ("año 7", "a", 2, "12.50", 1.5, "2026-03-29 01:30:00.5"),
    ("", "", 0, "-0.05", -0.0, "1969-12-31 23:59:59"),
    (None, None, None, None, None, None),
    ("a,b" * 20, "[,b]+", -3, "99999999.99", 1e-07, "2024-02-29 00:00:00"),
    ("x", None, 2147483647, None, 2.5, None),
]
COLUMNS = {
    "s": "STRING",
    "p": "STRING",
    "n": "INT",
    "m": "DECIMAL(10,2)",
    "x": "DOUBLE",
    "t": "TIMESTAMP",
}
ON_COLUMNS = """upper({s}); initcap({s}); reverse({s}); substr({s}, {n}); concat({s}, {m}, {t})
concat_ws({p}, {s}, {s}); lpad({s}, 9, {p}); replace({s}, {p}, '-'); translate({s}, {p}, 'é')
{s} LIKE concat({p}, '%'); {s} RLIKE {p}; split({s}, {p}); regexp_replace({s}, {p}, '<$0>')
str_to_map({s}); locate({p}, {s}); levenshtein({s}, {p}); md5({s}); hash({s}, {m}, {x}, {t})
{s} IN ('x', '', 'b', 'c', NULL); {n} IN (1, 2, 3, 4, 5); {n} IN ({m}, 0); {n} <=> {x}
{m} BETWEEN {n} AND 20; nullif({n}, 2); greatest({n}, {m}); {n} + {n}; {m} * {m}; {m} / {m}
{x} % {n}; round({x}); round({m}, 1); ceil({m}); sqrt({n}); format_number({m}, 1)
printf('%5s%d', {s}, {n}); CAST({m} AS TINYINT); CAST({x} AS DECIMAL(5,1)); CAST({s} AS CHAR(3))
date_add({t}, {n}); add_months({t}, {n}); last_day({t}); hour(CAST({t} AS STRING))
date_format({t}, 'd MMM y'); to_utc_timestamp({t}, 'Europe/London'); {t} - INTERVAL '1' MONTH
from_unixtime({n}); array({s}, {p})[{n}]; map({s}, {n})[{p}]; sort_array(array({n}, 1))"""


def test_a_function_gives_the_same_on_a_column_as_on_constants(hivefeed):
    expressions = ", ".join(re.split("; |\n", ON_COLUMNS))
    lines = ["\1".join("\\N" if cell is None else str(cell) for cell in row) for row in ROWS]
    hivefeed.write("t/part", "\n".join(lines * 500) + "\n")
    columns = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
    on_columns = expressions.format(**{name: name for name in COLUMNS})
    script = f"CREATE TABLE t ({columns}) LOCATION 't'; SELECT {on_columns} FROM t"
    expected = ""
    for row in ROWS:
        constants = {
            name: f"CAST({'NULL' if cell is None else repr(str(cell))} AS {kind})"
            for (name, kind), cell in zip(COLUMNS.items(), row, strict=True)
        }
        expected += hivefeed.sql("SELECT " + expressions.format(**constants), *LIKE_HIVE).out
    assert hivefeed.sql(script, *LIKE_HIVE).out.splitlines() == expected.splitlines() * 500
