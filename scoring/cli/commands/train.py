"""`nightrounds train`."""

from typing import Annotated

import typer

from scoring.cli.options import Horizon, Method, Models, Seed
from scoring.cli.session import session
from scoring.cli.summaries import show_training
from scoring.cli.terminal import say, showing_progress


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
