"""`recalibrate`: a candidate whose log odds are rescaled to the latest known outcomes."""

from dataclasses import replace
from datetime import date, timedelta
from functools import partial

import numpy as np
import polars as pl
from scipy.special import logit
from sqlalchemy import Connection

from scoring.contract.batches import all_patients, batches_of
from scoring.contract.frames import Records
from scoring.contract.model import Model, Scorer
from scoring.contract.version import Card
from scoring.db import registry
from scoring.errors import NotReady
from scoring.evaluation.calibration import Calibration
from scoring.evaluation.drift import score_name
from scoring.evaluation.logistic import Array
from scoring.evaluation.metrics import measure
from scoring.jobs.scorers import tonights_scorer
from scoring.jobs.training import monitoring
from scoring.jobs.training.cards import describe_validation, validations
from scoring.jobs.training.rates import with_rates
from scoring.jobs.training.records import read_training_records
from scoring.models.common.census import MIN_PATIENTS, count_patients, require_outcomes
from scoring.models.common.folds import FOLDS
from scoring.models.common.scores import tested_rows
from scoring.models.common.seeding import at_most
from scoring.patient.span import Span, days_still_filling
from scoring.settings import Settings

_YEAR = timedelta(days=365)
# Keeps the log odds of 0 and 1 finite.
_MARGIN = 1e-9
_PERHAPS_SEEN = (
    "on patients whom the recalibration was not fitted to, though the version that it rescales "
    "may have been: this database has no record of that version's patients"
)


def recalibrate(connection: Connection, settings: Settings, model: Model) -> registry.Version:
    """From the active version, and the last year of index dates whose outcomes are known."""
    with connection.begin():
        name = registry.require_active(connection, model)
        artifact = registry.load(connection, model, name)
        synthetic = registry.find(connection, name).synthetic
        trained_on = frozenset(registry.fitted_patients(connection, name))
    if not artifact.card.scored_outcomes:
        raise NotReady(f"The active {model.name} version has no score to recalibrate.")
    records = read_training_records(connection, settings, model)
    scorer = tonights_scorer(connection, settings, model, artifact)
    last = _last_known_day(model, artifact.card, records)
    recent = partial(_recent_scores, model, artifact.card, scorer, last)
    known = monitoring.enough_of(map(recent, batches_of(records)))
    tested = _test_patients(known, trained_on, np.random.default_rng(settings.seed))
    is_tested = pl.col("patient_id").is_in(tested.implode())
    card = _rescaled(artifact.card, known.with_columns(tested=is_tested), all_patients(records))
    card = with_rates(model, replace(artifact, card=card), records)

    remark = f"Recalibrated from {name}, on index dates up to {last}. Its cut points are unchanged."
    about = card.about | {
        "training_data": f"{card.about['training_data']} {remark}",
        "validation": describe_validation(card, None if trained_on else _PERHAPS_SEEN),
    }
    card = card.model_copy(update={"remarks": [remark], "about": about})
    # With no record of the first patients, a list of these alone would pass for the whole.
    fitted_to = trained_on
    if trained_on:
        fitted_to = trained_on.union(known.remove(is_tested)["patient_id"])
    with connection.begin():
        candidate = replace(artifact, card=card, fitted_to=fitted_to)
        return registry.register(connection, model, candidate, synthetic)


def _recent_scores(
    model: Model, card: Card, scorer: Scorer, last: date, records: Records
) -> pl.DataFrame:
    """The scores of the year up to the `last` day, with their outcomes."""
    if model.scores_records:
        until = last if model.forecasts else date.max
        scores = monitoring.score_records_after(model, scorer, records, last - _YEAR, until)
    else:
        step = monitoring.fresh_days(card)
        days = [last - timedelta(back) for back in range(0, _YEAR.days, step)]
        scores = pl.concat(
            monitoring.score_patients_on(model, scorer, records, day, step) for day in days
        )
    return monitoring.with_outcomes(model, records, card, scores)


def _last_known_day(model: Model, card: Card, records: Records) -> date:
    """The last index date whose outcome the records can tell."""
    days = model.record_days(records)["day"]
    span = Span.of(days)
    if not model.forecasts:
        return span.last
    lag = card.options.claims_lag_days
    if lag is None:
        lag = days_still_filling(days, span)
    horizon = round(monitoring.DAYS_A_YEAR * card.options.horizon_years)
    return span.less(horizon + 1 + lag).last


def _test_patients(
    known: pl.DataFrame, trained_on: frozenset[str], random: np.random.Generator
) -> pl.Series:
    """Up to a fifth of the patients, and none whom the version was trained on."""
    patients = known.group_by("patient_id").agg(pl.col("label").any()).sort("patient_id")
    unseen = patients.remove(pl.col("patient_id").is_in(list(trained_on)))
    # The same share of the ill and of the well, or the test would have another rate.
    share = min(1, patients.height / FOLDS / max(unseen.height, 1))
    chosen = []
    for label in (True, False):
        alike = unseen.filter(label=label)
        chosen.append(at_most(alike, round(share * alike.height), random))
    return pl.concat(chosen)["patient_id"]


def _rescaled(card: Card, known: pl.DataFrame, patients: pl.DataFrame) -> Card:
    """Fitted to the scores that are not `tested`, and measured on those that are."""
    lines = dict(card.recalibration)
    spreads = dict(card.spreads)
    metrics = dict(card.metrics)
    tested = []
    for outcome in _to_rescale(card, known):
        examples = known.filter(outcome=outcome).sort("patient_id", "index_date", "subject_id")
        line = _fit_line(examples, outcome)
        # The scores have been through any earlier line already, so the two are composed.
        slope, intercept = lines.get(outcome, (1, 0))
        lines[outcome] = (line.slope * slope, line.slope * intercept + line.intercept)
        test = examples.filter("tested")
        probabilities = line(_log_odds(test))
        metrics[outcome] = measure(test, probabilities)
        tested.append(
            tested_rows(test, outcome, "index_date", probabilities, card.cut_points[outcome])
        )
        # The old spread of scores would make every run look shifted.
        spreads.pop(score_name(outcome), None)
    return card.model_copy(
        update={
            "recalibration": lines,
            "metrics": metrics,
            "validation": card.validation | validations(pl.concat(tested), patients, card),
            # These were of the probabilities before this line.
            "out_of_fold": {},
            "spreads": spreads,
        }
    )


def _to_rescale(card: Card, known: pl.DataFrame) -> list[str]:
    """A starter that still lacks outcomes stays as it is, so that it holds no other back."""
    ready = [
        outcome
        for outcome in card.scored_outcomes
        if outcome not in card.starters
        or min(count_patients(known.filter(outcome=outcome))) >= MIN_PATIENTS
    ]
    # With none ready, fitting the first says what it lacks.
    return ready or card.scored_outcomes


def _fit_line(examples: pl.DataFrame, outcome: str) -> Calibration:
    """Logistic recalibration: a slope and an intercept for the log odds."""
    require_outcomes(examples, f"a recent score and {outcome} since")
    if min(count_patients(examples.filter("tested"))) == 0:
        raise NotReady(f"No patient with {outcome} is left to test on. Train a new version.")
    fitted = examples.remove("tested")
    labels = fitted["label"].to_numpy()
    line = Calibration.fit(_log_odds(fitted), labels, fitted["weight"].to_numpy())
    if line.slope <= 0:
        raise NotReady(f"The version no longer ranks {outcome} rightly. Train a new one.")
    return line


def _log_odds(scores: pl.DataFrame) -> Array:
    return np.asarray(logit(scores["probability"].clip(_MARGIN, 1 - _MARGIN).to_numpy()))
