"""Many random values, usual and unusual side by side, against what Python makes of them."""

import csv
import io
import json
import random

import pytest
from jobs import export, write_job

NESTED = "a ARRAY<STRING>, m MAP<STRING,BIGINT>, s STRUCT<n:SMALLINT,name:STRING>"


def random_text(chance, letters):
    return "".join(chance.choices(letters, k=chance.choice([0, 1, 2, 5, 15, 16, 17, 32, 33, 70])))


def nested_rows(letters):
    chance = random.Random(1)
    numbers = [None, 0, -1, 7, 10**15, 10**16, 2**63 - 1, -(2**63)]

    def text():
        return random_text(chance, chance.choice(["ab", letters]))

    return [
        {
            "a": [text() for _ in range(chance.randrange(20))],
            "m": {text(): chance.choice(numbers) for _ in range(chance.randrange(7))},
            "s": {"n": chance.choice([None, -32768, 32767]), "name": text()},
        }
        for _ in range(1500)
    ]


def nested_job(hivefeed, rows, output):
    lines = (json.dumps(row, ensure_ascii=n % 2 == 0) + "\n" for n, row in enumerate(rows))
    hivefeed.write("j/data", "".join(lines))
    query = (
        f"CREATE TABLE j ({NESTED}) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.JsonSerDe' "
        "LOCATION 'j'; SELECT * FROM j"
    )
    return write_job(hivefeed, output | {"file": "feed"}, query=query)


def test_nested_values_come_back_from_json_lines(hivefeed):
    rows = nested_rows('abcdefghé😀"\\\n\x01')
    hivefeed("run", nested_job(hivefeed, rows, {"format": "jsonl"}))
    assert list(map(json.loads, hivefeed.files("out")["feed"].splitlines())) == rows


def test_nested_values_are_written_with_hives_separators(hivefeed):
    def line(row):
        def item(value):
            return "\\N" if value is None else str(value)

        entries = (f"{key}\x03{item(value)}" for key, value in row["m"].items())
        return "|".join(map("\x02".join, [row["a"], entries, map(item, row["s"].values())])) + "\n"

    rows = nested_rows('abcé"\t')
    hivefeed("run", nested_job(hivefeed, rows, {"format": "hive", "delimiter": "|"}))
    assert hivefeed.files("out")["feed"] == "".join(map(line, rows)).encode()


@pytest.mark.parametrize("item", ["a|b", "x" * 40 + "\x02", "x" * 16 + "\n", "\\N"])
def test_an_item_that_would_be_misread_is_refused(hivefeed, item):
    job = nested_job(hivefeed, [{"a": ["fine", item]}], {"format": "hive", "delimiter": "|"})
    assert 'of column "a"' in hivefeed("run", job, status=1).err


def test_an_item_too_large_for_its_type_is_refused(hivefeed):
    job = nested_job(hivefeed, [{"s": {"n": 32768}}], {"format": "jsonl"})
    assert '"32768" is not a valid' in hivefeed("run", job, status=1).err


@pytest.mark.parametrize(
    ("encoding", "python", "letters"),
    [
        ("IBM037", "cp037", "éßñ"),
        ("UTF-16LE", "utf-16-le", "é東😀"),
        ("ISO-8859-1", "latin-1", "".join(map(chr, range(0xA0, 0x100)))),
        ("Shift_JIS", "shift_jis", "東京都ありがとうｱｲ"),
    ],
    ids=["IBM037", "UTF-16LE", "ISO-8859-1", "Shift_JIS"],
)
def test_text_that_is_partly_ascii_is_encoded(hivefeed, encoding, python, letters):
    chance = random.Random(2)
    choices = ["abc [1]", "abc [1]" * len(letters) + letters, "a" + letters]
    rows = "".join(f"{n}\t{random_text(chance, chance.choice(choices))}.\n" for n in range(3000))
    output = {"format": "tsv", "encoding": encoding, "file": "feed"}
    files = export(hivefeed, output, rows=rows, columns="id INT, name STRING")
    assert files["feed"] == rows.encode(python)


@pytest.mark.parametrize("simd", ["plain", "baseline", "avx2", ""])
def test_csv_is_quoted_as_pythons_writer_quotes_it(hivefeed, simd):
    chance = random.Random(3)
    rare = ['"', ",", "\n", "\r", "\t", '""""']
    texts = [
        "".join(chance.choices(["a", chance.choice(rare)], [30, 1], k=chance.randrange(1, 200)))
        for _ in range(3000)
    ]
    job = write_job(
        hivefeed,
        {"format": "csv", "line_ending": "crlf", "file": "feed"},
        rows="".join(text.encode().hex() + "\n" for text in texts),
        columns="h STRING",
        select="SELECT decode(unhex(h), 'UTF-8') FROM t",
    )
    hivefeed("run", job, env={"HIVEFEED_SIMD": simd})
    expected = io.StringIO()
    csv.writer(expected).writerows([text] for text in texts)
    assert hivefeed.files("out")["feed"] == expected.getvalue().encode()


@pytest.mark.parametrize(
    ("slot", "instant"),
    [
        ("2027-07-01 02:30", "2027-07-01T01:30:00Z"),
        ("2027-07-01T02:30Z", "2027-07-01T02:30:00Z"),
        ("2027-07-01 02:30 +05:30", "2027-06-30T21:00:00Z"),
        ("2027-07-01 02:30:00 UTC", "2027-07-01T02:30:00Z"),
        ("2027-07-01 02:30:00 Asia/Tokyo", "2027-06-30T17:30:00Z"),
    ],
)
def test_a_slot_is_in_the_jobs_zone_unless_it_names_its_own(hivefeed, slot, instant):
    job = write_job(hivefeed, timezone="Europe/London")
    assert json.loads(hivefeed("run", job, "--slot", slot, "--json").out)["slot"] == instant
