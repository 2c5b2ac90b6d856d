"""Training examples: index dates, and whether a stroke followed."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from scoring.contract.code_sets import CodeSets
from scoring.patient.diagnoses import codes_of, first_coded, in_set
from scoring.patient.follow_up import follow
from scoring.patient.observation import Observation

_LINES_AT_ONCE = 500_000


@dataclass(frozen=True)
class Enrolment:
    """The days from which index dates are taken."""

    first: date
    last: date

    @classmethod
    def of(cls, data_end: date, years_before: int) -> "Enrolment":
        last = pl.lit(data_end).dt.offset_by(f"-{years_before}y")
        first = last.dt.offset_by("-1y") + pl.duration(days=1)
        return cls(*pl.select(first=first, last=last).row(0))

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"


def first_cerebrovascular(diagnoses: pl.DataFrame, code_sets: CodeSets) -> pl.DataFrame:
    """A stroke excludes too, in case a site's two code sets do not nest."""
    found = pl.concat(
        first_coded(diagnoses, c) for c in (code_sets.cerebrovascular, code_sets.stroke)
    )
    return found.sort("coded_on", "code").unique("patient_id", keep="first")


def enrolled(lines: pl.DataFrame, enrolment: Enrolment) -> pl.DataFrame:
    """Each `patient_id` and `index_date` in the period, with a `weight`.

    Times `as_last`, the weights count each patient once, at their last date, as a run scores them.
    """
    index, rank = pl.col("index_date"), pl.int_range(1, pl.len() + 1).over("patient_id")
    return (
        lines.select("patient_id", index_date="ended")
        .filter(index.is_between(enrolment.first, enrolment.last))
        .unique()
        .sort("patient_id", "index_date")
        # Picking one date per patient would look ahead. Instead, each counts for less the more
        # went before it, so that frequent visitors do not outweigh everyone else.
        .with_columns(weight=1 / rank, as_last=rank * pl.col("patient_id").is_last_distinct())
    )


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
