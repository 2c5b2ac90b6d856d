"""Winsorizing: each feature's highest values are cut down, so that one slip sets no range."""

import numpy as np
from scipy.sparse import csr_array

from scoring.evaluation.logistic import Array
from scoring.models.claims.features.definitions import AGE
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.patient.ages import AgeRange

# Of the patients who have a feature, one and this share more are taken for outliers.
_OUTLYING_SHARE = 0.001


def winsorized(matrix: FeatureMatrix, patients: Array, ages: AgeRange | None) -> FeatureMatrix:
    """`patients` numbers the patient of each row, and is in order."""
    by_column = matrix.values.tocsc(copy=True)
    for column, feature in enumerate(matrix.features):
        # The column's values that are not zero. They are a view, so they are clipped in place.
        entries = slice(by_column.indptr[column], by_column.indptr[column + 1])
        values = by_column.data[entries]
        if feature == AGE and ages:
            values.clip(ages.youngest, ages.oldest, out=values)
        elif len(values):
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
