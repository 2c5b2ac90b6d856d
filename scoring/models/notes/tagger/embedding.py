"""Token vectors from hashed words and character trigrams, as in fastText.

A misspelt word shares most of its trigrams with the right one, and so most of its vector. Since
only hashes are used, a version holds no word of any note. Its weights depend on these very hashes.
"""

from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from scoring.evaluation.logistic import Array
from scoring.models.common.tensors import stretches, tensor_of
from scoring.models.notes.text.tokens import Tokens

BUCKETS = 2**15
_INITIAL_STD = 0.1
# Primes, for a polynomial hash of three code points.
_MULTIPLIERS = (7919, 104_729)
_MODULUS = 2**31 - 1


def hashes(vocabulary: pl.Series) -> Array:
    # CRC-32, since Python's and Polars' hashes change between runs and releases.
    in_utf8 = vocabulary.str.to_lowercase().cast(pl.Binary).to_list()
    return np.fromiter(map(crc32, in_utf8), np.int64)


def among_words(tokens: Tokens, words: list[int]) -> Array:
    """Which tokens have one of these hashes."""
    if not words:
        return np.zeros(len(tokens), dtype=bool)
    return np.asarray(np.isin(hashes(tokens.vocabulary), words)[tokens.form])


@dataclass(frozen=True)
class Subwords:
    """The buckets of each form of a vocabulary, laid end to end.

    "cat" has four: one for the whole word, and those of "<ca", "cat" and "at>".

    >>> Subwords.of(pl.Series(["cat", "a"])).counts.tolist()
    [4, 2]
    """

    buckets: Tensor
    starts: Tensor
    counts: Tensor

    @classmethod
    def of(cls, vocabulary: pl.Series) -> Self:
        bracketed = "<" + vocabulary.str.to_lowercase() + ">"
        lengths = tensor_of(bracketed.str.len_chars())
        # Each form takes its trigrams, and one place before them that its whole hash overwrites.
        counts = lengths - 1
        form_starts = lengths.cumsum(0) - lengths
        places, starts = stretches(form_starts - 1, counts)
        buckets = _trigram_hashes("".join(bracketed))[places]
        buckets[starts] = torch.from_numpy(hashes(vocabulary))
        return cls(buckets % BUCKETS, starts, counts)


def _trigram_hashes(text: str) -> Tensor:
    """One for each run of three characters, in order."""
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.int64)
    first, second, third = points[:-2], points[1:-1], points[2:]
    hashed = (first * _MULTIPLIERS[0] + second) * _MULTIPLIERS[1] + third
    # The added place is for the empty form, which has no trigram.
    return torch.from_numpy(np.append(hashed, 0) % _MODULUS)


class Embedding(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(BUCKETS, width) * _INITIAL_STD)

    def forward(self, subwords: Subwords, forms: Tensor) -> Tensor:
        """The vector of each of `forms`, in their shape."""
        distinct, places = torch.unique(forms, return_inverse=True)
        counts = subwords.counts[distinct]
        rows, offsets = stretches(subwords.starts[distinct], counts)
        sums = nn.functional.embedding_bag(subwords.buckets[rows], self.table, offsets, mode="sum")
        return nn.functional.embedding(places, sums / counts[:, None].sqrt())

    @torch.no_grad()
    def of_vocabulary(self, subwords: Subwords) -> Tensor:
        """The vector of every form."""
        vectors: Tensor = self(subwords, torch.arange(len(subwords.counts)))
        return vectors
