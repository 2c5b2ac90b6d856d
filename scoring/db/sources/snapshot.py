"""Reading a model's inputs from the sources, all as of one instant."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl
from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Integer,
    Row,
    Select,
    Text,
    func,
    select,
    true,
)

from scoring.contract.cells.cleaning import Cleaned, settle_repeats
from scoring.contract.frames import Records
from scoring.contract.inputs import Input, combined
from scoring.contract.model import Step
from scoring.contract.sources import PATIENTS, Source
from scoring.db.arrays import array_of
from scoring.db.bulk import read_parts
from scoring.db.connection import safe_errors
from scoring.db.sources import roster, transfer
from scoring.db.sources.hashing import record_hash
from scoring.db.sources.packing import Unpacked, read_packed
from scoring.db.sources.relation import Relation
from scoring.db.sources.relations import Relations
from scoring.db.statements import execute_sql

# A value's text, and so what is read of it, depends on these.
_PIN_FORMATS = (
    "SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 1"
)
_PER_SCAN = "max_parallel_workers_per_gather"
# Postgres takes no higher number.
_MOST_PER_SCAN = 1024


@dataclass(frozen=True)
class Batch:
    """Some subjects' records, as of one instant."""

    records: Records
    # `subject_id`, `fingerprint` and `own` of those that exist.
    fingerprints: pl.DataFrame
    # `subject_id`, `patient_id` and `why` of each record that was set aside.
    set_aside: pl.DataFrame
    counts: Counter[str]
    # How many records were read, whether they could be used or not.
    size: int


@dataclass(frozen=True)
class Size:
    rows: int
    # Those that a model would read, had their date come.
    waiting: int


@dataclass(frozen=True)
class Snapshot:
    """Some sources at one instant, less the records that are dated after `as_of`.

    With a source database, there is one instant for each of the two servers.
    """

    # To the database of results. A source is read on `connection_to(source)`.
    connection: Connection
    source_connection: Connection
    relations: dict[Source, Relation]
    as_of: date

    def connection_to(self, source: Source) -> Connection:
        return self.source_connection if self.relations[source].remote else self.connection

    def share_scans(self, workers: int) -> None:
        """Let Postgres split each pass over a source among so many of its own processes."""
        allowed = func.current_setting(_PER_SCAN).cast(Integer)
        raised = func.greatest(allowed, min(workers, _MOST_PER_SCAN)).cast(Text)
        # A site that has turned parallel queries off has its reasons.
        setting = select(func.set_config(_PER_SCAN, raised, True)).where(allowed > 0)
        for connection in {self.connection, self.source_connection}:
            connection.execute(setting)

    def patients_beside(self, source: Source) -> FromClause:
        """Each `patient_id` of patients, in a form that a query on the source can join."""
        patients = self.relations[PATIENTS]
        if patients.remote == self.relations[source].remote:
            return patients.rows
        return select(func.unnest(array_of(self._patient_ids)).label("patient_id")).subquery()

    @cached_property
    def _patient_ids(self) -> pl.Series:
        parts = self._read(Input(PATIENTS, ("patient_id",)), true())
        return pl.concat(parts)["patient_id"].drop_nulls()

    def is_sampled(self, source: Source, one_in: int) -> ColumnElement[bool]:
        """Whether a record is of one known patient in so many. An index can find those."""
        sampled = self.relations[PATIENTS].is_sampled(one_in)
        ids = pl.concat(self._read(Input(PATIENTS, ("patient_id",)), sampled))["patient_id"]
        return self.relations[source].holding("patient_id", ids.drop_nulls().to_list())

    def batch(self, model: Step, subjects: list[str]) -> Batch:
        """What the model reads of these subjects. Those that no longer exist are left out."""
        key = model.subject_key
        found = {read.source: self._of_subjects(model, read, subjects) for read in model.inputs}
        existing = self._known(model, found[model.subjects].rows)[key]
        found = {source: part.of_only(key, existing) for source, part in found.items()}
        cleaned = {
            source.name: self._clean(source, part.rows, compare_keys=True)
            for source, part in found.items()
        }
        set_aside = [
            part.set_aside.select("patient_id", "why", subject_id=key) for part in cleaned.values()
        ]
        return Batch(
            records={name: part.records for name, part in cleaned.items()},
            fingerprints=_fingerprints(model, found),
            set_aside=pl.concat(set_aside),
            counts=sum((part.counts for part in cleaned.values()), Counter()),
            size=sum(part.rows.height for part in found.values()),
        )

    def records(self, inputs: Iterable[Input], patients: list[str] | None = None) -> Records:
        """All the records of known patients, or of these alone."""
        records: dict[str, pl.DataFrame] = {}
        # The patients come first, as the other sources are checked against them.
        for read in combined(Input(PATIENTS, ("patient_id",)), *inputs):
            source = read.source
            rows = pl.concat(part.records for part in self.parts(read, patients))
            if self.relations[source].may_repeat:
                rows = settle_repeats(source, rows.with_columns(why=pl.lit(None, pl.String)))
                rows = rows.filter(pl.col("why").is_null()).drop("why")
            if source.names_a_patient:
                known = rows["patient_id"].is_in(records["patients"]["patient_id"].implode())
                # A column at a time, so that the table is never in memory twice.
                rows = pl.DataFrame([rows.drop_in_place(n).filter(known) for n in rows.columns])
            records[source.name] = rows
        return records

    def parts(self, read: Input, patients: list[str] | None = None) -> Iterator[Cleaned]:
        """All of a source, or some patients' rows, a part at a time. Keys are not compared."""
        relation = self.relations[read.source]
        theirs = true() if patients is None else relation.holding("patient_id", patients)
        for part in self._read(read, theirs):
            yield self._clean(read.source, part, compare_keys=False)

    def count(self, source: Source) -> int:
        (count,) = self.ask(source, select(func.count()))
        return int(count)

    def size(self, read: Input) -> Size:
        relation = self.relations[read.source]
        waits = ~relation.is_due(self.as_of) & relation.is_needed(read)
        rows, waiting = self.ask(read.source, select(func.count(), func.count().filter(waits)))
        return Size(rows, waiting)

    def holds_patient(self, source: Source, patient: str) -> bool:
        theirs = self.relations[source].holding("patient_id", [patient])
        (count,) = self.ask(source, select(func.count()).where(theirs))
        return bool(count)

    def ask(self, source: Source, totals: Select[*tuple[int, ...]]) -> Row[*tuple[int, ...]]:
        """The one row of some totals over a source."""
        with safe_errors(source.name):
            rows = self.relations[source].rows
            return self.connection_to(source).execute(totals.select_from(rows)).one()

    def _of_subjects(self, model: Step, read: Input, subjects: list[str]) -> Unpacked:
        relation = self.relations[read.source]
        key = model.subject_key
        values, schema = self._sent(read)
        # The ids that were asked for can be sent as they are.
        values[key] = relation.exact(key)
        hashed = record_hash(relation, read, self.as_of, key)
        theirs = relation.is_read(read, self.as_of) & relation.holding(key, subjects)
        with safe_errors(read.source.name):
            return read_packed(self.connection_to(read.source), values, schema, key, hashed, theirs)

    def _known(self, model: Step, subjects: pl.DataFrame) -> pl.DataFrame:
        """Less any record, such as a note, whose patient is unknown."""
        if not model.scores_records:
            return subjects
        known = roster.shown(self.connection, among=subjects["patient_id"])
        return subjects.filter(pl.col("patient_id").is_in(known.implode()))

    def _read(self, read: Input, condition: ColumnElement[bool]) -> Iterator[pl.DataFrame]:
        """The records as Postgres sends them."""
        values, schema = self._sent(read)
        is_read = self.relations[read.source].is_read(read, self.as_of)
        chosen = select(*values.values()).where(is_read, condition)
        with safe_errors(read.source.name):
            yield from read_parts(self.connection_to(read.source), chosen, schema)

    def _sent(self, read: Input) -> tuple[dict[str, ColumnElement[Any]], pl.Schema]:
        """What Postgres is asked for of each column, and the type that it comes in."""
        relation = self.relations[read.source]
        connection = self.connection_to(read.source)
        values = {}
        schema = pl.Schema()
        for column in relation.columns_read(read):
            values[column.name] = transfer.sent_value(connection, relation, column, self.as_of)
            schema[column.name] = transfer.sent_type(relation, column)
        return values, schema

    def _clean(self, source: Source, rows: pl.DataFrame, compare_keys: bool) -> Cleaned:
        connection = self.connection_to(source)
        return transfer.received(connection, self.relations[source], rows, compare_keys)


