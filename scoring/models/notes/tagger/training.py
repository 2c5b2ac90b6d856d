"""Training the tagger: a fixed number of AdamW steps, on a one-cycle schedule."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from scoring.models.common.optimization import gradient_step
from scoring.models.notes.sequences import Sequences
from scoring.models.notes.tagger.network import SpanFinder, TaggerInput

STEPS = 700
TOKENS_PER_BATCH = 640
WARM_UP_SHARE = 0.1
# Wider layers need smaller steps, so the peak rate is this over their width, up to a limit.
RATE_TIMES_WIDTH = 1.5
MAX_RATE = 0.02
# With larger steps the embeddings would forget their pre-training.
EMBEDDING_RATE = 0.004


@dataclass(frozen=True)
class TrainingSet:
    inputs: TaggerInput
    # The right tag of each token.
    tags: Tensor
    windows: Sequences


def train_tagger(
    tagger: SpanFinder, examples: TrainingSet, random: np.random.Generator, steps: int | None = None
) -> None:
    steps = steps or STEPS
    table = tagger.embedding.table
    layers = [parameter for parameter in tagger.parameters() if parameter is not table]
    optimizer = torch.optim.AdamW([{"params": layers}, {"params": [table]}], fused=True)
    rate = min(MAX_RATE, RATE_TIMES_WIDTH / tagger.emit.in_features)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, [rate, EMBEDDING_RATE], total_steps=steps, pct_start=WARM_UP_SHARE
    )
    windows = examples.windows
    batches = list(windows.batches(torch.randperm(len(windows)), TOKENS_PER_BATCH))
    for number in np.resize(random.permutation(len(batches)), steps):
        rows, mask = windows.padded(batches[number])
        emissions = tagger(examples.inputs, rows, mask)
        losses = tagger.crf.loss(emissions, examples.tags[rows], mask)
        gradient_step(optimizer, losses.sum() / TOKENS_PER_BATCH)
        schedule.step()
    tagger.eval()
