"""`engine: cluster`, through real beeline and a real HiveServer2 or Spark Thrift server."""

import json
import signal
import uuid

import pytest
from conftest import server
from hivekit import Hive
from waiting import wait_until

pytestmark = pytest.mark.server

SCALARS = (
    "id INT, s STRING, c CHAR(4), m DECIMAL(38,20), d DOUBLE, f FLOAT, y BINARY, day DATE,"
    " ts TIMESTAMP, b BOOLEAN"
)
NESTED = ", a ARRAY<STRING>, k MAP<STRING,DECIMAL(4,2)>, r STRUCT<x:INT,y:ARRAY<DATE>>"
STRINGS = ["", None, "\\N", "a\x01b\x02c", "line\nbreak\r\n", "tab\t,\"'\\", " é😀 ", "NULL", "\\n"]
ROWS = [
    {
        "id": n,
        "s": text,
        "c": "ab",
        "m": "-123456789012345678.00000000000000000001",
        "d": [1e20, 0.1, -2.5e-7][n % 3],
        "f": 0.1,
        "y": "AAEC/wo=",
        "day": "1999-12-31",
        "ts": "2024-03-10 02:30:00.123456",
        "b": n % 2 == 0,
        "a": [[], [""], [None], None, [text, "x"]][n % 5],
        "k": {"a\x02": 1.5},
        "r": {"x": None, "y": ["2024-01-01"]},
    }
    for n, text in enumerate(STRINGS)
] + [{"id": 99}]
JSON_TABLE = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.JsonSerDe'"


class Cluster:
    def __init__(self, settings, hivefeed):
        self.settings, self.hivefeed = settings, hivefeed
        self.staging = hivefeed.directory / "staging"
        self.configure(json.loads(settings["CLUSTER_COMMAND"]))

    def configure(self, command):
        settings = {"cluster": {"command": command, "staging": "staging"}}
        path = self.hivefeed.write("settings.yaml", json.dumps(settings))
        self.hivefeed.env["HIVEFEED_CONFIG"] = str(path)

    def job(self, query, name="feed", output=None, **keys):
        feed = {"directory": name, "format": "csv", "header": True} | (output or {})
        job = {"engine": "cluster", "query": query, "output": feed} | keys
        return self.hivefeed.write(f"{name}.yaml", json.dumps(job, ensure_ascii=False))

    def export(self, query, name="feed", *arguments, **keys):
        self.hivefeed("run", self.job(query, name, **keys), *arguments)
        assert not list(self.staging.glob("*"))
        return b"".join(self.hivefeed.files(name).values()).decode()


@pytest.fixture
def cluster(start_server, hivefeed):
    return Cluster(start_server("cluster"), hivefeed)


@pytest.fixture
def hive(cluster):
    with Hive(cluster.settings["HIVE_SOCKET"]) as session:
        yield session


def awkward_table(hivefeed, name):
    path = hivefeed.write("awkward/rows", "".join(json.dumps(row) + "\n" for row in ROWS))
    return (
        f"CREATE EXTERNAL TABLE {name} ({SCALARS}{NESTED}) {JSON_TABLE} LOCATION '{path.parent}';"
    )


@pytest.mark.parametrize(
    ("stored_as", "columns"),
    [
        ("ORC", "id, s, c, m, d, f, y, day, ts, b"),
        ("ORC", "*"),
        ("PARQUET", "id, s, c, m, d, f, y, day, ts, b, k, r"),
    ],
)
def test_a_copy_on_the_cluster_gives_the_bytes_of_the_local_text_table(
    cluster, hive, hivefeed, stored_as, columns
):
    name = "t" + uuid.uuid4().hex
    ddl = awkward_table(hivefeed, name)
    hive.run_script(
        f"{ddl} CREATE EXTERNAL TABLE {name}_copy STORED AS {stored_as} AS SELECT {columns} FROM {name}"
    )
    local = cluster.export(
        f"{ddl} SELECT {columns} FROM {name} ORDER BY id DESC", "local", engine="local"
    )
    assert cluster.export(f"SELECT * FROM {name}_copy ORDER BY id DESC") == local
    assert '"line\nbreak\r\n"' in local and local.count("\n99,") == 1


def test_parameters_and_the_slot_arrive_as_literals_that_change_nothing_else(cluster):
    text = "it's \\ \"; DROP TABLE t; --\n!sh false\t${env:HOME} é"
    feed = cluster.export(
        "-- it's a comment; with a quote\nSET hive.map.aggr=false;\n"
        "WITH one AS (SELECT 1 AS n)\nSELECT param.text AS p, '<${text}>' AS v, n + param.n AS n,"
        " run.date AS d, current_date AS today, NULL AS nothing, reflect('java.lang.Math', 'abs', -2) AS udf"
        " FROM one LIMIT 5",
        "feed",
        *("--param", f"text={text}", "--slot", "2024-05-06 23:30"),
        params={"text": {"type": "string"}, "n": {"type": "int", "default": -3}},
        timezone="America/New_York",
        output={"format": "jsonl", "header": False},
    )
    day = "2024-05-06"
    assert json.loads(feed) == {
        "p": text,
        "v": f"<{text}>",
        "n": -2,
        "d": day,
        "today": day,
        "nothing": None,
        "udf": "2",
    }


def test_a_scripts_own_directory_and_row_format_are_the_feeds(cluster, hivefeed):
    script = "INSERT OVERWRITE LOCAL DIRECTORY 'out' ROW FORMAT DELIMITED FIELDS TERMINATED BY ';' SELECT 1, 'a'"
    hivefeed("run", hivefeed.write("job.yaml", json.dumps({"engine": "cluster", "query": script})))
    assert hivefeed.files("out") == {"000000_0": b"1;a\n"}


