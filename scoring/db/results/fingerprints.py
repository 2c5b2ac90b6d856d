"""The fingerprints that subjects were last scored on. All run in the caller's transaction.

A subject's results are reusable if the active version made them, and no full run has been asked
for since. A run then scores the subject again only if its fingerprint has changed.
"""

from dataclasses import dataclass

import polars as pl
from sqlalchemy import ColumnElement, Connection, and_, any_, case, null, select

from scoring.contract.model import Step
from scoring.db.arrays import array_of
from scoring.db.bulk import read_frame, write_frame
from scoring.db.schema import fingerprints

_stored = fingerprints.c


@dataclass(frozen=True)
class Reusable:
    """Which results a run may keep: those of this version, from this run on."""

    version: str
    since_run: int = 0

    def condition(self) -> ColumnElement[bool]:
        return and_(_stored.model_version == self.version, _stored.run_id >= self.since_run)


def replace(connection: Connection, model: Step, subjects: list[str], new: pl.DataFrame) -> None:
    connection.execute(fingerprints.delete().where(_of_subjects(model, subjects)))
    write_frame(connection, fingerprints, new.with_columns(model=pl.lit(model.name)))


def subjects(connection: Connection, model: Step) -> list[str]:
    """All that have results."""
    return list(connection.scalars(select(_stored.subject_id).where(_stored.model == model.name)))


def any_reusable(connection: Connection, model: Step, reusable: Reusable) -> bool:
    """If none are, every subject will be scored, and fingerprints are not worth comparing."""
    found = select(_stored.subject_id).where(_stored.model == model.name, reusable.condition())
    return bool(connection.scalar(select(found.exists())))


def read_all(connection: Connection, model: Step, reusable: Reusable | None = None) -> pl.DataFrame:
    """Each `subject_id`, with its `stored_fingerprint` unless its results are not `reusable`.

    A record also has the `stored_patient` whom it belonged to then.
    """
    chosen = select(
        _stored.subject_id,
        _stored.patient_id if model.scores_records else null(),
        case((reusable.condition(), _stored.fingerprint)) if reusable else _stored.fingerprint,
    ).where(_stored.model == model.name)
    columns = pl.Schema(
        {"subject_id": pl.String, "stored_patient": pl.String, "stored_fingerprint": pl.Int64}
    )
    return read_frame(connection, chosen, columns)


def read_own(
    connection: Connection, model: Step, subjects: list[str], reusable: Reusable
) -> pl.DataFrame:
    """`subject_id` and `own`, the part that is from the source which the model learns from."""
    chosen = select(_stored.subject_id, _stored.own).where(
        _of_subjects(model, subjects), reusable.condition()
    )
    return read_frame(connection, chosen, pl.Schema({"subject_id": pl.String, "own": pl.Int64}))


def _of_subjects(model: Step, subjects: list[str]) -> ColumnElement[bool]:
    return and_(_stored.model == model.name, _stored.subject_id == any_(array_of(subjects)))
