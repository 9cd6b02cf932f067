"""Delivery to folders: order, retries, and a failure or a kill at every step."""

import json
import re
import shutil

import pytest
from daemonkit import RECORD
from jobs import ROWS, export, ledger, numbered, write_job
from test_run_faults import broken, each_step
from waiting import wait_until

TSV = {"format": "tsv", "null_as": "\\N"}
DAILY = TSV | {"file": "feed_{run.sequence}.tsv"}
PARTS = TSV | {"split": {"rows": 2}}


def configure(hivefeed, **destinations):
    """Each is a folder of its own name."""
    places = {name: {"url": name, "retries": 0} | keys for name, keys in destinations.items()}
    path = hivefeed.write("hivefeed.yaml", json.dumps({"destinations": places}))
    hivefeed.env["HIVEFEED_CONFIG"] = str(path)


def block(hivefeed, name):
    return hivefeed.write(name, "a file is in the folder's place")


def collect(hivefeed, name="acme"):
    files = hivefeed.files(name)
    for file in files:
        (hivefeed.directory / name / file).unlink()
    return files


def states(hivefeed):
    return ledger(hivefeed, "SELECT run, destination, state FROM deliveries ORDER BY 1, 2")


def test_every_destination_gets_every_file(hivefeed):
    configure(hivefeed, acme={"permissions": "0600"}, archive={})
    deliver = ["acme", {"to": "archive", "folder": "{run.date:yyyy}/"}]
    output = TSV | {"split": {"by": ["name"]}, "checksum": "md5", "manifest": "manifest.json"}
    files = export(hivefeed, output, "--slot", "2026-03-01", deliver=deliver)
    assert len(files) == 8
    assert hivefeed.files("acme") == hivefeed.files("archive/2026") == files
    assert (hivefeed.directory / "acme/_SUCCESS").stat().st_mode & 0o777 == 0o600
    assert not list(hivefeed.directory.glob("a*/**/.*"))
    assert "acme: delivered, archive: delivered" in hivefeed("history", "job").out


def test_a_dry_run_and_a_check_deliver_nothing(hivefeed):
    configure(hivefeed, acme={})
    obstacle = block(hivefeed, "acme")
    job = write_job(hivefeed, DAILY, deliver="acme")
    assert 'destination "acme": there is no folder' in hivefeed("check", job, status=None).err
    hivefeed("run", job, status=1)
    obstacle.unlink()
    hivefeed("run", job, "--dry-run")
    hivefeed("check", job)
    assert not obstacle.exists() and states(hivefeed) == [(1, "acme", "pending")]


def test_a_failed_destination_catches_up_in_order_without_the_query(hivefeed):
    configure(hivefeed, acme={}, archive={})
    obstacle = block(hivefeed, "acme")
    output = DAILY | {"manifest": "manifest.json", "done_file": "done", "keep": "1ms"}
    for count in (1, 2):
        job = write_job(hivefeed, output, rows=numbered(count), deliver=["acme", "archive"])
        error = hivefeed("run", job, status=1).err
        assert f'run {count} is published, but not delivered to "acme"' in error
    assert "Run 1 must arrive there first" in error
    assert list(collect(hivefeed, "archive")) == [
        "done",
        "feed_1.tsv",
        "feed_2.tsv",
        "manifest.json",
    ]
    shutil.rmtree(hivefeed.directory / "t")
    obstacle.unlink()
    assert re.findall(r"run (\d) is delivered", hivefeed("resend", 2).err) == ["1", "2"]
    assert hivefeed.files("acme") == hivefeed.files("out")
    assert hivefeed.files("acme")["feed_1.tsv"].decode() == numbered(1)
    assert not hivefeed.files("archive")
    assert "feed_1.tsv" not in export(hivefeed, output, deliver=["acme"])


def test_an_overwrite_waits_for_the_file_that_it_would_drop(hivefeed):
    configure(hivefeed, acme={})
    obstacle = block(hivefeed, "acme")
    hivefeed("run", write_job(hivefeed, TSV, deliver="acme"), status=1)
    job = write_job(hivefeed, TSV, rows=numbered(1), deliver="acme")
    assert 'run 1 has not yet delivered it to "acme"' in hivefeed("run", job, status=1).err
    assert hivefeed.files("out") == {"000000_0": ROWS.encode()}
    obstacle.unlink()
    assert re.findall(r"run (\d) is delivered", hivefeed("run", job).err) == ["1", "3"]
    assert hivefeed.files("acme") == {"000000_0": numbered(1).encode()}


