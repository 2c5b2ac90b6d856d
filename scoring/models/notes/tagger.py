"""The BiLSTM-CRF that finds mentions. It reads each token, and what the lexicon makes of it."""

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from scoring.models.notes.crf import CRF
from scoring.models.notes.embedding import Embedding, Sizes, Words
from scoring.models.notes.sequences import BiLSTM, Runs
from scoring.models.tensors import tensor_of

# A longer sentence is read in pieces, cut between the lexicon's matches.
LONGEST_PIECE = 48
_TOKENS_PER_BATCH = 16_000


class Tagger(nn.Module):
    def __init__(self, entries: int, sizes: Sizes) -> None:
        super().__init__()
        tags = 2 * entries + 1
        self.embedding = Embedding(sizes)
        self.hints = nn.Embedding(tags, sizes.embedding)
        self.lstm = BiLSTM(2 * sizes.embedding, sizes.tagger)
        self.emit = nn.Linear(2 * sizes.tagger, tags)
        self.crf = CRF(tags)

    def forward(self, words: Words, hints: Tensor, rows: Tensor, real: Tensor) -> Tensor:
        inputs = torch.cat(
            [self.embedding(words, words.of_token[rows]), self.hints(hints[rows])], 2
        )
        emissions: Tensor = self.emit(self.lstm(inputs, real)[0])
        return emissions

    @torch.no_grad()
    def spans(self, tokens: pl.DataFrame, words: Words, hints: Tensor) -> pl.DataFrame:
        pieces, tags = pieces_of(tokens, hints), torch.zeros_like(hints)
        for batch in pieces.batches(torch.arange(len(pieces.starts)), _TOKENS_PER_BATCH):
            rows, real = pieces.padded(batch)
            tags[rows[real]] = self.crf.decode(self(words, hints, rows, real), real)[real]
        return spans_of(tags)


def pieces_of(tokens: pl.DataFrame, hints: Tensor) -> Runs:
    at = pl.int_range(pl.len())
    inside = pl.Series(((hints > 0) & (hints % 2 == 0)).numpy())
    opens = pl.col("sentence").is_first_distinct()
    # A token inside a match counts as standing where the match begins.
    place = pl.when(~inside).then(at).forward_fill() - pl.when(opens).then(at).forward_fill()
    pieces = tokens.select(pl.struct("sentence", piece=place // LONGEST_PIECE).rle().struct["len"])
    return Runs.of_lengths(tensor_of(pieces.to_series()))


def tags_of(spans: pl.DataFrame, tokens: int) -> Tensor:
    """BIO tags from `entry`, `first` and `last`."""
    covered = spans.with_columns(at=pl.int_ranges("first", pl.col("last") + 1)).explode("at")
    tags = np.zeros(tokens, dtype=np.int64)
    tags[covered["at"].to_numpy()] = 2 * covered["entry"].to_numpy() + 2
    tags[spans["first"].to_numpy()] -= 1
    return torch.from_numpy(tags)


def spans_of(tags: Tensor) -> pl.DataFrame:
    tag, at = pl.col("tag"), pl.col("at")
    tagged = pl.DataFrame({"tag": tags.numpy()}).with_columns(at=pl.int_range(pl.len()))
    return (
        tagged.filter(tag > 0)
        .group_by((tag % 2).cum_sum(), maintain_order=True)
        .agg(entry=(tag.first() - 1) // 2, first=at.first(), last=at.last())
        .drop("tag")
    )
