"""Fitting the explainer: a ridge regression of the network's logits on its inputs."""

import numpy as np

from scoring.evaluation.calibration import Calibration
from scoring.models.claims.features.definitions import ClaimsWith
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.network.layers import Network
from scoring.models.claims.state import Explainer
from scoring.models.common.surrogate import fit_surrogate

# About so many examples are enough to fit it on.
_EXAMPLES = 40_000
# Enough shrinkage that features which move together share their effect, and do not cancel.
_PENALTY_PER_VARIANCE = 0.01
# For a feature with no variance.
_PENALTY = 1e-9


def fit_explainer(inputs: FeatureMatrix, network: Network, calibration: Calibration) -> Explainer:
    step = max(1, inputs.values.shape[0] // _EXAMPLES)
    values = inputs.values[::step]
    logits = calibration.slope * network.logits(values)
    surrogate = fit_surrogate(values, logits, _PENALTY, _PENALTY_PER_VARIANCE)
    is_concept = [isinstance(feature, ClaimsWith) for feature in inputs.features]
    return Explainer(
        effects=surrogate.effects.tolist(),
        typical=np.where(is_concept, 0, surrogate.means).tolist(),
        highest=values.max(0).toarray().ravel().tolist(),
        fidelity=surrogate.fidelity,
    )
