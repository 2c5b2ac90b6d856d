"""FHIR files into the source tables, within the caller's transaction.

The result does not depend on how resources are dealt among files and imports. One that is read
before what it refers to is read again when that comes, or changes.
"""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from threading import Lock

from sqlalchemy import Connection

from scoring.contract.sources import SOURCES
from scoring.db.fhir import ledger
from scoring.db.fhir.indexes import Indexes
from scoring.db.fhir.records import Records
from scoring.db.json_rows import write_json_rows
from scoring.db.schema import fhir_aliases, fhir_resources
from scoring.intake.fhir.batches import Names, batch_again
from scoring.intake.fhir.changes import Changes, changes_of
from scoring.intake.fhir.ledger import PackedEntry, pack
from scoring.intake.fhir.outcomes import clash_with
from scoring.intake.fhir.portions import portions_of, rough_size
from scoring.intake.fhir.reading import Options, Remark
from scoring.intake.fhir.texts import Place
from scoring.jobs.fhir.memory import Memory
from scoring.jobs.fhir.pipeline import Pipeline

# A smaller import is over before workers, or dropping indexes, would repay their cost.
LARGE_BYTES = 60_000_000
# The longest chain of references: from a statement to its order, to a mixture, to an ingredient.
_ROUNDS = 5


class Loader:
    def __init__(self, connection: Connection, options: Options, paths: list[Path]) -> None:
        self.connection = connection
        self.options = options
        self.paths = paths
        self._is_large = rough_size(paths) > LARGE_BYTES
        self._indexes = Indexes(connection, may_drop=self._is_large)
        self.records = Records(connection, self._indexes)
        self.resources = 0
        self.skipped = Counter[str]()
        self.remarks = Counter[tuple[Remark, str]]()
        # Rows whose date has not come.
        self.ahead = Counter[str]()
        self._connection_in_use = Lock()
        self._memory = Memory(is_first_import=ledger.is_empty(connection))
        # What must be followed up, once all files are read.
        self._changed: set[str] = set()
        self._covered: set[str] = set()
        self._old_coverage: set[tuple[str, str]] = set()
        self._has_merges = False

    def load(self, progress: Callable[[float], None]) -> None:
        pipeline = Pipeline(self.options, self._fetch, self._count_and_store)
        pipeline.run(portions_of(self.paths, progress), in_workers=self._is_large)
        self._indexes.need_all()
        self._read_the_stale_again()
        if self._has_merges:
            self._merge_patients()
        if self._covered:
            self.records.rebuild_coverage(self._old_coverage, self._covered)

    def _read_the_stale_again(self) -> None:
        stale = ledger.Stale(self.connection)
        for _ in range(_ROUNDS):
            changed, self._changed = self._changed, set()
            if not stale.find(changed):
                break
            for name, rows in stale.mend_settings().items():
                if rows:
                    self.records.counts[SOURCES[name]]["changed"] += rows
            for bodies in stale.bodies():
                batch = batch_again(bodies, self.options.charset, self.paths[0])
                self._store(changes_of(batch, self._fetch(batch.names()), self.options))

    def _fetch(self, names: Names) -> list[PackedEntry]:
        at_hand, others = self._memory.recall(names)
        if not others:
            return at_hand
        with self._connection_in_use:
            self._indexes.need(fhir_resources, fhir_aliases)
            stored = ledger.named(self.connection, others)
        return [*map(pack, map(tuple, stored)), *at_hand]

    def _count_and_store(self, changes: Changes) -> None:
        self.resources += changes.resources
        self.skipped.update(changes.skipped)
        self.remarks.update(changes.remarks)
        self.ahead.update(changes.ahead)
        with self._connection_in_use:
            self._refuse_a_clash(changes.displaced)
            self._store(changes)

    def _refuse_a_clash(self, displaced: dict[str, Place]) -> None:
        """Files in several folders may be several exports, of which the later ones win."""
        if not displaced or len({path.parent for path in self.paths}) > 1:
            return
        if reference := ledger.any_just_stored(self.connection, list(displaced)):
            raise displaced[reference].refusal(clash_with("an earlier resource in these files"))

    def _store(self, changes: Changes) -> None:
        if not changes.names:
            return
        if changes.replaced:
            self._indexes.need(fhir_resources, fhir_aliases)
            ledger.remove(self.connection, changes.replaced)
        for table, rows in ((fhir_resources, changes.ledger), (fhir_aliases, changes.aliases)):
            in_order = not self._indexes.are_dropped(table)
            write_json_rows(self.connection, table, rows.columns, rows.lines, in_order)
        for name, keys in changes.removed.items():
            self.records.remove(SOURCES[name], keys)
        for name, rows in changes.rows.items():
            self.records.write(SOURCES[name], rows.columns, rows.lines, not changes.replaced)
        self._remember(changes)

    def _remember(self, changes: Changes) -> None:
        self._memory.add(changes)
        self._changed.update(changes.lending_anew)
        self._old_coverage.update(changes.old_coverage)
        self._covered.update(changes.covered)
        self._has_merges |= changes.has_merges

    def _merge_patients(self) -> None:
        merged = self.records.merged_patients()
        successors = {old: _last_successor(old, merged) for old in merged}
        for patient, day in self.records.move(successors):
            self._old_coverage.add((patient, day))
            self._covered.add(successors[patient])


def _last_successor(patient: str, merged: dict[str, str]) -> str:
    passed = set()
    while patient in merged and patient not in passed:
        passed.add(patient)
        patient = merged[patient]
    return patient
