"""Notes to correct, and their corrections. Each function runs in the caller's transaction."""

import polars as pl
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from scoring.db.schema import corrections, record_scores


def sample(connection: Connection, count: int) -> list[str]:
    """Scored notes that have no correction yet, in an order that favours none."""
    scored = select(record_scores.c.record_id.label("note_id")).where(
        record_scores.c.outcome == "cvd"
    )
    waiting = scored.except_(select(corrections.c.note_id)).subquery()
    shuffled = select(waiting.c.note_id).order_by(func.md5(waiting.c.note_id))
    return list(connection.scalars(shuffled.limit(count)))


def stored(connection: Connection, ids: list[str]) -> dict[tuple[str, str], str]:
    """The spans, by note and checksum."""
    chosen = connection.execute(select(corrections).where(corrections.c.note_id.in_(ids)))
    return {(row.note_id, row.checksum): row.spans for row in chosen}


def store(connection: Connection, rows: pl.DataFrame) -> None:
    """A note's new correction replaces its old one."""
    new = insert(corrections)
    replacing = new.on_conflict_do_update(index_elements=["note_id"], set_=dict(new.excluded))
    connection.execute(replacing, rows.select(corrections.columns.keys()).to_dicts())
