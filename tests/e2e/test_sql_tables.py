"""Defining, describing and writing tables with `hivefeed sql`."""

import subprocess

import pytest
from jobs import leftovers
from waiting import wait_until

COMMAS = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"
PLAIN = f"CREATE TABLE t (id INT COMMENT 'key', name STRING) {COMMAS} LOCATION 't';"
DAILY = f"CREATE TABLE p (id INT) PARTITIONED BY (dt STRING, n INT) {COMMAS} LOCATION 'p';"


@pytest.fixture
def site(hivefeed):
    hivefeed.env["HIVEFEED_CONFIG"] = str(hivefeed.write("etc/hivefeed.yaml", "tables: tables\n"))
    (hivefeed.directory / "etc" / "tables").mkdir()
    return hivefeed


def test_the_tables_folder_is_seen_with_locations_relative_to_each_file(site):
    site.write("etc/tables/a.hql", "CREATE VIEW shop.names AS SELECT name FROM shop.t")
    site.write("etc/tables/b.hql", "USE shop;" + PLAIN)
    site.write("etc/tables/t/data", "1,Ann\n")
    result = site.sql("SELECT * FROM shop.names; SHOW DATABASES; SHOW TABLES IN shop")
    assert result.out.split() == ["Ann", "default", "shop", "names", "t"]


def test_a_table_defined_twice_names_both_files(site):
    site.write("etc/tables/a.hql", PLAIN)
    site.write("etc/tables/b.hql", PLAIN)
    result = site.sql("SELECT 1", status=2)
    assert 'b.hql:1:14: error: table "default.t" already exists' in result.err
    assert "a.hql:1" in result.err


def test_an_absent_password_stops_only_the_table_that_needs_it(site):
    site.write("etc/tables/a.hql", PLAIN[:-1] + " TBLPROPERTIES ('password'='${env:ABSENT}')")
    assert site.sql("SELECT 1").out == "1\n"
    assert '"env:ABSENT" is not defined' in site.sql("SELECT * FROM t", status=2).err


def test_saved_definitions_outlive_the_script_and_keep_secrets_out(site):
    site.write("elsewhere/data", "1\n")
    script = f"""CREATE DATABASE d; USE d; {DAILY[:-1]} TBLPROPERTIES ('password'='${{env:P}}');
        ALTER TABLE p ADD PARTITION (dt='a/b', n=1) LOCATION '{site.directory}/elsewhere';
        CREATE VIEW v (x) AS SELECT id FROM p; CREATE TEMPORARY TABLE gone (a INT);"""
    (site.directory / "p").mkdir()
    site.sql(script, "--save", env={"P": "hunter22"})
    assert b"hunter22" not in b"".join(site.files("etc/tables").values())
    result = site.sql("USE d; SELECT * FROM p; SELECT x FROM v; SHOW TABLES", env={"P": "x"})
    assert result.out == "1\ta/b\t1\n1\np\nv\n"
    site.sql("DROP DATABASE d CASCADE", "--save")
    assert site.files("etc/tables") == {}


def test_save_leaves_a_persons_files_alone(site):
    path = site.write("etc/tables/mine.hql", PLAIN)
    assert "which it did not write" in site.sql("DROP TABLE t", "--save", status=2).err
    assert path.read_text() == PLAIN


def test_show_create_table_gives_ddl_that_makes_the_same_table(hivefeed):
    script = r"""CREATE EXTERNAL TABLE t (`a b` MAP<STRING, STRUCT<`x y`: DECIMAL(9,2)>>
        COMMENT 'it\'s') PARTITIONED BY (dt DATE) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\073'
        NULL DEFINED AS '' LOCATION 't' TBLPROPERTIES ('skip.header.line.count'='1');"""
    shown = hivefeed.sql(script + "SHOW CREATE TABLE t").out
    assert r"'field.delim'='\073'" in shown
    assert hivefeed.sql(shown + "; SHOW CREATE TABLE t").out == shown


def test_describe_lists_columns_and_partition_columns(hivefeed):
    assert hivefeed.sql(PLAIN + "DESCRIBE t").rows == [["id", "int", "key"], ["name", "string", ""]]
    rows = hivefeed.sql(DAILY + "DESCRIBE FORMATTED p").rows
    assert ["# Partition Information", "", ""] in rows
    assert ["Location:", str(hivefeed.directory / "p"), ""] in rows
    view = "CREATE VIEW v AS SELECT id * 2L AS twice FROM t; DESC v"
    assert hivefeed.sql(PLAIN + view).rows == [["twice", "bigint", ""]]


