"""The classical methods that the exams model is compared with. Each sees the history too."""

from typing import Any

import numpy as np
import polars as pl
import torch
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neighbors import NearestNeighbors

from scoring.evaluation.logistic import Array, plain_logistic
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.tensors import tensor_of
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.cohort.selection import Cohort
from scoring.models.exams.evaluation.validation import Tested
from scoring.models.exams.histories import Histories

TREES = 300
_NEIGHBOURS = 50
_L2_PENALTY = 5.0
# In standard deviations.
_FURTHEST_VALUE = 5


def standardised(cohort: Cohort) -> torch.Tensor:
    """Every exam's attributes, scaled and clipped by the training exams. NaN where missing."""
    values = torch.tensor(cohort.exams.select(cohort.attributes).to_numpy(), dtype=torch.float32)
    seen = values[tensor_of(cohort.exams["fold"] != TEST_FOLD)]
    mean = seen.nanmean(0)
    deviation = (seen - mean).square().nanmean(0).sqrt().clamp(min=1e-6)
    return ((values - mean) / deviation).clamp(-_FURTHEST_VALUE, _FURTHEST_VALUE)


def classical(cohort: Cohort, thorough: bool) -> Tested:
    values = standardised(cohort)
    for disease in cohort.diseases:
        examples = examples_of(cohort.exams, disease)
        histories = Histories(cohort.exams, tensor_of(examples["row"]), cohort.entries)
        inputs = _inputs(values, histories)
        test = (examples["fold"] == TEST_FOLD).to_numpy()
        models = {
            "logistic regression": plain_logistic(_L2_PENALTY),
            "random forest": RandomForestClassifier(TREES, min_samples_leaf=10, random_state=0),
            "gradient boosting": _boosting(),
        }
        for name, model in models.items():
            yield name, disease, _fit_and_test(model, inputs, examples)
        if thorough:
            shares = _neighbours(inputs, test, examples["label"].to_numpy()[~test])
            with_shares = np.column_stack([inputs, shares])
            yield "KNN with boosting", disease, _fit_and_test(_boosting(), with_shares, examples)


def _inputs(values: torch.Tensor, histories: Histories) -> Array:
    """Each attribute now and earlier, the findings, and whether there is an earlier exam."""
    now, earlier = histories.now_and_earlier(values)
    earlier = torch.where(earlier.isnan(), now, earlier)
    values = torch.cat([now, earlier, histories.findings()], 1)
    return np.column_stack([values.double().numpy(), histories.is_later])


def _boosting() -> Any:
    # Shallow and slow, which suits a few thousand rows far better than the defaults.
    return HistGradientBoostingClassifier(
        learning_rate=0.03,
        max_iter=2 * TREES // 3,
        max_depth=3,
        l2_regularization=5,
        random_state=0,
    )


def _fit_and_test(model: Any, inputs: Array, examples: pl.DataFrame) -> Array:
    """The test fold's probabilities, by a scikit-learn classifier fitted on the other folds."""
    test = (examples["fold"] == TEST_FOLD).to_numpy()
    labels = examples["label"].to_numpy()[~test]
    weights = examples["weight"].to_numpy()[~test]
    model.fit(inputs[~test], labels, sample_weight=weights / weights[labels].mean())
    return np.asarray(model.predict_proba(inputs[test])[:, 1])


def _neighbours(inputs: Array, test: Array, labels: Array) -> Array:
    """The share with an onset among each exam's nearest training exams, itself apart."""
    index = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(labels) - 1)).fit(inputs[~test])
    shares = np.zeros(len(inputs))
    shares[~test] = labels[index.kneighbors(return_distance=False)].mean(1)
    shares[test] = labels[index.kneighbors(inputs[test], return_distance=False)].mean(1)
    return shares
