"""Small bridges from frames to tensors."""

import polars as pl
import torch
from torch import Tensor


def tensor_of(values: pl.Series) -> Tensor:
    """A copy, with whole numbers in the type that can index."""
    return torch.tensor((values.cast(pl.Int64) if values.dtype.is_integer() else values).to_numpy())


def stretches(starts: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Ranges of rows laid end to end, and where each begins: what `embedding_bag` takes."""
    offsets = lengths.cumsum(0) - lengths
    return (starts - offsets).repeat_interleave(lengths) + torch.arange(int(lengths.sum())), offsets
