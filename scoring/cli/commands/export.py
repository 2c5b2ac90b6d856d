"""`nightrounds export`."""

from pathlib import Path
from typing import Annotated

import typer

from scoring.cli.session import session
from scoring.cli.terminal import say


def export(
    view: Annotated[str, typer.Argument(help="A view in schema reporting, such as patient_risk.")],
    out: Annotated[
        Path | None,
        typer.Option(help="A .csv, .parquet, .xlsx or FHIR .ndjson file. VIEW.csv unless set."),
    ] = None,
) -> None:
    """Write a view to a file that only you can read."""
    from scoring.jobs.export import export

    path = out or Path(f"{view}.csv")
    with session() as (connection, _):
        rows = export(connection, view, path)
    say(f"Wrote {rows:,} rows to {path}.")
