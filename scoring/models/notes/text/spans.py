"""Stretches of tokens. A frame of spans has the columns `first` and `last`, both inclusive."""

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array


def edges(spans: pl.DataFrame) -> tuple[Array, Array]:
    return spans["first"].to_numpy(), spans["last"].to_numpy()


def covered(first: Array, last: Array, token_count: int) -> Array:
    """Which tokens lie in any of some spans.

    >>> covered(np.array([1]), np.array([2]), token_count=4).tolist()
    [False, True, True, False]
    """
    opening = np.bincount(first, minlength=token_count + 1)
    closing = np.bincount(last + 1, minlength=token_count + 1)
    open_spans = (opening - closing)[:-1].cumsum()
    return np.asarray(open_spans > 0)


def in_spans(spans: pl.DataFrame, token_count: int) -> Array:
    """`covered`, for a frame."""
    return covered(*edges(spans), token_count)


def overlaps(spans: pl.DataFrame, marks: Array) -> Array:
    """Which spans hold a marked token."""
    first, last = edges(spans)
    marks_before = np.concatenate([[0], marks.cumsum()])
    return np.asarray(marks_before[last + 1] > marks_before[first])
