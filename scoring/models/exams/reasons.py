"""Each patient's main reasons and missing inputs, in a clinician's words."""

from functools import cache

import numpy as np
import polars as pl
import torch

from scoring.contract.sources import VISITS
from scoring.contract.vocabulary.observation_codes import FAMILY_HISTORY
from scoring.evaluation.logistic import Array
from scoring.models.common.scores import main_reasons, pack_reasons
from scoring.models.exams import DISEASES
from scoring.models.exams.directions import DIRECTIONS
from scoring.models.exams.features import HABITS, MEASURES
from scoring.models.exams.histories import Histories
from scoring.models.exams.record import ENTRIES

_WORDS = {"male": "sex", "blood_pressure": "blood pressure"}
_WORDS[FAMILY_HISTORY] = "family history of diabetes"
_WORDS |= {name: VISITS[name].words for name in MEASURES}
_WORDS |= {disease: f"{disease} diagnosis" for disease in DISEASES}
_WORDS |= ENTRIES
_PRESSURES = ("systolic_bp", "diastolic_bp")
# Measurements of one thing make one reason. Apart, they could seem to pull against each other.
_COUNTS_TOWARDS = {
    **dict.fromkeys(_PRESSURES, "blood_pressure"),
    **dict.fromkeys(("height_cm", "weight_kg"), "bmi"),
    "creatinine_mg_dl": "egfr_ml_min",
}
_NOT_MEASURED = "not measured"


def input_flags(attributes: list[str]) -> pl.Expr:
    """Such as "missing: pulse, waist; not used by this version: HbA1c", or null."""
    measured = {name: pl.col(name).is_not_null() for name in (*MEASURES, *HABITS)}
    measured[FAMILY_HISTORY] = pl.col(FAMILY_HISTORY) == 1
    lacking = {name: pl.col(name).is_null() for name in attributes}
    ignored = {name: test for name, test in measured.items() if name not in attributes}
    parts = (_listed("missing: ", lacking), _listed("not used by this version: ", ignored))
    flags = pl.concat_str(parts, separator="; ", ignore_nulls=True)
    return pl.when(flags != "").then(flags)


def _listed(heading: str, tests: dict[str, pl.Expr]) -> pl.Expr:
    words = [pl.when(test).then(pl.lit(_words(name))) for name, test in tests.items()]
    listed = pl.concat_str(pl.lit(None, pl.String), *words, separator=", ", ignore_nulls=True)
    return pl.when(listed != "").then(heading + listed)


class Reasons:
    """For the contributions of these `inputs`, among which a finding has its attribute's name.

    If they are `checked`, none goes against what a clinician knows of the value that it shows.
    """

    def __init__(self, histories: Histories, inputs: list[str], checked: bool = True) -> None:
        self.checked = checked
        kept = {"blood_pressure", *(inputs if checked else ())}
        owners = [
            _COUNTS_TOWARDS[name] if _COUNTS_TOWARDS.get(name) in kept else name for name in inputs
        ]
        shown = list(dict.fromkeys(owners))
        # [input, shown]: true where the one counts towards the other.
        self.grouping = np.equal.outer(owners, shown)
        self.inputs = pl.Series(shown).replace("male", "sex")
        self.words = pl.Series(_as_heading(_words(name)) for name in shown)
        self.patients = histories.rows["patient_id"]
        known = _with_earlier_means(histories)
        values = known.select(_value(name).alias(name) for name in shown)
        # Every patient's value of the first input, then of the second, and so on.
        self.values = pl.concat(values)
        # [patient, shown]
        is_known = values.select(pl.all().fill_null(_NOT_MEASURED) != _NOT_MEASURED).to_numpy()
        is_harmless = known.with_columns(_is_harmless(n).alias(n) for n in shown)[shown].to_numpy()
        is_adverse = known.with_columns(_is_adverse(n).alias(n) for n in shown)[shown].to_numpy()
        self.may_raise = is_known & ~is_harmless
        self.may_lower = is_known & ~is_adverse

    def __call__(self, contributions: Array) -> pl.DataFrame:
        grouped = contributions @ self.grouping
        if self.checked:
            grouped *= np.where(grouped > 0, self.may_raise, self.may_lower)
        rows, columns = main_reasons(grouped)
        reasons = {
            "patient_id": self.patients.gather(rows),
            "input": self.inputs.gather(columns),
            "words": self.words.gather(columns),
            "value": self.values.gather(columns * len(self.patients) + rows),
            "contribution": grouped[rows, columns],
        }
        return pack_reasons(pl.DataFrame(reasons), "patient_id")


