"""The record of runs, and the lock that lets one job at a time change a model's results."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, fields
from datetime import date, datetime, timedelta
from typing import Any

import psycopg
from sqlalchemy import Connection, case, delete, func, insert, select, update
from sqlalchemy.exc import SQLAlchemyError

from scoring.db.schema import drift, runs, work
from scoring.errors import TryAgain
from scoring.evaluation.drift import Drift


@dataclass(frozen=True)
class Run:
    """A finished run. Its counts are of subjects, except `orphans`, which counts records."""

    run_id: int
    model: str
    # None for the patient record.
    model_version: str | None
    scored: int
    not_scored: int
    unchanged: int
    withdrawn: int
    orphans: int
    remarks: dict[str, int]
    duration: timedelta
    shifts: list[Drift]


@contextmanager
def job_lock(connection: Connection, name: str, wait: bool = False) -> Iterator[None]:
    """For a model's results, the name is the model's."""
    key = (func.hashtext("nightrounds"), func.hashtext(name))
    with connection.begin():
        if wait:
            connection.execute(select(func.pg_advisory_lock(*key)))
        elif not connection.scalar(select(func.pg_try_advisory_lock(*key))):
            raise TryAgain(f"Another job is working on {name}. Try again when it ends.")
    try:
        yield
    finally:
        # A broken connection has given the lock up already.
        with suppress(SQLAlchemyError, psycopg.Error), connection.begin():
            connection.execute(select(func.pg_advisory_unlock(*key)))


@contextmanager
def job_locks(connection: Connection, names: Iterable[str]) -> Iterator[None]:
    with ExitStack() as locks:
        for name in names:
            locks.enter_context(job_lock(connection, name))
        yield


def start(
    connection: Connection,
    model: str,
    version: str | None,
    as_of: date,
    full: bool,
    next_due: datetime,
) -> int:
    """The run's id."""
    _clear_up_killed_runs(connection, model)
    latest_first = select(runs).where(runs.c.model == model).order_by(runs.c.run_id.desc())
    last = connection.execute(latest_first.limit(1)).first()
    new = insert(runs).values(
        model=model, model_version=version, status="running", as_of=as_of, next_due=next_due
    )
    run_id: int = connection.execute(new.returning(runs.c.run_id)).scalar_one()
    if last and last.status != "succeeded" and last.since_run:
        # A full run that did not finish is carried on, by whatever run comes next.
        since_run = last.since_run
    else:
        since_run = run_id if full else 0
    record(connection, run_id, since_run=since_run, definitions=last and last.definitions)
    return run_id


def define(connection: Connection, run_id: int, definitions: str | None) -> int:
    """Make the run full if its definitions are new. Gives the earliest run that it may reuse."""
    since_run = case(
        (runs.c.definitions.is_distinct_from(definitions), run_id), else_=runs.c.since_run
    )
    defined = update(runs).where(runs.c.run_id == run_id)
    defined = defined.values(since_run=since_run, definitions=definitions)
    return int(connection.execute(defined.returning(runs.c.since_run)).scalar_one())


def _clear_up_killed_runs(connection: Connection, model: str) -> None:
    """The caller holds the model's lock, so any run still marked as running was killed."""
    own = runs.c.model == model
    killed = update(runs).where(own, runs.c.status == "running")
    connection.execute(killed.values(status="interrupted"))
    connection.execute(delete(work).where(work.c.run_id.in_(select(runs.c.run_id).where(own))))


def record(connection: Connection, run_id: int, **values: object) -> None:
    connection.execute(update(runs).where(runs.c.run_id == run_id).values(values))


def add_counts(
    connection: Connection,
    run_id: int,
    remarks: Mapping[str, int],
    last_day: date | None,
    **counts: int,
) -> None:
    """The last step of a batch. It fails if a later run has taken over, which undoes the batch."""
    running = select(runs.c.remarks).where(runs.c.run_id == run_id, runs.c.status == "running")
    earlier_remarks = connection.scalar(running.with_for_update())
    if earlier_remarks is None:
        raise TryAgain("This run lost its lock, and another has taken over.")
    sums = {name: runs.c[name] + count for name, count in counts.items()}
    record(
        connection,
        run_id,
        remarks=Counter(earlier_remarks) + Counter(remarks),
        data_through=func.greatest(runs.c.data_through, last_day),
        **sums,
    )


def succeeded_since(connection: Connection, model: str, due: datetime) -> bool:
    done = select(runs).where(
        runs.c.model == model, runs.c.status == "succeeded", runs.c.started_at >= due
    )
    return bool(connection.scalar(select(done.exists())))


def record_drift(connection: Connection, run_id: int, found: list[Drift]) -> None:
    if found:
        connection.execute(insert(drift), [asdict(one) | {"run_id": run_id} for one in found])


def shifts(connection: Connection, run_id: int) -> list[Drift]:
    """The inputs that were unlike training, the most unlike first."""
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
