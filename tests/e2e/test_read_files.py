"""Which files a table has, and how they become lines."""

import bz2
import gzip
import os
import random
import subprocess
import zlib

import pytest
from filekit import COMMAS, CSV, Table

PIECE = 256 * 1024
SKIP_BOTH = "'skip.header.line.count' = '1', 'skip.footer.line.count' = '1'"
BY_DAY = f"PARTITIONED BY (dt STRING, shop INT) {COMMAS}"


def lines(first, end, ending="\n"):
    return "".join(f"{i},name {i}{ending}" for i in range(first, end))


def expected(first, end):
    return [f"{i}|name {i}" for i in range(first, end)]


def test_subfolders_are_read_and_hidden_names_are_not(hivefeed):
    files = {"HIVE_UNION_SUBDIR_1/000000_0": "1,a\n", "_SUCCESS": "x", ".hive-staging/f": "x"}
    assert Table(hivefeed, files | {"empty": "", "z": "2,b"}).rows() == ["1|a", "2|b"]


def test_a_location_may_be_one_file_and_each_row_knows_its_file(hivefeed):
    table = Table(hivefeed, {"f": "1,a\n", "g": "2,b\n"})
    table.ddl = table.ddl.replace("/t'", "/t/g'")
    assert table.rows("SELECT id, INPUT__FILE__NAME FROM t") == [f"2|{table.directory}/g"]


def test_a_missing_location_stops(hivefeed):
    table = Table(hivefeed, {})
    table.directory.rmdir()
    assert table.error() == (
        'error: the location "t" of table "default.t" does not exist\n'
        "hint: Correct the LOCATION, or create the directory if it has no rows."
    )
    assert table.rows(mode="hive") == []


def test_a_link_that_leads_nowhere_stops(hivefeed):
    table = Table(hivefeed, {})
    (table.directory / "f").symlink_to("gone")
    assert table.error() == (
        'error: "t/f" is neither a file nor a directory\n'
        "detail: It is a link that leads to neither."
    )


def test_a_file_that_hadoop_is_still_copying_stops(hivefeed):
    assert (
        'file "t/f._COPYING_" is still being copied'
        in Table(hivefeed, {"f._COPYING_": "1,a"}).error()
    )


def test_headers_and_footers_come_off_every_file(hivefeed):
    files = {
        "a": f"H\n{lines(0, 40_000)}T\n",
        "b.gz": gzip.compress(f"H\n{lines(40_000, 80_000)}T".encode()),
        "c": "H\n",
        "d": "H\r\nT\r\n",
    }
    assert Table(hivefeed, files, properties=SKIP_BOTH).rows() == expected(0, 80_000)


@pytest.mark.parametrize(
    ("content", "part", "line"),
    [("H,H\n1,a\nT,T\n\n", "footer", 4), ("\nH,H\n1,a\nT,T\n", "header", 1)],
)
def test_a_blank_line_is_not_taken_for_the_header_or_footer(hivefeed, content, part, line):
    assert Table(hivefeed, content, "a STRING, b STRING", properties=SKIP_BOTH).error() == (
        f"t/f:{line}: error: the {part} that the table skips is blank\n"
        f"detail: 'skip.{part}.line.count' counts blank lines too.\n"
        "hint: Remove the blank line, or correct the count."
    )


@pytest.mark.parametrize("encoding", ["UTF-8", "SJIS"])
def test_a_piece_may_end_anywhere_in_a_line(hivefeed, encoding):
    tail = "\r\n2,東京\r\n3,c\rT\r\n"
    sizes = range(PIECE - 25, PIECE - 2)
    files = {str(size): f"H\n1,{'x' * size}{tail}".encode(encoding) for size in sizes}
    properties = f"{SKIP_BOTH}, 'serialization.encoding' = '{encoding}'"
    table = Table(hivefeed, files, properties=properties)
    rows = [row for size in sizes for row in (f"1|{size}", "2|2", "3|1")]
    for mode in ("fail", "hive"):
        assert table.rows("SELECT id, length(name) FROM t", mode) == rows


