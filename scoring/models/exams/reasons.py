"""Each patient's main reasons and missing inputs, in a clinician's words."""

import numpy as np
import polars as pl
import torch

from scoring.contract.observation_codes import FAMILY_HISTORY
from scoring.contract.sources import VISITS
from scoring.evaluation.logistic import Array
from scoring.models.common.scores import main_reasons, pack_reasons
from scoring.models.exams import DISEASES
from scoring.models.exams.features import HABITS, MEASURES
from scoring.models.exams.histories import FINDINGS, Histories

_WORDS = {"male": "sex", "blood_pressure": "blood pressure"}
_WORDS[FAMILY_HISTORY] = "family history of diabetes"
_WORDS |= {name: VISITS[name].words for name in MEASURES}
_WORDS |= {disease: f"{disease} diagnosis" for disease in DISEASES}
_PRESSURES = ("systolic_bp", "diastolic_bp")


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
    """A finding counts towards the attribute that it is about, and both pressures are one."""

    def __init__(self, histories: Histories, attributes: list[str]) -> None:
        owners = [*attributes, *(finding.about for finding in FINDINGS)]
        owners = ["blood_pressure" if name in _PRESSURES else name for name in owners]
        inputs = list(dict.fromkeys(owners))
        # [attribute or finding, input]: true where the one counts towards the other.
        self.grouping = np.equal.outer(owners, inputs)
        self.inputs = pl.Series(inputs).replace("male", "sex")
        self.words = pl.Series(_as_heading(_words(name)) for name in inputs)
        self.patients = histories.rows["patient_id"]
        known = _with_earlier_means(histories)
        # Every patient's value of the first input, then of the second, and so on.
        self.values = pl.concat(known.select(_value(name).alias(name) for name in inputs))

    def __call__(self, contributions: Array) -> pl.DataFrame:
        grouped = contributions @ self.grouping
        rows, columns = main_reasons(grouped)
        reasons = {
            "patient_id": self.patients.gather(rows),
            "input": self.inputs.gather(columns),
            "words": self.words.gather(columns),
            "value": self.values.gather(columns * len(self.patients) + rows),
            "contribution": grouped[rows, columns],
        }
        return pack_reasons(pl.DataFrame(reasons), "patient_id")


def _words(name: str) -> str:
    return _WORDS.get(name, name)


def _as_heading(words: str) -> str:
    """`capitalize` would spoil "HbA1c"."""
    return words[0].upper() + words[1:]


def _with_earlier_means(histories: Histories) -> pl.DataFrame:
    numbers = [*MEASURES, *HABITS]
    values = torch.tensor(histories.exams.select(numbers).to_numpy(), dtype=torch.float32)
    names = [f"earlier {name}" for name in numbers]
    earlier = pl.DataFrame(histories.earlier_means(values).numpy(), names, orient="row")
    return histories.rows.with_columns(earlier.fill_nan(None))


def _value(name: str) -> pl.Expr:
    """Such as "61 years", or "158/96 mmHg (earlier exams: 140/85)"."""
    if name == "age":
        return pl.format("{} years", pl.col("age").floor().cast(pl.Int32))
    if name == "male":
        return pl.col(name).replace_strict({0: "female", 1: "male"}, default=None)
    if name == FAMILY_HISTORY:
        return pl.col(name).replace_strict({0: "none on record", 1: "yes"}, default=None)
    if name in DISEASES:
        return pl.when(f"{name}_now").then(pl.lit("yes")).otherwise(pl.lit("no"))
    if name in HABITS:
        code = pl.coalesce(name, f"earlier {name}").round().cast(pl.Int32)
        named = {at: choice.replace("_", "-") for at, choice in enumerate(HABITS[name])}
        return code.replace_strict(named, default=None)
    parts = _PRESSURES if name == "blood_pressure" else (name,)
    now = _written(list(parts))
    earlier = _written([f"earlier {part}" for part in parts])
    return pl.concat_str(
        (now + f" {VISITS[parts[0]].unit}").fill_null("not measured"),
        " (earlier exams: " + earlier + ")",
        ignore_nulls=True,
    )


def _written(columns: list[str]) -> pl.Expr:
    digits = pl.col(columns).cast(pl.Float64).round(0 if len(columns) > 1 else 1)
    text = digits.cast(pl.String).str.strip_suffix(".0").fill_null("?")
    return pl.when(pl.any_horizontal(pl.col(columns).is_not_null())).then(
        pl.concat_str(text, separator="/")
    )
