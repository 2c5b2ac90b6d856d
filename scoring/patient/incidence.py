"""A plain count of new diagnoses and of time at risk. It uses no label, horizon or weight."""

import numpy as np
import polars as pl

from scoring.contract.version import Ages, Incidence
from scoring.patient.observation import Observation

LONGEST_WASHOUT_YEARS = 3
# A year's rate has settled unless it is clearly over this many times that of the later years.
_SETTLED_RATIO = 1.2

_ONSET = pl.col("onset")


def count_onsets(at_risk: pl.DataFrame, periods: pl.DataFrame) -> Incidence:
    """`at_risk` has a row for each patient: patient_id, `since` when, and any `onset`."""
    start = pl.max_horizontal("since", "start_date")
    end = pl.min_horizontal(_ONSET, "end_date")
    cases, days = (
        at_risk.join(periods, on="patient_id")
        .filter(start < end)
        .select(cases=(end == _ONSET).sum(), days=(end - start).dt.total_days().sum())
        .row(0)
    )
    return Incidence(cases=cases, person_years=days / 365.25)


def at_ages(periods: pl.DataFrame, patients: pl.DataFrame, ages: Ages | None) -> pl.DataFrame:
    """The parts of the periods in which the patient was of these ages, if any are given."""
    if ages is None:
        return periods
    youngest, oldest = ages
    birthday = pl.col("birth_date").dt.offset_by
    births = patients.select("patient_id", "birth_date").drop_nulls()
    return periods.join(births, on="patient_id").select(
        "patient_id",
        start_date=pl.max_horizontal("start_date", birthday(f"{youngest}y")),
        end_date=pl.min_horizontal("end_date", birthday(f"{oldest + 1}y")),
    )


def washout_years(onsets: pl.DataFrame, observation: Observation) -> int:
    """For how many years after patients enter their first codes are mostly old disease.

    Someone who enters with diabetes gets a first code for it at one of their next visits. That
    shows as a rate of first codes which starts high and then settles. `onsets` has patient_id
    and `onset`.
    """
    entries = observation.entries().join(onsets, on="patient_id", how="left")

    def after(years: int) -> Incidence:
        since = pl.col("entered_on").dt.offset_by(f"{years}y")
        return count_onsets(entries.with_columns(since=since), observation.periods)

    counts = [after(years) for years in range(LONGEST_WASHOUT_YEARS + 1)]
    for year in range(LONGEST_WASHOUT_YEARS):
        whole, later = counts[year], counts[year + 1]
        if not later.cases:
            return year
        exposure_ratio = (whole.person_years - later.person_years) / later.person_years
        expected = later.cases * exposure_ratio
        noise = np.sqrt(expected * (1 + exposure_ratio))
        if whole.cases - later.cases <= _SETTLED_RATIO * expected + 2 * noise:
            return year
    return LONGEST_WASHOUT_YEARS
