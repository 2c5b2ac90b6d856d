"""Medication. It gives no row, and lends its code and name to the orders that refer to it."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from scoring.intake.fhir.concepts import (
    ABSENT,
    CACHED,
    CodeableConcept,
    Concept,
    concept,
)
from scoring.intake.fhir.datatypes import (
    Coding,
    Element,
    Identifier,
    Reference,
)
from scoring.intake.fhir.ledger import Entry
from scoring.intake.fhir.reading import Reading
from scoring.intake.fhir.references import aliases_of
from scoring.intake.fhir.resources.base import Link, Resource
from scoring.intake.fhir.rows import Row


class Drug(NamedTuple):
    system: str | None = None
    code: str | None = None
    name: str | None = None


@lru_cache(maxsize=CACHED)
def drug_of(drug: Concept) -> Drug:
    system, codes = drug.drugs
    best = (coding.display for coding in drug.codings if coding.code in codes)
    name = drug.text or next(best, "") or _listed_name(drug.codings) or drug.words
    return Drug(system, codes[0] if codes else None, name)


def _listed_name(codes: Iterable[Coding | Identifier]) -> str | None:
    """Some sites have a code system, or a kind of identifier, whose values are drugs' names."""
    names = (
        c.code if isinstance(c, Coding) else c.value for c in codes if c.system.endswith("name")
    )
    return next(names, None)


class Ingredient(Element):
    item_codeable_concept: CodeableConcept = ABSENT
    item_reference: Reference | None = None


class Medication(Resource):
    identifier: tuple[Identifier, ...] = ()
    code: CodeableConcept = ABSENT
    ingredient: tuple[Ingredient, ...] = ()

    def links(self) -> Iterable[Link]:
        return ((part.item_reference, "Medication") for part in self.ingredient)

    def read(self, reading: Reading) -> list[Row]:
        entry = reading.entry
        entry.aliases = " ".join(aliases_of("Medication", self.identifier)) or None
        self.lend(entry, reading)
        return []

    def lend(self, entry: Entry, reading: Reading) -> None:
        """One with no name, such as an infusion that is mixed to order, takes its ingredients'."""
        system, code, name = drug_of(concept(self.code))
        name = name or _listed_name(self.identifier)
        if not name:
            names = (_ingredient_name(part, reading) for part in self.ingredient)
            name = " / ".join(filter(None, names)) or None
        entry.code_system, entry.code, entry.name = system, code, name


def _ingredient_name(part: Ingredient, reading: Reading) -> str | None:
    if item := part.item_reference:
        is_ours = item.reference.startswith("Medication")
        ingredient = reading.borrow(item.reference) if is_ours else None
        # Mixtures of mixtures could name each other for ever.
        is_simple = ingredient and not (ingredient.links or ingredient.lacks)
        return (ingredient and is_simple and ingredient.name) or item.display or None
    return drug_of(concept(part.item_codeable_concept)).name
