"""A linear-chain CRF over BIO tags. Tag 0 is O; entry e has B at 2e + 1 and I at 2e + 2."""

import torch
from torch import Tensor, nn

_FORBIDDEN = -1e4


class CRF(nn.Module):
    def __init__(self, tags: int) -> None:
        super().__init__()
        self.learned = nn.Parameter(torch.zeros(tags, tags))
        before, after = torch.arange(tags)[:, None], torch.arange(tags)
        inside = (after > 0) & (after % 2 == 0)
        self.illegal = inside & (before != after) & (before != after - 1)

    @property
    def transitions(self) -> Tensor:
        """[from, to]. A sequence starts as if after an O."""
        return self.learned.masked_fill(self.illegal, _FORBIDDEN)

    def loss(self, emissions: Tensor, tags: Tensor, real: Tensor) -> Tensor:
        """The negative log-likelihood of each sequence's tags."""
        moves = self.transitions
        before = nn.functional.pad(tags, (1, -1))
        gold = emissions.gather(2, tags[..., None])[..., 0] + moves[before, tags]
        # The forward algorithm on probabilities, rescaled at each step: one product per token.
        peaks = emissions.detach().amax(2, keepdim=True)
        paths, totals = moves.exp()[0], []
        for likelihoods in (emissions - peaks).clamp(min=-60).exp().unbind(1):
            paths = paths * likelihoods
            totals.append(paths.sum(1))
            paths = (paths / totals[-1][:, None]) @ moves.exp()
        return ((torch.stack(totals, 1).log() + peaks[..., 0] - gold) * real).sum(1)

    def decode(self, emissions: Tensor, real: Tensor) -> Tensor:
        """The best tags of each sequence."""
        moves = self.transitions
        # Leaving O at one token changes two transitions. Where O leads by more than those
        # could gain, at every token, the best path is all O. That is most sentences.
        lead = emissions[..., 0] - emissions[..., 1:].amax(2)
        doubtful = ((lead <= 2 * (moves.max() - moves[0, 0])) & real).any(1)
        tags = torch.zeros_like(real, dtype=torch.long)
        tags[doubtful] = _viterbi(emissions[doubtful], real[doubtful], moves)
        return tags


def _viterbi(emissions: Tensor, real: Tensor, moves: Tensor) -> Tensor:
    best, came_from = moves[0] + emissions[:, 0], []
    for step in range(1, real.shape[1]):
        reached, before = (best[:, None, :] + moves.T).max(2)
        going = real[:, step, None]
        best = torch.where(going, reached + emissions[:, step], best)
        came_from.append(torch.where(going, before, torch.arange(len(moves))))
    path = [best.argmax(1, keepdim=True)]
    for before in reversed(came_from):
        path.append(before.gather(1, path[-1]))
    return torch.cat(path[::-1], 1) * real
