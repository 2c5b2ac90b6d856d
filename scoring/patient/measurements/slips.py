"""Values that are slips of the hand: impossible, swapped, or far from the patient's others."""

from collections import Counter

import polars as pl

from scoring.contract.measurements import MEASUREMENTS
from scoring.patient.ages import ADULT_YEARS, age_on

_HEIGHT, _WEIGHT = pl.col("height_cm"), pl.col("weight_kg")
_SYSTOLIC, _DIASTOLIC = pl.col("systolic_bp"), pl.col("diastolic_bp")
_BMI_FROM_SIZE = _WEIGHT / (_HEIGHT / 100) ** 2
# Each pair makes no sense as it stands, and good sense the other way round.
_SWAPPED = {
    ("height_cm", "weight_kg"): pl.all_horizontal(
        _BMI_FROM_SIZE > 90,
        _WEIGHT.is_between(120, 220),
        (_HEIGHT / (_WEIGHT / 100) ** 2).is_between(12, 60),
    ),
    ("systolic_bp", "diastolic_bp"): pl.all_horizontal(
        _SYSTOLIC >= 20, _DIASTOLIC.is_between(_SYSTOLIC + 15, 300)
    ),
}
_IMPOSSIBLE = [~pl.col(entry.name).is_between(*entry.plausible) for entry in MEASUREMENTS]
_STEADY = {entry.name: entry.steady for entry in MEASUREMENTS if entry.steady}


def without_slips(rows: pl.DataFrame) -> tuple[pl.DataFrame, Counter[str]]:
    """The same rows with each slip as null, and how many there were of each kind."""
    counts = Counter[str]()

    def drop(where: pl.Expr | pl.Series, what: str, *names: str) -> None:
        nonlocal rows
        slipped = where if isinstance(where, pl.Series) else rows.with_columns(slip=where)["slip"]
        if slipped.any():
            counts[f"{what}, read as missing"] = int(slipped.sum())
            rows = rows.with_columns(pl.when(~slipped.fill_null(False)).then(pl.col(names)))

    was_worked_out = rows.select((pl.col("bmi") / _BMI_FROM_SIZE).is_between(0.95, 1.05))
    for pair, are_swapped in _SWAPPED.items():
        drop(are_swapped, f"swapped {' and '.join(pair)} values", *pair)
    for impossible in rows.select(_IMPOSSIBLE):
        drop(impossible, f"impossible {impossible.name} values", impossible.name)
    for name, patients in _with_far_values(rows).items():
        strays = _are_strays(rows, name, patients)
        drop(strays, f"{name} values far from the patient's others", name)
    lost_its_basis = pl.col("bmi").is_not_null() & _BMI_FROM_SIZE.is_null()
    drop(lost_its_basis & was_worked_out.to_series(), "bmi values worked out from a slip", "bmi")
    return rows, counts


def _with_far_values(rows: pl.DataFrame) -> dict[str, pl.Series]:
    """For each steady measurement that may have strays, the few patients who may have one."""
    spreads = rows.group_by("patient_id").agg(
        pl.max(name) > steady.ratio * pl.min(name) for name, steady in _STEADY.items()
    )
    return {name: spreads.filter(name)["patient_id"] for name in _STEADY if spreads[name].any()}


def _are_strays(rows: pl.DataFrame, name: str, patients: pl.Series) -> pl.Series:
    """Far from the patient's median, and reached by a jump: a slow change is real, however large.

    Of 80, 81, 176 and 79 kg, 176 is a stray. Of 170, 168, 166, 130 and 95 kg, none is. Children
    grow, so only an adult's values are compared.
    """
    value, patient = pl.col(name), pl.col("patient_id")
    ratio, typical = _STEADY[name]

    def far_apart(one: pl.Expr, other: pl.Expr) -> pl.Expr:
        return (one > ratio * other) | (other > ratio * one)

    values = (
        rows.select("patient_id", "visit_date", "birth_date", value)
        .with_row_index()
        .filter(patient.is_in(patients.implode()))
        .filter(value.is_not_null(), (age_on("visit_date") >= ADULT_YEARS).fill_null(True))
        .sort(patient, "visit_date", value)
    )
    # Of two middle values, the one that is more usual in any population is trusted.
    lower, upper = (value.quantile(0.5, side).over(patient) for side in ("lower", "higher"))
    median = pl.when(lower * upper > typical**2).then(lower).otherwise(upper)
    jumps = (patient != patient.shift()) | far_apart(value, value.shift())
    runs = values.with_columns(far=far_apart(value, median), run=jumps.fill_null(True).cum_sum())
    strays = runs.filter(pl.col("far").all().over("run"))
    return pl.repeat(False, rows.height, eager=True).scatter(strays["index"], True)
