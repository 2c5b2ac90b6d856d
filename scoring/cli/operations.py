"""Commands for unattended nights: schedule, status, sources and forget."""

from __future__ import annotations

import json
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scoring.cli.logs import log
from scoring.cli.session import session, share_the_cores
from scoring.cli.summaries import log_runs
from scoring.cli.terminal import notify, say, show_table
from scoring.errors import describe, exit_status_of

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from scoring.jobs.each import Summary
    from scoring.jobs.scheduling.scheduler import Job
    from scoring.settings import Settings

_UNWELL = {
    "failed": "failed",
    "interrupted": "was interrupted. The next run carries on from there",
    "missed": "is overdue. Check that the scheduler or cron job is up",
}


def schedule() -> None:
    """Run every night, and catch up at once if a night was missed. SIGTERM stops it."""
    share_the_cores()
    from scoring.jobs.configuration import load_settings
    from scoring.jobs.scheduling.scheduler import Scheduler

    Scheduler(load_settings(), do_job, log).serve()


def do_job(settings: Settings, job: Job, due: datetime) -> int:
    from scoring.db.migration import open_database
    from scoring.jobs.nightly.run import RunOptions, run

    try:
        with open_database(settings) as connection:
            if job.kind == "run":
                summary = run(connection, settings, [job.model], RunOptions(unless_since=due))
                log_runs(summary)
                return summary.failure_status
            return _do_other_job(connection, settings, job, due)
    except Exception as error:
        log("failed", "error", job=job.kind, model=job.model, message=describe(error))
        return exit_status_of(error)


def _do_other_job(connection: Connection, settings: Settings, job: Job, due: datetime) -> int:
    from scoring.contract.version import EvaluationOptions
    from scoring.db.results import runs, scheduled
    from scoring.db.sources import sources_in_use
    from scoring.jobs.training.evaluate import evaluate
    from scoring.jobs.training.train import train

    name = f"scheduled {job.kind} {job.model}"
    with runs.job_lock(connection, name):
        with connection.begin():
            sources_in_use.require_same(connection, settings)
            if not scheduled.is_due(connection, name, due):
                return 0
        summary: Summary[Any]
        if job.kind == "train":
            # It makes a candidate. Only a person activates one.
            summary = train(connection, settings, [job.model], like_active=True)
            made = {"candidate": summary.done[0].model_version} if summary.done else {}
        else:
            wanted, made = EvaluationOptions(past_scores_only=True), {}
            summary = evaluate(connection, settings, [job.model], wanted, lenient=True)
        for model, message in summary.failed.items():
            log("failed", "error", job=job.kind, model=model, message=message)
        if summary.done:
            log("finished", job=job.kind, model=job.model, **made)
            with connection.begin():
                scheduled.mark_done(connection, name, due)
    return summary.failure_status


def status(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Show each model's last run. Exits with 1 if a night was missed or failed."""
    from scoring.db.reporting import views

    with session() as (connection, settings), connection.begin():
        models = views.rows(connection, "run_health", "model")
    if as_json:
        print(json.dumps(models, default=str, indent=2))
    else:
        counts = ("scored", "not_scored", "unchanged", "withdrawn")
        rows = (
            (
                *(m[name] for name in ("model", "health", "model_version")),
                m["last_success_at"]
                and f"{m['last_success_at'].astimezone(settings.zone):%Y-%m-%d %H:%M}",
                m["seconds"],
                *((m[name] is not None and f"{m[name]:,}") or None for name in counts),
                m["data_through"],
            )
            for m in models
        )
        columns = (
            "model",
            "health",
            "version",
            "last success",
            "seconds",
            *counts,
            "records up to",
        )
        show_table([name.replace("_", " ") for name in columns], rows, [False] * 4 + [True] * 5)
    tell = notify if as_json else say
    for m in models:
        if m["health"] in _UNWELL:
            tell(f"{m['model']}: the run {_UNWELL[m['health']]}. {m['error'] or ''}".strip())
        if m["drifted"]:
            tell(f"{m['model']}: drift from the training data in {m['drifted']}.")
    if inactive := all(m["health"] == "inactive" for m in models):
        tell("No model is active, so nothing is scored. Run `nightrounds train --activate`.")
    raise typer.Exit(inactive or any(m["health"] in _UNWELL for m in models))


def sources(
    accept: Annotated[
        bool, typer.Option("--accept", help="Score from the settings' sources from now on.")
    ] = False,
) -> None:
    """Show the sources that the database is scored from, or change them."""
    from scoring.jobs.sources import accept_sources, compare_sources

    with session() as (connection, settings):
        if accept:
            accept_sources(connection, settings)
        rows = compare_sources(connection, settings)
    show_table(("source", "in use", "in the settings", "differs"), rows)
    if accept:
        say("The next run reads these. If `nightrounds schedule` is up, restart it.")


def forget(patient: Annotated[str, typer.Argument(help="The patient's id.")]) -> None:
    """Erase the scores, history and note excerpts of a patient who has left the source."""
    from scoring.jobs.forget import forget

    with session() as (connection, settings):
        erased, holding = forget(connection, settings, patient)
    say(f"Erased {erased:,} rows." if erased else "Nothing is stored under that id.")
    if holding:
        notify(
            f"Records with that id are still in {', '.join(holding)}. Those are yours to remove."
        )
