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
    return np.append(np.ones(len(numbers[:1]), bool), numbers[1:] != numbers[:-1])


def in_runs(numbers: Array, chosen: Array) -> Array:
    """The tokens of some sentences or notes, given each token's number.

    >>> in_runs(np.array([0, 0, 1, 2, 2]), chosen=np.array([2, 0, 2])).tolist()
    [0, 1, 3, 4]
    """
    chosen = np.unique(chosen)
    first = numbers.searchsorted(chosen)
    return stretches(first, numbers.searchsorted(chosen, "right") - first)


def stretches(first: Array, lengths: Array) -> Array:
    """The tokens of some stretches, one after the other."""
    shifts = np.repeat(first - lengths.cumsum() + lengths, lengths)
    return np.asarray(shifts + np.arange(len(shifts)))


def latest(marks: Array) -> Array:
    """For each token, the position of the last marked one up to it, or 0.

    >>> latest(np.array([False, True, False, True])).tolist()
    [0, 1, 1, 3]
    """
    marked = np.append(0, np.flatnonzero(marks))
    return np.asarray(np.repeat(marked, np.diff(marked, append=len(marks))))


def in_batch(note: Array, offset: Array) -> Array:
    """Offsets in several notes, as one number that rises through them all."""
    return np.asarray(note << 32 | offset)
