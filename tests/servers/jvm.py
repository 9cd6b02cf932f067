"""Java for the test servers: jars from Maven Central, small mains, and the JVM's command line."""

import os
import socket
from collections.abc import Sequence
from pathlib import Path

from serverkit import CACHE, HERE, ServerError, cached, note, program, run

# What Hadoop, HBase and Hive reach into on Java 17.
OPENS = [
    *(
        f"--add-opens=java.base/{package}=ALL-UNNAMED"
        for package in [
            "java.lang",
            "java.lang.reflect",
            "java.io",
            "java.net",
            "java.nio",
            "java.util",
            "java.util.concurrent",
            "java.util.concurrent.atomic",
            "sun.nio.ch",
            "jdk.internal.ref",
        ]
    ),
    *(
        f"--add-exports={package}=ALL-UNNAMED"
        for package in [
            "java.base/jdk.internal.misc",
            "java.base/sun.net.dns",
            "java.base/sun.net.util",
            "java.security.jgss/sun.security.krb5",
        ]
    ),
]


def jars(name: str) -> str:
    """The class path of poms/NAME.xml, in Maven's order. Fetches it the first time."""
    pom = HERE / "poms" / f"{name}.xml"

    def resolve(folder: Path) -> None:
        note(f"fetching the jars of {name} from Maven Central")
        run(
            [
                program("mvn", "maven"),
                *("--batch-mode", "--quiet", "--file", pom),
                f"-Dmaven.repo.local={CACHE / 'maven'}",
                "-Dmaven.artifact.threads=16",
                "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath",
                f"-Dmdep.outputFile={folder / 'classpath'}",
            ],
            env={"MAVEN_OPTS": f"-XX:TieredStopAtLevel=1 {os.environ.get('MAVEN_OPTS', '')}"},
        )

    return (cached(f"{name}-jars", pom.read_bytes(), resolve) / "classpath").read_text().strip()


def classpath(name: str, *mains: str) -> str:
    """The jars of poms/NAME.xml, preceded by java/MAIN.java, compiled, for each of `mains`."""
    libraries = jars(name)
    if not mains:
        return libraries
    sources = [HERE / "java" / f"{main}.java" for main in mains]
    content = b"".join([libraries.encode(), *(source.read_bytes() for source in sources)])

    def compile_into(folder: Path) -> None:
        javac = [program("javac", "default-jdk-headless"), "-J-XX:TieredStopAtLevel=1"]
        run([*javac, "-proc:none", "-encoding", "UTF-8", "-cp", libraries, "-d", folder, *sources])

    return f"{cached(f'{name}-classes', content, compile_into)}:{libraries}"


def for_benchmark() -> bool:
    """HIVEFEED_BENCH_JVM=1 asks for a server at full speed instead of one that starts quickly."""
    return os.environ.get("HIVEFEED_BENCH_JVM") == "1"


def _require_own_name() -> None:
    """Hadoop and Hive look it up, and Hive retries for minutes."""
    name = socket.gethostname()
    try:
        socket.gethostbyname(name)
    except OSError as error:
        raise ServerError(f'host name "{name}" does not resolve; add it to /etc/hosts') from error


def java(
    class_path: str,
    main: str,
    *arguments: str | Path,
    heap: str = "384m",
    options: Sequence[str] = (),
) -> list[str]:
    """A command line for Server.spawn or serverkit.run."""
    _require_own_name()
    frugal = [f"-Xmx{heap}", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    return [
        program("java", "default-jdk-headless"),
        *(["-Xmx3g", "-XX:+UseParallelGC"] if for_benchmark() else frugal),
        "-XX:-UsePerfData",
        "-Djava.net.preferIPv4Stack=true",
        "-Dfile.encoding=UTF-8",
        *options,
        *("-cp", class_path, main),
        *map(str, arguments),
    ]
