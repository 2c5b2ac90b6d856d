"""Claims: visits, prescriptions and stays, in ICD-9 at first and then in ICD-10."""

import numpy as np
import polars as pl

from scoring.demo.chance import Chance
from scoring.demo.diseases import DISEASES, Diagnosis
from scoring.demo.people import encounters, has, is_covered, record_id

# The hospital changes code system this long after its records begin.
ICD9_DAYS = 3 * 365

# Complaints that say nothing of any risk, from ICD-9 to ICD-10.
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
ADMISSIONS = {"stroke": Diagnosis("434.91", "I63.9"), "coronary": Diagnosis("410.71", "I21.4")}
_SMOKING = Diagnosis("305.1", "F17.210")
_OBESITY = Diagnosis("278.00", "E66.9")

_USES_ICD9 = pl.col("date") < pl.col("first_day") + pl.duration(days=ICD9_DAYS)


def make_claims(people: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    # The frail come more often.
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


def _by_era(icd9: pl.Expr, icd10: pl.Expr) -> pl.Expr:
    return pl.when(_USES_ICD9).then(icd9).otherwise(icd10)


def _code(diagnosis: Diagnosis) -> pl.Expr:
    return _by_era(pl.lit(diagnosis.icd9), pl.lit(diagnosis.icd10))


def _claims(rows: pl.DataFrame, setting: str, cost: pl.Expr, **columns: pl.Expr) -> pl.DataFrame:
    if "diagnosis_codes" in columns:
        columns["diagnosis_system"] = _by_era(pl.lit("icd9cm"), pl.lit("icd10cm"))
    columns.setdefault("end_date", pl.col("date"))
    return rows.select(
        "patient_id",
        setting=pl.lit(setting),
        paid_amount=cost.round(2),
        start_date="date",
        **columns,
    )


def _visits(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    chance = Chance(random, rows.height)
    everyday = chance.pick(*EVERYDAY)
    codes = [_by_era(everyday, everyday.replace(EVERYDAY))]
    for name, disease in DISEASES.items():
        codes.append(pl.when(has(name) & chance.of(0.65)).then(_code(disease.diagnosis)))
    codes.append(pl.when(pl.col("smoker") & chance.of(0.3)).then(_code(_SMOKING)))
    codes.append(pl.when(chance.of(0.25 * pl.col("frailty"))).then(_code(_OBESITY)))
    cost = (4.8 + 0.2 * pl.col("frailty") + chance.normal(0.6)).exp()
    return _claims(
        rows, "outpatient", cost, diagnosis_codes=pl.concat_list(codes).list.drop_nulls()
    )


def _prescriptions(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    chance = Chance(random, rows.height)
    drugs = [chance.pick(*EVERYDAY_DRUGS)]
    for name, disease in DISEASES.items():
        if disease.drug:
            drugs.append(pl.when(has(name) & chance.of(0.8)).then(pl.lit(disease.drug)))
    return _claims(
        rows,
        "pharmacy",
        cost=(3.3 + chance.normal(0.7)).exp(),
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
        cost=(9.3 + chance.normal(0.5)).exp(),
        end_date=pl.min_horizontal(discharged, "last_seen"),
        diagnosis_codes=pl.concat_list(_code(ADMISSIONS[disease])),
    )
