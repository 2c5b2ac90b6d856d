"""The paper's network: selected features, scaled to 0-1, through three tanh layers."""

import torch
from torch import Tensor, nn

from scoring.models.claims.config import Design


class Member(nn.Module):
    """One network, with the selection and the scaler that were fitted for it."""

    columns: Tensor
    low: Tensor
    span: Tensor

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.register_buffer("columns", torch.zeros(design.features, dtype=torch.long))
        self.register_buffer("low", torch.zeros(design.features))
        self.register_buffer("span", torch.ones(design.features))
        self.layers = nn.Sequential(
            nn.Linear(design.features, design.hidden),
            nn.Tanh(),
            nn.Linear(design.hidden, design.hidden),
            nn.Tanh(),
            nn.Linear(design.hidden, design.hidden),
            nn.Tanh(),
            nn.Linear(design.hidden, 1),
        )

    def forward(self, selected: Tensor) -> Tensor:
        """The logit, from this member's own columns. They are clipped to the training range."""
        logits: Tensor = self.layers(((selected - self.low) / self.span).clamp(0, 1))
        return logits[:, 0]


class Network(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.members = [Member(design) for _ in range(design.members)]
        self.registered = nn.ModuleList(self.members)

    @torch.no_grad()
    def forward(self, features: Tensor) -> Tensor:
        return torch.stack([m(features[:, m.columns]) for m in self.members]).mean(0)
