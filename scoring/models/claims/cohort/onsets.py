"""Who is at risk of an outcome on an index date, and whether it followed."""

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.outcomes import Outcome
from scoring.contract.version import TrainingOptions
from scoring.models.claims import STROKE
from scoring.patient.conditions import onsets_of
from scoring.patient.diagnoses import diagnoses_of, in_set
from scoring.patient.follow_up import follow
from scoring.patient.observation import Observation

_SETTING = pl.col("setting")
_DIAGNOSED_IN = ("claims", "conditions")


def onset_dates(
    records: Records, outcome: Outcome, options: TrainingOptions, whole_record: bool = True
) -> pl.DataFrame:
    """For each patient with a sign of the outcome: when they are `barred_from`, and any `onset`."""
    signs = onsets_of(records, [outcome], options).select("patient_id", "barred_from", "onset")
    if outcome.name != STROKE.name:
        return signs
    # Any cerebrovascular disease bars a patient, and only an acute stroke is an onset.
    strokes = _strokes(records, options, whole_record)
    return (
        signs.drop("onset")
        .join(strokes, on="patient_id", how="full", coalesce=True)
        .with_columns(barred_from=pl.min_horizontal("barred_from", "onset"))
    )


def _strokes(records: Records, options: TrainingOptions, whole_record: bool) -> pl.DataFrame:
    """A stay for a stroke, as in the paper, or a new one among the conditions.

    An outpatient code is mostly for an old stroke. It counts only where the site records no stays.
    """
    diagnoses = diagnoses_of(records, in_set(options.codes_of(STROKE)))
    is_stroke = _SETTING == "inpatient"
    if whole_record:
        has_stays = any(records[name]["setting"].eq("inpatient").any() for name in _DIAGNOSED_IN)
        is_listed = (pl.col("source") == "conditions") & (
            _SETTING.is_null() | (_SETTING == "emergency") | (not has_stays)
        )
        is_stroke = (is_stroke | is_listed) & pl.col("status").is_in(["active", "resolved"])
    else:
        is_stroke &= pl.col("source") == "claims"
    return diagnoses.filter(is_stroke).group_by("patient_id").agg(onset=pl.col("day").min())


def at_risk(candidates: pl.DataFrame, patients: pl.DataFrame, onsets: pl.DataFrame) -> pl.DataFrame:
    """Those alive and with no sign of the outcome on their `index_date`, with any `onset`."""
    index = pl.col("index_date")
    return (
        candidates.join(patients["patient_id", "birth_date", "sex", "death_date"], on="patient_id")
        .join(onsets, on="patient_id", how="left")
        .filter((pl.col("barred_from") > index).fill_null(True))
        .filter((pl.col("death_date") > index).fill_null(True))
        .drop("barred_from")
        .sort("patient_id", "index_date")
    )


def labelled(eligible: pl.DataFrame, observation: Observation, years: int) -> pl.DataFrame:
    """Those whose outcome is known, with a `label`. Death ends the risk, so it is a "no"."""
    dated = eligible.with_columns(due=pl.col("index_date").dt.offset_by(f"{years}y"))
    return follow(dated, observation, death_competes=True).drop("due")
