"""What is remembered of each resource, from one batch and from one import to the next."""

from collections.abc import Iterable

import msgspec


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
        return (self.parts is None, self.aliases, self.first_day, self.setting, *codes)


class Known:
    """The entries that one batch can refer to. A later one replaces an earlier."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries: dict[str, Entry] = {}
        self._owners: dict[str, set[str]] = {}
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        self.entries[entry.reference] = entry
        if entry.aliases:
            for alias in entry.aliases.split():
                self._owners.setdefault(alias, set()).add(entry.reference)

    def named(self, name: str) -> list[Entry]:
        """Several resources may share an alias, and one may have lost it since."""
        if name in self.entries:
            return [self.entries[name]]
        owners = (self.entries[owner] for owner in sorted(self._owners.get(name, ())))
        return [entry for entry in owners if name in (entry.aliases or "")]


class Seen:
    """Which names a first import may have stored. It spares asking the database for the others.

    It is a Bloom filter with one hash: its size is fixed, and it never misses a name.
    """

    _SIZE = 2**26

    def __init__(self) -> None:
        self._marks = bytearray(self._SIZE)

    def add(self, entries: Iterable[Entry]) -> None:
        marks, size = self._marks, self._SIZE
        for entry in entries:
            marks[hash(entry.reference) % size] = 1
            if entry.aliases:
                for alias in entry.aliases.split():
                    marks[hash(alias) % size] = 1

    def among(self, names: Iterable[str]) -> list[str]:
        marks, size = self._marks, self._SIZE
        return [name for name in names if marks[hash(name) % size]]
