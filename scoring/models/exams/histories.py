"""An exam together with the patient's earlier ones, and the findings at it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import polars as pl
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from scoring.evaluation.logistic import Array
from scoring.models.common.tensors import stretches, tensor_of
from scoring.models.exams import DISEASES
from scoring.models.exams.features import LIMITS


class Finding(NamedTuple):
    """An input beside the attributes, for where risk takes a step."""

    # The attribute or disease that it counts towards in the reasons.
    about: str
    value: pl.Expr


_CHOSEN_AT_ONCE = 5000
_ROUGH_DEVIATIONS = {"systolic_bp": 15, "diastolic_bp": 9}
# How far the higher of the two pressures is past its diagnostic limit, in standard deviations.
_PAST_LIMIT = pl.max_horizontal(
    (pl.col(name) - LIMITS["hypertension"][name]) / deviation
    for name, deviation in _ROUGH_DEVIATIONS.items()
)
# Stored weights are in this order.
FINDINGS = (
    *(Finding(disease, pl.col(f"{disease}_now")) for disease in DISEASES),
    Finding("systolic_bp", _PAST_LIMIT >= 0),
    # A ramp from -1 to 1 as the pressure nears the limit and passes it.
    Finding("systolic_bp", (_PAST_LIMIT.clip(-3, 1) + 1) / 2),
    *(Finding(name, pl.col(name) >= limit) for name, limit in LIMITS["diabetes"].items()),
)


@dataclass(frozen=True)
class Histories:
    """Some chosen exams, each with the patient's earlier ones.

    >>> exams = pl.DataFrame({"patient_id": ["a", "b", "b", "b"]})
    >>> histories = Histories(exams, chosen=torch.tensor([0, 3]))
    >>> histories.first.tolist()
    [0, 1]
    >>> bmi = torch.tensor([[22.0], [30.0], [32.0], [35.0]])
    >>> histories.earlier_means(bmi).tolist()
    [[nan], [31.0]]
    """

    # In order of patient and date, with `{disease}_now` for each disease.
    exams: pl.DataFrame
    # Row numbers in `exams`.
    chosen: Tensor
    # The conditions and drugs that follow the FINDINGS.
    entries: Sequence[str] = ()

    @classmethod
    def alone(cls, exams: pl.DataFrame, entries: Sequence[str] = ()) -> Self:
        """Every exam, as if it were its patient's only one."""
        apart = exams.with_columns(patient_id=pl.int_range(pl.len()))
        return cls(apart, torch.arange(exams.height), entries)

    @cached_property
    def first(self) -> Tensor:
        """For each chosen exam, the row of the patient's first exam."""
        is_first = tensor_of(self.exams["patient_id"].is_first_distinct())
        first_rows = torch.where(is_first, torch.arange(len(is_first)), 0)
        return first_rows.cummax(0).values[self.chosen]

    @property
    def earlier_counts(self) -> Tensor:
        return self.chosen - self.first

    @property
    def is_later(self) -> Array:
        """False for a patient's first exam."""
        return (self.earlier_counts > 0).numpy()

    @cached_property
    def rows(self) -> pl.DataFrame:
        return self.exams[self.chosen.numpy()]

    def in_parts(self) -> Iterator[tuple[slice, Self, slice]]:
        """To bound memory: some of the chosen, their histories, and the exams that those hold."""
        for at in range(0, len(self.chosen), _CHOSEN_AT_ONCE):
            rows = slice(at, at + _CHOSEN_AT_ONCE)
            exams = slice(int(self.first[rows].min()), int(self.chosen[rows].max()) + 1)
            part = replace(self, exams=self.exams[exams], chosen=self.chosen[rows] - exams.start)
            yield rows, part, exams

    def findings(self) -> Tensor:
        """[chosen, finding]"""
        columns = (finding.value.alias(str(at)) for at, finding in enumerate(FINDINGS))
        found = self.rows.select(*columns, *self.entries)
        return torch.tensor(found.cast(pl.Float32).fill_null(0).to_numpy())

    def earlier_sums(self, values: Tensor) -> Tensor:
        """`values` has a row for every exam, and the result one for each chosen exam."""
        rows, offsets = stretches(self.first, self.earlier_counts)
        return embedding_bag(rows, values, offsets, mode="sum")

    def earlier_means(self, values: Tensor) -> Tensor:
        """Of the known values. NaN where there is none."""
        known = ~values.isnan()
        return self.earlier_sums(values.nan_to_num()) / self.earlier_sums(known.float())

    def now_and_earlier(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """The chosen exams' standardized values, and their `earlier_means`.

        A gap at the chosen exam is filled with the earlier mean, or else with the typical 0.
        """
        now = values[self.chosen]
        earlier = self.earlier_means(values)
        return torch.where(now.isnan(), earlier, now).nan_to_num(), earlier
