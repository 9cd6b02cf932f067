"""Each output format, codec and encoding, nested types, and each command that makes a feed."""

import json
from dataclasses import dataclass, replace

from bench_daemon import Daemon
from bench_reading import KANJI, LATIN, ROWS
from harness import Measure
from race import CSV, JSON_LINES, PIPES, QUOTED_CSV, Output, Race, compressed
from tables import ORDER_COLUMNS, Table, draw, pick

ORDERS = Table("t", ORDER_COLUMNS, ROWS)
EVERYTHING = "SELECT * FROM t"
WORDS = ("new", "priority", "fragile", "gift", "bulk")
CITIES = ("Paris", "Leeds", "Osaka")

NESTED = Table(
    "t",
    (
        ("id", "bigint", "i"),
        ("tags", "array<string>", f"[{', '.join(pick(n, *WORDS) for n in range(4))}]"),
        ("counts", "map<string,int>", f"map {{'seen': {draw(5, 1000)}, 'sold': {draw(6, 50)}}}"),
        (
            "address",
            "struct<city:string,zip:int>",
            f"{{'city': {pick(7, *CITIES)}, 'zip': {draw(8, 100_000)}}}",
        ),
    ),
    ROWS,
    "json",
)

TABS = Output(
    {},
    PIPES.duckdb.replace("'|'", "e'\\t'").replace("\\N", "NULL"),
    PIPES.polars | {"separator": "\t", "null_value": "NULL"},
    PIPES.reader.replace("'|'", "e'\\t'").replace("\\N", "NULL"),
)
EXCEL = Output(
    {"format": "excel", "header": True},
    "FORMAT csv, HEADER true, NEW_LINE e'\\r\\n'",
    {"include_header": True, "include_bom": True, "line_terminator": "\r\n"},
    f"{CSV.reader}, header=true",
)
OPENCSV = replace(QUOTED_CSV, job={"format": "opencsv"})

WIDTHS = {name: 32 if name in ("email", "note") else 20 for name, _, _ in ORDER_COLUMNS}
FIXED = replace(
    PIPES,
    job={
        "format": "fixed",
        "columns": {name: {"width": width, "align": "left"} for name, width in WIDTHS.items()},
    },
)
PADDED = " || ".join(f"rpad(coalesce({name}::varchar, ''), {n}, ' ')" for name, n in WIDTHS.items())


@dataclass
class ThroughSql(Race):
    def _hivefeed(self, bench):
        def once():
            with open(bench.fresh("feed") / self.output.file, "wb") as rows:
                return bench.hivefeed("sql", "-e", self.script, stdout=rows)

        return bench.best(once)


@dataclass
class ThroughTrigger(Race):
    def _hivefeed(self, bench):
        site = bench.fresh("site")
        (site / "jobs").mkdir()
        (site / "hivefeed.yaml").write_text("{jobs: jobs, state: state}")
        output = self.output.job | {"directory": str(bench.fresh("feed")), "file": self.output.file}
        for n in range(bench.rounds):
            (site / f"jobs/feed{n}.yaml").write_text(
                json.dumps({"query": self.script, "output": output})
            )
        jobs = iter(range(bench.rounds))

        def once():
            bench.fresh("feed")
            name = f"feed{next(jobs)}"
            return bench.hivefeed("trigger", name, "--wait", "--config", daemon.settings)

        with Daemon(site) as daemon:
            # The work is the daemon's child's, so the client's CPU time and memory say nothing.
            return Measure(bench.best(once).seconds, float("nan"), float("nan"))


def copy(name, output, table=ORDERS, kind=Race):
    return kind(name, [table], EVERYTHING, output=output, polars=lambda pl, frame: frame)


RACES = [
    copy("Writing jsonl", JSON_LINES),
    copy("Writing excel", EXCEL),
    copy("Writing opencsv", OPENCSV),
    Race("Writing fixed", [ORDERS], EVERYTHING, output=FIXED, duckdb=f"SELECT {PADDED} FROM t"),
    copy("Writing zstd", compressed(PIPES, "zstd", ".zst")),
    Race("Nested types, JSON to jsonl", [NESTED], EVERYTHING, output=JSON_LINES),
    Race(
        "Nested types, JSON to Hive text",
        [NESTED],
        EVERYTHING,
        duckdb="SELECT id, array_to_string(tags, chr(2)), "
        "array_to_string([e.key || chr(3) || e.value FOR e IN map_entries(counts)], chr(2)), "
        "address.city || chr(2) || address.zip FROM t",
    ),
    Race(
        "Nested types, taken apart",
        [NESTED],
        "SELECT id, tags[1], size(tags), counts['sold'], address.city FROM t",
        duckdb="SELECT id, tags[2], len(tags), counts['sold'], address.city FROM t",
    ),
]

# Neither peer writes these.
UNRIVALLED = [
    *(
        copy(f"Writing {codec}", replace(PIPES, job=PIPES.job | {"compression": codec}))
        for codec in ("zip", "deflate", "snappy", "lz4")
    ),
    *(
        copy(f"Writing {name}", replace(PIPES, job=PIPES.job | {"encoding": name}), table)
        for name, table in (
            ("IBM037", ORDERS),
            ("UTF-16LE", ORDERS),
            ("ISO-8859-1", Table("t", LATIN, ROWS)),
            ("Shift_JIS", Table("t", KANJI, ROWS)),
        )
    ),
    Race(
        "Writing gzip with groups",
        [ORDERS],
        "SELECT *, order_id DIV 1000 AS batch FROM t",
        output=replace(
            PIPES,
            job=PIPES.job | {"groups": {"by": "batch", "trailer": "END|{count(*)}"}},
            file="feed.gz",
        ),
    ),
    copy(
        "Writing bzip2, a tenth of the rows",
        replace(PIPES, job=PIPES.job | {"compression": "bzip2"}),
        replace(ORDERS, rows=ROWS // 10),
    ),
]


INTERFACES = {"run": (PIPES, Race), "sql": (TABS, ThroughSql), "trigger": (PIPES, ThroughTrigger)}
SMALL_ROWS = 10_000


def race_interface(bench, command):
    def race_of(rows):
        output, kind = INTERFACES[command]
        return copy(f"Through `{command}`, {rows:,} rows", output, replace(ORDERS, rows=rows), kind)

    race_of(1).run(bench, alone=True)
    small = race_of(SMALL_ROWS)
    ours = small.run(bench)
    if ours and bench.peers:
        peer = {"DuckDB": small.duckdb_command(bench)}
        bench.report("  against a peer that must start too", ours, peer, 2)
    race_of(ROWS).run(bench)


def run(bench):
    for command in INTERFACES:
        race_interface(bench, command)
    for race in RACES:
        race.run(bench)
    for race in UNRIVALLED:
        race.run(bench, alone=True)
