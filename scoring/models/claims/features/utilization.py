"""The use of care: the number and the cost of claims, in each setting and window."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from scoring.contract.sources import CLAIMS
from scoring.evaluation.logistic import Array
from scoring.models.claims.features.definitions import (
    ALL_SETTINGS,
    UTILIZATION_WINDOWS,
    Feature,
    Statistic,
    Utilization,
)
from scoring.models.claims.features.matrix import FeatureMatrix

SETTINGS = CLAIMS["setting"].choices


def utilization(history: pl.DataFrame, examples: int) -> FeatureMatrix:
    billed = history.drop_nulls("setting")
    claims = billed.group_by("row", "claim", "setting").agg(
        pl.col("days").min(), pl.col("cents").sum()
    )
    features: list[Feature] = []
    columns = []
    for days in UTILIZATION_WINDOWS:
        within = claims.filter(pl.col("days") < days)
        for statistic, values in _statistics(within, examples).items():
            features += [Utilization(one, statistic, days) for one in (*SETTINGS, ALL_SETTINGS)]
            columns.append(values)
    return FeatureMatrix(features, csr_array(np.hstack(columns, dtype=np.float32)))


def _statistics(claims: pl.DataFrame, examples: int) -> dict[Statistic, Array]:
    """Each has a row for each example, and a column for each setting and then for all of them."""
    rows = claims["row"].to_numpy().astype(np.int64)
    cells = rows * len(SETTINGS) + claims["setting"].to_numpy()

    def total(values: Array) -> Array:
        sums = np.bincount(cells, values, examples * len(SETTINGS))
        by_setting = sums.reshape(examples, len(SETTINGS))
        return np.column_stack([by_setting, by_setting.sum(1)])

    cents = claims["cents"].to_numpy().astype(float)
    count = total(np.ones_like(cents))
    cost = total(cents)
    mean = cost / count.clip(min=1)
    variance = (total(cents**2) - cost * mean) / (count - 1).clip(min=1)
    deviation = np.sqrt(variance.clip(min=0)).round()
    # The geometric mean of what was paid, which one costly claim does not sway.
    mean_logarithm = total(np.log1p(cents.clip(min=0))) / total(cents > 0).clip(min=1)
    return {
        "claims": count,
        # Refunds can outweigh the payments of a window.
        "cost": cost.clip(min=0) / 100,
        "mean cost": mean.clip(min=0) / 100,
        "spread of cost": deviation / 100,
        "typical cost": np.expm1(mean_logarithm) / 100,
    }
