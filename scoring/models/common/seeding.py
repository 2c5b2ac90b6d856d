"""Randomness that repeats: the same records and seed give the same version."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl
import torch


@contextmanager
def seeded(seed: int) -> Iterator[np.random.Generator]:
    """On one thread, since the order of a parallel sum, and so the weights, follow the cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield np.random.default_rng(seed)
    finally:
        torch.set_num_threads(threads)


def at_most(frame: pl.DataFrame, rows: int, random: np.random.Generator) -> pl.DataFrame:
    """A random sample in the frame's own order."""
    return frame[np.sort(random.permutation(frame.height)[:rows])]
