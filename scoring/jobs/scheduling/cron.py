"""When jobs are due. Cron lines mean what they mean to cron, also when the clocks change."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim

from scoring.contract.model import Step
from scoring.settings import Settings


def next_time(line: str, zone: ZoneInfo, after: datetime) -> datetime:
    # Compared in UTC, since Python takes the two 01:30s of an autumn night for one time.
    times = (time.astimezone(UTC) for time in CronSim(line, after.astimezone(zone)))
    return next(time for time in times if time > after)


def last_time(line: str, zone: ZoneInfo, now: datetime) -> datetime:
    """The latest time up to now. It is found going forward, so that it agrees with `next_time`."""
    # Look ever further back until some time has passed, and then step forward to the last.
    span = timedelta(minutes=1)
    while (time := next_time(line, zone, now - span)) > now:
        span *= 2
    while (later := next_time(line, zone, time)) <= now:
        time = later
    return time


def next_due(settings: Settings, model: Step) -> datetime:
    """When the run after this one should start. With no schedule set, cron may run it daily."""
    now = datetime.now(UTC)
    if "schedule" not in settings.model_fields_set:
        return now + timedelta(days=1)
    return next_time(settings.schedule.of_model(model.name), settings.zone, now)
