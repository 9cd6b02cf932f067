"""The cluster of hdfs_server.py, accepting only Kerberos (SPNEGO) and delegation tokens.

`server start hdfs-kerberos` starts `kdc` too. It has the verbs of `hdfs`, prints its settings, and
    KRB5_CONFIG, KRB5_PRINCIPAL, KRB5_KEYTAB   a client's login; `server ticket kdc feeds` uses it
    HDFS_CA_FILE    the PEM certificate to trust, which names only localhost
    HDFS_SUPERUSER  a principal, for `server ticket kdc`

The client's dfs.http.policy is HTTPS_ONLY, so hdfs:// and HDFS_WEB_URL_N mean HTTPS. The servers
also answer on their plain ports, for webhdfs://. HADOOP_FS takes its ticket from KRB5CCNAME.
After stopping `kdc`, stop this server too: its keys are gone.
"""

from pathlib import Path

import hdfs_server
from hadoopkit import Additions, kerberos_login, principal, write_conf
from serverkit import Server, program, run

VERBS = hdfs_server.VERBS

_STORE_PASSWORD = "for-tests"


def _make_certificate(server: Server) -> Path:
    """Writes a key store and the settings that name it. Returns the certificate's PEM file."""
    store, certificate = server.directory / "keys.p12", server.directory / "certificate.pem"
    keytool = [program("keytool", "default-jdk-headless"), "-J-XX:TieredStopAtLevel=1"]
    keytool += ["-keystore", str(store), "-storepass", _STORE_PASSWORD, "-alias", "hdfs"]
    subject = ["-dname", "CN=localhost", "-ext", "san=dns:localhost"]
    run([*keytool, "-genkeypair", "-keyalg", "EC", *subject])
    run([*keytool, "-exportcert", "-rfc", "-file", certificate])

    def naming(use: str) -> dict[str, object]:
        return {f"{use}.location": store, f"{use}.password": _STORE_PASSWORD}

    trust = {"ssl-client": naming("ssl.client.truststore")}
    write_conf(server.subdirectory("conf"), trust)
    keys = {"ssl-server": naming("ssl.server.keystore")}
    write_conf(server.subdirectory("server-conf"), trust | keys)
    return certificate


def start(server: Server) -> dict[str, str]:
    login, keytab, options = kerberos_login("hdfs", "HTTP")
    certificate = _make_certificate(server)
    client = {
        "dfs.http.policy": "HTTPS_ONLY",
        "dfs.data.transfer.protection": "authentication",
        "dfs.namenode.kerberos.principal": principal("hdfs/_HOST"),
        "dfs.datanode.kerberos.principal": principal("hdfs/_HOST"),
        "dfs.web.authentication.kerberos.principal": principal("HTTP/_HOST"),
    }
    private = {
        "dfs.http.policy": "HTTP_AND_HTTPS",
        "ignore.secure.ports.for.testing": True,  # Plain HTTP otherwise needs ports below 1024.
        "dfs.block.access.token.enable": True,
        "dfs.namenode.keytab.file": keytab,
        "dfs.datanode.keytab.file": keytab,
        "dfs.web.authentication.kerberos.keytab": keytab,
        "hadoop.http.authentication.type": "kerberos",
        "hadoop.http.authentication.kerberos.principal": principal("HTTP/localhost"),
        "hadoop.http.authentication.kerberos.keytab": keytab,
    }
    core = {"hadoop.security.authentication": "kerberos"}
    settings = hdfs_server.launch(server, Additions(core, client, private, options))
    own = {"HDFS_CA_FILE": str(certificate), "HDFS_SUPERUSER": principal("hdfs/localhost")}
    return settings | login | own
