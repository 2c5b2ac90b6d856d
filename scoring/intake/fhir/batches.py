"""A bounded number of resources, with the names that they refer to."""

from collections import Counter
from pathlib import Path

import msgspec

from scoring.intake.fhir.portions import Portion
from scoring.intake.fhir.references import normalize
from scoring.intake.fhir.resources import TYPES
from scoring.intake.fhir.texts import FAULTS, Piece, Place
from scoring.intake.fhir.versions import Version, versions_in


class Names(msgspec.Struct, tag=True):
    """Those that a batch writes entries under, and those that it looks up."""

    own: set[str]
    wanted: set[str]
    # Aliases are made only as a batch is read, so until then only their types can be compared.
    own_types: set[str]
    wanted_alias_types: set[str]

    def may_draw_on(self, earlier: "Names") -> bool:
        return not (
            self.wanted_alias_types.isdisjoint(earlier.own_types)
            and self.wanted.isdisjoint(earlier.own)
            and self.own.isdisjoint(earlier.own)
        )


class Batch:
    def __init__(self, charset: str) -> None:
        self.charset = charset
        self.by_type: dict[str, list[Version]] = {kind: [] for kind in TYPES}
        # How many there were of each type that we do not read.
        self.skipped = Counter[str]()
        # The types of which it has two versions of one resource, or one that replaces another.
        self.repeated_types: set[str] = set()
        self._own: set[str] = set()
        self._wanted: set[str] = set()

    def add(self, version: Version) -> None:
        """It also brings each reference to the form of a name."""
        wanted, resource = self._wanted, version.resource
        self.by_type[version.kind].append(version)
        if version.reference in self._own:
            self.repeated_types.add(version.kind)
        self._own.add(version.reference)
        if version.alias:
            self._own.update(version.alias.split())
        if resource is None:
            return
        try:
            for reference, kind in resource.links():
                # One that is among the names is in their form already.
                if reference and not (reference.reference and reference.reference in wanted):
                    wanted.add(normalize(reference, kind, version.neighbours or {}))
            if originals := resource.originals(self.charset):
                wanted.update(originals)
            if replaced := resource.replaces():
                self._own.update(replaced)
                self.repeated_types.add(version.kind)
        except FAULTS as fault:
            raise version.place.refusal_for(fault) from None

    def names(self) -> Names:
        own_types = {kind for kind, versions in self.by_type.items() if versions}
        alias_types = {name.partition("?")[0] for name in self._wanted if "?" in name}
        return Names(self._own, self._wanted, own_types, alias_types)


def batch_of(portion: Portion, charset: str) -> Batch:
    batch = Batch(charset)
    for piece in portion.pieces:
        for place, text in piece.texts():
            for version in versions_in(text, place, batch.skipped):
                batch.add(version)
    return batch


def batch_again(bodies: list[tuple[str, str | None]], charset: str, path: Path) -> Batch:
    """Of resources that the ledger kept, each with its aliases. A fault is laid to `path`."""
    batch = Batch(charset)
    for body, aliases in bodies:
        [version] = versions_in(body.encode(), Place(Piece(path, 0, 0), -1), batch.skipped)
        version.alias = aliases
        batch.add(version)
    return batch
