"""FHIR files into the source tables, within the caller's transaction.

The result does not depend on how resources are dealt among files and imports. One that is read
before what it refers to is read again when that comes, or changes.
"""

import gc
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from sqlalchemy import Connection

from scoring.contract.sources import SOURCES, Source
from scoring.db.fhir import ledger
from scoring.db.fhir.records import Records
from scoring.intake.fhir.batches import Batch, batch_again, batches_of
from scoring.intake.fhir.changes import Changes, changes_of
from scoring.intake.fhir.ledger import Entry, Known, Memory
from scoring.intake.fhir.reading import Options, Reading, Remark

# The longest chain of references: from a statement to its order, to a mixture, to an ingredient.
_ROUNDS = 5


class Loader:
    def __init__(self, connection: Connection, options: Options) -> None:
        self.connection = connection
        self.options = options
        self.records = Records(connection)
        self.resources = 0
        self.skipped = Counter[str]()
        self.remarks = Counter[tuple[Remark, str]]()
        # Rows whose date has not come.
        self.ahead = Counter[Source]()
        self._memory = Memory(is_first_import=ledger.is_empty(connection))
        # What must be followed up, once all files are read.
        self._changed: set[str] = set()
        self._covered: set[str] = set()
        self._old_coverage: set[tuple[str, str]] = set()
        self._has_merges = False

    def load(self, paths: list[Path], progress: Callable[[float], None]) -> None:
        with _hurrying():
            self._store_all(batches_of(paths, self.options.charset, self.skipped, progress))
        self._read_the_stale_again(paths[0])
        if self._has_merges:
            self._merge_patients()
        if self._covered:
            self.records.rebuild_coverage(self._old_coverage, self._covered)

    def _read_the_stale_again(self, path: Path) -> None:
        stale = ledger.Stale(self.connection)
        for _ in range(_ROUNDS):
            changed, self._changed = self._changed, set()
            if not stale.find(changed):
                break
            for name, rows in stale.mend_settings().items():
                if rows:
                    self.records.counts[SOURCES[name]]["changed"] += rows
            for bodies in stale.bodies():
                batch = batch_again(bodies, self.options.charset, path)
                known = Known(self._fetch(batch.names))
                self._store(changes_of(batch, Reading(known, self.options)))

    def _store_all(self, batches: Iterable[Batch]) -> None:
        """Postgres stores one batch while Python reads the next.

        A batch's entries are fetched before the batch ahead of it is stored, so that one's are
        handed on in memory.
        """
        waiting: deque[tuple[Batch, Future[dict[str, Entry]]]] = deque()
        storing: Future[None] | None = None
        latest: dict[str, Entry] = {}

        def convert() -> None:
            nonlocal storing, latest
            batch, fetching = waiting.popleft()
            self.resources += sum(map(len, batch.by_type.values()))
            reading = Reading(Known(fetching.result() | latest), self.options)
            changes = changes_of(batch, reading)
            self._take_note(reading, changes)
            if storing:
                storing.result()
            storing, latest = database.submit(self._store, changes), changes.entries

        with ThreadPoolExecutor(1) as database:
            for batch in batches:
                waiting.append((batch, database.submit(self._fetch, batch.names)))
                if len(waiting) > 1:
                    convert()
            while waiting:
                convert()
        if storing:
            storing.result()

    def _fetch(self, names: set[str]) -> dict[str, Entry]:
        at_hand, others = self._memory.recall(names)
        return {row[0]: Entry(*row) for row in ledger.named(self.connection, others)} | at_hand

    def _take_note(self, reading: Reading, changes: Changes) -> None:
        self.remarks += reading.remarks
        for source, rows in changes.rows.items():
            day = pl.col(source.due[0] if source.due else "birth_date")
            self.ahead[source] += rows.select((day > self.options.today).sum()).item()

    def _store(self, changes: Changes) -> None:
        if not changes.entries:
            return
        ledger.remove(self.connection, [old.reference for old in changes.replaced])
        ledger.add(self.connection, changes.ledger)
        for source, keys in changes.removed.items():
            self.records.remove(source, keys)
        for source, rows in changes.rows.items():
            self.records.write(source, rows, likely_new=not changes.replaced)
        self._remember(changes)

    def _remember(self, changes: Changes) -> None:
        aliases = changes.ledger["aliases"].drop_nulls().str.split(" ").explode()
        self._memory.add(changes.entries, pl.concat([changes.ledger["reference"], aliases]))
        self._changed.update(changes.lending_anew)
        for old in changes.replaced:
            if old.reference.startswith("Coverage/") and old.patient_id and old.first_day:
                self._old_coverage.add((old.patient_id, old.first_day))
                self._covered.add(old.patient_id)
        reference = pl.col("reference").str
        coverage = changes.ledger.filter(reference.starts_with("Coverage/"))
        self._covered.update(coverage["patient_id"].drop_nulls())
        merged = changes.ledger.filter(reference.starts_with("Patient/"), parts=0)
        self._has_merges |= not merged.is_empty()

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


@contextmanager
def _hurrying() -> Iterator[None]:
    """Python's settings for the length of an import.

    With the usual ones, the thread that feeds Postgres waits 5 ms for its turn at each step, and
    the collector walks each batch many times in search of cycles.
    """
    usual_interval, usual_thresholds = sys.getswitchinterval(), gc.get_threshold()
    sys.setswitchinterval(0.0002)
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        sys.setswitchinterval(usual_interval)
        gc.set_threshold(*usual_thresholds)
