"""A portion is read in two steps, since the ledger must be asked between them."""

from typing import Protocol

from scoring.intake.fhir.batches import Names, batch_of
from scoring.intake.fhir.changes import Changes, changes_of
from scoring.intake.fhir.ledger import PackedEntry
from scoring.intake.fhir.portions import Portion
from scoring.intake.fhir.reading import Options


class Reader(Protocol):
    def decode(self, portion: Portion) -> Names: ...

    def convert(self, entries: list[PackedEntry]) -> Changes:
        """Of the portion that was decoded last. `entries` are the ledger's, for its names."""


class LocalReader:
    """It reads in this process."""

    def __init__(self, options: Options) -> None:
        self.options = options

    def decode(self, portion: Portion) -> Names:
        self._batch = batch_of(portion, self.options.charset)
        return self._batch.names()

    def convert(self, entries: list[PackedEntry]) -> Changes:
        changes = changes_of(self._batch, entries, self.options)
        del self._batch
        return changes
