"""What the claims model is compared with. Each is fitted on one sample and tried on another."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier

from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array, fit_logistic, with_intercept
from scoring.evaluation.metrics import tally
from scoring.models.claims.cohort.study import Sample
from scoring.models.claims.config import Design
from scoring.models.claims.features.concepts import PAST_STROKE
from scoring.models.claims.features.matrix import LOOK_BACK_DAYS, feature_name
from scoring.models.claims.fitting import common_features
from scoring.models.claims.network.selection_and_sgd import correlations
from scoring.models.claims.predictor import transformed

MAX_FEATURES, TREES = 300, 200
_WELL_PER_STROKE = 20
_PENALTIES = (3, 30, 300)
# Points for heart failure, hypertension, diabetes, vascular disease, and TIA or embolism.
_CHADS = (
    (1, ["I50"]),
    (1, ["I10", "I11", "I12", "I13", "I15", "I16"]),
    (1, ["E08", "E09", "E10", "E11", "E13"]),
    (1, ["I21", "I22", "I25", "I70", "I73"]),
    (2, ["G45", "I74"]),
)


def baselines(training: Sample, test: Sample) -> Iterator[tuple[str, Array]]:
    training = _thinned(training)
    labels, weights = (training.examples[name].to_numpy() for name in ("label", "weight"))
    weights = weights / weights[labels].mean()
    seen, unseen = (_age_and_sex(sample) for sample in (training, test))
    yield "age and sex", expit(unseen @ fit_logistic(seen, labels, weights, 1e-3))
    scaling = Calibration.fit(cha2ds2_vasc(training), labels, weights)
    yield "CHA2DS2-VASc", scaling(cha2ds2_vasc(test))

    names = common_features(training)
    strength = correlations(
        transformed(training.features.select(names), names, Design()), labels, weights
    )
    names = [names[at] for at in np.argsort(-np.abs(strength), kind="stable")[:MAX_FEATURES]]
    seen, unseen = (
        transformed(s.features.select(names), names, Design()) for s in (training, test)
    )
    yield "logistic regression", _logistic(seen, training.examples, weights, unseen)
    boosting = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_iter=TREES,
        max_depth=3,
        min_samples_leaf=100,
        l2_regularization=5,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    )
    boosting.fit(seen.toarray(), labels, sample_weight=weights)
    yield "gradient boosting", boosting.predict_proba(unseen.toarray())[:, 1]


def _thinned(sample: Sample) -> Sample:
    """Past some tens for each stroke, more of the stroke-free add time and no accuracy."""
    strokes = int(sample.examples["label"].sum())
    step = max(1, (sample.examples.height - strokes) // (_WELL_PER_STROKE * strokes))
    label, weight = pl.col("label"), pl.col("weight")
    kept = sample.where(label | (pl.int_range(pl.len()) % step == 0))
    return replace(
        kept, examples=kept.examples.with_columns(weight * pl.when(label).then(1).otherwise(step))
    )


def cha2ds2_vasc(sample: Sample) -> Array:
    """From ICD-10 categories, which are coarser than the score's own definitions."""
    age = pl.col("age").fill_null(0)
    person = (age >= 65).cast(pl.Int8) + (age >= 75) + pl.col("sex").eq_missing("female")
    points = sample.examples.select(person).to_series().to_numpy().astype(float)
    for worth, categories in _CHADS:
        concepts = [f"diagnosis {category}" for category in categories] + [PAST_STROKE] * (
            worth == 2
        )
        names = [feature_name(concept, "claims", LOOK_BACK_DAYS) for concept in concepts]
        points += worth * (sample.features.select(names).sum(1) > 0)
    return points


def _age_and_sex(sample: Sample) -> Array:
    age, sex = sample.features.select(["age", "sex"]).toarray().T
    decades = (age - 60) / 10
    return with_intercept(decades, decades**2, sex, sex * decades)


def _logistic(seen: csr_array, examples: pl.DataFrame, weights: Array, unseen: csr_array) -> Array:
    """With the penalty that does best on one training fold."""
    top = seen.max(0).toarray().ravel()
    scale = np.where(top > 3, 3 / top, 1)
    seen, unseen = (hstack([m * scale, np.ones((m.shape[0], 1))], "csr") for m in (seen, unseen))
    labels, tuning = examples["label"].to_numpy(), (examples["fold"] == 1).to_numpy()

    def fitted(rows: Array, penalty: float) -> Array:
        penalties = np.r_[np.full(len(scale), penalty), 0]
        return fit_logistic(seen[rows], labels[rows], weights[rows], penalties)

    def auroc(penalty: float) -> float:
        return tally(examples.filter(tuning), seen[tuning] @ fitted(~tuning, penalty)).auroc()

    return np.asarray(expit(unseen @ fitted(tuning | ~tuning, max(_PENALTIES, key=auroc))))
