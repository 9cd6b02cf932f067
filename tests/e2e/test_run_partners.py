"""Control records, splitting, side files and checks: what a partner's specification asks for."""

import csv
import gzip
import hashlib
import io
import json
import random
import resource
import shutil
import subprocess
import urllib.parse
import zipfile
from decimal import Decimal

import pytest
from conftest import ROOT
from jobs import export, ledger, leftovers, numbered, refusal, write_job

TOTALS = {
    "format": "tsv",
    "preamble": "H\t{count(*)}",
    "trailer": "T\t{count(*) + 2}\t{sum(price)}",
}
GROUPED = {"columns": "k STRING, n INT", "rows": "a\t1\na\t2\nb\t3\n"}


def rows_inside(part):
    """Checks the control records of TOTALS against the rows, and returns those."""
    head, *rows, tail = part.decode().splitlines(keepends=True)
    total = sum((Decimal(row.split("\t")[2]) for row in rows), Decimal("0.00"))
    assert (head, tail) == (f"H\t{len(rows)}\n", f"T\t{len(rows) + 2}\t{total}\n")
    return rows


def parts_of(files):
    assert files.pop("_SUCCESS") == b""
    return list(files.values())


@pytest.mark.parametrize("count", [0, 3, 300000])
def test_control_records_carry_exact_totals(hivefeed, count):
    files = export(hivefeed, TOTALS, rows=numbered(count))
    assert "".join(rows_inside(files["000000_0"])) == numbered(count)


def test_a_preamble_has_several_lines_and_comes_before_the_header(hivefeed):
    output = {
        "format": "csv",
        "header": True,
        "line_ending": "crlf",
        "preamble": ["A:{run.date:dd.MM.yyyy}", "{sum(CASE WHEN id > 1 THEN 1 ELSE 0 END):000}"],
        "trailer": "{max(name):>6}|{name:<6}|\n",
        "file": "{count(*)}_rows.csv",
    }
    files = export(hivefeed, output, "--slot", "2027-01-31", select="SELECT id, name FROM t")
    lines = ["A:31.01.2027", "002", "id,name", "1,apple", "2,pear", "3,plum", "  plum|apple |", ""]
    assert files == {"3_rows.csv": "\r\n".join(lines).encode()}


def test_a_value_cannot_break_a_control_record(hivefeed):
    output = {"format": "csv", "trailer": "T,{max(name)}"}
    assert "holds the delimiter" in refusal(hivefeed, output, rows="1\ta,b\t1\n", status=1)
    select = "SELECT 'a\\nb' AS name"
    assert "holds a line break" in refusal(hivefeed, output, select=select, status=1)


def test_each_part_of_a_split_by_rows_has_its_own_totals(hivefeed):
    files = export(hivefeed, TOTALS | {"split": {"rows": 30001}}, rows=numbered(100000))
    parts = [rows_inside(part) for part in parts_of(files)]
    assert [len(part) for part in parts] == [30001, 30001, 30001, 9997]
    assert "".join(row for part in parts for row in part) == numbered(100000)


def unzip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return archive.read(archive.namelist()[0])


@pytest.mark.parametrize(("limit", "count"), [(4000, 3000), (200000, 100000)])
@pytest.mark.parametrize(
    ("compression", "decode"), [("none", bytes), ("gzip", gzip.decompress), ("zip", unzip)]
)
def test_no_part_is_larger_than_split_bytes(hivefeed, compression, decode, limit, count):
    output = TOTALS | {"split": {"bytes": limit}, "compression": compression}
    parts = parts_of(export(hivefeed, output, rows=numbered(count)))
    assert len(parts) > 2
    assert max(map(len, parts)) <= limit
    assert min(map(len, parts[:-1])) > 0.7 * limit
    assert "".join(row for part in parts for row in rows_inside(decode(part))) == numbered(count)


@pytest.mark.parametrize("compression", ["gzip", "zstd", "bzip2", "snappy", "lz4"])
def test_split_bytes_holds_for_text_that_does_not_compress(hivefeed, compression):
    draw = random.Random(1)
    rows = "".join(f"{draw.randbytes(40).hex()}\n" for _ in range(400))
    output = {"split": {"bytes": 3000}, "compression": compression}
    parts = parts_of(export(hivefeed, output, rows=rows, columns="text STRING"))
    assert max(map(len, parts)) <= 3000


