"""What the claims model is compared with. Each is fitted on one dataset and tried on another."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from scoring.contract.outcomes import Outcome
from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array, fit_logistic, plain_logistic, with_intercept
from scoring.evaluation.metrics import tally
from scoring.models.claims import STROKE
from scoring.models.claims.cohort.dataset import Dataset
from scoring.models.claims.evaluation.cha2ds2_vasc import cha2ds2_vasc
from scoring.models.claims.features.definitions import AGE, SEX, Demographic, OnRecord, Reading
from scoring.models.claims.features.ranges import within_ranges
from scoring.models.claims.fitting.ranges import ranges_of
from scoring.models.claims.fitting.selection import common_features, most_correlated

MAX_FEATURES = 300
TREES = 200
# Past so many for each stroke, more of the stroke-free add time and no accuracy.
_STROKE_FREE_PER_STROKE = 20
# Logistic regression takes whichever penalty does best on this training fold.
_PENALTIES = (3, 30, 300)
_TUNING_FOLD = 1
# One penalty suits all of its columns once none goes higher than this.
_HIGHEST_INPUT = 3


def baselines(training: Dataset, test: Dataset, outcome: Outcome) -> Iterator[tuple[str, Array]]:
    """Each one's name, and its probabilities for the test examples."""
    training = _thinned(training)
    labels = training.examples["label"].to_numpy()
    weights = training.examples["weight"].to_numpy()
    # The penalties assume that a stroke weighs about 1.
    weights = weights / weights[labels].mean()

    coefficients = fit_logistic(_age_and_sex(training), labels, weights, 1e-3)
    yield "age and sex", expit(_age_and_sex(test) @ coefficients)

    if outcome.name == STROKE.name:
        calibration = Calibration.fit(cha2ds2_vasc(training), labels, weights)
        yield "CHA2DS2-VASc", calibration(cha2ds2_vasc(test))

    common = common_features(training)
    ranges = ranges_of(common, weights, ages=None)
    candidates = within_ranges(common, ranges).with_logarithms()
    others = within_ranges(test.matrix.select(common.features), ranges).with_logarithms()
    columns = most_correlated(candidates.values, labels, weights, MAX_FEATURES)
    seen, unseen = candidates.values[:, columns], others.values[:, columns]
    yield "logistic regression", _logistic(seen, training.examples, weights, unseen)
    yield "gradient boosting", _boosting(seen, labels, weights, unseen)

    if common.are_of(OnRecord, Reading).any():
        columns = np.flatnonzero(common.are_of(Demographic, OnRecord, Reading))
        risks = _on_risk_factors(
            candidates.values[:, columns], labels, weights, others.values[:, columns]
        )
        yield "logistic regression on risk factors", risks


def _thinned(dataset: Dataset) -> Dataset:
    """Every stroke, and every so-manyth of the stroke-free, weighted to stand for the rest."""
    strokes = int(dataset.examples["label"].sum())
    stroke_free = dataset.examples.height - strokes
    step = max(1, stroke_free // (_STROKE_FREE_PER_STROKE * strokes))
    kept = dataset.where(pl.col("label") | (pl.int_range(pl.len()) % step == 0))
    stands_for = pl.when("label").then(1).otherwise(step)
    return replace(kept, examples=kept.examples.with_columns(pl.col("weight") * stands_for))


def _age_and_sex(dataset: Dataset) -> Array:
    decades_past_60 = (dataset.matrix.column(AGE) - 60) / 10
    sex = dataset.matrix.column(SEX)
    return with_intercept(decades_past_60, decades_past_60**2, sex, sex * decades_past_60)


def _on_risk_factors(seen: csr_array, labels: Array, weights: Array, unseen: csr_array) -> Array:
    """The model that an epidemiologist would fit: age, sex, conditions and the latest readings."""
    regression = make_pipeline(StandardScaler(), plain_logistic(penalty=1))
    regression.fit(seen.toarray(), labels, logisticregression__sample_weight=weights)
    return np.asarray(regression.predict_proba(unseen.toarray())[:, 1])


def _logistic(seen: csr_array, examples: pl.DataFrame, weights: Array, unseen: csr_array) -> Array:
    highest = seen.max(0).toarray().ravel()
    scale = _HIGHEST_INPUT / highest.clip(min=_HIGHEST_INPUT)
    seen = _scaled_with_intercept(seen, scale)
    labels = examples["label"].to_numpy()
    is_tuning = (examples["fold"] == _TUNING_FOLD).to_numpy()

    def coefficients(rows: Array | slice, penalty: float) -> Array:
        # The intercept, which is last, has no penalty.
        penalties = np.append(np.full(len(scale), penalty), 0)
        return fit_logistic(seen[rows], labels[rows], weights[rows], penalties)

    def tuning_auroc(penalty: float) -> float:
        logits = seen[is_tuning] @ coefficients(~is_tuning, penalty)
        return tally(examples.filter(is_tuning), logits).auroc()

    best = coefficients(slice(None), max(_PENALTIES, key=tuning_auroc))
    return np.asarray(expit(_scaled_with_intercept(unseen, scale) @ best))


def _scaled_with_intercept(values: csr_array, scale: Array) -> csr_array:
    return hstack([values * scale, np.ones((values.shape[0], 1))], format="csr")


def _boosting(seen: csr_array, labels: Array, weights: Array, unseen: csr_array) -> Array:
    trees = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_iter=TREES,
        max_depth=3,
        min_samples_leaf=100,
        l2_regularization=5,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    )
    trees.fit(seen.toarray(), labels, sample_weight=weights)
    return np.asarray(trees.predict_proba(unseen.toarray())[:, 1])
