"""`nightrounds sql`."""

import csv
import sys
from typing import Annotated

import typer

from scoring.cli.session import session
from scoring.cli.terminal import show_table
from scoring.contract.cells.spreadsheets import as_text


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
