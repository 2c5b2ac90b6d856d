"""Results that come one to a row: more blood tests, and the readings of a stay."""

import numpy as np
import polars as pl

from scoring.contract.frames import Records
from scoring.contract.measurements import MEASUREMENTS
from scoring.contract.vocabulary.observation_codes import SMOKING_ANSWERS
from scoring.demo.chance import Chance
from scoring.demo.people import age_on, has, record_id

_FLAGS = ("hypertension", "diabetes")


def make_observations(
    records: Records, people: pl.DataFrame, random: np.random.Generator
) -> pl.DataFrame:
    drawn = records["visits"].drop_nulls("glucose_mg_dl").select("patient_id", date="visit_date")
    stays = records["claims"].filter(setting="inpatient", line_number=1)
    stays = stays.remove(status="reversed")
    parts = [
        *_blood_tests(drawn.join(people, on="patient_id", maintain_order="left"), random),
        *_in_a_stay(stays.select("patient_id", date="start_date"), random),
    ]
    return _numbered(parts)


def _blood_tests(rows: pl.DataFrame, random: np.random.Generator) -> list[pl.DataFrame]:
    chance = Chance(random, rows.height)
    is_male = pl.col("sex") == "male"
    creatinine = 0.6 + 0.2 * is_male + 0.003 * age_on(pl.col("date")) + 0.8 * has("ckd")
    creatinine *= chance.normal(0.1).exp()
    alt = (3 + 0.2 * is_male + 0.15 * pl.col("frailty") + chance.normal(0.35)).exp()
    return [
        _results(rows, "2160-0", creatinine.round(2), "mg/dL"),
        _results(rows, "1742-6", alt.round(), "U/L"),
        # Hemoglobin, which stands for the many results that no model reads.
        _results(rows, "718-7", (13.3 + 1.5 * is_male + chance.normal()).round(1), "g/dL"),
    ]


def _in_a_stay(rows: pl.DataFrame, random: np.random.Generator) -> list[pl.DataFrame]:
    """High in the well and the ill alike, so they say nothing of a long-term risk."""
    chance = Chance(random, rows.height)
    systolic = (160 + chance.normal(15)).cast(pl.Int64)
    diastolic = (92 + chance.normal(8)).cast(pl.Int64)
    pressure = pl.format("{}/{}", systolic, diastolic)
    return [
        _results(rows, "85354-9", pressure, "mm[Hg]", "inpatient"),
        _results(rows, "2345-7", (150 + chance.normal(20)).round(), "mg/dL", "inpatient"),
    ]


def with_visits_as_observations(records: Records) -> Records:
    """Each measurement and answer becomes an observation, and a visit keeps only its flags."""
    visits = records["visits"]
    rows = visits.rename({"visit_date": "date"})
    smoking = {answer: codes.split()[0] for answer, (codes, _) in SMOKING_ANSWERS.items()}
    parts = [
        records["observations"].drop("observation_id"),
        *(
            _results(rows, entry.loinc[0], pl.col(entry.name), entry.ucum)
            for entry in MEASUREMENTS
            if entry.name in visits
        ),
        _results(rows, "72166-2", pl.col("smoking").replace(smoking)),
        *(_results(rows, name, pl.col(name), system="local") for name in ("exercise", "drinking")),
    ]
    flags = visits.select("visit_id", "patient_id", "visit_date", *_FLAGS)
    return {**records, "visits": flags, "observations": _numbered(parts)}


def _results(
    rows: pl.DataFrame,
    code: str,
    value: pl.Expr,
    unit: str | None = None,
    setting: str = "outpatient",
    system: str = "loinc",
) -> pl.DataFrame:
    return rows.select(
        "patient_id",
        observation_date="date",
        code_system=pl.lit(system),
        code=pl.lit(code),
        value=value.cast(pl.String).str.strip_suffix(".0"),
        unit=pl.lit(unit, pl.String),
        setting=pl.lit(setting),
    ).drop_nulls("value")


def _numbered(parts: list[pl.DataFrame]) -> pl.DataFrame:
    results = pl.concat(parts).sort("patient_id", "observation_date", maintain_order=True)
    return results.with_columns(observation_id=record_id("o"))
