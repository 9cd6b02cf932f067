"""What the HDFS and HBase servers share: settings files, calls into Control.java, Kerberos."""

import http.client
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import kdc_server
from serverkit import HOST, ServerError

Properties = Mapping[str, object]

_LOGGING = """\
log4j.rootLogger=WARN,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{HH:mm:ss.SSS} %p %c{1}: %m%n
log4j.logger.org.apache.hadoop.util.NativeCodeLoader=ERROR
"""


@dataclass
class Additions:
    """What a variant of a cluster adds to its settings."""

    core: Properties = field(default_factory=dict)  # To core-site.xml.
    client: Properties = field(default_factory=dict)  # To the service's own site file.
    private: Properties = field(default_factory=dict)  # To the servers' copy of that alone.
    options: Sequence[str] = ()  # To the JVM's command line.


def write_conf(folder: Path, files: Mapping[str, Properties]) -> Path:
    """Fills a folder for the class path: NAME.xml for each of `files`, and the log settings."""
    for name, properties in files.items():
        root = ElementTree.Element("configuration")
        for key, value in properties.items():
            entry = ElementTree.SubElement(root, "property")
            ElementTree.SubElement(entry, "name").text = key
            text = str(value).lower() if isinstance(value, bool) else str(value)
            ElementTree.SubElement(entry, "value").text = text
        ElementTree.indent(root)
        ElementTree.ElementTree(root).write(folder / f"{name}.xml", "utf-8", xml_declaration=True)
    (folder / "log4j.properties").write_text(_LOGGING)
    return folder


def call(port: int | str, verb: str, **arguments: object) -> Any:
    """Performs a verb in the JVM whose control port is `port`. Bytes travel as Latin-1 text."""
    body = json.dumps(arguments, default=lambda value: value.decode("latin-1"))
    connection = http.client.HTTPConnection(HOST, int(port), timeout=900)
    try:
        connection.request("POST", f"/{verb}", body)
        reply = connection.getresponse()
        text = reply.read().decode()
    finally:
        connection.close()
    if reply.status != http.client.OK:
        raise ServerError(f'could not perform "{verb}": {text}')
    return json.loads(text)


def kerberos_login(*services: str) -> tuple[dict[str, str], str, list[str]]:
    """Starts the KDC. Returns a client's settings, the services' keytab and the JVM's options."""
    config = kdc_server.config()
    keytab = kdc_server.keytab(*(f"{service}/localhost" for service in services))
    settings = {
        "KRB5_CONFIG": config,
        "KRB5_PRINCIPAL": principal("feeds"),
        "KRB5_KEYTAB": kdc_server.keytab("feeds"),
    }
    return settings, keytab, [f"-Djava.security.krb5.conf={config}"]


def principal(name: str) -> str:
    return f"{name}@{kdc_server.REALM}"
