"""From features to probabilities. Training and scoring share this."""

from dataclasses import dataclass

from scipy.sparse import csr_array

from scoring.evaluation.logistic import Array
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.network.layers import Network
from scoring.models.claims.state import State


@dataclass(frozen=True)
class Predictor:
    state: State
    network: Network

    def __call__(self, matrix: FeatureMatrix) -> Array:
        return self.probabilities(self.inputs(matrix))

    def inputs(self, matrix: FeatureMatrix) -> csr_array:
        """The version's own features, as its network reads them."""
        own = matrix.select(self.state.features)
        if self.state.hyperparameters.logarithms:
            own = own.with_logarithms()
        return own.values

    def probabilities(self, inputs: csr_array) -> Array:
        logits = self.network.logits(inputs).clip(*self.state.logits)
        return self.state.calibration(logits)
