"""The BiLSTM-CRF that finds mentions. It reads each token, and what the lexicon makes of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from scoring.evaluation.logistic import Array
from scoring.models.notes.crf import CRF
from scoring.models.notes.embedding import Embedding, Pieces
from scoring.models.notes.sequences import BiLSTM, Runs
from scoring.models.notes.sizes import Sizes
from scoring.models.notes.terms import covered
from scoring.models.notes.tokens import Tokens, before, changes

# The tagger reads this many tokens on each side of whatever could be a mention.
MARGIN = 4
# The head start of an exact match's tags. Only corrections teach the network to overrule it.
EXACT_BONUS = 12.0
_TOKENS_PER_BATCH = 8000


@dataclass(frozen=True)
class Sheet:
    """What the tagger reads. `exact` and `misspelt` are the lexicon's tags for each token."""

    pieces: Pieces
    forms: Tensor
    exact: Tensor
    misspelt: Tensor

    @classmethod
    def of(cls, tokens: Tokens, matches: pl.DataFrame) -> Self:
        exact, misspelt = (tags_of(matches.filter(doubtful=d), len(tokens)) for d in (False, True))
        return cls(Pieces.of(tokens.vocabulary), torch.from_numpy(tokens.form), exact, misspelt)


class Tagger(nn.Module):
    def __init__(self, labels: int, sizes: Sizes) -> None:
        """With no units, each token is scored by itself, which makes it a plain CRF."""
        super().__init__()
        tags, width = 2 * labels + 1, sizes.embedding
        self.embedding = Embedding(width)
        self.exact, self.misspelt = (nn.Embedding(tags, width, padding_idx=0) for _ in range(2))
        self.lstm = BiLSTM(2 * width, sizes.tagger) if sizes.tagger else None
        self.emit = nn.Linear(2 * (sizes.tagger or width), tags)
        self.crf = CRF(tags)

    def forward(self, sheet: Sheet, rows: Tensor, real: Tensor) -> Tensor:
        exact = sheet.exact[rows]
        hints = self.exact(exact) + self.misspelt(sheet.misspelt[rows])
        inputs = torch.cat([self.embedding(sheet.pieces, sheet.forms[rows]), hints], 2)
        emissions: Tensor = self.emit(self.lstm(inputs, real)[0] if self.lstm else inputs)
        bonus = EXACT_BONUS * (exact[..., None] > 0)
        if self.training:
            # Half the time it must agree unaided, or it would never learn to agree at all.
            bonus = bonus * (torch.rand(len(rows), 1, 1) < 0.5)
        return emissions.scatter_add(2, exact[..., None], bonus)

    @torch.no_grad()
    def spans(self, sheet: Sheet, runs: Runs) -> pl.DataFrame:
        tags = torch.zeros_like(sheet.exact)
        for batch in runs.batches(torch.arange(len(runs.starts)), _TOKENS_PER_BATCH):
            rows, real = runs.padded(batch)
            tags[rows[real]] = self.crf.decode(self(sheet, rows, real), real)[real]
        return spans_of(tags)


def windows(tokens: Tokens, marks: Array) -> Runs:
    """The stretches within MARGIN of marked tokens. Those that touch in one sentence are one."""
    places = np.flatnonzero(marks)
    near = tokens.around(pl.DataFrame({"first": places, "last": places}), MARGIN)
    read = covered(*near, len(tokens))
    opens = read & (~before(read) | changes(tokens.sentence))
    lengths = np.bincount(opens.cumsum()[read])[1:]
    return Runs(torch.from_numpy(np.flatnonzero(opens)), torch.from_numpy(lengths))


def tags_of(spans: pl.DataFrame, tokens: int) -> Tensor:
    """BIO tags from `label`, `first` and `last`."""
    inside = spans.select("label", at=pl.int_ranges("first", pl.col("last") + 1)).explode("at")
    tags = np.zeros(tokens, dtype=np.int64)
    tags[inside["at"].to_numpy()] = 2 * inside["label"].to_numpy() + 2
    tags[spans["first"].to_numpy()] -= 1
    return torch.from_numpy(tags)


def spans_of(tags: Tensor) -> pl.DataFrame:
    tag, at = pl.col("tag"), pl.col("at")
    places = tags.nonzero()[:, 0]
    return (
        pl.DataFrame({"tag": tags[places].numpy(), "at": places.numpy()})
        .group_by((tag % 2).cum_sum(), maintain_order=True)
        .agg(label=(tag.first() - 1) // 2, first=at.first(), last=at.last())
        .drop("tag")
    )
