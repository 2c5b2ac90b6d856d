"""Binning, which puts every attribute on one scale and clips it to its training range."""

from typing import Self

import numpy as np
import polars as pl
import torch
from pydantic import BaseModel
from torch import Tensor

from scoring.evaluation.logistic import Array
from scoring.models.exams.features import MEASURES
from scoring.patient.ages import AgeRange

# Close together in the tails, where the risk is.
_QUANTILES = (0.001, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 0.999)
BINS = len(_QUANTILES) - 1
# An attribute is skewed if its highest edge is over so many times its lowest.
_SKEWED_RATIO = 4


class Bins(BaseModel, frozen=True):
    """Each learned attribute's bin edges. Any other attribute is masked."""

    edges: dict[str, list[float]]

    @classmethod
    def fit(cls, exams: pl.DataFrame, attributes: list[str]) -> Self:
        """At quantiles."""
        edges = {}
        for name in attributes:
            values = _whole_ages(exams) if name == "age" else exams[name].drop_nulls().to_numpy()
            edges[name] = np.unique(np.quantile(values, _QUANTILES, method="nearest")).tolist()
        return cls(edges=edges)

    def evened(self) -> Self:
        """Over the same ranges in equal steps, or in equal ratios for a skewed attribute.

        Risk mostly follows a value, or its logarithm, more simply than it follows its rank.

        >>> Bins(edges={"alt_u_l": [1, 20, 30, 40, 256]}).evened().edges["alt_u_l"]
        [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0]
        """
        return type(self)(edges={name: _evened(name, edges) for name, edges in self.edges.items()})

    def positions(self, exams: pl.DataFrame) -> Tensor:
        """[exam, attribute]: each value's place among its edges, from 0 to BINS.

        >>> bins = Bins(edges={"bmi": [20, 25, 40]})
        >>> bins.positions(pl.DataFrame({"bmi": [15.0, 25.0, 32.5, None]})).flatten().tolist()
        [0.0, 4.0, 6.0, nan]
        """
        columns = []
        for name, edges in self.edges.items():
            values = exams[name].to_numpy()
            place = np.interp(values, edges, np.linspace(0, BINS, len(edges)))
            columns.append(np.where(np.isnan(values), np.nan, place))
        return torch.tensor(np.stack(columns, axis=1), dtype=torch.float32)


def _evened(name: str, edges: list[float]) -> list[float]:
    if name not in ("age", *MEASURES):
        return edges
    lowest, highest = edges[0], edges[-1]
    is_skewed = name != "age" and highest > _SKEWED_RATIO * lowest > 0
    even = (np.geomspace if is_skewed else np.linspace)(lowest, highest, BINS + 1)
    return sorted(set(even.round(0 if name == "age" else 6).tolist()))


def _whole_ages(exams: pl.DataFrame) -> Array:
    """An edge is some exam's value, and an exact or extreme age would point to a patient."""
    years = exams["age"].drop_nulls().to_numpy().round()
    ages = AgeRange.of(exams)
    return years.clip(ages.youngest, ages.oldest) if ages else years
