"""Each way that a table's files may be written, to one plain feed."""

import re
import subprocess
from dataclasses import dataclass

from harness import PROGRAM
from race import CSV, Race
from tables import ORDER_COLUMNS, Table, draw, pick

ROWS = 1_500_000


@dataclass(frozen=True)
class Rewritten(Table):
    """A table whose generated files are edited, and which each reader is told about."""

    edits: tuple = ()  # (pattern, replacement), of bytes
    encoding: str = "utf-8"
    stored: str = ""
    duckdb_options: str = ""
    read_as: str = ""  # A type for every column, in place of the one that it was written as.

    @property
    def _declared(self):
        return [(name, self.read_as or kind) for name, kind in super()._declared]

    def _generate(self, directory):
        super()._generate(directory)
        for path in directory.iterdir():
            content = path.read_bytes()
            for old, new in self.edits:
                content = re.sub(old, new, content)
            path.write_bytes(content.decode().encode(self.encoding))

    @property
    def ddl(self):
        return super().ddl.replace("LOCATION", f"{self.stored} LOCATION")

    @property
    def duckdb_view(self):
        start = super().duckdb_view.partition("auto_detect=false")[0]
        return f"{start} auto_detect=false, {self.duckdb_options});\n"


@dataclass(frozen=True)
class Scattered(Table):
    """One generated file, dealt out into many."""

    pieces: int = 1

    def _generate(self, directory):
        super()._generate(directory)
        (whole,) = directory.iterdir()
        lines = whole.read_bytes().splitlines(keepends=True)
        whole.unlink()
        size = len(lines) // self.pieces
        for n in range(self.pieces):
            (directory / f"{n:06}_0").write_bytes(b"".join(lines[n * size : (n + 1) * size]))


@dataclass(frozen=True)
class Packed(Table):
    """Compressed by hivefeed itself, in a way that neither peer writes or reads."""

    codec: str = ""

    def _generate(self, directory):
        plain = Table(self.name, self.columns, self.rows)
        script = (
            f"{plain.ddl} SET hive.exec.compress.output=true; "
            "SET mapreduce.output.fileoutputformat.compress.codec="
            f"org.apache.hadoop.io.compress.{self.codec}; "
            f"INSERT OVERWRITE LOCAL DIRECTORY '{directory}' SELECT * FROM {self.name}"
        )
        state = {"XDG_STATE_HOME": str(directory.with_name("packing"))}
        subprocess.run([PROGRAM, "sql", "-S", "-e", script], env=state, check=True)


@dataclass(frozen=True)
class Matched(Table):
    """A table of strings, read with a regular expression."""

    @property
    def pattern(self):
        return "\x01".join(["([^\x01]*)"] * len(self.columns))

    @property
    def ddl(self):
        stored = serde("RegexSerDe", f"'input.regex' = '{self.pattern}'")
        return super().ddl.replace("LOCATION", f"{stored} LOCATION")

    @property
    def duckdb_view(self):
        names = [name for name, _, _ in self.columns]
        lines = f"read_csv('{self.directory}/*', columns={{'line': 'varchar'}}, auto_detect=false)"
        fields = f"unnest(regexp_extract(line, '{self.pattern}', {names}))"
        return f"CREATE VIEW {self.name} AS SELECT {fields} FROM {lines};\n"


def sentence(salt, *words, length):
    return " || ' ' || ".join(pick(salt + n, *words) for n in range(length))


def narrow_column(n):
    kind, value = [("int", draw(n, 1000)), ("string", pick(n, "yes", "no", "maybe", None))][n % 2]
    return f"c{n}", kind, value


def texts(*words, length):
    notes = ((f"note{n}", "string", sentence(100 * n, *words, length=length)) for n in range(3))
    return (("id", "bigint", "i"), *notes)


def serde(name, properties):
    return (
        f"ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.{name}' "
        f"WITH SERDEPROPERTIES ({properties})"
    )


QUOTED = texts("one, two", 'a "b"', "line\nbreak", "plain", "words", "more", length=4)
JAPANESE = texts("東京都", "ありがとう", "配送済み", "Größe", "привет", "😀", length=30)
LATIN = texts("Größe", "café", "señor", "plain", "words", length=8)
KANJI = texts("東京都", "ありがとう", "配送済み", "plain", length=8)
STRINGS = tuple((name, "string", value) for name, _, value in ORDER_COLUMNS[:-1])
MEASURES = tuple(
    (f"m{n}", "double", f"({draw(n, 10**9)} - 5e8) * 1e{n - 12}") for n in range(0, 24, 4)
)
DAYS = tuple(
    (f"d{n}", "string", f"strftime(date '2020-01-01' + {draw(n, 2000)}::int, '%d/%m/%Y')")
    for n in range(4)
)
NO_QUOTES = "quote='', escape='', nullstr='\\N'"

