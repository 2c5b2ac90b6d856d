"""Fitting one network: Pearson selection, min-max scaling, undersampling and SGD."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from scoring.evaluation.logistic import Array
from scoring.models.claims.network import Member
from scoring.models.training import balanced_loss, descend, fit_until_no_gain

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
    member: Member,
    matrix: csr_array,
    labels: Array,
    weights: Array,
    training: Array,
    validation: Array,
) -> Array:
    """Fit on the `training` rows, stop on the `validation` rows, and give those rows' logits."""
    strength = np.abs(correlations(matrix[training], labels[training], weights[training]))
    columns = np.argsort(-strength, kind="stable")[: len(member.columns)]
    selected = torch.from_numpy(matrix[:, columns].toarray())
    low, high = selected[training].aminmax(dim=0)
    member.columns, member.low = torch.from_numpy(columns), low
    member.span = torch.where(high > low, high - low, torch.inf)
    targets, chances = torch.tensor(labels), torch.tensor(weights)

    def draw(among: Array, count: int) -> Tensor:
        rows = torch.from_numpy(np.flatnonzero(among))
        return rows[torch.multinomial(chances[rows], count, replacement=True)]

    optimizer = torch.optim.SGD(member.parameters(), lr=0.02, momentum=0.9, weight_decay=1e-3)

    def epoch() -> None:
        # A new undersample for every step, so that in time all of the stroke-free are seen.
        count = STEPS_PER_CHECK * SAMPLES_PER_CLASS
        drawn = torch.stack([draw(training & labels, count), draw(training & ~labels, count)], 1)
        for rows in drawn.view(STEPS_PER_CHECK, -1):
            logits = member(selected[rows])
            descend(optimizer, binary_cross_entropy_with_logits(logits, targets[rows].float()))

    checked = torch.cat(
        [draw(validation & wanted, CHECKED_PER_CLASS) for wanted in (labels, ~labels)]
    )

    def validation_loss() -> float:
        return balanced_loss(member(selected[checked]), targets[checked])

    fit_until_no_gain(member, epoch, validation_loss, MAX_CHECKS, PATIENCE)
    return np.asarray(member(selected[validation]).detach())
