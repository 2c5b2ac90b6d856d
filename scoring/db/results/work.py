"""A run's batches. They wait in Postgres, so that a worker needs only a number to take one."""

import polars as pl
from sqlalchemy import Connection, delete, select

from scoring.db.bulk import write_frame
from scoring.db.schema import work


def plan(connection: Connection, run_id: int, batches: pl.DataFrame) -> None:
    """`batches` has `batch`, its `subjects`, and how many `records` they had when listed."""
    write_frame(connection, work, batches.with_columns(run_id=pl.lit(run_id)))


def subjects_of(connection: Connection, run_id: int, batch: int) -> tuple[list[str], int] | None:
    """The subjects, and how many records they had when listed. None if the batch is done."""
    chosen = select(work.c.subjects, work.c.records).where(
        work.c.run_id == run_id, work.c.batch == batch
    )
    row = connection.execute(chosen).first()
    return (row.subjects, row.records) if row else None


def tick_off(connection: Connection, run_id: int, batch: int) -> bool:
    """False if someone else has, as when a cluster hands a batch out twice."""
    done = delete(work).where(work.c.run_id == run_id, work.c.batch == batch)
    return connection.execute(done).rowcount > 0
