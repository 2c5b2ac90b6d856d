"""Scores against the outcomes that came after them: real ones, or a backtest."""

from collections.abc import Iterable
from datetime import date, timedelta
from functools import partial

import polars as pl
from sqlalchemy import Connection

from scoring.contract.batches import batches_of, detached, each_changed, until_enough
from scoring.contract.frames import Records
from scoring.contract.model import Model, Scorer
from scoring.contract.sources import SOURCES, STATEMENTS
from scoring.contract.version import Card
from scoring.db import registry
from scoring.db.results import history
from scoring.errors import NotReady
from scoring.jobs.training.rates import score_in_memory

# A score is judged only if its records were this fresh, as a share of the horizon. Someone last
# seen long ago is known to have stayed well since, which would flatter or wrong any model.
FRESH_SHARE = 0.1
DAYS_A_YEAR = 365.25
# Enough single records to judge a version on.
_MAX_RECORDS = 20_000
# At a large site, so many scores are judged. They hold a thousand onsets of even a rare outcome.
_ENOUGH_SCORES = 200_000
_NONE_KNOWN = history.JUDGED.to_frame().with_columns(label=False, weight=1.0)


def observed(
    connection: Connection, model: Model, records: Records, version: registry.Version, today: date
) -> tuple[pl.DataFrame, int]:
    """The version's stored scores whose outcome is known, and how many it has in all."""
    card = version.card
    if model.scores_records:
        scores = history.record_scores(version.model_version, card.data_through)
    else:
        scores = history.fresh_scores(version.model_version, fresh_days(card))
    # No forecast is judged before its horizon has passed.
    years = card.options.horizon_years if all(one.forecast for one in model.outcomes) else 0
    until = today - timedelta(365 * years)
    with connection.begin():
        made, old_enough = history.count_scores(connection, scores, until)

    def judged(batch: Records) -> pl.DataFrame:
        with connection.begin():
            theirs = history.read_scores(connection, scores, until, batch["patients"]["patient_id"])
        return with_outcomes(model, batch, card, theirs)

    return enough_of(map(judged, batches_of(records) if old_enough else [])), made


def backtest(model: Model, records: Records, card: Card, day: date) -> pl.DataFrame:
    """Train and score as of the day, with nothing stored, and look up what followed."""
    try:
        artifact = model.train(each_changed(records, partial(as_of, day=day)), card.options)
    except NotReady as error:
        raise NotReady(f"As of {day} there was too little to train on. {error}") from None
    scorer = model.load(artifact)

    def judged(batch: Records) -> pl.DataFrame:
        if model.scores_records:
            scores = score_records_after(model, scorer, batch, day)
        else:
            scores = score_patients_on(model, scorer, batch, day, fresh_days(card))
        return with_outcomes(model, batch, card, scores)

    return enough_of(map(judged, batches_of(records)))


def enough_of(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The scores with known outcomes of one batch after another, until there are enough."""
    parts = until_enough(map(detached, batches), len, _ENOUGH_SCORES)
    return pl.concat([part for part in parts if part.height] or [_NONE_KNOWN])


def as_of(records: Records, day: date | pl.Expr) -> Records:
    """The records that were there on the day, as far as their dates tell.

    An expression of `patient_id` gives each patient a day of their own.
    """
    earlier = dict(records)
    dated = SOURCES | {STATEMENTS.name: STATEMENTS}
    for name, rows in records.items():
        if name not in dated:
            continue
        if dates := [column for column in dated[name].due if column in rows]:
            earlier[name] = rows.filter(pl.max_horizontal(dates) <= day)
    patients = records["patients"]
    if "death_date" in patients:
        death = pl.col("death_date")
        earlier["patients"] = patients.with_columns(pl.when(death <= day).then(death))
    return earlier


def fresh_days(card: Card) -> int:
    return round(FRESH_SHARE * DAYS_A_YEAR * card.options.horizon_years)


def score_patients_on(
    model: Model, scorer: Scorer, records: Records, day: date, days: int
) -> pl.DataFrame:
    """As a run on the day would, for the patients who had been seen within so many days."""
    earlier = as_of(records, day)
    since = day - timedelta(days)
    seen = model.record_days(earlier).filter(pl.col("day") > since)
    scores = _score(model, scorer, earlier, seen["patient_id"].unique())
    return scores.filter(pl.col("index_date") > since)


def score_records_after(
    model: Model, scorer: Scorer, records: Records, day: date, until: date = date.max
) -> pl.DataFrame:
    """Of a model that scores single records: those dated after the day, up to `until`."""
    dated = pl.col(model.subjects.due[0])
    later = records[model.subjects.name].filter(dated > day, dated <= until)
    if model.forecasts:
        # The earliest have had the longest for their outcomes to become known.
        chosen = later.sort(dated, model.subject_key).head(_MAX_RECORDS)
    else:
        chosen = later.sort(dated, model.subject_key).tail(_MAX_RECORDS)
    return _score(model, scorer, records, chosen[model.subject_key])


def _score(model: Model, scorer: Scorer, records: Records, subjects: pl.Series) -> pl.DataFrame:
    return score_in_memory(model, scorer, records, subjects).select(history.JUDGED.names())


def with_outcomes(model: Model, records: Records, card: Card, scores: pl.DataFrame) -> pl.DataFrame:
    """Those of the scores whose outcome is known, with `label` and `weight`."""
    if scores.is_empty():
        return scores.with_columns(label=False, weight=1.0)
    return model.outcomes_of(records, card.options, scores)
