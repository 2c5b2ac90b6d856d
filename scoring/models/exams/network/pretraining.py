"""Pre-training on single exams: restore masked attributes, and tell the present diagnoses."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from scoring.models.common.optimization import gradient_step
from scoring.models.exams.bins import BINS
from scoring.models.exams.network.layers import Encoder

EPOCHS = 20
BATCH = 128
LEARNING_RATE = 3e-3
# As in BERT, some values are chosen to be restored. Most of those are masked, some are swapped for
# another exam's, and the rest are left as they are.
MASKED_SHARE = 0.8
SWAPPED_SHARE = 0.1


def corrupt(positions: Tensor, chosen_share: float) -> tuple[Tensor, Tensor]:
    """The corrupted positions, and which of them are to be restored."""
    chosen = (torch.rand(positions.shape) < chosen_share) & ~positions.isnan()
    draw = torch.rand(positions.shape)
    masked = chosen & (draw < MASKED_SHARE)
    swapped = chosen & (draw >= 1 - SWAPPED_SHARE)
    other_exams = positions[torch.randperm(len(positions))]
    return torch.where(swapped, other_exams, positions).masked_fill(masked, torch.nan), chosen


def total_loss(losses: Tensor, log_variances: Tensor) -> Tensor:
    """Each task is weighted by its learned certainty, so that neither drowns the other."""
    return (losses * torch.exp(-log_variances) + log_variances).sum()


def pretrain(
    encoder: Encoder, positions: Tensor, diagnoses: Tensor, chosen_share: float, most_steps: int
) -> None:
    """`diagnoses` has a column per disease: 1, 0, or NaN where it is unknown."""
    width = encoder.summary.shape[-1]
    restore = nn.Linear(width, BINS)
    diagnose = nn.Linear(width, diagnoses.shape[1])
    log_variances = nn.Parameter(torch.zeros(2))
    parts = nn.ModuleList([encoder, restore, diagnose]).train()
    optimizer = torch.optim.AdamW([*parts.parameters(), log_variances], lr=LEARNING_RATE)
    for _ in range(min(most_steps, EPOCHS * len(positions) // BATCH)):
        rows = torch.randint(len(positions), (BATCH,))
        corrupted, chosen = corrupt(positions[rows], chosen_share)
        encoded = encoder(corrupted)
        bins = positions[rows][chosen].long().clamp(max=BINS - 1)
        known = ~diagnoses[rows].isnan()
        restoring = cross_entropy(restore(encoded[:, 1:][chosen]), bins, reduction="sum")
        diagnosing = binary_cross_entropy_with_logits(
            diagnose(encoded[:, 0])[known], diagnoses[rows][known], reduction="sum"
        )
        # A batch may have nothing for one of the tasks, and a plain mean would then be NaN.
        counts = torch.stack([chosen.sum(), known.sum()]).clamp(min=1)
        losses = torch.stack([restoring, diagnosing]) / counts
        gradient_step(optimizer, total_loss(losses, log_variances))
    encoder.eval()
