"""`nightrounds sources`."""

from typing import Annotated

import typer

from scoring.cli.session import session
from scoring.cli.terminal import say, show_table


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
