"""How well probabilities match outcomes."""

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from scoring.contract.version import Metrics
from scoring.evaluation.calibration import Array

_RESAMPLES = 200


def measure(examples: pl.DataFrame, probabilities: Array) -> Metrics:
    """`examples` has patient_id, label and weight, in the order of the probabilities."""
    labels, weights = examples["label"].to_numpy(), examples["weight"].to_numpy()
    return Metrics(
        patients=examples["patient_id"].n_unique(),
        patients_with_outcome=examples.filter("label")["patient_id"].n_unique(),
        auroc=roc_auc_score(labels, probabilities, sample_weight=weights),
        auroc_interval=_auroc_interval(examples, probabilities),
        brier=np.average((probabilities - labels) ** 2, weights=weights),
        observed_rate=np.average(labels, weights=weights),
        predicted_rate=np.average(probabilities, weights=weights),
    )


def _auroc_interval(examples: pl.DataFrame, probabilities: Array) -> tuple[float, float]:
    """95%, by a Bayesian bootstrap of patients, since one patient's examples go together."""
    patients = examples["patient_id"].rank("dense").to_numpy() - 1
    labels, weights = examples["label"].to_numpy(), examples["weight"].to_numpy()
    random = np.random.default_rng(0)
    draws = [
        roc_auc_score(
            labels,
            probabilities,
            sample_weight=weights * random.exponential(size=patients.max() + 1)[patients],
        )
        for _ in range(_RESAMPLES)
    ]
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(low), float(high)
