"""From features to probabilities. Training and scoring share this.

    logit = known risk factors + share * network + (1 - share) * the linear part's other features

A known risk factor other than age acts through the first term alone. So a higher pressure or an
atrial fibrillation can never lower a risk, whatever the network has learned.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from scoring.evaluation.logistic import Array
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.ranges import within_ranges
from scoring.models.claims.network.layers import Network
from scoring.models.claims.state import Learned, Linear


@dataclass(frozen=True)
class Parts:
    """Each example's log odds from each part. They are not calibrated."""

    known: Array
    network: Array
    others: Array

    @classmethod
    def of(cls, inputs: csr_array, network: Network, linear: Linear | None) -> "Parts":
        logits = network.logits(inputs)
        if linear is None:
            return cls(np.zeros_like(logits), logits, np.zeros_like(logits))
        effects = np.column_stack([linear.known, linear.others])
        known, others = (capped(inputs, linear.highest) @ effects - linear.means @ effects).T
        return cls(known, logits, others)

    def rows(self, chosen: Array) -> "Parts":
        return Parts(self.known[chosen], self.network[chosen], self.others[chosen])

    def blended(self, network_share: float) -> Array:
        return self.known + network_share * self.network + (1 - network_share) * self.others


@dataclass(frozen=True)
class Predictor:
    state: Learned
    network: Network

    def __call__(self, matrix: FeatureMatrix) -> Array:
        return self.probabilities(self.inputs(matrix))

    def inputs(self, matrix: FeatureMatrix) -> csr_array:
        """The outcome's own features, as its parts read them."""
        own = within_ranges(matrix.select(self.state.features), self.state.ranges)
        if self.state.hyperparameters.logarithms:
            own = own.with_logarithms()
        return own.values

    def parts(self, inputs: csr_array) -> Parts:
        return Parts.of(inputs, self.network, self.state.linear)

    def probabilities(self, inputs: csr_array) -> Array:
        logits = self.parts(inputs).blended(self.state.network_share)
        return self.state.calibration(logits.clip(*self.state.logits))


def capped(inputs: csr_array, highest: list[float]) -> csr_array:
    """With no value above its column's highest."""
    data = np.minimum(inputs.data, np.array(highest)[inputs.indices])
    return csr_array((data, inputs.indices, inputs.indptr), inputs.shape)
