"""How well probabilities match outcomes, with intervals."""

from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import logit

from scoring.contract.evidence import Estimate
from scoring.contract.version import Metrics
from scoring.evaluation.logistic import Array, fit_logistic, with_intercept

_RESAMPLES = 200
# With so few outcomes, the bootstrap alone gives too narrow an interval.
_HANDFUL = 10
# For the resamples, close probabilities are pooled into at most so many levels.
_LEVELS = 400


@dataclass(frozen=True)
class Tally:
    """The weight of examples with the outcome and without it, at each rising probability.

    Every figure can be read from this. Here one of the four pairs is in the wrong order:

    >>> examples = pl.DataFrame({"label": [False, True, False, True], "weight": 1.0})
    >>> found = tally(examples, np.array([0.1, 0.2, 0.3, 0.4]))
    >>> found.auroc(), found.at(0.35).sensitivity()
    (0.75, 0.5)
    """

    probability: Array
    positives: Array
    negatives: Array

    @classmethod
    def of(cls, levels: Array, probabilities: Array, labels: Array, weights: Array) -> Self:
        """`levels` numbers the probabilities in rising order. Those of one level are pooled."""
        total = np.bincount(levels, weights)
        positives = np.bincount(levels, weights * labels)
        used = total > 0
        mean = np.bincount(levels, weights * probabilities)[used] / total[used]
        return cls(mean, positives[used], (total - positives)[used].clip(0))

    @property
    def total(self) -> Array:
        return np.asarray(self.positives + self.negatives)

    def auroc(self) -> float:
        """The chance that a positive ranks above a negative, with a tie counting half."""
        beaten = self.negatives.cumsum() - self.negatives / 2
        return float(self.positives @ beaten / (self.positives.sum() * self.negatives.sum()))

    def pr_auc(self) -> float:
        """Average precision."""
        found = self.positives[::-1].cumsum()
        flagged = self.total[::-1].cumsum()
        return float(self.positives[::-1] @ (found / flagged) / self.positives.sum())

    def brier(self) -> float:
        errors = self.positives @ (1 - self.probability) ** 2 + self.negatives @ self.probability**2
        return float(errors / self.total.sum())

    def slope(self) -> float:
        """Of the outcome on the predicted log odds. Under 1, the risks are too spread out."""
        logits = self.logits()
        rates = self.positives / self.total
        # With the log odds as an offset, the fit starts from a slope of 1, and ends sooner.
        change, _ = fit_logistic(with_intercept(logits), rates, self.total, 0, offset=logits)
        return float(1 + change)

    def logits(self) -> Array:
        return np.asarray(logit(self.probability.clip(1e-6, 1 - 1e-6)))

    def quantile(self, share: float) -> float:
        """The lowest probability that has so much of the weight below it."""
        below = (self.total.cumsum() - self.total) / self.total.sum()
        return float(self.probability[min(below.searchsorted(share - 1e-9), len(below) - 1)])

    def rate(self) -> float:
        return float(self.positives.sum() / self.total.sum())

    def observed_over_expected(self) -> float:
        return float(self.positives.sum() / max(self.probability @ self.total, 1e-12))

    def at(self, cut: float) -> "Confusion":
        flagged = self.probability >= cut - 1e-12
        return Confusion(
            true_positives=float(self.positives[flagged].sum()),
            false_positives=float(self.negatives[flagged].sum()),
            false_negatives=float(self.positives[~flagged].sum()),
            true_negatives=float(self.negatives[~flagged].sum()),
        )


@dataclass(frozen=True)
class Confusion:
    true_positives: float
    false_positives: float
    false_negatives: float
    true_negatives: float

    def total(self) -> float:
        return sum(astuple(self))

    def flagged(self) -> float:
        return (self.true_positives + self.false_positives) / self.total()

    def sensitivity(self) -> float:
        return _share(self.true_positives, self.false_negatives)

    def specificity(self) -> float:
        return _share(self.true_negatives, self.false_positives)

    def ppv(self) -> float:
        return _share(self.true_positives, self.false_positives)

    def npv(self) -> float:
        return _share(self.true_negatives, self.false_negatives)

    def f1(self) -> float:
        return _share(2 * self.true_positives, self.false_positives + self.false_negatives)

    def jaccard(self) -> float:
        return _share(self.true_positives, self.false_positives + self.false_negatives)

    def weighted_f1(self) -> float:
        """The F1 of each class, weighted by its size."""
        other = _share(2 * self.true_negatives, self.false_positives + self.false_negatives)
        prevalence = _share(
            self.true_positives + self.false_negatives, self.false_positives + self.true_negatives
        )
        return prevalence * self.f1() + (1 - prevalence) * other


