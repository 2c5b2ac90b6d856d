"""What is remembered of each resource, from one batch and from one import to the next."""

from collections.abc import Iterable

import msgspec

# An entry as MessagePack. So it takes half the memory, and passes between processes as it is.
PackedEntry = bytes


class Entry(msgspec.Struct, array_like=True, gc=False):
    """A row of `fhir_resources`. Its lists of names are separated by spaces."""

    reference: str
    patient_id: str | None = None
    # Its meta.lastUpdated, in seconds.
    updated: float | None = None
    # How many rows it gave. None if it was deleted or withdrawn.
    parts: int | None = None
    # The other names that it goes by.
    aliases: str | None = None

    # What it lends to those that refer to it, or to the periods of coverage. A Patient's first
    # day is its birth.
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


class Alias(msgspec.Struct, array_like=True, gc=False):
    """A row of `fhir_aliases`."""

    alias: str
    reference: str
    patient_id: str | None


pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(Entry).decode


class Known:
    """The entries that one batch can refer to, by their references."""

    def __init__(self, entries: Iterable[PackedEntry]) -> None:
        self.entries = {entry.reference: entry for entry in map(_unpack, entries)}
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
