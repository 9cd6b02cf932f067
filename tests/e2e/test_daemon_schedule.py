"""Slots: when they fall, and that each has exactly one record whatever the clock does."""

import functools
import json
from datetime import UTC, datetime, timedelta
from itertools import pairwise, takewhile
from zoneinfo import ZoneInfo

import pytest
from croniter import croniter
from daemonkit import RECORD, instant
from waiting import wait_until

EXPRESSIONS = [
    "30 2 * * *",
    "30 1 * * *",
    "0 0 * * *",
    "15 2,14 * * MON-FRI",
    "*/20 1-3 * MAR,APR,SEP,OCT,NOV SUN",
    "0 9-17/4 1,15 * FRI",
    "59 23 L * *",
    "0 12 29 2 *",
    "5 4 */10 * 1",
    "0 6 * * 6,7",
    "@weekly",
    "@monthly",
]
ZONES = [
    "UTC",
    "Europe/London",
    "America/New_York",
    "America/Sao_Paulo",  # Its clocks changed at midnight.
    "Australia/Lord_Howe",  # By half an hour.
    "Asia/Kathmandu",
]


def first_instant(wall, zone):
    """The first instant at which the zone's clocks show this time or a later one."""
    moment = wall.replace(tzinfo=zone).astimezone(UTC)
    if moment.astimezone(zone).replace(tzinfo=None) != wall:
        while (moment - timedelta(minutes=1)).astimezone(zone).replace(tzinfo=None) >= wall:
            moment -= timedelta(minutes=1)
    return moment.timestamp()


@functools.cache
def wall_clock_times(expression):
    """From 2017 to 2020, by croniter."""
    times = croniter(expression, datetime(2016, 12, 31, 23, 59, 59), implement_cron_bug=True)
    return list(takewhile(lambda wall: wall.year <= 2020, times.all_next(datetime)))


def expected_slots(expression, zone):
    return sorted({first_instant(wall, ZoneInfo(zone)) for wall in wall_clock_times(expression)})


def backfilled_slots(daemon, name, first, last):
    daemon.ask("pause", job=name)
    daemon.ask("backfill", job=name, to=last, **{"from": first})
    return [run["slot"] for run in daemon.history(name) if run["cause"] == "backfill"]


@pytest.mark.parametrize("zone", ZONES)
def test_four_years_of_slots_agree_with_croniter(daemon, zone):
    for number, expression in enumerate(EXPRESSIONS):
        daemon.job(f"j{number}", schedule=expression, timezone=zone)
    daemon.start()
    for number, expression in enumerate(EXPRESSIONS):
        slots = backfilled_slots(daemon, f"j{number}", "2017-01-01", "2020-12-31")
        assert list(map(instant, slots)) == expected_slots(expression, zone), expression


def test_hourly_interval_keeps_its_pace_and_longer_ones_follow_the_clock(daemon):
    sequence = {"file": "{run.sequence}"}
    daemon.job("hourly", schedule={"every": "1h"}, timezone="Europe/London", output=sequence)
    daemon.job("twice", schedule={"every": "12h"}, timezone="Europe/London")
    daemon.start()
    hourly = list(map(instant, backfilled_slots(daemon, "hourly", "2020-10-25", "2020-10-25")))
    assert len(hourly) == 25 and {b - a for a, b in pairwise(hourly)} == {3600}
    assert backfilled_slots(daemon, "twice", "2020-10-25", "2020-10-25") == [
        "2020-10-25T00:00:00+01:00",
        "2020-10-25T12:00:00Z",
    ]


def test_slots_come_by_themselves_in_order_and_none_is_left_out(daemon):
    daemon.job("tick", schedule={"every": "1s"})
    runs = daemon.start().ended("tick", 3)[:3]
    assert [run["state"] for run in runs] == ["succeeded"] * 3
    assert [instant(b["slot"]) - instant(a["slot"]) for a, b in pairwise(runs)] == [1, 1]
    assert all(instant(run["started"]) >= instant(run["slot"]) for run in runs)


def test_time_that_the_clocks_skip_runs_at_the_change(daemon):
    daemon.job("feed", schedule="30 2 * * *", timezone="America/New_York")
    daemon.set_clock("2031-03-08T12:00:00-05:00")
    daemon.start().step_clock("2031-03-09T01:59:00-05:00")
    assert daemon.history("feed") == []
    daemon.step_clock("2031-03-09T03:00:02-04:00")
    daemon.step_clock("2031-03-09T03:31:00-04:00")
    assert daemon.slots("feed", 1) == [("2031-03-09T03:00:00-04:00", "succeeded")]
    assert daemon.status("feed")["next"] == "2031-03-10T02:30:00-04:00"


