"""Physical exams: noisy readings of the hidden state, with gaps and slips."""

import numpy as np
import polars as pl

from scoring.demo.chance import Chance
from scoring.demo.people import age_on, encounters, has, record_id


def make_visits(people: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    return _readings(_exam_days(people, random), random)


def _exam_days(people: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """With the traits that stay the same from one of a person's exams to the next."""
    person = Chance(random, people.height)
    people = people.with_columns(
        height=163 + 13 * (pl.col("sex") == "male") + person.normal(6),
        build=person.normal(2.5),
        pressure=person.normal(5),
        comes_once=person.of(0.25),
    )
    visits = encounters(people, pl.lit(0.8), random)
    return visits.filter(~pl.col("comes_once") | pl.col("patient_id").is_first_distinct())


def _readings(visits: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    chance = Chance(random, visits.height)
    frailty = pl.col("frailty")
    years_past_55 = age_on(pl.col("date")) - 55
    bmi = (27 + 2.8 * frailty + pl.col("build") + chance.normal(0.6)).clip(16)
    systolic = (
        122 + 9 * frailty + 0.3 * years_past_55 + 10 * has("hypertension") + pl.col("pressure")
    )
    glucose = 94 + 7 * frailty + 0.15 * years_past_55 + 40 * has("diabetes")
    ldl = 118 + 10 * frailty + 25 * has("dyslipidemia") + chance.normal(20)
    hdl = (54 - 6 * frailty + chance.normal(8)).clip(20)
    triglycerides = (4.8 + 0.25 * frailty + chance.normal(0.3)).exp()
    # What is done at each exam.
    blood = chance.of(0.7)
    weighed = chance.of(0.92)
    flagged = chance.of(0.9)

    def sometimes(present: pl.Expr, value: pl.Expr, decimals: int = 0) -> pl.Expr:
        return pl.when(present).then(value.round(decimals))

    return visits.select(
        visit_id=record_id("v"),
        patient_id="patient_id",
        visit_date="date",
        temperature_c=sometimes(chance.of(0.5), 36.6 + chance.normal(0.3), 1),
        pulse_bpm=sometimes(chance.of(0.9), 72 + 3 * frailty + chance.normal(9)),
        systolic_bp=sometimes(chance.of(0.98), systolic + chance.normal(7)),
        diastolic_bp=sometimes(chance.of(0.98), 0.45 * systolic + 22 + chance.normal(6)),
        # Now and then someone types metres.
        height_cm=sometimes(weighed, pl.col("height").round() / (1 + 99 * chance.of(0.003)), 2),
        weight_kg=sometimes(weighed, bmi * (pl.col("height") / 100) ** 2, 1),
        waist_cm=sometimes(chance.of(0.4), 25 + 2.5 * bmi + chance.normal(5)),
        bmi=sometimes(weighed & chance.of(0.6), bmi, 1),
        total_cholesterol_mg_dl=sometimes(blood, ldl + hdl + triglycerides / 5),
        triglycerides_mg_dl=sometimes(blood, triglycerides),
        ldl_mg_dl=sometimes(blood, ldl),
        hdl_mg_dl=sometimes(blood, hdl),
        glucose_mg_dl=sometimes(blood, glucose + chance.normal(7)),
        hba1c_pct=sometimes(blood & chance.of(0.5), (glucose + 62) / 28.7 + chance.normal(0.2), 1),
        smoking=pl.when(chance.of(0.9)).then("smoking"),
        exercise=pl.when(chance.of(0.25 + 0.15 * frailty))
        .then(pl.lit("never"))
        .otherwise(chance.pick("occasional", "weekly", "daily", None)),
        drinking=chance.pick("never", "occasional", "weekly", "daily", None),
        hypertension=pl.when(flagged).then(has("hypertension")),
        diabetes=pl.when(flagged).then(has("diabetes")),
    )
