"""A batch as what must change: the rows to write, the rows to remove, and the ledger's entries."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import msgspec
import polars as pl

from scoring.contract.cells.values import MAX_ID_CHARACTERS
from scoring.intake.fhir.batches import Batch
from scoring.intake.fhir.datatypes import Fault
from scoring.intake.fhir.dates import seconds_of
from scoring.intake.fhir.ledger import Entry, Known, PackedEntry, pack
from scoring.intake.fhir.reading import Options, Reading, Remark
from scoring.intake.fhir.resources import TYPES
from scoring.intake.fhir.rows import Key, PatientRow, Row, frame_of
from scoring.intake.fhir.texts import FAULTS
from scoring.intake.fhir.versions import Version

# A deletion with no time of its own comes just after the version that it deletes.
_A_MOMENT = 1e-5
# No version of a document that was replaced is new enough to bring it back.
_FOR_GOOD = float("inf")
# The types that many others refer to.
_LENDERS = ("Patient", "Encounter", "Condition", "Medication")
_REFERENCE = rf"^[A-Za-z]+/[^\s/]{{1,{MAX_ID_CHARACTERS}}}$"


class _Outcome(msgspec.Struct, gc=False):
    version: Version
    entry: Entry
    rows: Sequence[Row]
    # As the ledger has it.
    stored: Entry | None
    # Whether others may have drawn something else from an earlier version.
    lends_anew: bool = False


class Changes(msgspec.Struct, tag=True):
    # How many resources were read, and how many of each type were skipped or remarked on.
    resources: int
    skipped: dict[str, int]
    remarks: dict[tuple[Remark, str], int]

    # By the name of the source.
    rows: dict[str, pl.DataFrame] = {}
    removed: dict[str, list[Key]] = {}

    ledger: pl.DataFrame = msgspec.field(default_factory=pl.DataFrame)
    aliases: pl.DataFrame = msgspec.field(default_factory=pl.DataFrame)
    # The references whose stored entries these replace.
    replaced: list[str] = []
    # The patient and the first day of each Coverage among those.
    old_coverage: list[tuple[str, str]] = []
    # The entries that later batches are likely to want.
    lenders: dict[str, PackedEntry] = {}
    # The resources whose dependants must be read again.
    lending_anew: list[str] = []


def changes_of(batch: Batch, entries: list[PackedEntry], options: Options) -> Changes:
    """`entries` are those that the ledger has for the batch's names."""
    reading = Reading(Known(entries), options)
    outcomes: dict[str, _Outcome] = {}
    for version in chain(*batch.by_type.values()):
        try:
            _apply(version, reading, outcomes)
        except FAULTS as fault:
            raise version.place.refusal_for(fault) from None
        # It is freed far quicker now, while the processor's cache still holds it.
        version.resource = None

    changes = Changes(sum(map(len, batch.by_type.values())), batch.skipped, reading.remarks)
    rows: dict[type[Row], list[Row]] = defaultdict(list)
    for reference, outcome in outcomes.items():
        kind = outcome.version.kind
        for row in outcome.rows:
            rows[type(row)].append(row)
        if kind in _LENDERS:
            changes.lenders[reference] = pack(outcome.entry)
        if old := outcome.stored:
            changes.replaced.append(reference)
            if kind == "Coverage" and old.patient_id and old.first_day:
                changes.old_coverage.append((old.patient_id, old.first_day))
        if outcome.lends_anew:
            changes.lending_anew.append(reference)
        if old or kind == "Patient":
            _remove_leftovers(outcome, changes)
    changes.rows = {kind.source.name: frame_of(theirs) for kind, theirs in rows.items()}
    if outcomes:
        changes.ledger = frame_of([outcome.entry for outcome in outcomes.values()])
        changes.aliases = _aliases_in(changes.ledger)
        _require_storable(changes, outcomes)
    return changes


