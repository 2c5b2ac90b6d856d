"""`nightrounds sql`."""

from typing import Annotated

import typer

from scoring.cli.session import session


def sql(
    query: Annotated[str, typer.Argument(help="One SELECT.")],
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV in place of a table.")] = False,
) -> None:
    """Run a read-only query."""
    from scoring.cli.answers import show_answer, show_csv
    from scoring.db.embedded.unprivileged import unprivileged
    from scoring.db.reporting.readonly import asking

    show = show_csv if as_csv else show_answer
    with (
        session() as (connection, settings),
        unprivileged(connection, settings) as reader,
        asking(reader, query) as answer,
    ):
        show(answer)
