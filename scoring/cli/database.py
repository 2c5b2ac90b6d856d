"""Commands for the database: init, migrate, import, check and sql."""

import csv
import sys
from dataclasses import astuple
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

import typer

from scoring.cli.session import session
from scoring.cli.terminal import notify, say, show_table, showing_progress
from scoring.contract.cells.spreadsheets import as_text
from scoring.errors import NightroundsError


def init() -> None:
    """Write a nightrounds.toml with the settings explained."""
    from scoring.settings import settings_file

    path = settings_file()
    try:
        # It may come to hold a password.
        path.touch(mode=0o600, exist_ok=False)
        path.write_bytes((files(__package__) / "settings.toml").read_bytes())
    except OSError as error:
        raise NightroundsError(f"{path} was not written. {error.strerror}.") from None
    say(f"Wrote {path}. Say in it where your records are, then run `nightrounds check`.")


def migrate() -> None:
    """Bring the database to the current schema."""
    from scoring.db import migration
    from scoring.db.connection import connect
    from scoring.jobs.configuration import load_settings
    from scoring.jobs.nightly.shrinkage import count_after_upgrade

    settings = load_settings()
    with connect(settings) as connection:
        before, after = migration.migrate(connection)
        if before in ("0001", "0002"):
            count_after_upgrade(connection, settings)
    say(f"The schema is {'already' if before == after else 'now'} current, at revision {after}.")


def import_(
    paths: Annotated[
        list[Path],
        typer.Argument(
            help="Files or their folders: visits.csv, notes.csv.gz, claims.parquet.",
            readable=False,
        ),
    ],
    table: Annotated[
        str | None, typer.Option(help="The table, for files with other names.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="If it is not UTF-8, such as cp1252.")
    ] = None,
    dates: Annotated[
        Literal["dmy", "mdy"] | None,
        typer.Option(help="Whether 03/04/2020 has its day or its month first."),
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None,
        typer.Option(help="The decimal mark, where 1,234 leaves it in doubt."),
    ] = None,
) -> None:
    """Add or update source records from CSV, TSV, Excel or Parquet files."""
    from scoring.intake.tables.files import ImportOptions
    from scoring.jobs.imports import import_files

    options = ImportOptions(table, encoding, dates, decimal)
    with session() as (connection, settings), showing_progress() as progress:
        try:
            imported = import_files(connection, settings, paths, options, progress)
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

    with session(any_revision=True) as (connection, settings), showing_progress() as progress:
        findings = check(connection, settings, progress)
    show_table(("level", "subject", "finding", "remedy"), map(astuple, findings))
    raise typer.Exit(any(finding.level == "problem" for finding in findings))


def sql(
    query: Annotated[str, typer.Argument(help="One SELECT.")],
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV in place of a table.")] = False,
) -> None:
    """Run a read-only query."""
    from scoring.db.embedded.unprivileged import unprivileged
    from scoring.db.reporting.readonly import ask

    with session() as (connection, settings), unprivileged(connection, settings) as reader:
        answer = ask(reader, query)
    if not as_csv:
        show_table(answer.columns, answer.rows, answer.numeric)
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(as_text, answer.columns))
    for row in answer.rows:
        cells = zip(row, answer.numeric, strict=True)
        writer.writerow(cell if numeric else as_text(cell) for cell, numeric in cells)