def test_time_that_the_clocks_repeat_runs_once(daemon):
    daemon.job("feed", schedule="30 1 * * *", timezone="America/New_York")
    daemon.set_clock("2031-11-02T00:00:00-04:00")
    daemon.start()
    for time in ("01:31:00-04:00", "01:10:00-05:00", "01:31:00-05:00", "09:00:00-05:00"):
        daemon.step_clock(f"2031-11-02T{time}")
    assert daemon.slots("feed", 1) == [("2031-11-02T01:30:00-04:00", "succeeded")]


def test_clock_steps_neither_lose_nor_repeat_a_slot(daemon):
    daemon.job("feed", schedule="@hourly")
    daemon.set_clock("2031-01-01T00:30:00Z")
    daemon.start().set_clock("2031-01-01T02:30:00Z")  # As after a suspend: nothing wakes it.
    daemon.ended("feed", 2)
    for time in ("00:30", "01:30", "02:30", "03:30"):
        daemon.step_clock(f"2031-01-01T{time}:00Z")
    assert daemon.slots("feed", 3) == [(f"2031-01-01T0{h}:00:00Z", "succeeded") for h in (1, 2, 3)]


def go_down_for_three_days(daemon):
    daemon.set_clock("2031-01-01T12:00:00Z")
    daemon.start().kill()
    daemon.set_clock("2031-01-04T12:00:00Z")
    daemon.start()


THREE_DAYS = [f"2031-01-0{day}T02:30:00Z" for day in (2, 3, 4)]
LATEST = ["skipped", "skipped", "succeeded"]


@pytest.mark.parametrize(
    ("schedule", "output", "states"),
    [
        ({}, {}, ["succeeded"] * 3),
        ({"catch_up": "latest"}, {}, LATEST),
        ({"catch_up": "none"}, {}, ["skipped"] * 3),
        ({}, {"file": "fixed.txt"}, LATEST),
        ({"skip": ["2031-01-03"]}, {}, ["succeeded", "skipped", "succeeded"]),
        ({"skip": "12-31..01-02"}, {}, ["skipped", "succeeded", "succeeded"]),
        ({"skip": "01-04", "catch_up": "latest"}, {}, ["skipped", "succeeded", "skipped"]),
    ],
)
def test_three_days_down_give_one_record_a_slot(daemon, schedule, output, states):
    daemon.job("feed", "SELECT current_date", output, schedule={"cron": "30 2 * * *"} | schedule)
    go_down_for_three_days(daemon)
    assert daemon.slots("feed", 3) == list(zip(THREE_DAYS, states, strict=True))
    ran = [slot for slot, state in zip(THREE_DAYS, states, strict=True) if state == "succeeded"]
    assert list(daemon.feed("feed").values()) == [f"{slot[:10]}\n".encode() for slot in ran]


def test_incremental_job_merges_its_missed_slots_and_refuses_a_backfill(daemon, hivefeed):
    hivefeed.write("t/a", "1\n")
    query = "CREATE EXTERNAL TABLE t (a INT) LOCATION '../t'; SELECT a FROM t"
    daemon.job("feed", query, schedule="30 2 * * *", incremental={"table": "t"})
    go_down_for_three_days(daemon)
    assert daemon.slots("feed", 3) == list(zip(THREE_DAYS, LATEST, strict=True))
    refusal = hivefeed("backfill", "feed", "--from", "2031-01-01", "--to", "2031-01-02", status=2)
    assert "it is incremental" in refusal.err


def test_new_job_starts_from_now(daemon):
    daemon.set_clock("2031-01-01T12:00:00Z")
    daemon.start().step_clock("2031-01-04T12:00:00Z")
    daemon.job("feed", schedule="30 2 * * *")
    daemon.hang_up()
    assert daemon.history("feed") == []
    assert daemon.status("feed")["next"] == "2031-01-05T02:30:00Z"


