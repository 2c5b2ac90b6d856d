"""How many outcomes there are to learn from, and what became of scored patients."""

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.model import Census
from scoring.contract.version import Incidence, TrainingOptions
from scoring.models.claims import STROKE
from scoring.models.claims.cohort.enrolment import enrolled
from scoring.models.claims.cohort.population import Population
from scoring.models.claims.cohort.strokes import at_risk
from scoring.models.common.census import census_of, require_outcomes
from scoring.patient.incidence import count_onsets


def census(records: Records, options: TrainingOptions) -> dict[str, Census]:
    population = Population.of(records, options)
    candidates = enrolled(population.lines, population.enrolment())
    examples = population.followed(candidates, options.horizon_years)
    return {STROKE.name: census_of(examples, lambda: require_outcomes(examples, "a stroke"))}


def incidence(records: Records, options: TrainingOptions) -> dict[str, Incidence]:
    """From each patient's first claim."""
    population = Population.of(records, options)
    first_claims = population.lines.group_by("patient_id").agg(index_date=pl.col("ended").min())
    eligible = at_risk(first_claims.drop_nulls(), records["patients"], population.strokes)
    eligible = eligible.rename({"index_date": "since"})
    return {STROKE.name: count_onsets(eligible, population.observation.periods)}


def outcomes_of(records: Records, options: TrainingOptions, scores: pl.DataFrame) -> pl.DataFrame:
    population = Population.of(records, options)
    keys = ["patient_id", "index_date"]
    horizon_has_passed = pl.col("index_date") <= population.enrolment().last
    candidates = scores.filter(horizon_has_passed).select(keys).unique().with_columns(weight=1.0)
    followed = population.followed(candidates, options.horizon_years)
    return scores.join(followed.select(*keys, "label", "weight"), on=keys)
