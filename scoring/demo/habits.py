"""Habits of real hospitals' records. Each changes what is recorded, and nobody's health."""

from collections.abc import Callable
from datetime import date

import numpy as np
import polars as pl

from scoring.contract.frames import Records
from scoring.demo import Habit
from scoring.demo.chance import Chance
from scoring.demo.diseases import DISEASES
from scoring.demo.people import has

# Of the exams of those who have neither disease, this share still takes place.
_EXAMS_OF_THE_WELL = 0.2
_STRAY_SHARE = 0.002


def recorded_once(records: Records, people: pl.DataFrame, random: np.random.Generator) -> Records:
    """A chronic disease is coded on one claim and never again, and no exam has a flag."""
    disease_of = {code: name for name, one in DISEASES.items() for code in one.diagnosis}
    disease = pl.col("diagnosis_codes").replace_strict(disease_of, default=None)
    claims = records["claims"].sort("patient_id", "start_date", "claim_id").with_row_index()
    stands = pl.col("status") != "reversed"
    kept = (
        claims.explode("diagnosis_codes", keep_nulls=False)
        .with_columns(disease=disease)
        .filter(stands)
        .filter(
            pl.col("disease").is_null() | pl.struct("patient_id", "disease").is_first_distinct()
        )
        .group_by("index")
        .agg("diagnosis_codes")
    )
    claims = claims.drop("diagnosis_codes").join(
        kept, on="index", how="left", maintain_order="left"
    )
    no_flag = pl.lit(None, pl.Boolean)
    visits = records["visits"].with_columns(hypertension=no_flag, diabetes=no_flag)
    return {**records, "claims": claims.select(records["claims"].columns), "visits": visits}


def exams_of_the_ill(
    records: Records, people: pl.DataFrame, random: np.random.Generator
) -> Records:
    """Most exams take place only once the patient has hypertension or diabetes."""
    visits = records["visits"]
    known = visits.select("patient_id", date="visit_date").join(
        people, on="patient_id", maintain_order="left"
    )
    by_chance = Chance(random, visits.height).of(_EXAMS_OF_THE_WELL)
    takes_place = known.select(has("hypertension") | has("diabetes") | by_chance).to_series()
    return {**records, "visits": visits.filter(takes_place)}


def observed_to_last_event(
    records: Records, people: pl.DataFrame, random: np.random.Generator
) -> Records:
    """Coverage runs from a patient's first record to their last, as OMOP's periods often do."""
    days = pl.concat(
        [
            records["claims"].select("patient_id", day="start_date"),
            records["claims"].select("patient_id", day="end_date"),
            records["visits"].select("patient_id", day="visit_date"),
            records["notes"].select("patient_id", day="note_date"),
        ]
    )
    coverage = days.group_by("patient_id").agg(start_date=pl.min("day"), end_date=pl.max("day"))
    return {**records, "coverage": coverage.sort("patient_id")}


def stray_dates(records: Records, people: pl.DataFrame, random: np.random.Generator) -> Records:
    """A few dates are 1900-01-01 or have a mistyped year, and a few patients were born late."""

    def mistyped(table: str, *columns: str) -> pl.DataFrame:
        chance = Chance(random, records[table].height)
        unknown = chance.of(_STRAY_SHARE)
        slipped = chance.of(_STRAY_SHARE)
        return records[table].with_columns(
            pl.when(unknown)
            .then(date(1900, 1, 1))
            .when(slipped)
            .then(pl.col(name).dt.offset_by("2y"))
            .otherwise(name)
            .alias(name)
            for name in columns
        )

    born_late = Chance(random, people.height).of(_STRAY_SHARE)
    infancy = people["first_day"].dt.offset_by("-1y")
    return {
        **records,
        "claims": mistyped("claims", "start_date", "end_date"),
        "visits": mistyped("visits", "visit_date"),
        "patients": records["patients"].with_columns(
            birth_date=pl.when(born_late).then(infancy).otherwise("birth_date")
        ),
    }


HABITS: dict[Habit, Callable[[Records, pl.DataFrame, np.random.Generator], Records]] = {
    Habit.RECORDED_ONCE: recorded_once,
    Habit.EXAMS_OF_THE_ILL: exams_of_the_ill,
    Habit.OBSERVED_TO_LAST_EVENT: observed_to_last_event,
    Habit.STRAY_DATES: stray_dates,
}
