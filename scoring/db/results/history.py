"""Past scores, and what became of them. Each function runs in the caller's transaction."""

from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection, Subquery, any_, column, func, select, union_all
from sqlalchemy.dialects.postgresql import distinct_on, insert

from scoring.contract.frames import SCORES
from scoring.contract.model import Model
from scoring.contract.validation import Comparison, Validation
from scoring.db import schema
from scoring.db.arrays import array_of
from scoring.db.bulk import read_frame
from scoring.db.files import statement

# What it takes to judge a score against its outcome.
_JUDGED_NAMES = ("subject_id", "patient_id", "outcome", "index_date", "probability", "category")
JUDGED = pl.Schema({name: SCORES[name] for name in _JUDGED_NAMES})


def fresh_scores(version: str, days: int) -> Subquery:
    """The patients' scores that a version gave within so many days of their index dates."""
    chosen = statement("fresh_scores").bindparams(version=version, days=days)
    return chosen.columns(*map(column, _JUDGED_NAMES)).subquery()


def record_scores(version: str, after: date | None) -> Subquery:
    """A version's scores of the records that are dated after the day."""
    live, silent = schema.record_scores.c, schema.shadow_history.c
    parts = [
        select(record.label("subject_id"), *stored[*_JUDGED_NAMES[1:]]).where(
            stored.model_version == version,
            stored.index_date > (after or date.min),
            stored.probability.is_not(None),
        )
        for record, stored in ((live.record_id, live), (silent.subject_id, silent))
    ]
    both = union_all(*parts).subquery()
    # A version that went live after its trial has scored many records twice.
    once = distinct_on(*both.c["patient_id", "subject_id", "outcome"])
    return select(both).ext(once).subquery()


def count_scores(connection: Connection, scores: Subquery, until: date) -> tuple[int, int]:
    """How many there are, and how many of them have an index date up to the day."""
    counts = select(func.count(), func.count().filter(scores.c.index_date <= until))
    made, old_enough = connection.execute(counts).one()
    return made, old_enough


def read_scores(
    connection: Connection, scores: Subquery, until: date, patients: pl.Series
) -> pl.DataFrame:
    """Those of some patients, with an index date up to the day."""
    theirs = scores.c.patient_id == any_(array_of(patients))
    return read_frame(
        connection, select(scores).where(theirs, scores.c.index_date <= until), JUDGED
    )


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


def latest_evaluations(
    connection: Connection, version: str, outcome: str
) -> dict[str, tuple[date, Validation]]:
    """By basis."""
    stored = schema.evaluations.c
    chosen = select(stored.basis, stored.as_of, stored.validation[outcome]).where(
        stored.model_version == version, stored.validation.has_key(outcome)
    )
    rows = connection.execute(chosen.order_by(stored.as_of))
    return {basis: (day, Validation.model_validate(found)) for basis, day, found in rows}


def store_comparison(
    connection: Connection, first: str, second: str, day: date, found: dict[str, Comparison]
) -> None:
    values = {
        "as_of": day,
        "found": {outcome: one.model_dump(mode="json") for outcome, one in found.items()},
    }
    new = insert(schema.comparisons).values(first=first, second=second, **values)
    connection.execute(new.on_conflict_do_update(schema.comparisons.primary_key, set_=values))


def compared_versions(connection: Connection) -> set[str]:
    pairs = connection.execute(select(schema.comparisons.c.first, schema.comparisons.c.second))
    return {version for pair in pairs for version in pair}


def comparisons(connection: Connection, outcome: str) -> list[tuple[str, str, date, Comparison]]:
    """Each pair of versions that has been compared on the outcome, the latest first."""
    stored = schema.comparisons.c
    chosen = select(stored.first, stored.second, stored.as_of, stored.found[outcome])
    rows = connection.execute(
        chosen.where(stored.found.has_key(outcome)).order_by(stored.as_of.desc(), stored.second)
    )
    return [(a, b, day, Comparison.model_validate(found)) for a, b, day, found in rows]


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
