"""The encoder of single exams, and the Q-network that reads a patient's state."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from scoring.models.common.folds import TRAINING_FOLDS
from scoring.models.exams.bins import BINS
from scoring.models.exams.config import Hyperparameters
from scoring.models.exams.histories import FINDINGS, Histories

_ATTENTION_HEADS = 2
_EXAMS_AT_ONCE = 512


class Encoder(nn.Module):
    """A transformer over an exam's attributes. They have no order, so there are no positions."""

    def __init__(self, attributes: int, config: Hyperparameters) -> None:
        super().__init__()
        width = config.embedding
        self.one_hot = config.one_hot
        own = torch.randn(attributes, BINS, width)
        shared = torch.randn(attributes, 1, width)
        # A vector for each bin. Ours start nearly alike, which makes the embedding nearly linear.
        self.slopes = nn.Parameter(0.5 * own if self.one_hot else 0.3 * shared + 0.05 * own)
        self.known = nn.Parameter(torch.randn(attributes, width) * 0.5)
        self.missing = nn.Parameter(torch.zeros(attributes, width))
        self.summary = nn.Parameter(torch.zeros(1, 1, width))
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    width,
                    _ATTENTION_HEADS,
                    dim_feedforward=2 * width,
                    dropout=0,
                    batch_first=True,
                    norm_first=True,
                )
                for _ in range(config.layers)
            )
        )

    @torch.no_grad()
    def start_from(
        self, other: "Encoder", its_attributes: list[str], attributes: list[str]
    ) -> None:
        """Take another's layers, and its embeddings of the attributes that both have."""
        self.layers.load_state_dict(other.layers.state_dict())
        self.summary.copy_(other.summary)
        for row, name in enumerate(attributes):
            if name in its_attributes:
                its_row = its_attributes.index(name)
                self.slopes[row] = other.slopes[its_row]
                self.known[row] = other.known[its_row]
                self.missing[row] = other.missing[its_row]

    def forward(self, positions: Tensor) -> Tensor:
        """[exams, attributes] to [exams, 1 + attributes, width], the summary token first."""
        places = positions.nan_to_num()
        if self.one_hot:
            filled = nn.functional.one_hot(places.long().clamp(max=BINS - 1), BINS).float()
        else:
            # Piecewise linear: bins below the value are full, and its own is partly so.
            filled = (places[..., None] - torch.arange(BINS)).clamp(0, 1) - 0.5
        values = torch.einsum("eab,abw->eaw", filled, self.slopes)
        tokens = self.known + torch.where(positions.isnan()[..., None], self.missing, values)
        summary = self.summary.expand(len(tokens), 1, -1)
        encoded: Tensor = self.layers(torch.cat([summary, tokens], 1))
        return encoded


class QNetwork(nn.Module):
    """The values of answering "no illness" and "illness"."""

    def __init__(self, state: int, config: Hyperparameters) -> None:
        super().__init__()
        self.both_actions = config.both_actions
        self.layers = nn.Sequential(
            nn.BatchNorm1d(state, affine=False),
            nn.Dropout(config.dropout),
            nn.Linear(state, config.hidden),
            nn.ReLU(),
            nn.Linear(config.hidden, 2),
        )

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The two action values, and the logit of illness."""
        outputs = self.layers(states)
        if not self.both_actions:
            return outputs, outputs[:, 1] - outputs[:, 0]
        # A right answer earns 1 and a wrong one -1, so the advantage of "illness" is 2p - 1.
        # That is tanh(logit / 2), which gives the network a true logit.
        value, logit = outputs.unbind(1)
        advantage = torch.tanh(logit / 2)
        return torch.stack([value - advantage, value + advantage], 1), logit


class Network(nn.Module):
    """One encoder, and for each disease a Q-network per training fold."""

    def __init__(
        self, attributes: int, diseases: Iterable[str], config: Hyperparameters, entries: int = 0
    ) -> None:
        super().__init__()
        self.encoder = Encoder(attributes, config)
        self.findings = len(FINDINGS) + entries if config.findings else 0
        self.state_size = 2 * (attributes + 1) * config.embedding + self.findings
        self.agents = nn.ModuleDict()
        for disease in diseases:
            self.agents[disease] = nn.ModuleList(
                QNetwork(self.state_size, config) for _ in TRAINING_FOLDS
            )

    @torch.no_grad()
    def states(self, positions: Tensor, histories: Histories) -> Tensor:
        """Each chosen exam beside the mean of the earlier ones, or itself if it is the first."""
        parts = torch.split(positions, _EXAMS_AT_ONCE)
        encoded = torch.cat([self.encoder(part).flatten(1) for part in parts])
        current = encoded[histories.chosen]
        count = histories.earlier_counts[:, None]
        earlier = torch.where(count > 0, histories.earlier_sums(encoded) / count, current)
        return torch.cat([current, earlier, histories.findings()[:, : self.findings]], 1)

    def members(self, disease: str) -> list[nn.Module]:
        return list(self.agents[disease].children())

    @torch.no_grad()
    def logits(self, disease: str, states: Tensor) -> Tensor:
        return torch.stack([member(states)[1] for member in self.members(disease)]).mean(0)
