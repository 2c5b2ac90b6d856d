"""Who is at risk of a first stroke on an index date, and whether one followed."""

import polars as pl

from scoring.contract.code_sets import CodeSets
from scoring.patient.diagnoses import codes_of, first_coded, in_set
from scoring.patient.follow_up import follow
from scoring.patient.observation import Observation

_LINES_AT_ONCE = 500_000


def first_cerebrovascular(diagnoses: pl.DataFrame, code_sets: CodeSets) -> pl.DataFrame:
    """A stroke excludes too, in case a site's two code sets do not nest."""
    excluding = (code_sets.cerebrovascular, code_sets.stroke)
    found = pl.concat(first_coded(diagnoses, code_set) for code_set in excluding)
    return found.sort("coded_on", "code").unique("patient_id", keep="first")


def stroke_dates(lines: pl.DataFrame, code_sets: CodeSets) -> pl.DataFrame:
    """For each patient with cerebrovascular disease: `coded_on`, and the `onset` of any stroke."""
    relevant = in_set(code_sets.stroke) | in_set(code_sets.cerebrovascular)
    diagnoses = pl.concat(
        codes_of(part, "diagnosis", "patient_id", "start_date", "setting").filter(relevant)
        for part in lines.iter_slices(_LINES_AT_ONCE)
    )
    strokes = diagnoses.filter(in_set(code_sets.stroke), setting="inpatient")
    onsets = strokes.group_by("patient_id").agg(onset=pl.col("start_date").min())
    first_codes = first_cerebrovascular(diagnoses, code_sets).select("patient_id", "coded_on")
    return first_codes.join(onsets, on="patient_id", how="left")


def at_risk(
    candidates: pl.DataFrame, patients: pl.DataFrame, strokes: pl.DataFrame
) -> pl.DataFrame:
    """Those alive and free of cerebrovascular disease on their `index_date`, with any `onset`."""
    index = pl.col("index_date")
    return (
        candidates.join(patients, on="patient_id")
        .join(strokes, on="patient_id", how="left")
        .filter((pl.col("coded_on") > index).fill_null(True))
        .filter((pl.col("death_date") > index).fill_null(True))
        .drop("coded_on")
        .sort("patient_id", "index_date")
    )


def stroke_examples(eligible: pl.DataFrame, observation: Observation, years: int) -> pl.DataFrame:
    """Those whose outcome is known, with a `label`. Death ends the risk, so it is "no stroke"."""
    dated = eligible.with_columns(due=pl.col("index_date").dt.offset_by(f"{years}y"))
    return follow(dated, observation, death_competes=True).drop("onset", "due")
