"""Doing one scheduled job. The scheduler calls this in a process of its own.

Each job imports its code when it is called, so that the scheduler itself stays small.
"""

from datetime import datetime
from logging import ERROR
from typing import Any

from sqlalchemy import Connection

from scoring.db.migration import open_database
from scoring.db.results import runs, scheduled
from scoring.db.sources import sources_in_use
from scoring.errors import TryAgain, describe, exit_status_of
from scoring.jobs.each import Summary
from scoring.jobs.run_log import log_runs
from scoring.jobs.scheduling.timetable import Job
from scoring.logs import log, log_trace
from scoring.models import MODELS
from scoring.settings import Settings


def do_job(settings: Settings, job: Job, due: datetime) -> int:
    """Do a job that fell due at some time, unless it has been done since. Gives the exit status."""
    try:
        with open_database(settings) as connection:
            if job.kind == "run":
                return _run(connection, settings, job, due)
            return _train_or_evaluate(connection, settings, job, due)
    except Exception as error:
        log_trace(error)
        log("failed", ERROR, job=job.kind, model=job.model, message=describe(error))
        return exit_status_of(error)


def _run(connection: Connection, settings: Settings, job: Job, due: datetime) -> int:
    from scoring.jobs.nightly.run import RunOptions, run

    # Models that are due together run together, and share one pass over the sources. Their own
    # jobs then find nothing left to do.
    together = [name for name in MODELS if settings.schedule.of_model(name) == job.cron]
    summary = run(connection, settings, [job.model, *together], RunOptions(unless_since=due))
    log_runs(summary)
    # One model's lasting fault must not cost another its next try.
    may_pass = TryAgain.exit_status in summary.statuses
    return TryAgain.exit_status if may_pass else summary.failure_status


def _train_or_evaluate(connection: Connection, settings: Settings, job: Job, due: datetime) -> int:
    """Unlike a run, these leave no row of their own to say that they were done."""
    name = f"scheduled {job.kind} {job.model}"
    with runs.job_lock(connection, name):
        with connection.begin():
            sources_in_use.require_same(connection, settings)
            if not scheduled.is_due(connection, name, due):
                return 0
        work = _train if job.kind == "train" else _evaluate
        summary = work(connection, settings, job.model)
        for model, message in summary.failed.items():
            log("failed", ERROR, job=job.kind, model=model, message=message)
        if summary.done:
            with connection.begin():
                scheduled.mark_done(connection, name, due)
    return summary.failure_status


def _train(connection: Connection, settings: Settings, model: str) -> Summary[Any]:
    """It makes a candidate. Only a person activates one."""
    from scoring.jobs.training.train import train

    summary = train(connection, settings, [model], like_active=True)
    for version in summary.done:
        log("finished", job="train", model=model, candidate=version.model_version)
    return summary


def _evaluate(connection: Connection, settings: Settings, model: str) -> Summary[Any]:
    from scoring.contract.version import EvaluationOptions
    from scoring.jobs.training.evaluate import evaluate

    wanted = EvaluationOptions(past_scores_only=True)
    summary = evaluate(connection, settings, [model], wanted, lenient=True)
    if summary.done:
        log("finished", job="evaluate", model=model)
    return summary