def test_a_row_that_fits_in_no_part_stops_the_run(hivefeed):
    assert "does not fit in a file of 5 bytes" in refusal(
        hivefeed, {"split": {"bytes": 5}}, status=1
    )


def test_split_values_get_distinct_names_inside_the_directory(hivefeed):
    values = ["\\N", "..", "a/b", "a%2Fb", "", ".x", "é"]
    rows = "".join(f"{value}\t{i}\n" for i, value in enumerate(values * 2))
    output = {"split": {"by": "k"}, "file": "{k}", "columns": {"k": {"omit": True}}}
    files = export(hivefeed, output, rows=rows, columns="k STRING, n INT")
    names = ["__HIVE_DEFAULT_PARTITION__", "%2E.", "a%2Fb", "a%252Fb", "__EMPTY__", "%2Ex", "é"]
    assert files == {name: f"{i}\n{i + 7}\n".encode() for i, name in enumerate(names)} | {
        "_SUCCESS": b""
    }
    assert urllib.parse.unquote(names[3]) == values[3]


def test_thousands_of_values_need_few_descriptors(hivefeed):
    output = {"split": {"by": ["k"]}, "format": "tsv", "trailer": "{k}={count(*)}"}
    job = write_job(hivefeed, output, rows=numbered(6000), select="SELECT id % 2000 k, id FROM t")
    hivefeed("run", job, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    files = hivefeed.files("out")
    assert len(files) == 2001
    assert files["k=7/000000_0"] == b"7\t7\n7\t2007\n7\t4007\n7=3\n"


def test_parts_are_numbered_within_each_value_and_old_folders_go(hivefeed):
    output = {"split": {"by": "k", "rows": 1}, "file": "{k}/{file.part}_{file.number}"}
    assert set(export(hivefeed, output, **GROUPED)) == {"a/1_1", "a/2_2", "b/1_3", "_SUCCESS"}
    export(hivefeed, output, **GROUPED | {"rows": "b\t1\n"})
    assert not (hivefeed.directory / "out/a").exists()


def test_two_parts_with_one_name_are_an_error(hivefeed):
    message = refusal(hivefeed, {"split": {"rows": 1}, "file": "x"}, status=2)
    assert "would have the same name" in message
    output = {"split": {"by": "name"}, "file": "{substr(name, 1, 1)}"}
    assert 'are both named "p"' in refusal(hivefeed, output, status=2)
    assert leftovers(hivefeed) == []


def test_groups_have_records_of_their_own_and_are_reopened_in_the_next_part(hivefeed):
    groups = {"by": "k", "preamble": "<{k} {file.group} {count(*)}", "trailer": ">{sum(n)}"}
    output = {"format": "csv", "groups": groups, "preamble": "{file.groups} groups"}
    assert export(hivefeed, output, **GROUPED) == {
        "000000_0": b"2 groups\n<a 1 2\na,1\na,2\n>3\n<b 2 1\nb,3\n>3\n"
    }
    rows = {"rows": "a\t1\nb\t2\nb\t3\n"}
    assert parts_of(export(hivefeed, output | {"split": {"rows": 2}}, **GROUPED | rows)) == [
        b"2 groups\n<a 1 1\na,1\n>1\n<b 2 1\nb,2\n>2\n",
        b"1 groups\n<b 1 1\nb,3\n>3\n",
    ]


def test_a_large_group_waits_on_disk_for_its_count(hivefeed):
    output = {"format": "tsv", "groups": {"by": "k", "preamble": "{count(*)}"}, "file": "a.gz"}
    output |= {"columns": {"k": {"omit": True}}}
    files = export(hivefeed, output, rows=numbered(300000), select="SELECT *, id > 5 k FROM t")
    assert (
        gzip.decompress(files["a.gz"]).decode() == f"5\n{numbered(5)}299995\n{numbered(299995, 6)}"
    )


def test_a_group_that_comes_back_stops_the_run(hivefeed):
    output = {"groups": {"by": "k", "trailer": "x"}}
    message = refusal(hivefeed, output, **GROUPED | {"rows": "a\t1\nb\t2\na\t3\n"}, status=1)
    assert "Add ORDER BY" in message


FIXED = {"format": "fixed", "columns": {"k": {"width": 4, "truncate": True}, "n": {"width": 2}}}


def test_fixed_width_records_have_their_length_in_bytes(hivefeed):
    output = FIXED | {"trailer": "{min(k):<6}", "record_length": 6}
    files = export(hivefeed, output, columns="k STRING, n INT", rows="abcé\t1\n")
    assert files["000000_0"] == "abc  1\nabcé \n".encode()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"trailer": "{rpad(k, 6, ' ')}"}, "has 7 bytes, not 6"),
        ({"trailer": "short", "record_length": 6}, "has 5 bytes, not 6"),
        ({"trailer": "{sum(n) * 10:00}"}, "wider than its pattern"),
        ({"trailer": "{k:<1}"}, "is too wide"),
        ({"trailer": "{nullif(n, 99):00}"}, "is NULL"),
    ],
)
def test_a_control_record_of_the_wrong_width_stops_the_run(hivefeed, keys, message):
    table = {"columns": "k STRING, n INT", "rows": "é\t99\n"}
    assert message in refusal(hivefeed, FIXED | keys, **table, status=1)


