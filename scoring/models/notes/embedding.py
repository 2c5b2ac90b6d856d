"""Token vectors from hashed words and subwords. A version so holds no word of any note."""

from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from scoring.evaluation.logistic import Array
from scoring.models.tensors import stretches, tensor_of

BUCKETS = 2**15


def hashes(vocabulary: pl.Series) -> Array:
    # CRC-32, since Python's and Polars' hashes change between runs and releases.
    return np.array([crc32(form.encode()) for form in vocabulary.str.to_lowercase()], np.int64)


@dataclass(frozen=True)
class Pieces:
    """The buckets of each form of a vocabulary: the whole form, then its runs of three letters."""

    buckets: Tensor
    starts: Tensor
    counts: Tensor

    @classmethod
    def of(cls, vocabulary: pl.Series) -> Self:
        marked = "<" + vocabulary.str.to_lowercase() + ">"
        points = np.frombuffer("".join(marked).encode("utf-32-le"), np.uint32).astype(np.int64)
        lengths = tensor_of(marked.str.len_chars())
        grams = (points[:-2] * 7919 + points[1:-1]) * 104_729 + points[2:]
        counts = lengths - 1
        places, starts = stretches(lengths.cumsum(0) - lengths - 1, counts)
        buckets = torch.from_numpy(np.append(grams, 0) % 2_147_483_647)[places]
        buckets[starts] = torch.from_numpy(hashes(vocabulary))
        return cls(buckets % BUCKETS, starts, counts)


class Embedding(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(BUCKETS, width) * 0.1)

    def forward(self, pieces: Pieces, forms: Tensor) -> Tensor:
        """The vector of each of `forms`, in their shape."""
        distinct, places = torch.unique(forms, return_inverse=True)
        counts = pieces.counts[distinct]
        rows, offsets = stretches(pieces.starts[distinct], counts)
        sums = nn.functional.embedding_bag(pieces.buckets[rows], self.table, offsets, mode="sum")
        return nn.functional.embedding(places, sums / counts[:, None].sqrt())
