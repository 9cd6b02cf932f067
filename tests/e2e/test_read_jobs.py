"""Tables of files in jobs: rejected rows, and incremental positions."""

import json
import os

import pytest
from filekit import COMMAS, CSV, JSON, Table


class Job:
    def __init__(self, table, query="SELECT * FROM t", **keys):
        self.hivefeed, self.directory = table.hivefeed, table.directory
        job = {"query": table.ddl + query, "output": {"directory": "out", "format": "csv"}} | keys
        self.path = self.hivefeed.write("job.yaml", json.dumps(job))

    def run(self):
        """The lines that this run added to the feed's directory."""
        before = self.hivefeed.files("out")
        self.hivefeed("run", self.path)
        added = (text for name, text in self.hivefeed.files("out").items() if name not in before)
        return b"".join(added).decode().splitlines()

    def error(self):
        return self.hivefeed("run", self.path, status=1).err

    def set(self, position, **options):
        return self.hivefeed("position", self.path, "--set", position, **options)

    def put(self, name, content):
        return self.hivefeed.write(f"t/{name}", content)


def incremental(hivefeed, files, query="SELECT * FROM t", **table):
    return Job(Table(hivefeed, files, **table), query, incremental={"table": "t"})


def rejected_records(hivefeed):
    (rejects,) = [
        path for path in (hivefeed.directory / ".state").rglob("*reject*/**/*") if path.is_file()
    ]
    kept = [json.loads(line) for line in rejects.read_text().splitlines()]
    return {reject["line"]: reject["record"] for reject in kept}


@pytest.mark.parametrize(
    ("stored", "good", "bad"),
    [
        (COMMAS, "{},a", ["x,a", "1,a,b", "7"]),
        (CSV, '{},"a"', ['1,"a"b', 'x,"a"', "1,a,b"]),
        (JSON, '{{"id": {}, "name": "a"}}', ["{", '{"id": "x"}', '{"id:": 1}']),
    ],
)
def test_rejected_rows_are_set_aside_with_their_lines(hivefeed, stored, good, bad):
    lines = [good.format(i) for i in range(90_000)]
    places = dict(zip((2, 45_000, 90_000), bad, strict=True))
    for line, text in places.items():
        lines[line - 1] = text
    job = Job(Table(hivefeed, "\n".join(lines), stored=stored), bad_records="reject")
    assert job.run() == [f"{i},a" for i in range(90_000) if i + 1 not in places]
    assert rejected_records(hivefeed) == places


def test_a_rejected_row_is_kept_without_the_next_lines_byte_order_mark(hivefeed):
    job = Job(Table(hivefeed, "1,a\r\nx,b\r\n\ufeff3,c\r\n"), bad_records="reject")
    assert job.run() == ["1,a", "3,c"]
    assert rejected_records(hivefeed) == {2: "x,b"}


def test_each_run_reads_only_the_files_that_are_new(hivefeed):
    job = incremental(hivefeed, {"b": "1,a\n"})
    assert job.run() == ["1,a"]
    assert job.run() == []
    job.put("a", "2,b\n")
    job.put(os.fsdecode(b"sub/\xff"), "3,c\n")
    (job.directory / "b").unlink()
    assert job.run() == ["2,b", "3,c"]
    assert job.run() == []


def test_a_filter_on_partitions_still_applies(hivefeed):
    stored = f"PARTITIONED BY (p INT) {COMMAS}"
    files = {"p=1/f": "1,a\n", "p=2/f": "bad\nrows,,\n"}
    job = incremental(hivefeed, files, "SELECT * FROM t WHERE p <> 2", stored=stored)
    assert job.run() == ["1,a,1"]
    job.put("p=3/f", "3,c\n")
    assert job.run() == ["3,c,3"]


@pytest.mark.parametrize(("choice", "rows"), [("skip", ["3,c"]), ("resend", ["1,a", "2,b", "3,c"])])
def test_a_file_that_changes_after_its_export_stops_until_the_user_chooses(hivefeed, choice, rows):
    job = incremental(hivefeed, {"a": "1,a\n"})
    job.run()
    job.put("a", "1,a\n2,b\n")
    job.put("b", "3,c\n")
    assert (
        'error: file "a" has changed since it was exported\n'
        "detail: It had 4 bytes, and has 8 and another time.\n"
        "hint: To export it as it is now, run `hivefeed position JOB --set 'resend=a'`; "
        "to leave it out, use 'skip=a'.\n"
    ) in job.error()
    job.set(f"{choice}=a")
    assert job.run() == rows


@pytest.mark.parametrize(
    ("old", "new", "skip"),
    [("a", "b", "b"), ("a", "a.txt", "a.txt"), ("d/part-1", "d/part-2", "d")],
)
def test_a_file_that_seems_to_replace_an_exported_one_stops(hivefeed, old, new, skip):
    job = incremental(hivefeed, {old: "1,a\n"})
    job.run()
    (job.directory / old).rename(job.directory / new)
    if new != "b":
        job.put(new, "1,a\r\n")
    error = job.error()
    assert f'file "{new}" seems to replace "{old}", which has been exported' in error
    assert f"'skip={skip}'" in error
    job.set(f"skip={skip}")
    assert job.run() == []


def test_a_file_that_goes_and_comes_back_is_not_sent_again(hivefeed):
    job = incremental(hivefeed, {"a": "1,a\n"})
    job.run()
    (job.directory / "a").rename(job.directory / ".a")
    job.put("b", "2,bb\n")
    assert job.run() == ["2,bb"]
    (job.directory / ".a").rename(job.directory / "a")
    assert job.run() == []


def test_a_bad_file_can_be_mended_and_read_by_the_next_run(hivefeed):
    job = incremental(hivefeed, {"a": "x,a\n"})
    assert '"x" is not a valid int' in job.error()
    job.put("a", "10,a\n")
    assert job.run() == ["10,a"]


def test_the_position_can_be_set_to_either_end(hivefeed):
    job = incremental(hivefeed, {"a": "1,a\n"})
    job.set("latest")
    assert job.run() == []
    job.set("earliest")
    assert job.run() == ["1,a"]
    assert '"7" is not a position in a table of files' in job.set("7", status=2).err
