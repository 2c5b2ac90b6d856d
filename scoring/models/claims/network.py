"""The paper's network: selected features, scaled to 0-1, through three tanh layers."""

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from scoring.models.training import TRAINING_FOLDS


class Sizes(BaseModel, frozen=True):
    features: int = 300
    hidden: int = 300


class Member(nn.Module):
    """One network, with the selection and the scaler that were fitted for it."""

    columns: Tensor
    low: Tensor
    span: Tensor

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.register_buffer("columns", torch.zeros(sizes.features, dtype=torch.long))
        self.register_buffer("low", torch.zeros(sizes.features))
        self.register_buffer("span", torch.ones(sizes.features))
        self.layers = nn.Sequential(
            nn.Linear(sizes.features, sizes.hidden),
            nn.Tanh(),
            nn.Linear(sizes.hidden, sizes.hidden),
            nn.Tanh(),
            nn.Linear(sizes.hidden, sizes.hidden),
            nn.Tanh(),
            nn.Linear(sizes.hidden, 1),
        )

    def forward(self, selected: Tensor) -> Tensor:
        """The logit, from this member's own columns. They are clipped to the training range."""
        logits: Tensor = self.layers(((selected - self.low) / self.span).clamp(0, 1))
        return logits[:, 0]


class Network(nn.Module):
    """A member per training fold."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.members = [Member(sizes) for _ in TRAINING_FOLDS]
        self.registered = nn.ModuleList(self.members)

    @torch.no_grad()
    def forward(self, features: Tensor) -> Tensor:
        return torch.stack([m(features[:, m.columns]) for m in self.members]).mean(0)
