"""Visits as exams, and exams as numbers for the encoder. Training and scoring share this."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
import torch
from pydantic import BaseModel
from torch import Tensor
from torch.nn.functional import embedding_bag

from scoring.contract.frames import Records
from scoring.contract.measurements import diagnostic_limits
from scoring.contract.sources import VISITS
from scoring.models.common.tensors import stretches, tensor_of
from scoring.models.exams import MODEL
from scoring.patient.ages import AgeRange, age_on

MEASURES = {column.name: column.plausible for column in VISITS.columns if column.plausible}
HABITS = {column.name: column.choices for column in VISITS.columns if column.choices}
ATTRIBUTES = ("age", "male", *MEASURES, *HABITS)

# A value fills the gaps of later exams for this long: a blood test is not drawn at every visit.
CARRIED_FOR = "2y"
MIN_MEASURES = 2
# An attribute is learned if this share of the labelled exams, and this many, have it.
MIN_SHARE, MIN_EXAMS = 0.05, 50

# Close together in the tails, where the risk is.
_QUANTILES = (0.001, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 0.999)
BINS = len(_QUANTILES) - 1


def exams_of(records: Records) -> pl.DataFrame:
    """One row per patient and day, sorted so, with the ATTRIBUTES and the diagnosis flags."""
    day = pl.col("date")
    from_size = pl.col("weight_kg") / (_carried("height_cm") / 100) ** 2
    return (
        records["visits"]
        .with_columns(_plausible(pl.col(name), name) for name in MEASURES)
        .with_columns(
            pl.col(name).replace_strict(choices, range(len(choices)), return_dtype=pl.Float64)
            for name, choices in HABITS.items()
        )
        # Vital signs and the laboratory often file separate rows for one visit.
        .group_by("patient_id", date="visit_date")
        .agg(pl.col(*MEASURES).median(), pl.col(*HABITS, *MODEL.outcome_names).max())
        .join(records["patients"], on="patient_id")
        .sort("patient_id", "date")
        .with_columns(moment=_moment(day), fresh_from=_moment(day.dt.offset_by(f"-{CARRIED_FOR}")))
        .with_columns(bmi=pl.col("bmi").fill_null(_plausible(from_size, "bmi")))
        .with_columns(_carried(name) for name in (*MEASURES, *HABITS))
        .with_columns(
            age=age_on("date"),
            male=pl.col("sex").replace_strict({"male": 1.0, "female": 0.0}, default=None),
        )
        .select("patient_id", "date", *ATTRIBUTES, *MODEL.outcome_names)
    )


def count_impossible(visits: pl.DataFrame) -> dict[str, int]:
    lost = visits.select(
        pl.col(name).count() - _plausible(pl.col(name), name).count() for name in MEASURES
    )
    return {
        f"impossible {name} values, read as missing": n
        for name, n in lost.row(0, named=True).items()
    }


def _plausible(value: pl.Expr, name: str) -> pl.Expr:
    return pl.when(value.is_between(*MEASURES[name])).then(value)


def _carried(name: str) -> pl.Expr:
    measured = pl.when(pl.col(name).is_not_null()).then("moment").forward_fill()
    return pl.when(measured >= pl.col("fresh_from")).then(pl.col(name).forward_fill())


def _moment(day: pl.Expr) -> pl.Expr:
    """Days on a line where each patient comes long after the one before."""
    return pl.col("patient_id").rle_id().cast(pl.Int64) * 2**32 + day.cast(pl.Int64)


def learnable(labelled: pl.DataFrame) -> list[str]:
    needed = max(MIN_EXAMS, MIN_SHARE * labelled.height)
    return [
        name
        for name in ATTRIBUTES
        if labelled[name].count() >= needed and labelled[name].drop_nulls().n_unique() > 1
    ]


def usable(exams: pl.DataFrame, attributes: list[str]) -> pl.DataFrame:
    """The exams with enough of these attributes, and with every other one masked."""
    known = (pl.col(name).is_not_null() for name in attributes if name in MEASURES)
    masked = (pl.lit(None, pl.Float64).alias(n) for n in MEASURES if n not in attributes)
    return exams.filter(pl.sum_horizontal(pl.lit(0), *known) >= MIN_MEASURES).with_columns(masked)


class Bins(BaseModel, frozen=True):
    """Each learned attribute's bin edges. Any other attribute is masked."""

    edges: dict[str, list[float]]

    @classmethod
    def fit(cls, exams: pl.DataFrame, attributes: list[str]) -> Self:
        values = {name: exams[name].drop_nulls().to_numpy() for name in attributes}
        if "age" in values:
            # An edge is some exam's value, and an age to the day would point to a patient.
            ages = AgeRange.of(exams)
            years = values["age"].round()
            values["age"] = years.clip(ages.youngest, ages.oldest) if ages else years
        return cls(
            edges={
                name: np.unique(np.quantile(known, _QUANTILES, method="nearest")).tolist()
                for name, known in values.items()
            }
        )

    def positions(self, exams: pl.DataFrame) -> Tensor:
        """Each value's place among its edges, from 0 to BINS, clipped. NaN where it is missing."""
        columns = []
        for name, edges in self.edges.items():
            values = exams[name].to_numpy()
            place = np.interp(values, edges, np.linspace(0, BINS, len(edges)))
            columns.append(np.where(np.isnan(values), np.nan, place))
        return torch.tensor(np.stack(columns, axis=1), dtype=torch.float32)


# The readings from which each disease is diagnosed.
LIMITS = diagnostic_limits()
# How far the higher pressure is past 140/90, in rough standard deviations.
_PAST_LIMIT = pl.max_horizontal(
    (pl.col("systolic_bp") - 140) / 15, (pl.col("diastolic_bp") - 90) / 9
)
# Further inputs, each with what it is about. Risk takes a step at the diagnostic limits.
FINDINGS = (
    *((disease, pl.col(f"{disease}_now")) for disease in MODEL.outcome_names),
    ("systolic_bp", _PAST_LIMIT >= 0),
    ("systolic_bp", (_PAST_LIMIT.clip(-3, 1) + 1) / 2),
    *((name, pl.col(name) >= limit) for name, limit in LIMITS["diabetes"].items()),
)


@dataclass(frozen=True)
class Histories:
    """Some exams, each with the patient's earlier ones."""

    # In order of patient and date, with `{disease}_now` for each disease.
    exams: pl.DataFrame
    chosen: Tensor

    @cached_property
    def first(self) -> Tensor:
        """The row of each chosen exam's patient's first exam."""
        opens = tensor_of(self.exams["patient_id"].is_first_distinct())
        return (torch.arange(len(opens)) * opens).cummax(0).values[self.chosen]

    @cached_property
    def rows(self) -> pl.DataFrame:
        return self.exams[self.chosen.numpy()]

    def findings(self) -> Tensor:
        """[chosen, finding]"""
        named = (found.alias(str(at)) for at, (_, found) in enumerate(FINDINGS))
        return torch.tensor(self.rows.select(named).cast(pl.Float32).fill_null(0).to_numpy())

    def earlier_sums(self, values: Tensor) -> Tensor:
        rows, offsets = stretches(self.first, self.chosen - self.first)
        return embedding_bag(rows, values, offsets, mode="sum")

    def earlier_means(self, values: Tensor) -> Tensor:
        """Of the known values. NaN where there is none."""
        return self.earlier_sums(values.nan_to_num()) / self.earlier_sums((~values.isnan()).float())
