"""Reading a model's inputs from the source tables, and fingerprinting them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

import polars as pl
from psycopg import sql
from sqlalchemy import Connection

from scoring.contract.frames import Records, schema_of
from scoring.contract.model import Input, Model
from scoring.contract.sources import CODE_PATTERN, PATIENTS, Column, Source
from scoring.db.bulk import identifier, read_frame
from scoring.db.connection import driver
from scoring.db.files import query
from scoring.db.schema import corrections, source_tables

# A row's text, and so its fingerprint, depends on these.
_PINNED = "SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 1"

_KNOWN_PATIENT = sql.SQL("EXISTS (SELECT FROM ehr.patients p WHERE p.patient_id = t.patient_id{})")


@dataclass(frozen=True)
class Snapshot:
    """The sources at one instant, less the records that are dated after `as_of`."""

    connection: Connection
    model: Model
    as_of: date

    def changes(self, version: str, full: bool) -> pl.DataFrame:
        """The subjects to score again or withdraw, each with the size of its records."""
        select = query("changes").format(
            fingerprints=self._fingerprints(None), model=self.model.name, version=version, full=full
        )
        schema = pl.Schema({"subject_id": pl.String, "bytes": pl.Int64})
        return read_frame(self.connection, select, schema).sort("subject_id")

    def fingerprints(self, subjects: list[str]) -> pl.DataFrame:
        """The fingerprints of those of the subjects that exist."""
        schema = pl.Schema({"subject_id": pl.String, "fingerprint": pl.String, "bytes": pl.Int64})
        select = self._fingerprints(text_array(subjects))
        return read_frame(self.connection, select, schema).drop("bytes")

    def records(self, subjects: list[str]) -> Records:
        chosen = text_array(subjects)
        return {read.source.name: self._read(read, chosen) for read in self.model.inputs}

    def training_records(self) -> Records:
        columns: dict[Source, tuple[str, ...]] = {}
        for read in (*self.model.inputs, *self.model.training_inputs):
            columns[read.source] = columns.get(read.source, ()) + read.columns
        return {s.name: self._read(Input(s, names), None) for s, names in columns.items()}

    def has_records(self) -> bool:
        select = sql.SQL("SELECT {} LIMIT 1").format(self.rows(self.model.learns_from, None))
        return driver(self.connection).execute(select).rowcount > 0

    def _read(self, read: Input, subjects: sql.Composable | None) -> pl.DataFrame:
        schema = schema_of(read.source, read.columns)
        codes = [name for name, kind in schema.items() if kind == pl.List]
        select = sql.SQL("SELECT {} {}").format(
            self._values(read), self.rows(read.source, subjects)
        )
        as_text = pl.Schema({**schema, **dict.fromkeys(codes, pl.String())})
        frame = read_frame(self.connection, select, as_text)
        return frame.with_columns(pl.col(codes).str.extract_all(CODE_PATTERN))

    def _fingerprints(self, subjects: sql.Composable | None) -> sql.Composed:
        branch = sql.SQL(
            "SELECT {} AS subject_id, {} AS is_subject, ROW({}, {})::text AS record {}"
        )
        records = sql.SQL(" UNION ALL ").join(
            branch.format(
                sql.Identifier(self.model.subject_key),
                read.source == self.model.subjects,
                read.source.name,
                self._values(read),
                self.rows(read.source, subjects),
            )
            for read in self.model.inputs
        )
        return query("fingerprints").format(records=records)

    def _values(self, read: Input) -> sql.Composed:
        return sql.SQL(", ").join(self._value(read.source[name]) for name in read.columns)

    def _value(self, column: Column) -> sql.Composed:
        if column.kind == "codes":
            template = "array_to_string({name}, ' ')"
        elif column.kind == "flag":
            template = "{name}::text"
        elif column.name == "death_date":
            template = "CASE WHEN {name} <= {as_of} THEN {name} END"
        else:
            template = "{name}"
        return sql.SQL(template).format(name=sql.Identifier(column.name), as_of=self.as_of)

    def rows(self, source: Source, subjects: sql.Composable | None = None) -> sql.Composed:
        conditions: list[sql.Composable] = [sql.SQL("true")]
        if source.due:
            dates = sql.SQL(", ").join(map(sql.Identifier, source.due))
            conditions.append(sql.SQL("greatest({}) <= {}").format(dates, self.as_of))
        if source.names_a_patient:
            conditions.append(self._known_patient(subjects))
        if subjects is not None:
            key = sql.Identifier(self.model.subject_key)
            conditions.append(sql.SQL("{} = ANY({})").format(key, subjects))
        return sql.SQL("FROM {} t WHERE {}").format(
            _table(source), sql.SQL(" AND ").join(conditions)
        )

    def _known_patient(self, subjects: sql.Composable | None) -> sql.Composed:
        # Left alone, Postgres would hash every patient of the hospital for each batch.
        if subjects is None:
            narrowing: sql.Composable = sql.SQL("")
        elif self.model.subjects == PATIENTS:
            narrowing = sql.SQL(" AND p.patient_id = ANY({})").format(subjects)
        else:
            narrowing = sql.SQL(" OFFSET 0")
        return _KNOWN_PATIENT.format(narrowing)


@contextmanager
def snapshot(connection: Connection, model: Model, as_of: date) -> Iterator[Snapshot]:
    """A transaction that holds up TRUNCATE on the sources, so keep it short."""
    sources = {PATIENTS, *(read.source for read in (*model.inputs, *model.training_inputs))}
    tables = sql.SQL(", ").join(_table(s) for s in sorted(sources, key=lambda s: s.name))
    with connection.begin():
        cursor = driver(connection).execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        cursor.execute(_PINNED)
        # Before any query: a snapshot taken earlier would see a reloaded table as empty.
        cursor.execute(sql.SQL("LOCK TABLE {} IN ACCESS SHARE MODE").format(tables))
        yield Snapshot(connection, model, as_of)


def count_orphans(connection: Connection, source: Source) -> int:
    """How many records name a patient who is not in `patients`. No model reads them."""
    select = sql.SQL("SELECT count(*) FROM {} t WHERE NOT {}").format(
        _table(source), _KNOWN_PATIENT.format(sql.SQL(""))
    )
    return int(driver(connection).execute(select).fetchall()[0][0])


def text_array(values: Iterable[str]) -> sql.Composable:
    """An array literal that is quoted once, however many times a query uses it."""
    return sql.SQL(sql.Literal(list(values)).as_string() + "::text[]")


def _table(source: Source) -> sql.Identifier:
    return identifier(source_tables.get(source.name, corrections))
