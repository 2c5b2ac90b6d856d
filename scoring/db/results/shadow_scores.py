"""The scores of versions on a silent trial. Each function runs in the caller's transaction."""

from datetime import timedelta

import polars as pl
from sqlalchemy import Connection, any_, func, select
from sqlalchemy.dialects.postgresql import insert

from scoring.contract.frames import Results
from scoring.contract.shadow import Shadow
from scoring.db.arrays import array_of
from scoring.db.bulk import write_frame
from scoring.db.results.fingerprints import replace as replace_fingerprints
from scoring.db.schema import fingerprints, runs, shadow_history, shadow_scores, shadows

_current = shadow_scores.c


def start(connection: Connection, version: str) -> bool:
    """Tell whether that is news."""
    new = insert(shadows).values(model_version=version).on_conflict_do_nothing()
    return connection.scalar(new.returning(shadows.c.model_version)) is not None


def failures(connection: Connection) -> dict[str, str]:
    """The error of each version on trial whose last run failed."""
    last = select(func.max(runs.c.run_id)).where(runs.c.model.in_(select(shadows)))
    failed = select(runs.c.model, runs.c.error).where(
        runs.c.run_id.in_(last.group_by(runs.c.model).correlate(None)), runs.c.status == "failed"
    )
    return {row.model: row.error for row in connection.execute(failed)}


def versions(connection: Connection) -> list[str]:
    return list(connection.scalars(select(shadows)))


def stop(connection: Connection, version: str) -> bool:
    """Tell whether it was on trial. Its past scores stay, since their outcomes come years later."""
    stopped = connection.execute(shadows.delete().where(shadows.c.model_version == version))
    connection.execute(shadow_scores.delete().where(_current.model_version == version))
    connection.execute(fingerprints.delete().where(fingerprints.c.model == version))
    return stopped.rowcount > 0


def replace(
    connection: Connection,
    shadow: Shadow,
    subjects: list[str],
    results: Results,
    new_fingerprints: pl.DataFrame,
    run_id: int,
) -> None:
    """Give some subjects these results. The first score of each index date is kept for good."""
    made_by = {"model_version": pl.lit(shadow.name), "run_id": pl.lit(run_id)}
    replace_fingerprints(connection, shadow, subjects, new_fingerprints.with_columns(**made_by))
    is_theirs = _current.subject_id == any_(array_of(subjects))
    theirs = (_current.model_version == shadow.name) & is_theirs
    connection.execute(shadow_scores.delete().where(theirs))
    rows = results.scores.drop_nulls("probability").with_columns(**made_by)
    write_frame(connection, shadow_scores, rows.drop("reason", "reasons", "facts"))
    names = shadow_history.c.keys()
    first = insert(shadow_history).from_select(names, select(*_current[*names]).where(theirs))
    connection.execute(first.on_conflict_do_nothing())


def prune(connection: Connection, outcomes: tuple[str, ...], days: int) -> None:
    """Delete the past scores that were made more than so many days ago, and no longer hold."""
    past = shadow_history.c
    still_holds = select(shadow_scores).where(
        *(column == _current[column.name] for column in shadow_history.primary_key)
    )
    old = past.scored_at < func.now() - timedelta(days=days)
    gone = shadow_history.delete().where(old, past.outcome.in_(outcomes), ~still_holds.exists())
    connection.execute(gone)
