from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from scoring.jobs.scheduling.cron import last_time, next_time
from scoring.jobs.scheduling.scheduler import CronTrigger

LONDON = ZoneInfo("Europe/London")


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