def test_functions_are_listed_and_described(hivefeed):
    assert hivefeed.sql("SHOW FUNCTIONS LIKE 'l_rim|upp*'").out == "ltrim\nupper\n"
    assert "upper" in hivefeed.sql("DESCRIBE FUNCTION upper").out


def test_a_missing_table_suggests_the_nearest(hivefeed):
    script = "CREATE VIEW orders AS SELECT 1; SELECT * FROM ordres"
    assert 'Did you mean "orders"?' in hivefeed.sql(script, status=2).err


def test_drop_table_deletes_no_file(hivefeed):
    hivefeed.write("t/data", "1,Ann\n")
    assert hivefeed.sql(PLAIN + "DROP TABLE t PURGE; SHOW TABLES").out == ""
    assert hivefeed.files("t") == {"data": b"1,Ann\n"}


def test_alter_table_changes_columns_storage_and_name(hivefeed):
    hivefeed.write("other/data", "1|Ann|x\n")
    script = """ALTER TABLE t ADD COLUMNS (more STRING); ALTER TABLE t CHANGE id k DOUBLE;
        ALTER TABLE t SET LOCATION 'other'; ALTER TABLE t SET SERDEPROPERTIES ('field.delim'='|');
        ALTER TABLE t RENAME TO u; SELECT k, more FROM u; SHOW TABLES"""
    assert hivefeed.sql(PLAIN + script).out == "1.0\tx\nu\n"


def test_a_dropped_partition_is_hidden_until_the_table_is_repaired(hivefeed):
    hivefeed.write("p/dt=a/n=01/data", "1\n")
    hivefeed.write("p/dt=b/n=2/data", "2\n")
    script = """ALTER TABLE p DROP PARTITION (n=1); SELECT id FROM p; SHOW PARTITIONS p;
        MSCK REPAIR TABLE p; SELECT id FROM p"""
    assert hivefeed.sql(DAILY + script).out.split() == ["2", "dt=b/n=2", "1", "2"]


def test_insert_into_adds_and_insert_overwrite_replaces(hivefeed):
    script = "INSERT INTO t VALUES (1, 'Ann'); INSERT INTO TABLE t (name) SELECT 'Bo';"
    assert hivefeed.sql(PLAIN + script + "SELECT * FROM t").out == "1\tAnn\nNULL\tBo\n"
    hivefeed.sql(PLAIN + "INSERT OVERWRITE TABLE t SELECT id + 1, name FROM t WHERE id = 1")
    assert hivefeed.files("t") == {"000000_0": b"2,Ann\n"}


def test_a_table_that_skips_a_header_is_written_with_one(hivefeed):
    table = PLAIN[:-1] + " TBLPROPERTIES ('skip.header.line.count'='1');"
    assert hivefeed.sql(table + "INSERT INTO t VALUES (1, 'a'); SELECT id FROM t").out == "1\n"


def test_partitions_are_named_by_the_statement_or_by_the_rows(hivefeed):
    script = """INSERT INTO p PARTITION (dt='10:00', n='07') VALUES (1);
        INSERT OVERWRITE TABLE p PARTITION (dt='10:00', n=7) IF NOT EXISTS SELECT 9;
        INSERT OVERWRITE TABLE p PARTITION (dt='b', n) VALUES (2, 1), (3, 2);
        INSERT INTO p VALUES (4, '../c', NULL)"""
    hivefeed.sql(DAILY + script)
    files = hivefeed.files("p")
    assert sorted((name.rpartition("/")[0], rows) for name, rows in files.items()) == [
        ("dt=..%2Fc/n=__HIVE_DEFAULT_PARTITION__", b"4\n"),
        ("dt=10%3A00/n=7", b"1\n"),
        ("dt=b/n=1", b"2\n"),
        ("dt=b/n=2", b"3\n"),
    ]
    again = """INSERT OVERWRITE TABLE p VALUES (5, 'b', 2); INSERT INTO p VALUES (6, 'b', 1);
        SELECT id FROM p ORDER BY id"""
    assert hivefeed.sql(DAILY + again).out.split() == ["1", "2", "4", "5", "6"]


def test_load_data_copies_local_files_and_moves_others(hivefeed):
    hivefeed.write("in/a.csv", "1,Ann\n")
    hivefeed.write("in/b.txt", "2,Bo\n")
    script = "LOAD DATA LOCAL INPATH 'in/*.csv' INTO TABLE t;"
    script += f"LOAD DATA INPATH '{hivefeed.directory}/in/b.txt' INTO TABLE t; SELECT id FROM t"
    assert hivefeed.sql(PLAIN + script).out == "1\n2\n"
    assert list(hivefeed.files("in")) == ["a.csv"]
    hivefeed.sql(PLAIN + "LOAD DATA LOCAL INPATH 'in' OVERWRITE INTO TABLE t")
    assert hivefeed.files("t") == {"a.csv": b"1,Ann\n"}
    hivefeed.sql(PLAIN + "LOAD DATA LOCAL INPATH 'absent' OVERWRITE INTO TABLE t", status=1)
    assert hivefeed.files("t") == {"a.csv": b"1,Ann\n"}