def test_schedule_changed_while_down_owes_the_old_slots_and_none_of_the_new(daemon):
    daemon.job("feed", schedule="30 2 * * *")
    daemon.set_clock("2031-01-01T12:00:00Z")
    daemon.start().stop()
    daemon.job("feed", schedule="@hourly")
    daemon.set_clock("2031-01-04T12:10:00Z")
    assert daemon.start().slots("feed", 3) == [(slot, "succeeded") for slot in THREE_DAYS]
    assert daemon.status("feed")["next"] == "2031-01-04T13:00:00Z"


def test_job_that_was_broken_at_a_restart_catches_up_once_mended(daemon, hivefeed):
    daemon.job("feed", schedule="30 2 * * *")
    daemon.set_clock("2031-01-01T12:00:00Z")
    daemon.start().stop()
    hivefeed.write("jobs/feed.yaml", "query: [")
    daemon.set_clock("2031-01-04T12:00:00Z")
    assert daemon.start().status("feed")["state"] == "broken"
    daemon.job("feed", schedule="30 2 * * *")
    daemon.ask("reload")
    assert daemon.slots("feed", 3) == [(slot, "succeeded") for slot in THREE_DAYS]


def test_long_backlog_is_recorded_whole(daemon):
    daemon.job("feed", schedule={"cron": "* * * * *", "catch_up": "latest"})
    go_down_for_three_days(daemon)
    runs = daemon.ended("feed", 3 * 24 * 60)
    assert {instant(b["slot"]) - instant(a["slot"]) for a, b in pairwise(runs)} == {60}
    assert {run["state"] for run in runs[: 3 * 24 * 60 - 2]} == {"skipped"}


def test_run_that_overruns_delays_the_next_slots_and_never_overlaps_them(daemon, gate):
    daemon.job("feed", gate.query, schedule="@hourly")
    daemon.set_clock("2031-01-01T00:30:00Z")
    daemon.start().step_clock("2031-01-01T01:30:00Z")
    gate.wait_for_runs()
    daemon.step_clock("2031-01-01T03:30:00Z")
    assert [run["state"] for run in daemon.history("feed")] == ["running", "queued", "queued"]
    gate.open()
    runs = daemon.ended("feed", 3)
    assert [run["state"] for run in runs] == ["succeeded"] * 3
    assert all(instant(a["finished"]) <= instant(b["started"]) for a, b in pairwise(runs))


def test_paused_job_takes_triggers_and_catches_up_when_resumed(daemon, hivefeed):
    daemon.job("feed", schedule="@hourly")
    daemon.set_clock("2031-01-01T00:30:00Z")
    daemon.start()
    hivefeed("pause", "feed")
    daemon.kill()
    daemon.start().step_clock("2031-01-01T02:30:00Z")
    hivefeed("trigger", "feed", "--wait")
    assert [run["state"] for run in daemon.history("feed")] == ["queued", "queued", "succeeded"]
    assert daemon.status("feed")["state"] == "paused"
    hivefeed("resume", "feed")
    assert [run["state"] for run in daemon.ended("feed", 3)] == ["succeeded"] * 3


def test_deadline_raises_the_hook_once_for_a_run_that_is_late(daemon, gate):
    daemon.job("feed", gate.query, schedule={"cron": "@daily", "deadline": "2h"}, on_failure=RECORD)
    daemon.set_clock("2031-01-01T12:00:00Z")
    daemon.start().step_clock("2031-01-02T01:59:00Z")
    gate.wait_for_runs()
    assert daemon.status("feed")["state"] == "running"
    daemon.step_clock("2031-01-02T02:01:00Z")
    daemon.step_clock("2031-01-02T03:00:00Z")
    assert daemon.status("feed")["state"] == "late"
    gate.open()
    daemon.ended("feed")
    daemon.stop()
    assert [(e["event"], e["error"]) for e in daemon.events] == [
        ("late", "the deadline has passed (running)")
    ]


@pytest.mark.parametrize(("catch_up", "event"), [("all", "late"), ("none", "missed")])
def test_slots_that_never_started_raise_one_alarm(daemon, catch_up, event):
    schedule = {"cron": "30 2 * * *", "deadline": "1h", "catch_up": catch_up}
    daemon.job("feed", schedule=schedule, on_failure=RECORD)
    go_down_for_three_days(daemon)
    daemon.ended("feed", 3)
    daemon.stop()
    assert [each["event"] for each in daemon.events] == [event]


