"""The paper's network: selected features, scaled to 0-1, through three tanh layers."""

from collections.abc import Iterable

import numpy as np
import torch
from safetensors.torch import load
from scipy.sparse import csr_array
from torch import Tensor, nn

from scoring.evaluation.logistic import Array
from scoring.models.claims.config import Hyperparameters

# Bounds the memory that the dense copy of the inputs takes.
_ROWS_AT_ONCE = 2048


class Member(nn.Module):
    """One network of the ensemble, with the selection and the scaling that were fitted for it."""

    # Which columns of the inputs it reads.
    columns: Tensor
    # Each of those columns ran from `low` to `low + span` in training.
    low: Tensor
    span: Tensor

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.register_buffer("columns", torch.zeros(features, dtype=torch.long))
        self.register_buffer("low", torch.zeros(features))
        self.register_buffer("span", torch.ones(features))
        self.layers = nn.Sequential(
            nn.Linear(features, hidden),
            nn.Tanh(),
            nn.Linear(hidden, hidden),
            nn.Tanh(),
            nn.Linear(hidden, hidden),
            nn.Tanh(),
            nn.Linear(hidden, 1),
        )

    def fit_scaling(self, selected: Tensor) -> None:
        """Min-max scaling. A column that never varied is scaled to 0, whatever it holds later."""
        low, high = selected.aminmax(dim=0)
        self.low = low
        self.span = torch.where(high > low, high - low, torch.inf)

    def forward(self, selected: Tensor) -> Tensor:
        """The logit, from this member's own columns. They are clipped to the training range."""
        scaled = ((selected - self.low) / self.span).clamp(0, 1)
        logits: Tensor = self.layers(scaled)
        return logits[:, 0]


class Network(nn.Module):
    """The ensemble, whose logit is the mean of its members' logits."""

    def __init__(self, sizes: Hyperparameters) -> None:
        super().__init__()
        self.members = [Member(sizes.features, sizes.hidden) for _ in range(sizes.members)]
        # Stored weights are named after this attribute.
        self.registered = nn.ModuleList(self.members)

    @torch.no_grad()
    def forward(self, inputs: Tensor) -> Tensor:
        logits = [member(inputs[:, member.columns]) for member in self.members]
        return torch.stack(logits).mean(0)

    def logits(self, inputs: csr_array) -> Array:
        logits = np.empty(inputs.shape[0])
        for start in range(0, len(logits), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            logits[rows] = self(torch.from_numpy(inputs[rows].toarray())).numpy()
        return logits

    def used_columns(self) -> list[int]:
        """Those that any member reads, in order."""
        return sorted({int(column) for member in self.members for column in member.columns})

    def drop_unused_columns(self, keep: Iterable[int]) -> list[int]:
        """Give the used columns and these. From now on, the inputs are those alone."""
        kept = sorted({*self.used_columns(), *keep})
        for member in self.members:
            member.columns = torch.searchsorted(torch.tensor(kept), member.columns)
        return kept


def load_networks(sizes: Iterable[Hyperparameters], weights: bytes) -> list[Network]:
    """A version has one for each outcome that it has learned."""
    networks = [Network(one).eval() for one in sizes]
    nn.ModuleList(networks).load_state_dict(load(weights))
    return networks
