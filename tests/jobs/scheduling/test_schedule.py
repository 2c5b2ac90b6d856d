import json
import subprocess
import sys
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import psycopg
import pytest
from support import command, refusal, started, until

from scoring.cli.operations import do_job
from scoring.jobs.scheduling.cron import last_time, next_time
from scoring.jobs.scheduling.scheduler import CronTrigger, Job

LONDON = ZoneInfo("Europe/London")
RUNS = "SELECT model, status FROM nightrounds.runs ORDER BY model"
ONE_EACH = [(model, "succeeded") for model in ("claims", "exams", "notes")]


def firings(line, zone, start, count):
    trigger, times = CronTrigger(line, zone), [None]
    for _ in range(count):
        times.append(trigger.get_next_fire_time(times[-1], start))
    return times[1:]


@pytest.mark.parametrize("zone", ["Europe/London", "America/New_York", "Australia/Lord_Howe"])
@pytest.mark.parametrize("line", ["0 1 * * *", "30 1 * * *", "0 2 * * *", "15 2 * * *"])
def test_every_night_of_a_year_has_one_run(zone, line):
    zone = ZoneInfo(zone)
    times = firings(line, zone, datetime(2026, 1, 1, tzinfo=zone), 365)
    days = [time.astimezone(zone).date() for time in times]
    assert len(set(days)) == 365
    assert str(days[-1]) == "2026-12-31"


def test_the_repeated_hour_of_autumn_brings_no_second_run():
    first, repeated = (datetime(2026, 10, 25, hour, 30, tzinfo=UTC) for hour in (0, 1))
    assert last_time("30 1 * * *", LONDON, repeated) == first
    assert next_time("30 1 * * *", LONDON, repeated.replace(minute=10)).day == 26


@pytest.mark.parametrize("day", ["0", "7", "sun"])
def test_days_zero_and_seven_are_sunday(day):
    [time] = firings(f"0 2 * * {day}", LONDON, datetime(2026, 7, 1, tzinfo=UTC), 1)
    assert time == datetime(2026, 7, 5, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("schedule.run = '0 25 * * *'", "five fields"),
        ("schedule.run = '0 2 30 2 *'", "five fields"),
        ("schedule.models.stroke = '0 2 * * *'", "Choose from"),
        ("time_zone = 'Mars/Olympus'", "time_zone"),
    ],
)
def test_a_bad_schedule_is_refused(tmp_path, text, cause):
    (tmp_path / "nightrounds.toml").write_text(text)
    assert cause in refusal(command("schedule", cwd=tmp_path))


def wait_for(process, wanted):
    return next(line for line in map(json.loads, process.stderr) if wanted(line))


def test_two_schedulers_outwait_the_database_catch_up_once_and_stop_cleanly(trained):
    environment = {
        "NIGHTROUNDS_DATABASE_URL": trained.url,
        "NIGHTROUNDS_SCHEDULE": '{"run": "0 0 1 1 *"}',
    }
    with psycopg.connect(trained.server_url, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {trained.name} ALLOW_CONNECTIONS false")
        with started("schedule", **environment) as one, started("schedule", **environment) as two:
            wait_for(one, lambda line: line["event"] == "retrying")
            admin.execute(f"ALTER DATABASE {trained.name} ALLOW_CONNECTIONS true")
            until(lambda: trained.rows(RUNS) == ONE_EACH)
            for process in (one, two):
                process.terminate()
                assert wait_for(process, lambda line: line["event"] == "stopped")
                assert process.wait() == 0
    assert trained.rows(RUNS) == ONE_EACH


STOPPED_THRICE = """
import atexit, signal
from scoring.jobs.stopping import exit_on_sigterm

atexit.register(signal.raise_signal, signal.SIGTERM)
with exit_on_sigterm():
    try:
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.raise_signal(signal.SIGTERM)
        print("cleaned up")
"""


def test_a_signal_to_a_process_that_is_ending_changes_nothing():
    done = subprocess.run(
        [sys.executable, "-c", STOPPED_THRICE], capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout, done.stderr) == (143, "cleaned up\n", "")


def test_a_night_that_a_manual_run_has_served_is_not_run_again(trained):
    due, job = datetime.now(UTC), Job("run", "claims", "0 2 * * *")
    trained.run("claims")
    assert do_job(trained.settings, job, due) == 0
    assert len(trained.rows(RUNS)) == 1
    assert do_job(trained.settings, job, datetime.now(UTC)) == 0
    assert len(trained.rows(RUNS)) == 2


def test_scheduled_training_waits_for_its_time_and_never_activates(busy):
    versions = "SELECT status FROM nightrounds.model_versions WHERE model = 'exams' ORDER BY 1"
    job, first, later = Job("train", "exams", "0 2 1 * *"), datetime.now(UTC), datetime.now(UTC)
    assert do_job(busy.settings, job, first) == 0
    assert busy.rows(versions) == [("active",)]
    for _ in range(2):
        assert do_job(busy.settings, job, later) == 0
    assert busy.rows(versions) == [("active",), ("candidate",)]


def test_a_scheduled_evaluation_skips_a_model_that_is_not_in_use(empty):
    for _ in range(2):
        assert do_job(empty.settings, Job("evaluate", "notes", "0 2 1 * *"), datetime.now(UTC)) == 0


def test_status_tells_a_good_night_from_a_missed_or_failed_one(scored):
    done = scored.command("status", "--json")
    assert done.returncode == 0
    assert [(m["health"], m["scored"] > 0) for m in json.loads(done.stdout)] == [("ok", True)] * 3

    late = "UPDATE nightrounds.runs SET next_due = now() - interval '3 hours' WHERE model = 'notes'"
    scored.rows(f"{late}; DELETE FROM ehr.visits")
    assert scored.command("run", "exams").returncode == 3
    shown = refusal(scored.command("status"))
    assert "notes: the run is overdue" in shown
    assert "exams: the run failed" in shown
    assert "claims:" not in shown
