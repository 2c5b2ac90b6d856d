"""Scores against the outcomes that came after them: real ones, or a backtest."""

from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection

from scoring.contract.frames import Records
from scoring.contract.model import Model, Scorer
from scoring.contract.sources import PATIENTS, SOURCES
from scoring.contract.version import Card
from scoring.db import registry
from scoring.db.results import history
from scoring.errors import NotReady
from scoring.jobs.training.rates import score_in_memory

# A score is judged only if its records were this fresh, as a share of the horizon. Someone last
# seen long ago is known to have stayed well since, which would flatter or wrong any model.
FRESH_SHARE = 0.1
_MAX_NOTES = 20_000


def observed(
    connection: Connection, model: Model, records: Records, version: registry.Version
) -> tuple[pl.DataFrame, int]:
    """The version's stored scores whose outcome is known, and how many it has in all."""
    card = version.card
    with connection.begin():
        if model.subjects == PATIENTS:
            scores = history.fresh_scores(connection, version.model_version, fresh_days(card))
        else:
            scores = history.note_scores(connection, version.model_version, card.data_through)
    return with_outcomes(model, records, card, scores), scores.height


def backtest(model: Model, records: Records, card: Card, day: date) -> pl.DataFrame:
    """Train and score as of the day, with nothing stored, and look up what followed."""
    earlier = as_of(records, day)
    try:
        artifact = model.train(earlier, card.options)
    except NotReady as error:
        raise NotReady(f"As of {day} there was too little to train on. {error}") from None
    scorer = model.load(artifact)
    if model.subjects == PATIENTS:
        scores = scored_on(model, scorer, records, day, fresh_days(card))
    else:
        scores = scored_after(model, scorer, records, day)
    return with_outcomes(model, records, card, scores)


def as_of(records: Records, day: date) -> Records:
    """The records that were there on the day, as far as their dates tell."""
    earlier = dict(records)
    for name, rows in records.items():
        if name in SOURCES and (due := [c for c in SOURCES[name].due if c in rows]):
            earlier[name] = rows.filter(pl.max_horizontal(due) <= day)
    death = pl.col("death_date")
    return earlier | {
        "patients": records["patients"].with_columns(pl.when(death <= day).then(death))
    }


def fresh_days(card: Card) -> int:
    return round(FRESH_SHARE * 365.25 * card.options.horizon_years)


def scored_on(model: Model, scorer: Scorer, records: Records, day: date, days: int) -> pl.DataFrame:
    earlier, source, since = as_of(records, day), model.learns_from, day - timedelta(days)
    seen = earlier[source.name].filter(pl.max_horizontal(source.due) > since)["patient_id"]
    return _score(model, scorer, earlier, seen.unique()).filter(pl.col("index_date") > since)


def scored_after(model: Model, scorer: Scorer, records: Records, day: date) -> pl.DataFrame:
    due = pl.col(model.subjects.due[0])
    later = records[model.subjects.name].filter(due > day).sort(due, model.subject_key)
    return _score(model, scorer, records, later.tail(_MAX_NOTES)[model.subject_key])


def _score(model: Model, scorer: Scorer, records: Records, subjects: pl.Series) -> pl.DataFrame:
    return score_in_memory(model, scorer, records, subjects).select(history.JUDGED.names())


def with_outcomes(model: Model, records: Records, card: Card, scores: pl.DataFrame) -> pl.DataFrame:
    if scores.is_empty():
        return scores.with_columns(label=False, weight=1.0)
    return model.outcomes_of(records, card.options, scores)
