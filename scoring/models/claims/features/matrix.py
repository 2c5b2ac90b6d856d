"""A sparse matrix whose columns are features."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack, safely_cast_index_arrays, vstack

from scoring.evaluation.logistic import Array
from scoring.models.claims.features.definitions import ClaimsWith, Feature, Utilization

_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class FeatureMatrix:
    """A row for each example. Values are plain counts, amounts and years.

    >>> from scoring.models.claims.features.definitions import AGE, COST_IN_A_YEAR, SEX
    >>> two = FeatureMatrix([AGE, SEX], csr_array([[70.0, 1.0], [55.0, 0.0]]))
    >>> two.select([SEX, COST_IN_A_YEAR, AGE]).values.toarray().tolist()
    [[1.0, 0.0, 70.0], [0.0, 0.0, 55.0]]
    """

    features: list[Feature]
    values: csr_array

    @classmethod
    def side_by_side(cls, parts: list[Self]) -> Self:
        """Other features of the same examples."""
        features = [feature for part in parts for feature in part.features]
        values = hstack([part.values for part in parts], format="csr", dtype=np.float32)
        return cls(features, values)

    @classmethod
    def stacked(cls, parts: list[Self]) -> Self:
        """Other examples, with every feature that any of them has."""
        # The order settles ties in feature selection, so the trained weights depend on it.
        features = sorted({feature for part in parts for feature in part.features}, key=str)
        values = [part.select(features).values for part in parts]
        # Left alone, scipy may give each value an index of twice its size.
        for one in values:
            one.indices, one.indptr = safely_cast_index_arrays(one, np.int32)
        return cls(features, vstack(values, format="csr"))

    @cached_property
    def _column_of(self) -> dict[Feature, int]:
        return {feature: column for column, feature in enumerate(self.features)}

    def select(self, wanted: list[Feature]) -> "FeatureMatrix":
        """These columns, in this order. One that nobody here has is all zeros."""
        old_columns = np.array([self._column_of.get(feature, -1) for feature in wanted], np.int32)
        new_columns = np.flatnonzero(old_columns >= 0).astype(np.int32)
        # A product with this matrix moves each column to its new place, and stays sparse.
        moves = csr_array(
            (np.ones(len(new_columns), np.float32), (old_columns[new_columns], new_columns)),
            shape=(len(self.features), len(wanted)),
        )
        return FeatureMatrix(wanted, self.values @ moves)

    def column(self, feature: Feature) -> Array:
        return np.asarray(self.select([feature]).values.toarray()[:, 0])

    def are_of(self, *kinds: type[Feature]) -> Array:
        """For each column, whether its feature is of one of these kinds."""
        return np.array([isinstance(feature, kinds) for feature in self.features], bool)

    def rows(self, chosen: Array | slice) -> "FeatureMatrix":
        return FeatureMatrix(self.features, self.values[chosen])

    def changed(self, change: Callable[["FeatureMatrix"], "FeatureMatrix"]) -> "FeatureMatrix":
        """Some rows at a time, so that the copies made on the way are small."""
        starts = range(0, max(self.values.shape[0], 1), _ROWS_AT_ONCE)
        parts = [change(self.rows(slice(at, at + _ROWS_AT_ONCE))).values for at in starts]
        return FeatureMatrix(self.features, vstack(parts, format="csr"))

    def with_logarithms(self) -> "FeatureMatrix":
        """log(1 + x) of each count and cost. The rest stay as they are."""
        old = self.values
        is_count = self.are_of(ClaimsWith, Utilization)
        data = np.where(is_count[old.indices], np.log1p(old.data), old.data)
        return FeatureMatrix(self.features, csr_array((data, old.indices, old.indptr), old.shape))
