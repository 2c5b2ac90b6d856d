"""What a version stores, and its probabilities for some features."""

from dataclasses import dataclass

import numpy as np
import torch
from pydantic import BaseModel
from scipy.sparse import csr_array

from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array
from scoring.models.claims.config import Design
from scoring.models.claims.features.concepts import Maps
from scoring.models.claims.features.matrix import Features
from scoring.models.claims.network.layers import Network
from scoring.patient.ages import AgeRange

_ROWS_AT_ONCE = 2048


class Explainer(BaseModel, frozen=True):
    """The sum of features' effects that comes nearest the calibrated logit."""

    effects: list[float]
    # What each value is compared with: the mean, or for a code its absence.
    typical: list[float]
    highest: list[float]
    # The share of the logit's variance that it explains.
    fidelity: float


class State(BaseModel, frozen=True):
    design: Design
    maps: Maps
    look_back_days: int
    features: list[str]
    # The words for each diagnosis and drug among the features.
    words: dict[str, str]
    # The code systems that training saw.
    families: list[str]
    ages: AgeRange | None
    most_claims_a_year: float
    # The network's logits are held to the range that they had in training.
    logits: tuple[float, float]
    calibration: Calibration
    explainer: Explainer
    # The probabilities that give 80% specificity, and 80% sensitivity.
    operating_points: tuple[float, float]
    cut_points: tuple[float, ...]


def transformed(matrix: csr_array, names: list[str], design: Design) -> csr_array:
    if not design.logarithms:
        return matrix
    plain = np.isin(names, ["age", "sex"])[matrix.indices]
    values = np.where(plain, matrix.data, np.log1p(matrix.data))
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def network_logits(network: Network, inputs: csr_array) -> Array:
    parts = (inputs[at : at + _ROWS_AT_ONCE] for at in range(0, inputs.shape[0], _ROWS_AT_ONCE))
    return np.concatenate([[], *(network(torch.from_numpy(part.toarray())) for part in parts)])


@dataclass(frozen=True)
class Predictor:
    state: State
    network: Network

    def inputs(self, features: Features) -> csr_array:
        names = self.state.features
        return transformed(features.select(names), names, self.state.design)

    def __call__(self, inputs: csr_array) -> Array:
        return self.state.calibration(network_logits(self.network, inputs).clip(*self.state.logits))