@contextmanager
def snapshot(relations: Relations, sources: Iterable[Source], as_of: date) -> Iterator[Snapshot]:
    """A transaction that holds up TRUNCATE on the sources, so keep it short."""
    ours = relations.connection
    with ExitStack() as stack:
        theirs = stack.enter_context(relations.source_connection())
        found = {source: relations.look_up(theirs, source) for source in (PATIENTS, *sources)}
        if theirs is not ours:
            stack.enter_context(_frozen(theirs, [one for one in found.values() if one.remote]))
        stack.enter_context(_frozen(ours, [one for one in found.values() if not one.remote]))
        yield Snapshot(ours, theirs, found, as_of)


@contextmanager
def _frozen(connection: Connection, relations: list[Relation]) -> Iterator[None]:
    """All of this is allowed on a hot standby."""
    tables = sorted({table for relation in relations for table in relation.tables})
    with connection.begin():
        execute_sql(connection, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        execute_sql(connection, _PIN_FORMATS)
        # Before any query: a snapshot taken earlier would see a reloaded table as empty.
        if tables:
            execute_sql(connection, f"LOCK TABLE {', '.join(tables)} IN ACCESS SHARE MODE")
        yield


def count_orphans(connection: Connection, rows: FromClause, patients: FromClause) -> int:
    """How many rows name a patient who is not among the patients. No model reads them."""
    owner = select(patients.c.patient_id).where(patients.c.patient_id == rows.c.patient_id)
    orphans = select(func.count()).select_from(rows).where(~owner.exists())
    return connection.execute(orphans).scalar_one()


def _fingerprints(model: Step, found: Mapping[Source, Unpacked]) -> pl.DataFrame:
    """`own` is the part of a fingerprint that is from the sources that the model learns from."""
    parts = []
    for source, part in found.items():
        own = pl.col("fingerprint") if source in model.learns_from else pl.lit(0, pl.Int64)
        parts.append(part.totals.select("subject_id", "fingerprint", own=own))
    return pl.concat(parts).group_by("subject_id").sum()
