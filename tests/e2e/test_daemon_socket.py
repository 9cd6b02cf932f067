"""The control socket: its protocol, who gets in, and clients that misbehave."""

import json
import os
import socket
import stat
import subprocess
from contextlib import ExitStack

import pytest
from conftest import PROGRAM
from daemonkit import Connection
from waiting import wait_until


def test_socat_is_a_client(daemon):
    daemon.job("feed")
    daemon.start()
    requests = b'{"command":"trigger","job":"feed","wait":true}\r\n\n{"command":"status"}'
    command = ["socat", "-t60", "-", f"UNIX-CONNECT:{daemon.socket}"]
    lines = subprocess.run(command, input=requests, capture_output=True, check=True).stdout
    *events, ended, status = map(json.loads, lines.splitlines())
    assert events[0]["event"] == "accepted"
    assert (ended["exit_status"], ended["run"]["uid"]) == (0, os.getuid())
    assert status["jobs"][0]["state"] == "ok"


MALFORMED = [
    (b"status", "not valid JSON"),
    (b'\xff{"command":"status"}', "not valid JSON"),
    (b"[" * 30000, "not valid JSON"),
    (b'{"command":"status","command":"reload"}', "duplicate"),
    (b'{"command":"trigger","job":"fe\\u0000ed"}', "not valid JSON"),
    (b"[]", 'with a "command"'),
    (b'{"command":"statsu"}', 'Did you mean "status"?'),
    (b'{"command":"trigger"}', 'needs a "job"'),
    (b'{"command":"trigger","job":"fed"}', 'Did you mean "feed"?'),
    (b'{"command":"trigger","job":"../jobs/feed"}', "has no job"),
    (b'{"command":"trigger","job":"feed","uid":7}', 'takes no "uid"'),
    (b'{"command":"trigger","job":"feed","wait":"yes"}', "true or false"),
    (b'{"command":"trigger","job":"feed","slot":"soon"}', "soon"),
    (b'{"command":"trigger","job":"feed","params":{"n":"x"}}', "x"),
    (b'{"command":"trigger","job":"feed","params":{"n":1.5}}', "must be a string"),
    (b'{"command":"trigger","job":"feed","params":{"other":1}}', "other"),
    (b'{"command":"logs","run":-1}', "above 0"),
    (b'{"command":"history","job":"feed","limit":99999}', "at most 10000"),
]


def test_malformed_request_is_refused_and_the_connection_goes_on(daemon):
    daemon.job("feed", params={"n": {"type": "int", "default": 1}})
    with daemon.start().connect() as connection:
        for line, message in MALFORMED:
            connection.socket.sendall(line + b"\n")
            reply = connection.read()
            assert (reply["ok"], reply["exit_status"]) == (False, 2), line
            assert message in reply["error"]
        assert connection.send("history", job="feed").read() == {"ok": True, "runs": []}


def test_oversized_request_is_refused(daemon):
    with daemon.start().connect() as connection:
        connection.socket.sendall(b'{"command":"' + b"x" * 5_000_000)
        assert "longer than 65536 bytes" in connection.read()["error"]
        assert connection.read() is None


def test_stalled_clients_hold_nobody_up_and_are_dropped(daemon):
    daemon.job("feed")
    daemon.start()
    descriptors = f"/proc/{daemon.process.pid}/fd"
    before = len(os.listdir(descriptors))
    with ExitStack() as stack:
        stalled = [stack.enter_context(daemon.connect()) for _ in range(600)]
        stalled[-1].socket.sendall(b'{"command":')
        deaf = stack.enter_context(daemon.connect())
        deaf.socket.sendall(b'{"command":"status"}\n' * 3000)
        daemon.trigger("feed", wait=True)
        assert "too many clients" in stalled[0].read()["error"]
        assert "no whole request came" in stalled[-1].read()["error"]
        wait_until(lambda: len(os.listdir(descriptors)) <= before)


def test_run_goes_on_when_its_caller_leaves(daemon, gate):
    daemon.job("feed", gate.query)
    with daemon.start().connect() as connection:
        connection.send("trigger", job="feed", wait=True)
        gate.wait_for_runs()
    gate.open()
    assert daemon.ended("feed")[0]["state"] == "succeeded"


def test_parameter_stays_a_value_in_sql_and_in_paths(daemon, hivefeed):
    params = {"p": {"type": "string"}}
    daemon.job("sql", "SELECT param.p, '${p}'", params=params)
    daemon.job("path", output={"directory": "../out/path/{param.p}", "file": "f"}, params=params)
    daemon.start()
    value = "x' UNION ALL SELECT 1, '${env:HOME}=é"
    hivefeed("trigger", "sql", "--param", f"p={value}", "--wait")
    assert list(daemon.feed("sql").values()) == [f"{value}\x01{value}\n".encode()]
    for value in ("..", "../../escaped", f"{daemon.directory}/escaped"):
        hivefeed("trigger", "path", "--param", f"p={value}", "--wait", status=None)
    inside = daemon.directory / "out/path"
    assert all(inside in path.resolve().parents for path in daemon.directory.rglob("f"))
    assert not (daemon.directory / "escaped").exists()


def ask_as(path, uid, groups):
    """The reply to a trigger from this user, or None if the kernel keeps it out."""
    reader, writer = socket.socketpair()
    if (pid := os.fork()) == 0:
        try:
            os.chdir(path.parent)
            os.setgroups(groups), os.setgid(uid), os.setuid(uid)
            writer.sendall(
                json.dumps(Connection(path.name).send("trigger", job="feed").read()).encode()
            )
        finally:
            os._exit(0)
    with reader:
        writer.close()
        os.waitpid(pid, 0)
        return json.loads(reader.recv(65536) or "null")


@pytest.mark.skipif(os.getuid() != 0, reason="only root can call as another user")
def test_only_the_owner_and_the_group_get_in_and_the_ledger_names_the_caller(daemon):
    daemon.configure(socket_group="users")
    daemon.job("feed")
    daemon.directory.chmod(0o755)
    daemon.start()
    assert (stat.S_IMODE(daemon.socket.stat().st_mode), daemon.socket.group()) == (0o660, "users")
    assert ask_as(daemon.socket, 4321, []) is None
    assert ask_as(daemon.socket, 4321, [daemon.socket.stat().st_gid])["ok"]
    daemon.socket.chmod(0o666)
    assert "user 4322 may not use" in ask_as(daemon.socket, 4322, [])["error"]
    assert [run["uid"] for run in daemon.history("feed")] == [4321]


def test_socket_may_have_a_long_path(daemon, hivefeed):
    daemon.configure(socket="s" * 150 + "/control.sock")
    daemon.launch([PROGRAM, "daemon"])
    wait_until(lambda: hivefeed("status", status=None).status == 0)


def test_other_file_is_never_replaced_by_the_socket(daemon, hivefeed):
    hivefeed.write("sock", "precious")
    assert "another file has that name" in hivefeed("daemon", status=1).err
    assert daemon.socket.read_text() == "precious"
