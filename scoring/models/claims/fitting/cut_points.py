"""Where the five categories start, by the paper's rule and on the site's own patients."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from scoring.contract.outcomes import CutPoints
from scoring.evaluation.logistic import Array

PAPERS_CUT_POINTS = (0.001, 0.004, 0.013, 0.039)

# A cut gives 80% specificity if this share of the stroke-free are below it.
_STROKE_FREE_BELOW = 0.8
# A cut gives 80% sensitivity if this share of the strokes are below it.
_STROKES_BELOW = 0.2
# The risks above both of those cuts are split 60:30:10.
_SHARES_ABOVE = (0.6, 0.9)


@dataclass(frozen=True)
class ValidationRisks:
    """Probabilities for examples that their network was not trained on.

    >>> stroke_free = [0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.10]
    >>> strokes = [0.05, 0.06, 0.07, 0.08, 0.09, 0.10, 0.11, 0.12, 0.13, 0.14]
    >>> labels = np.repeat([False, True], 10)
    >>> risks = ValidationRisks(np.array(stroke_free + strokes), labels, np.ones(20))
    >>> risks.operating_points()
    (0.08, 0.06)
    >>> risks.cut_points()
    (0.06, 0.08, 0.1, 0.13)
    """

    probabilities: Array
    labels: Array
    weights: Array

    @classmethod
    def of(cls, examples: pl.DataFrame, probabilities: Array) -> Self:
        """Each patient counts once, at their last index date, as a run scores them."""
        labels = examples["label"].to_numpy()
        weights = examples["weight"].to_numpy()
        at_last_date = weights * examples["as_last"].to_numpy()
        # A handful of strokes may all have had a later claim.
        has_strokes = at_last_date[labels].any()
        return cls(probabilities, labels, at_last_date if has_strokes else weights)

    def operating_points(self) -> tuple[float, float]:
        """The cuts for 80% specificity and for 80% sensitivity."""
        specific = self._quantile(~self.labels, _STROKE_FREE_BELOW)
        sensitive = self._quantile(self.labels, _STROKES_BELOW)
        return specific, sensitive

    def cut_points(self) -> tuple[float, ...]:
        """The two operating points, and two more that split the risks above both."""
        low, high = sorted(self.operating_points())
        above = self.probabilities >= high
        return low, high, *(self._quantile(above, share) for share in _SHARES_ABOVE)

    def _quantile(self, among: Array, share: float) -> float:
        values = self.probabilities[among]
        return float(np.quantile(values, share, weights=self.weights[among], method="inverted_cdf"))


def resolve_cut_points(chosen: CutPoints, risks: ValidationRisks) -> tuple[float, ...]:
    """The numbers that the setting stands for."""
    if chosen == "site":
        return risks.cut_points()
    if chosen == "paper":
        return PAPERS_CUT_POINTS
    return chosen
