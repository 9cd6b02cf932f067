"""What every test server shares: a run directory, ports, processes and waiting.

A server is a module NAME_server.py in this folder, found by its name. It holds:

    def start(server: Server) -> dict[str, str]   sets up server.directory (empty at first), spawns,
                                                  waits, and returns the KEY=VALUE settings to print
    VERBS = {"restart": restart}                  optional: each takes (server, *arguments)
    def stop(server: Server) -> None              optional: runs before the processes are ended

Every process must bind to HOST only; `start` checks that and refuses a server that does not.
Java servers also use jvm.py.
"""

import contextlib
import fcntl
import hashlib
import importlib
import json
import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hivefeed-tests"

Command = Sequence[str | Path]


class ServerError(Exception):
    """A server could not be fetched, started or reached."""


def names() -> list[str]:
    return sorted(path.name.removesuffix("_server.py") for path in HERE.glob("*_server.py"))


def note(text: str) -> None:
    """Progress goes to standard error, since standard output is for settings alone."""
    print(text, file=sys.stderr, flush=True)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def free_ports(count: int) -> list[int]:
    """Distinct free ports, below the range that the kernel hands to outgoing connections.

    A port in that range could be taken by any client while its server starts or restarts.
    """
    ports: list[int] = []
    while len(ports) < count:
        port = 10000 + int.from_bytes(os.urandom(2), "big") % 22000
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((HOST, port))
            if port not in ports:
                ports.append(port)
    return ports


def free_port() -> int:
    return free_ports(1)[0]


def program(name: str, package: str) -> str:
    """The path of a program, which may be in sbin. `package` is the Debian package to suggest."""
    found = shutil.which(name, path=f"{os.environ.get('PATH', '')}:/usr/sbin:/sbin")
    if not found:
        raise ServerError(f'program "{name}" is missing; install the Debian package {package}')
    return found


def _process_options(env: Mapping[str, str] | None, user: str | None) -> dict[str, Any]:
    options: dict[str, Any] = {"env": {**os.environ, **(env or {})}}
    if user and os.geteuid() == 0:
        options.update(user=user, group=pwd.getpwnam(user).pw_gid, extra_groups=[])
    return options


def run(
    command: Command,
    *,
    env: Mapping[str, str] | None = None,
    user: str | None = None,
    cwd: Path | None = None,
    stdin: str = "",
) -> str:
    """Runs a command to its end and returns its output. `user` applies only when run by root."""
    done = subprocess.run(
        command,
        input=stdin,
        capture_output=True,
        text=True,
        errors="replace",
        cwd=cwd,
        check=False,
        **_process_options(env, user),
    )
    if done.returncode != 0:
        output = _tail(done.stdout + done.stderr)
        raise ServerError(f"{command[0]} exited with status {done.returncode}:\n{output}")
    return done.stdout


def cached(name: str, content: bytes, build: Callable[[Path], object]) -> Path:
    """A folder that `build` fills once for each distinct `content`, shared by all checkouts."""
    folder = CACHE / f"{name}-{hashlib.sha256(content).hexdigest()[:12]}"
    with locked(CACHE / f"{name}.lock"):
        if not folder.exists():
            partial = CACHE / f"{name}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            build(partial)
            partial.rename(folder)
    return folder


def _tail(text: str) -> str:
    return "\n".join(text.splitlines()[-40:])


