"""What every type of resource that we read has to provide."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, TypeVar

import msgspec

from scoring.intake.fhir.datatypes import Element, Meta, Reference
from scoring.intake.fhir.ledger import Entry
from scoring.intake.fhir.reading import Reading
from scoring.intake.fhir.rows import Row

# A reference, and the type that it should lead to.
Link = tuple[Reference | None, str]


class Resource(Element, tag_field="resourceType", tag=True, kw_only=True):
    gives: ClassVar[tuple[type[Row], ...]] = ()
    # With one of these, the resource is read as if it had been deleted.
    void_statuses: ClassVar[tuple[str, ...]] = ("entered-in-error",)

    id: str = ""
    meta: Meta | None = None
    status: str = ""
    contained: tuple[msgspec.Raw, ...] = ()

    def links(self) -> Iterable[Link]:
        """Every reference that `read` follows, so that a batch's can be fetched together."""
        return ()

    def originals(self, charset: str) -> Sequence[str]:
        """The aliases of any resource that holds the same event, and is stored in its place."""
        return ()

    def replaces(self) -> Sequence[str]:
        """The resources that are withdrawn if this one gives rows."""
        return ()

    def is_void(self) -> bool:
        return self.status in self.void_statuses

    def lend(self, entry: Entry, reading: Reading) -> None:
        """Fill in what others take from it, whether it stands alone or is contained."""

    def read(self, reading: Reading) -> Sequence[Row]:
        """Its rows. What it lends to other resources goes into `reading.entry`."""
        raise NotImplementedError


class _Typed(Element):
    resource_type: str = ""


def type_of(text: bytes | msgspec.Raw) -> str:
    return msgspec.json.decode(text, type=_Typed).resource_type


Wanted = TypeVar("Wanted", bound=Resource)


def contained_of(contained: tuple[msgspec.Raw, ...], kind: type[Wanted]) -> Iterator[Wanted]:
    for text in contained:
        if type_of(text) == kind.__name__:
            yield msgspec.json.decode(text, type=kind)
