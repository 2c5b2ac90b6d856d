"""A linear-chain CRF over BIO tags. Tag 0 is O; label n has B at 2n + 1 and I at 2n + 2."""

import numpy as np
import torch
from torch import Tensor, nn

from scoring.evaluation.logistic import Array

UNLABELLED = -1
_FORBIDDEN = -1e4
# So that a step stays in the processor's cache.
_SEQUENCES_AT_ONCE = 128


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
        # Start from each token's own best tag. Another tag could gain at most what the best
        # transition would, on either side. If none can make up its loss so, that is the path.
        scores, choices = emissions.topk(2)
        tags = choices[..., 0] * real
        slack = (moves.max() - moves[nn.functional.pad(tags, (1, -1)), tags]) * real
        close = scores[..., 0] - scores[..., 1] <= slack + nn.functional.pad(slack, (-1, 1))
        doubtful = (close & real).any(1)
        arrays = (part.detach().numpy() for part in (emissions[doubtful], real[doubtful], moves))
        tags[doubtful] = torch.from_numpy(_viterbi(*arrays))
        return tags


def _viterbi(emissions: Array, real: Array, moves: Array) -> Array:
    # Only the scores are kept. Finding every tag's predecessor takes several times as long as
    # finding those on the best path afterwards.
    scores = [moves[0] + emissions[:, 0]]
    for step in range(1, real.shape[1]):
        going, best = np.flatnonzero(real[:, step]), scores[-1].copy()
        for at in range(0, len(going), _SEQUENCES_AT_ONCE):
            rows = going[at : at + _SEQUENCES_AT_ONCE]
            reached = np.add(best[rows].T[:, None], moves[..., None], order="C").max(0).T
            best[rows] = reached + emissions[rows, step]
        scores.append(best)
    path, onward = np.zeros(real.shape, np.int64), np.zeros(1, np.float32)
    for step in reversed(range(len(scores))):
        path[:, step] = (scores[step] + onward).argmax(1)
        onward = moves.T[path[:, step]] * real[:, step, None]
    return np.asarray(path * real)
