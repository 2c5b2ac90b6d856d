"""Claims: visits, prescriptions and stays, in ICD-9 at first and then in ICD-10."""

import numpy as np
import polars as pl

from scoring.demo.chance import Chance
from scoring.demo.people import encounters, has, is_covered, record_id

# The hospital changes code system this long after its records begin.
ICD9_DAYS = 3 * 365

# ICD-9-CM, ICD-10-CM, and an ATC drug.
DISEASES = {
    "hypertension": ("401.9", "I10", "C09AA03"),
    "diabetes": ("250.00", "E11.9", "A10BA02"),
    "dyslipidemia": ("272.4", "E78.5", "C10AA05"),
    "ckd": ("585.9", "N18.9", None),
    "sleep_apnea": ("327.23", "G47.33", None),
    "coronary": ("414.01", "I25.10", "B01AC06"),
    "fibrillation": ("427.31", "I48.91", "B01AF02"),
    "stroke": ("438.9", "I69.30", "B01AC04"),
}
EVERYDAY = {
    "V70.0": "Z00.00",
    "465.9": "J06.9",
    "724.2": "M54.50",
    "530.81": "K21.9",
    "599.0": "N39.0",
    "311": "F32.9",
    "477.9": "J30.9",
    "784.0": "R51.9",
}
EVERYDAY_DRUGS = ("N02BE01", "A02BC01", "J01CA04", "M01AE01", "R06AE07")
# Stays that begin on the day of a disease.
ADMISSIONS = {"stroke": ("434.91", "I63.9"), "coronary": ("410.71", "I21.4")}

_USES_ICD9 = pl.col("date") < pl.col("first_day") + pl.duration(days=ICD9_DAYS)


def make_claims(people: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    use = (0.3 * pl.col("frailty")).exp()
    parts = [
        _visits(encounters(people, 1.5 * use, random), random),
        _prescriptions(encounters(people, 0.8 * use, random), random),
        *(_stays(people, disease, random) for disease in ADMISSIONS),
    ]
    claims = pl.concat(parts, how="diagonal").sort("patient_id", "start_date", maintain_order=True)
    chance = Chance(random, claims.height)
    routine = pl.col("setting") != "inpatient"
    status = chance.choice({"paid": 0.95, "denied": 0.03, "reversed": 0.02})
    claims = claims.with_columns(
        claim_id=record_id("c"),
        line_number=1,
        status=pl.when(routine).then(status).otherwise(pl.lit("paid")),
    )
    # Some claims get a second line that takes part of the payment back.
    refunds = claims.filter(chance.of(0.04)).with_columns(
        line_number=2, paid_amount=(pl.col("paid_amount") * -0.25).round(2)
    )
    return pl.concat([claims, refunds])


def _code(icd9: str | pl.Expr, icd10: str | pl.Expr) -> pl.Expr:
    old, new = (pl.lit(code) if isinstance(code, str) else code for code in (icd9, icd10))
    return pl.when(_USES_ICD9).then(old).otherwise(new)


def _claims(rows: pl.DataFrame, setting: str, cost: pl.Expr, **columns: pl.Expr) -> pl.DataFrame:
    if "diagnosis_codes" in columns:
        columns["diagnosis_system"] = _code("icd9cm", "icd10cm")
    dates = {"start_date": pl.col("date"), "end_date": pl.col("date")}
    return rows.select(
        "patient_id", setting=pl.lit(setting), paid_amount=cost.round(2), **dates | columns
    )


def _visits(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    chance = Chance(random, rows.height)
    everyday = chance.pick(*EVERYDAY)
    codes = [
        _code(everyday, everyday.replace(EVERYDAY)),
        *(pl.when(has(d) & chance.of(0.65)).then(_code(*c[:2])) for d, c in DISEASES.items()),
        pl.when(pl.col("smoker") & chance.of(0.3)).then(_code("305.1", "F17.210")),
        pl.when(chance.of(0.25 * pl.col("frailty"))).then(_code("278.00", "E66.9")),
    ]
    cost = (4.8 + 0.2 * pl.col("frailty") + chance.normal(0.6)).exp()
    return _claims(
        rows, "outpatient", cost, diagnosis_codes=pl.concat_list(codes).list.drop_nulls()
    )


def _prescriptions(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    chance = Chance(random, rows.height)
    drugs = [
        chance.pick(*EVERYDAY_DRUGS),
        *(pl.when(has(d) & chance.of(0.8)).then(pl.lit(c[2])) for d, c in DISEASES.items() if c[2]),
    ]
    return _claims(
        rows,
        "pharmacy",
        (3.3 + chance.normal(0.7)).exp(),
        drug_system=pl.lit("atc"),
        drug_codes=pl.concat_list(drugs).list.drop_nulls(),
    )


def _stays(people: pl.DataFrame, disease: str, random: np.random.Generator) -> pl.DataFrame:
    rows = people.with_columns(date=f"{disease}_on").filter(is_covered())
    chance = Chance(random, rows.height)
    discharged = pl.col("date") + pl.duration(days=(2 + 4 * chance.exponential()).cast(pl.Int64))
    return _claims(
        rows,
        "inpatient",
        (9.3 + chance.normal(0.5)).exp(),
        end_date=pl.min_horizontal(discharged, "last_seen"),
        diagnosis_codes=pl.concat_list(_code(*ADMISSIONS[disease])),
    )
