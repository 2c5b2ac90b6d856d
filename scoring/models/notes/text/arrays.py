"""Looking at a token's neighbours, for all tokens at once."""

import numpy as np

from scoring.evaluation.logistic import Array


def before(values: Array) -> Array:
    """For each token, the value of the one before it.

    >>> before(np.array([7, 8, 9])).tolist()
    [0, 7, 8]
    """
    return np.concatenate([np.zeros_like(values[:1]), values[:-1]])


def after(values: Array) -> Array:
    """For each token, the value of the one after it.

    >>> after(np.array([7, 8, 9])).tolist()
    [8, 9, 0]
    """
    return np.concatenate([values[1:], np.zeros_like(values[:1])])


def run_starts(numbers: Array) -> Array:
    """Which tokens are the first of their sentence or note, given its number.

    >>> run_starts(np.array([0, 0, 1])).tolist()
    [True, False, True]
    """
    return np.asarray(np.diff(numbers, prepend=-1) != 0)


def latest(marks: Array) -> Array:
    """For each token, the position of the last marked one up to it, or 0.

    >>> latest(np.array([False, True, False, True])).tolist()
    [0, 1, 1, 3]
    """
    positions = np.where(marks, np.arange(len(marks)), 0)
    return np.asarray(np.maximum.accumulate(positions))


def in_batch(note: Array, offset: Array) -> Array:
    """Offsets in several notes, as one number that rises through them all."""
    return np.asarray(note << 32 | offset)
