"""`nightrounds report`."""

from pathlib import Path
from typing import Annotated

import typer

from scoring.cli.session import session
from scoring.cli.terminal import say


def report(
    out: Annotated[Path, typer.Option(help="The HTML file to write.")] = Path("report.html"),
) -> None:
    """Write one HTML page on runs, coverage, validation and drift. It names no patient."""
    from scoring.jobs.report import report

    with session() as (connection, settings):
        report(connection, settings, out)
    say(f"Wrote {out}.")
