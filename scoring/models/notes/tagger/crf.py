"""A linear-chain conditional random field (CRF) over BIO tags.

A path is one tag for each token. Its score is the sum of each tag's emission and of the
transitions between them. Training uses the forward algorithm, and decoding uses Viterbi's.

Here the first token's best tag is I (2), with which no sequence may start, so it gets B (1):

>>> emissions = torch.tensor([[[0.0, 1.0, 2.0], [0.0, 0.0, 2.0]]])
>>> CRF(3).decode(emissions, mask=torch.tensor([[True, True]])).tolist()
[[1, 2]]
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from scoring.evaluation.logistic import Array
from scoring.models.notes.tagger.tags import OUTSIDE, UNLABELLED, illegal_transitions

_FORBIDDEN = -1e4
# An emission counts as at most this far below its token's best, so that no likelihood is zero.
_LOWEST_EMISSION = -40
# So that a step stays in the processor's cache.
_SEQUENCES_AT_ONCE = 128


class CRF(nn.Module):
    """Emissions are [sequence, token, tag]. Tags and masks are [sequence, token]."""

    def __init__(self, tags: int) -> None:
        super().__init__()
        self.learned = nn.Parameter(torch.zeros(tags, tags))
        self.illegal = illegal_transitions(tags)

    @property
    def transitions(self) -> Tensor:
        """[from, to]. A sequence starts as if after an O."""
        return self.learned.masked_fill(self.illegal, _FORBIDDEN)

    def loss(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The negative log-likelihood of each sequence's tags. An UNLABELLED token may have any.

        That is the log of the sum over all paths, less that over the paths that the tags allow.
        """
        any_tag = (tags == UNLABELLED) | ~mask
        allowed = (tags[..., None] == torch.arange(emissions.shape[2])) | any_tag[..., None]
        peaks = emissions.detach().amax(2, keepdim=True)
        likelihoods = (emissions - peaks).clamp(min=_LOWEST_EMISSION).exp()

        # The forward algorithm on both sums at once. Each step is rescaled, against underflow.
        transitions = self.transitions.exp()
        forward = transitions[OUTSIDE]
        scales = []
        for token in torch.stack([likelihoods, likelihoods * allowed]).unbind(2):
            forward = forward * token
            scale = forward.sum(2, keepdim=True)
            scales.append(scale)
            forward = (forward / scale) @ transitions
        log_sums = (torch.cat(scales, 2).log() * mask).sum(2)
        all_paths, allowed_paths = log_sums[0], log_sums[1]
        return all_paths - allowed_paths

    def decode(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """The best path of each sequence.

        Most often it is each token's own best tag. Another tag could gain at most what the best
        transition would, on either side of it. Viterbi's algorithm runs only on the sequences in
        which that could make up for some token's second-best emission.
        """
        transitions = self.transitions
        top_two, choices = emissions.topk(2)
        tags = choices[..., 0].masked_fill(~mask, OUTSIDE)
        lead = top_two[..., 0] - top_two[..., 1]

        previous_tags = pad(tags, (1, -1), value=OUTSIDE)
        gain_before = (transitions.max() - transitions[previous_tags, tags]).masked_fill(~mask, 0)
        gain_after = pad(gain_before, (-1, 1))
        unsure = ((lead <= gain_before + gain_after) & mask).any(1)

        paths = _viterbi(
            emissions[unsure].detach().numpy(), mask[unsure].numpy(), transitions.detach().numpy()
        )
        tags[unsure] = torch.from_numpy(paths)
        return tags


def _viterbi(emissions: Array, mask: Array, transitions: Array) -> Array:
    """No back-pointers are kept: finding only the best path's afterwards is much faster."""
    # For each token, [sequence, tag]: the score of the best path that ends there.
    scores = [transitions[OUTSIDE] + emissions[:, 0]]
    for token in range(1, mask.shape[1]):
        best = scores[-1].copy()
        unfinished = np.flatnonzero(mask[:, token])
        for start in range(0, len(unfinished), _SEQUENCES_AT_ONCE):
            rows = unfinished[start : start + _SEQUENCES_AT_ONCE]
            best[rows] = _best_arrivals(best[rows], transitions) + emissions[rows, token]
        scores.append(best)

    path = np.zeros(mask.shape, np.int64)
    to_next_tag = np.zeros(1, np.float32)
    for token in reversed(range(len(scores))):
        path[:, token] = (scores[token] + to_next_tag).argmax(1)
        to_next_tag = np.where(mask[:, token, None], transitions.T[path[:, token]], 0)
    return np.where(mask, path, OUTSIDE)


def _best_arrivals(scores: Array, transitions: Array) -> Array:
    """[sequence, tag]: the best score with which each tag is reached from the token before."""
    # [from, to, sequence]
    arrivals = np.add(scores.T[:, None], transitions[..., None], order="C")
    return np.asarray(arrivals.max(0).T)
