"""Stays and emergency visits. Pain, fever and steroids raise a pressure or a glucose for days."""

import polars as pl

from scoring.contract.frames import Records
from scoring.patient.diagnoses import standing

# A stay often begins with a night in the emergency room, and a patient goes home still unwell.
DAYS_BEFORE_A_STAY, DAYS_AFTER_A_STAY = 1, 3
# Taken for a stay with no end, since a claim that never gets one must not hide every later reading.
DAYS_OF_AN_OPEN_STAY = 14
# A longer stay is taken to have a wrong end date.
LONGEST_STAY_DAYS = 365

_FIRST, _LAST, _SETTING = pl.col("first"), pl.col("last"), pl.col("setting")
IS_ACUTE = _SETTING.is_in(["inpatient", "emergency"])


def days(count: int | pl.Expr) -> pl.Expr:
    return pl.duration(days=count)


def acute_care(records: Records) -> pl.DataFrame:
    """`patient_id`, and the `first` and `last` day of each stay and emergency visit."""
    start = pl.col("start_date")
    end = pl.col("end_date").fill_null(start + days(DAYS_OF_AN_OPEN_STAY))
    end = end.clip(start, start + days(LONGEST_STAY_DAYS))
    parts = [
        standing(records["claims"])
        .filter(IS_ACUTE)
        .select("patient_id", "setting", first=start, last=end)
    ]
    for name, day in (("conditions", "condition_date"), ("observations", "observation_date")):
        parts.append(
            records[name].filter(IS_ACUTE).select("patient_id", "setting", first=day, last=day)
        )
    is_stay = _SETTING == "inpatient"
    return (
        pl.concat(parts)
        .unique()
        .select(
            "patient_id",
            first=_FIRST - days(is_stay * DAYS_BEFORE_A_STAY),
            last=_LAST + days(is_stay * DAYS_AFTER_A_STAY),
        )
    )


def lies_within(rows: pl.DataFrame, periods: pl.DataFrame, day: str = "visit_date") -> pl.Series:
    """For each row, whether its day lies in one of its patient's periods, which may overlap."""
    reaches = periods.sort("first", "last").with_columns(_LAST.cum_max().over("patient_id"))
    inside = (
        rows.select("patient_id", day=day)
        .with_row_index()
        .join(periods, on="patient_id", how="semi")
        .sort("day")
        .join_asof(
            reaches, left_on="day", right_on="first", by="patient_id", check_sortedness=False
        )
        .filter(pl.col("day") <= _LAST)
    )
    return pl.repeat(False, rows.height, eager=True).scatter(inside["index"], True)