def _share(part: float, rest: float) -> float:
    return part / (part + rest) if part else 0.0


def at_cut(cut: float, figure: Callable[[Confusion], float]) -> Callable[[Tally], float]:
    return lambda found: figure(found.at(cut))


def tally(examples: pl.DataFrame, probabilities: Array) -> Tally:
    """`examples` has label and weight, in the order of the probabilities."""
    levels = np.unique(probabilities, return_inverse=True)[1]
    labels = examples["label"].to_numpy()
    return Tally.of(levels, probabilities, labels, examples["weight"].to_numpy())


def patient_counts(examples: pl.DataFrame) -> tuple[int, int]:
    """The patients with the outcome, and those without it."""
    having = examples.filter("label")["patient_id"].n_unique()
    return having, examples["patient_id"].n_unique() - having


@dataclass(frozen=True)
class Bootstrap:
    """A Bayesian bootstrap. The same examples always get the same resamples.

    A resample gives each patient a random weight, since one patient's examples go together.
    """

    exact: Tally
    resamples: list[Tally]

    @classmethod
    def of(cls, examples: pl.DataFrame, probabilities: Array) -> Self:
        patients = examples["patient_id"].rank("dense").to_numpy() - 1
        labels = examples["label"].to_numpy()
        weights = examples["weight"].to_numpy()
        levels = np.unique(probabilities, return_inverse=True)[1]
        pooled = levels * _LEVELS // max(levels.max() + 1, _LEVELS)
        random = np.random.default_rng(0)
        resamples = []
        for _ in range(_RESAMPLES):
            draws = random.exponential(size=patients.max() + 1)
            resamples.append(Tally.of(pooled, probabilities, labels, weights * draws[patients]))
        return cls(Tally.of(levels, probabilities, labels, weights), resamples)

    def values(self, figure: Callable[[Tally], float | Array]) -> Array:
        return np.array([figure(resample) for resample in self.resamples])

    def estimate(self, figure: Callable[[Tally], float]) -> Estimate:
        low, high = np.quantile(self.values(figure), [0.025, 0.975])
        return Estimate(figure(self.exact), float(low), float(high))


def estimate(
    examples: pl.DataFrame, probabilities: Array, figures: Mapping[str, Callable[[Tally], float]]
) -> dict[str, Estimate]:
    """Each figure with its 95% interval."""
    bootstrap = Bootstrap.of(examples, probabilities)
    return {name: bootstrap.estimate(figure) for name, figure in figures.items()}


def measure(examples: pl.DataFrame, probabilities: Array) -> Metrics:
    """`examples` has patient_id, label and weight, in the order of the probabilities."""
    figures = {
        "auroc": Tally.auroc,
        "pr_auc": Tally.pr_auc,
        "brier": Tally.brier,
        "slope": Tally.slope,
        "observed_over_expected": Tally.observed_over_expected,
    }
    found = estimate(examples, probabilities, figures)
    having, _ = patient_counts(examples)
    if having <= _HANDFUL:
        found["auroc"] = _widened(found["auroc"], having)
    weights = examples["weight"].to_numpy()
    return Metrics(
        patients=examples["patient_id"].n_unique(),
        patients_with_outcome=having,
        observed_rate=np.average(examples["label"].to_numpy(), weights=weights),
        predicted_rate=np.average(probabilities, weights=weights),
        **found,
    )


def _widened(auroc: Estimate, outcomes: int) -> Estimate:
    """To at least Hanley and McNeil's interval for a model that is no better than chance."""
    margin = 1.96 / np.sqrt(12 * outcomes)
    low = max(0, auroc.value - margin)
    high = min(1, auroc.value + margin)
    return Estimate(auroc.value, min(auroc.low, low), max(auroc.high, high))
