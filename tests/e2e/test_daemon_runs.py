"""Runs: waiting, limits, retries, hooks, and what survives a stop or a kill."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import pairwise

import pytest
from daemonkit import RECORD, Listener, instant, is_alive
from waiting import wait_until

BAD_ROWS = "CREATE EXTERNAL TABLE t (a INT) LOCATION '../t'; SELECT a FROM t"
SLOT = "2020-01-01"


def note_of(daemon, job):
    return wait_until(lambda: daemon.status(job).get("note"))


def test_trigger_waits_and_exits_as_the_run_does(daemon, hivefeed):
    hivefeed.write("t/a", "1\nx\n")
    daemon.job("good")
    daemon.job("bad", BAD_ROWS, retries=5)
    daemon.job("wrong", "SELECT * FROM nowhere")
    daemon.start()
    assert "succeeded" in hivefeed("trigger", "good", "--wait").err
    assert list(daemon.feed("good").values()) == [b"row\n"]
    assert "t/a:2" in hivefeed("trigger", "bad", "--wait", status=1).err
    assert "nowhere" in hivefeed("trigger", "wrong", "--wait", status=2).err
    (run,) = daemon.history("bad")
    assert (run["state"], run["attempts"]) == ("failed", 1), "a retry cannot help bad data"
    assert "t/a:2" in hivefeed("logs", run["id"]).out
    assert "t/a:2" in hivefeed("history", "bad").out
    assert "t/a:2" in hivefeed("status").out


def test_waiting_caller_is_told_of_progress(daemon, gate):
    daemon.job("feed", gate.query)
    with daemon.start().connect() as connection:
        connection.send("trigger", job="feed", wait=True)
        assert connection.read()["event"] == "accepted"
        assert connection.read()["event"] == "progress"
        gate.open()
        assert connection.reply()["run"]["rows_written"] == 1


def test_two_triggers_in_one_second_never_overwrite_unseen(daemon):
    daemon.job("feed", "SELECT run.id", {"file": "{run.slot:yyyy}"})
    daemon.start()
    first, _ = daemon.trigger("feed"), daemon.trigger("feed")
    assert [run["state"] for run in daemon.ended("feed", 2)] == ["succeeded", "failed"]
    assert list(daemon.feed("feed").values()) == [f"{first}\n".encode()]


def test_stuck_job_with_a_backlog_blocks_no_other(daemon, gate, hivefeed):
    daemon.configure(max_running=2)
    daemon.job("stuck", gate.query)
    daemon.job("other")
    daemon.start()
    for _ in range(5):
        daemon.trigger("stuck")
    hivefeed("trigger", "other", "--wait")
    assert daemon.status("stuck")["queued"] == 4


def test_jobs_take_turns_within_max_running(daemon, gate):
    daemon.configure(max_running=1)
    daemon.job("first", gate.query)
    for name in "ab":
        daemon.job(name, output={"file": "{run.id}"})
    daemon.start().trigger("first")
    for name in "aaabbb":
        daemon.trigger(name)
    gate.open()
    runs = sorted(daemon.ended("a", 3) + daemon.ended("b", 3), key=lambda r: instant(r["started"]))
    assert "".join(run["job"] for run in runs) == "ababab"
    assert all(instant(a["finished"]) <= instant(b["started"]) for a, b in pairwise(runs))


def test_run_waits_for_its_file_without_taking_a_place(daemon, hivefeed):
    daemon.configure(max_running=1)
    daemon.job("feed", wait_for={"file": "../in/{run.date}.done", "poll": "100ms"})
    daemon.job("other")
    daemon.start().trigger("feed", slot=SLOT)
    assert note_of(daemon, "feed") == f'waiting for file "{daemon.directory}/in/{SLOT}.done"'
    hivefeed("trigger", "other", "--wait")
    hivefeed.write(f"in/{SLOT}.done", "")
    assert daemon.ended("feed")[0]["state"] == "succeeded"


def test_run_waits_for_its_partition(daemon, hivefeed):
    ddl = "CREATE EXTERNAL TABLE t (a INT) PARTITIONED BY (dt DATE, r STRING) LOCATION '../t'"
    hivefeed.write("tables/t.hql", ddl)
    hivefeed.write(f"t/dt={SLOT}/r=other/a", "1\n")
    daemon.configure(tables="tables")
    wait_for = {"partition": "default.t/dt={run.date}/r={param.r}", "poll": "100ms"}
    daemon.job("feed", "SELECT sum(a) FROM t", wait_for=wait_for, params={"r": {"type": "string"}})
    daemon.start().trigger("feed", slot=SLOT, params={"r": "x' OR '1"})
    assert note_of(daemon, "feed").startswith(f'waiting for partition "default.t/dt={SLOT}/r=x')
    daemon.trigger("feed", slot=SLOT, params={"r": "EU"})
    wait_until(lambda: daemon.history("feed")[1].get("note"))
    hivefeed.write("new/a", "2\n").parent.rename(daemon.directory / f"t/dt={SLOT}/r=EU")
    assert list(wait_until(lambda: daemon.feed("feed")).values()) == [b"3\n"]


def test_wait_has_a_time_limit(daemon, hivefeed):
    daemon.job("feed", wait_for={"file": "/no/such/file", "timeout": "300ms"}, on_failure=RECORD)
    daemon.start()
    failure = hivefeed("trigger", "feed", "--wait", status=1).err
    assert 'gave up waiting for file "/no/such/file"' in failure
    assert wait_until(lambda: daemon.events)[0]["event"] == "failed"


def test_job_runs_after_the_same_slot_of_another(daemon, gate):
    daemon.job("a_second", schedule="@daily", after="first")
    daemon.job("first", gate.query, schedule="@daily")
    daemon.job("third", after=["first", "a_second"])
    daemon.set_clock("2031-01-01T12:00:00Z")
    daemon.start().step_clock("2031-01-03T12:00:00Z")
    assert note_of(daemon, "a_second") == 'waiting for job "first"'
    gate.open()
    chain = [daemon.ended(job, 2) for job in ("first", "a_second", "third")]
    for earlier, later in pairwise(chain):
        for a, b in zip(earlier, later, strict=True):
            assert (b["slot"], b["state"]) == (a["slot"], "succeeded")
            assert instant(a["finished"]) <= instant(b["started"])


def test_job_does_not_run_after_a_failure_or_a_holiday(daemon, hivefeed):
    hivefeed.write("t/a", "x\n")
    daemon.job("first", BAD_ROWS, schedule={"cron": "@daily", "skip": "01-02"})
    daemon.job("second", schedule="@daily", after="first", on_failure=RECORD)
    daemon.set_clock("2031-01-01T12:00:00Z")
    daemon.start().step_clock("2031-01-03T12:00:00Z")
    assert [run["state"] for run in daemon.ended("second", 2)] == ["skipped", "failed"]
    assert 'after job "first"' in wait_until(lambda: daemon.events)[0]["error"]
    assert daemon.feed("second") == {}


def test_jobs_that_follow_each_other_in_a_circle_do_not_spin(daemon, hivefeed):
    daemon.job("a", after="b")
    daemon.job("b", after="a")
    assert "would wait for itself" in daemon.start().status("a")["problem"]
    hivefeed("trigger", "a", "--wait")
    assert daemon.history("b") == []


def test_timeout_ends_the_attempt_and_retries_back_off(daemon, gate, hivefeed):
    daemon.job("feed", gate.query, timeout="300ms", retries=2, retry_delay="1s", on_failure=RECORD)
    with daemon.start().connect() as connection:
        messages = [connection.send("trigger", job="feed", wait=True).read()]
        while "ok" not in messages[-1]:
            messages.append(connection.read())
    assert messages[-1]["error"] == "error: the run timed out after 0.3 s"
    run = messages[-1]["run"]
    first, second = [m["text"].split(" is due at ") for m in messages if m.get("event") == "note"]
    assert (first[0], second[0], run["state"]) == ("retry 1 of 2", "retry 2 of 2", "failed")
    assert instant(second[1]) - instant(first[1]) >= 2
    assert instant(run["finished"]) >= instant(second[1])
    daemon.stop()
    assert [event["event"] for event in daemon.events] == ["failed"]


def test_retry_after_a_crash_keeps_the_run_its_slot_and_its_sequence(daemon, gate):
    daemon.job(
        "feed", gate.query, {"file": "{run.id}-{run.sequence}"}, retries=1, retry_delay="10ms"
    )
    run = daemon.start().trigger("feed", slot=SLOT)
    gate.wait_for_runs()
    os.kill(daemon.children[0], signal.SIGKILL)
    gate.wait_for_runs(2)
    gate.open()
    (ended,) = daemon.ended("feed")
    assert (ended["state"], ended["attempts"], "error" in ended) == ("succeeded", 2, False)
    assert os.listdir(daemon.directory / "out/feed") == [f"{run}-1"]
    assert "killed by signal 9" in daemon.ask("logs", run=run)["log"]


def test_run_over_its_memory_limit_fails_alone_and_is_not_retried(daemon, gate, hivefeed):
    hoard = "SELECT length(repeat('x', 30000000)); " + gate.query
    daemon.job("hog", hoard, memory_limit="1MiB", retries=3)
    daemon.job("other")
    daemon.start()
    assert "memory limit of 1 MiB" in hivefeed("trigger", "hog", "--wait", status=1).err
    assert daemon.history("hog")[0]["attempts"] <= 1
    hivefeed("trigger", "other", "--wait")


def test_cancel_ends_a_running_and_a_queued_run(daemon, gate, hivefeed):
    daemon.job("feed", gate.query, retries=3, on_failure=RECORD)
    daemon.start()
    running, queued = daemon.trigger("feed"), daemon.trigger("feed")
    gate.wait_for_runs()
    hivefeed("cancel", queued)
    hivefeed("cancel", running)
    assert [run["state"] for run in daemon.history("feed")] == ["cancelled"] * 2
    assert 'its state is "cancelled"' in hivefeed("cancel", running, status=1).err
    assert "999" in hivefeed("cancel", 999, status=2).err
    daemon.stop()
    assert (daemon.feed("feed"), daemon.events) == ({}, [])


@pytest.mark.parametrize(("verb", "state"), [("release", "succeeded"), ("cancel", "cancelled")])
def test_held_run_keeps_later_slots_waiting_until_it_is_dealt_with(daemon, hivefeed, verb, state):
    checks = {"min_rows": 1}
    query = "SELECT 1 FROM (SELECT 1) t WHERE day(run.date) > 2"
    hooks = {"on_failure": RECORD, "on_success": RECORD}
    daemon.job("feed", query, schedule="@daily", checks=checks, wait_for={"poll": "100ms"}, **hooks)
    daemon.set_clock("2031-01-01T12:00:00Z")
    daemon.start().step_clock("2031-01-03T12:00:00Z")
    assert note_of(daemon, "feed") == "waiting for held run 1 to be released or cancelled"
    assert wait_until(lambda: daemon.events)[0]["event"] == "held"
    hivefeed(verb, 1)
    assert [run["state"] for run in daemon.ended("feed", 2)] == [state, "succeeded"]
    daemon.stop()
    successes = [event["run"]["id"] for event in daemon.events if event["event"] == "succeeded"]
    assert sorted(successes) == ([1, 2] if verb == "release" else [2])


def test_cancel_history_and_logs_work_with_no_daemon(daemon, hivefeed):
    daemon.job("feed", checks={"min_rows": 2})
    hivefeed("run", "feed", status=1)
    assert "held" in hivefeed("logs", 1).out
    hivefeed("cancel", 1)
    assert json.loads(hivefeed("history", "feed", "--json").out)["runs"][0]["state"] == "cancelled"
    assert "no daemon is listening" in hivefeed("status", status=1).err


def test_run_by_hand_and_the_daemons_run_take_turns(daemon, gate, hivefeed):
    daemon.job("feed", gate.query, {"file": "{run.sequence}"})
    daemon.start()
    with hivefeed.spawn("run", "feed") as by_hand:
        gate.wait_for_runs()
        daemon.trigger("feed")
        note = note_of(daemon, "feed")
        gate.open()
    assert (note, by_hand.returncode) == ("waiting for another process that is running the job", 0)
    first, second = daemon.ended("feed", 2)
    assert instant(first["finished"]) <= instant(second["started"])
    assert list(daemon.feed("feed")) == ["1", "2"]


def test_command_hook_gets_its_arguments_as_they_are_and_the_event(daemon, hivefeed):
    script = (
        '#!/bin/sh\nprintf "%s|" "$1" "$HIVEFEED_JOB" "$HIVEFEED_ROWS" "$HIVEFEED_FILE"; exit 3'
    )
    hivefeed.write("jobs/hook.sh", script).chmod(0o755)
    daemon.job("feed", on_success=["./hook.sh", "$(touch x); *"], on_failure=RECORD)
    run = daemon.start().trigger("feed", slot=SLOT, wait=True)
    daemon.stop()
    log = hivefeed("logs", run).out
    assert f"$(touch x); *|feed|1|{daemon.directory}/out/feed/20200101-000000|" in log
    assert 'hook "on_success" failed' in log and "ended with status 3" in log
    assert daemon.events == []


def test_hook_that_hangs_is_ended_with_what_it_started(daemon):
    command = ["sh", "-c", "sleep 600 & echo $! > ../pid; wait"]
    daemon.job("feed", on_success={"command": command, "timeout": "2s"})
    run = daemon.start().trigger("feed", wait=True)
    wait_until(lambda: "timed out" in daemon.ask("logs", run=run)["log"])
    wait_until(lambda: not is_alive(int((daemon.directory / "pid").read_text())))


def test_run_by_hand_raises_hooks_and_a_dry_run_does_not(daemon, hivefeed):
    daemon.job("feed", on_success=RECORD)
    hivefeed("run", "feed", "--dry-run")
    assert daemon.events == []
    hivefeed("run", "feed")
    assert [event["run"]["cause"] for event in daemon.events] == ["run"]


class Receiver(Listener):
    """Fails the first post."""

    def __init__(self):
        super().__init__()
        self.posts = []

    def answer(self, request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        self.posts.append((request.path, request.headers["Authorization"], body))
        return 200 if len(self.posts) > 1 else 503, request.headers["Authorization"]


def test_webhook_is_posted_until_it_is_taken_and_its_secrets_stay_out_of_logs(daemon, hivefeed):
    with closing(Receiver()) as receiver:
        hivefeed.write("t/a", "x\n")
        hivefeed.write("credentials/token", "s3cret-token\n")
        daemon.env["HOOK_URL"] = f"http://{receiver.address}/s3cret-path?x=1"
        daemon.env["CREDENTIALS_DIRECTORY"] = str(daemon.directory / "credentials")
        hook = {"webhook_secret": {"env": "HOOK_URL"}, "token": {"credential": "token"}}
        daemon.job("feed", BAD_ROWS, on_failure=hook)
        run = daemon.start().trigger("feed")
        wait_until(lambda: len(receiver.posts) == 2)
    path, authorization, event = receiver.posts[1]
    assert (path, authorization) == ("/s3cret-path?x=1", "Bearer s3cret-token")
    assert (event["event"], event["run"]["id"]) == ("failed", run) and "t/a:1" in event["text"]
    assert "503" in daemon.log and "s3cret" not in daemon.log + daemon.ask("logs", run=run)["log"]


def test_sigterm_lets_the_run_finish_and_starts_no_other(daemon, gate):
    daemon.job("feed", gate.query, {"file": "{run.id}"})
    daemon.start()
    first, second = daemon.trigger("feed"), daemon.trigger("feed")
    gate.wait_for_runs()
    daemon.process.terminate()
    wait_until(lambda: "stopping" in daemon.log)
    gate.open()
    assert daemon.process.wait(60) == 0
    assert list(daemon.feed("feed")) == [str(first)] and not daemon.socket.exists()
    daemon.start().ended("feed", 2)
    assert list(daemon.feed("feed")) == [str(first), str(second)]


def test_run_that_outlasts_the_grace_time_is_left_to_the_next_daemon(daemon, gate, hivefeed):
    daemon.configure(grace="100ms")
    daemon.job("feed", gate.query, on_failure=RECORD)
    daemon.start()
    with hivefeed.spawn("trigger", "feed", "--wait", stderr=subprocess.PIPE) as caller:
        gate.wait_for_runs()
        daemon.stop()
        assert b"stays queued" in caller.stderr.read()
    assert caller.returncode == 1
    gate.open()
    (run,) = daemon.start().ended("feed")
    assert (run["state"], run["attempts"], daemon.events) == ("succeeded", 2, [])


def test_kill_leaves_no_orphan_and_accepted_triggers_survive_it(daemon, gate):
    daemon.job("feed", gate.query, {"file": "{run.id}"})
    daemon.start()
    runs = [daemon.trigger("feed"), daemon.trigger("feed")]
    gate.wait_for_runs()
    (child,) = daemon.children
    daemon.kill()
    wait_until(lambda: not is_alive(child))
    gate.open()
    assert daemon.feed("feed") == {}
    assert [run["state"] for run in daemon.start().ended("feed", 2)] == ["succeeded"] * 2
    assert sorted(os.listdir(daemon.directory / "out/feed")) == list(map(str, runs))


def test_kills_at_any_moment_publish_each_slot_once(daemon):
    daemon.job("feed", "SELECT run.date", {"file": "{run.sequence:00}"}, schedule="@daily")
    daemon.start().ask("backfill", job="feed", to="2020-01-30", **{"from": "2020-01-01"})
    for published in range(2, 30, 3):
        wait_until(lambda least=published: len(daemon.feed("feed")) >= least)
        daemon.kill()
        daemon.start()
    assert [run["state"] for run in daemon.ended("feed", 30)[:30]] == ["succeeded"] * 30
    days = [f"2020-01-{day:02}\n".encode() for day in range(1, 31)]
    assert list(daemon.feed("feed").values())[:30] == days
    assert not list((daemon.directory / "out/feed").glob(".*"))


def test_daemon_waits_out_a_locked_ledger_and_answers_meanwhile(daemon):
    daemon.job("feed")
    daemon.start()
    ledger = sqlite3.connect(daemon.directory / "state/ledger.db", isolation_level=None)
    with closing(ledger), daemon.connect() as connection:
        ledger.execute("BEGIN IMMEDIATE")
        connection.send("trigger", job="feed", wait=True)
        assert daemon.status("feed")["state"] == "new"
        ledger.execute("ROLLBACK")
        assert connection.reply()["ok"]


def test_second_daemon_refuses_to_start(daemon, hivefeed):
    daemon.start()
    hivefeed.write("same_state.yaml", "{state: state, socket: other}")
    hivefeed.write("same_socket.yaml", "{state: other, socket: sock}")
    assert "another daemon is using" in hivefeed("daemon", "--config=same_state.yaml", status=1).err
    assert "is listening" in hivefeed("daemon", "--config=same_socket.yaml", status=1).err
    daemon.ask("status")


def test_broken_job_keeps_its_last_good_version_and_the_rest_reload(daemon, hivefeed):
    hivefeed.write("jobs/query.hql", "SELECT 'old'")
    daemon.job("yaml", None, query_file="query.hql")
    daemon.job("sql", "SELECT 'old'")
    daemon.job("fine", "SELECT 'old'")
    daemon.job("gone")
    daemon.start()
    hivefeed.write("jobs/query.hql", "SELECT 'new'")
    hivefeed.write("jobs/yaml.yaml", "querry: x")
    daemon.job("sql", "SELEKT 'new'")
    daemon.job("fine", "SELECT 'new'")
    (daemon.directory / "jobs/gone.yaml").unlink()
    daemon.hang_up()
    assert 'unknown key "querry"' in hivefeed("reload", status=2).err
    assert 'yaml.yaml:1:1: error: unknown key "querry"' in hivefeed("status").out
    states = {job["job"]: job["state"] for job in daemon.ask("status")["jobs"]}
    assert states == {"fine": "new", "sql": "broken", "yaml": "broken"}
    for name, row in {"yaml": b"old\n", "sql": b"old\n", "fine": b"new\n"}.items():
        daemon.trigger(name, wait=True)
        assert list(daemon.feed(name).values()) == [row]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tables/v.hql", "CREATE VEIW"),
        ("hivefeed.yaml", "{socket: sock, jobs: jobs, state: elsewhere}"),
        ("hivefeed.yaml", "max_runing: 2"),
    ],
)
def test_broken_settings_or_tables_leave_the_jobs_as_they_were(daemon, hivefeed, path, text):
    hivefeed.write("tables/v.hql", "CREATE VIEW v AS SELECT 'old' AS a")
    daemon.configure(tables="tables")
    daemon.job("feed", "SELECT a FROM v")
    daemon.start()
    hivefeed.write(path, text)
    for _ in range(2):
        daemon.ask("reload", ok=False)
    assert '"problem"' in json.dumps(daemon.ask("status"))
    daemon.trigger("feed", wait=True)
    assert list(daemon.feed("feed").values()) == [b"old\n"]


def test_removing_a_job_cancels_its_queue_and_lets_its_run_finish(daemon, gate, hivefeed):
    daemon.job("feed", gate.query)
    daemon.start()
    daemon.trigger("feed"), daemon.trigger("feed")
    gate.wait_for_runs()
    (daemon.directory / "jobs/feed.yaml").unlink()
    hivefeed("reload")
    gate.open()
    assert [run["state"] for run in daemon.ended("feed", 2)] == ["succeeded", "cancelled"]


def test_old_history_and_logs_are_pruned_but_not_the_last_feed_or_rejects(daemon, hivefeed):
    hivefeed.write("t/a", "1\nx\n")
    daemon.job("feed", BAD_ROWS, {"file": "fixed"}, bad_records="reject")
    daemon.start()
    runs = [daemon.trigger("feed", wait=True) for _ in range(3)]
    daemon.configure(keep_history="1s", keep_logs="1s")
    daemon.ask("reload")
    wait_until(lambda: [run["id"] for run in daemon.history("feed")] == runs[-1:])
    wait_until(lambda: not os.listdir(daemon.directory / "state/logs"))
    assert os.path.exists(daemon.history("feed")[0]["reject_file"])


# Answers as Hive would, until it has staged the rows. Then it kills the run, its parent.
DYING_BEELINE = """
import os, pathlib, re, sys
import sys
for statement in sys.stdin:
    folder = re.search("DIRECTORY 'file://(.*?)'", statement)
    if "hivefeed_mark" in statement:
        print("hivefeed_mark\\nhivefeed-mark-C3A9", flush=True)
    elif "LIMIT 0" in statement:
        print("n")
    elif statement.startswith("EXPLAIN"):
        print(f"directory: {folder[1]}\\ncolumns.types int")
    elif folder:
        os.makedirs(folder[1])
        pathlib.Path(folder[1], "000000_0").write_text("1")
        os.kill(os.getppid(), 9)
"""


def test_the_rows_that_a_killed_cluster_run_had_staged_are_removed_at_once(daemon):
    command = [sys.executable, "-c", DYING_BEELINE]
    daemon.configure(cluster={"command": command, "staging": "staging"})
    daemon.job("remote", "SELECT 1 AS n", engine="cluster")
    daemon.start().trigger("remote")
    assert "killed by signal 9" in daemon.ended("remote")[0]["error"]
    assert list((daemon.directory / "staging").iterdir()) == []


def test_a_job_and_its_tables_are_found_with_endings_in_capitals(daemon, hivefeed):
    daemon.configure(tables="tables")
    hivefeed.write("tables/VIEWS.HQL", "CREATE VIEW v AS SELECT 'row'")
    hivefeed.write("jobs/ORDERS.YML", "query: SELECT * FROM v\noutput: {directory: ../out}")
    hivefeed("run", "ORDERS")
    assert hivefeed.files("out") == {"000000_0": b"row\n"}
    assert daemon.start().status("ORDERS")["state"] == "ok"
