"""The CRF, against its definition."""

import itertools

import pytest
import torch

from scoring.models.notes.tagger.crf import CRF
from scoring.models.notes.tagger.tags import UNLABELLED


@pytest.mark.parametrize("seed", range(6))
def test_the_crf_agrees_with_trying_every_path(seed):
    torch.manual_seed(seed)
    crf = CRF(5)
    lengths = [4, 2]
    crf.learned.data.normal_()
    emissions = torch.randn(2, 4, 5) + torch.tensor([4.0 * seed, 0, 0, 0, 0])
    mask = torch.arange(4) < torch.tensor(lengths)[:, None]

    with torch.no_grad():
        decoded = crf.decode(emissions, mask)
        losses = crf.loss(emissions, decoded, mask)
        for row, length in enumerate(lengths):
            paths = torch.tensor(list(itertools.product(range(5), repeat=length)))
            before = torch.cat([paths[:, :1] * 0, paths[:, :-1]], 1)
            totals = (emissions[row, range(length), paths] + crf.transitions[before, paths]).sum(1)
            assert decoded[row, :length].tolist() == paths[totals.argmax()].tolist()
            expected = float(totals.logsumexp(0) - totals.max())
            assert float(losses[row]) == pytest.approx(expected, abs=1e-4)


def test_an_unlabelled_token_may_have_any_tag():
    torch.manual_seed(0)
    crf = CRF(3)
    emissions = torch.randn(1, 3, 3).expand(4, 3, 3)
    tags = torch.tensor([[1, middle, 0] for middle in (UNLABELLED, 0, 1, 2)])
    chances = (-crf.loss(emissions, tags, torch.ones(4, 3, dtype=torch.bool))).exp().tolist()
    assert chances[0] == pytest.approx(sum(chances[1:]))