TABLES = {
    "Reading CSV": Table("t", ORDER_COLUMNS, ROWS, "csv"),
    "Reading CSV, heavily quoted": Table("t", QUOTED, ROWS, "csv"),
    "Reading JSON, every key": Table("t", ORDER_COLUMNS, ROWS, "json"),
    "Reading 500 columns": Table("t", tuple(map(narrow_column, range(500))), 80_000),
    "Reading long non-ASCII text": Table("t", JAPANESE, 150_000),
    "Reading doubles with exponents": Table("t", MEASURES, ROWS),
    "Reading 16 gzip files": Table("t", ORDER_COLUMNS, ROWS, files=16, extension=".gz"),
    "Reading one gzip file": Table("t", ORDER_COLUMNS, ROWS, extension=".gz"),
    "Reading 16 zstd files": Table("t", ORDER_COLUMNS, ROWS, files=16, extension=".zst"),
    "Reading 50,000 small files": Scattered("t", ORDER_COLUMNS, 500_000, pieces=50_000),
    # Polars reads none of the rest.
    "Reading escaped text": Rewritten(
        "t",
        texts("a\\\\b", "C:\\\\dir", "plain", "words", "more", "text", length=4),
        ROWS,
        stored="ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\001' ESCAPED BY '\\\\'",
        duckdb_options="delim=e'\\x01', quote='\"', escape='\\', strict_mode=false",
    ),
    "Reading a delimiter of two bytes": Rewritten(
        "t",
        ORDER_COLUMNS,
        ROWS,
        edits=((b"\x01", b"||"),),
        stored=serde("MultiDelimitSerDe", "'field.delim' = '||'"),
        duckdb_options=f"delim='||', {NO_QUOTES}",
    ),
    "Reading CRLF": Rewritten(
        "t",
        ORDER_COLUMNS,
        ROWS,
        edits=((b"\n", b"\r\n"),),
        duckdb_options=f"delim=e'\\x01', {NO_QUOTES}",
    ),
    "Reading with OpenCSVSerde": Rewritten(
        "t",
        STRINGS,
        ROWS,
        edits=((rb"[^\x01\n]+", rb'"\g<0>"'), (b"\x01", b",")),
        stored="ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'",
        duckdb_options="quote='\"', escape='\\'",
    ),
    "Reading with RegexSerDe": Matched("t", STRINGS, ROWS),
    "Reading dates with a pattern": Rewritten(
        "t",
        DAYS,
        ROWS,
        read_as="date",
        stored=serde("lazy.LazySimpleSerDe", "'timestamp.formats' = 'dd/MM/yyyy'"),
        duckdb_options=f"delim=e'\\x01', dateformat='%d/%m/%Y', {NO_QUOTES}",
    ),
    "Reading Latin-1": Rewritten(
        "t",
        LATIN,
        ROWS,
        encoding="latin-1",
        stored=serde("lazy.LazySimpleSerDe", "'serialization.encoding' = 'ISO-8859-1'"),
        duckdb_options=f"delim=e'\\x01', encoding='latin-1', {NO_QUOTES}",
    ),
}


# Neither peer reads these.
UNRIVALLED = {
    **{
        f"Reading {codec}": Packed("t", ORDER_COLUMNS, ROWS, codec=f"{codec}Codec")
        for codec in ("Default", "Snappy", "Lz4")
    },
    "Reading BZip2, a tenth of the rows": Packed(
        "t", ORDER_COLUMNS, ROWS // 10, codec="BZip2Codec"
    ),
    "Reading Shift_JIS": Rewritten(
        "t",
        KANJI,
        ROWS,
        encoding="shift_jis",
        stored=serde("lazy.LazySimpleSerDe", "'serialization.encoding' = 'Shift_JIS'"),
    ),
}


def run(bench):
    for name, table in TABLES.items():
        polars = None if isinstance(table, Rewritten | Matched) else lambda pl, frame: frame
        Race(name, [table], "SELECT * FROM t", output=CSV, polars=polars).run(bench)
    for name, table in UNRIVALLED.items():
        Race(name, [table], "SELECT * FROM t", output=CSV).run(bench, alone=True)
