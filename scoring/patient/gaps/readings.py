"""The gaps that pressures, HbA1c and glucose show."""

from dataclasses import dataclass

import polars as pl

from scoring.contract.measurements import diagnostic_limits
from scoring.patient.gaps import rules

_DAY = pl.col("evidence_date")
_KEY = ["patient_id", "condition"]
_PRESSURE, _SUGAR = diagnostic_limits()["hypertension"], diagnostic_limits()["diabetes"]
_SYSTOLIC = pl.max_horizontal("systolic_bp", "systolic_bp_right")
_DIASTOLIC = pl.max_horizontal("diastolic_bp", "diastolic_bp_right")
_HBA1C, _FASTING, _RANDOM = map(pl.col, ("hba1c_pct", "glucose_mg_dl", "random_glucose_mg_dl"))
_RANDOM_GLUCOSE_LIMIT, _EXTREME_GLUCOSE = 200, 300
_GUIDELINES = {"hypertension": rules.HYPERTENSION_GUIDELINE, "diabetes": rules.DIABETES_GUIDELINE}


@dataclass(frozen=True)
class _Test:
    condition: str
    # The reading in words. Null where the exam has none.
    words: pl.Expr
    # Whether it is in the diagnostic range, too high for someone with the disease, and extreme.
    in_range: pl.Expr
    uncontrolled: pl.Expr
    extreme: pl.Expr
    # A later reading of a test of the same or a lower rank replaces it.
    rank: int = 0
    # Whether a reading below the range speaks against the disease.
    rules_out: bool = True


def _whole(value: pl.Expr) -> pl.Expr:
    return value.round().cast(pl.Int64).cast(pl.String)


def _glucose(value: pl.Expr, kind: str, limit: float, rules_out: bool) -> _Test:
    words = pl.format(f"{kind} glucose {{}} mg/dL", _whole(value))
    extreme = value >= _EXTREME_GLUCOSE
    return _Test("diabetes", words, value >= limit, extreme, extreme, rank=1, rules_out=rules_out)


_HIGH_PRESSURE = (_PRESSURE["systolic_bp"] <= _SYSTOLIC) | (_PRESSURE["diastolic_bp"] <= _DIASTOLIC)
_TESTS = (
    _Test(
        "hypertension",
        words=pl.coalesce(
            pl.format("blood pressure {}/{}", _whole(_SYSTOLIC), _whole(_DIASTOLIC)),
            pl.format("systolic pressure {}", _whole(_SYSTOLIC)),
            pl.format("diastolic pressure {}", _whole(_DIASTOLIC)),
        ),
        in_range=_HIGH_PRESSURE,
        uncontrolled=_HIGH_PRESSURE,
        extreme=(_SYSTOLIC >= 180) | (_DIASTOLIC >= 120),
    ),
    _Test(
        "diabetes",
        words=pl.format("HbA1c {}%", _HBA1C.round(1)),
        in_range=_SUGAR["hba1c_pct"] <= _HBA1C,
        uncontrolled=_HBA1C >= 8,
        extreme=_HBA1C >= 9,
    ),
    _glucose(_FASTING, "fasting", _SUGAR["glucose_mg_dl"], rules_out=True),
    _glucose(_RANDOM, "random", _RANDOM_GLUCOSE_LIMIT, rules_out=False),
)


def reading_gaps(exams: pl.DataFrame, diagnosed: pl.DataFrame) -> pl.DataFrame:
    """`exams` are the usable readings. `diagnosed` has each `patient_id` and `condition` known."""
    readings = _readings(exams)
    of_the_diagnosed = _standing(readings.join(diagnosed, on=_KEY, how="semi"))
    uncontrolled = _worst(of_the_diagnosed.filter("uncontrolled")).with_columns(
        evidence=pl.format("Uncontrolled {}: {} on {}.", "condition", "words", _DAY)
    )
    others = readings.join(diagnosed, on=_KEY, how="anti")
    extreme = _worst(_standing(others).filter("extreme"))
    in_range = _repeatedly_in_range(others).join(
        extreme.select(*_KEY, outranked=True), on=_KEY, how="left"
    )
    gaps = [
        rules.SEVERELY_UNCONTROLLED.rows(uncontrolled.filter("extreme")),
        rules.UNCONTROLLED.rows(uncontrolled.remove("extreme")),
        rules.EXTREME_READING.rows(
            extreme,
            evidence=pl.format(
                "Extreme {} on {}, with no diagnosis of {}.", "words", _DAY, "condition"
            ),
        ),
        rules.IN_RANGE.rows(
            in_range,
            priority=pl.when(pl.col("outranked").is_null()).then(rules.IN_RANGE.priority),
        ),
    ]
    guideline = pl.col("condition").replace_strict(_GUIDELINES, return_dtype=pl.String)
    return pl.concat(gaps).with_columns(guideline=guideline)


def _readings(exams: pl.DataFrame) -> pl.DataFrame:
    """A row for each exam and test that was done at it, in the order of `_TESTS`."""
    parts = (
        exams.select(
            "patient_id",
            evidence_date="visit_date",
            condition=pl.lit(test.condition),
            words=test.words,
            in_range=test.in_range.fill_null(False),
            uncontrolled=test.uncontrolled.fill_null(False),
            extreme=test.extreme.fill_null(False),
            rank=pl.lit(test.rank),
            rules_out=pl.lit(test.rules_out),
        ).drop_nulls("words")
        for test in _TESTS
    )
    return pl.concat(parts)


def _standing(readings: pl.DataFrame) -> pl.DataFrame:
    """Those that no later one has replaced. A later glucose does not replace an HbA1c."""
    rank = pl.col("rank")
    last_of_the_best = _DAY.filter(rank == 0).max().over(_KEY)
    is_last = pl.when(rank == 0).then(last_of_the_best).otherwise(_DAY.max().over(_KEY)) == _DAY
    return readings.filter(is_last)


def _worst(readings: pl.DataFrame) -> pl.DataFrame:
    """One for each patient and condition: an extreme one if there is any, and then the latest."""
    in_order = readings.sort("extreme", _DAY, descending=True, maintain_order=True)
    return in_order.unique(_KEY, keep="first")


def _repeatedly_in_range(readings: pl.DataFrame) -> pl.DataFrame:
    """The latest exam that tells either way is in range, and so is another not long before it."""
    last_day = _DAY.max().over(_KEY)
    high = (
        readings.filter(pl.col("in_range") | pl.col("rules_out"))
        .with_columns(last_day=last_day)
        .filter("in_range", pl.col("last_day").dt.offset_by(f"-{rules.RECENT}") <= _DAY)
        .sort(_DAY, descending=True, maintain_order=True)
        .group_by(_KEY)
        .agg(pl.col("evidence_date", "last_day", "words").first(), exams=_DAY.n_unique())
        .filter(pl.col("last_day") == _DAY, pl.col("exams") > 1)
    )
    wording = "{} exams in the diagnostic range of {}, with no diagnosis. The last had {} on {}."
    return high.with_columns(evidence=pl.format(wording, "exams", "condition", "words", _DAY))
