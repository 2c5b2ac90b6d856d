"""Scores against the outcomes that came after them: real ones, a backtest, or to recalibrate."""

from dataclasses import replace
from datetime import date, timedelta
from typing import cast

import numpy as np
import polars as pl
from scipy.special import logit
from sqlalchemy import Connection

from scoring.contract.frames import SCORES, Records
from scoring.contract.model import Model, Scorer
from scoring.contract.sources import PATIENTS, SOURCES
from scoring.contract.version import Artifact, Card
from scoring.db import history, registry
from scoring.errors import NotReady
from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array
from scoring.evaluation.metrics import measure
from scoring.jobs.cards import describe_validation, validations
from scoring.jobs.train import read_training_records
from scoring.models.scores import tested_rows
from scoring.models.training import TEST_FOLD, deal_folds, require_outcomes
from scoring.settings import Settings

# A score is judged only if its records were this fresh, as a share of the horizon. Someone last
# seen long ago is known to have stayed well since, which would flatter or wrong any model.
FRESH_SHARE = 0.1
_SUBJECTS_AT_ONCE, _MAX_NOTES = 5000, 20_000


def observed(
    connection: Connection, model: Model, records: Records, version: registry.Version
) -> tuple[pl.DataFrame, int]:
    """The version's stored scores whose outcome is known, and how many it has in all."""
    card = version.card
    with connection.begin():
        if model.subjects == PATIENTS:
            scores = history.fresh_scores(connection, version.model_version, _fresh_days(card))
        else:
            scores = history.note_scores(connection, version.model_version, card.data_through)
    return _with_outcomes(model, records, card, scores), scores.height


def backtest(model: Model, records: Records, card: Card, day: date) -> pl.DataFrame:
    """Train and score as of the day, with nothing stored, and look up what followed."""
    earlier = as_of(records, day)
    try:
        artifact = model.train(earlier, card.options)
    except NotReady as error:
        raise NotReady(f"As of {day} there was too little to train on. {error}") from None
    scorer = model.load(artifact)
    if model.subjects == PATIENTS:
        scores = _scored_on(model, scorer, records, day, _fresh_days(card))
    else:
        scores = _score(model, scorer, records, _notes_after(model, records, day))
    return _with_outcomes(model, records, card, scores)


def recalibrate(connection: Connection, settings: Settings, model: Model) -> registry.Version:
    """A candidate: the active version, rescaled to the latest year whose outcomes are known."""
    with connection.begin():
        name = registry.require_active(connection, model)
        artifact, synthetic = (
            registry.load(connection, model, name),
            registry.find(connection, name).synthetic,
        )
    records = read_training_records(connection, settings, model)
    card, scorer, source = artifact.card, model.load(artifact), model.learns_from
    last = cast(date, records[source.name].select(pl.max_horizontal(source.due).max()).item())
    if model.subjects == PATIENTS:
        days, lag = _fresh_days(card), card.options.claims_lag_days
        last -= timedelta(round(365.25 * card.options.horizon_years) + 1 + lag)
        steps = (last - timedelta(back) for back in range(0, 365, days))
        scores = pl.concat(_scored_on(model, scorer, records, day, days) for day in steps)
    else:
        scores = _score(model, scorer, records, _notes_after(model, records, last - timedelta(365)))
    known = _with_outcomes(model, records, card, scores)
    rescaled = _rescaled(model, artifact, known, records, np.random.default_rng(settings.seed))
    remark = f"Recalibrated from {name}, on index dates up to {last}. Its cut points are unchanged."
    about = {
        "training_data": f"{card.about['training_data']} {remark}",
        "validation": describe_validation(rescaled),
    }
    rescaled = rescaled.model_copy(update={"remarks": [remark], "about": card.about | about})
    with connection.begin():
        return registry.register(connection, model, replace(artifact, card=rescaled), synthetic)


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


def _rescaled(
    model: Model,
    artifact: Artifact,
    known: pl.DataFrame,
    records: Records,
    random: np.random.Generator,
) -> Card:
    card, tested = artifact.card, []
    lines, metrics, spreads = dict(card.recalibration), {}, dict(card.spreads)
    for outcome in card.metrics:
        examples = known.filter(outcome=outcome).sort("patient_id", "index_date", "subject_id")
        require_outcomes(examples, f"a recent score and {outcome} since")
        examples = deal_folds(examples, ["label"], random).with_columns(
            logit=_logits(examples["probability"])
        )
        seen, test = examples.remove(fold=TEST_FOLD), examples.filter(fold=TEST_FOLD)
        line = Calibration.fit(*(seen[name].to_numpy() for name in ("logit", "label", "weight")))
        if line.slope <= 0:
            raise NotReady(f"The version no longer ranks {outcome} rightly. Train a new one.")
        slope, intercept = lines.get(outcome, (1, 0))
        lines[outcome] = (line.slope * slope, line.slope * intercept + line.intercept)
        probabilities = line(test["logit"].to_numpy())
        metrics[outcome] = measure(test, probabilities)
        tested.append(
            tested_rows(test, outcome, "index_date", probabilities, card.cut_points[outcome])
        )
        # The old spread of scores would make every run look shifted.
        spreads.pop(f"{outcome} probability", None)
    if not tested:
        raise NotReady(f"The active {model.name} version has no score to recalibrate.")
    validation = validations(pl.concat(tested), records["patients"])
    return card.model_copy(
        update={
            "recalibration": lines,
            "metrics": metrics,
            "validation": validation,
            "spreads": spreads,
        }
    )


def _logits(probabilities: pl.Series) -> Array:
    return np.asarray(logit(probabilities.clip(1e-9, 1 - 1e-9).to_numpy()))


def _fresh_days(card: Card) -> int:
    return round(FRESH_SHARE * 365.25 * card.options.horizon_years)


def _scored_on(
    model: Model, scorer: Scorer, records: Records, day: date, fresh_days: int
) -> pl.DataFrame:
    earlier, source, since = as_of(records, day), model.learns_from, day - timedelta(fresh_days)
    seen = earlier[source.name].filter(pl.max_horizontal(source.due) > since)["patient_id"]
    return _score(model, scorer, earlier, seen.unique()).filter(pl.col("index_date") > since)


def _notes_after(model: Model, records: Records, day: date) -> pl.Series:
    due = pl.col(model.subjects.due[0])
    later = records[model.subjects.name].filter(due > day).sort(due, model.subject_key)
    return later.tail(_MAX_NOTES)[model.subject_key]


def _score(model: Model, scorer: Scorer, records: Records, subjects: pl.Series) -> pl.DataFrame:
    parts = [SCORES.to_frame()]
    for chosen in subjects.sort().to_frame().iter_slices(_SUBJECTS_AT_ONCE):
        own = {
            read.source.name: records[read.source.name]
            .join(chosen, on=model.subject_key, how="semi")
            .select(read.columns)
            for read in model.inputs
        }
        parts.append(scorer(own).scores)
    return pl.concat(parts).drop_nulls("probability").select(history.JUDGED.names())


def _with_outcomes(
    model: Model, records: Records, card: Card, scores: pl.DataFrame
) -> pl.DataFrame:
    if scores.is_empty():
        return scores.with_columns(label=False, weight=1.0)
    return model.outcomes_of(records, card.options, scores)
