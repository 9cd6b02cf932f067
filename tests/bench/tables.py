"""Generated tables, and how hivefeed, DuckDB and Polars each read one."""

import hashlib
import os
import re
from dataclasses import dataclass

from harness import SCRATCH, duckdb_connection, in_child

DUCKDB_TYPES = {
    "string": "varchar",
    "array<string>": "varchar[]",
    "map<string,int>": "map(varchar, int)",
    "struct<city:string,zip:int>": "struct(city varchar, zip int)",
}


def draw(salt, count):
    """DuckDB's SQL for a repeatable number below `count`, from the row number i."""
    return f"(hash(i * 1009 + {salt}) % {count})::bigint"


def pick(salt, *choices):
    listed = ", ".join("NULL" if choice is None else quote(choice) for choice in choices)
    return f"[{listed}][1 + {draw(salt, len(choices))}]"


def quote(text):
    return "'" + text.replace("'", "''") + "'"


def polars_type(kind):
    import polars as pl

    if decimal := re.fullmatch(r"decimal\((\d+),(\d+)\)", kind):
        return pl.Decimal(*map(int, decimal.groups()))
    return {
        "boolean": pl.Boolean,
        "int": pl.Int32,
        "bigint": pl.Int64,
        "double": pl.Float64,
        "string": pl.String,
        "date": pl.Date,
        "timestamp": pl.Datetime("us"),
    }[kind]


@dataclass(frozen=True)
class Table:
    """`columns` are (name, Hive type, DuckDB expression over the row number i)."""

    name: str
    columns: tuple
    rows: int
    format: str = "text"  # Ctrl-A text, csv or json
    files: int = 1
    extension: str = ""  # .gz or .zst compresses

    @property
    def directory(self):
        """Generated on first use, and shared between runs until `make bench` ends."""
        path = SCRATCH / f"{self.name}-{hashlib.sha256(repr(self).encode()).hexdigest()[:8]}"
        if not path.exists():
            draft = path.with_suffix(f".{os.getpid()}")
            draft.mkdir(parents=True)
            in_child(lambda: self._generate(draft))
            draft.rename(path)
        return path

    def _generate(self, directory):
        options = {
            "text": "FORMAT csv, HEADER false, DELIMITER e'\\x01', QUOTE '', NULLSTR '\\N'",
            "csv": "FORMAT csv, HEADER false",
            "json": "FORMAT json",
        }[self.format]
        select = ", ".join(
            f"({value})::{DUCKDB_TYPES.get(kind, kind)} AS {name}"
            for name, kind, value in self.columns
        )
        connection = duckdb_connection()
        for part in range(self.files):
            first, end = (self.rows * n // self.files for n in (part, part + 1))
            connection.sql(
                f"COPY (SELECT {select} FROM range({first}, {end}) t(i)) "
                f"TO '{directory}/{part:06}_0{self.extension}' ({options})"
            )

    @property
    def megabytes(self):
        return sum(path.stat().st_size for path in self.directory.iterdir()) / 1e6

    @property
    def _declared(self):
        return [(name, kind) for name, kind, _ in self.columns]

    @property
    def ddl(self):
        columns = ", ".join(f"{name} {kind}" for name, kind in self._declared)
        stored = {
            "text": "",
            "csv": "USING csv",
            "json": "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.JsonSerDe'",
        }[self.format]
        return f"CREATE TABLE {self.name} ({columns}) {stored} LOCATION '{self.directory}';\n"

    @property
    def duckdb_view(self):
        types = {name: DUCKDB_TYPES.get(kind, kind) for name, kind in self._declared}
        files = f"'{self.directory}/*', columns={types}, auto_detect=false"
        reader = {
            "text": f"read_csv({files}, delim=e'\\x01', quote='', escape='', nullstr='\\N')",
            "csv": f"read_csv({files}, quote='\"', escape='\"')",
            "json": f"read_json({files}, format='newline_delimited')",
        }[self.format]
        return f"CREATE VIEW {self.name} AS SELECT * FROM {reader};\n"

    def polars(self):
        import polars as pl

        schema = {name: polars_type(kind) for name, kind, _ in self.columns}
        files = sorted(self.directory.iterdir())
        if self.format == "json":
            # Polars cannot read a JSON number as a decimal.
            floats = {name: pl.Float64 for name, kind in schema.items() if kind.is_decimal()}
            return pl.scan_ndjson(files, schema=schema | floats)
        text = {"separator": "\x01", "quote_char": None, "null_values": "\\N"}
        options = text if self.format == "text" else {}
        return pl.scan_csv(files, schema=schema, has_header=False, **options)


NOTES = ("leave at the door", "gift wrap", "call first, then ring", 'fits a 15" shelf')

ORDER_COLUMNS = (
    ("order_id", "bigint", "1000000000 + i"),
    ("customer_id", "int", draw(1, 1_000_000)),
    ("sku", "string", f"'SKU-' || lpad({draw(2, 200_000)}::varchar, 6, '0')"),
    (
        "email",
        "string",
        f"'user' || {draw(3, 1_000_000)} || " + pick(4, "@example.com", "@mail.example.org"),
    ),
    ("country", "string", pick(5, "US", "GB", "DE", "FR", "JP", "BR", "IN", "CA", "AU", "ES")),
    ("status", "string", pick(6, "shipped", "shipped", "pending", "cancelled", "returned")),
    ("qty", "int", f"1 + {draw(7, 20)}"),
    ("price", "decimal(10,2)", f"{draw(8, 100_000)} / 100"),
    ("ordered_at", "timestamp", f"timestamp '2024-01-01' + to_seconds({draw(9, 366 * 86400)})"),
    ("gift", "boolean", f"{draw(10, 10)} = 0"),
    ("note", "string", pick(11, *NOTES, *NOTES[:2], *NOTES[:2], None, None, None, None)),
)

ORDERS = Table("orders", ORDER_COLUMNS, 3_000_000)
