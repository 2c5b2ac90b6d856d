"""Values that are slips of the hand: impossible, swapped, or far from the patient's others."""

from collections import Counter

import polars as pl

from scoring.contract.measurements import MEASUREMENTS, Steady
from scoring.patient.ages import ADULT_YEARS, age_on

_HEIGHT, _WEIGHT, _BMI = pl.col("height_cm"), pl.col("weight_kg"), pl.col("bmi")
_BMI_FROM_SIZE = _WEIGHT / (_HEIGHT / 100) ** 2
_BMI_IF_SWAPPED = _HEIGHT / (_WEIGHT / 100) ** 2
_SWAPPED = {
    ("height_cm", "weight_kg"): (_BMI_FROM_SIZE > 90)
    & _BMI_IF_SWAPPED.is_between(12, 60)
    & (_WEIGHT < 220),
    # A diastolic pressure of 0 or 999 is a fault of its own, and leaves the systolic one sound.
    ("systolic_bp", "diastolic_bp"): pl.col("diastolic_bp").is_between(pl.col("systolic_bp"), 300)
    & (pl.col("systolic_bp") >= 20),
}


def without_slips(rows: pl.DataFrame) -> tuple[pl.DataFrame, Counter[str]]:
    """The same rows with each slip as null, and how many there were of each kind."""
    counts = Counter[str]()
    # A BMI that was worked out from a slip is one too.
    rows = rows.with_columns(
        bmi_follows=((_BMI / _BMI_FROM_SIZE - 1).abs() < 0.05).fill_null(False)
    )

    def drop(names: tuple[str, ...], where: pl.Expr | pl.Series, what: str) -> pl.DataFrame:
        slipped = rows.with_columns(slip=where)["slip"].fill_null(False)
        counts[f"{what}, read as missing"] = int(slipped.sum())
        return rows.with_columns(pl.when(~slipped).then(pl.col(names))) if slipped.any() else rows

    for pair, swapped in _SWAPPED.items():
        rows = drop(pair, swapped, f"swapped {' and '.join(pair)} values")
    for entry in MEASUREMENTS:
        name = entry.name
        rows = drop(
            (name,), ~pl.col(name).is_between(*entry.plausible), f"impossible {name} values"
        )
        if entry.steady:
            what = f"{name} values far from the patient's others"
            rows = drop((name,), _are_strays(rows, name, entry.steady), what)
        if name == "weight_kg":
            lost_its_basis = pl.col("bmi_follows") & _BMI_FROM_SIZE.is_null()
            rows = drop(("bmi",), lost_its_basis, "bmi values worked out from such a value")
    return rows.drop("bmi_follows"), +counts


def _are_strays(rows: pl.DataFrame, name: str, steady: Steady) -> pl.Series:
    """Far from the patient's median, and reached by a jump: a slow change is real, however large.

    Of 80, 81, 176 and 79 kg, 176 is a stray. Of 170, 168, 166, 130 and 95 kg, none is. Children
    grow, so only an adult's values are compared.
    """
    value, patient = pl.col(name), pl.col("patient_id")
    ratio, typical = steady

    def far_apart(one: pl.Expr, other: pl.Expr) -> pl.Expr:
        return (one > ratio * other) | (other > ratio * one)

    values = (
        rows.select("patient_id", "visit_date", "birth_date", value)
        .with_row_index()
        .filter(value.is_not_null(), (age_on("visit_date") >= ADULT_YEARS).fill_null(True))
        .filter(far_apart(value.min(), value.max()).over(patient))
        .sort(patient, "visit_date", value)
    )
    # Of two middle values, the one that is more usual in any population is trusted.
    lower, upper = (value.quantile(0.5, side).over(patient) for side in ("lower", "higher"))
    median = pl.when(lower * upper > typical**2).then(lower).otherwise(upper)
    jumps = (patient != patient.shift()) | far_apart(value, value.shift())
    strays = values.with_columns(
        far=far_apart(value, median), run=jumps.fill_null(True).cum_sum()
    ).filter(pl.col("far").all().over("run"))
    return pl.repeat(False, rows.height, eager=True).scatter(strays["index"], True)
