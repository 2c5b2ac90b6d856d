"""`nightrounds report`."""

from pathlib import Path
from typing import Annotated

import typer

from scoring.cli.session import session
from scoring.cli.terminal import say


def report(
    out: Annotated[Path, typer.Option(help="The HTML file to write.")] = Path("report.html"),
    capacity: Annotated[
        int | None, typer.Option(min=1, help="How many patients you can call a month, per outcome.")
    ] = None,
) -> None:
    """Write one HTML page on runs, accuracy, whom to call and drift. It names no patient."""
    from scoring.jobs.approval.report import report

    with session() as (connection, settings):
        report(connection, settings, out, capacity)
    say(f"Wrote {out}.")
