"""Readings and age are held to their range in training, and a missing reading is filled in."""

import numpy as np
from pydantic import BaseModel
from scipy.sparse import csr_array

from scoring.models.claims.features.matrix import FeatureMatrix


class Range(BaseModel, frozen=True):
    """Of a reading or of age. A value is clipped to it, and a missing one is the typical one."""

    low: float
    typical: float
    high: float


def within_ranges(matrix: FeatureMatrix, ranges: dict[str, Range]) -> FeatureMatrix:
    """`ranges` are by the feature's name. Other features stay as they are."""
    ranged = [feature for feature in matrix.features if str(feature) in ranges]
    if not ranged:
        return matrix
    low, typical, high = np.array([list(dict(ranges[str(one)]).values()) for one in ranged]).T
    others = [feature for feature in matrix.features if feature not in ranged]

    def within(part: FeatureMatrix) -> FeatureMatrix:
        values = part.select(ranged).values.toarray()
        filled = csr_array(np.where(values > 0, values.clip(low, high), typical))
        both = FeatureMatrix.side_by_side([FeatureMatrix(ranged, filled), part.select(others)])
        return both.select(part.features)

    return matrix.changed(within)
