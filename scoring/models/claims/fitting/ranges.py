"""Each feature's extreme values are cut back, so that one slip sets no range."""

import numpy as np
from scipy.sparse import csr_array

from scoring.evaluation.logistic import Array
from scoring.models.claims.features.definitions import AGE, ClaimsWith, Reading, Utilization
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.ranges import Range
from scoring.patient.ages import AgeRange

# Of the patients who have a feature, one and this share more are taken for outliers.
_OUTLYING_SHARE = 0.001
# This share of a reading's values at either end lie outside its range.
_EXTREME_READINGS = 0.005


def ranges_of(matrix: FeatureMatrix, weights: Array, ages: AgeRange | None) -> dict[str, Range]:
    """Of age and of each reading, by the feature's name."""
    ranges = {}
    if ages:
        # No patient is scored without an age, and a newborn's age of 0 looks like none.
        ranges[str(AGE)] = Range(low=ages.youngest, typical=ages.youngest, high=ages.oldest)
    for feature in matrix.features:
        if isinstance(feature, Reading):
            values = matrix.column(feature)
            taken = values > 0
            low, high = np.quantile(values[taken], [_EXTREME_READINGS, 1 - _EXTREME_READINGS])
            typical = np.average(values[taken].clip(low, high), weights=weights[taken])
            ranges[str(feature)] = Range(low=low, typical=typical, high=high)
    return ranges


def winsorized(matrix: FeatureMatrix, patients: Array) -> FeatureMatrix:
    """The counts and costs are. `patients` numbers the patient of each row, and is in order."""
    by_column = matrix.values.tocsc(copy=True)
    for column, feature in enumerate(matrix.features):
        # The column's values that are not zero. They are a view, so they are clipped in place.
        entries = slice(by_column.indptr[column], by_column.indptr[column + 1])
        values = by_column.data[entries]
        if isinstance(feature, ClaimsWith | Utilization) and len(values):
            owners = patients[by_column.indices[entries]]
            values.clip(max=_upper_limit(values, owners), out=values)
    return FeatureMatrix(matrix.features, csr_array(by_column))


def _upper_limit(values: Array, patients: Array) -> float:
    """Outliers are counted in patients, since one slip is in all of a patient's examples.

    >>> _upper_limit(np.array([9e9, 9e9, 70, 90]), patients=np.array([1, 1, 2, 3]))
    90.0
    """
    _, first_of_each = np.unique(patients, return_index=True)
    highest_of_each = np.maximum.reduceat(values, first_of_each)
    falling = np.sort(highest_of_each)[::-1]
    outliers = 1 + int(_OUTLYING_SHARE * len(falling))
    return float(falling[min(outliers, len(falling) - 1)])
