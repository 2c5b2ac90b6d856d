"""Training examples: index dates, and whether a stroke followed."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from scoring.contract.code_sets import CodeSets
from scoring.models.diagnoses import codes_of, first_coded, in_set
from scoring.models.follow_up import weigh_known

DAYS_SHOWN_BY_A_CLAIM = 366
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


def stroke_examples(
    candidates: pl.DataFrame,
    patients: pl.DataFrame,
    coverage: pl.DataFrame,
    lines: pl.DataFrame,
    code_sets: CodeSets,
    horizon_years: int,
) -> pl.DataFrame:
    """The eligible candidates whose outcome is known, with the patient's columns and a `label`."""
    index, due, death, stroke = map(pl.col, ("index_date", "due", "death_date", "stroke_on"))
    relevant = in_set(code_sets.stroke) | in_set(code_sets.cerebrovascular)
    diagnoses = pl.concat(
        codes_of(part, "diagnosis", "patient_id", "start_date", "setting").filter(relevant)
        for part in lines.iter_slices(_LINES_AT_ONCE)
    )
    strokes = diagnoses.filter(in_set(code_sets.stroke), setting="inpatient")
    eligible = (
        candidates.join(patients, on="patient_id")
        .join(first_cerebrovascular(diagnoses, code_sets), on="patient_id", how="left")
        .filter((pl.col("coded_on") > index).fill_null(True), (death > index).fill_null(True))
        .join(
            strokes.group_by("patient_id").agg(stroke_on=pl.col("start_date").min()),
            on="patient_id",
            how="left",
        )
        .with_columns(due=index.dt.offset_by(f"{horizon_years}y"))
    )
    # Death ends the risk, so it is a known "no stroke". The end of coverage is a loss.
    ended = pl.min_horizontal(stroke, death, due)
    until = pl.col("observed_until")
    known = ended <= until
    examples = _with_observed_until(eligible, coverage, lines).with_columns(
        label=pl.when(known).then((stroke <= due).fill_null(False)),
        days=(pl.min_horizontal(ended, until) - index).dt.total_days(),
    )
    weighed = weigh_known(examples.sort("patient_id", "index_date"))
    return weighed.select(*candidates.columns, *patients.drop("patient_id").columns, "label")


def _with_observed_until(
    examples: pl.DataFrame, coverage: pl.DataFrame, lines: pl.DataFrame
) -> pl.DataFrame:
    """Add the end of the unbroken period of coverage in which each index date lies."""
    end = pl.col("end_date")
    # Without coverage rows, each claim shows a year of observation. Ending it at the last claim
    # would overstate risk: a stroke is a claim and is always seen, and quiet years never are.
    shown = (
        lines["patient_id", "start_date", "ended"]
        .join(coverage, on="patient_id", how="anti")
        .drop_nulls("ended")
        .select(
            "patient_id",
            "start_date",
            end_date=pl.col("ended") + pl.duration(days=DAYS_SHOWN_BY_A_CLAIM),
        )
    )
    reach = end.cum_max().shift().over("patient_id")
    periods = (
        pl.concat([coverage.with_columns(end.fill_null(date.max)), shown])
        .sort("patient_id", "start_date")
        .with_columns(
            period=((pl.col("start_date") - reach).dt.total_days() > 1).fill_null(True).cum_sum()
        )
        .group_by("patient_id", "period")
        .agg(pl.col("start_date").min(), end.max())
    )
    return (
        examples.sort("index_date")
        .join_asof(
            periods.sort("start_date"),
            left_on="index_date",
            right_on="start_date",
            by="patient_id",
            check_sortedness=False,
        )
        .with_columns(observed_until=pl.max_horizontal(end, "index_date"))
    )
