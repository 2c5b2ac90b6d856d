"""Sequences of unequal length as padded batches, and a BiLSTM that padding does not affect.

Throughout the networks, a `mask` is true for tokens and false for padding.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Sequences:
    """Each sequence is a stretch of rows of some flat table."""

    starts: Tensor
    lengths: Tensor

    @classmethod
    def end_to_end(cls, lengths: Tensor) -> Self:
        return cls(lengths.cumsum(0) - lengths, lengths)

    def __len__(self) -> int:
        return len(self.starts)

    def padded(self, chosen: Tensor) -> tuple[Tensor, Tensor]:
        """The rows of some sequences, padded on the right with row 0, and their mask.

        >>> rows, mask = Sequences.end_to_end(torch.tensor([3, 2])).padded(torch.tensor([0, 1]))
        >>> rows.tolist(), mask.tolist()
        ([[0, 1, 2], [3, 4, 0]], [[True, True, True], [True, True, False]])
        """
        lengths = self.lengths[chosen]
        steps = torch.arange(int(lengths.max()))
        mask = steps < lengths[:, None]
        rows = self.starts[chosen, None] + steps
        return rows.masked_fill(~mask, 0), mask

    def batches(self, chosen: Tensor, tokens: int) -> Iterator[Tensor]:
        """Sequences of like length, about `tokens` to a batch with the padding."""
        remaining = chosen[self.lengths[chosen].argsort(descending=True, stable=True)]
        while len(remaining):
            longest = int(self.lengths[remaining[0]])
            size = max(1, tokens // longest)
            yield remaining[:size]
            remaining = remaining[size:]


class BiLSTM(nn.Module):
    """Each sequence is reversed within its own length, which is faster than packing."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(inputs, hidden, batch_first=True)
        self.backwards = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(
        self, inputs: Tensor, mask: Tensor, initial: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The outputs, and each direction's last state. `initial` is another one's last states."""
        count, steps = mask.shape
        sequence = torch.arange(count)
        last = mask.sum(1) - 1
        mirrored_step = (last[:, None] - torch.arange(steps)).clamp(min=0)
        mirrored_row = (sequence[:, None] * steps + mirrored_step).flatten()

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirrored_row).view(values.shape)

        forward_states, _ = self.forwards(inputs, _start(initial, direction=0))
        backward_states, _ = self.backwards(reverse(inputs), _start(initial, direction=1))
        outputs = torch.cat([forward_states, reverse(backward_states)], 2)
        last_states = torch.stack([forward_states[sequence, last], backward_states[sequence, last]])
        return outputs, last_states


def _start(initial: Tensor | None, direction: int) -> tuple[Tensor, Tensor] | None:
    """An LSTM's first hidden state, with an empty cell."""
    if initial is None:
        return None
    hidden = initial[direction][None]
    return hidden, torch.zeros_like(hidden)
