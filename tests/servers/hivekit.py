"""Real Apache Hive for the servers hive, cluster and metastore, and a Python client for them.

    with Hive(settings["HIVE_SOCKET"]) as hive:      # one session; several may be open at once
        hive.execute("SELECT 1, NULL").rows          # [["1", None]]; also .names and .types
        hive.run_script(text, {"in": "/some/dir"})   # many statements, with hivevars

A statement that Hive refuses or fails raises HiveError, and the session stays usable. Values are
JDBC's text: binary is hex, and a whole-second timestamp ends in ".0". For the bytes that Hive
itself writes, use INSERT OVERWRITE LOCAL DIRECTORY.
"""

import json
import re
import socket
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Self
from xml.sax.saxutils import escape

import jvm
from serverkit import HOST, Server, ServerError, cached, free_port

MAINS = ("HiveHost", "HiveSchema", "ForklessFileSystem", "UrlLauncher")

SITE = {
    "fs.file.impl": "ForklessFileSystem",
    "hive.server2.thrift.bind.host": HOST,
    "hive.server2.webui.port": "0",
    "hive.server2.enable.doAs": "false",
    "hive.server2.logging.operation.enabled": "false",
    "hive.server2.thrift.min.worker.threads": "1",
    "hive.metastore.schema.verification": "false",
    "hive.metastore.schema.verification.record.version": "true",
    # Background work that nothing here needs.
    "hive.notification.event.poll.interval": "0",
    "hive.scheduled.queries.executor.enabled": "false",
    "hive.server2.materializedviews.registry.impl": "DUMMY",
    "hive.materializedview.rewriting": "false",
    "hive.query.history.enabled": "false",
    "hive.query.results.cache.enabled": "false",
    "hive.server2.tez.initialize.default.sessions": "false",
    # Statistics cost a job for each INSERT, and would answer count(*) without reading the files.
    "hive.stats.autogather": "false",
    "hive.stats.column.autogather": "false",
    "hive.compute.query.using.stats": "false",
    # With the defaults of these two, Hive's answer depends on the plan; see hive_server.py.
    "hive.vectorized.execution.enabled": "false",
    "hive.input.format": "org.apache.hadoop.hive.ql.io.HiveInputFormat",
    # Jobs run inside this JVM, with small buffers and short polls.
    "hive.execution.engine": "mr",
    "mapreduce.framework.name": "local",
    "mapreduce.task.io.sort.mb": "4",
    "hive.exec.submit.local.task.via.child": "false",
    "hive.exec.counters.pull.interval": "5",
    "hive.jar.directory": "${hadoop.tmp.dir}/jars",
    "hive.user.install.directory": "${hadoop.tmp.dir}/user",
    "hive.rpc.query.plan": "true",
    "tez.local.mode": "true",
    "tez.local.mode.without.network": "true",
    "tez.ignore.lib.uris": "true",
    "tez.am.tez-ui.webservice.enable": "false",
    "tez.runtime.optimize.local.fetch": "true",
    "tez.runtime.io.sort.mb": "4",
    "tez.runtime.unordered.output.buffer.size-mb": "4",
    "tez.dag.status.pollinterval-ms": "5",
    "tez.dag.recovery.enabled": "false",
    "tez.task.am.heartbeat.interval-ms.max": "5",
}

LOGGING = """\
rootLogger.level = error
rootLogger.appenderRef.console.ref = console
appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
"""

# Quoted text and comments, inside which a semicolon does not end a statement.
TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|--[^\n]*|.""", re.DOTALL)


class HiveError(Exception):
    """Hive's own message for a statement that it refused or that failed."""


@dataclass
class Result:
    names: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    rows: list[list[str | None]] = field(default_factory=list)


def statements(script: str) -> list[str]:
    pieces = [""]
    for token in TOKEN.findall(script):
        if token == ";":
            pieces.append("")
        elif not token.startswith("--"):
            pieces[-1] += token
    return [piece.strip() for piece in pieces if piece.strip()]


