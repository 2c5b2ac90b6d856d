"""What this import has stored, within a fixed size. It saves asking the database."""

from collections.abc import Collection
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from scoring.intake.fhir.batches import Names
from scoring.intake.fhir.changes import Changes
from scoring.intake.fhir.ledger import PackedEntry

_MOST_LENDERS = 400_000
_MARK_BYTES = 2**25


class Memory:
    def __init__(self, is_first_import: bool) -> None:
        self._lenders: dict[str, PackedEntry] = {}
        # A Bloom filter. In a first import, a name that lacks any of its bits is not stored.
        self._marks = np.zeros(_MARK_BYTES // 8, np.uint64) if is_first_import else None

    def add(self, changes: Changes) -> None:
        if len(self._lenders) > _MOST_LENDERS:
            self._lenders.clear()
        self._lenders |= changes.lenders
        if self._marks is not None:
            np.bitwise_or.at(self._marks, *_bits_of(changes.names))

    def recall(self, names: Names) -> tuple[list[PackedEntry], list[str]]:
        """The entries that are at hand, and the other names that may be stored."""
        at_hand = self._lenders.keys() & names.wanted
        others = [*names.own, *names.wanted - at_hand]
        if self._marks is not None:
            words, bits = _bits_of(others)
            others = list(compress(others, (self._marks[words] & bits == bits).tolist()))
        return list(map(self._lenders.__getitem__, at_hand)), others


def _bits_of(names: Collection[str]) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Each name has four bits, all in one word of the filter."""
    hashes = np.fromiter(map(hash, names), np.int64, len(names)).view(np.uint64)
    bits = [np.uint64(1) << (hashes >> shift) % 64 for shift in (40, 46, 52, 58)]
    return hashes % (_MARK_BYTES // 8), np.bitwise_or.reduce(bits)
