"""Runs one query in real Hive and in hivefeed, and compares the files that they write."""

import re
import struct
from contextlib import suppress

from hive_sessions import export, visible_bytes
from random_tables import write_tables

SAME = "the same"
SAME_UNOPTIMISED = "the same once Hive's optimiser is off"
LISTED = "different only as the manual lists"
HIVE_FAILS = "Hive fails"
LONG_REAL = re.compile(rb"-?\d\.\d+E-?\d+")


def shortest(match):
    """Java 17 prints some numbers with a digit to spare, so those compare by value."""
    value = float(match[0])
    with suppress(OverflowError):
        if abs(value) > 1 and len(match[0].partition(b"E")[0].lstrip(b"-")) <= 10:
            return struct.pack("f", value).hex().encode()
    return value.hex().encode()


def rows_of(content, ordered):
    lines = LONG_REAL.sub(shortest, content).split(b"\n")[:-1]
    return [line.split(b"\x01") for line in (lines if ordered else sorted(lines))]


def columns_of(rows):
    return list(zip(*rows, strict=True))


def frame_of_nulls_has_a_value(item, theirs, ours):
    sliding = re.match(r"(sum|avg)\(.* OVER .*(\d PRECEDING|BETWEEN (\d|CURRENT))", item)
    if not sliding or ours != b"\\N":
        return False
    return re.fullmatch(rb"0(\.0+)?" if sliding[1] == "sum" else b"NaN", theirs)


def quotient_is_rounded_twice(item, theirs, ours):
    if "/" not in item or not all(re.fullmatch(rb"-?[\d.]{35,}", cell) for cell in (theirs, ours)):
        return False
    rounded_twice, rounded_once = (int(cell.replace(b".", b"")) for cell in (theirs, ours))
    return rounded_twice - rounded_once == (1 if rounded_once > 0 else -1)


def tiny_decimal_is_cut(item, theirs, ours):
    """Such numbers have been through shortest(), and are in hexadecimal."""
    if not re.fullmatch(r"CAST\(.* / .* AS DOUBLE\)", item) or b"\\N" in (theirs, ours):
        return False
    cut, whole = (float.fromhex(cell.decode()) for cell in (theirs, ours))
    return abs(whole) < 1e-9 and cut == round(whole, 18)


# The rows of docs/differences.md that the grammar cannot keep clear of, since they depend on values.
LISTED_DIFFERENCES = (frame_of_nulls_has_a_value, quotient_is_rounded_twice, tiny_decimal_is_cut)


def unlisted(query, place, theirs, ours):
    """The pairs of cells in one column that differ, and not in a listed way."""
    items = re.split(r" AS c\d+\b(?:, )?", query.sql.removeprefix("SELECT id, "))
    item = (
        items[place - 1] if 0 < place < len(items) and query.sql.startswith("SELECT id, ") else ""
    )
    return [
        pair
        for pair in zip(theirs, ours, strict=True)
        if pair[0] != pair[1] and not any(rule(item, *pair) for rule in LISTED_DIFFERENCES)
    ]


class Oracle:
    """One set of tables. `kind_of_hive` is a class from hive_sessions."""

    def __init__(self, kind_of_hive, hivefeed, seed):
        folder = hivefeed.directory / f"oracle{seed}"
        self.hivefeed, self.out = hivefeed, hivefeed.directory / "out"
        self.ddl = write_tables(seed, folder)
        self.hive = kind_of_hive(folder, self.ddl)

    def close(self):
        self.hive.close()

    def ask_hive(self, query, optimised):
        content = self.hive.answer(query, optimised)
        return None if content is None else rows_of(content, query.ordered)

    def ask_hivefeed(self, query):
        """The rows under `bad_records: hive`. By default they must be the same, or an error."""
        self.hivefeed.sql(self.ddl + export(query, self.out), "--bad-records", "hive")
        lenient = visible_bytes(self.out)
        strict = self.hivefeed.sql(self.ddl + export(query, self.out), status=None)
        if strict.status == 0:
            assert visible_bytes(self.out) == lenient, "the default mode writes other bytes"
        else:
            assert strict.status in (1, 2), strict.err
            assert re.search("error: .*overflows", strict.err), strict.err
            assert not visible_bytes(self.out)
        return rows_of(lenient, query.ordered)

    def judge(self, query):
        """How the two agree. It is an AssertionError if they do not."""
        ours = self.ask_hivefeed(query)
        first = self.ask_hive(query, optimised=True)
        if first == ours:
            return SAME
        second = self.ask_hive(query, optimised=False)
        if second == ours:
            return SAME_UNOPTIMISED
        answers = [rows for rows in (first, second) if rows is not None]
        if not answers:
            return HIVE_FAILS
        assert len(answers[0]) == len(ours), f"Hive has {len(answers[0])} rows, not {len(ours)}"
        verdict = SAME_UNOPTIMISED
        for place, column in enumerate(columns_of(ours)):
            theirs = [columns_of(rows)[place] for rows in answers if len(rows) == len(ours)]
            if column not in theirs:
                unlike = min((unlisted(query, place, cells, column) for cells in theirs), key=len)
                assert not unlike, f"in column {place}, Hive and hivefeed have {unlike[:2]}"
                verdict = LISTED
        return verdict