def test_an_abandoned_delivery_holds_nothing_up(hivefeed):
    configure(hivefeed, acme={})
    obstacle = block(hivefeed, "acme")
    hivefeed("run", write_job(hivefeed, DAILY, deliver="acme"), status=1)
    hivefeed("resend", 1, "--abandon")
    obstacle.unlink()
    hivefeed("run", "job.yaml")
    assert list(hivefeed.files("acme")) == ["feed_2.tsv"]


def test_an_overwrite_removes_its_stale_parts_there_and_nothing_else(hivefeed):
    configure(hivefeed, acme={})
    hivefeed.write("acme/000009_0", "theirs")
    export(hivefeed, PARTS, rows=numbered(5), deliver="acme")
    files = export(hivefeed, PARTS, rows=numbered(1, 7), deliver="acme")
    assert hivefeed.files("acme") == files | {"000009_0": b"theirs"}


@pytest.mark.parametrize("rows", [1, 5])
def test_stale_parts_go_even_if_the_run_that_made_them_stale_is_abandoned(hivefeed, rows):
    configure(hivefeed, acme={})
    export(hivefeed, PARTS, rows=numbered(7), deliver="acme")
    configure(hivefeed, acme={"url": "hivefeed.yaml"})
    hivefeed("run", write_job(hivefeed, PARTS, rows=numbered(1), deliver="acme"), status=1)
    hivefeed("resend", 2, "--abandon")
    configure(hivefeed, acme={})
    files = export(hivefeed, PARTS, rows=numbered(rows, 100), deliver="acme")
    assert hivefeed.files("acme") == files


def test_another_days_file_is_not_replaced_before_it_is_collected(hivefeed):
    configure(hivefeed, acme={})
    output = TSV | {"directory": "out/{run.date}", "file": "feed.tsv", "done_file": "done"}
    export(hivefeed, output, "--slot", "2026-03-01", deliver="acme")
    job = write_job(hivefeed, output, rows=numbered(1), deliver="acme")
    assert "is already there" in hivefeed("run", job, "--slot", "2026-03-02", status=1).err
    assert collect(hivefeed) == {"done": b"", "feed.tsv": ROWS.encode()}
    hivefeed("resend", 2)
    assert "is already there" in hivefeed("resend", 1, status=1).err
    assert hivefeed.files("acme") == {"done": b"", "feed.tsv": numbered(1).encode()}
    configure(hivefeed, acme={"replace": True})
    hivefeed("resend", 1)
    assert hivefeed.files("acme")["feed.tsv"] == ROWS.encode()


def test_resend_sends_the_same_bytes_or_nothing(hivefeed):
    configure(hivefeed, acme={}, archive={})
    files = export(hivefeed, PARTS, deliver=["acme", "archive"])
    collect(hivefeed, "archive")
    hivefeed.write("acme/000000_0", "damaged")
    hivefeed("resend", 1, "--to", "acme")
    assert collect(hivefeed) == files
    hivefeed.write("out/000001_0", files["000001_0"].replace(b"plum", b"plus"))
    assert "has changed since run 1 wrote it" in hivefeed("resend", 1, status=1).err
    assert not hivefeed.files("acme") and not hivefeed.files("archive")
    assert {state for *_, state in states(hivefeed)} == {"delivered"}


def test_a_held_run_is_delivered_when_it_is_released(hivefeed):
    configure(hivefeed, acme={})
    hivefeed("run", write_job(hivefeed, TSV, deliver="acme", checks={"min_rows": 9}), status=1)
    assert "is not published" in hivefeed("resend", 1, status=1).err
    assert not hivefeed.files("acme")
    hivefeed("release", 1)
    assert hivefeed.files("acme") == {"000000_0": ROWS.encode()}


def finish_like_a_person(hivefeed, received):
    """Returns whether the partner had to be asked."""
    error = hivefeed("resend", 1, status=None).err if states(hivefeed)[0][2] == "pending" else ""
    if states(hivefeed)[0][2] != "unknown":
        return False
    name = re.search(r'not known whether "(.+?)" arrived', error)[1]
    hivefeed("resend", 1, *(["--arrived"] if name in received else []))
    return True


@pytest.mark.parametrize("action", ["fail", "kill"])
@pytest.mark.parametrize("temporary_name", [True, False])
@pytest.mark.parametrize("is_collected", [True, False])
def test_each_file_arrives_once_whichever_step_breaks(
    hivefeed, action, temporary_name, is_collected
):
    configure(hivefeed, acme={"temporary_name": temporary_name})
    obstacle = block(hivefeed, "acme")
    hivefeed("run", write_job(hivefeed, PARTS, deliver="acme"), status=1)
    obstacle.unlink()
    files, questions = hivefeed.files("out"), 0
    for _ in each_step(hivefeed, action, "resend", 1):
        seen = hivefeed.files("acme")
        whole = {name: content for name, content in seen.items() if content == files[name]}
        assert whole == seen or not temporary_name
        assert "_SUCCESS" not in seen or seen == files
        received = whole if is_collected else {}
        for name in received:
            (obstacle / name).unlink()
        questions += finish_like_a_person(hivefeed, received)
        rest = hivefeed.files("acme")
        assert not rest.keys() & received.keys() and rest | received == files
        assert states(hivefeed) == [(1, "acme", "delivered")] and not list(obstacle.glob(".*"))
    assert questions or not is_collected or action == "fail"
    assert not questions or is_collected or not temporary_name


