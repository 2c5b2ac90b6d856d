"""Files as bounded batches of resources, each with the names that it refers to."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from scoring.intake.fhir.references import normalize
from scoring.intake.fhir.resources import TYPES
from scoring.intake.fhir.texts import FAULTS, Place, texts_of
from scoring.intake.fhir.versions import Version, versions_in

BYTES_PER_BATCH = 24_000_000
# Each resource takes about this much memory, however short its text.
_LEAST_BYTES = 500


class Batch:
    def __init__(self, charset: str) -> None:
        self.charset = charset
        self.by_type: dict[str, list[Version]] = {kind: [] for kind in TYPES}
        # Every resource that these are, or may draw on.
        self.names: set[str] = set()

    def add(self, version: Version) -> None:
        names, resource = self.names, version.resource
        self.by_type[version.kind].append(version)
        names.add(version.reference)
        if resource is None:
            return
        try:
            for reference, kind in resource.links():
                # One that is among the names is in their form already.
                if reference and not (reference.reference and reference.reference in names):
                    names.add(normalize(reference, kind, version.neighbours or {}))
            if originals := resource.originals(self.charset):
                names.update(originals)
        except FAULTS as fault:
            raise version.place.refusal_for(fault) from None


def batches_of(
    paths: list[Path], charset: str, skipped: Counter[str], progress: Callable[[float], None]
) -> Iterator[Batch]:
    batch, room = Batch(charset), BYTES_PER_BATCH
    done, total = 0, sum(path.stat().st_size for path in paths) or 1
    for path in paths:
        progress(done / total)
        done += path.stat().st_size
        for line, text in texts_of(path):
            room -= len(text)
            for version in versions_in(text, Place(path, line), skipped):
                batch.add(version)
                room -= _LEAST_BYTES
                if room <= 0:
                    yield batch
                    batch, room = Batch(charset), BYTES_PER_BATCH
    yield batch


def batch_again(bodies: list[tuple[str, str | None]], charset: str, path: Path) -> Batch:
    """Of resources that the ledger kept, each with its aliases."""
    batch = Batch(charset)
    for body, aliases in bodies:
        [version] = versions_in(body.encode(), Place(path, 0), Counter())
        version.alias = aliases
        batch.add(version)
    return batch