def test_checksum_files_and_the_manifest_describe_the_stored_bytes(hivefeed):
    output = {
        "format": "csv",
        "header": True,
        "file": "p{file.part}.gz",
        "split": {"rows": 50000},
        "checksum": "sha256",
        "manifest": "manifest.json",
    }
    files = export(hivefeed, output, rows=numbered(70000), incremental="t")
    check = ["sha256sum", "--check", "p1.gz.sha256", "p2.gz.sha256"]
    subprocess.run(check, cwd=hivefeed.directory / "out", check=True, capture_output=True)
    manifest = json.loads(files["manifest.json"])
    assert manifest["files"] == [
        {
            "name": name,
            "rows": rows,
            "lines": rows + 1,
            "bytes": len(files[name]),
            "sha256": hashlib.sha256(files[name]).hexdigest(),
        }
        for name, rows in (("p1.gz", 50000), ("p2.gz", 20000))
    ]
    assert manifest["columns"][2] == {"name": "price", "type": "decimal(10,2)"}
    assert (manifest["rows"], manifest["sequence"]) == (70000, 1)
    assert manifest["source_range"]["from"] is None
    assert "data" in json.dumps(manifest["source_range"]["to"])


@pytest.mark.parametrize(
    ("checks", "reason"),
    [
        ({"min_rows": 4}, "min_rows: 3 rows, fewer than 4."),
        ({"max_rows": 2}, "max_rows: 3 rows, more than 2."),
        ({"not_null": ["id", "price"]}, 'not_null: "price" is NULL in 1 row, first in row 2.'),
        ({"unique": ["first"]}, "unique: 1 repeated row, first row 3 (first = p)."),
        ({"columns": ["id bigint"]}, 'columns: column 1 is "id int", not "id bigint".'),
        ({"columns": ["id", "name"]}, "columns: there are 4, not 2."),
        ({"expressions": ["price > 0"]}, 'expressions: "price > 0" is not true of 1 row.'),
        ({"expressions": ["sum(price) = 0"]}, 'expressions: "sum(price) = 0" is not true.'),
    ],
)
def test_a_feed_that_fails_a_check_is_held(hivefeed, checks, reason):
    select = "SELECT *, substr(name, 1, 1) AS `first` FROM t"
    message = refusal(hivefeed, select=select, checks=checks, status=1)
    assert f"error: run 1 is held: the feed fails its checks\ndetail: {reason}\n" in message


def test_a_feed_that_passes_every_check_is_published(hivefeed):
    checks = {
        "min_rows": 3,
        "max_rows": 3,
        "max_change": "0%",
        "not_null": "id",
        "unique": ["id", "name"],
        "columns": ["id", "name string", "price decimal(10,2)"],
        "expressions": ["id > 0", "sum(price) = 21.5"],
    }
    for _ in range(2):
        assert list(export(hivefeed, checks=checks)) == ["000000_0"]


def test_unique_finds_repeats_among_more_keys_than_fit_in_memory(hivefeed):
    keys = {"checks": {"unique": "id"}, "memory": "1MiB"}
    export(hivefeed, rows=numbered(200000), **keys)
    rows = numbered(200000) + numbered(2, 150000) + numbered(1)
    message = refusal(hivefeed, rows=rows, status=1, **keys)
    assert "unique: 3 repeated rows, first row 200001." in message


def test_the_row_count_is_compared_with_the_last_published_run(hivefeed):
    export(hivefeed, rows=numbered(10))
    export(hivefeed, rows=numbered(7), checks={"max_change": "30%"})
    export(hivefeed, rows=numbered(100), checks={"max_drop": "30%"})
    message = refusal(hivefeed, rows=numbered(69), checks={"max_drop": "30%"}, status=1)
    assert "max_drop: 69 rows after 100, a fall of more than 30%." in message


