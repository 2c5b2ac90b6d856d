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
from scoring.models.exams.evaluation.baselines import standardised
from scoring.models.exams.evaluation.validation import Tested
from scoring.models.exams.features import Histories
from scoring.models.exams.fitting import Cohort

MAX_EXAMS, WIDTH = 8, 16
STEPS_PER_CHECK, MAX_CHECKS, PATIENCE, BATCH = 20, 100, 5, 128


class Retain(nn.Module):
    """Two GRUs run back in time. One weighs the exams, and the other their dimensions."""

    def __init__(self, attributes: int) -> None:
        super().__init__()
        self.embed = nn.Linear(attributes, WIDTH)
        self.over_exams, self.over_dimensions = (
            nn.GRU(WIDTH, WIDTH, batch_first=True) for _ in "ab"
        )
        self.alpha, self.beta = nn.Linear(WIDTH, 1), nn.Linear(WIDTH, WIDTH)
        self.decide = nn.Linear(WIDTH, 1)

    def forward(self, values: Tensor, years_ago: Tensor, real: Tensor) -> Tensor:
        """Exams come newest first."""
        embedded = self.embed(values)
        alpha = self.alpha(self.over_exams(embedded)[0]).masked_fill(~real[..., None], -torch.inf)
        beta = self.beta(self.over_dimensions(embedded)[0]).tanh()
        logits: Tensor = self.decide((alpha.softmax(1) * beta * embedded).sum(1))
        return logits[:, 0]


class ConCare(nn.Module):
    """A GRU for each attribute, attention that fades with time, and then attention across
    attributes. It lacks the original's penalty on correlated heads."""

    def __init__(self, attributes: int) -> None:
        super().__init__()
        self.channels = nn.ModuleList(nn.GRU(1, WIDTH, batch_first=True) for _ in range(attributes))
        self.query, self.key = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.fading = nn.Parameter(torch.zeros(attributes, 1))
        self.baseline = nn.Linear(attributes, WIDTH)
        self.across = nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, 0.1, batch_first=True)
        self.decide = nn.Linear(WIDTH, 1)

    def forward(self, values: Tensor, years_ago: Tensor, real: Tensor) -> Tensor:
        forwards = values.flip(1)
        states = torch.stack(
            [gru(forwards[..., at, None])[0].flip(1) for at, gru in enumerate(self.channels)], 1
        )
        match = (self.query(states[:, :, :1]) * self.key(states)).sum(3).sigmoid()
        faded = match / (softplus(self.fading) * (torch.e + (1 - match) * years_ago[:, None]).log())
        weights = faded.masked_fill(~real[:, None], -torch.inf).softmax(2)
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
        length = min(MAX_EXAMS, int((histories.chosen - histories.first).max()) + 1)
        rows = histories.chosen[:, None] - torch.arange(length)
        real = rows >= histories.first[:, None]
        years_ago = (days[rows[:, :1]] - days[rows * real]) * real / 365.25
        inputs = values[rows * real] * real[..., None], years_ago, real
        for name, kind in (("RETAIN", Retain), ("ConCare", ConCare)):
            yield name, disease, _fit(kind(values.shape[1]), inputs, examples)


def _fit(network: nn.Module, inputs: tuple[Tensor, ...], examples: pl.DataFrame) -> Array:
    labels, weights, folds = (tensor_of(examples[name]) for name in ("label", "weight", "fold"))
    test, validation = folds == TEST_FOLD, folds == TEST_FOLD + 1
    chances = weights * ~(test | validation)
    optimizer = torch.optim.AdamW(network.parameters(), lr=3e-3)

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
