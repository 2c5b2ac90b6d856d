"""How many outcomes there are to learn from, and what became of scored patients."""

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.model import Census
from scoring.contract.version import Incidence, TrainingOptions
from scoring.models.claims.cohort.strokes import at_risk, enrolled
from scoring.models.claims.cohort.study import Study
from scoring.models.common.census import census_of, require_outcomes
from scoring.patient.incidence import count_onsets


def census(records: Records, options: TrainingOptions) -> dict[str, Census]:
    study = Study.of(records, options)
    examples = study.followed(enrolled(study.lines, study.enrolment()), options.horizon_years)
    return {"stroke": census_of(examples, lambda: require_outcomes(examples, "a stroke"))}


def incidence(records: Records, options: TrainingOptions) -> dict[str, Incidence]:
    """From each patient's first claim."""
    study = Study.of(records, options)
    firsts = study.lines.group_by("patient_id").agg(index_date=pl.col("ended").min()).drop_nulls()
    eligible = at_risk(firsts, records["patients"], study.strokes).rename({"index_date": "since"})
    return {"stroke": count_onsets(eligible, study.observation.periods)}


def outcomes_of(records: Records, options: TrainingOptions, scores: pl.DataFrame) -> pl.DataFrame:
    study, keys = Study.of(records, options), ["patient_id", "index_date"]
    ripe = scores.filter(pl.col("index_date") <= study.enrolment().last).select(keys).unique()
    followed = study.followed(ripe.with_columns(weight=1.0), options.horizon_years)
    return scores.join(followed.select(*keys, "label", "weight"), on=keys)
