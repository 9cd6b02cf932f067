"""What real Hive writes for a query over random_tables: asked now, or kept from an earlier run."""

import hashlib
import re
import shutil
import sqlite3

from conftest import server
from hivekit import SITE, Hive, HiveError
from serverkit import CACHE, HERE

# With these on, Hive drops rows that `rank() <= n` should keep.
SETTINGS = "SET hive.optimize.topnkey=false; SET hive.limit.pushdown.memory.usage=0;"
OPTIMISERS = ("hive.cbo.enable", "hive.optimize.constant.propagation")
QUERIES_PER_JVM = 3000  # Hive's heap grows with every job.


def visible_bytes(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.glob("[!._]*")))


def export(query, out):
    """Removes `out`, and returns the statement that writes the query's rows there."""
    shutil.rmtree(out, ignore_errors=True)
    return f"{query.prelude} INSERT OVERWRITE LOCAL DIRECTORY '{out}' {query.sql}"


class LiveHive:
    """One session over the tables in `folder`. The first query starts the server."""

    asked = 0  # Of this JVM, by all sessions.

    def __init__(self, folder, ddl):
        self.folder, self.ddl = folder, ddl
        self.session, self.optimised = None, True

    def connect(self):
        if LiveHive.asked >= QUERIES_PER_JVM:
            server("stop", "hive")
            LiveHive.asked = 0
        self.session = Hive(server("start", "hive")["HIVE_SOCKET"])
        name = self.folder.name
        self.session.run_script(
            f"DROP DATABASE IF EXISTS {name} CASCADE; CREATE DATABASE {name}; USE {name};"
            f"{SETTINGS} {self.ddl}"
        )

    def close(self):
        if self.session:
            self.session.__exit__()

    def answer(self, query, optimised):
        """The bytes, or None if Hive refuses the query or fails."""
        if not self.session:
            self.connect()
        if optimised != self.optimised:
            self.optimised = optimised
            for setting in OPTIMISERS:
                self.session.execute(f"SET {setting}={str(optimised).lower()}")
        LiveHive.asked += 1
        out = self.folder.with_name("hive-out")
        try:
            self.session.execute(export(query, out))
        except HiveError:
            return None
        return visible_bytes(out)


class RememberedHive(LiveHive):
    """Asks Hive only what it has not yet answered with this version, settings and tables."""

    def __init__(self, folder, ddl):
        super().__init__(folder, ddl)
        pom = (HERE / "poms" / "hive.xml").read_text()
        version = re.search(r"hive-exec</artifactId>\s*<version>(.+?)<", pom)[1]
        tables = [visible_bytes(table) for table in sorted(folder.iterdir())]
        given = (version, SITE, SETTINGS, OPTIMISERS, ddl.replace(str(folder), ""), tables)
        self.given = hashlib.sha256(repr(given).encode()).hexdigest()
        CACHE.mkdir(parents=True, exist_ok=True)
        self.store = sqlite3.connect(CACHE / "hive-answers.db", timeout=60, isolation_level=None)
        self.store.execute("CREATE TABLE IF NOT EXISTS answers (key PRIMARY KEY, content)")

    def close(self):
        self.store.close()
        super().close()

    def answer(self, query, optimised):
        question = (self.given, optimised, query.prelude, query.sql)
        key = hashlib.sha256(repr(question).encode()).digest()
        kept = self.store.execute("SELECT content FROM answers WHERE key = ?", [key]).fetchone()
        if kept:
            return kept[0]
        content = super().answer(query, optimised)
        self.store.execute("INSERT OR REPLACE INTO answers VALUES (?, ?)", [key, content])
        return content
