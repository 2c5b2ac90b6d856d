"""Pre-training on single exams: restore masked attributes, and tell the present diagnoses."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from scoring.models.common.optimization import gradient_step
from scoring.models.exams.features import BINS
from scoring.models.exams.network.layers import Encoder

EPOCHS, MAX_STEPS, BATCH = 20, 800, 128
CHOSEN_SHARE = 0.2


def corrupt(positions: Tensor) -> tuple[Tensor, Tensor]:
    """Choose some known values: 80% are masked, 10% kept, 10% taken from another exam."""
    chosen = (torch.rand(positions.shape) < CHOSEN_SHARE) & ~positions.isnan()
    fate = torch.rand(positions.shape)
    swapped = torch.where(
        chosen & (fate >= 0.9), positions[torch.randperm(len(positions))], positions
    )
    return swapped.masked_fill(chosen & (fate < 0.8), torch.nan), chosen


def total_loss(losses: Tensor, log_variances: Tensor) -> Tensor:
    """Each task is weighted by its learned certainty, so that neither drowns the other."""
    return (losses * torch.exp(-log_variances) + log_variances).sum()


def pretrain(encoder: Encoder, positions: Tensor, diagnoses: Tensor) -> None:
    """`diagnoses` has a column per disease: 1, 0, or NaN where it is unknown."""
    width = encoder.summary.shape[-1]
    restore, diagnose = nn.Linear(width, BINS), nn.Linear(width, diagnoses.shape[1])
    log_variances = nn.Parameter(torch.zeros(2))
    parts = nn.ModuleList([encoder, restore, diagnose]).train()
    optimizer = torch.optim.AdamW([*parts.parameters(), log_variances], lr=3e-3)
    for _ in range(min(MAX_STEPS, EPOCHS * len(positions) // BATCH)):
        rows = torch.randint(len(positions), (BATCH,))
        corrupted, chosen = corrupt(positions[rows])
        encoded = encoder(corrupted)
        bins = positions[rows][chosen].long().clamp(max=BINS - 1)
        known = ~diagnoses[rows].isnan()
        losses = torch.stack(
            [
                cross_entropy(restore(encoded[:, 1:][chosen]), bins, reduction="sum"),
                binary_cross_entropy_with_logits(
                    diagnose(encoded[:, 0])[known], diagnoses[rows][known], reduction="sum"
                ),
            ]
        ) / torch.stack([chosen.sum(), known.sum()]).clamp(min=1)
        gradient_step(optimizer, total_loss(losses, log_variances))
    encoder.eval()
