"""Fitting the explainer. The linear part's effects are exact, and the network's are approximated.

Those are from a ridge regression of the network's logits on the inputs that it reads.
"""

import numpy as np

from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array
from scoring.models.claims.features.definitions import AGE, ClaimsWith, OnRecord
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.network.layers import Network
from scoring.models.claims.predictor import Parts
from scoring.models.claims.state import Explainer, Linear
from scoring.models.common.surrogate import fit_surrogate

# About so many examples are enough to fit it on.
_EXAMPLES = 10_000
# Enough shrinkage that features which move together share their effect, and do not cancel.
_PENALTY_PER_VARIANCE = 0.01
# For a feature with no variance.
_PENALTY = 1e-9


def fit_explainer(
    inputs: FeatureMatrix,
    means: Array,
    network: Network,
    linear: Linear | None,
    network_share: float,
    calibration: Calibration,
    age_raises_risk: bool,
) -> Explainer:
    step = max(1, inputs.values.shape[0] // _EXAMPLES)
    values = inputs.values[::step]
    parts = Parts.of(values, network, linear)
    read = network.used_columns()
    surrogate = fit_surrogate(values[:, read], parts.network, _PENALTY, _PENALTY_PER_VARIANCE)

    effects = np.zeros(len(inputs.features))
    effects[read] = network_share * surrogate.effects
    if linear:
        effects += linear.known + (1 - network_share) * np.array(linear.others)
    logits = parts.blended(network_share)
    unexplained = np.var(logits - values @ effects) / max(float(np.var(logits)), _PENALTY)
    effects *= calibration.slope
    if age_raises_risk and AGE in inputs.features:
        age = inputs.features.index(AGE)
        effects[age] = max(effects[age], 0)
    return Explainer(
        effects=effects.tolist(),
        typical=np.where(inputs.are_of(ClaimsWith, OnRecord), 0, means).tolist(),
        highest=highest_values(inputs),
        fidelity=1 - unexplained,
    )


def highest_values(inputs: FeatureMatrix) -> list[float]:
    return list(map(float, inputs.values.max(0).toarray().ravel()))
