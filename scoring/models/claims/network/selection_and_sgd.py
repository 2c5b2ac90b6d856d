"""Fitting one network: Pearson selection, min-max scaling, undersampling and SGD."""

import numpy as np
import polars as pl
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from scoring.evaluation.logistic import Array
from scoring.models.claims.config import Design
from scoring.models.claims.network.layers import Member
from scoring.models.common.optimization import balanced_loss, fit_until_no_gain, gradient_step

STEPS_PER_CHECK, MAX_CHECKS, PATIENCE = 40, 100, 8
SAMPLES_PER_CLASS = 64
CHECKED_PER_CLASS = 2000


def correlations(matrix: csr_array, labels: Array, weights: Array) -> Array:
    """Each column's weighted Pearson correlation with the label, without making it dense."""
    share = weights / weights.sum()
    rate, mean = share @ labels, share @ matrix
    variance = share @ matrix.astype(np.float64).power(2) - mean**2
    covariance = (share * labels) @ matrix - rate * mean
    spread = np.sqrt(variance.clip(0) * rate * (1 - rate))
    return np.asarray(np.divide(covariance, spread, out=np.zeros_like(mean), where=variance > 1e-9))


def fit_member(
    member: Member, matrix: csr_array, examples: pl.DataFrame, validation: Array, design: Design
) -> Array:
    """Fit on all but the `validation` rows, stop on those, and give their logits."""
    labels, weights, training = (
        examples["label"].to_numpy(),
        examples["weight"].to_numpy(),
        ~validation,
    )
    strength = np.abs(correlations(matrix[training], labels[training], weights[training]))
    columns = np.argsort(-strength, kind="stable")[: len(member.columns)]
    selected = torch.from_numpy(matrix[:, columns].toarray())
    low, high = selected[training].aminmax(dim=0)
    member.columns, member.low = torch.from_numpy(columns), low
    member.span = torch.where(high > low, high - low, torch.inf)
    targets, chances = torch.tensor(labels), torch.tensor(weights)

    def draw(among: Array, count: int, again: bool = True) -> Tensor:
        rows = torch.from_numpy(np.flatnonzero(among))
        return rows[torch.multinomial(chances[rows], count, replacement=again)]

    ill, well = training & labels, training & ~labels
    if not design.resampled:
        well = np.isin(np.arange(len(well)), draw(well, min(ill.sum(), well.sum()), again=False))
        chances[torch.from_numpy(well)] = 1
    optimizer = torch.optim.SGD(
        member.parameters(), lr=0.02, momentum=0.9, weight_decay=design.weight_decay, fused=True
    )

    def epoch() -> None:
        count = STEPS_PER_CHECK * SAMPLES_PER_CLASS
        for rows in torch.stack([draw(ill, count), draw(well, count)], 1).view(STEPS_PER_CHECK, -1):
            logits = member(selected[rows])
            gradient_step(
                optimizer, binary_cross_entropy_with_logits(logits, targets[rows].float())
            )

    checked = torch.cat([draw(validation & kind, CHECKED_PER_CLASS) for kind in (labels, ~labels)])

    def validation_loss() -> float:
        return balanced_loss(member(selected[checked]), targets[checked])

    fit_until_no_gain(member, epoch, validation_loss, MAX_CHECKS, PATIENCE)
    with torch.no_grad():
        return np.asarray(member(selected[validation]), dtype=np.float64)