def _aliases_in(ledger: pl.DataFrame) -> pl.DataFrame:
    return (
        ledger.drop_nulls("aliases")
        .select("reference", "patient_id", alias=pl.col("aliases").str.split(" "))
        .explode("alias")
        .unique()
    )


def _apply(version: Version, reading: Reading, outcomes: dict[str, _Outcome]) -> None:
    resource, reference = version.resource, version.reference
    updated = seconds_of(version.last_updated) if version.last_updated else None
    entry = reading.entry = Entry(reference, updated=updated)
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
        rows = resource.read(reading)
        entry.parts = len(rows)
        if reading.borrowed:
            entry.body = msgspec.json.encode(resource).decode()
        if version.alias:
            aliases = f"{version.alias} {entry.aliases or ''}".split()
            entry.aliases = " ".join(dict.fromkeys(aliases))

    outcome = _Outcome(version, entry, rows, earlier)
    if earlier:
        outcome.lends_anew = earlier.lent() != entry.lent()
        if twice := outcomes.get(reference):
            _refuse_a_clash(twice, outcome)
            outcome.stored = twice.stored
            outcome.lends_anew |= twice.lends_anew
    outcomes[reference] = outcome
    reading.known.add(entry)
    for replaced in resource.replaces() if resource and rows else ():
        if replaced != reference:
            _apply(Version(version.kind, replaced, version.place, None), reading, outcomes)
            withdrawn = reading.known.entries[replaced]
            withdrawn.updated, withdrawn.patient_id = _FOR_GOOD, entry.patient_id


def _refuse_a_clash(first: _Outcome, second: _Outcome) -> None:
    """Some programs number the resources of each bundle from 1."""
    place = first.version.place
    is_one_export = place.piece.path.parent == second.version.place.piece.path.parent
    is_undecided = first.version.last_updated == second.version.last_updated
    both_stand = first.rows and second.rows
    if is_one_export and is_undecided and both_stand and _who(first) != _who(second):
        raise Fault(
            f"it has the type and id of a resource at {place}, and is about another patient. "
            "If it is a later version, import it afterwards"
        )


def _who(outcome: _Outcome) -> str | None:
    row = outcome.rows[0]
    return row.birth_date if isinstance(row, PatientRow) else outcome.entry.patient_id


def _remove_leftovers(outcome: _Outcome, changes: Changes) -> None:
    """Such as a component or a claim line that the new version no longer has."""
    reference, kind_name = outcome.entry.reference, outcome.version.kind
    # A patient's row may have come from a table, and so have no entry.
    before = 1 if kind_name == "Patient" else outcome.stored and outcome.stored.parts
    for kind in TYPES[kind_name].gives if before else ():
        now = sum(isinstance(row, kind) for row in outcome.rows)
        numbers = range(now + 1, (before or 0) + 1)
        keys = [kind.key(reference, number) for number in numbers]
        changes.removed.setdefault(kind.source.name, []).extend(keys)


def _require_storable(changes: Changes, outcomes: dict[str, _Outcome]) -> None:
    """These are far quicker to check for a whole batch than for each resource."""
    references = changes.ledger["reference"]
    if odd := references.filter(~references.str.contains(_REFERENCE)).first():
        place = outcomes[str(odd)].version.place
        raise place.refusal(
            f"its id has a space or a slash, or over {MAX_ID_CHARACTERS} characters"
        )
    for frame in (changes.ledger, *changes.rows.values()):
        texts = frame.with_columns(pl.selectors.list().as_expr().list.join(""))
        has_nul = pl.any_horizontal(pl.col(pl.String).str.contains("\0", literal=True))
        if key := texts.select(pl.first().filter(has_nul)).to_series().first():
            # A row's id begins with its resource's reference, unless it is a patient's.
            reference = "/".join(str(key).split("/")[:2])
            place = (outcomes.get(reference) or outcomes[f"Patient/{key!s}"]).version.place
            raise place.refusal("it holds a NUL character, which Postgres cannot store")
