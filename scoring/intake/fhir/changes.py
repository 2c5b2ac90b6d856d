"""A batch as what must change: the rows to write, the rows to remove, and the ledger's entries."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, filterfalse, groupby
from operator import attrgetter

import msgspec

from scoring.contract.cells.values import MAX_ID_CHARACTERS
from scoring.intake.fhir.batches import Batch
from scoring.intake.fhir.ledger import Alias, Known, PackedEntry, pack
from scoring.intake.fhir.outcomes import Outcome, outcomes_of
from scoring.intake.fhir.reading import Options, Reading, Remark
from scoring.intake.fhir.resources import TYPES
from scoring.intake.fhir.rows import Key, Row

# The types that many others refer to.
_LENDERS = ("Patient", "Encounter", "Condition", "Medication")
_is_reference = re.compile(rf"[A-Za-z]+/[^\s/]{{1,{MAX_ID_CHARACTERS}}}").fullmatch
_as_lines = msgspec.json.Encoder().encode_lines


class Table(msgspec.Struct, frozen=True):
    columns: tuple[str, ...] = ()
    # A JSON array for each row.
    lines: bytes = b""


class Changes(msgspec.Struct, tag=True):
    # How many resources were read, and how many of each type were skipped or remarked on.
    resources: int
    skipped: dict[str, int]
    remarks: dict[tuple[Remark, str], int]

    # By the name of the source. `ahead` counts the rows whose date has not come.
    rows: dict[str, Table] = {}
    removed: dict[str, list[Key]] = {}
    ahead: dict[str, int] = {}

    ledger: Table = Table()
    aliases: Table = Table()
    # The references and aliases in those two.
    names: list[str] = []
    # The references whose stored entries these replace.
    replaced: list[str] = []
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
    outcomes = outcomes_of(batch, reading)
    changes = Changes(sum(map(len, batch.by_type.values())), batch.skipped, reading.remarks)
    # A large index takes keys over twice as fast in their order.
    changes.names = sorted(outcomes)
    in_order = list(map(outcomes.__getitem__, changes.names))
    _add_rows(changes, in_order, options.today)
    _add_entries(changes, in_order)
    for kind in (*_LENDERS, "Coverage"):
        references = (version.reference for version in batch.by_type[kind])
        for outcome in filter(None, map(outcomes.get, references)):
            _note(changes, outcome)
    _require_storable(changes, outcomes)
    return changes


def _add_rows(changes: Changes, outcomes: list[Outcome], today: str) -> None:
    by_kind: dict[type[Row], list[Row]] = defaultdict(list)
    for kind, run in groupby(chain.from_iterable(map(attrgetter("rows"), outcomes)), type):
        by_kind[kind] += run
    for kind, rows in by_kind.items():
        source = kind.source
        changes.rows[source.name] = _table_of(rows)
        days = filter(None, map(attrgetter(source.due[0] if source.due else "birth_date"), rows))
        changes.ahead[source.name] = sum(map(today.__lt__, days))


def _add_entries(changes: Changes, outcomes: list[Outcome]) -> None:
    entries = list(map(attrgetter("entry"), outcomes))
    aliases = [
        Alias(name, entry.reference, entry.patient_id)
        for entry in filter(attrgetter("aliases"), entries)
        for name in set(entry.aliases.split())
    ]
    aliases.sort(key=attrgetter("alias"))
    changes.ledger, changes.aliases = _table_of(entries), _table_of(aliases)
    changes.names += map(attrgetter("alias"), aliases)
    changes.lending_anew = [outcome.entry.reference for outcome in outcomes if outcome.lends_anew]
    for outcome in outcomes:
        if outcome.stored:
            changes.replaced.append(outcome.entry.reference)
            if outcome.version.kind != "Patient":
                _remove_leftovers(changes, outcome, outcome.stored.parts or 0)


def _table_of(rows: Sequence[msgspec.Struct]) -> Table:
    return Table(rows[0].__struct_fields__, _as_lines(rows)) if rows else Table()


def _note(changes: Changes, outcome: Outcome) -> None:
    """What a lender or a Coverage means beyond its own rows."""
    entry, old, kind = outcome.entry, outcome.stored, outcome.version.kind
    if kind == "Coverage":
        changes.covered.update(one.patient_id for one in (entry, old) if one and one.patient_id)
        if old and old.patient_id and old.first_day:
            changes.old_coverage.add((old.patient_id, old.first_day))
        return
    changes.lenders[entry.reference] = pack(entry)
    if kind == "Patient":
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


def _require_storable(changes: Changes, outcomes: Mapping[str, Outcome]) -> None:
    """These are far quicker to check for a whole batch than for each resource."""
    for reference in filterfalse(_is_reference, outcomes):
        fault = f"its id has a space or a slash, or over {MAX_ID_CHARACTERS} characters"
        raise outcomes[reference].version.place.refusal(fault)
    if any(rb"\u0000" in table.lines for table in (changes.ledger, *changes.rows.values())):
        for outcome in outcomes.values():
            cells = chain(*map(msgspec.structs.astuple, (outcome.entry, *outcome.rows)))
            if any("\0" in cell for cell in cells if isinstance(cell, str)):
                fault = "it holds a NUL character, which Postgres cannot store"
                raise outcome.version.place.refusal(fault)
