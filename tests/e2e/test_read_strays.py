"""What spreadsheets and `cat` leave in a file never passes silently for data."""

import pytest
from filekit import COMMAS, CSV, Table

TEXTS = "code STRING, name STRING"
PRICES = "id INT, price DECIMAL(10,2)"
SKIP_ONE = "'skip.header.line.count' = '1'"
FORMATS = pytest.mark.parametrize("stored", [COMMAS, CSV])


def joined(header):
    return (f"{header}\r\n" + "a,b\r\n" * 100_000) * 2


@FORMATS
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("properties", ["", SKIP_ONE])
def test_a_second_header_is_skipped_however_far_down(hivefeed, stored, mark, properties):
    table = Table(hivefeed, joined(f"{mark}Code,Name"), TEXTS, stored, properties)
    assert table.rows("SELECT code, count(*) FROM t GROUP BY code") == ["a|200000"]
    assert table.rows("SELECT count(*) FROM t", "hive") == ["200001" if properties else "200002"]


@FORMATS
def test_a_skipped_line_that_comes_again_stops_unless_it_names_the_columns(hivefeed, stored):
    table = Table(hivefeed, joined("Nr,Who"), TEXTS, stored, SKIP_ONE)
    assert table.error("SELECT count(*) FROM t").startswith(
        "t/f:100002: error: the line repeats the file's header"
    )


def test_a_row_that_is_only_as_long_as_the_header_is_a_row(hivefeed):
    assert Table(hivefeed, "code,name\ncode,nams\n", TEXTS).rows() == ["code|nams"]


@FORMATS
def test_the_marks_of_joined_files_are_dropped(hivefeed, stored):
    content = "\ufeffa,b\n\ufeffc,\ufeffd\n"
    assert Table(hivefeed, content, TEXTS, stored).rows() == ["a|b", "c|\ufeffd"]
    kept = Table(hivefeed, content, TEXTS, stored, "'hivefeed.keep.bom' = 'true'")
    assert kept.rows() == ["\ufeffa|b", "\ufeffc|\ufeffd"]


@FORMATS
def test_a_spreadsheets_empty_row_stops_until_the_table_says_what_it_is(hivefeed, stored):
    def table(properties=""):
        return Table(hivefeed, "id,price\r\n1,2.50\r\n,\r\n", PRICES, stored, properties)

    assert table().error() == (
        "t/f:3: error: the line has only separators, so it may be an empty row or NULLs\n"
        "hint: Set TBLPROPERTIES ('hivefeed.empty.rows' = 'skip'), or 'keep'."
    )
    assert table("'hivefeed.empty.rows' = 'skip'").rows() == ["1|2.50"]
    assert table("'hivefeed.empty.rows' = 'keep'").rows() == ["1|2.50", "NULL|NULL"]
    assert "must be skip or keep" in table("'hivefeed.empty.rows' = 'drop'").error(status=2)


def test_only_separators_are_a_row_in_a_file_as_hive_writes_it(hivefeed):
    assert Table(hivefeed, "a,b\n,\n", TEXTS).rows() == ["a|b", "|"]


@pytest.mark.parametrize("number", ["12,50", "-0,5", "1.234,50", "1,234.50"])
def test_a_comma_in_every_number_stops(hivefeed, number):
    assert (
        Table(hivefeed, f"1,{number}\n2,{number}\n", PRICES)
        .error()
        .startswith('t/f:1: error: the numbers of column "price" seem to hold a comma')
    )


@pytest.mark.parametrize(
    "rows", ["1,12.50,7\n2,3.00,8\n", "1,12.5,7\n2,3,8\n", "1,12.5,a\n2,3,b\n"]
)
def test_a_further_column_after_a_number_is_dropped_as_in_hive(hivefeed, rows):
    assert Table(hivefeed, rows, PRICES).rows() == ["1|12.50", "2|3.00"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("content", ["code,name\r\na,b\r\n", "a,b\nc,d\n"])
def test_utf16_is_named_with_or_without_its_mark(hivefeed, encoding, content):
    assert "the file is in UTF-16" in Table(hivefeed, content.encode(encoding), TEXTS).error()


def test_single_letters_between_nuls_are_not_utf16(hivefeed):
    stored = COMMAS.replace(",", r"\000")
    table = Table(hivefeed, "a\0b\0c\0d\ne\0f\0g\0h\n", f"{TEXTS}, x STRING, y STRING", stored)
    assert table.rows() == ["a|b|c|d", "e|f|g|h"]


@pytest.mark.parametrize(("header", "properties"), [("id,price,qty", ""), ("Nr,Cost,N", SKIP_ONE)])
def test_a_further_column_that_the_header_names_is_not_half_a_number(hivefeed, header, properties):
    table = Table(hivefeed, f"{header}\n1,12,7\n2,30,8\n", PRICES, properties=properties)
    assert table.rows() == ["1|12.00", "2|30.00"]


def test_a_comma_in_every_number_stops_below_a_skipped_header_too(hivefeed):
    table = Table(hivefeed, "Nr,Cost\n1,12,50\n", PRICES, properties=SKIP_ONE)
    assert "seem to hold a comma" in table.error()


@pytest.mark.parametrize(
    ("kind", "number"), [("DECIMAL(10,3)", "12.125"), ("DOUBLE", "0.125"), ("DOUBLE", "1234.125")]
)
def test_three_decimals_before_a_further_column_are_not_thousands(hivefeed, kind, number):
    assert Table(hivefeed, f"1,{number},7\n", f"id INT, rate {kind}").rows() == [f"1|{number}"]


def test_an_empty_row_among_the_skipped_lines_is_not_the_header(hivefeed):
    properties = "'skip.header.line.count' = '2', 'hivefeed.empty.rows' = 'skip'"
    content = "Nr,Who\n,\na,b\n,\n"
    assert Table(hivefeed, content, TEXTS, properties=properties).rows() == ["a|b"]
    joined = Table(hivefeed, content * 2, TEXTS, properties=properties)
    assert joined.error().startswith("t/f:5: error: the line repeats the file's header")


def test_a_short_first_row_below_a_header_is_not_called_a_title(hivefeed):
    table = Table(hivefeed, "code,name,city\na,b\nc,d\ne,f,g\n", f"{TEXTS}, city STRING")
    assert table.error().endswith("one of its values may hold a line break.")