class Hive:
    """One session of a running Hive. Not for use by two threads at once."""

    def __init__(self, socket_path: str | Path) -> None:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(900)
            connection.connect(str(socket_path))
            self._stream = connection.makefile("rwb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def execute(self, sql: str) -> Result:
        """Runs one statement, given without its semicolon."""
        return self._ask({"sql": sql})

    def run_script(self, script: str, hivevars: Mapping[str, object] | None = None) -> Result:
        """Runs statements until one fails, and returns the last one's result."""
        for name, value in (hivevars or {}).items():
            self.execute(f"SET hivevar:{name}={value}")
        result = Result()
        for statement in statements(script):
            result = self.execute(statement)
        return result

    def add_partitions(self, table: str, partitions: Iterable[str]) -> None:
        """Each partition is what follows the word PARTITION: "(day='1') LOCATION '/data/1'"."""
        remaining = iter(partitions)
        while batch := list(islice(remaining, 500)):
            self.execute(f"ALTER TABLE {table} ADD PARTITION {' PARTITION '.join(batch)}")

    def register_table(
        self,
        name: str,
        columns: Sequence[tuple[str, str]],
        *,
        serde: str,
        parameters: Mapping[str, str],
        serde_parameters: Mapping[str, str] | None = None,
        formats: tuple[str, str] | tuple[None, None] = (None, None),
        external: bool = True,
    ) -> None:
        """Creates DATABASE.TABLE through the metastore's API, which loads none of its classes.

        This is for tables whose DDL cannot run here: STORED BY, and transactional ones.
        """
        database, _, table = name.rpartition(".")
        storage = {
            "cols": [{"name": column, "type": kind} for column, kind in columns],
            "serdeInfo": {
                "serializationLib": serde,
                "parameters": dict(serde_parameters or {}),
            },
            "inputFormat": formats[0],
            "outputFormat": formats[1],
        }
        description = {
            "dbName": database or "default",
            "tableName": table,
            "tableType": "EXTERNAL_TABLE" if external else "MANAGED_TABLE",
            "parameters": {**({"EXTERNAL": "TRUE"} if external else {}), **parameters},
            "partitionKeys": [],
            "sd": storage,
        }
        self._ask({"table": description})

    def _ask(self, request: dict[str, Any]) -> Result:
        self._stream.write(json.dumps(request).encode() + b"\n")
        self._stream.flush()
        line = self._stream.readline()
        if not line:
            raise ServerError("Hive closed the session; its reason is in the server's log")
        answer = json.loads(line)
        if "error" in answer:
            raise HiveError(answer["error"])
        return Result(**answer)


def _unshaded(code: bytes) -> bytes:
    """A class file whose constants name Thrift and the like by their own packages again."""
    sizes = {
        5: 9,
        6: 9,
        7: 3,
        8: 3,
        15: 4,
        16: 3,
        19: 3,
        20: 3,
    }  # by tag; the others take 5
    pieces, at, slot = [code[:10]], 10, 1
    while slot < int.from_bytes(code[8:10]):
        tag = code[at]
        if tag == 1:
            end = at + 3 + int.from_bytes(code[at + 1 : at + 3])
            text = re.sub(rb"org[./]apache[./]hive[./](?=org[./]apache)", b"", code[at + 3 : end])
            pieces.append(b"\1" + len(text).to_bytes(2) + text)
        else:
            end = at + sizes.get(tag, 5)
            pieces.append(code[at:end])
        at, slot = end, slot + (2 if tag in (5, 6) else 1)
    return b"".join([*pieces, code[at:]])


def _copy_classes(jar: str, pattern: str, new_jar: Path) -> None:
    with zipfile.ZipFile(jar) as source, zipfile.ZipFile(new_jar, "w") as target:
        for name in filter(re.compile(pattern).fullmatch, source.namelist()):
            code = source.read(name)
            target.writestr(name, _unshaded(code) if jar.endswith("-standalone.jar") else code)


def _hive4_classpath() -> str:
    """HiveServer2 4.1 comes from the standalone JDBC jar, as hive-service 4.1 cannot be fetched.

    That jar renames the libraries inside it and hive-exec does not, so the renaming is undone.
    """
    entries = jvm.classpath("hive", *MAINS).split(":")
    standalone = next(entry for entry in entries if entry.endswith("-standalone.jar"))
    engine = next(entry for entry in entries if "/hive-exec-" in entry)

    def extract(folder: Path) -> None:
        service = r"org/apache/hive/(service/(?!rpc/)|jdbc/|hplsql/).*\.class"
        _copy_classes(standalone, service, folder / "service.jar")
        # Every job copies the jar that holds this class, and hive-exec is 90 MB.
        _copy_classes(engine, r".*/exec/mr/ExecDriver\.class", folder / "job.jar")

    folder = cached("hive-service", Path(__file__).read_bytes() + standalone.encode(), extract)
    entries[entries.index(standalone)] = f"{folder}/service.jar"
    return ":".join([f"{folder}/job.jar", *entries])


def _configure(folder: Path, site: Mapping[str, object]) -> None:
    properties = "".join(
        f"<property><name>{name}</name><value>{escape(str(value))}</value></property>\n"
        for name, value in site.items()
    )
    for name in ("hive-site.xml", "core-site.xml"):
        (folder / name).write_text(f"<configuration>\n{properties}</configuration>\n")
    (folder / "log4j2.properties").write_text(LOGGING)


def launch(server: Server, site: Mapping[str, object], *, version: int = 4) -> dict[str, str]:
    """Starts Hive 4.1 or 3.1 with `site` added to hive-site.xml, and returns the settings."""
    home = server.directory
    temporary = server.subdirectory("tmp")
    port = free_port()
    places = {
        "hive.server2.thrift.port": port,
        "hadoop.tmp.dir": temporary,
        "hive.exec.scratchdir": temporary / "scratch",
        "mapreduce.jobtracker.staging.root.dir": temporary / "staging",
        "hive.metastore.warehouse.dir": f"file://{home}/warehouse",
    }
    _configure(server.subdirectory("conf"), {**SITE, **places, **site})
    socket_path = home / "socket"
    # HiveServer2 3.1 ignores its bind address and listens on every interface, so it gets no port.
    url = f"jdbc:hive2://{HOST}:{port}/default" if version == 4 else "jdbc:hive2://"
    libraries = _hive4_classpath() if version == 4 else jvm.classpath("hive3", *MAINS)
    main = ["HiveHost"] if version == 4 else ["UrlLauncher", "HiveHost"]
    options = [
        *jvm.OPENS,
        "--add-opens=java.base/java.time=ALL-UNNAMED",
        "--add-opens=java.base/java.util.regex=ALL-UNNAMED",
        "--add-opens=java.sql/java.sql=ALL-UNNAMED",
        "-XX:+ExitOnOutOfMemoryError",
        "-XX:ReservedCodeCacheSize=160m",
        "-Duser.timezone=UTC",
        f"-Djava.io.tmpdir={temporary}",
    ]
    class_path = f"{home}/conf:{libraries}"
    command = jvm.java(class_path, *main, url, socket_path, heap="1g", options=options)
    server.spawn(command)

    def answers() -> bool:
        with Hive(socket_path) as hive:
            return bool(hive.execute("SHOW DATABASES").rows)

    server.wait_until(answers)
    return {
        "HIVE_URL": url,
        "HIVE_SOCKET": str(socket_path),
        "HIVE_CONF_DIR": f"{home}/conf",
    }