def test_a_first_value_that_starts_like_a_byte_order_mark_is_kept(cluster):
    assert cluster.export("SELECT '\\uFEFFx' AS s") == "s\n\ufeffx\n"


def test_no_rows_give_just_the_header(cluster):
    assert cluster.export("SELECT n FROM (SELECT explode(array(1)) AS n) t WHERE n > 1") == "n\n"


def test_the_servers_error_comes_without_its_stack_and_the_old_feed_stands(cluster, hivefeed):
    before = cluster.export("SELECT 1 AS n")
    mistake = hivefeed("check", cluster.job("SELECT * FROM no_such_table"), status=2).err
    assert "the cluster said: SemanticException" in mistake and "no_such_table" in mistake
    failing = (
        "SET hive.execution.engine=tez;"
        "SELECT n, assert_true(n < 3) IS NULL AS ok FROM (SELECT explode(array(1, 2, 3)) AS n) t"
    )
    failure = hivefeed("run", cluster.job(failing), status=1).err
    assert "ASSERT_TRUE(): assertion failed" in failure and "\tat " not in failure
    assert hivefeed.files("feed") == {"000000_0": before.encode()}
    assert not list(cluster.staging.glob("*"))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_ending_the_run_cancels_the_query_on_the_server(cluster, hivefeed, ending):
    """Left alone, the query would take five minutes."""
    rows, begun = hivefeed.write("rows/data", "1\n" * 300), hivefeed.directory / "begun"
    query = (
        f"CREATE TEMPORARY EXTERNAL TABLE t (n INT) LOCATION '{rows.parent}';"
        f"SELECT TRANSFORM(reflect('java.lang.Thread', 'sleep', n * 1000L)) USING 'tee {begun}' AS (n) FROM t"
    )
    with hivefeed.spawn("run", cluster.job(query)) as process:
        try:
            wait_until(lambda: begun.exists() or process.poll() is not None)
            assert server("queries", "cluster") == {"RUNNING_QUERIES": "1"}
        finally:
            process.send_signal(ending)
    wait_until(lambda: server("queries", "cluster") == {"RUNNING_QUERIES": "0"})
    assert process.returncode != 0 and not hivefeed.files("feed")


def test_a_folder_left_by_a_crash_is_removed_by_the_next_run(cluster, hivefeed):
    for step in range(8, 50, 2):
        hivefeed(
            "run",
            cluster.job("SELECT 1 AS n"),
            env={"HIVEFEED_FAULT": f"kill:{step}"},
            status=-9,
        )
        if list(cluster.staging.glob("*")):
            break
    assert cluster.export("SELECT 2 AS n") == "n\n2\n"


@pytest.mark.parametrize(
    ("query", "keys", "message"),
    [
        ("SELECT 1", {"incremental": "t"}, "a cluster job cannot be incremental"),
        ("INSERT INTO t SELECT 1", {}, "must end in SELECT or in one INSERT OVERWRITE DIRECTORY"),
        ("!sh true;\nSELECT 1", {}, "cannot hold beeline's own commands"),
    ],
)
def test_check_refuses_what_a_cluster_job_cannot_do(cluster, hivefeed, query, keys, message):
    assert message in hivefeed("check", cluster.job(query, **keys), status=2).err


def test_a_password_on_the_command_line_is_refused_unseen(cluster, hivefeed):
    cluster.configure(["beeline", "-p", "s3cr3t"])
    message = hivefeed("check", cluster.job("SELECT 1"), status=2).err
    assert "holds a password" in message and "s3cr3t" not in message


def test_check_and_a_dry_run_change_nothing_on_the_cluster(cluster, hive, hivefeed):
    name = "t" + uuid.uuid4().hex
    job = cluster.job(
        f"CREATE EXTERNAL TABLE {name} (n INT); SELECT * FROM {name}",
        output={"columns": {"n": {"name": "N"}}},
    )
    hivefeed("check", job)
    assert "a dry run cannot try this script" in hivefeed("run", job, "--dry-run", status=2).err
    assert hive.execute(f"SHOW TABLES LIKE '{name}'").rows == []


@pytest.mark.soak
def test_spark_gives_the_bytes_of_the_local_table_and_takes_literals(start_server, hivefeed):
    spark = Cluster(start_server("spark"), hivefeed)
    ddl = awkward_table(hivefeed, "t")
    query = "SELECT *, param.text AS p, run.date AS today, NULL AS nothing FROM t ORDER BY id DESC"
    keys = {"params": {"text": {"type": "string", "default": "it's \\ ; ${env:HOME}\né"}}}
    slot = ("--slot", "2024-05-06")
    local = spark.export(ddl + query, "local", *slot, engine="local", **keys)
    folder = hivefeed.directory / "awkward"
    columns = (SCALARS + NESTED).replace("CHAR(4)", "STRING")
    view = f"CREATE TEMPORARY VIEW t ({columns}) USING json OPTIONS (path '{folder}');"
    assert spark.export(view + query, "feed", *slot, **keys) == local.replace(",ab  ,", ",ab,")
    assert spark.export("SELECT id FROM range(0)", "empty") == "id\n"
    mistake = hivefeed("check", spark.job("SELECT * FROM no_such_table"), status=2).err
    assert "no_such_table" in mistake and "\tat " not in mistake
