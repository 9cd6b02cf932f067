"""HDFS 3.4 in one JVM: two NameNodes in an HA pair and two DataNodes, all with WebHDFS.

`server start hdfs` prints
    HDFS_URL          hdfs://testcluster, which is also fs.defaultFS
    HADOOP_CONF_DIR   holds a client's core-site.xml and hdfs-site.xml
    HDFS_WEB_URL_1, HDFS_WEB_URL_2   each NameNode's http://host:port; the first starts as active
    HDFS_SUPERUSER    the user who started it
    HADOOP_FS         a program that is `hadoop fs`: "$HADOOP_FS" -put file /tmp/
    HDFS_CONTROL_PORT used by the verbs

Permissions are checked; / and /tmp are open to everyone. Both DataNodes hold every block. Blocks
are 1 MiB and a listing's page has 5 entries (Hadoop's defaults with HIVEFEED_BENCH_JVM=1).

Verbs, as in `server stop-datanode hdfs 2`. Each prints ACTIVE_NAMENODE and LIVE_DATANODES.
    state
    failover                            the active and the standby change places
    stop-namenode N, start-namenode N   N is 1 or 2; stopping the active one fails over first
    stop-datanode N, start-datanode N   clients are still sent to a stopped one for some 10 s
    enter-safemode, leave-safemode
"""

import functools
import getpass
import shlex
from collections.abc import Sequence
from pathlib import Path

import jvm
from hadoopkit import Additions, Properties, call, write_conf
from serverkit import HOST, Server, free_port, free_ports

_SERVICE = "testcluster"
_NODES = (1, 2)

_SMALL = {"dfs.blocksize": 1 << 20, "dfs.ls.limit": 5}

_QUICK = {
    "dfs.heartbeat.interval": "1s",
    "dfs.namenode.heartbeat.recheck-interval": 500,
    "dfs.namenode.stale.datanode.interval": 5000,
    "dfs.namenode.avoid.read.stale.datanode": True,
    "dfs.namenode.redundancy.considerLoad": False,
    "dfs.namenode.safemode.extension": 0,
    "dfs.namenode.edits.noeditlogchannelflush": True,
    "dfs.namenode.fs-limits.min-block-size": 512,
    "dfs.namenode.handler.count": 4,
    "dfs.datanode.handler.count": 2,
    "dfs.datanode.scan.period.hours": -1,
    "dfs.ha.tail-edits.period": "1s",
    "dfs.ha.standby.checkpoints": False,
}


def _client_site() -> dict[str, object]:
    site: dict[str, object] = {
        "dfs.nameservices": _SERVICE,
        f"dfs.ha.namenodes.{_SERVICE}": "nn1,nn2",
        f"dfs.client.failover.proxy.provider.{_SERVICE}": (
            "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
        ),
        "dfs.replication": 2,
        **({} if jvm.for_benchmark() else _SMALL),
    }
    ports = free_ports(6)
    for node in _NODES:
        for kind in ("rpc", "http", "https"):
            site[f"dfs.namenode.{kind}-address.{_SERVICE}.nn{node}"] = f"localhost:{ports.pop()}"
    return site


def _node_files(server: Server) -> dict[str, Properties]:
    files: dict[str, Properties] = {}
    for node in _NODES:
        files[f"nn{node}"] = {
            "dfs.ha.namenode.id": f"nn{node}",
            "dfs.namenode.name.dir": (server.directory / f"nn{node}").as_uri(),
            "dfs.namenode.shared.edits.dir": server.subdirectory("edits").as_uri(),
        }
        # Fixed ports, so that a DataNode comes back where it was.
        keys = ("address", "ipc.address", "http.address", "https.address")
        files[f"dn{node}"] = {
            "dfs.datanode.data.dir": (server.directory / f"dn{node}").as_uri(),
            "dfs.datanode.hostname": "localhost",
            **{
                f"dfs.datanode.{key}": f"{HOST}:{port}"
                for key, port in zip(keys, free_ports(len(keys)), strict=True)
            },
        }
    return files


def _write_fs_shell(server: Server, conf: Path, options: Sequence[str]) -> Path:
    class_path = f"{conf}:{jvm.jars('hdfs')}"
    command = jvm.java(class_path, "org.apache.hadoop.fs.FsShell", options=options)
    script = server.directory / "hadoop-fs"
    script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    script.chmod(0o755)
    return script


def launch(server: Server, added: Additions) -> dict[str, str]:
    class_path = jvm.classpath("hdfs", "HdfsCluster", "Control")
    scheme = "https" if added.client.get("dfs.http.policy") == "HTTPS_ONLY" else "http"
    url = f"hdfs://{_SERVICE}"
    core = {"fs.defaultFS": url, **added.core}
    client = {**_client_site(), **added.client}
    site = {**client, **_QUICK, "hadoop.tmp.dir": server.subdirectory("tmp"), **added.private}
    conf = write_conf(server.subdirectory("conf"), {"core-site": core, "hdfs-site": client})
    own = server.subdirectory("server-conf")
    write_conf(own, {"core-site": core, "hdfs-site": site, **_node_files(server)})
    # The web servers insist on folders for their pages, which Maven's jars leave out.
    for application in ("hdfs", "datanode", "static"):
        (own / "webapps" / application).mkdir(parents=True)
    options = [*jvm.OPENS, f"-Djava.io.tmpdir={server.subdirectory('tmp')}", *added.options]
    control = str(free_port())
    server.spawn(
        jvm.java(f"{own}:{class_path}", "HdfsCluster", control, heap="512m", options=options)
    )
    server.wait_until(lambda: call(control, "state")["LIVE_DATANODES"] == len(_NODES))
    address = f"dfs.namenode.{scheme}-address.{_SERVICE}.nn"
    return {
        "HDFS_URL": url,
        "HADOOP_CONF_DIR": str(conf),
        **{f"HDFS_WEB_URL_{n}": f"{scheme}://{client[f'{address}{n}']}" for n in _NODES},
        "HADOOP_FS": str(_write_fs_shell(server, conf, options)),
        "HDFS_CONTROL_PORT": control,
    }


def start(server: Server) -> dict[str, str]:
    settings = launch(server, Additions())
    return {**settings, "HDFS_SUPERUSER": getpass.getuser()}


def _perform(verb: str, server: Server, node: str | None = None) -> dict[str, str]:
    arguments = {} if node is None else {"node": int(node)}
    state = call(server.settings()["HDFS_CONTROL_PORT"], verb, **arguments)
    return {key: str(value) for key, value in sorted(state.items())}


VERBS = {
    verb: functools.partial(_perform, verb)
    for verb in (
        "state",
        "failover",
        "stop-namenode",
        "start-namenode",
        "stop-datanode",
        "start-datanode",
        "enter-safemode",
        "leave-safemode",
    )
}
