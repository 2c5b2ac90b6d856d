"""Runs of tokens as dense batches, and a BiLSTM to which padding makes no difference."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Runs:
    """Sequences, each a stretch of rows of some flat table."""

    starts: Tensor
    lengths: Tensor

    @classmethod
    def of_lengths(cls, lengths: Tensor) -> Self:
        return cls(lengths.cumsum(0) - lengths, lengths)

    def padded(self, chosen: Tensor) -> tuple[Tensor, Tensor]:
        """The rows of some sequences, padded on the right with row 0, and where they are real."""
        lengths = self.lengths[chosen]
        steps = torch.arange(int(lengths.max()))
        real = steps < lengths[:, None]
        return (self.starts[chosen, None] + steps) * real, real

    def batches(self, chosen: Tensor, tokens: int) -> Iterator[Tensor]:
        """Sequences of like length, about `tokens` to a batch with the padding."""
        ordered = chosen[self.lengths[chosen].argsort(descending=True, stable=True)]
        while len(ordered):
            size = max(1, tokens // int(self.lengths[ordered[0]]))
            yield ordered[:size]
            ordered = ordered[size:]


class BiLSTM(nn.Module):
    """Each sequence is reversed within its own length, which is faster than packing."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(inputs, hidden, batch_first=True)
        self.backwards = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(
        self, inputs: Tensor, real: Tensor, initial: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The outputs, and each direction's last state. `initial` is another one's last states."""
        last, each = real.sum(1) - 1, torch.arange(len(real))
        mirror = (last[:, None] - torch.arange(real.shape[1])).clamp(min=0)
        flat = (mirror + each[:, None] * real.shape[1]).flatten()

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, flat).view(values.shape)

        states = [None, None] if initial is None else [(h[None], h[None] * 0) for h in initial]
        ahead, _ = self.forwards(inputs, states[0])
        back, _ = self.backwards(reverse(inputs), states[1])
        return torch.cat([ahead, reverse(back)], 2), torch.stack(
            [ahead[each, last], back[each, last]]
        )
