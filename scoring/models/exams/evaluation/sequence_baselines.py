"""The sequence networks that the paper compares with: RETAIN and ConCare."""

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from scoring.evaluation.logistic import Array
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.optimization import fit_until_no_gain, gradient_step
from scoring.models.common.tensors import tensor_of
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.cohort.selection import Cohort
from scoring.models.exams.evaluation.baselines import standardised
from scoring.models.exams.evaluation.validation import Tested
from scoring.models.exams.histories import Histories

MAX_EXAMS = 8
WIDTH = 16
BATCH = 128
LEARNING_RATE = 3e-3
# For early stopping.
VALIDATION_FOLD = TEST_FOLD + 1
STEPS_PER_CHECK = 20
MAX_CHECKS = 100
PATIENCE = 5


class Retain(nn.Module):
    """Two GRUs run back in time. One weighs the exams, and the other their dimensions."""

    def __init__(self, attributes: int) -> None:
        super().__init__()
        self.embed = nn.Linear(attributes, WIDTH)
        self.over_exams = nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.over_dimensions = nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.alpha = nn.Linear(WIDTH, 1)
        self.beta = nn.Linear(WIDTH, WIDTH)
        self.decide = nn.Linear(WIDTH, 1)

    def forward(self, values: Tensor, years_ago: Tensor, mask: Tensor) -> Tensor:
        """Exams come newest first, and `mask` is false for padding."""
        embedded = self.embed(values)
        alpha = self.alpha(self.over_exams(embedded)[0]).masked_fill(~mask[..., None], -torch.inf)
        beta = self.beta(self.over_dimensions(embedded)[0]).tanh()
        logits: Tensor = self.decide((alpha.softmax(1) * beta * embedded).sum(1))
        return logits[:, 0]


class ConCare(nn.Module):
    """A GRU for each attribute, attention that fades with time, and then attention across
    attributes. It lacks the original's penalty on correlated heads."""

    def __init__(self, attributes: int) -> None:
        super().__init__()
        self.channels = nn.ModuleList(nn.GRU(1, WIDTH, batch_first=True) for _ in range(attributes))
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key = nn.Linear(WIDTH, WIDTH)
        self.fading = nn.Parameter(torch.zeros(attributes, 1))
        self.baseline = nn.Linear(attributes, WIDTH)
        self.across = nn.TransformerEncoderLayer(
            WIDTH, nhead=4, dim_feedforward=2 * WIDTH, dropout=0.1, batch_first=True
        )
        self.decide = nn.Linear(WIDTH, 1)

    def forward(self, values: Tensor, years_ago: Tensor, mask: Tensor) -> Tensor:
        forwards = values.flip(1)
        states = torch.stack(
            [gru(forwards[..., at, None])[0].flip(1) for at, gru in enumerate(self.channels)], 1
        )
        match = (self.query(states[:, :, :1]) * self.key(states)).sum(3).sigmoid()
        faded = match / (softplus(self.fading) * (torch.e + (1 - match) * years_ago[:, None]).log())
        weights = faded.masked_fill(~mask[:, None], -torch.inf).softmax(2)
        features = (weights[..., None] * states).sum(2)
        context = self.across(torch.cat([self.baseline(values[:, :1]), features], 1))
        shares = (context * context[:, :1]).sum(2, keepdim=True).div(WIDTH**0.5).softmax(1)
        logits: Tensor = self.decide((shares * context).sum(1))
        return logits[:, 0]


def sequential(cohort: Cohort) -> Tested:
    values = standardised(cohort).nan_to_num()
    days = tensor_of(cohort.exams["date"].to_physical())
    for disease in cohort.diseases:
        examples = examples_of(cohort.exams, disease)
        histories = Histories(cohort.exams, tensor_of(examples["row"]))
        length = min(MAX_EXAMS, int(histories.earlier_counts.max()) + 1)
        rows = histories.chosen[:, None] - torch.arange(length)
        mask = rows >= histories.first[:, None]
        # Padding reads the first row, and is then zeroed.
        rows = rows.masked_fill(~mask, 0)
        years_ago = (days[rows[:, :1]] - days[rows]) * mask / 365.25
        inputs = (values[rows] * mask[..., None], years_ago, mask)
        for name, kind in (("RETAIN", Retain), ("ConCare", ConCare)):
            yield name, disease, _fit(kind(values.shape[1]), inputs, examples)


def _fit(network: nn.Module, inputs: tuple[Tensor, ...], examples: pl.DataFrame) -> Array:
    labels = tensor_of(examples["label"])
    folds = tensor_of(examples["fold"])
    test = folds == TEST_FOLD
    validation = folds == VALIDATION_FOLD
    chances = tensor_of(examples["weight"]).masked_fill(test | validation, 0)
    optimizer = torch.optim.AdamW(network.parameters(), lr=LEARNING_RATE)

    def logits(rows: Tensor) -> Tensor:
        found: Tensor = network(*(part[rows] for part in inputs))
        return found

    def loss(rows: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(logits(rows), labels[rows].float())

    def epoch() -> None:
        for _ in range(STEPS_PER_CHECK):
            gradient_step(optimizer, loss(torch.multinomial(chances, BATCH, replacement=True)))

    fit_until_no_gain(network, epoch, lambda: float(loss(validation)), MAX_CHECKS, PATIENCE)
    return np.asarray(logits(test).detach().sigmoid(), dtype=np.float64)