def test_a_temporary_table_holds_any_value_and_leaves_nothing_behind(hivefeed):
    (hivefeed.directory / "scratch").mkdir()
    script = r"""CREATE TEMPORARY TABLE x AS SELECT 'a\n\001\\' AS s, '\\N' AS marker;
        SELECT hex(s), marker IS NULL FROM x"""
    result = hivefeed.sql(script, env={"TMPDIR": str(hivefeed.directory / "scratch")})
    assert result.out == "610A015C\tfalse\n"
    assert not list((hivefeed.directory / "scratch").iterdir())


def test_a_script_that_drops_and_refills_a_table_can_run_twice(hivefeed):
    warehouse = ("--hiveconf", f"hive.metastore.warehouse.dir={hivefeed.directory}/w")
    script = """DROP TABLE IF EXISTS a; CREATE TABLE a (n INT); INSERT INTO a VALUES (1);
        INSERT INTO a VALUES (2); DROP TABLE IF EXISTS b; CREATE TABLE b AS SELECT * FROM a;
        SELECT * FROM b"""
    for _ in range(2):
        assert hivefeed.sql(script, *warehouse).out == "1\n2\n"
    unfilled = "DROP TABLE IF EXISTS a; CREATE TABLE a (n INT); SELECT * FROM a"
    assert "still has the files" in hivefeed.sql(unfilled, *warehouse, status=1).err
    assert "is not empty" in hivefeed.sql("CREATE TABLE b AS SELECT 3", *warehouse, status=1).err


def test_truncate_empties_only_a_managed_table(hivefeed):
    hivefeed.write("t/data", "1,Ann\n")
    hivefeed.sql(PLAIN.replace("TABLE", "EXTERNAL TABLE") + "TRUNCATE TABLE t", status=2)
    assert hivefeed.files("t")
    assert hivefeed.sql(PLAIN + "TRUNCATE TABLE t; SELECT * FROM t").out == ""


def test_a_multi_insert_writes_each_target_or_none_if_one_is_wrong(hivefeed):
    hivefeed.write("t/data", "1,Ann\n2,Bo\n")
    first = "FROM t INSERT OVERWRITE LOCAL DIRECTORY 'a' SELECT name WHERE id = 1 "
    hivefeed.sql(PLAIN + first + "INSERT OVERWRITE LOCAL DIRECTORY 'b' SELECT nope", status=2)
    assert hivefeed.files("a") == {}
    hivefeed.sql(PLAIN + first + "INSERT OVERWRITE LOCAL DIRECTORY 'b' SELECT id + 1")
    assert hivefeed.files("a") == {"000000_0": b"Ann\n"}
    assert hivefeed.files("b") == {"000000_0": b"2\n3\n"}


@pytest.mark.parametrize("later", ["a", "z"])
def test_a_multi_insert_publishes_nothing_if_a_later_target_fails(hivefeed, later):
    hivefeed.write("t/data", "1,Ann\n2,B|o\n")
    hivefeed.write("m/000000_0", "old\n")
    script = PLAIN + (
        "FROM t INSERT OVERWRITE LOCAL DIRECTORY 'm' SELECT id "
        f"INSERT OVERWRITE LOCAL DIRECTORY '{later}' "
        "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' SELECT id, name"
    )
    assert "holds the delimiter" in hivefeed.sql(script, status=1).err
    hivefeed.write(f"{later}/mine.txt", "")
    assert "mine.txt" in hivefeed.sql(script, status=1).err
    assert hivefeed.files("m") == {"000000_0": b"old\n"}
    assert leftovers(hivefeed) == []


def test_a_multi_insert_may_add_to_one_table_twice(hivefeed):
    hivefeed.write("t/data", "1,Ann\n")
    script = """CREATE TEMPORARY TABLE u (n INT);
        FROM t INSERT OVERWRITE TABLE u SELECT id INSERT INTO u SELECT id + 1; SELECT * FROM u"""
    assert hivefeed.sql(PLAIN + script).out == "1\n2\n"


