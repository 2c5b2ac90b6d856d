"""Commands that train and score."""

import json
import sys
from functools import partial
from typing import Annotated, Literal

import typer

from scoring.cli.session import session, share_the_cores
from scoring.cli.summaries import log_runs, runs_as_json, show_runs, show_training
from scoring.cli.terminal import say, showing_progress
from scoring.errors import describe, exit_status_of
from scoring.models import MODELS

Models = Annotated[
    list[str] | None,
    typer.Argument(help=f"{', '.join(MODELS)}. With none named, all that the data allows."),
]
Horizon = Annotated[int | None, typer.Option(help="How far ahead risks look. 3 unless set.")]
Method = Annotated[
    Literal["default", "paper"] | None,
    typer.Option(help="paper trains the published network, without our improvements."),
]
Seed = Annotated[int | None, typer.Option(help="The same seed trains the same model.")]


def train(
    models: Models = None,
    activate: Annotated[
        bool, typer.Option("--activate", help="Score with it from now on.")
    ] = False,
    horizon_years: Horizon = None,
    method: Method = None,
    seed: Seed = None,
) -> None:
    """Train, validate and register new versions."""
    from scoring.jobs.training.train import train

    with (
        session(horizon_years=horizon_years, method=method, seed=seed) as (connection, settings),
        showing_progress() as progress,
    ):
        summary = train(connection, settings, models or (), activate, progress)
    show_training(summary)
    for version in summary.done:
        for remark in version.card.remarks:
            say(f"{version.model_version}: {remark}")
        if not activate:
            say(f"To score with it: nightrounds models activate {version.model_version}")
    raise typer.Exit(summary.exit_status)


def recalibrate(models: Models = None) -> None:
    """Make a candidate from the active version, rescaled to the latest known outcomes."""
    from scoring.jobs.each import for_each_model
    from scoring.jobs.training.recalibrate import recalibrate

    with session() as (connection, settings):
        summary = for_each_model(models or (), partial(recalibrate, connection, settings))
    show_training(summary)
    for version in summary.done:
        say(f"To score with it: nightrounds models activate {version.model_version}")
    raise typer.Exit(summary.exit_status)


def run(
    models: Models = None,
    full: Annotated[bool, typer.Option("--full", help="Score the unchanged again too.")] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="Score in so many processes.")
    ] = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Score on this Dask cluster.")
    ] = None,
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Go on though over 20% of an input has vanished.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Score the patients and notes that changed since the last run."""
    share_the_cores(workers)
    from scoring.jobs.each import Summary
    from scoring.jobs.nightly.run import RunOptions, run

    if workers and dask:
        raise typer.BadParameter("Give --workers or --dask, and not both.")
    watched = sys.stderr.isatty()
    try:
        with session() as (connection, settings), showing_progress(structured=True) as progress:
            summary = run(
                connection,
                settings,
                models or (),
                RunOptions(full, accept_loss, workers, dask),
                progress,
            )
    except Exception as error:
        summary = Summary(failed={"run": describe(error)}, statuses={exit_status_of(error)})
    if not watched:
        log_runs(summary)
    if as_json:
        print(json.dumps(runs_as_json(summary), indent=2))
    else:
        show_runs(summary, notices=watched)
    raise typer.Exit(summary.exit_status)
