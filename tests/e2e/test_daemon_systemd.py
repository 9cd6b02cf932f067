"""The units, and the protocols by which the daemon talks to systemd."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import suppress

import pytest
from conftest import PROGRAM, ROOT
from waiting import wait_until

# Runs a command with mounts that nothing else sees.
PRIVATE_MOUNTS = ["unshare", "--mount"] + ([] if os.getuid() == 0 else ["--map-root-user"])


def write_units(hivefeed):
    template = (ROOT / "systemd/hivefeed.service.in").read_text()
    hivefeed.write("units/hivefeed.socket", (ROOT / "systemd/hivefeed.socket").read_text())
    service = template.replace("@bindir@", str(PROGRAM.parent))
    return hivefeed.write("units/hivefeed.service", service)


def analyze(*arguments):
    done = subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_units_are_valid_and_score_under_2_with_the_paths_that_check_prints(daemon, hivefeed):
    daemon.job("a", output={"directory": "/srv/feeds/a/{run.date}", "staging": "/srv/feeds/a/s"})
    daemon.job("b", output={"directory": "/srv/100% b"})
    daemon.job("c", output={"directory": "/var/tmp/c"})
    drop_in = hivefeed("check", "--offline").out.split("\n\n")[1]
    assert drop_in.splitlines()[1:] == [
        "[Service]",
        'ReadWritePaths="-/srv/100%% b"',
        "ReadWritePaths=-/srv/feeds/a",
        "ReadWritePaths=-/var/tmp/c",
    ]
    service = write_units(hivefeed)
    hivefeed.write("units/hivefeed.service.d/override.conf", drop_in)
    assert "hivefeed" not in analyze("verify", "--man=no", service)
    report = analyze("security", "--offline=true", service)
    assert float(re.search(r"Overall exposure level.*: (\d+\.\d)", report)[1]) < 2.0


def test_feeds_are_written_when_only_the_state_and_the_printed_paths_are_writable(daemon, hivefeed):
    daemon.configure(socket="state/sock")
    daemon.socket = daemon.directory / "state/sock"
    daemon.job(
        "listed", output={"directory": "../out/listed/{run.date}", "staging": "../out/stage"}
    )
    folders = [*json.loads(hivefeed("check", "--json").out)["read_write_paths"], "state"]
    daemon.job("unlisted", output={"directory": "../elsewhere"})
    for folder in folders:
        (daemon.directory / folder).mkdir(parents=True)
    binds = "".join(f"mount --bind {folder} {folder}; " for folder in folders)
    script = f'mount --bind . .; cd "$PWD"; {binds} mount -o remount,bind,ro .; exec "$@"'
    daemon.start(*PRIVATE_MOUNTS, "sh", "-ec", script, "sh")
    hivefeed("trigger", "listed", "--wait")
    assert list(daemon.feed("listed").values()) == [b"row\n"]
    refusal = hivefeed("trigger", "unlisted", "--wait", status=1).err
    assert "Read-only file system" in refusal and "ReadWritePaths=" in refusal


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a folder away")
def test_root_leaves_nothing_that_the_services_user_could_not_replace(daemon, hivefeed):
    daemon.job("feed")
    state = daemon.directory / "state"
    state.mkdir()
    shutil.chown(state, "daemon")
    assert 'belongs to user "daemon"' in hivefeed("run", "feed", status=1).err
    hivefeed("run", "feed", "--dry-run")
    assert list(state.iterdir()) == [] and not (daemon.directory / "out").exists()


def datagram_socket(path):
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    listener.bind(str(path))
    listener.settimeout(60)
    return listener


def next_with(listener, text):
    while text not in (message := listener.recv(65536).decode()):
        pass
    return message


def test_activation_serves_the_first_caller_and_notifies_of_each_stage(daemon, hivefeed):
    daemon.job("feed", on_success=["sh", "-c", "env > ../env; ls /proc/$$/fd > ../fds"])
    with datagram_socket(daemon.directory / "notify") as manager:
        passed = {
            "NOTIFY_SOCKET": daemon.directory / "notify",
            "WATCHDOG_USEC": 600_000,
            "HIVEFEED_CONFIG": hivefeed.env["HIVEFEED_CONFIG"],
        }
        options = [f"--setenv={name}={value}" for name, value in passed.items()]
        daemon.launch(["systemd-socket-activate", "-l", daemon.socket, *options, PROGRAM, "daemon"])
        wait_until(lambda: "Listening on" in daemon.log)
        assert not (daemon.directory / "state").exists()
        with daemon.connect() as connection:
            connection.send("trigger", job="feed", wait=True)
            assert "STATUS=jobs: 1, problems: 0" in next_with(manager, "READY=1")
            next_with(manager, "WATCHDOG=1")
            next_with(manager, "WATCHDOG=1")
            daemon.process.send_signal(signal.SIGHUP)
            assert "MONOTONIC_USEC=" in next_with(manager, "RELOADING=1")
            next_with(manager, "READY=1")
            daemon.process.terminate()
            assert "EXTEND_TIMEOUT_USEC=75000000" in next_with(manager, "STOPPING=1")
            manager.close()
            assert connection.reply()["ok"]
        assert daemon.process.wait(60) == 0
    assert daemon.socket.exists(), "the socket is systemd's"
    assert not re.search("NOTIFY_|WATCHDOG_|LISTEN_", (daemon.directory / "env").read_text())
    assert "3" not in (daemon.directory / "fds").read_text().split()


def test_activation_on_another_socket_than_the_settings_name_is_refused(daemon, hivefeed):
    other = daemon.directory / "other"
    command = [PROGRAM, "daemon", "--config", "hivefeed.yaml"]
    daemon.launch(["systemd-socket-activate", "-l", other, *command])
    wait_until(lambda: "Listening on" in daemon.log)
    with socket.socket(socket.AF_UNIX) as client, suppress(ConnectionError):
        client.connect(str(other))
    assert daemon.process.wait(60) == 2 and "ListenStream=" in daemon.log


def test_journal_entries_carry_the_job_and_the_run(daemon):
    daemon.job("feed")
    (daemon.directory / "run/systemd/journal").mkdir(parents=True)
    (daemon.directory / "daemon.log").touch()
    stream = (daemon.directory / "daemon.log").stat()
    daemon.env["JOURNAL_STREAM"] = f"{stream.st_dev}:{stream.st_ino}"
    folder = os.open(daemon.directory / "run/systemd/journal", os.O_PATH)
    with datagram_socket(f"/proc/self/fd/{folder}/socket") as journal:
        os.close(folder)
        daemon.start(*PRIVATE_MOUNTS, "sh", "-ec", 'mount -n --bind run /run; exec "$@"', "sh")
        run = daemon.trigger("feed", wait=True)
        fields = set(next_with(journal, "succeeded").splitlines())
    assert {"HIVEFEED_JOB=feed", f"HIVEFEED_RUN={run}", "PRIORITY=6"} <= fields
    assert daemon.log == ""
