"""The record of runs, and the lock that lets one job at a time change a model's results."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields
from datetime import date, timedelta
from typing import Any

import psycopg
from sqlalchemy import Connection, func, insert, select, update
from sqlalchemy.exc import SQLAlchemyError

from scoring.db.schema import drift, runs
from scoring.errors import NightroundsError
from scoring.evaluation.drift import Drift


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
    remarks: dict[str, int]
    duration: timedelta
    shifts: list[Drift]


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


def add_remarks(connection: Connection, run_id: int, counts: Mapping[str, int]) -> None:
    if any(counts.values()):
        this = runs.c.run_id == run_id
        so_far = Counter(connection.execute(select(runs.c.remarks).where(this)).scalar_one())
        connection.execute(update(runs).where(this).values(remarks=so_far + Counter(counts)))


def record_drift(connection: Connection, run_id: int, found: list[Drift]) -> None:
    if found:
        connection.execute(insert(drift), [asdict(one) | {"run_id": run_id} for one in found])


def shifts(connection: Connection, run_id: int) -> list[Drift]:
    columns = (drift.c[field.name] for field in fields(Drift))
    chosen = select(*columns).where(drift.c.run_id == run_id, drift.c.shifted)
    return [Drift(*row) for row in connection.execute(chosen.order_by(drift.c.psi.desc()))]


def finish(connection: Connection, run_id: int, status: str, error: str | None = None) -> Run:
    row = connection.execute(
        update(runs)
        .where(runs.c.run_id == run_id)
        .values(status=status, error=error, finished_at=func.clock_timestamp())
        .returning(runs, (runs.c.finished_at - runs.c.started_at).label("duration"))
    ).one()
    values: dict[str, Any] = row._asdict() | {"shifts": shifts(connection, run_id)}
    return Run(**{field.name: values[field.name] for field in fields(Run)})
