"""The classical methods that the exams model is compared with. Each sees the history too."""

from typing import Any

import numpy as np
import polars as pl
import torch
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neighbors import NearestNeighbors

from scoring.evaluation.logistic import Array, fit_logistic, with_intercept
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.tensors import tensor_of
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.evaluation.validation import Tested
from scoring.models.exams.features import HABITS, Histories
from scoring.models.exams.fitting import Cohort

TREES, _NEIGHBOURS = 300, 50


def standardised(cohort: Cohort) -> torch.Tensor:
    """Every exam's attributes, scaled and clipped by the training exams. NaN where missing."""
    values = torch.tensor(cohort.exams.select(cohort.attributes).to_numpy(), dtype=torch.float32)
    seen = values[tensor_of(cohort.exams["fold"] != TEST_FOLD)]
    mean = seen.nanmean(0)
    spread = (seen - mean).square().nanmean(0).sqrt().clamp(min=1e-6)
    return ((values - mean) / spread).clamp(-5, 5)


def classical(cohort: Cohort, thorough: bool) -> Tested:
    values = standardised(cohort)
    for disease in cohort.diseases:
        examples = examples_of(cohort.exams, disease)
        histories = Histories(cohort.exams, tensor_of(examples["row"]))
        now, earlier = values[histories.chosen], histories.earlier_means(values)
        now = torch.where(now.isnan(), earlier, now).nan_to_num()
        earlier = torch.where(earlier.isnan(), now, earlier)
        later = (histories.chosen > histories.first)[:, None]
        inputs = torch.cat([now, earlier, histories.findings(), later], 1).double().numpy()
        test = (examples["fold"] == TEST_FOLD).to_numpy()
        labels, weights = (examples[name].to_numpy()[~test] for name in ("label", "weight"))
        seen = inputs[~test], labels, weights / weights.mean()

        yield "logistic regression", disease, _logistic(*seen, inputs[test])
        forest = RandomForestClassifier(TREES, min_samples_leaf=10, random_state=0)
        yield "random forest", disease, _predict(forest, *seen, inputs[test])
        yield "gradient boosting", disease, _predict(_boosting(), *seen, inputs[test])
        if thorough:
            near = np.column_stack([inputs, _neighbours(inputs, test, labels)])
            yield (
                "KNN with boosting",
                disease,
                _predict(_boosting(), near[~test], *seen[1:], near[test]),
            )
        if disease == "hypertension" and {"systolic_bp", "diastolic_bp"} <= set(cohort.attributes):
            yield "Framingham score", disease, framingham_score(histories.rows.filter(test))


def framingham_score(exams: pl.DataFrame) -> Array:
    """The four-year risk of Parikh and others (2008), without parental history.

    It is not refitted, so only its ranking can be compared.
    """
    age, systolic, diastolic, bmi, male = (
        pl.col(name).fill_null(usual)
        for name, usual in (
            ("age", 50),
            ("systolic_bp", 120),
            ("diastolic_bp", 78),
            ("bmi", 25),
            ("male", 0.5),
        )
    )
    smokes = (pl.col("smoking") == HABITS["smoking"].index("current")).fill_null(False)
    score = (
        22.94954
        - 0.15641 * age
        - 0.20293 * (1 - male)
        - 0.05933 * systolic
        - 0.12847 * diastolic
        - 0.19073 * smokes
        - 0.03388 * bmi
        + 0.00162 * age * diastolic
    )
    return exams.select(1 - (-((np.log(4) - score) / 0.87692).exp()).exp()).to_series().to_numpy()


def _logistic(inputs: Array, labels: Array, weights: Array, unseen: Array) -> Array:
    penalties = np.r_[np.full(inputs.shape[1], 5.0), 0]
    fitted = fit_logistic(with_intercept(inputs), labels, weights, penalties)
    return np.asarray(expit(with_intercept(unseen) @ fitted))


def _boosting() -> Any:
    # Shallow and slow, which suits a few thousand rows far better than the defaults.
    return HistGradientBoostingClassifier(
        learning_rate=0.03,
        max_iter=2 * TREES // 3,
        max_depth=3,
        l2_regularization=5,
        random_state=0,
    )


def _predict(model: Any, inputs: Array, labels: Array, weights: Array, unseen: Array) -> Array:
    return np.asarray(model.fit(inputs, labels, sample_weight=weights).predict_proba(unseen)[:, 1])


def _neighbours(inputs: Array, test: Array, labels: Array) -> Array:
    """The share with an onset among each exam's nearest training exams, itself apart."""
    index = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(labels) - 1)).fit(inputs[~test])
    shares = np.zeros(len(inputs))
    shares[~test] = labels[index.kneighbors(return_distance=False)].mean(1)
    shares[test] = labels[index.kneighbors(inputs[test], return_distance=False)].mean(1)
    return shares