def test_superseded_slots_pass_their_deadline_on(daemon):
    schedule = {"cron": "@hourly", "deadline": "90m", "catch_up": "latest"}
    daemon.job("feed", schedule=schedule, on_failure=RECORD)
    daemon.set_clock("2031-01-01T00:30:00Z")
    daemon.start().ask("pause", job="feed")
    for time in ("01:10", "02:10", "02:40"):
        daemon.step_clock(f"2031-01-01T{time}:00Z")
    assert wait_until(lambda: daemon.events)[0]["error"] == "the deadline has passed (not started)"


def test_backfill_runs_each_slot_once_and_leaves_out_those_already_sent(daemon, hivefeed):
    daemon.job("feed", "SELECT run.date", schedule={"cron": "30 2 * * *", "skip": "2020-01-02"})
    daemon.start()
    hivefeed("trigger", "feed", "--slot", "2020-01-03 02:30", "--wait")
    backfill = ("backfill", "feed", "--from", "2020-01-01", "--to", "2020-01-04", "--wait")
    assert "left out 1 of 3 slots" in hivefeed(*backfill).err
    assert daemon.feed("feed") == {
        f"2020010{day}-023000": f"2020-01-0{day}\n".encode() for day in (1, 3, 4)
    }
    assert json.loads(hivefeed(*backfill, "--json").out)["queued"] == 0
    assert json.loads(hivefeed(*backfill, "--json", "--again").out)["queued"] == 3


@pytest.mark.parametrize(
    ("job", "first", "last", "message"),
    [
        ({}, "2020-01-01", "2020-01-02", "it has no schedule"),
        ({"schedule": "@daily", "output": {"file": "f"}}, "2020-01-01", "2020-01-02", "overwrite"),
        ({"schedule": "@daily"}, "2020-01-02", "2020-01-01", "ends before it starts"),
        ({"schedule": "@daily"}, "2999-01-01", "2999-01-02", "no past slot"),
        ({"schedule": "@hourly"}, "2000-01-01", "2020-01-01", "at most 10000 slots"),
    ],
)
def test_backfill_that_makes_no_sense_is_refused(daemon, hivefeed, job, first, last, message):
    daemon.job("feed", **job)
    daemon.start()
    assert message in hivefeed("backfill", "feed", "--from", first, "--to", last, status=2).err


def test_check_prints_the_next_runs_without_holidays(daemon, hivefeed):
    schedule = {"cron": "30 2 * * MON-FRI", "skip": "2031-07-03..2031-07-08"}
    daemon.job("feed", schedule=schedule, timezone="Europe/London")
    daemon.set_clock("2031-07-01T12:00:00Z")
    days = ("02", "09", "10", "11", "14")
    expected = " ".join(f"2031-07-{day}T02:30:00+01:00" for day in days)
    assert f"next runs: {expected}\n" in hivefeed("check", env=daemon.env).out


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("schedule: '61 * * * *'", '2:12: error: "61" is not a valid minute'),
        ("schedule: '0 0 0 * * ?'", "has 6 fields, not 5"),
        ("schedule: '0 0 30 2 *'", "never matches"),
        ("schedule: '*/90 * * * *'", '"90" is not a valid step for the minute'),
        ("schedule: '@reboot'", 'there is no schedule "@reboot"'),
        ("schedule: {cron: '@daily', every: 1h}", 'exactly one of "cron" and "every"'),
        ("schedule: {every: 1h, skip: 25/12/2027}", '"25/12/2027" is not a date'),
        ("schedule: {every: 1h, skip: 25-12-27}", '"25-12-27" is not a date'),
        ("schedule: '@daily'\nparams: {a: {type: int}}", "needs a default"),
        ("after: othre", 'Did you mean "other"?'),
        ("after: feed", "would wait for itself"),
        ("after: other\nschedule: '0 3 * * *'", 'job "other" has no slot at'),
        ("wait_for: '/data/{run.dat}'", "run.dat"),
        ("wait_for: {partition: orders}", "does not name a partition"),
        ("on_failure: mail -s failed", "no shell splits it"),
        ("on_failure: {webhook: example.invalid/x}", "must start with http"),
    ],
)
def test_check_names_a_mistake_in_the_scheduling_keys(daemon, hivefeed, keys, message):
    daemon.job("other", schedule="0 2 * * *")
    hivefeed.write("jobs/feed.yaml", f"query: SELECT 1\n{keys}\noutput: {{directory: ../o}}\n")
    assert message in hivefeed("check", "feed", status=2).err
