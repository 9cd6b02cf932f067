"""Export scripts as Hive teams write them: each gives Hive's rows, on every run, or stops."""

import pytest

TABLES = """CREATE DATABASE core; CREATE DATABASE rpt; USE core;
CREATE EXTERNAL TABLE acc (id INT, name STRING, country STRING)
  ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION 'acc';
CREATE EXTERNAL TABLE txn (id BIGINT, amount DECIMAL(12,2)) PARTITIONED BY (day INT)
  ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION 'txn';
"""
DAILY = "CREATE TABLE IF NOT EXISTS d (id BIGINT) PARTITIONED BY (day INT);"
ORC = "STORED AS ORC TBLPROPERTIES ('orc.compress'='SNAPPY')"


@pytest.fixture
def bank(hivefeed):
    hivefeed.write("acc/data", "1,Ann,GB\n2,Bo,US\n3,Cy,GB\n")
    hivefeed.write("txn/day=9/data", "1|5.00\n2|-3.10\n")
    hivefeed.write("txn/day=10/data", "3|9.99\n")
    hivefeed.write("raw.txt", "C:\\new\n")
    hivefeed.write("headed.csv", "id,name\n7,Di\n")
    return hivefeed


def words(bank, script):
    return " ".join(bank.sql(TABLES + script).out.split())


