"""Choosing between a site's own training and a starter.

A starter is a model of one outcome that ships with Nightrounds. A model keeps its starter in the
version's own state and weights, and offers it to `assemble_artifact`. Its scorer then uses the
starter for each outcome in `card.starters`, and `score_rows` flags and recalibrates those rows.

| The site has | What is served |
| --- | --- |
| too few outcomes for anything | the starter, as it ships |
| MIN_OUTCOMES, and no training of its own | the starter, recalibrated |
| its own training | that, unless the recalibrated starter does better on the test patients |
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl
from scipy.special import logit

from scoring.contract.outcomes import Outcome
from scoring.contract.version import Ages, Card, Starter, TrainingOptions
from scoring.contract.vocabulary.code_sets import CodeSet
from scoring.evaluation.calibration import Calibration
from scoring.evaluation.gate import fault_in_testing
from scoring.evaluation.logistic import Array, fit_logistic, with_intercept
from scoring.evaluation.metrics import tally
from scoring.models.common.census import count_patients
from scoring.models.common.cross_validation import cross_validate
from scoring.models.common.folds import TEST_FOLD

# Of patients with the outcome, and of those without: two for each fold.
MIN_OUTCOMES = 10
# On the changes to the slope and to the mean log odds. Between sites these have standard
# deviations of about 0.2 and 1, so a few outcomes move the level and leave the slope.
_PENALTIES = np.array([25.0, 1.0])
# Keeps the log odds of 0 and 1 finite.
_MARGIN = 1e-9


@dataclass(frozen=True)
class Offer:
    """A model's starter for one outcome, and what it makes of the site's patients."""

    outcome: Outcome
    # To follow "The starter is", such as "the Framingham stroke risk profile of 2017".
    source: str
    # The site's examples of every fold, if it has any: patient_id, index_date, fold, label, weight,
    # and the starter's `probability` as it ships, which is null where it gives none.
    examples: pl.DataFrame = field(default_factory=pl.DataFrame)
    # In a sentence, why it cannot serve until it is recalibrated: its horizon is another, say.
    unfit_as_shipped: str | None = None
    ages: Ages | None = None

    def serving(self, why: str) -> Starter:
        return Starter(source=self.source, why=why, ages=self.ages)


def suits(outcome: Outcome, options: TrainingOptions) -> bool:
    """Whether its starter does. A site may have given the outcome the codes of another disease."""
    return _is_mostly(options.codes_of(outcome), outcome.codes)


@dataclass(frozen=True)
class Recalibrated:
    """A starter, with its log odds rescaled to the site's outcomes."""

    line: Calibration
    # Every example, with the probability from a line that was fitted to the other folds.
    examples: pl.DataFrame

    @classmethod
    def of(cls, examples: pl.DataFrame) -> Self | None:
        """None if the outcomes are too few."""
        if examples.is_empty():
            return None
        if min(count_patients(examples.drop_nulls("probability"))) < MIN_OUTCOMES:
            return None

        def fit_and_test(dealt: pl.DataFrame) -> pl.DataFrame:
            test = dealt.filter(fold=TEST_FOLD)
            rescaled = _fit_line(dealt)(_log_odds(test))
            return test.with_columns(probability=pl.Series(rescaled, nan_to_null=True))

        return cls(_fit_line(examples), cross_validate(examples, fit_and_test).drop("fold"))


def preferred_starter(
    offer: Offer, recalibrated: Recalibrated | None, tested: pl.DataFrame, card: Card
) -> Starter | None:
    """None if the site's own training, which gave `tested` and the card's metrics, is no worse."""
    own = card.metrics[offer.outcome.name]
    if fault := fault_in_testing(own, offer.outcome.name in card.built_on_starters):
        return offer.serving(f"The site's own training was {fault}.")
    examples = recalibrated.examples if recalibrated else offer.examples
    if examples.is_empty():
        return None
    same = examples.join(tested, on="patient_id", how="semi")
    # The starter has said nothing of those whom it leaves out, so they get the mean risk.
    probabilities = same["probability"].fill_null(own.observed_rate).to_numpy()
    auroc = tally(same, probabilities).auroc()
    # A difference too small to be shown is a tie.
    if round(own.auroc.value, 3) >= round(auroc, 3):
        return None
    figures = f"AUROC {own.auroc.value:.3f}, against the starter's {auroc:.3f}"
    return offer.serving(f"The site's own training did worse on the test patients ({figures}).")


def _fit_line(examples: pl.DataFrame) -> Calibration:
    """To all but the test fold, and held near the line that changes nothing."""
    fitted = examples.remove(fold=TEST_FOLD).drop_nulls("probability")
    log_odds = _log_odds(fitted)
    labels = fitted["label"].to_numpy()
    weights = fitted["weight"].to_numpy()
    # The penalties are set against a count of outcomes, however the examples were sampled.
    weights = weights / weights[labels].mean() if labels.any() else weights
    centre = np.average(log_odds, weights=weights * fitted["probability"].to_numpy())
    inputs = with_intercept(log_odds - centre)
    steeper, higher = fit_logistic(inputs, labels, weights, _PENALTIES, offset=log_odds)
    return Calibration(slope=1 + steeper, intercept=higher - steeper * centre)


def _log_odds(examples: pl.DataFrame) -> Array:
    return np.asarray(logit(examples["probability"].clip(_MARGIN, 1 - _MARGIN).to_numpy()))


def _is_mostly(codes: CodeSet, usual: CodeSet) -> bool:
    """Whether at least half of the codes lie under a usual one, or above it."""
    alike = [
        any(code.startswith(other) or other.startswith(code) for other in theirs)
        for ours, theirs in ((codes.icd9cm, usual.icd9cm), (codes.icd10cm, usual.icd10cm))
        for code in ours
    ]
    return 2 * sum(alike) >= len(alike)
