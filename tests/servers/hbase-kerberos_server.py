"""The cluster of hbase_server.py, accepting only Kerberos (SASL GSSAPI, as hbase/localhost).

`server start hbase-kerberos` starts `kdc` too. It prints what `hbase` prints, and
    KRB5_CONFIG, KRB5_PRINCIPAL, KRB5_KEYTAB   a client's login; `server ticket kdc feeds` uses it

The servers offer all three values of hbase.rpc.protection, so the client's setting decides.
ZooKeeper is open to everyone, and any principal may use any table. hbase_driver.HBase works as
usual. After stopping `kdc`, stop this server too: its keys are gone.
"""

import hbase_server
from hadoopkit import Additions, kerberos_login, principal
from serverkit import Server


def start(server: Server) -> dict[str, str]:
    login, keytab, options = kerberos_login("hbase")
    client = {"hbase.security.authentication": "kerberos"}
    private = {"hbase.rpc.protection": "authentication,integrity,privacy"}
    for role in ("master", "regionserver"):
        client[f"hbase.{role}.kerberos.principal"] = principal("hbase/_HOST")
        private[f"hbase.{role}.keytab.file"] = keytab
    core = {"hadoop.security.authentication": "kerberos"}
    settings = hbase_server.launch(server, Additions(core, client, private, options))
    return settings | login
