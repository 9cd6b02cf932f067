"""One query in hivefeed, DuckDB and Polars: timed, and checked to give the same rows."""

import os
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from harness import duckdb_connection, in_child, measure_call, measure_command


@dataclass(frozen=True)
class Output:
    """One output format, as each of the three is told to write it."""

    job: dict
    duckdb: str
    polars: dict
    reader: str
    file: str = "feed.txt"


PIPES = Output(
    {"format": "hive", "delimiter": "|"},
    "FORMAT csv, HEADER false, DELIMITER '|', QUOTE '', NULLSTR '\\N'",
    {"separator": "|", "quote_style": "never", "null_value": "\\N"},
    "delim='|', quote='', escape='', nullstr='\\N'",
)
CSV = Output({"format": "csv"}, "FORMAT csv, HEADER false", {}, "quote='\"', escape='\"'")
QUOTED_CSV = Output(
    {"format": "csv", "quoting": "all"},
    "FORMAT csv, HEADER false, FORCE_QUOTE *",
    {"quote_style": "always"},
    CSV.reader,
)
JSON_LINES = Output({"format": "jsonl"}, "FORMAT json", {}, "", "feed.json")


def compressed(output, codec, extension):
    polars = output.polars | {"compression": codec}
    return Output(output.job, output.duckdb, polars, output.reader, output.file + extension)


@dataclass
class Race:
    name: str
    tables: list
    query: str
    target: float = 2
    output: Output = PIPES
    duckdb: str = ""  # If its SQL differs.
    polars: object = None  # (polars, one LazyFrame a table) -> LazyFrame; None if it cannot.
    ordered: bool = False  # The rows must also come in the same order.
    job: dict = field(default_factory=dict)
    duckdb_memory: str = ""

    @property
    def script(self):
        return "".join(table.ddl for table in self.tables) + self.query

    def _connect(self):
        connection = duckdb_connection()
        connection.sql("".join(table.duckdb_view for table in self.tables))
        return connection

    def _copy(self, path):
        return f"COPY ({self.duckdb or self.query}) TO '{path}' ({self.output.duckdb})"

    def _duckdb(self, path):
        connection, copy = self._connect(), self._copy(path)
        if self.duckdb_memory:
            spills = Path(os.environ.get("TMPDIR", "/var/tmp")) / "hivefeed-bench-duckdb"
            connection.sql(f"SET memory_limit = '{self.duckdb_memory}'")
            connection.sql(f"SET temp_directory = '{spills}'")
        return lambda: connection.sql(copy)

    def duckdb_command(self, bench):
        """As cron would start it, which matters only for a small feed."""
        program = files("duckdb_cli") / "duckdb"
        program.chmod(0o755)
        views = "".join(table.duckdb_view for table in self.tables)

        def once():
            copy = self._copy(bench.fresh("peer") / self.output.file)
            return measure_command([program, "-bail", "-c", views + copy])

        return bench.best(once)

    def _polars(self, path):
        import polars as pl

        def write():
            frame = self.polars(pl, *(table.polars() for table in self.tables))
            if self.output is JSON_LINES:
                frame.sink_ndjson(path)
            else:
                frame.sink_csv(path, **{"include_header": False} | self.output.polars)

        return write

    def _digest(self, path):
        """Of the typed rows, since each program has its own way to print a double or a time."""
        connection = self._connect()
        result = connection.sql(self.duckdb or self.query)
        names = result.columns if self.output is JSON_LINES else range(len(result.columns))
        types = {str(name): str(kind) for name, kind in zip(names, result.types, strict=True)}
        if self.output is JSON_LINES:
            rows = f"read_json('{path}', columns={types})"
        else:
            rows = f"read_csv('{path}', columns={types}, auto_detect=false, {self.output.reader})"
        if self.ordered:
            rows = f"(SELECT row_number() OVER (), * FROM {rows})"
        return connection.sql(f"SELECT count(*), sum(hash(t)) FROM {rows} t").fetchall()[0]

    def _hivefeed(self, bench):
        """Leaves its rows in the folder "feed"."""
        return bench.job(self.script, self.output.job | {"file": self.output.file}, **self.job)

    def run(self, bench, alone=False):
        if not bench.wants(self.name):
            return None
        ours = self._hivefeed(bench)
        feed = bench.directory / "feed" / self.output.file
        peers, sizes, rivalled = {}, {}, bench.peers and not alone
        runners = {"DuckDB": self._duckdb} | ({"Polars": self._polars} if self.polars else {})
        digest = in_child(lambda: self._digest(feed)) if rivalled else None
        for peer, runner in runners.items() if rivalled else ():
            path = bench.directory / "peer" / self.output.file

            def once(runner=runner, path=path):
                bench.fresh("peer")
                return measure_call(lambda: runner(path))

            peers[peer] = bench.best(once)
            sizes[peer] = path.stat().st_size
            theirs = in_child(lambda path=path: self._digest(path))
            assert digest[0] and theirs == digest, f"{self.name}: {peer} gives other rows"
        note = ""
        if peers and self.output.file.endswith((".gz", ".zst")):
            fastest = min(peers, key=lambda peer: peers[peer].seconds)
            note = f"size {feed.stat().st_size / sizes[fastest] - 1:+.1%} of {fastest}'s"
        bench.report(self.name, ours, peers, self.target, note)
        bench.fresh("peer")
        bench.fresh("feed")
        return ours
