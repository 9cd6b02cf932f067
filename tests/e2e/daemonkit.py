"""A real daemon in a scratch directory, and what tests need around it."""

import json
import math
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from waiting import wait_until

ENDED = {"succeeded", "failed", "cancelled", "skipped", "held"}
# A hook that appends its event to the file "events", beside the jobs folder.
RECORD = ["sh", "-c", "cat >> ../events"]


def instant(text):
    return datetime.fromisoformat(text).timestamp()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_alive(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


class Connection:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        try:
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        self.lines = self.socket.makefile("rb")

    def send(self, command, **keys):
        self.socket.sendall(json.dumps({"command": command} | keys).encode() + b"\n")
        return self

    def read(self):
        """The next message, or None at the end."""
        line = self.lines.readline()
        return json.loads(line) if line else None

    def reply(self):
        while "event" in (message := self.read()):
            pass
        return message

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.lines.close()
        self.socket.close()


class Daemon:
    def __init__(self, hivefeed, program):
        self.program = program
        self.hivefeed, self.directory = hivefeed, hivefeed.directory
        self.socket = self.directory / "sock"
        self.process, self.env = None, {}
        (self.directory / "jobs").mkdir()
        hivefeed.env["HIVEFEED_CONFIG"] = str(self.directory / "hivefeed.yaml")
        self.configure()

    def configure(self, **keys):
        settings = {"jobs": "jobs", "state": "state", "socket": "sock"} | keys
        self.hivefeed.write("hivefeed.yaml", json.dumps(settings))

    def job(self, name, query="SELECT 'row'", output=None, **keys):
        """By default each run adds a file named by its slot, in the folder out/NAME."""
        feed = {"directory": f"../out/{name}", "file": "{run.slot:yyyyMMdd-HHmmss}"}
        job = {"query": query, "output": feed | (output or {})} | keys
        self.hivefeed.write(f"jobs/{name}.yaml", json.dumps(job, indent=1))

    def feed(self, name):
        return self.hivefeed.files(f"out/{name}")

    def set_clock(self, text):
        """From now on the daemon's wall clock runs from this time."""
        offset = math.ceil(instant(text) - time.time())
        self.hivefeed.write("clock.new", f"{offset:+d}\n").rename(self.directory / "clock")
        self.env |= {
            "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
            "FAKETIME_TIMESTAMP_FILE": str(self.directory / "clock"),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "NO_FAKE_STAT": "1",
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            # libfaketime hides timed waits from the sanitizer, which then sees locks held twice.
            "TSAN_OPTIONS": os.environ.get("TSAN_OPTIONS", "") + ":report_bugs=0",
        }

    def step_clock(self, text):
        """The reload only saves waiting the few seconds until the daemon looks at the clock."""
        self.set_clock(text)
        self.ask("reload")

    def launch(self, command, **options):
        with open(self.directory / "daemon.log", "ab") as log:
            environment = self.hivefeed.env | self.env
            options = {"stderr": log, "env": environment, "cwd": self.directory} | options
            self.process = subprocess.Popen(list(map(str, command)), **options)

    def start(self, *wrapper, **options):
        self.launch([*wrapper, self.program, "daemon"], **options)
        wait_until(self.answers)
        return self

    def answers(self):
        assert self.process.poll() is None, self.log
        with suppress(FileNotFoundError, ConnectionError):
            return self.ask("status")

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return (self.directory / "daemon.log").read_text(errors="replace")

    @property
    def children(self):
        pid = self.process.pid
        return [int(n) for n in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]

    @property
    def events(self):
        """What the RECORD hook has been given."""
        path = self.directory / "events"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [json.loads(line) for line in lines]

    def connect(self):
        return Connection(self.socket)

    def ask(self, command, ok=True, **keys):
        with self.connect() as connection:
            reply = connection.send(command, **keys).reply()
        assert reply["ok"] == ok, reply
        return reply

    def trigger(self, job, **keys):
        return self.ask("trigger", job=job, **keys)["run"]["id"]

    def status(self, job):
        return self.ask("status", job=job)["jobs"][0]

    def history(self, job):
        """Oldest first."""
        return self.ask("history", job=job, limit=10000)["runs"][::-1]

    def ended(self, job, count=1):
        """The job's history, once it has this many runs and those have ended."""

        def settled():
            runs = self.history(job)
            return len(runs) >= count and all(r["state"] in ENDED for r in runs[:count]) and runs

        return wait_until(settled)

    def slots(self, job, count):
        return [(run["slot"], run["state"]) for run in self.ended(job, count)]

    def hang_up(self):
        loads = self.log.count("ready with")
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.log.count("ready with") > loads)

    def close(self):
        """One that still runs must stop cleanly."""
        if not self.process or self.process.returncode is not None:
            return
        try:
            self.process.send_signal(signal.SIGINT)  # Two signals skip the grace time.
            self.stop()
        finally:
            self.kill()
            sys.stderr.write(self.log[-5000:])


class Listener:
    """An HTTP server on loopback, whose answer(request) gives a status and a JSON body."""

    def __init__(self):
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, body = outer.answer(self)
                text = json.dumps(body).encode()
                with suppress(ConnectionError):
                    self.send_response(status)
                    self.send_header("Content-Length", str(len(text)))
                    self.end_headers()
                    self.wfile.write(text)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()


class Gate(Listener):
    """An empty WebHDFS folder that answers only once it is opened, so `query` runs until then."""

    def __init__(self):
        super().__init__()
        self.opened, self.arrivals = threading.Event(), 0
        location = f"webhdfs://{self.address}/t"
        self.query = (
            f"CREATE EXTERNAL TABLE t (a INT) LOCATION '{location}'; SELECT count(*) FROM t"
        )

    def answer(self, request):
        self.arrivals += 1
        self.opened.wait()
        if "op=GETFILESTATUS" in request.path:
            folder = {"type": "DIRECTORY", "length": 0, "modificationTime": 0, "pathSuffix": ""}
            return 200, {"FileStatus": folder}
        listing = {"partialListing": {"FileStatuses": {"FileStatus": []}}, "remainingEntries": 0}
        return 200, {"DirectoryListing": listing}

    def wait_for_runs(self, count=1):
        wait_until(lambda: self.arrivals >= count)

    def open(self):
        self.opened.set()

    def close(self):
        self.open()
        super().close()