@pytest.mark.parametrize("threads", ["1", "2", "9"])
def test_rows_keep_their_order_whatever_the_codecs_and_threads(hivefeed, threads):
    codecs = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".deflate": zlib.compress}
    files, end = {}, 0
    for number in range(300):
        extension = list(codecs)[number // 3 % 4]
        first, end = end, end + (30_000 if number % 43 == 0 else number % 5)
        files[f"{number:03}{extension}"] = codecs[extension](lines(first, end).encode())
    table = Table(hivefeed, files)
    assert table.rows(env={"HIVEFEED_THREADS": threads}) == expected(0, end)
    assert table.rows("SELECT * FROM t LIMIT 2", env={"HIVEFEED_THREADS": threads}) == expected(
        0, 2
    )


@pytest.mark.parametrize("name", ["f", "f.gz"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_line_number_is_right_deep_in_a_file(hivefeed, name, ending):
    content = f"{lines(0, 70_000, ending)}x,a{ending}{lines(0, 70_000, ending)}y,b".encode()
    table = Table(hivefeed, {name: gzip.compress(content, 1) if name != "f" else content})
    assert table.error(env={"HIVEFEED_THREADS": "8"}).startswith(f"t/{name}:70001: error:")


def test_joined_gzip_files_are_both_read_and_a_cut_one_stops(hivefeed):
    joined = gzip.compress(b"\xef\xbb\xbf1,a\n") + gzip.compress(b"2,b\n")
    assert Table(hivefeed, {"f.GZ": joined}).rows() == ["1|a", "2|b"]
    for mode in ("fail", "hive"):
        error = Table(hivefeed, {"f.GZ": joined[:-3]}).error(mode=mode)
        assert "t/f.GZ" in error
        assert "cut" in error


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ORC\x11\x00\x00\n\x06", "this is an ORC file, not text"),
        (b"PAR1\x15\x00\x15\x1c", "this is a Parquet file, not text"),
        (gzip.compress(b"1,a\n", mtime=0), "this is gzip data, not text"),
        (bz2.compress(b"1,a\n", 1), "this is bzip2 data, not text"),
        ("1,a\n".encode("utf-16"), "the file is in UTF-16"),
    ],
)
def test_a_file_that_is_not_text_is_refused_by_its_first_bytes(hivefeed, content, message):
    table = Table(hivefeed, content, "line STRING")
    assert table.error().splitlines()[0] == f"t/f: error: {message}"


def test_a_word_is_decoded_alike_wherever_it_lies_in_the_file(hivefeed):
    word = "\u05e9\u05c1\u05e9\u05c1\u05dd"  # iconv alone would join each letter and its point.
    content = "".join(f"{n},{word}\n" for n in range(60_000)).encode("cp1255")
    table = Table(hivefeed, content, properties="'serialization.encoding' = 'windows-1255'")
    assert table.rows("SELECT name, count(*) FROM t GROUP BY name") == [f"{word}|60000"]


def test_text_may_begin_like_a_magic_number(hivefeed):
    table = Table(hivefeed, {"a": "ORCHID\n", "b": "PAR1\n", "c": "BZh9\n"}, "line STRING")
    assert table.rows() == ["ORCHID", "PAR1", "BZh9"]


@pytest.mark.parametrize(
    ("start", "filler", "hint"),
    [
        (b"", b"x", "The file may not be text, or may have no line breaks."),
        (b'2,"', b"\n", "It has a quote that is never closed."),
    ],
)
def test_a_record_past_the_limit_is_refused(hivefeed, start, filler, hint):
    content = gzip.compress(b"1,a\n" + start) + gzip.compress(filler * 2**20) * 500
    assert Table(hivefeed, {"f.gz": content}, stored=CSV).error() == (
        f"t/f.gz:2: error: the record is longer than 64 MiB\nhint: {hint}"
    )


@pytest.mark.parametrize("size", [100, 10**8])
def test_a_file_that_shrinks_or_grows_under_the_read_stops(hivefeed, size):
    table = Table(hivefeed, lines(0, 200_000))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    script = table.ddl + "SELECT * FROM t"
    with hivefeed.spawn("sql", "-S", "-e", script, env={"HIVEFEED_THREADS": "2"}, **pipes) as run:
        assert run.stdout.read(1)  # It has begun, and cannot get far until the pipe is drained.
        os.truncate(table.directory / "f", size)
        error = run.communicate()[1].decode()
    assert run.returncode == 1
    assert f'"{table.directory}/f" changed' in error


def test_partitions_are_discovered_with_their_values(hivefeed):
    files = {
        "dt=10%3A00/shop=07/f": "1,a\n",
        "DT=__HIVE_DEFAULT_PARTITION__/shop=__HIVE_DEFAULT_PARTITION__/sub/f": "2,b\n",
        "_SUCCESS": "",
    }
    table = Table(hivefeed, files, stored=BY_DAY)
    assert table.rows() == ["1|a|10:00|7", "2|b|NULL|NULL"]
    assert table.rows("SELECT id FROM t WHERE dt IS NULL") == ["2"]
    in_hive = table.rows("SELECT * FROM t WHERE dt LIKE '%DEFAULT%'", "hive")
    assert in_hive == ["2|b|__HIVE_DEFAULT_PARTITION__|NULL"]


def test_a_partition_is_pruned_before_it_is_listed(hivefeed):
    table = Table(hivefeed, {"dt=1/shop=1/f": "1,a\n", "dt=2/stray": "x"}, stored=BY_DAY)
    assert table.rows("SELECT * FROM t WHERE dt = '1'") == ["1|a|1|1"]
    plan = table.run("EXPLAIN SELECT * FROM t WHERE dt = '1'").out
    assert "partitions: 1" in plan
    assert "files: 1, of 4 bytes" in plan
    assert table.error() == (
        'error: "t/dt=2/stray" is in no partition of table "default.t"\n'
        "detail: Only directories named shop=VALUE are expected there.\n"
        "hint: Move it, name it in ALTER TABLE ... ADD PARTITION, or leave such entries out with "
        "SET hive.msck.path.validation=skip."
    )
    assert table.rows("SET hive.msck.path.validation=skip; SELECT id FROM t") == ["1"]


def test_a_partition_value_not_of_its_type_stops(hivefeed):
    table = Table(hivefeed, {"dt=1/shop=x/f": "1,a\n"}, stored=BY_DAY)
    first = table.error().splitlines()[0]
    assert first == 't/dt=1/shop=x: error: partition column "shop": "x" is not a valid int'


def test_an_added_partition_stands_in_for_the_folder_with_its_values(hivefeed):
    table = Table(hivefeed, {"dt=1/shop=07/f": "1,a\n", "dt=2/shop=7/f": "2,b\n"}, stored=BY_DAY)
    elsewhere = hivefeed.write("elsewhere/f", "3,c\n").parent
    add = f"ALTER TABLE t ADD PARTITION (dt='1', shop=7) LOCATION '{elsewhere}';"
    assert table.rows(add + "SELECT * FROM t") == ["3|c|1|7", "2|b|2|7"]


@pytest.mark.parametrize(
    ("encoding", "letters"), [("cp1252", "aé€ß"), ("koi8-r", "aЖя"), ("sjis", "aｱ表")]
)
def test_text_is_decoded_wherever_its_characters_fall(hivefeed, encoding, letters):
    chance = random.Random(1)
    names = ["".join(chance.choices(letters[: 2 + i // 50], k=i)) for i in range(150)]
    content = "".join(f"1,{name}\n" for name in names).encode(encoding)
    table = Table(hivefeed, content, properties=f"'serialization.encoding' = '{encoding}'")
    assert table.rows("SELECT name FROM t") == names