def _birth(pid: int) -> str | None:
    """When a live process started, which tells it from a later one that has the same id."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    # A JVM's first thread is a zombie while its other threads still hold files and ports.
    return None if fields[0] == "Z" and fields[17] == "1" else fields[19]


def _run_root() -> Path:
    """In the temporary folder, not the checkout, so that a server that drops root can reach it."""
    checkout = hashlib.sha256(bytes(HERE)).hexdigest()[:10]
    root = Path(tempfile.gettempdir()) / f"hivefeed-tests-{os.geteuid()}-{checkout}"
    root.mkdir(exist_ok=True)
    if root.lstat().st_uid != os.geteuid():
        raise ServerError(f'directory "{root}" belongs to another user')
    root.chmod(0o755)
    return root


class Server:
    """One named server of this checkout: its directory and the processes recorded there."""

    def __init__(self, name: str) -> None:
        if name not in names():
            raise ServerError(f'unknown server "{name}"; the servers are {", ".join(names())}')
        self.name = name
        self.directory = _run_root() / name
        self._lock = self.directory.with_suffix(".lock")
        self._settings = self.directory / "settings.json"
        self._module = importlib.import_module(f"{name}_server")

    def start(self) -> dict[str, str]:
        """Starts the server afresh unless it is running, and returns its settings."""
        with locked(self._lock):
            if not self.running():
                self._end_all()
                shutil.rmtree(self.directory, ignore_errors=True)
                self.directory.mkdir()
                self.directory.chmod(0o755)
                try:
                    settings = self._module.start(self)
                    self._require_loopback()
                except BaseException:
                    self._end_all()
                    raise
                self._settings.write_text(json.dumps({k: str(v) for k, v in settings.items()}))
            return self.settings()

    def stop(self) -> None:
        """Ends the server and removes its data."""
        with locked(self._lock):
            try:
                if self.running() and hasattr(self._module, "stop"):
                    self._module.stop(self)
            finally:
                self._end_all()
                shutil.rmtree(self.directory, ignore_errors=True)

    def perform(self, verb: str, arguments: Sequence[str] = ()) -> dict[str, str]:
        """Runs one of the module's own VERBS on a server that has been started."""
        verbs = getattr(self._module, "VERBS", {})
        if verb not in verbs:
            known = ", ".join(["start", "stop", "status", *verbs])
            raise ServerError(f'server "{self.name}" has no verb "{verb}"; it has {known}')
        with locked(self._lock):
            self.settings(require_running=False)
            return verbs[verb](self, *arguments) or {}

    def running(self) -> bool:
        return self._settings.exists() and all(map(self.pid, self._processes()))

    def settings(self, *, require_running: bool = True) -> dict[str, str]:
        if not (self.running() if require_running else self._settings.exists()):
            raise ServerError(f'server "{self.name}" is not running')
        return json.loads(self._settings.read_text())

    def subdirectory(self, name: str, *, user: str | None = None) -> Path:
        """A folder in the run directory. When run by root, it is given to `user`."""
        path = self.directory / name
        path.mkdir(parents=True, exist_ok=True)
        if user and os.geteuid() == 0:
            shutil.chown(path, user, pwd.getpwnam(user).pw_gid)
        return path

    def spawn(
        self,
        command: Command,
        *,
        process: str = "main",
        env: Mapping[str, str] | None = None,
        user: str | None = None,
    ) -> None:
        """Starts a program that stays in the foreground, with PROCESS.pid and PROCESS.log."""
        with (self.directory / f"{process}.log").open("ab") as log:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.directory,
                start_new_session=True,
                **_process_options(env, user),
            )
        (self.directory / f"{process}.pid").write_text(f"{child.pid} {_birth(child.pid)}\n")

    def pid(self, process: str = "main") -> int | None:
        """The id of a recorded process, if it is still alive."""
        try:
            pid, birth = (self.directory / f"{process}.pid").read_text().split()
        except FileNotFoundError:
            return None
        return int(pid) if _birth(int(pid)) == birth else None

    def end(self, process: str = "main", how: signal.Signals = signal.SIGKILL) -> None:
        """Signals a recorded process with its group, waits for its end and forgets it."""
        deadline = time.monotonic() + 60
        pid = self.pid(process)
        if pid:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(pid, how)
        while pid and self.pid(process):
            if time.monotonic() > deadline:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(pid, signal.SIGKILL)
            time.sleep(0.05)
        (self.directory / f"{process}.pid").unlink(missing_ok=True)

    def wait_until(self, request: Callable[[], Any], *, seconds: float = 300) -> Any:
        """Repeats a real request until it returns something true; an exception means "not yet".

        Fails at once, with the tail of the logs, if one of the server's processes dies.
        """
        deadline = time.monotonic() + seconds
        answer: Any = None
        while time.monotonic() < deadline:
            for process in self._processes():
                if not self.pid(process):
                    raise self.failure(f'process "{process}" ended')
            try:
                if answer := request():
                    return answer
            except Exception as error:  # noqa: BLE001 - every client library has its own kinds
                answer = error
            time.sleep(0.25)
        raise self.failure(f"no answer within {seconds} s (last: {answer!r})")

    def failure(self, what: str) -> ServerError:
        tails = [
            f"--- {log}\n{_tail(log.read_text(errors='replace'))}"
            for log in sorted(self.directory.glob("*.log"))
        ]
        return ServerError("\n".join([f'server "{self.name}": {what}', *tails]))

    def _processes(self) -> list[str]:
        return sorted(path.stem for path in self.directory.glob("*.pid"))

    def _end_all(self) -> None:
        self._settings.unlink(missing_ok=True)
        for process in self._processes():
            self.end(process)

    def _require_loopback(self) -> None:
        pids = {str(self.pid(process)) for process in self._processes()}
        for line in run([program("ss", "iproute2"), "-Hltunp"]).splitlines():
            address = line.split()[4]
            ours = pids.intersection(re.findall(r"pid=(\d+)", line))
            if ours and not re.match(r"127\.|\[::1\]|\[::ffff:127\.", address):
                raise ServerError(f'server "{self.name}" listens on {address}, not on {HOST} only')
