"""What recent runs counted in the sources. Each function runs in the caller's transaction."""

from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import Connection, delete, func, insert, select

from scoring.db.schema import source_counts

# A loss is measured over this long, so that it cannot pass a little each night.
REMEMBERED = timedelta(days=30)


def recent(connection: Connection, reader: str) -> list[dict[str, int]]:
    """The oldest first."""
    stored = select(source_counts.c.counts).where(source_counts.c.reader == reader)
    return list(connection.scalars(stored.order_by(source_counts.c.number)))


def remember(
    connection: Connection, reader: str, counts: Mapping[str, int], afresh: bool = False
) -> None:
    """Old counts go only as a new one comes, so a loss is never accepted by waiting."""
    outdated = delete(source_counts).where(source_counts.c.reader == reader)
    if not afresh:
        outdated = outdated.where(source_counts.c.counted_at < func.now() - REMEMBERED)
    connection.execute(outdated)
    connection.execute(insert(source_counts).values(reader=reader, counts=counts))
