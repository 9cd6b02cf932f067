"""Times hivefeed beside its peers, in one run, with all files in memory.

hivefeed is timed as a whole process. A peer is timed inside its process, after its imports, so
Python's start-up does not count against it. Each figure is the best of a few rounds.
"""

import json
import multiprocessing
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("HIVEFEED_PROGRAM", ROOT / "build" / "hivefeed"))
SCRATCH = Path(os.environ.get("HIVEFEED_BENCH_DIR", "/dev/shm/hivefeed-bench"))


@dataclass
class Measure:
    seconds: float
    cpu_seconds: float
    peak_mib: float


_task = None


def _run_task():
    return _task()


def in_child(task):
    """Runs task() in a fork, so that no peer's threads or memory linger in this process."""
    global _task
    _task = task
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_run_task).result()


def duckdb_connection():
    import duckdb

    connection = duckdb.connect()
    connection.sql("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return connection


def measure_call(prepare):
    """prepare() does the imports and returns the function to time."""

    def task():
        call = prepare()
        start, cpu = time.perf_counter(), time.process_time()
        call()
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
        return Measure(seconds, cpu, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)

    return in_child(task)


def measure_command(command, **options):
    """GNU time reports the memory, since a child of Python would inherit Python's peak."""
    start = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%U %S %M", *map(str, command)], stderr=subprocess.PIPE, **options
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr.decode(errors='replace')}")
    user, system, peak = map(float, done.stderr.split()[-3:])
    return Measure(seconds, user + system, peak / 1024)


def server(*arguments):
    """Runs tests/servers/server with a JVM fit for timing, and returns what it prints."""
    command = [ROOT / "tests" / "servers" / "server", *map(str, arguments)]
    lines = subprocess.check_output(
        command, text=True, env=os.environ | {"HIVEFEED_BENCH_JVM": "1"}
    )
    return dict(line.split("=", 1) for line in lines.splitlines() if "=" in line)


class Bench:
    def __init__(self, only="", rounds=3, peers=True):
        self.only, self.rounds, self.peers = only, rounds, peers
        self.directory = SCRATCH / f"run-{os.getpid()}"
        self.directory.mkdir(parents=True)
        self.env = os.environ | {"XDG_STATE_HOME": str(self.directory / "state")}

    def wants(self, name):
        return re.search(self.only, name, re.IGNORECASE)

    def fresh(self, name):
        path = self.directory / name
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir()
        return path

    def best(self, measure):
        """The fastest of several calls of measure(), with the highest peak of memory."""
        rounds = [measure() for _ in range(self.rounds)]
        fastest = min(rounds, key=lambda one: one.seconds)
        return Measure(fastest.seconds, fastest.cpu_seconds, max(one.peak_mib for one in rounds))

    def hivefeed(self, *arguments, **options):
        return measure_command([PROGRAM, *arguments], env=self.env, **options)

    def job(self, query, output, **keys):
        """Times a job. Its feed stays in self.directory / "feed"."""
        path = self.directory / "job.yaml"
        feed = {"directory": str(self.directory / "feed")} | output
        path.write_text(json.dumps({"query": query, "output": feed} | keys, ensure_ascii=False))

        def once():
            self.fresh("feed")
            self.fresh("state")
            return self.hivefeed("run", path)

        return self.best(once)

    def report(self, name, ours, peers, target=None, note=""):
        """`peers` maps names to Measures; the ratio is against the fastest."""
        line = (
            f"{name:<44} {ours.seconds:7.4f} s {ours.cpu_seconds:6.2f} cpu {ours.peak_mib:5.0f} MiB"
        )
        if peers:
            ratio = min(peer.seconds for peer in peers.values()) / ours.seconds
            line += f" {ratio:5.1f}x"
            if target:
                line += f" (target {target}x{'' if ratio >= target else ', SHORT'})"
        for peer, measure in peers.items():
            line += f" | {peer} {measure.seconds:.3f} s {measure.peak_mib:.0f} MiB"
        print(line + (f" | {note}" if note else ""))
        sys.stdout.flush()

    def figure(self, name, value, unit, most=None):
        """A figure that is no ratio, with the most that it may be."""
        bound = "" if most is None else f" (at most {most}{'' if value <= most else ', SHORT'})"
        print(f"{name:<44} {value:7.1f} {unit}{bound}")
        sys.stdout.flush()
