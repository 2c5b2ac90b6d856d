"""What a version stores, and its logits for some exams. Training and scoring share this."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from scoring.evaluation.logistic import Array
from scoring.models.exams.config import Design
from scoring.models.exams.features import Bins, Histories
from scoring.models.exams.linear import Linear, Scale, terms_of
from scoring.models.exams.network.layers import Network
from scoring.patient.ages import AgeRange


class Blend(BaseModel, frozen=True):
    """The calibrated logit is these weights on the two models' logits, plus the intercept."""

    network: float
    linear: float
    intercept: float

    def __call__(self, network: Array | float, linear: Array) -> Array:
        return self.network * network + self.linear * linear + self.intercept


class Disease(BaseModel, frozen=True):
    scale: Scale
    linear: Linear
    blend: Blend
    # Stands in for the whole blend in the reasons, and explains this share of its variance.
    explainer: Linear
    fidelity: float


class State(BaseModel, frozen=True):
    design: Design
    bins: Bins
    ages: AgeRange | None
    diseases: dict[str, Disease]

    def new_network(self) -> Network:
        learned = (name for name, disease in self.diseases.items() if disease.blend.network)
        return Network(len(self.bins.edges), learned, self.design).eval()


@dataclass(frozen=True)
class Prediction:
    logits: Array
    # [exam, attribute]: what each adds to the logit, against a typical value.
    contributions: Array


@dataclass(frozen=True)
class Predictor:
    state: State
    network: Network

    def __call__(self, histories: Histories) -> dict[str, Prediction]:
        positions = self.state.bins.positions(histories.exams)
        states = self.network.states(positions, histories) if len(self.network.agents) else None
        later, predictions = np.asarray(histories.chosen > histories.first), {}
        for name, disease in self.state.diseases.items():
            terms, learned = terms_of(disease.scale(positions), histories), np.zeros(len(later))
            if states is not None and disease.blend.network:
                learned = self.network.logits(name, states).double().numpy()
            logits = disease.blend(learned, disease.linear(terms, later))
            predictions[name] = Prediction(logits, disease.explainer.parts(terms))
        return predictions