def test_the_last_published_run_is_the_latest_when_sequence_numbers_start_again(hivefeed):
    for _ in range(3):
        export(hivefeed, rows=numbered(10))
    hivefeed("position", "job.yaml", "--next-sequence", 1)
    export(hivefeed, rows=numbered(100))
    assert "10 rows after 100" in refusal(
        hivefeed, rows=numbered(10), checks={"max_drop": "30%"}, status=1
    )


@pytest.fixture
def held(hivefeed):
    output = {"format": "tsv", "when_empty": "skip"}
    refusal(hivefeed, output, rows=numbered(3), incremental="t", checks={"max_rows": 2}, status=1)
    assert "while its run 1 is held" in hivefeed("run", "job.yaml", status=1).err
    write_job(hivefeed, output, rows=None, incremental="t")
    hivefeed.write("t/more", numbered(1, 4))
    return hivefeed


def test_release_commits_the_files_the_position_and_the_sequence(held):
    held("release", "1")
    held("run", "job.yaml")
    assert held.files("out") == {
        "000001_0": numbered(3).encode(),
        "000002_0": numbered(1, 4).encode(),
    }
    assert "is not held" in held("release", "1", status=1).err


def test_cancel_commits_none_of_them(held):
    held("cancel", "1")
    assert leftovers(held) == []
    held("run", "job.yaml")
    assert held.files("out") == {"000001_0": numbered(4).encode()}


def test_release_refuses_a_held_file_that_has_gone(held):
    (held.directory / "out" / leftovers(held)[0]).unlink()
    assert "missing or has changed" in held("release", "1", status=1).err
    assert ledger(held, "SELECT state FROM runs WHERE id = 1") == [("held",)]


@pytest.fixture
def examples(hivefeed):
    target = hivefeed.directory / "examples"
    shutil.copytree(ROOT / "config/examples", target, ignore=shutil.ignore_patterns("out"))
    return hivefeed


def test_the_bank_example_balances(examples):
    examples("run", "examples/bank.yaml", "--slot", "2027-01-04 06:00")
    records = examples.files("examples/out/bank")["ACH_20270104_0001.txt"].split(b"\r\n")
    assert records.pop() == b""
    assert {len(record) for record in records} == {94}
    assert b"".join(record[:1] for record in records) == b"15666856689" + b"9" * 9
    batches, entries = [], []
    for record in records:
        if record[:1] == b"5":
            entries = []
        elif record[:1] == b"6":
            entries.append((int(record[3:11]), int(record[29:39])))
        elif record[:1] == b"8":
            batches.append((len(entries), *map(sum, zip(*entries, strict=True))))
            assert (int(record[4:10]), int(record[10:20]), int(record[32:44])) == batches[-1]
            assert int(record[87:94]) == len(batches)
    control = records[10]
    totals = tuple(map(sum, zip(*batches, strict=True)))
    assert (int(control[1:7]), int(control[7:13])) == (2, 2)
    assert (int(control[13:21]), int(control[21:31]), int(control[43:55])) == totals
    assert totals[2] == 751075


def test_the_pipe_example_starts_with_its_record_count(examples):
    examples("run", "examples/counted.yaml", "--slot", "2027-01-03")
    files = examples.files("examples/out/counted")
    head, *rows = csv.reader(io.StringIO(files["ORDERS_20270102.psv"].decode()), delimiter="|")
    assert head == ["HDR", "20270102", "3"]
    assert [row[1] for row in rows] == ['Zoé "Zed" Martin', "Diego Ruiz", "Elif Demir"]
    assert files["ORDERS_20270102.done"] == b""


def test_the_catalogue_example_is_held_when_rows_drop(examples):
    examples("run", "examples/catalogue.yaml")
    before = examples.files("examples/out/catalogue")
    rows = list(csv.DictReader(io.StringIO(before["products.tsv"].decode()), delimiter="\t"))
    assert [row["title"] for row in rows[:2]] == ['Monitor, 27"', "Desk lamp"]
    assert (len(rows), rows[0]["price"]) == (4, "249.00 EUR")
    data = examples.directory / "examples/data/products/products.json"
    data.write_text(data.read_text().splitlines()[0])
    assert "max_drop" in examples("run", "examples/catalogue.yaml", status=1).err
    assert examples.files("examples/out/catalogue") == before
