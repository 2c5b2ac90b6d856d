"""A batch as what must change: the rows to write, the rows to remove, and the ledger's entries."""

from collections.abc import Sequence
from itertools import chain, groupby
from operator import attrgetter

import msgspec

from scoring.contract.cells.values import MAX_ID_CHARACTERS
from scoring.intake.fhir.batches import Batch
from scoring.intake.fhir.ledger import Alias, Known, PackedEntry, pack
from scoring.intake.fhir.outcomes import Outcome, outcomes_of
from scoring.intake.fhir.reading import Options, Reading, Remark
from scoring.intake.fhir.resources import TYPES
from scoring.intake.fhir.rows import Key, Row
from scoring.intake.fhir.texts import Place

# The types that many others refer to.
_LENDERS = ("Patient", "Encounter", "Condition", "Medication")
_as_lines = msgspec.json.Encoder().encode_lines


class Table(msgspec.Struct):
    columns: tuple[str, ...] = ()
    # A JSON array for each row.
    lines: bytearray = bytearray()

    def add(self, rows: Sequence[msgspec.Struct], outcomes: list[Outcome]) -> None:
        """The rows come from these outcomes, in which a fault is then sought."""
        lines = _as_lines(rows)
        if b"\\" in lines and rb"\u0000" in lines:
            _refuse_any_nul(outcomes)
        if rows:
            self.columns = rows[0].__struct_fields__
            self.lines += lines


class Changes(msgspec.Struct, tag=True):
    # How many resources were read, and how many of each type were skipped or remarked on.
    resources: int
    skipped: dict[str, int]
    remarks: dict[tuple[Remark, str], int]

    # By the name of the source. `ahead` counts the rows whose date has not come.
    rows: dict[str, Table] = {}
    removed: dict[str, list[Key]] = {}
    ahead: dict[str, int] = {}

    ledger: Table = msgspec.field(default_factory=Table)
    aliases: Table = msgspec.field(default_factory=Table)
    # The references and aliases in those two.
    names: list[str] = []
    # The references whose stored entries these replace.
    replaced: list[str] = []
    # Those of them that were another patient's, each with the place of its new version.
    displaced: dict[str, Place] = {}
    # The entries that later batches are likely to want.
    lenders: dict[str, PackedEntry] = {}

    # The rest is followed up once all files are read. First, whose dependants to read again.
    lending_anew: list[str] = []
    # The patients of Coverages, and the patient and first day of each one that is replaced.
    covered: set[str] = set()
    old_coverage: set[tuple[str, str]] = set()
    has_merges: bool = False


def changes_of(batch: Batch, entries: list[PackedEntry], options: Options) -> Changes:
    """`entries` are those that the ledger has for the batch's names."""
    reading = Reading(Known(entries), options)
    changes = Changes(sum(map(len, batch.by_type.values())), batch.skipped, reading.remarks)
    for kind, outcomes in outcomes_of(batch, reading):
        _add_rows(changes, outcomes, options.today)
        _add_entries(changes, outcomes)
        _refuse_odd_ids(kind, outcomes)
        if kind in _LENDERS:
            changes.lenders |= {one.entry.reference: pack(one.entry) for one in outcomes}
        if kind in ("Patient", "Coverage"):
            for outcome in outcomes:
                _note(changes, outcome)
    return changes


def _add_rows(changes: Changes, outcomes: list[Outcome], today: str) -> None:
    for _, run in groupby(chain.from_iterable(map(attrgetter("rows"), outcomes)), type):
        rows: list[Row] = list(run)
        source = rows[0].source
        changes.rows.setdefault(source.name, Table()).add(rows, outcomes)
        days = filter(None, map(attrgetter(source.due[0] if source.due else "birth_date"), rows))
        changes.ahead[source.name] = changes.ahead.get(source.name, 0) + sum(
            map(today.__lt__, days)
        )


def _add_entries(changes: Changes, outcomes: list[Outcome]) -> None:
    entries = list(map(attrgetter("entry"), outcomes))
    aliases = [
        Alias(name, entry.reference, entry.patient_id)
        for entry in filter(attrgetter("aliases"), entries)
        for name in dict.fromkeys(entry.aliases.split())
    ]
    changes.ledger.add(entries, outcomes)
    changes.aliases.add(aliases, outcomes)
    changes.names += map(attrgetter("reference"), entries)
    changes.names += map(attrgetter("alias"), aliases)
    for outcome in outcomes:
        if outcome.lends_anew:
            changes.lending_anew.append(outcome.entry.reference)
        if outcome.displaces:
            changes.displaced[outcome.entry.reference] = outcome.version.place.without_content()
        if outcome.stored:
            changes.replaced.append(outcome.entry.reference)
            if outcome.version.kind != "Patient":
                _remove_leftovers(changes, outcome, outcome.stored.parts or 0)


def _note(changes: Changes, outcome: Outcome) -> None:
    """What a Patient or a Coverage means beyond its own rows."""
    entry, old, kind = outcome.entry, outcome.stored, outcome.version.kind
    if kind == "Coverage":
        changes.covered.update(one.patient_id for one in (entry, old) if one and one.patient_id)
        if old and old.patient_id and old.first_day:
            changes.old_coverage.add((old.patient_id, old.first_day))
    else:
        changes.has_merges |= entry.parts == 0
        # A patient's row may have come from a table, and so have no entry.
        _remove_leftovers(changes, outcome, 1)


def _remove_leftovers(changes: Changes, outcome: Outcome, rows_before: int) -> None:
    """Such as a component or a claim line that the new version no longer has."""
    for kind in TYPES[outcome.version.kind].gives:
        now = list(map(type, outcome.rows)).count(kind)
        for number in range(now + 1, rows_before + 1):
            key = kind.key(outcome.entry.reference, number)
            changes.removed.setdefault(kind.source.name, []).append(key)


def _refuse_odd_ids(kind: str, outcomes: list[Outcome]) -> None:
    def are_sound(some: list[Outcome]) -> bool:
        references = list(map(attrgetter("entry.reference"), some))
        joined, longest = "".join(references), max(map(len, references), default=0)
        is_short = longest <= len(f"{kind}/") + MAX_ID_CHARACTERS
        return is_short and joined.count("/") == len(some) and joined == "".join(joined.split())

    # It is far quicker to check many at once.
    if not are_sound(outcomes):
        odd = next(outcome for outcome in outcomes if not are_sound([outcome]))
        fault = f"its id has a space or a slash, or over {MAX_ID_CHARACTERS} characters"
        raise odd.version.place.refusal(fault)


def _refuse_any_nul(outcomes: list[Outcome]) -> None:
    for outcome in outcomes:
        cells = chain(*map(msgspec.structs.astuple, (outcome.entry, *outcome.rows)))
        if any("\0" in cell for cell in cells if isinstance(cell, str)):
            fault = "it holds a NUL character, which Postgres cannot store"
            raise outcome.version.place.refusal(fault)
