"""Training one network: stochastic gradient descent on balanced batches, with early stopping.

Strokes are rare, so the stroke-free are undersampled: each batch has as many of them as of strokes.
Calibration later brings the logits back to the true rate.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from scoring.evaluation.logistic import Array
from scoring.models.claims.config import Hyperparameters
from scoring.models.claims.network.layers import Member
from scoring.models.common.optimization import balanced_loss, fit_until_no_gain, gradient_step

LEARNING_RATE = 0.02
MOMENTUM = 0.9
BATCH_PER_CLASS = 64
# The loss is checked on validation examples after every so many steps.
STEPS_PER_CHECK = 40
CHECKED_PER_CLASS = 2000
MAX_CHECKS = 100
# Training stops after so many checks with no gain. Beside a regression there is less to learn.
PATIENCE = 8
PATIENCE_BESIDE_A_REGRESSION = 3


class _Sampler:
    """Draws from some of the rows, each with a chance in proportion to its weight."""

    def __init__(self, among: Array, weights: Array) -> None:
        self.rows = torch.from_numpy(np.flatnonzero(among))
        self.chances = torch.tensor(weights[among])

    def draw(self, count: int, replacement: bool = True) -> Tensor:
        return self.rows[torch.multinomial(self.chances, count, replacement)]

    def keep(self, count: int) -> None:
        """Draw so many now, and from then on among those alone, with equal chances."""
        kept = self.draw(min(count, len(self.rows)), replacement=False)
        self.rows = kept.sort().values
        self.chances = torch.ones(len(kept), dtype=self.chances.dtype)


def train_member(
    member: Member,
    selected: Tensor,
    offset: Array,
    labels: Array,
    weights: Array,
    is_validation: Array,
    hyperparameters: Hyperparameters,
) -> None:
    """`selected` has the member's own columns. The validation rows decide when to stop.

    It learns what is left over from the `offset`, which is the log odds that are known already.
    """
    known = torch.tensor(offset, dtype=torch.float32)
    targets = torch.tensor(labels)
    strokes = _Sampler(~is_validation & labels, weights)
    stroke_free = _Sampler(~is_validation & ~labels, weights)
    if not hyperparameters.resampled:
        stroke_free.keep(len(strokes.rows))
    checked_strokes = _Sampler(is_validation & labels, weights).draw(CHECKED_PER_CLASS)
    checked_stroke_free = _Sampler(is_validation & ~labels, weights).draw(CHECKED_PER_CLASS)
    checked = torch.cat([checked_strokes, checked_stroke_free])
    optimizer = torch.optim.SGD(
        member.parameters(),
        lr=LEARNING_RATE,
        momentum=MOMENTUM,
        weight_decay=hyperparameters.weight_decay,
        fused=True,
    )

    def steps_to_next_check() -> None:
        for batch in _balanced_batches(strokes, stroke_free):
            logits = member(selected[batch]) + known[batch]
            loss = binary_cross_entropy_with_logits(logits, targets[batch].float())
            gradient_step(optimizer, loss)

    def validation_loss() -> float:
        return balanced_loss(member(selected[checked]) + known[checked], targets[checked])

    patience = PATIENCE_BESIDE_A_REGRESSION if offset.any() else PATIENCE
    fit_until_no_gain(member, steps_to_next_check, validation_loss, MAX_CHECKS, patience)


def _balanced_batches(strokes: _Sampler, stroke_free: _Sampler) -> Tensor:
    """A row for each step, in which the two classes take turns."""
    count = STEPS_PER_CHECK * BATCH_PER_CLASS
    pairs = torch.stack([strokes.draw(count), stroke_free.draw(count)], dim=1)
    return pairs.view(STEPS_PER_CHECK, 2 * BATCH_PER_CLASS)
