"""A trained model: what is stored of it, and its logits. Training and scoring share this."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

import numpy as np
import polars as pl
import torch
from pydantic import BaseModel
from torch import Tensor

from scoring.contract.vocabulary.observation_codes import FAMILY_HISTORY
from scoring.evaluation.logistic import Array
from scoring.models.common.trees import Trees
from scoring.models.exams.bins import Bins
from scoring.models.exams.config import Hyperparameters
from scoring.models.exams.features import ATTRIBUTES, masked, usable
from scoring.models.exams.histories import FINDINGS, Histories
from scoring.models.exams.linear.regression import Linear
from scoring.models.exams.linear.terms import Scale, terms_of
from scoring.models.exams.network.layers import Network
from scoring.models.exams.reasons import input_flags
from scoring.models.exams.stacking import Blend, Parts
from scoring.patient.ages import AgeRange, age_reason


@dataclass(frozen=True)
class Prediction:
    logits: Array
    # [exam, input]: what each of the `inputs` adds to the logit, against a typical value.
    contributions: Array
    inputs: list[str]
    parts: Parts = field(default_factory=dict)


class RiskModel(Protocol):
    """What a site's own model and a starter have in common."""

    def readable(self, exams: pl.DataFrame) -> pl.DataFrame:
        """The exams as it reads them, and whether each is `usable` for a score."""

    def refusal(self) -> pl.Expr:
        """Why a usable exam gets no score, or null."""

    def flags(self) -> pl.Expr:
        """What a reader should know about an exam's score, or null."""

    def __call__(self, histories: Histories) -> dict[str, Prediction]:
        """For each of its diseases. The exams are `readable`."""


class Disease(BaseModel, frozen=True):
    scale: Scale
    linear: Linear
    trees: Trees | None = None
    blend: Blend
    # Stands in for the whole blend in the reasons, and explains this share of its variance.
    explainer: Linear
    fidelity: float


class State(BaseModel, frozen=True):
    """What is stored besides the weights. The names here are the keys of its JSON."""

    design: Hyperparameters
    bins: Bins
    # The conditions and drugs that it reads.
    entries: list[str] = []
    ages: AgeRange | None
    diseases: dict[str, Disease]

    @property
    def attributes(self) -> list[str]:
        return list(self.bins.edges)

    @property
    def built_on_starters(self) -> list[str]:
        return [name for name, disease in self.diseases.items() if disease.blend.starter]

    def new_network(self) -> Network:
        with_networks = [name for name, disease in self.diseases.items() if disease.blend.network]
        return Network(len(self.attributes), with_networks, self.design, len(self.entries)).eval()


@dataclass(frozen=True)
class Predictor:
    state: State
    network: Network
    # By disease. Each is needed only where it is part of the blend.
    starters: Mapping[str, RiskModel] = field(default_factory=dict)

    @classmethod
    def of(cls, state: State, weights: Mapping[str, Tensor]) -> Self:
        network = state.new_network()
        network.load_state_dict(weights)
        return cls(state, network)

    def of_only(self, *diseases: str) -> Self:
        kept = {name: self.state.diseases[name] for name in diseases}
        return replace(self, state=self.state.model_copy(update={"diseases": kept}))

    def readable(self, exams: pl.DataFrame) -> pl.DataFrame:
        attributes = self.state.attributes
        if self.state.design.sparse_history:
            return masked(exams, attributes)
        return usable(exams, attributes)

    def refusal(self) -> pl.Expr:
        return age_reason(self.state.ages)

    def flags(self) -> pl.Expr:
        return input_flags(self.state.attributes)

    def __call__(self, histories: Histories) -> dict[str, Prediction]:
        histories = replace(histories, entries=self.state.entries)
        positions = self.state.bins.positions(histories.exams)
        # The encoder is the costly part, and the diseases share it.
        states = self.network.states(positions, histories) if len(self.network.agents) else None
        inputs = [*self.state.attributes, *(one.about for one in FINDINGS), *self.state.entries]
        predictions = {}
        for name, disease in self.state.diseases.items():
            terms = terms_of(disease.scale(positions), histories)
            parts = {}
            if states is not None and disease.blend.network:
                parts["network"] = self.network.logits(name, states).double().numpy()
            if disease.blend.linear:
                parts["linear"] = disease.linear(terms, histories.is_later)
            if disease.trees:
                parts["trees"] = disease.trees(tree_inputs(positions, histories))
            if disease.blend.starter:
                starter = self.starters[name]
                parts["starter"] = starter_logits(
                    starter, name, histories.rows, self.state.attributes
                )
            contributions = disease.explainer.contributions(terms)
            predictions[name] = Prediction(disease.blend(parts), contributions, inputs, parts)
        return predictions


def starter_logits(
    starter: RiskModel, disease: str, exams: pl.DataFrame, attributes: list[str]
) -> Array:
    """Of every exam, even one that it would refuse to score alone, and from these attributes."""
    ignored = (pl.lit(None, pl.Float64).alias(n) for n in ATTRIBUTES if n not in attributes)
    exams = exams.with_columns(ignored).with_columns(pl.col(FAMILY_HISTORY).fill_null(0))
    return starter(Histories.alone(exams))[disease].logits


def tree_inputs(positions: Tensor, histories: Histories) -> Array:
    """Each attribute now, each one earlier, and the findings. Either time fills the other's gap."""
    now = positions[histories.chosen]
    earlier = histories.earlier_means(positions)
    filled = [torch.where(now.isnan(), earlier, now), torch.where(earlier.isnan(), now, earlier)]
    return np.asarray(torch.cat([*filled, histories.findings()], 1), dtype=np.float64)
