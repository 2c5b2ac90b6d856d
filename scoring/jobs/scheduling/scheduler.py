"""`schedule`: the nightly job, for ever."""

import logging
import multiprocessing
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from multiprocessing.process import BaseProcess
from threading import Event, Lock
from zoneinfo import ZoneInfo

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from scoring.db.migration import open_database
from scoring.db.sources import sources_in_use
from scoring.errors import NightroundsError, TryAgain
from scoring.jobs.nightly.workers import die_with_parent
from scoring.jobs.scheduling.cron import last_time, next_time
from scoring.jobs.scheduling.stopping import exit_on_sigterm
from scoring.models import MODELS
from scoring.settings import Settings

FIRST_WAIT, LONGEST_WAIT = 2, 600
# How long a job has to finish its batch after SIGTERM.
_SECONDS_TO_STOP = 60


@dataclass(frozen=True)
class Job:
    # "run", "evaluate" or "train".
    kind: str
    model: str
    cron: str


# Does a job that fell due at some time, unless it has been done since. Gives the exit status.
Work = Callable[[Settings, Job, datetime], int]
Log = Callable[..., None]


def jobs_of(settings: Settings) -> list[Job]:
    schedule = settings.schedule
    if unknown := set(schedule.models) - set(MODELS):
        raise NightroundsError(
            f"schedule.models has {min(unknown)}. Choose from {', '.join(MODELS)}."
        )
    extras = {"evaluate": schedule.evaluate, "train": schedule.train}
    return [Job("run", name, schedule.of_model(name)) for name in MODELS] + [
        Job(kind, name, cron) for kind, cron in extras.items() if cron for name in MODELS
    ]


class CronTrigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own takes day 0 for Monday, and fires twice when the clocks go back."""

    def __init__(self, line: str, zone: ZoneInfo) -> None:
        self.line, self.zone = line, zone

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return next_time(self.line, self.zone, previous_fire_time or now)


class Scheduler:
    """Each job gets a process of its own, so that a year of nights leaves no memory behind."""

    def __init__(self, settings: Settings, work: Work, log: Log) -> None:
        self.settings, self.work, self.log = settings, work, log
        self.stopping, self.one_at_a_time = Event(), Lock()
        self.process: BaseProcess | None = None

    def serve(self) -> None:
        """Until SIGTERM or Ctrl-C."""
        jobs, zone, now = jobs_of(self.settings), self.settings.zone, datetime.now(UTC)
        _refuse_other_sources(self.settings)
        scheduler = BackgroundScheduler(
            timezone=UTC,
            executors={"default": ThreadPoolExecutor(len(jobs))},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
        )
        for job in jobs:
            # Each starts at once, to catch up. What is not due ends as soon as it finds that out.
            scheduler.add_job(self.attempt, CronTrigger(job.cron, zone), [job], next_run_time=now)
            following = next_time(job.cron, zone, now).astimezone(zone).isoformat()
            self.log(
                "scheduled",
                job=job.kind,
                model=job.model,
                cron=job.cron,
                zone=zone.key,
                next=following,
            )
        scheduler.start()
        try:
            # A machine that slept has timers that are late, so the scheduler is made to look.
            while not self.stopping.wait(60):
                scheduler.wakeup()
        except (KeyboardInterrupt, SystemExit):
            pass
        finally:
            self.stopping.set()
            if process := self.process:
                process.terminate()
                process.join(_SECONDS_TO_STOP)
                process.kill()
            scheduler.shutdown()
            self.log("stopped")

    def attempt(self, job: Job) -> None:
        """Try again, ever more slowly, while the database is away or another job has the lock."""
        wait, done = FIRST_WAIT, None
        # If the next time came while this one was at work, APScheduler has skipped it.
        while (due := last_time(job.cron, self.settings.zone, datetime.now(UTC))) != done:
            status = self._in_a_process(job, due)
            if self.stopping.is_set():
                return
            # A negative status is a signal, such as the kernel's when memory runs out.
            if status != TryAgain.exit_status and (status >= 0 or wait >= LONGEST_WAIT):
                done = due
                continue
            self.log("retrying", "warning", job=job.kind, model=job.model, seconds=wait)
            if self.stopping.wait(wait):
                return
            wait = min(2 * wait, LONGEST_WAIT)

    def _in_a_process(self, job: Job, due: datetime) -> int:
        with self.one_at_a_time:
            if self.stopping.is_set():
                return 0
            spawn = multiprocessing.get_context("spawn")
            process = spawn.Process(target=_child, args=(self.work, self.settings, job, due))
            process.start()
            self.process = process
            if self.stopping.is_set():
                process.terminate()
            process.join()
            return process.exitcode or 0


def _refuse_other_sources(settings: Settings) -> None:
    """Any other fault may pass, and each job reports it."""
    try:
        with open_database(settings) as connection, connection.begin():
            sources_in_use.require_same(connection, settings)
    except sources_in_use.OtherSources:
        raise
    except NightroundsError:
        return


def _child(work: Work, settings: Settings, job: Job, due: datetime) -> None:
    logging.disable()
    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with exit_on_sigterm():
        status = work(settings, job, due)
    sys.exit(status)
