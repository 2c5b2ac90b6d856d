"""Resources that stand inside another, which names each by `#` and its id."""

from scoring.intake.fhir.ledger import Entry
from scoring.intake.fhir.reading import Reading
from scoring.intake.fhir.resources import TYPES
from scoring.intake.fhir.resources.base import Resource, contained_of, type_of

# Any other, such as a Patient with a name and an address, is never read.
_READ = ("Condition", "Encounter", "Medication", "Observation")


def contained_entries(resource: Resource, reading: Reading) -> dict[str, Entry]:
    """What those that it refers to lend it, by their names. The ledger holds none of them."""
    entries: dict[str, Entry] = {}
    for reference, kind in resource.links():
        if not reference or not reference.reference.startswith("#"):
            continue
        name = reference.reference
        for inner in contained_of(resource.contained, TYPES[kind]):
            if f"#{inner.id}" == name and not inner.is_void():
                entries[name] = Entry(name)
                inner.lend(entries[name], reading)
    return entries


def drop_unread(resource: Resource) -> None:
    """So that the ledger keeps no more of a resource than it needs."""
    resource.contained = tuple(text for text in resource.contained if type_of(text) in _READ)
