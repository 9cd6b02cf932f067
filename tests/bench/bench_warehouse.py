"""HDFS beside `hadoop fs -cat`, PostgreSQL beside psql, and a metastore of 50,000 partitions."""

import filecmp
import subprocess
import sys
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from harness import ROOT, measure_command, server
from race import CSV, PIPES
from tables import ORDERS

sys.path.insert(0, str(ROOT / "tests" / "servers"))


def to_file(bench, command):
    with open(bench.fresh("peer") / "copy", "wb") as copy:
        return measure_command(command, stdout=copy)


def machine_busy_seconds():
    user, nice, system, _, _, *interrupts = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + sum(interrupts)) / 100


def served_job(bench, script, output):
    """The job's measure, and a note of what the rest of the machine did meanwhile."""
    before = machine_busy_seconds()
    ours = bench.job(script, output)
    busy = (machine_busy_seconds() - before) / bench.rounds
    return ours, f"the server used {busy - ours.cpu_seconds:.1f} s of CPU"


def hdfs(bench):
    settings = server("start", "hdfs")
    orders, folder = replace(ORDERS, files=3), "/tmp/bench-orders"
    subprocess.check_call([settings["HADOOP_FS"], "-put", "-f", orders.directory, folder])
    bench.env["HADOOP_CONF_DIR"] = settings["HADOOP_CONF_DIR"]
    script = orders.ddl.replace(str(orders.directory), folder) + "SELECT * FROM orders"
    for _ in range(2):  # The first warms the DataNodes' compiler.
        ours, note = served_job(bench, script, PIPES.job)
    del bench.env["HADOOP_CONF_DIR"]
    cat = bench.best(lambda: to_file(bench, [settings["HADOOP_FS"], "-cat", f"{folder}/*"]))
    copied = (bench.directory / "peer" / "copy").read_bytes().replace(b"\x01", b"|")
    assert copied == (bench.directory / "feed" / "000000_0").read_bytes()
    bench.report("HDFS to pipe-delimited", ours, {"hadoop fs -cat": cat}, 2, note)
    server("stop", "hdfs")


def postgres(bench):
    url = server("start", "postgres")["POSTGRES_URL"]
    psql = ["psql", url, "-q", "-v", "ON_ERROR_STOP=1", "-c"]
    columns = ", ".join(
        f"{name} {kind.replace('string', 'text')}" for name, kind, _ in ORDERS.columns
    )
    subprocess.check_call([*psql, f"DROP TABLE IF EXISTS orders; CREATE TABLE orders ({columns})"])
    load = f"\\copy orders FROM '{ORDERS.directory}/000000_0' (DELIMITER E'\\x01')"
    subprocess.check_call([*psql, load, "-c", "VACUUM (FREEZE, ANALYZE) orders"])
    script = (
        "CREATE EXTERNAL TABLE orders STORED BY 'org.apache.hive.storage.jdbc.JdbcStorageHandler' "
        f"TBLPROPERTIES ('hive.sql.jdbc.url'='{url}', 'hive.sql.table'='orders'); SELECT * FROM orders"
    )
    ours, note = served_job(bench, script, CSV.job)
    # The cast makes psql spell booleans as Hive does, so that the files can be compared.
    listed = ", ".join(name + "::text" * (kind == "boolean") for name, kind, _ in ORDERS.columns)
    copy = f"\\copy (SELECT {listed} FROM orders) TO STDOUT (FORMAT csv)"
    to_file(bench, [*psql, "SET synchronize_seqscans = off", "-c", copy])
    assert filecmp.cmp(
        bench.directory / "peer" / "copy", bench.directory / "feed" / "000000_0", False
    )
    theirs = bench.best(lambda: to_file(bench, [*psql, "\\copy orders TO STDOUT (FORMAT csv)"]))
    bench.report("PostgreSQL to CSV", ours, {"psql \\copy": theirs}, 2, note)


def metastore(bench):
    from hivekit import Hive

    settings = server("start", "metastore")
    folder = bench.fresh("days")
    with Hive(settings["HIVE_SOCKET"]) as hive:
        hive.execute("DROP TABLE IF EXISTS days")
        hive.execute(
            f"CREATE EXTERNAL TABLE days (n INT) PARTITIONED BY (dt STRING, shop INT) LOCATION '{folder}'"
        )
        days = (date(2020, 1, 1) + timedelta(n) for n in range(2000))
        hive.add_partitions(
            "days", (f"(dt='{day}', shop={shop})" for day in days for shop in range(25))
        )
    subprocess.check_call(["psql", settings["METASTORE_URL"], "-qc", "ANALYZE"])
    bench.env["HIVE_CONF_DIR"] = settings["HIVE_CONF_DIR"]
    query = "SELECT * FROM days WHERE dt = date_sub('2024-01-02', 1)"
    planned = bench.best(lambda: bench.hivefeed("sql", "-e", query))
    del bench.env["HIVE_CONF_DIR"]
    bench.figure("One day of 50,000 partitions", planned.seconds * 1000, "ms", 200)
    server("stop", "metastore")


def run(bench):
    for case in (hdfs, postgres, metastore):
        if bench.wants(case.__name__):
            case(bench)
