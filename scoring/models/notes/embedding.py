"""Token vectors from hashed words and subwords. A version so holds no word of any note."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Self
from zlib import crc32

import polars as pl
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from scoring.models.tensors import stretches, tensor_of


class Sizes(BaseModel, frozen=True):
    buckets: int = 2**14
    embedding: int = 32
    tagger: int = 48
    detector: int = 32


@dataclass(frozen=True)
class Words:
    """Each distinct form's hashed pieces, and which form each token has."""

    pieces: Tensor
    offsets: Tensor
    of_token: Tensor

    @classmethod
    def of(cls, forms: pl.Series, buckets: int) -> Self:
        distinct = forms.unique(maintain_order=True)
        hashed = [_pieces(form) for form in distinct]
        return cls(
            pieces=torch.tensor([piece for pieces in hashed for piece in pieces]).long() % buckets,
            offsets=torch.tensor([0, *accumulate(map(len, hashed))]),
            of_token=tensor_of(forms.cast(pl.Enum(distinct)).to_physical()),
        )


def _pieces(form: str) -> list[int]:
    # CRC-32, since Python's and Polars' hashes change between runs and releases.
    marked = f"<{form.lower()}>"
    grams = (marked[at : at + 3] for at in range(len(marked) - 2))
    return [crc32(piece.encode()) for piece in (marked, *grams)]


class Embedding(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(sizes.buckets, sizes.embedding) * 0.1)

    def forward(self, words: Words, forms: Tensor) -> Tensor:
        """The vector of each of `forms`, in their shape."""
        distinct, places = torch.unique(forms, return_inverse=True)
        starts, counts = words.offsets[distinct], words.offsets.diff()[distinct]
        pieces, offsets = stretches(starts, counts)
        sums = nn.functional.embedding_bag(words.pieces[pieces], self.table, offsets, mode="sum")
        return nn.functional.embedding(places, sums / counts[:, None].sqrt())
