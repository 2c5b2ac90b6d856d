"""`nightrounds export`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from scoring.cli.session import session
from scoring.cli.terminal import say


def export(
    view: Annotated[
        str | None, typer.Argument(help="A view in schema reporting, such as outreach.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A .csv, .parquet, .xlsx or FHIR .ndjson file. VIEW.csv unless set."),
    ] = None,
    clinic: Annotated[str | None, typer.Option(help="Only this clinic's patients.")] = None,
    clinician: Annotated[str | None, typer.Option(help="Only this clinician's patients.")] = None,
    where: Annotated[
        str | None, typer.Option(metavar="SQL", help="Only these rows, as in: priority <= 3")
    ] = None,
    query: Annotated[
        str | None, typer.Option(metavar="SQL", help="One SELECT, in place of a view.")
    ] = None,
) -> None:
    """Write a view, some of its rows or a query's to a file that only you can read."""
    from scoring.db.embedded.unprivileged import unprivileged
    from scoring.db.reporting.views import EVERY_ROW, Filter
    from scoring.jobs.export import export, export_query

    only = Filter(clinic, clinician, where)
    if bool(view) == bool(query) or (query and only != EVERY_ROW):
        raise typer.BadParameter("Give a view with any filters, or else --query alone.")
    if where is not None and not where.strip():
        raise typer.BadParameter("--where is empty.")
    path = out or Path(f"{view or 'query'}.csv")
    with session() as (connection, settings):
        opening = unprivileged(connection, settings) if query or where else nullcontext(connection)
        with opening as reader:
            if view:
                rows = export(reader, view, path, only)
            else:
                rows = export_query(reader, str(query), path)
    say(f"Wrote {rows:,} {'row' if rows == 1 else 'rows'} to {path}.")
