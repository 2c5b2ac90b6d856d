"""`schedule`: the nightly job, for ever."""

import multiprocessing
import sys
from datetime import UTC, datetime
from multiprocessing.process import BaseProcess
from threading import Event, Lock
from zoneinfo import ZoneInfo

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from scoring import logs
from scoring.db.migration import open_database
from scoring.db.sources import sources_in_use
from scoring.errors import NightroundsError
from scoring.jobs.processes import become_a_child, exit_on_sigterm
from scoring.jobs.scheduling.cron import last_time, next_time
from scoring.jobs.scheduling.due_jobs import do_job
from scoring.jobs.scheduling.retries import retrying
from scoring.jobs.scheduling.timetable import Job, jobs_of
from scoring.logs import LogOptions, log
from scoring.settings import Settings

# How long a job has to finish its batch after SIGTERM.
_SECONDS_TO_STOP = 60
# A machine that slept has timers that are late, so the scheduler is made to look this often.
_SECONDS_BETWEEN_LOOKS = 60


class CronTrigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own takes day 0 for Monday, and fires twice when the clocks go back."""

    def __init__(self, line: str, zone: ZoneInfo) -> None:
        self.line = line
        self.zone = zone

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return next_time(self.line, self.zone, previous_fire_time or now)


class Scheduler:
    """Each job gets a process of its own, so that a year of nights leaves no memory behind."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.stopping = Event()
        self.one_at_a_time = Lock()
        self.process: BaseProcess | None = None

    def serve(self) -> None:
        """Until SIGTERM or Ctrl-C."""
        jobs = jobs_of(self.settings)
        _refuse_other_sources(self.settings)
        timers = self._timers_for(jobs)
        timers.start()
        try:
            while not self.stopping.wait(_SECONDS_BETWEEN_LOOKS):
                timers.wakeup()
        except (KeyboardInterrupt, SystemExit):
            pass
        finally:
            self._stop_work()
            timers.shutdown()
            log("stopped")

    def catch_up(self, job: Job) -> None:
        """Do the job for the last time that it fell due."""
        tried_for: datetime | None = None

        def try_once() -> int:
            nonlocal tried_for
            tried_for = self._last_due(job)
            return self._in_a_process(job, tried_for)

        # If the next time came while this one was at work, APScheduler has skipped it.
        while tried_for != self._last_due(job) and not self.stopping.is_set():
            retrying(job, self.stopping)(try_once)

    def _timers_for(self, jobs: list[Job]) -> BackgroundScheduler:
        timers = BackgroundScheduler(
            timezone=UTC,
            executors={"default": ThreadPoolExecutor(len(jobs))},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
        )
        zone = self.settings.zone
        now = datetime.now(UTC)
        for job in jobs:
            # Each starts at once, to catch up. What is not due ends as soon as it finds that out.
            timers.add_job(self.catch_up, CronTrigger(job.cron, zone), [job], next_run_time=now)
            log(
                "scheduled",
                job=job.kind,
                model=job.model,
                cron=job.cron,
                zone=zone.key,
                next=next_time(job.cron, zone, now).astimezone(zone).isoformat(),
            )
        return timers

    def _last_due(self, job: Job) -> datetime:
        return last_time(job.cron, self.settings.zone, datetime.now(UTC))

    def _in_a_process(self, job: Job, due: datetime) -> int:
        """Gives the exit status, which is negative if a signal killed the process."""
        with self.one_at_a_time:
            if self.stopping.is_set():
                return 0
            spawn = multiprocessing.get_context("spawn")
            process = spawn.Process(target=_child, args=(self.settings, job, due, logs.options))
            process.start()
            self.process = process
            if self.stopping.is_set():
                # The order to stop came while it was starting, and so missed it.
                process.terminate()
            process.join()
            return process.exitcode or 0

    def _stop_work(self) -> None:
        self.stopping.set()
        if process := self.process:
            process.terminate()
            process.join(_SECONDS_TO_STOP)
            process.kill()


def _refuse_other_sources(settings: Settings) -> None:
    """Any other fault may pass, and each job reports it."""
    try:
        with open_database(settings) as connection, connection.begin():
            sources_in_use.require_same(connection, settings)
    except sources_in_use.OtherSources:
        raise
    except NightroundsError:
        return


def _child(settings: Settings, job: Job, due: datetime, log_options: LogOptions) -> None:
    become_a_child(log_options)
    with exit_on_sigterm():
        status = do_job(settings, job, due)
    sys.exit(status)
