"""Commands that train and score."""

from typing import Annotated, Literal

import typer

from scoring.cli.session import session
from scoring.cli.summaries import show_runs, show_training
from scoring.cli.terminal import say, showing_progress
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
    from scoring.jobs.train import train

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
    raise typer.Exit(0 if summary.succeeded else 1)


def run(
    models: Models = None,
    full: Annotated[bool, typer.Option("--full", help="Score the unchanged again too.")] = False,
) -> None:
    """Score the patients and notes that changed since the last run."""
    from scoring.jobs.run import run

    with session() as (connection, settings), showing_progress() as progress:
        summary = run(connection, settings, models or (), full, progress)
    show_runs(summary)
    raise typer.Exit(0 if summary.succeeded else 1)
