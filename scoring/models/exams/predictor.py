"""What a version stores, and its logits for some exams. Training and scoring share this."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from scoring.evaluation.logistic import Array
from scoring.models.exams.bins import Bins
from scoring.models.exams.config import Hyperparameters
from scoring.models.exams.histories import Histories
from scoring.models.exams.linear.regression import Linear
from scoring.models.exams.linear.terms import Scale, terms_of
from scoring.models.exams.network.layers import Network
from scoring.models.exams.stacking import Blend
from scoring.patient.ages import AgeRange


class Disease(BaseModel, frozen=True):
    scale: Scale
    linear: Linear
    blend: Blend
    # Stands in for the whole blend in the reasons, and explains this share of its variance.
    explainer: Linear
    fidelity: float


class State(BaseModel, frozen=True):
    """What a version stores besides its weights. The names here are the keys of its JSON."""

    design: Hyperparameters
    bins: Bins
    ages: AgeRange | None
    diseases: dict[str, Disease]

    @property
    def attributes(self) -> list[str]:
        return list(self.bins.edges)

    def new_network(self) -> Network:
        with_networks = [name for name, disease in self.diseases.items() if disease.blend.network]
        return Network(len(self.attributes), with_networks, self.design).eval()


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
        # The encoder is the costly part, and the diseases share it.
        states = self.network.states(positions, histories) if len(self.network.agents) else None
        predictions = {}
        for name, disease in self.state.diseases.items():
            terms = terms_of(disease.scale(positions), histories)
            by_network = np.zeros(len(terms))
            if states is not None and disease.blend.network:
                by_network = self.network.logits(name, states).double().numpy()
            logits = disease.blend(by_network, disease.linear(terms, histories.is_later))
            predictions[name] = Prediction(logits, disease.explainer.contributions(terms))
        return predictions
