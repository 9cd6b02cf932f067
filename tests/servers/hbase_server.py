"""HBase 2.6 in one JVM: ZooKeeper, a master and two region servers, on the local file system.

`server start hbase` prints
    HBASE_CONF_DIR          holds a client's hbase-site.xml
    HBASE_ZOOKEEPER         host:port, for hbase.zookeeper.quorum
    HBASE_SCANNER_LEASE_MS  an idle scanner expires after this long (60 s with HIVEFEED_BENCH_JVM=1)
    HBASE_DRIVER_PORT       for hbase_driver.HBase, which fills, dumps and reshapes tables

Regions move, split and merge only when the driver asks.
"""

import jvm
from hadoopkit import Additions, write_conf
from hbase_driver import HBase
from serverkit import HOST, Server, free_ports

_REGION_SERVERS = 2

_LOOPBACK = {
    "hbase.master.hostname": "localhost",
    "hbase.master.ipc.address": HOST,
    "hbase.master.info.port": -1,
    "hbase.unsafe.regionserver.hostname": "localhost",
    "hbase.regionserver.ipc.address": HOST,
    "hbase.regionserver.port": 0,
    "hbase.regionserver.info.port": -1,
}

_STEADY = {
    "hbase.balancer.period": 2**31 - 1,
    "hbase.regionserver.region.split.policy": (
        "org.apache.hadoop.hbase.regionserver.ConstantSizeRegionSplitPolicy"
    ),
    "hbase.master.wait.on.regionservers.mintostart": _REGION_SERVERS,
    "hbase.master.wait.on.regionservers.maxtostart": _REGION_SERVERS,
    # A starved machine must not cost a server its session.
    "zookeeper.session.timeout": 600_000,
    "hbase.zookeeper.property.tickTime": 30_000,
}

_QUICK = {
    "hbase.unsafe.stream.capability.enforce": False,
    "hbase.wal.provider": "filesystem",
    "hbase.server.thread.wakefrequency": 500,  # Also how often leases are checked.
    "hbase.regionserver.msginterval": 500,
    "hbase.procedure.remote.dispatcher.delay.msec": 5,
    "hbase.hfile.compaction.discharger.interval": 500,  # Frees a new region to split again.
    "hbase.client.pause": 20,
    "hbase.client.retries.number": 40,
    "hbase.regionserver.handler.count": 8,
    "hbase.regionserver.metahandler.count": 4,
    "hbase.master.procedure.threads": 4,
    # Both region servers take their share of the one heap.
    "hbase.regionserver.global.memstore.size": 0.2,
    "hfile.block.cache.size": 0.1,
    "hbase.hregion.memstore.mslab.enabled": False,
    "hbase.regionserver.throughput.controller": (
        "org.apache.hadoop.hbase.regionserver.throttle.NoLimitThroughputController"
    ),
}


def launch(server: Server, added: Additions) -> dict[str, str]:
    class_path = jvm.classpath("hbase", "HBaseCluster", "HBaseDriver", "Control")
    zookeeper, master, driver = free_ports(3)
    lease = 60_000 if jvm.for_benchmark() else 3000
    client = {
        "hbase.zookeeper.quorum": HOST,
        "hbase.zookeeper.property.clientPort": zookeeper,
        **added.client,
    }
    site = client | _LOOPBACK | _STEADY | _QUICK
    site |= {
        "hbase.rootdir": server.subdirectory("data").as_uri(),
        "hbase.tmp.dir": server.subdirectory("tmp"),
        "hbase.master.port": master,
        "hbase.client.scanner.timeout.period": lease,
        **added.private,
    }
    core = {"core-site": added.core}
    conf = write_conf(server.subdirectory("conf"), {**core, "hbase-site": client})
    own = write_conf(server.subdirectory("server-conf"), {**core, "hbase-site": site})
    options = [
        *jvm.OPENS,
        "-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true",
        "-Dzookeeper.forceSync=no",
        *added.options,
    ]
    server.spawn(
        jvm.java(f"{own}:{class_path}", "HBaseCluster", str(driver), heap="1g", options=options)
    )
    settings = {
        "HBASE_CONF_DIR": str(conf),
        "HBASE_ZOOKEEPER": f"{HOST}:{zookeeper}",
        "HBASE_SCANNER_LEASE_MS": str(lease),
        "HBASE_DRIVER_PORT": str(driver),
    }
    server.wait_until(lambda: len(HBase(settings).servers()) == _REGION_SERVERS)
    return settings


def start(server: Server) -> dict[str, str]:
    return launch(server, Additions())
