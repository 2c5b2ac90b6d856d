"""`nightrounds import`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from scoring.cli.session import session
from scoring.cli.terminal import notify, show_table, showing_progress
from scoring.errors import NightroundsError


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
    """Add or update source records from CSV, TSV, Excel, Parquet or FHIR files."""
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
    rows = []
    for file, written in imported.files.items():
        counts = (written.added, written.changed, written.unchanged)
        rows.append((file.path, file.source.name, *(f"{count:,}" for count in counts)))
    columns = ("file", "table", "added", "changed", "unchanged")
    show_table(columns, rows, numeric=(False, False, True, True, True))