SCRIPTS = {
    "a shared preamble": (
        """SET ROLE ADMIN; SET role = 5; ADD JAR hdfs:///udf/x.jar; LIST JARS;
        DROP TEMPORARY FUNCTION IF EXISTS token;
        CREATE TEMPORARY FUNCTION token AS 'com.bank.Token' USING JAR 'a.jar', FILE 'b';
        !echo Starting   extract; ALTER TABLE txn PARTITION (day=9) CONCATENATE;
        SELECT ${hiveconf:role}; !quit; SELECT 0""",
        "Starting extract 5",
    ),
    "macros": (
        """CREATE TEMPORARY MACRO pad(s STRING) lpad(s, 3, '0');
        CREATE TEMPORARY MACRO nvl2(id INT) concat(pad(id), '!');
        CREATE TEMPORARY MACRO nothing(x DOUBLE) x - x;
        SELECT nvl2(max(id) + 0.5), pad(length(country)), nothing(rand()) FROM acc
        GROUP BY country;
        DROP TEMPORARY MACRO nvl2; SELECT nvl2(1, 2, 3)""",
        "003! 002 0.0 002! 002 0.0 2",
    ),
    "all columns but some": (
        """SET hive.support.quoted.identifiers=none;
        SELECT t.`(rn|country)?+.+`, `id` FROM (SELECT *, row_number() OVER (PARTITION BY country
        ORDER BY id) rn FROM acc) t WHERE rn = 1""",
        "1 Ann 1 2 Bo 2",
    ),
    "a header as the first row": (
        """CREATE TEMPORARY TABLE o AS SELECT 'ID' id, 'NAME' name
        UNION ALL SELECT CAST(id AS STRING), name FROM acc WHERE id = 1; SELECT * FROM o""",
        "ID NAME 1 Ann",
    ),
    "a header with a sort key": (
        """DROP TABLE IF EXISTS o; CREATE TABLE o (k INT, id STRING, name STRING);
        INSERT INTO o VALUES (2, '1', 'Ann'); INSERT INTO o VALUES (1, 'id', 'name');
        SELECT id, name FROM o ORDER BY k""",
        "id name 1 Ann",
    ),
    "files loaded into temporary tables": (
        """CREATE TEMPORARY TABLE r (line STRING); LOAD DATA LOCAL INPATH 'raw.txt' INTO TABLE r;
        CREATE TEMPORARY TABLE h (id INT, name STRING)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
        LOAD DATA LOCAL INPATH 'headed.csv' INTO TABLE h; SELECT * FROM r, h""",
        "C:\\new 7 Di",
    ),
    "temporary tables declared as ORC": (
        f"""CREATE TEMPORARY TABLE s ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
        NULL DEFINED AS '' {ORC} AS SELECT 'a,b' a, '' b;
        CREATE TEMPORARY TABLE u LIKE s; INSERT INTO u SELECT * FROM s;
        SELECT a, b IS NULL FROM u""",
        "a,b false",
    ),
    "LIKE a table that has been read": (
        """SELECT count(*) FROM acc; CREATE TEMPORARY TABLE c LIKE acc;
        INSERT INTO c SELECT * FROM acc WHERE id = 2; SELECT * FROM c""",
        "3 2 Bo US",
    ),
    "LIKE, but as text": (
        f"""CREATE TABLE o (a INT) {ORC}; CREATE TABLE t LIKE o STORED AS TEXTFILE;
        INSERT OVERWRITE TABLE t VALUES (1); SELECT * FROM t""",
        "1",
    ),
    "LIKE a CSV table": (
        """CREATE TABLE c (a STRING, b STRING) USING csv OPTIONS (sep '|', path 'nowhere');
        CREATE TABLE t LIKE c LOCATION 'txn/day=10'; SELECT b FROM t""",
        "9.99",
    ),
    "a temporary table over a real one": (
        """CREATE TEMPORARY TABLE acc AS SELECT * FROM acc WHERE id = 1; SELECT count(*) FROM acc;
        DROP TABLE acc; SELECT count(*) FROM acc""",
        "1 3",
    ),
    "a view in another database": (
        """CREATE VIEW rpt.acc AS SELECT 0 id; CREATE VIEW rpt.v AS SELECT max(id) FROM acc;
        USE rpt; SELECT * FROM v""",
        "3",
    ),
    "a work table that is dropped at the end": (
        """CREATE TABLE IF NOT EXISTS w (id INT); INSERT INTO w SELECT id FROM acc;
        INSERT INTO w VALUES (4); SELECT count(*) FROM w; DROP TABLE w""",
        "4",
    ),
    "a copy that is dropped at the end": (
        """SET hive.metastore.warehouse.dir=w; CREATE TABLE c PARTITIONED BY (day) AS
        SELECT id, day FROM txn; SELECT * FROM c WHERE day = 10; DROP TABLE c""",
        "3 10",
    ),
    "a dropped partition that the rows make again": (
        f"""{DAILY} ALTER TABLE d DROP IF EXISTS PARTITION (day=9), PARTITION (day=10);
        INSERT INTO d PARTITION (day) SELECT id, day FROM txn DISTRIBUTE BY day;
        INSERT INTO d PARTITION (day) VALUES (4, 9); SELECT id FROM d ORDER BY id""",
        "1 2 3 4",
    ),
    "a dropped partition that the rows do not reach": (
        f"""{DAILY} INSERT OVERWRITE TABLE d PARTITION (day) SELECT id, day FROM txn;
        ALTER TABLE d DROP PARTITION (day >= 9);
        INSERT OVERWRITE TABLE d PARTITION (day) VALUES (7, 9); SELECT * FROM d""",
        "7 9",
    ),
    "a partition that is dropped and added": (
        f"""{DAILY} ALTER TABLE d DROP IF EXISTS PARTITION (day=1);
        ALTER TABLE d ADD PARTITION (day=1); INSERT INTO d PARTITION (day=1) SELECT 1;
        INSERT INTO d PARTITION (day=1) SELECT 2; SELECT id FROM d""",
        "1 2",
    ),
    "two dropped partitions from one multi-insert": (
        f"""{DAILY} ALTER TABLE d DROP IF EXISTS PARTITION (day=1), PARTITION (day=2);
        FROM acc INSERT INTO d PARTITION (day=1) SELECT id WHERE id = 1
        INSERT INTO d PARTITION (day=2) SELECT id WHERE id = 2; SELECT id FROM d""",
        "1 2",
    ),
    "retention by a range": (
        "ALTER TABLE txn DROP IF EXISTS PARTITION (day > 0, day < '10'); SELECT id FROM txn",
        "3",
    ),
    "a setting that is reset": (
        """SET spark.sql.session.timeZone=Asia/Tokyo; RESET spark.sql.session.timeZone;
        SELECT hour(from_unixtime(0))""",
        "0",
    ),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_gives_hives_rows_on_every_run(bank, name):
    script, expected = SCRIPTS[name]
    assert [words(bank, script) for _ in range(2)] == [expected] * 2


REFUSED = {
    "CREATE TEMPORARY FUNCTION md5 AS 'x.Y'": 'cannot replace the built-in "md5"',
    "CREATE TEMPORARY FUNCTION f AS 'x.Y'; SELECT f(1)": 'function "f" does not exist',
    "CREATE TEMPORARY MACRO sum(x INT) x": "not a scalar function",
    "CREATE TEMPORARY MACRO m(x INT) m(x); SELECT m(1)": 'function "m" does not exist',
    "CREATE TEMPORARY MACRO m() id; SELECT m() FROM acc": 'column "id" does not exist',
    "CREATE TEMPORARY MACRO m() 1; SELECT m(2)": 'macro "m" takes 0 plain arguments',
    "SET hive.support.quoted.identifiers=none; SELECT `x.*` FROM acc": "no column matches",
    "CREATE TABLE c PARTITIONED BY (id) AS SELECT * FROM acc": 'cannot partition by "id"',
    "ALTER TABLE txn DROP PARTITION (day < 'x')": '"x" is not a valid int',
    "CREATE TEMPORARY TABLE r AS SELECT 'a' a; LOAD DATA LOCAL INPATH 'raw.txt' INTO TABLE r": (
        "cannot hold other files"
    ),
    f"CREATE TEMPORARY TABLE r (a INT) {ORC}; LOAD DATA LOCAL INPATH 'raw.txt' INTO TABLE r": (
        "is stored as ORC"
    ),
    "CREATE TABLE c (a INT); ALTER TABLE c RENAME TO backup; CREATE TABLE c (a INT)": (
        'holds the files of table "core.backup"'
    ),
}


@pytest.mark.parametrize("script", REFUSED)
def test_what_could_give_other_rows_than_hive_is_refused(bank, script):
    result = bank.sql(TABLES + script, status=None)
    assert result.status in (1, 2)
    assert REFUSED[script] in result.err


def test_rows_are_not_added_to_those_of_a_dropped_table_at_a_location(bank):
    table = "DROP TABLE IF EXISTS m; CREATE TABLE m (a INT) LOCATION 'm';"
    assert words(bank, table + "INSERT INTO m VALUES (1); SELECT * FROM m") == "1"
    refused = bank.sql(table + "INSERT INTO m VALUES (2)", status=1)
    assert "still has the files of an earlier one" in refused.err
    assert bank.files("m") == {"000000_0": b"1\n"}
    for start in ("TRUNCATE TABLE m; INSERT INTO m", "INSERT OVERWRITE TABLE m"):
        script = f"{table} {start} VALUES (3); INSERT INTO m VALUES (4); SELECT * FROM m"
        assert words(bank, script) == "3 4"


def test_rows_are_not_added_to_those_of_a_table_that_another_script_dropped(bank):
    stage = "CREATE TABLE s (a INT); INSERT INTO s VALUES (1); SELECT * FROM s"
    assert words(bank, stage) == "1"
    words(bank, "DROP TABLE IF EXISTS s")
    assert "write CREATE TABLE IF NOT EXISTS" in bank.sql(TABLES + stage, status=1).err
    assert words(bank, "CREATE TABLE s (a INT); SELECT * FROM s") == "1"
    assert words(bank, stage.replace("INTO", "OVERWRITE TABLE")) == "1"


def test_a_table_that_is_kept_after_a_drop_keeps_its_rows(bank):
    table = "CREATE TABLE IF NOT EXISTS k (a INT); INSERT INTO k VALUES (1);"
    words(bank, table + "DROP TABLE k")
    assert [words(bank, table + "SELECT count(*) FROM k") for _ in range(2)] == ["1", "2"]


def run_job(bank, script, **options):
    bank.write("query.hql", TABLES + script)
    job = bank.write("job.yaml", "query_file: query.hql\noutput: {directory: out}")
    return bank("run", job, **options)


def test_a_job_may_tidy_up_after_its_export(bank):
    script = """SET hive.metastore.warehouse.dir=w; CREATE TABLE w (id INT);
        INSERT INTO w SELECT id FROM acc; SELECT count(*), hour(from_unixtime(0)) FROM w;
        SET hive.local.time.zone=Asia/Tokyo; SET hivevar:t=w; DROP TABLE ${t} PURGE;
        DROP VIEW IF EXISTS v; !echo done; exit;"""
    for _ in range(2):
        run_job(bank, script)
        assert bank.files("out") == {"000000_0": b"3\x010\n"}


def test_a_jobs_guard_is_run_and_its_other_selects_are_reported(bank):
    script = "SELECT 'HDR'; SELECT assert_true(count(*) > {}) FROM acc; SELECT 1"
    assert "assert_true is not true" in run_job(bank, script.format(3), status=1).err
    assert bank.files("out") == {}
    assert "the SELECT at line 6 is not run" in run_job(bank, script.format(2)).err


def test_temporary_tables_leave_nothing_in_the_state_folder(bank):
    words(bank, "CREATE TEMPORARY TABLE x AS SELECT 1 a; TRUNCATE TABLE x")
    assert bank.files(".state") == {}
