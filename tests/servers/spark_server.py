"""Spark's Thrift server in local mode, and its own beeline, from the jars in PyPI's pyspark.

CLUSTER_COMMAND    beeline's argument list as JSON, connected
"""

import json
import sys

import jvm
from serverkit import HOST, Server, cached, free_port, run

PACKAGE = "pyspark==4.0.1"


def start(server: Server) -> dict[str, str]:
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", PACKAGE, "--target"]
    package = cached("pyspark", PACKAGE.encode(), lambda folder: run([*install, folder]))
    jars, port, home = f"{package}/pyspark/jars/*", free_port(), server.subdirectory("home")
    settings = {
        "user.home": home,
        "derby.system.home": home,
        "spark.master": "local[2]",
        "spark.ui.enabled": "false",
        "spark.driver.bindAddress": HOST,
        "spark.driver.host": HOST,
        "spark.sql.shuffle.partitions": 3,
        "spark.sql.warehouse.dir": home / "warehouse",
        "hive.server2.thrift.bind.host": HOST,
        "hive.server2.thrift.port": port,
    }
    options = [*jvm.OPENS, "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED"]
    options += [f"-D{name}={value}" for name, value in settings.items()]
    main = "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"
    server.spawn(jvm.java(jars, main, heap="1g", options=options), env={"SPARK_LOCAL_IP": HOST})
    connection = ["-u", f"jdbc:hive2://{HOST}:{port}", "-n", "hivefeed"]
    beeline = jvm.java(
        jars, "org.apache.hive.beeline.BeeLine", *connection, options=[f"-Duser.home={home}"]
    )
    server.wait_until(lambda: run([*beeline, "-e", "SELECT 1"]) is not None)
    return {"CLUSTER_COMMAND": json.dumps(beeline)}
