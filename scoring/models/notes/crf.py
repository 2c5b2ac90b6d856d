"""A linear-chain CRF over BIO tags. Tag 0 is O; label n has B at 2n + 1 and I at 2n + 2."""

import torch
from torch import Tensor, nn

UNLABELLED = -1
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
        """The negative log-likelihood of each sequence's tags. An UNLABELLED token may have any."""
        each = torch.arange(emissions.shape[2])
        allowed = (tags[..., None] == each) | ((tags == UNLABELLED) | ~real)[..., None]
        peaks = emissions.detach().amax(2, keepdim=True)
        likelihoods = (emissions - peaks).clamp(min=-40).exp()
        # The forward algorithm over all paths and over the allowed ones, rescaled at each step.
        moves = self.transitions.exp()
        paths, totals = moves[0], []
        for step in torch.stack([likelihoods, likelihoods * allowed]).unbind(2):
            paths = paths * step
            totals.append(paths.sum(2, keepdim=True))
            paths = (paths / totals[-1]) @ moves
        sums = (torch.cat(totals, 2).log() * real).sum(2)
        return sums[0] - sums[1]

    def decode(self, emissions: Tensor, real: Tensor) -> Tensor:
        """The best tags of each sequence."""
        moves = self.transitions
        # A token's tag touches two transitions. Where each token's own best tag leads by more
        # than those could gain, and these tags make a legal path, it is the best one.
        scores, choices = emissions.topk(2)
        tags = choices[..., 0] * real
        legal = moves[~self.illegal]
        close = scores[..., 0] - scores[..., 1] <= 2 * (legal.max() - legal.min())
        broken = self.illegal[nn.functional.pad(tags, (1, -1)), tags]
        doubtful = ((close | broken) & real).any(1)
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
