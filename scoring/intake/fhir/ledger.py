"""What is remembered of each resource, from one batch and from one import to the next."""

from collections.abc import Mapping

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray


class Entry(msgspec.Struct, gc=False):
    """A row of `fhir_resources`. Its lists of names are separated by spaces."""

    reference: str
    patient_id: str | None = None
    # Its meta.lastUpdated, in seconds.
    updated: float | None = None
    # How many rows it gave. None if it was deleted or withdrawn.
    parts: int | None = None
    # The other names that it goes by.
    aliases: str | None = None

    # What it lends to those that refer to it, or to the periods of coverage.
    first_day: str | None = None
    last_day: str | None = None
    setting: str | None = None
    code_system: str | None = None
    code: str | None = None
    name: str | None = None

    # The resources that it drew on, and the names that it looked for in vain.
    links: str | None = None
    lacks: str | None = None
    # Its elements as JSON, if it must be read again when those change or come. One that drew
    # only a setting from its Encounter needs none.
    body: str | None = None

    def lent(self) -> tuple[object, ...]:
        codes = (self.code_system, self.code, self.name)
        return (bool(self.parts), self.aliases, self.first_day, self.setting, *codes)


class Known:
    """The entries that one batch can refer to, by their references."""

    def __init__(self, entries: dict[str, Entry]) -> None:
        self.entries = entries
        # Most batches ask for no alias, so this is made when one does.
        self._owners: dict[str, set[str]] | None = None

    def add(self, entry: Entry) -> None:
        self.entries[entry.reference] = entry
        if self._owners is not None:
            _index(self._owners, entry)

    def named(self, name: str) -> list[Entry]:
        """Several resources may share an alias, and one may have lost it since."""
        if name in self.entries:
            return [self.entries[name]]
        if self._owners is None:
            self._owners = {}
            for entry in self.entries.values():
                _index(self._owners, entry)
        owners = [self.entries[owner] for owner in sorted(self._owners.get(name, ()))]
        return [entry for entry in owners if name in (entry.aliases or "").split()]


def _index(owners: dict[str, set[str]], entry: Entry) -> None:
    for alias in entry.aliases.split() if entry.aliases else ():
        owners.setdefault(alias, set()).add(entry.reference)


class Memory:
    """What this import has stored, within a fixed size. It saves asking the database."""

    _LENDERS = ("Patient/", "Encounter/", "Condition/", "Medication/")
    _MOST_LENDERS = 400_000
    _MARKS = 2**26

    def __init__(self, is_first_import: bool) -> None:
        self._lenders: dict[str, Entry] = {}
        # A Bloom filter with one hash. In a first import, a name with no mark is not stored.
        self._marks = np.zeros(self._MARKS, bool) if is_first_import else None

    def add(self, entries: Mapping[str, Entry], names: pl.Series) -> None:
        """`names` are their references and aliases."""
        if len(self._lenders) > self._MOST_LENDERS:
            self._lenders.clear()
        for name, entry in entries.items():
            if name.startswith(self._LENDERS):
                self._lenders[name] = entry
        if self._marks is not None:
            self._marks[self._places(names)] = True

    def recall(self, names: set[str]) -> tuple[dict[str, Entry], pl.Series]:
        """The entries that are at hand, and the other names that may be stored."""
        at_hand = {name: self._lenders[name] for name in names & self._lenders.keys()}
        others = pl.Series(list(names.difference(at_hand)), dtype=pl.String)
        if self._marks is not None:
            others = others.filter(self._marks[self._places(others)])
        return at_hand, others

    def _places(self, names: pl.Series) -> NDArray[np.uint64]:
        return (names.hash() % self._MARKS).to_numpy()
