"""`nightrounds check`."""

from dataclasses import astuple

import typer

from scoring.cli.session import session
from scoring.cli.terminal import show_table, showing_progress


def check() -> None:
    """Look for what would stop or spoil training and scoring. Nothing is changed."""
    from scoring.jobs.check import check

    with session(any_revision=True) as (connection, settings), showing_progress() as progress:
        findings = check(connection, settings, progress)
    show_table(("level", "subject", "finding", "remedy"), map(astuple, findings))
    if any(finding.level == "problem" for finding in findings):
        raise typer.Exit(1)
