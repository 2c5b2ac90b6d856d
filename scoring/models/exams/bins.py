"""Quantile binning, which puts every attribute on one scale and clips it to its training range."""

from typing import Self

import numpy as np
import polars as pl
import torch
from pydantic import BaseModel
from torch import Tensor

from scoring.evaluation.logistic import Array
from scoring.patient.ages import AgeRange

# Close together in the tails, where the risk is.
_QUANTILES = (0.001, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 0.999)
BINS = len(_QUANTILES) - 1


class Bins(BaseModel, frozen=True):
    """Each learned attribute's bin edges. Any other attribute is masked."""

    edges: dict[str, list[float]]

    @classmethod
    def fit(cls, exams: pl.DataFrame, attributes: list[str]) -> Self:
        edges = {}
        for name in attributes:
            values = _whole_ages(exams) if name == "age" else exams[name].drop_nulls().to_numpy()
            edges[name] = np.unique(np.quantile(values, _QUANTILES, method="nearest")).tolist()
        return cls(edges=edges)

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


def _whole_ages(exams: pl.DataFrame) -> Array:
    """An edge is some exam's value, and an exact or extreme age would point to a patient."""
    years = exams["age"].drop_nulls().to_numpy().round()
    ages = AgeRange.of(exams)
    return years.clip(ages.youngest, ages.oldest) if ages else years