def test_a_run_that_is_killed_after_its_commit_is_still_delivered(hivefeed):
    configure(hivefeed, acme={})
    job = write_job(hivefeed, DAILY, deliver="acme")
    for _ in each_step(hivefeed, "kill", "run", job):
        hivefeed("run", job)
        assert hivefeed.files("acme") == hivefeed.files("out")


def lose_an_answer(hivefeed, job):
    """Kills a delivery just after its rename, and collects the file."""
    obstacle = block(hivefeed, "acme")
    hivefeed("run", job, status=1)
    obstacle.unlink()
    step = 1
    while not hivefeed.files("acme"):
        assert broken(hivefeed, "kill", step, "resend", 1)
        step += 1
    return collect(hivefeed)


def test_an_unknown_outcome_holds_up_later_runs_until_a_person_decides(hivefeed):
    configure(hivefeed, acme={})
    job = write_job(hivefeed, DAILY, deliver="acme")
    assert list(lose_an_answer(hivefeed, job)) == ["feed_1.tsv"]
    assert 'not known whether "feed_1.tsv" arrived' in hivefeed("run", job, status=1).err
    assert "hivefeed resend 1" in hivefeed("resend", 2, status=1).err
    assert "not known whether" in hivefeed("history", "job").out
    assert not hivefeed.files("acme")
    hivefeed("resend", 1, "--arrived")
    assert list(hivefeed.files("acme")) == ["feed_2.tsv"]


def test_a_destination_may_prefer_a_second_copy_to_a_question(hivefeed):
    configure(hivefeed, acme={"when_unsure": "send"})
    received = lose_an_answer(hivefeed, write_job(hivefeed, DAILY, deliver="acme"))
    hivefeed("resend", 1)
    assert hivefeed.files("acme") == received


@pytest.mark.parametrize(
    ("keys", "deliver", "message"),
    [
        ({}, "acne", 'Did you mean "acme"?'),
        ({}, ["acme", "acme"], "is given twice"),
        ({}, {"to": "acme", "folder": "../x"}, "is not the name of a file"),
        ({"url": "out"}, "acme", "lies in the feed's own directory"),
        ({"url": "sftp://u@127.0.0.1/in", "key": {"file": "k"}}, "acme", 'needs "known_hosts"'),
        ({"url": "sftp://u:hunter2@127.0.0.1/in"}, "acme", "must not hold a password"),
        ({"url": "u@host:/in", "key": {"file": "k"}}, "acme", "has keys for SFTP"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(hivefeed, keys, deliver, message):
    configure(hivefeed, acme=keys)
    error = hivefeed("run", write_job(hivefeed, deliver=deliver), status=2).err
    assert message in error and ".yaml:" in error and "hunter2" not in error
    assert not hivefeed.files("out")


def test_the_daemon_retries_a_delivery_by_itself_even_after_a_restart(hivefeed, daemon):
    daemon.configure(destinations={"acme": {"url": "acme", "retries": 0, "retry_delay": "100ms"}})
    hooks = {"on_success": {"command": RECORD}, "on_failure": {"command": RECORD}}
    daemon.job("feed", deliver="acme", **hooks)
    obstacle = block(hivefeed, "acme")
    daemon.start()
    assert "not delivered" in hivefeed("trigger", "feed", "--wait", status=1).err
    wait_until(lambda: daemon.history("feed")[0]["deliveries"][0]["failures"] > 1)
    status = daemon.status("feed")
    assert (status["state"], status["undelivered"]) == ("undelivered", 1)
    assert "there is no folder" in status["note"]
    wait_until(lambda: daemon.events)
    daemon.stop()
    obstacle.unlink()
    daemon.start()
    wait_until(lambda: daemon.events[-1]["event"] == "succeeded")
    assert [event["event"] for event in daemon.events] == ["undelivered", "succeeded"]
    assert hivefeed.files("acme") == daemon.feed("feed") != {}
    (run,) = daemon.history("feed")
    assert (run["attempts"], run["deliveries"][0]["state"]) == (1, "delivered")
    assert daemon.status("feed")["state"] == "ok"
