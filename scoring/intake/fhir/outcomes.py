"""What each resource of a batch comes to, beside the versions of it that came before."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from scoring.intake.fhir.batches import Batch
from scoring.intake.fhir.contained import contained_entries, drop_unread
from scoring.intake.fhir.datatypes import Fault
from scoring.intake.fhir.dates import seconds_of
from scoring.intake.fhir.ledger import Entry
from scoring.intake.fhir.reading import Reading, Remark
from scoring.intake.fhir.rows import Row
from scoring.intake.fhir.texts import FAULTS
from scoring.intake.fhir.versions import Version

# A deletion with no time of its own comes just after the version that it deletes.
_A_MOMENT = 1e-5
# No version of a document that was replaced is new enough to bring it back.
_FOR_GOOD = sys.float_info.max
# The objects of this many resources stay in the processor's cache until they are done with.
_AT_ONCE = 128


class Outcome(msgspec.Struct, gc=False):
    version: Version
    entry: Entry
    rows: Sequence[Row]
    # As the ledger has it.
    stored: Entry | None
    # Whether others may have drawn something else from an earlier version.
    lends_anew: bool = False
    # Whether it takes the stored one from another patient, with no time to show that it is later.
    displaces: bool = False


def outcomes_of(batch: Batch, reading: Reading) -> Iterator[tuple[str, list[Outcome]]]:
    """A few of one type at a time. It uses up the batch, which frees the resources."""
    for kind, versions in batch.by_type.items():
        # An outcome is not final while another version of its resource may follow.
        count = len(versions) if kind in batch.repeated_types else _AT_ONCE
        while versions:
            outcomes: dict[str, Outcome] = {}
            for version in versions[:count]:
                try:
                    _apply(version, reading, outcomes)
                except FAULTS as fault:
                    raise version.place.refusal_for(fault) from None
            del versions[:count]
            yield kind, list(outcomes.values())


def _apply(version: Version, reading: Reading, outcomes: dict[str, Outcome]) -> None:
    resource, reference = version.resource, version.reference
    updated = seconds_of(version.last_updated) if version.last_updated else None
    entry = reading.entry = Entry(reference, None, updated)
    earlier = reading.known.entries.get(reference)
    if earlier:
        entry.patient_id = earlier.patient_id
        if earlier.updated is not None:
            if earlier.updated > (updated or earlier.updated) or earlier.updated == _FOR_GOOD:
                reading.remark(Remark.OUTDATED)
                return
            entry.updated = updated or earlier.updated + (_A_MOMENT if resource is None else 0)

    rows: Sequence[Row] = ()
    if resource and resource.is_void():
        reading.remark(Remark.VOID)
    elif resource:
        reading.borrowed = False
        reading.contained = contained_entries(resource, reading) if resource.contained else {}
        rows = resource.read(reading)
        entry.parts = len(rows)
        if reading.borrowed:
            drop_unread(resource)
            entry.body = msgspec.json.encode(resource).decode()
        if version.alias:
            aliases = f"{version.alias} {entry.aliases or ''}".split()
            entry.aliases = " ".join(dict.fromkeys(aliases))

    outcome = Outcome(version, entry, rows, earlier)
    if earlier:
        outcome.lends_anew = earlier.lent() != entry.lent()
        outcome.displaces = updated == earlier.updated and _is_of_another(earlier, outcome)
        if twice := outcomes.get(reference):
            if outcome.displaces and _folder_of(twice.version) == _folder_of(version):
                raise Fault(clash_with(f"a resource at {twice.version.place}"))
            outcome.displaces = twice.displaces
            outcome.stored = twice.stored
            outcome.lends_anew |= twice.lends_anew
    outcomes[reference] = outcome
    reading.known.add(entry)
    for replaced in resource.replaces() if resource and rows else ():
        if replaced != reference:
            _apply(Version(version.kind, replaced, version.place, None), reading, outcomes)
            withdrawn = reading.known.entries[replaced]
            withdrawn.updated, withdrawn.patient_id = _FOR_GOOD, entry.patient_id


def clash_with(other: str) -> str:
    """Some programs number the resources of each bundle from 1."""
    return (
        f"it has the type and id of {other}, and is about another patient. "
        "If it is a later version, import it afterwards"
    )


def _is_of_another(earlier: Entry, outcome: Outcome) -> bool:
    if not (earlier.parts and outcome.rows):
        return False
    if outcome.version.kind == "Patient":
        return earlier.first_day != outcome.entry.first_day
    return earlier.patient_id != outcome.entry.patient_id


def _folder_of(version: Version) -> Path:
    return version.place.piece.path.parent
