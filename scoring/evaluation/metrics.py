"""How well probabilities match outcomes, with intervals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import logit

from scoring.contract.evidence import Estimate
from scoring.contract.version import Metrics
from scoring.evaluation.logistic import Array, fit_logistic, with_intercept

_RESAMPLES = 200
_HANDFUL = 10
# For the resamples, close probabilities are pooled into at most so many levels.
_LEVELS = 400


@dataclass(frozen=True)
class Tally:
    """The weight of examples with the outcome and without it, at each rising probability."""

    probability: Array
    ill: Array
    well: Array

    @classmethod
    def of(cls, levels: Array, probabilities: Array, labels: Array, weights: Array) -> Self:
        total, ill = np.bincount(levels, weights), np.bincount(levels, weights * labels)
        used = total > 0
        mean = np.bincount(levels, weights * probabilities)[used] / total[used]
        return cls(mean, ill[used], (total - ill)[used].clip(0))

    def auroc(self) -> float:
        beaten = self.well.cumsum() - self.well / 2
        return float(self.ill @ beaten / (self.ill.sum() * self.well.sum()))

    def pr_auc(self) -> float:
        """Average precision."""
        found, flagged = self.ill[::-1].cumsum(), (self.ill + self.well)[::-1].cumsum()
        return float(self.ill[::-1] @ (found / flagged) / self.ill.sum())

    def brier(self) -> float:
        errors = self.ill @ (1 - self.probability) ** 2 + self.well @ self.probability**2
        return float(errors / (self.ill + self.well).sum())

    def slope(self) -> float:
        """Of the outcome on the predicted log odds. Under 1, the risks are too spread out."""
        total, odds = self.ill + self.well, logit(self.probability.clip(1e-6, 1 - 1e-6))
        return float(fit_logistic(with_intercept(odds), self.ill / total, total, 0)[0])

    def rate(self) -> float:
        return float(self.ill.sum() / (self.ill + self.well).sum())

    def observed_over_expected(self) -> float:
        return float(self.ill.sum() / max(self.probability @ (self.ill + self.well), 1e-12))

    def at(self, cut: float) -> "Confusion":
        flagged = self.probability >= cut - 1e-12
        return Confusion(
            *(float(n[f].sum()) for f in (flagged, ~flagged) for n in (self.ill, self.well))
        )


@dataclass(frozen=True)
class Confusion:
    hits: float
    false_alarms: float
    misses: float
    rejections: float

    def sensitivity(self) -> float:
        return _share(self.hits, self.misses)

    def specificity(self) -> float:
        return _share(self.rejections, self.false_alarms)

    def ppv(self) -> float:
        return _share(self.hits, self.false_alarms)

    def npv(self) -> float:
        return _share(self.rejections, self.misses)

    def f1(self) -> float:
        return _share(2 * self.hits, self.false_alarms + self.misses)

    def jaccard(self) -> float:
        return _share(self.hits, self.false_alarms + self.misses)

    def weighted_f1(self) -> float:
        """The F1 of each class, weighted by its size."""
        other = _share(2 * self.rejections, self.false_alarms + self.misses)
        ill = _share(self.hits + self.misses, self.false_alarms + self.rejections)
        return ill * self.f1() + (1 - ill) * other


def _share(part: float, rest: float) -> float:
    return part / (part + rest) if part else 0.0


def at_cut(cut: float, figure: Callable[[Confusion], float]) -> Callable[[Tally], float]:
    return lambda found: figure(found.at(cut))


def tally(examples: pl.DataFrame, probabilities: Array) -> Tally:
    """`examples` has label and weight, in the order of the probabilities."""
    levels = np.unique(probabilities, return_inverse=True)[1]
    return Tally.of(levels, probabilities, *(examples[c].to_numpy() for c in ("label", "weight")))


def estimate(
    examples: pl.DataFrame, probabilities: Array, figures: Mapping[str, Callable[[Tally], float]]
) -> dict[str, Estimate]:
    """By a Bayesian bootstrap of patients, since one patient's examples go together."""
    patients = examples["patient_id"].rank("dense").to_numpy() - 1
    labels, weights = examples["label"].to_numpy(), examples["weight"].to_numpy()
    levels = np.unique(probabilities, return_inverse=True)[1]
    exact = Tally.of(levels, probabilities, labels, weights)
    levels = levels * _LEVELS // max(levels.max() + 1, _LEVELS)
    random = np.random.default_rng(0)
    resamples = [
        Tally.of(
            levels,
            probabilities,
            labels,
            weights * random.exponential(size=patients.max() + 1)[patients],
        )
        for _ in range(_RESAMPLES)
    ]
    return {
        name: Estimate(
            figure(exact), *np.quantile(list(map(figure, resamples)), [0.025, 0.975]).tolist()
        )
        for name, figure in figures.items()
    }


def measure(examples: pl.DataFrame, probabilities: Array) -> Metrics:
    """`examples` has patient_id, label and weight, in the order of the probabilities."""
    names = (n for n, field in Metrics.model_fields.items() if field.annotation is Estimate)
    weights = examples["weight"].to_numpy()
    patients, having = (
        rows["patient_id"].n_unique() for rows in (examples, examples.filter("label"))
    )
    found = estimate(examples, probabilities, {name: getattr(Tally, name) for name in names})
    if having <= _HANDFUL:
        # Resampling a handful of outcomes understates the doubt. Hanley and McNeil's variance
        # for a model no better than chance does not.
        auroc, margin = found["auroc"], 1.96 / np.sqrt(12 * having)
        low, high = max(0, auroc.value - margin), min(1, auroc.value + margin)
        found["auroc"] = Estimate(auroc.value, min(auroc.low, low), max(auroc.high, high))
    return Metrics(
        patients=patients,
        patients_with_outcome=having,
        observed_rate=np.average(examples["label"].to_numpy(), weights=weights),
        predicted_rate=np.average(probabilities, weights=weights),
        **found,
    )
