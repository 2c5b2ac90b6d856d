"""A version's mean risk beside a plain count of new diagnoses.

Validation cannot show a fault in the labels, since the test patients' labels share it. This
check uses no label. It scores patients as a run would, and counts diagnoses per person-year.
"""

import numpy as np
import polars as pl

from scoring.contract.frames import SCORES, Records
from scoring.contract.model import Model, Scorer
from scoring.contract.version import Artifact, RateCheck
from scoring.models.common.seeding import at_most

# Enough for a rare outcome's rate.
_COUNTED_PATIENTS = 100_000
# Enough for a mean.
_SCORED_PATIENTS = 5000
_SUBJECTS_AT_ONCE = 5000


def check_rates(model: Model, artifact: Artifact, records: Records) -> dict[str, RateCheck]:
    """For each outcome that is a forecast, and has been trained."""
    random = np.random.default_rng(artifact.card.options.seed)
    patients = records[model.learns_from.name].select(pl.col("patient_id").unique().sort())
    counted = at_most(patients, _COUNTED_PATIENTS, random)
    if counted.height < patients.height:
        records = {name: _rows_of(counted, rows) for name, rows in records.items()}
    incidence = model.incidence(records, artifact.card.options)
    if not incidence:
        return {}
    scored = at_most(counted, _SCORED_PATIENTS, random)["patient_id"]
    scores = score_in_memory(model, model.load(artifact), records, scored)
    means = scores.group_by("outcome").agg(pl.col("probability").mean().round_sig_figs(4))
    return {
        outcome: RateCheck(incidence=incidence[outcome], mean_risk=mean)
        for outcome, mean in means.sort("outcome").rows()
        if incidence[outcome].person_years
    }


def score_in_memory(
    model: Model, scorer: Scorer, records: Records, subjects: pl.Series
) -> pl.DataFrame:
    """The scores of those subjects that get one. Nothing is stored."""
    parts = [SCORES.to_frame()]
    for chosen in subjects.sort().to_frame().iter_slices(_SUBJECTS_AT_ONCE):
        own = {
            read.source.name: records[read.source.name]
            .join(chosen, on=model.subject_key, how="semi")
            .select(read.columns)
            for read in model.inputs
        }
        parts.append(scorer(own).scores)
    return pl.concat(parts).drop_nulls("probability")


def _rows_of(patients: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.join(patients, on="patient_id", how="semi") if "patient_id" in rows else rows
