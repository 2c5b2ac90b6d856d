"""The BiLSTM-CRF that finds mentions. It reads each token, and what the lexicon makes of it.

In "history of hypertenson" the lexicon hints that the last word is a misspelt term. The network
weighs that hint with the word's own vector and its neighbours', and tags it or not.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from scoring.evaluation.logistic import Array
from scoring.models.notes.methods import Sizes
from scoring.models.notes.sequences import BiLSTM, Sequences
from scoring.models.notes.tagger.crf import CRF
from scoring.models.notes.tagger.embedding import Embedding, Subwords
from scoring.models.notes.tagger.tags import OUTSIDE, spans_of, tag_count, tags_of
from scoring.models.notes.text.arrays import before, run_starts
from scoring.models.notes.text.spans import covered
from scoring.models.notes.text.tokens import Tokens

# The tagger reads this many tokens on each side of whatever could be a mention.
MARGIN = 4
# The head start of an exact match's tags. Only corrections teach the network to overrule it.
EXACT_BONUS = 12.0
# In training the rest get no bonus, or the network would never learn to agree unaided.
_SHARE_WITH_BONUS = 0.5
_TOKENS_PER_BATCH = 8000


@dataclass(frozen=True)
class TaggerInput:
    subwords: Subwords
    # These have a value per token. The hints are the tags of the lexicon's matches.
    forms: Tensor
    exact_hints: Tensor
    misspelt_hints: Tensor

    @classmethod
    def of(cls, tokens: Tokens, matches: pl.DataFrame) -> Self:
        return cls(
            subwords=Subwords.of(tokens.vocabulary),
            forms=torch.from_numpy(tokens.form),
            exact_hints=tags_of(matches.filter(misspelt=False), len(tokens)),
            misspelt_hints=tags_of(matches.filter(misspelt=True), len(tokens)),
        )

    @classmethod
    def unhinted(cls, tokens: Tokens) -> Self:
        forms = torch.from_numpy(tokens.form)
        no_hints = torch.full_like(forms, OUTSIDE)
        return cls(Subwords.of(tokens.vocabulary), forms, no_hints, no_hints)


class SpanFinder(nn.Module):
    """A network whose `forward` gives the emissions of some padded sequences, under a CRF."""

    emit: nn.Linear

    def __init__(self, labels: int, sizes: Sizes) -> None:
        super().__init__()
        self.embedding = Embedding(sizes.embedding)
        self.crf = CRF(tag_count(labels))

    @torch.no_grad()
    def spans(self, inputs: TaggerInput, windows: Sequences) -> pl.DataFrame:
        """The `label`, `first` and `last` of the mentions within some windows."""
        tags = torch.full_like(inputs.forms, OUTSIDE)
        for batch in windows.batches(torch.arange(len(windows)), _TOKENS_PER_BATCH):
            rows, mask = windows.padded(batch)
            paths = self.crf.decode(self(inputs, rows, mask), mask)
            tags[rows[mask]] = paths[mask]
        return spans_of(tags)


class Tagger(SpanFinder):
    """Stored versions hold their weights under the names of these layers."""

    def __init__(self, labels: int, sizes: Sizes) -> None:
        """With no units, each token is scored by itself, which makes it a plain CRF."""
        super().__init__(labels, sizes)
        tags = tag_count(labels)
        width = sizes.embedding
        self.exact = nn.Embedding(tags, width, padding_idx=OUTSIDE)
        self.misspelt = nn.Embedding(tags, width, padding_idx=OUTSIDE)
        self.lstm = BiLSTM(2 * width, sizes.tagger) if sizes.tagger else None
        self.emit = nn.Linear(2 * (sizes.tagger or width), tags)

    def forward(self, inputs: TaggerInput, rows: Tensor, mask: Tensor) -> Tensor:
        """The emissions of some padded sequences of tokens."""
        exact = inputs.exact_hints[rows]
        hints = self.exact(exact) + self.misspelt(inputs.misspelt_hints[rows])
        words = self.embedding(inputs.subwords, inputs.forms[rows])
        features = torch.cat([words, hints], 2)
        if self.lstm:
            features, _ = self.lstm(features, mask)
        emissions: Tensor = self.emit(features)

        favoured = exact[..., None] != OUTSIDE
        if self.training:
            favoured &= torch.rand(len(rows), 1, 1) < _SHARE_WITH_BONUS
        return emissions.scatter_add(2, exact[..., None], torch.where(favoured, EXACT_BONUS, 0.0))


def windows_around(tokens: Tokens, marks: Array) -> Sequences:
    """The stretches within MARGIN of marked tokens. Those that touch in one sentence are one."""
    places = np.flatnonzero(marks)
    first, last = tokens.around(pl.DataFrame({"first": places, "last": places}), MARGIN)
    in_window = covered(first, last, len(tokens))
    starts = in_window & (~before(in_window) | run_starts(tokens.sentence))
    window = starts.cumsum()[in_window] - 1
    return Sequences(
        starts=torch.from_numpy(np.flatnonzero(starts)),
        lengths=torch.from_numpy(np.bincount(window)),
    )
