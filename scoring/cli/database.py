"""Commands for the database: migrate, import, check, sql and db."""

import csv
import sys
from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from scoring.cli.session import session
from scoring.cli.terminal import notify, say, show_table, showing_progress
from scoring.errors import NightroundsError

app = typer.Typer(help="Reach the database, or stop the embedded one.", no_args_is_help=True)


def migrate() -> None:
    """Bring the database to the current schema."""
    from scoring.db import migration
    from scoring.db.connection import connect
    from scoring.settings import load_settings

    with connect(load_settings()) as connection:
        before, after = migration.migrate(connection)
    say(f"The schema is {'already' if before == after else 'now'} current, at revision {after}.")


def import_(
    paths: Annotated[
        list[Path],
        typer.Argument(
            help="Files or their folders: visits.csv, notes.csv.gz, claims.parquet.",
            readable=False,
        ),
    ],
) -> None:
    """Add or update patients, coverage, visits, notes and claims from files."""
    from scoring.jobs.load import import_files

    with session() as (connection, _), showing_progress() as progress:
        try:
            imported = import_files(connection, paths, progress)
        except NightroundsError as error:
            raise NightroundsError(f"{error} Nothing was imported.") from None
    for notice in imported.notices:
        notify(notice)
    show_table(
        ("file", "table", "added", "changed", "unchanged"),
        (
            (file.path, file.source.name, f"{n.added:,}", f"{n.changed:,}", f"{n.unchanged:,}")
            for file, n in imported.files.items()
        ),
        numeric=(False, False, True, True, True),
    )


def check() -> None:
    """Look for what would stop or spoil training and scoring. Nothing is changed."""
    from scoring.jobs.check import check

    with session() as (connection, settings), showing_progress() as progress:
        findings = check(connection, settings, progress)
    show_table(("level", "subject", "finding", "remedy"), map(astuple, findings))
    raise typer.Exit(any(finding.level == "problem" for finding in findings))


def sql(
    query: Annotated[str, typer.Argument(help="One SELECT.")],
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV in place of a table.")] = False,
) -> None:
    """Run a read-only query."""
    from scoring.db.readonly import ask

    with session() as (connection, _):
        answer = ask(connection, query)
    if not as_csv:
        show_table(answer.columns, answer.rows, answer.numeric)
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_as_spreadsheet_text, answer.columns))
    for row in answer.rows:
        cells = zip(row, answer.numeric, strict=True)
        writer.writerow(cell if numeric else _as_spreadsheet_text(cell) for cell, numeric in cells)


@app.command()
def url() -> None:
    """Print the database's URL, password included, for psql and other tools."""
    from scoring.db.connection import database_url
    from scoring.db.migration import open_database
    from scoring.settings import load_settings

    settings = load_settings()
    if settings.database_url is None:
        # So that psql finds the tables in a new database, and can back up an outdated one.
        with open_database(settings, any_revision=True):
            pass
    print(database_url(settings))


@app.command()
def stop() -> None:
    """Stop the embedded server. The next command that needs it starts it again."""
    from scoring.db.embedded import EmbeddedServer
    from scoring.settings import load_settings

    was_running = EmbeddedServer(load_settings().home).stop()
    say(f"The embedded server {'has stopped' if was_running else 'was not running'}.")


def _as_spreadsheet_text(cell: str | None) -> str | None:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if cell and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
