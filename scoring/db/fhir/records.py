"""The rows that FHIR gives, into the source tables. It runs in the caller's transaction."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import msgspec
import sqlalchemy as sa
from sqlalchemy import Connection

from scoring.contract.sources import COVERAGE, PATIENTS, SOURCES, Source
from scoring.db.arrays import array_of
from scoring.db.fhir.indexes import Indexes
from scoring.db.json_rows import write_json_rows
from scoring.db.schema import fhir_aliases, fhir_resources, source_tables
from scoring.db.sources import staging
from scoring.db.statements import execute_sql, qualified_name

_ENTRY = fhir_resources.c
# Few servers give these, so a site may load them from a table. A Patient with none leaves them.
_KEPT_IF_ABSENT = ("race", "clinic", "clinician")


class Records:
    def __init__(self, connection: Connection, indexes: Indexes) -> None:
        self.connection = connection
        self._indexes = indexes
        # How many rows were added, changed, unchanged and removed.
        self.counts: dict[Source, Counter[str]] = defaultdict(Counter)
        self._staged: dict[Source, staging.Staged] = {}

    def write(
        self, source: Source, columns: tuple[str, ...], lines: bytes | bytearray, likely_new: bool
    ) -> None:
        """Each line is a row as a JSON array."""
        table = source_tables[source.name]
        written = None
        if likely_new:
            # Every view reads the patients, and none should have to wait for an import.
            is_bare = source != PATIENTS and self._indexes.are_dropped(table)
            copy = partial(write_json_rows, self.connection, table, columns, lines, not is_bare)
            written = staging.unless_a_key_is_taken(self.connection, copy)
        self.counts[source].update(vars(written or self._upsert(source, columns, lines)))

    def _upsert(
        self, source: Source, columns: tuple[str, ...], lines: bytes | bytearray
    ) -> staging.Written:
        self._indexes.need(source_tables[source.name])
        # One table serves every batch, since each new one would hold a lock until the commit.
        if source not in self._staged:
            name = f"fhir_{source.name}"
            self._staged[source] = staging.empty_stage(self.connection, name, source, columns)
        staged = self._staged[source]
        write_json_rows(self.connection, staged.table, columns, lines)
        if source == PATIENTS:
            self._fill_in_patients(staged.table)
        written = staging.upsert(self.connection, staged)
        execute_sql(self.connection, f"TRUNCATE {qualified_name(self.connection, staged.table)}")
        return written

    def _fill_in_patients(self, staged: sa.Table) -> None:
        stored = source_tables["patients"]
        filled = {
            name: sa.func.coalesce(staged.c[name], stored.c[name]) for name in _KEPT_IF_ABSENT
        }
        same = staged.c.patient_id == stored.c.patient_id
        self.connection.execute(staged.update().where(same).values(filled))

    def remove(self, source: Source, keys: Sequence[tuple[object, ...]]) -> None:
        if not keys:
            return
        table = source_tables[source.name]
        self._indexes.need(table)
        arrays = (
            array_of([str(part) for part in parts], str(table.c[name].type))
            for name, parts in zip(source.key, zip(*keys, strict=True), strict=True)
        )
        listed = sa.func.unnest(*arrays).table_valued(*source.key).render_derived()
        same = (table.c[name] == listed.c[name] for name in source.key)
        if removed := self.connection.execute(table.delete().where(*same)).rowcount:
            self.counts[source]["removed"] += removed

    def rebuild_coverage(
        self, before: Collection[tuple[str, str]], patients: Collection[str]
    ) -> None:
        """`before` has the keys that came from Coverages which have changed since.

        Of the Coverages that begin on one day, the row has the end of the longest.
        """
        is_open = sa.func.bool_or(_ENTRY.last_day.is_(None))
        end = sa.case((~is_open, sa.func.max(_ENTRY.last_day)))
        theirs = _ENTRY.patient_id.in_(sa.select(sa.func.unnest(array_of(list(patients)))))
        periods = (
            sa.select(_ENTRY.patient_id, _ENTRY.first_day.cast(sa.Text), end)
            .where(_is_a("Coverage"), _ENTRY.first_day.is_not(None), theirs)
            .group_by(_ENTRY.patient_id, _ENTRY.first_day)
        )
        rows = list(map(tuple, self.connection.execute(periods)))
        self.remove(COVERAGE, list(set(before) - {(patient, day) for patient, day, _ in rows}))
        if rows:
            lines = msgspec.json.Encoder().encode_lines(rows)
            self.write(COVERAGE, tuple(COVERAGE.names), lines, likely_new=False)

    def merged_patients(self) -> dict[str, str]:
        """Each id that was replaced, with the id that replaced it."""
        own_id = sa.func.substr(_ENTRY.reference, len("Patient/") + 1)
        merged = sa.select(own_id, _ENTRY.patient_id).where(_is_a("Patient"), _ENTRY.parts == 0)
        return dict(self.connection.execute(merged).all())

    def move(self, successors: Mapping[str, str]) -> list[tuple[str, str]]:
        """Give merged patients' records to their successors. Gives the keys of their coverage."""
        arrays = array_of(list(successors)), array_of(list(successors.values()))
        pairs = sa.func.unnest(*arrays).table_valued("old", "new").render_derived()
        covered = sa.select(_ENTRY.patient_id, _ENTRY.first_day.cast(sa.Text)).where(
            _is_a("Coverage"), _ENTRY.first_day.is_not(None), _ENTRY.patient_id == pairs.c.old
        )
        keys = [(patient, day) for patient, day in self.connection.execute(covered)]

        def moved(table: sa.Table) -> int:
            theirs = table.update().where(table.c.patient_id == pairs.c.old)
            return self.connection.execute(theirs.values(patient_id=pairs.c.new)).rowcount

        moved(fhir_resources)
        moved(fhir_aliases)
        for source in SOURCES.values():
            is_movable = source.names_a_patient and source != COVERAGE
            if is_movable and (rows := moved(source_tables[source.name])):
                self.counts[source]["changed"] += rows
        return keys


def _is_a(kind: str) -> sa.ColumnElement[bool]:
    """A range of the key, which its index finds. "0" is the character after "/"."""
    return (_ENTRY.reference > f"{kind}/") & (_ENTRY.reference < f"{kind}0")
