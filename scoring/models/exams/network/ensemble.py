"""Fitting one disease's Q-networks: one for each training fold, which it does not learn from."""

from dataclasses import dataclass

import polars as pl
import torch
from torch import Tensor

from scoring.evaluation.logistic import Array
from scoring.models.common.folds import TRAINING_FOLDS
from scoring.models.common.tensors import tensor_of
from scoring.models.exams.config import Hyperparameters
from scoring.models.exams.histories import Histories
from scoring.models.exams.network.layers import Network
from scoring.models.exams.network.q_learning import AS_RECORDED, NO_EXAM, Experience, learn

# Each view of the exams has this share of its values masked, so that gaps at scoring are nothing
# new. Views are drawn with equal chance, so half of the draws have nothing masked.
MASKED_SHARES = (0, 0, 0.15, 0.4)
_STATES_AT_ONCE = 10_000


@dataclass(frozen=True)
class EnsembleFit:
    # Each example's logit from the member that did not learn from it.
    out_of_fold: Array
    # Each example's mean logit over the members, as scoring would give it.
    averaged: Array
    # The first member's loss in each round.
    curve: list[float]


def fit_ensemble(
    network: Network,
    disease: str,
    positions: Tensor,
    histories: Histories,
    examples: pl.DataFrame,
    config: Hyperparameters,
) -> EnsembleFit:
    """The encoder stays as it is. Each member stops early on the fold that it has not seen."""
    is_last = tensor_of(examples["patient_id"].is_last_distinct())
    experience = Experience(
        states=_masked_views(network.eval(), positions, histories, config),
        labels=tensor_of(examples["label"]),
        weights=tensor_of(examples["weight"]).float(),
        following=torch.arange(1, examples.height + 1).masked_fill(is_last, NO_EXAM),
    )
    states = experience.states[AS_RECORDED]
    folds = tensor_of(examples["fold"])
    out_of_fold = torch.zeros(examples.height)
    curves = []
    for fold, member in zip(TRAINING_FOLDS, network.members(disease), strict=True):
        [training] = torch.where(folds != fold)
        [validation] = torch.where(folds == fold)
        curves.append(learn(member, experience, training, validation, config))
        _, logits = member(states[validation])
        out_of_fold[validation] = logits.detach()
    averaged = torch.cat(
        [network.logits(disease, part) for part in torch.split(states, _STATES_AT_ONCE)]
    )
    return EnsembleFit(
        out_of_fold=out_of_fold.double().numpy(),
        averaged=averaged.double().numpy(),
        curve=curves[0],
    )


def _masked_views(
    network: Network, positions: Tensor, histories: Histories, config: Hyperparameters
) -> Tensor:
    """[view, example, state]. Masking is dropout on the inputs, and goes with the other dropout."""
    shares = MASKED_SHARES if config.dropout else (0,) * len(MASKED_SHARES)
    views = torch.empty(len(shares), len(histories.chosen), network.state_size)
    for share in sorted(set(shares)):
        masked = positions.masked_fill(torch.rand(positions.shape) < share, torch.nan)
        is_alike = torch.tensor(shares) == share
        for rows, part, exams in histories.in_parts():
            views[is_alike, rows] = network.states(masked[exams], part)
    return views
