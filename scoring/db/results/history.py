"""Past scores, and what became of them. Each function runs in the caller's transaction."""

from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from scoring.contract.frames import SCORES
from scoring.contract.model import Model
from scoring.contract.validation import Validation
from scoring.db import schema
from scoring.db.arrays import array_of
from scoring.db.bulk import read_frame
from scoring.db.files import statement

# What it takes to judge a score against its outcome.
_JUDGED_NAMES = ("subject_id", "patient_id", "outcome", "index_date", "probability", "category")
JUDGED = pl.Schema({name: SCORES[name] for name in _JUDGED_NAMES})


def fresh_scores(connection: Connection, version: str, days: int) -> pl.DataFrame:
    """The patients' scores that a version gave within so many days of their index dates."""
    chosen = statement("fresh_scores").bindparams(version=version, days=days)
    return read_frame(connection, chosen.columns(), JUDGED)


def record_scores(connection: Connection, version: str, after: date | None) -> pl.DataFrame:
    """A version's scores of the records that are dated after the day."""
    stored = schema.record_scores.c
    chosen = select(
        stored.record_id,
        stored.patient_id,
        stored.outcome,
        stored.index_date,
        stored.probability,
        stored.category,
    ).where(
        stored.model_version == version,
        stored.index_date > (after or date.min),
        stored.probability.is_not(None),
    )
    return read_frame(connection, chosen, JUDGED)


def store_evaluation(
    connection: Connection, version: str, basis: str, day: date, found: dict[str, Validation]
) -> None:
    validation = {outcome: one.model_dump(mode="json") for outcome, one in found.items()}
    new = insert(schema.evaluations).values(
        model_version=version, basis=basis, as_of=day, validation=validation
    )
    connection.execute(
        new.on_conflict_do_update(schema.evaluations.primary_key, set_={"validation": validation})
    )


def tally_month(connection: Connection, outcomes: list[str], day: date) -> None:
    """Count the current scores in each category, as those of the day's month."""
    tally = statement("tally_month").bindparams(
        array_of(outcomes, name="outcomes"), month=day.replace(day=1)
    )
    connection.execute(tally)


def prune(connection: Connection, model: Model, days: int) -> None:
    """Delete the model's scores that were replaced more than so many days ago."""
    past = schema.score_history
    old = past.c.replaced_at < func.now() - timedelta(days=days)
    versions = schema.model_versions.c
    own = select(versions.model_version).where(versions.model == model.name)
    connection.execute(past.delete().where(old, past.c.model_version.in_(own)))