@cache
def _is_harmless(name: str) -> pl.Expr:
    """Of a pressure, where each of its numbers that is known is so."""
    tests = [
        DIRECTIONS[n].sign * (value - DIRECTIONS[n].harmless) <= 0 for n, value in _judged(name)
    ]
    return pl.min_horizontal(pl.lit(None, pl.Boolean), *tests).fill_null(False)


@cache
def _is_adverse(name: str) -> pl.Expr:
    if name in ENTRIES or name in DISEASES:
        # Having none is what it is compared with.
        return pl.lit(True)
    tests = [
        DIRECTIONS[n].sign * (value - DIRECTIONS[n].adverse) >= 0 for n, value in _judged(name)
    ]
    return pl.any_horizontal(pl.lit(False), *tests).fill_null(False)


def _judged(name: str) -> list[tuple[str, pl.Expr]]:
    """The attributes with a known direction that a reason shows, and the values that it shows."""
    parts = _PRESSURES if name == "blood_pressure" else (name,)
    return [
        (part, pl.coalesce(part, f"earlier {part}") if part in MEASURES | HABITS else pl.col(part))
        for part in parts
        if part in DIRECTIONS
    ]


def _words(name: str) -> str:
    return _WORDS.get(name, name)


def _as_heading(words: str) -> str:
    """`capitalize` would spoil "HbA1c", and any capital "eGFR"."""
    return words if words[1:2].isupper() else words[0].upper() + words[1:]


def _with_earlier_means(histories: Histories) -> pl.DataFrame:
    numbers = [*MEASURES, *HABITS]
    values = torch.tensor(histories.exams.select(numbers).to_numpy(), dtype=torch.float32)
    names = [f"earlier {name}" for name in numbers]
    earlier = pl.DataFrame(histories.earlier_means(values).numpy(), names, orient="row")
    return histories.rows.with_columns(earlier.fill_nan(None))


@cache
def _value(name: str) -> pl.Expr:
    """Such as "61 years", or "158/96 mmHg (earlier exams: 140/85)"."""
    if name == "age":
        return pl.format("{} years", pl.col("age").floor().cast(pl.Int32))
    if name == "male":
        return pl.col(name).replace_strict({0: "female", 1: "male"}, default=None)
    if name == FAMILY_HISTORY:
        return pl.col(name).replace_strict({0: "none on record", 1: "yes"}, default=None)
    if name in DISEASES or name in ENTRIES:
        has_it = f"{name}_now" if name in DISEASES else name
        return pl.when(has_it).then(pl.lit("yes")).otherwise(pl.lit("no"))
    if name in HABITS:
        code = pl.coalesce(name, f"earlier {name}").round().cast(pl.Int32)
        named = {at: choice.replace("_", "-") for at, choice in enumerate(HABITS[name])}
        return code.replace_strict(named, default=None)
    parts = _PRESSURES if name == "blood_pressure" else (name,)
    now = _written(list(parts))
    earlier = _written([f"earlier {part}" for part in parts])
    return pl.concat_str(
        (now + f" {VISITS[parts[0]].unit}").fill_null(_NOT_MEASURED),
        " (earlier exams: " + earlier + ")",
        ignore_nulls=True,
    )


def _written(columns: list[str]) -> pl.Expr:
    digits = pl.col(columns).cast(pl.Float64).round(0 if len(columns) > 1 else 1)
    text = digits.cast(pl.String).str.strip_suffix(".0").fill_null("?")
    return pl.when(pl.any_horizontal(pl.col(columns).is_not_null())).then(
        pl.concat_str(text, separator="/")
    )
