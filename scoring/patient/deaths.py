"""Dates of death that cannot be true. Such a patient is alive, and must be scored."""

from datetime import date

import polars as pl

from scoring.contract.frames import Records
from scoring.patient.diagnoses import STANDS

# Systems write the first day of their calendar for "no date": one up to 1901, or Unix's.
_FIRST_REAL_DAY, _UNIX_EPOCH = date(1901, 1, 2), date(1970, 1, 1)
# Bills and results trail a real death by months, and a single day may have a mistyped year.
_TRAILING_DAYS, _DAYS_OF_CARE = 365, 2
# Refills and rentals can go on with nobody there.
_IN_PERSON = pl.col("setting").is_in(["outpatient", "inpatient"])

_DEATH, _DAY = pl.col("death_date"), pl.col("day")


def without_false_deaths(records: Records) -> Records:
    alive = pl.col("patient_id").is_in(false_deaths(records)["patient_id"].implode())
    patients = records["patients"].with_columns(death_date=pl.when(~alive).then(_DEATH))
    return {**records, "patients": patients}


def false_deaths(records: Records) -> pl.DataFrame:
    """`patient_id` and `death_date`, where the date is a placeholder or later care disproves it."""
    dead = (
        records["patients"]
        .select("patient_id", "birth_date", "death_date")
        .drop_nulls("death_date")
    )
    # Where a death comes before the birth, either date may be the wrong one. Only care tells.
    days_needed = pl.when(pl.col("birth_date") > _DEATH).then(1).otherwise(_DAYS_OF_CARE)
    outlived = (
        _care(records)
        .join(dead.lazy(), on="patient_id")
        .filter((_DAY - _DEATH).dt.total_days() > _TRAILING_DAYS)
        .group_by("patient_id")
        .agg(proven=_DAY.n_unique() >= days_needed.first())
        .collect()
    )
    is_placeholder = (_DEATH < _FIRST_REAL_DAY) | (_DEATH == _UNIX_EPOCH)
    return (
        dead.join(outlived, on="patient_id", how="left")
        .filter(is_placeholder | pl.col("proven"))
        .select("patient_id", "death_date")
    )


def _care(records: Records) -> pl.LazyFrame:
    """`patient_id` and `day` of each record that needs a living patient, in the sources at hand."""
    found = [pl.LazyFrame(schema={"patient_id": pl.String, "day": pl.Date})]
    for name, day in (("visits", "visit_date"), ("observations", "observation_date")):
        if day in records.get(name, ()):
            found.append(records[name].lazy().select("patient_id", day=day))
    if "setting" in records.get("claims", ()):
        in_person = records["claims"].lazy().filter(STANDS, _IN_PERSON)
        found.append(in_person.select("patient_id", day="start_date"))
    return pl.concat(found)
