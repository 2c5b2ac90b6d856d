"""The encoder of single exams, and the Q-network that reads a patient's state."""

from collections.abc import Iterable

import polars as pl
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from scoring.models.exams.features import BINS
from scoring.models.tensors import stretches, tensor_of
from scoring.models.training import TRAINING_FOLDS


class Sizes(BaseModel, frozen=True):
    embedding: int = 16
    layers: int = 2
    hidden: int = 64


class Encoder(nn.Module):
    """A transformer over an exam's attributes. They have no order, so there are no positions."""

    def __init__(self, attributes: int, sizes: Sizes) -> None:
        super().__init__()
        width = sizes.embedding
        # Piecewise linear in the value, in place of the paper's one-hot bins, which lose order.
        self.slopes = nn.Parameter(
            0.3 * torch.randn(attributes, 1, width) + 0.05 * torch.randn(attributes, BINS, width)
        )
        self.known = nn.Parameter(torch.randn(attributes, width) * 0.5)
        self.missing = nn.Parameter(torch.zeros(attributes, width))
        self.summary = nn.Parameter(torch.zeros(1, 1, width))
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    width, 2, 2 * width, 0, batch_first=True, norm_first=True
                )
                for _ in range(sizes.layers)
            )
        )

    def forward(self, positions: Tensor) -> Tensor:
        """[exams, attributes] to [exams, 1 + attributes, width], the summary token first."""
        filled = (positions.nan_to_num()[..., None] - torch.arange(BINS)).clamp(0, 1) - 0.5
        values = torch.einsum("eab,abw->eaw", filled, self.slopes)
        tokens = self.known + torch.where(positions.isnan()[..., None], self.missing, values)
        encoded: Tensor = self.layers(
            torch.cat([self.summary.expand(len(tokens), 1, -1), tokens], 1)
        )
        return encoded


class QNetwork(nn.Module):
    """The values of answering "no illness" and "illness", as a common value and an advantage.

    A right answer earns 1 and a wrong one -1, so the advantage of "illness" is 2p - 1. That is
    tanh(logit / 2), which gives the network a logit that can be calibrated.
    """

    def __init__(self, attributes: int, sizes: Sizes) -> None:
        super().__init__()
        state = 2 * (attributes + 1) * sizes.embedding
        self.layers = nn.Sequential(
            nn.BatchNorm1d(state, affine=False),
            nn.Dropout(0.3),
            nn.Linear(state, sizes.hidden),
            nn.ReLU(),
            nn.Linear(sizes.hidden, 2),
        )

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The two action values, and the logit of illness."""
        value, logit = self.layers(states).unbind(1)
        advantage = torch.tanh(logit / 2)
        return torch.stack([value - advantage, value + advantage], 1), logit


class Network(nn.Module):
    """One encoder, and for each disease a Q-network per training fold."""

    def __init__(self, attributes: int, diseases: Iterable[str], sizes: Sizes) -> None:
        super().__init__()
        self.encoder = Encoder(attributes, sizes)
        self.agents = nn.ModuleDict(
            {
                d: nn.ModuleList(QNetwork(attributes, sizes) for _ in TRAINING_FOLDS)
                for d in diseases
            }
        )

    @torch.no_grad()
    def states(self, positions: Tensor, patients: pl.Series, chosen: Tensor) -> Tensor:
        """Each chosen exam beside the mean of the patient's earlier ones, or itself if it is
        the first. Exams are in order of patient and date."""
        encoded = torch.cat([self.encoder(part).flatten(1) for part in torch.split(positions, 512)])
        is_first = tensor_of(patients.is_first_distinct())
        first = (torch.arange(len(encoded)) * is_first).cummax(0).values[chosen]
        rows, offsets = stretches(first, (chosen - first).clamp(min=1))
        return torch.cat([encoded[chosen], nn.functional.embedding_bag(rows, encoded, offsets)], 1)

    def members(self, disease: str) -> list[nn.Module]:
        return list(self.agents[disease].children())

    @torch.no_grad()
    def logits(self, disease: str, states: Tensor) -> Tensor:
        return torch.stack([member(states)[1] for member in self.members(disease)]).mean(0)
