"""Building a site's own model on a starter.

The linear model always begins as the starter, put in its own terms. That copy is rough where a
site is small. So with too few onsets for a network, the starter itself joins the blend.
"""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.common.tensors import tensor_of
from scoring.models.exams.bins import Bins
from scoring.models.exams.cohort.selection import ONSETS_FOR_NETWORK, Cohort
from scoring.models.exams.histories import Histories
from scoring.models.exams.linear.priors import starter_effects
from scoring.models.exams.linear.terms import Scale
from scoring.models.exams.predictor import starter_logits

# The starter's share of the blend falls from this, with no onset, to none at ONSETS_FOR_NETWORK.
_LARGEST_SHARE = 0.6
# Enough to show the shape of the starter.
_MOST_EXAMS = 5000


def shares_for(onsets: int) -> dict[str, float]:
    """Of each part in the blend.

    >>> shares_for(50)
    {'starter': 0.3, 'linear': 0.7}
    """
    share = _LARGEST_SHARE * (1 - onsets / ONSETS_FOR_NETWORK)
    return {"starter": share, "linear": 1 - share}


@dataclass(frozen=True)
class WarmStart:
    disease: str
    cohort: Cohort
    # The cohort's exams, without the test fold.
    training: pl.DataFrame

    @cached_property
    def at_risk(self) -> Histories:
        """Some of the exams that would get a score, followed up or not."""
        is_free = ~pl.col(f"{self.disease}_now").fill_null(False)
        rows = self.training.select(pl.arg_where(pl.col("typical") & pl.col("usable") & is_free))
        some = rows.to_series().gather_every(1 + rows.height // _MOST_EXAMS)
        return Histories(self.training, tensor_of(some), self.cohort.entries)

    @cached_property
    def logits_at_risk(self) -> Array:
        return self.logits(self.at_risk)

    def logits(self, histories: Histories) -> Array:
        starter = self.cohort.starters.models()[self.disease]
        return starter_logits(starter, self.disease, histories.rows, self.cohort.attributes)

    def effects(self, bins: Bins, scale: Scale) -> Array:
        return starter_effects(scale(bins.positions(self.at_risk.rows)), self.logits_at_risk)
