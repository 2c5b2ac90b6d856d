"""When each scheduled evaluation and training was last done. Runs have their own table."""

from datetime import datetime

from sqlalchemy import Connection, select
from sqlalchemy.dialects.postgresql import insert

from scoring.db.schema import scheduled


def is_due(connection: Connection, job: str, due: datetime) -> bool:
    """A job that is new waits for its first time, where a nightly run would catch up."""
    connection.execute(insert(scheduled).values(job=job, due=due).on_conflict_do_nothing())
    return bool(connection.scalar(select(scheduled.c.due < due).where(scheduled.c.job == job)))


def mark_done(connection: Connection, job: str, due: datetime) -> None:
    connection.execute(scheduled.update().where(scheduled.c.job == job).values(due=due))
