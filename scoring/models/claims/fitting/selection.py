"""Feature selection: what enough patients have, and of that, what goes most with the outcome."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from scoring.contract.privacy import SMALLEST_CELL
from scoring.evaluation.logistic import Array
from scoring.models.claims.cohort.dataset import Dataset
from scoring.models.claims.features.definitions import Reading
from scoring.models.claims.features.matrix import FeatureMatrix

# Anything rarer is noise, and its name in the version could point to a patient.
MIN_PATIENTS = SMALLEST_CELL
# A reading needs more, for its range.
MIN_PATIENTS_MEASURED = 100
# A column that varies less than this is constant, but for rounding.
_LEAST_VARIANCE = 1e-9


def common_features(dataset: Dataset) -> FeatureMatrix:
    """The columns that are above zero for enough patients."""
    patients = dataset.patient_numbers()
    examples = np.arange(len(patients), dtype=np.int32)
    examples_of_patient = csr_array(
        (np.ones(len(examples), np.float32), (patients.astype(np.int32), examples))
    )
    sums_by_patient = examples_of_patient @ dataset.matrix.values
    needed = np.where(dataset.matrix.are_of(Reading), MIN_PATIENTS_MEASURED, MIN_PATIENTS)
    common = np.flatnonzero((sums_by_patient > 0).sum(0) >= needed)
    return dataset.matrix.select([dataset.matrix.features[column] for column in common])


def common_families(dataset: Dataset) -> list[str]:
    """The families of code systems that enough patients' records use."""
    patients = dataset.families.drop_nulls().unique().group_by("family").len()
    return patients.filter(pl.col("len") >= MIN_PATIENTS)["family"].sort().to_list()


def most_correlated(values: csr_array, labels: Array, weights: Array, count: int) -> Array:
    """So many columns, the strongest first, whether they go with the label or against it.

    >>> values = csr_array([[1.0, 5.0, 0.0], [1.0, 5.0, 0.0], [1.0, 5.0, 2.0], [0.0, 5.0, 2.0]])
    >>> labels = np.array([True, True, False, False])
    >>> most_correlated(values, labels, np.ones(4), 2).tolist()
    [2, 0]
    """
    strength = np.abs(correlations(values, labels, weights))
    return np.argsort(-strength, kind="stable")[:count]


def correlations(values: csr_array, labels: Array, weights: Array) -> Array:
    """Each column's weighted Pearson correlation with the label, without making it dense."""
    shares = weights / weights.sum()
    rate = shares @ labels
    mean = shares @ values
    variance = shares @ values.astype(np.float64).power(2) - mean**2
    covariance = (shares * labels) @ values - rate * mean
    deviations = np.sqrt(variance.clip(min=0) * rate * (1 - rate))
    varies = variance > _LEAST_VARIANCE
    return np.asarray(np.divide(covariance, deviations, out=np.zeros_like(mean), where=varies))
