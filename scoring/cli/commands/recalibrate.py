"""`nightrounds recalibrate`."""

from functools import partial

import typer

from scoring.cli.options import Models
from scoring.cli.session import session
from scoring.cli.summaries import show_training
from scoring.cli.terminal import say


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