def test_an_empty_variable_does_not_overwrite_the_folder_above(hivefeed):
    hivefeed.write("out/000000_0", "old\n")
    script = "INSERT OVERWRITE LOCAL DIRECTORY 'out/${env}/${day}' SELECT 1"
    refused = hivefeed.sql(script, "-d", "env=", "-d", "day=", status=2)
    assert '${day} is "", which cannot be in a path' in refused.err
    hivefeed.sql(script, "-d", "env=", "-d", "day=1/")
    assert hivefeed.files("out") == {"000000_0": b"old\n", "1/000000_0": b"1\n"}


def test_temporary_tables_are_private_and_go_even_if_the_script_is_killed(hivefeed):
    left_by_a_power_cut = hivefeed.write("scratch/hivefeed-tables-abcdef/1/000000_0", "1\n")
    scratch = hivefeed.directory / "scratch"
    env = {"TMPDIR": str(scratch)}
    create = "CREATE TEMPORARY TABLE x AS SELECT 1 AS n;"
    flood = create + "SELECT repeat('x', 9000000) FROM x"
    with hivefeed.spawn("sql", "-S", "-e", flood, env=env, stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        hivefeed.sql(create, env=env)
        modes = [table.parents[1].stat().st_mode & 0o777 for table in scratch.glob("*/0/000000_0")]
        process.kill()
    assert modes == [0o700] and not left_by_a_power_cut.exists()
    wait_until(lambda: not list(scratch.iterdir()))


def test_a_repeat_is_found_among_very_many_added_partitions(hivefeed):
    adds = "".join(f"ALTER TABLE p ADD PARTITION (a={n}, b='x');\n" for n in range(100_000))
    script = "CREATE TABLE p (n INT) PARTITIONED BY (a INT, b STRING) LOCATION 'p';\n" + adds
    script += "ALTER TABLE p DROP PARTITION (a=5); ALTER TABLE p ADD PARTITION (a=5, b='x');"
    script += "ALTER TABLE p ADD PARTITION (a=07, b='x')"
    refused = hivefeed("sql", "-f", hivefeed.write("many.hql", script), status=2)
    assert 'partition "a=7/b=x" already exists' in refused.err


def test_a_directory_that_is_a_tables_location_is_not_overwritten(hivefeed):
    hivefeed.write("t/000000_0", "1,Ann\n")
    result = hivefeed.sql(PLAIN + "INSERT OVERWRITE LOCAL DIRECTORY 't' SELECT 1", status=1)
    assert 'table "default.t"' in result.err
    assert hivefeed.files("t") == {"000000_0": b"1,Ann\n"}


def test_an_orc_table_is_defined_but_never_read(hivefeed):
    script = "CREATE TABLE o (a INT) STORED AS ORC LOCATION 'o'; SHOW TABLES; SELECT * FROM o"
    result = hivefeed.sql(script, status=2)
    assert result.out == "o\n"
    assert "is stored as ORC" in result.err


def test_create_table_as_spares_other_peoples_and_other_tables_files(hivefeed):
    hivefeed.write("mine/notes", "keep")
    hivefeed.sql("DROP TABLE IF EXISTS c; CREATE TABLE c LOCATION 'mine' AS SELECT 1", status=1)
    assert hivefeed.files("mine") == {"notes": b"keep"}
    script = """SET hive.metastore.warehouse.dir=w; CREATE TABLE a AS SELECT 1;
        ALTER TABLE a RENAME TO b; DROP TABLE IF EXISTS a; CREATE TABLE a AS SELECT 2"""
    assert 'files of table "default.b"' in hivefeed.sql(script, status=1).err
    assert hivefeed.files("w") == {"a/000000_0": b"1\n"}


def test_table_properties_reach_partitions_that_were_added_before(hivefeed):
    hivefeed.write("p/x/data", "9\n1\n")
    script = """ALTER TABLE p ADD PARTITION (dt='a', n=1) LOCATION 'x';
        ALTER TABLE p SET TBLPROPERTIES ('skip.header.line.count'='1'); SELECT id FROM p"""
    assert hivefeed.sql(DAILY + script).out == "1\n"


def test_sparks_partitioned_by_moves_listed_columns_to_the_end(hivefeed):
    hivefeed.write("s/dt=a/data", "1,x\n")
    script = "CREATE TABLE s (id INT, dt STRING, v STRING) USING csv PARTITIONED BY (dt)"
    assert hivefeed.sql(script + " LOCATION 's'; SELECT * FROM s").out == "1\tx\ta\n"


def test_current_database_follows_use(hivefeed):
    script = "SELECT current_database(); CREATE DATABASE d; USE d; SELECT current_database()"
    assert hivefeed.sql(script).out == "default\nd\n"
