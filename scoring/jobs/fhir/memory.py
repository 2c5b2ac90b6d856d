"""What this import has stored, within a fixed size. It saves asking the database."""

from collections.abc import Collection
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from scoring.intake.fhir.batches import Names
from scoring.intake.fhir.changes import Changes
from scoring.intake.fhir.ledger import PackedEntry

_MOST_LENDERS = 400_000
_WORD_BITS = 22
# An odd number, which mixes a hash into a second one.
_MIXER = 0x9E3779B97F4A7C15


class Memory:
    def __init__(self, is_first_import: bool) -> None:
        self._lenders: dict[str, PackedEntry] = {}
        # A Bloom filter. In a first import, a name that lacks any of its bits is not stored.
        self._marks = np.zeros(2**_WORD_BITS, np.uint64) if is_first_import else None

    def add(self, changes: Changes) -> None:
        if len(self._lenders) > _MOST_LENDERS:
            # A new one, as another thread may be reading the old.
            self._lenders = {}
        self._lenders |= changes.lenders
        if self._marks is not None:
            np.bitwise_or.at(self._marks, *_bits_of(changes.names))

    def recall(self, names: Names) -> tuple[list[PackedEntry], list[str]]:
        """The entries that are at hand, and the other names that may be stored."""
        lenders = self._lenders
        at_hand = lenders.keys() & names.wanted
        others = [*names.own, *names.wanted - at_hand]
        if self._marks is not None:
            words, bits = _bits_of(others)
            others = list(
                compress(others, (self._marks[words] & bits == bits).all(axis=0).tolist())
            )
        return list(map(lenders.__getitem__, at_hand)), others


def _bits_of(names: Collection[str]) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Each name has four bits in each of two words. So hardly any passes by chance."""
    first = np.fromiter(map(hash, names), np.int64, len(names)).view(np.uint64)
    hashes = np.stack([first, first * np.uint64(_MIXER)])
    bits = [np.uint64(1) << (hashes >> shift & 63) for shift in (18, 24, 30, 36)]
    return hashes >> np.uint64(64 - _WORD_BITS), np.bitwise_or.reduce(bits)
