"""How many outcomes there are to learn from, and what became of scored patients."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl

from scoring.contract.frames import Records
from scoring.contract.model import Census
from scoring.contract.version import Ages, Incidence, TrainingOptions
from scoring.models.claims.cohort.onsets import labelled
from scoring.models.claims.cohort.population import Population
from scoring.models.common.census import census_of, require_outcomes
from scoring.patient.incidence import at_ages, count_onsets


def census(records: Records, options: TrainingOptions) -> dict[str, Census]:
    population = Population.of(records, options)
    random = np.random.default_rng(options.seed)
    counts = {}
    for outcome in population.outcomes:
        known = population.known(
            outcome, population.timeline.training_years(), options.horizon_years, random
        )
        counts[outcome.name] = census_of(known, partial(require_outcomes, known, outcome.wording))
    return counts


def incidence(
    records: Records, options: TrainingOptions, ages: Mapping[str, Ages]
) -> dict[str, Incidence]:
    """From each patient's first record. Where no record has a diagnosis, there is no count."""
    population = Population.of(records, options)
    if not records["claims"]["diagnosis_codes"].count() and records["conditions"].is_empty():
        return {}
    counts = {}
    for outcome in population.outcomes:
        days = population.after_washout(outcome)
        first = days.group_by("patient_id").agg(index_date=pl.col("day").min()).drop_nulls()
        eligible = population.at_risk(outcome, first).rename({"index_date": "since"})
        periods = population.observation.periods
        periods = at_ages(periods, records["patients"], ages.get(outcome.name))
        counts[outcome.name] = count_onsets(eligible, periods)
    return counts


def outcomes_of(records: Records, options: TrainingOptions, scores: pl.DataFrame) -> pl.DataFrame:
    population = Population.of(records, options)
    keys = ["patient_id", "index_date"]
    horizon_has_passed = pl.col("index_date") <= population.timeline.enrolment().last
    parts = []
    for outcome in population.outcomes:
        own = scores.filter(horizon_has_passed, outcome=outcome.name)
        eligible = population.at_risk(outcome, own.select(keys).unique().with_columns(weight=1.0))
        known = labelled(eligible, population.observation, options.horizon_years)
        parts.append(own.join(known.select(*keys, "label", "weight"), on=keys))
    return pl.concat(parts)
