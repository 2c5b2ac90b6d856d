"""Changing texts in a way that can be traced back to where each character came from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from re import Match, Pattern
from typing import Self

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.text.arrays import in_batch

# From an offset up to another, the text that takes its place.
Edit = tuple[int, int, str]
# Some texts' edits, by the position of the text. Each text's are in order, and do not overlap.
Edits = dict[int, list[Edit]]


def edit_where(texts: pl.Series, sign: str, edit: Callable[[str], list[Edit]]) -> Edits:
    """Only the texts that match `sign` are looked at, so the others cost next to nothing."""
    rows = texts.str.contains(sign).arg_true()
    return {row: edit(text) for row, text in zip(rows, texts.gather(rows), strict=True)}


def replacing(pattern: Pattern[str], text: str, by: Callable[[Match[str]], str]) -> list[Edit]:
    return [(*found.span(), by(found)) for found in pattern.finditer(text)]


def edited(text: str, edits: Iterable[Edit]) -> str:
    """
    >>> edited("a&lt;b", [(1, 5, "<")])
    'a<b'
    """
    parts: list[str] = []
    position = 0
    for start, end, replacement in edits:
        parts += (text[position:start], replacement)
        position = end
    return "".join(parts) + text[position:]


@dataclass(frozen=True)
class Trail:
    """The way from offsets in edited texts back to those before. Arrays have a value per edit.

    >>> trail = Trail.of({0: [(1, 5, "<")]})
    >>> trail.back(note=np.array([0, 0]), start=np.array([1, 2]), end=np.array([2, 3]))
    (array([1, 5]), array([5, 6]))
    """

    note: Array
    old_start: Array
    old_length: Array
    new_start: Array
    new_length: Array

    @classmethod
    def of(cls, edits: Edits) -> Self:
        # Each text begins with an edit that changes nothing, so that every offset follows one.
        rows = [edit for own in edits.values() for edit in ((0, 0, ""), *own)]
        starts, ends, replacements = zip(*rows, strict=True)
        counts = np.array([1 + len(own) for own in edits.values()])
        old_start = np.array(starts)
        old_length = np.array(ends) - old_start
        new_length = np.fromiter(map(len, replacements), np.int64)
        growth = new_length - old_length
        grown = growth.cumsum() - growth
        grown -= np.repeat(grown[counts.cumsum() - counts], counts)
        note = np.repeat(list(edits), counts)
        return cls(note, old_start, old_length, old_start + grown, new_length)

    def back(self, note: Array, start: Array, end: Array) -> tuple[Array, Array]:
        """Where some stretches, of which none is empty, were before the edits."""
        rows = np.flatnonzero(np.isin(note, self.note, kind="table"))
        old_start, old_end = start.copy(), end.copy()
        old_start[rows] = self._before(note[rows], start[rows], past=0)
        old_end[rows] = self._before(note[rows], end[rows] - 1, past=1)
        return old_start, old_end

    def _before(self, note: Array, character: Array, past: int) -> Array:
        """Where each character started or, if `past` is 1, ended."""
        places = in_batch(self.note, self.new_start)
        edit = places.searchsorted(in_batch(note, character), "right") - 1
        into = character - self.new_start[edit] + past
        old_length, new_length = self.old_length[edit], self.new_length[edit]
        # The characters of a replacement share evenly what it replaced.
        within = np.minimum(into, new_length) * old_length // np.maximum(new_length, 1)
        beyond = into - new_length + old_length
        return np.asarray(self.old_start[edit] + np.where(into < new_length, within, beyond))
