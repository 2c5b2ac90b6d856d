"""The problem list and the medication orders, which tell of the same care as the claims do."""

import numpy as np
import polars as pl

from scoring.demo.chance import Chance
from scoring.demo.diseases import DISEASES
from scoring.demo.people import record_id

# A chronic disease is now and then left off the list.
_LISTED_SHARE = 0.9
_DAYS_OF_AN_ORDER = 365
_DAYS_OF_A_COURSE = 10
# Each ATC code's ingredient, and that ingredient's code in RxNorm.
INGREDIENTS = {
    "C09AA03": ("lisinopril", "29046"),
    "A10BA02": ("metformin", "6809"),
    "C10AA05": ("atorvastatin", "83367"),
    "B01AC06": ("aspirin", "1191"),
    "B01AF02": ("apixaban", "1364430"),
    "B01AC04": ("clopidogrel", "32968"),
    "N02BE01": ("acetaminophen", "161"),
    "A02BC01": ("omeprazole", "7646"),
    "J01CA04": ("amoxicillin", "723"),
    "M01AE01": ("ibuprofen", "5640"),
    "R06AE07": ("cetirizine", "20610"),
}


def make_conditions(claims: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """A chronic disease is listed once, when first coded. Any other diagnosis is its visit's."""
    disease_of = {code: name for name, one in DISEASES.items() for code in one.diagnosis}
    coded = _each_code(claims, "diagnosis_codes")
    coded = coded.with_columns(disease=pl.col("code").replace_strict(disease_of, default=None))
    is_chronic = pl.col("disease").is_not_null()
    is_listed = pl.struct("patient_id", "disease").is_first_distinct()
    is_listed &= Chance(random, coded.height).of(_LISTED_SHARE)
    return coded.filter(~is_chronic | is_listed).select(
        "patient_id",
        "code",
        condition_id=record_id("d"),
        condition_date="start_date",
        code_system="diagnosis_system",
        status=pl.when(is_chronic).then(pl.lit("active")).otherwise(pl.lit("resolved")),
        setting=pl.when(~is_chronic).then("setting"),
    )


def make_medications(claims: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """An order for each drug and year in which it is filled. Some have a name and no code."""
    start, atc = pl.col("start_date"), pl.col("code")
    orders = _each_code(claims, "drug_codes").filter(
        pl.struct("patient_id", atc, start.dt.year()).is_first_distinct()
    )
    is_long_term = atc.is_in([disease.drug for disease in DISEASES.values() if disease.drug])
    days = pl.when(is_long_term).then(_DAYS_OF_AN_ORDER).otherwise(_DAYS_OF_A_COURSE)
    is_coded = Chance(random, orders.height).of(0.7)
    names = {code: name for code, (name, _) in INGREDIENTS.items()}
    rxnorm = {code: number for code, (_, number) in INGREDIENTS.items()}
    return orders.select(
        "patient_id",
        start,
        medication_id=record_id("m"),
        end_date=start + pl.duration(days=days),
        code_system=pl.when(is_coded).then(pl.lit("rxnorm")),
        code=pl.when(is_coded).then(atc.replace_strict(rxnorm)),
        name=atc.replace_strict(names),
        setting=pl.lit(None, pl.String),
    )


def _each_code(claims: pl.DataFrame, codes: str) -> pl.DataFrame:
    """A row for each `code` of the care that took place, in order of patient and date."""
    return (
        claims.filter(pl.col("status") != "reversed", line_number=1)
        .sort("patient_id", "start_date", "claim_id")
        .explode(codes, keep_nulls=False, empty_as_null=False)
        .rename({codes: "code"})
    )
