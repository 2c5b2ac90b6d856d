"""The record of runs, and the lock that lets one job at a time change a model's results."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from datetime import date, timedelta

import psycopg
from sqlalchemy import Connection, func, insert, select, update
from sqlalchemy.exc import SQLAlchemyError

from scoring.db.schema import runs
from scoring.errors import NightroundsError


@dataclass(frozen=True)
class Run:
    """A finished run. Its counts are of subjects, except `orphans`, which counts records."""

    run_id: int
    model: str
    model_version: str
    scored: int
    not_scored: int
    unchanged: int
    withdrawn: int
    orphans: int
    duration: timedelta


@contextmanager
def model_lock(connection: Connection, model: str) -> Iterator[None]:
    """Held by the connection that writes, so a job that loses the lock can write no more."""
    key = (func.hashtext("nightrounds"), func.hashtext(model))
    with connection.begin():
        if not connection.scalar(select(func.pg_try_advisory_lock(*key))):
            raise NightroundsError(f"Another job is working on {model}. Try again when it ends.")
    try:
        yield
    finally:
        # A broken connection has given the lock up already.
        with suppress(SQLAlchemyError, psycopg.Error), connection.begin():
            connection.execute(select(func.pg_advisory_unlock(*key)))


def start(connection: Connection, model: str, version: str, as_of: date) -> int:
    # The caller holds the lock, so any run still marked as running was killed.
    killed = (runs.c.model == model) & (runs.c.status == "running")
    connection.execute(update(runs).where(killed).values(status="interrupted"))
    new = insert(runs).values(model=model, model_version=version, status="running", as_of=as_of)
    return int(connection.execute(new.returning(runs.c.run_id)).scalar_one())


def add_counts(connection: Connection, run_id: int, **counts: int) -> None:
    sums = {name: runs.c[name] + count for name, count in counts.items()}
    connection.execute(update(runs).where(runs.c.run_id == run_id).values(sums))


def finish(connection: Connection, run_id: int, status: str, error: str | None = None) -> Run:
    row = connection.execute(
        update(runs)
        .where(runs.c.run_id == run_id)
        .values(status=status, error=error, finished_at=func.clock_timestamp())
        .returning(runs, (runs.c.finished_at - runs.c.started_at).label("duration"))
    ).one()
    return Run(**{field.name: getattr(row, field.name) for field in fields(Run)})
