"""Stretches of tokens. A frame of spans has the columns `first` and `last`, both inclusive."""

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.text.arrays import stretches


def edges(spans: pl.DataFrame) -> tuple[Array, Array]:
    return spans["first"].to_numpy(), spans["last"].to_numpy()


def covered(first: Array, last: Array, token_count: int) -> Array:
    """Which tokens lie in any of some spans.

    >>> covered(np.array([1]), np.array([2]), token_count=4).tolist()
    [False, True, True, False]
    """
    marks = np.zeros(token_count, dtype=bool)
    marks[stretches(first, last - first + 1)] = True
    return marks


def in_spans(spans: pl.DataFrame, token_count: int) -> Array:
    """`covered`, for a frame."""
    return covered(*edges(spans), token_count)


def overlaps(spans: pl.DataFrame, marks: Array) -> Array:
    """Which spans hold a marked token."""
    first, last = edges(spans)
    marked = np.flatnonzero(marks)
    return np.asarray(marked.searchsorted(last, "right") > marked.searchsorted(first))


def overlapping(spans: pl.DataFrame, others: pl.DataFrame, by: str) -> pl.DataFrame:
    """For each span, the row of `others` that overlaps it and is alike in `by`, or else nulls.

    Both frames are in order of `first`.
    """
    # Each span, with the last of the others that starts no later than it ends.
    paired = spans.select(by, own_first="first", own_last="last").join_asof(
        others, left_on="own_last", right_on="first", by=by, check_sortedness=False
    )
    return paired.select(
        pl.when(pl.col("last") >= pl.col("own_first")).then(pl.col(others.columns))
    )
