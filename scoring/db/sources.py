"""Reading a model's inputs from the sources, and fingerprinting them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl
from psycopg import sql
from sqlalchemy import Connection

from scoring.contract.cleaning import Cleaned, clean
from scoring.contract.frames import Records, schema_of
from scoring.contract.model import Input, Model
from scoring.contract.sources import CODE_PATTERN, PATIENTS, Column, Source
from scoring.db.bulk import read_parts
from scoring.db.connection import driver
from scoring.db.relations import Relation, Relations

# A value's text, and so what is read of it, depends on these.
_PINNED = "SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 1"
# A row's hash is linear in its columns, so it is mixed again, or a sum would miss two rows that
# swap a value. 42 bits leave room to add two million of them.
_HASH = "hashint4extended({}, hash_record_extended(ROW({}), 0)) >> 22"
# Without OFFSET, Postgres would hash every patient of the hospital for each batch.
_KNOWN_PATIENT = sql.SQL(
    " AND EXISTS (SELECT FROM nightrounds.patients p WHERE p.patient_id = t.patient_id OFFSET 0)"
)
_HASHES = pl.Schema({"hash": pl.Int64})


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
class Snapshot:
    """Some sources at one instant, less the records that are dated after `as_of`."""

    connection: Connection
    relations: dict[Source, Relation]
    as_of: date

    def batch(self, model: Model, subjects: list[str]) -> Batch:
        key = model.subject_key
        raw = {}
        for read in model.inputs:
            where = self.relations[read.source].holding(key, subjects) + needed(read)
            if read.source == model.subjects != PATIENTS:
                where += _KNOWN_PATIENT
            raw[read.source] = pl.concat(self._parts(read, where, hashed=True))
        existing = raw[model.subjects][key].implode()
        raw = {source: rows.filter(pl.col(key).is_in(existing)) for source, rows in raw.items()}
        hashes = pl.concat(
            rows.select(
                subject_id=key,
                fingerprint="hash",
                own=pl.col("hash") * int(source == model.learns_from),
            )
            for source, rows in raw.items()
        )
        cleaned = {source: self._clean(source, rows.drop("hash")) for source, rows in raw.items()}
        return Batch(
            records={source.name: part.records for source, part in cleaned.items()},
            fingerprints=hashes.group_by("subject_id").sum(),
            set_aside=pl.concat(
                part.set_aside.select("patient_id", "why", subject_id=key)
                for part in cleaned.values()
            ),
            counts=sum((part.counts for part in cleaned.values()), Counter()),
            size=hashes.height,
        )

    def records(self, inputs: Iterable[Input]) -> Records:
        """All the records of known patients."""
        merged = {PATIENTS: Input(PATIENTS, ("patient_id",))}
        for read in inputs:
            other = merged.get(read.source, read)
            names = tuple(dict.fromkeys((*other.columns, *read.columns)))
            merged[read.source] = Input(
                read.source, names, read.needs if other.needs == read.needs else None
            )
        records: dict[str, pl.DataFrame] = {}
        for source, read in merged.items():
            rows = pl.concat(part.records for part in self.parts(read))
            if self.relations[source].keyed:
                rows = rows.unique(maintain_order=True).filter(pl.struct(source.key).is_unique())
            if source.names_a_patient:
                known = rows["patient_id"].is_in(records["patients"]["patient_id"].implode())
                # A column at a time, so that the table is never in memory twice.
                rows = pl.DataFrame([rows.drop_in_place(n).filter(known) for n in rows.columns])
            records[source.name] = rows
        return records

    def parts(self, read: Input) -> Iterator[Cleaned]:
        """A whole source, a bounded part at a time. Keys are not compared."""
        for part in self._parts(read, sql.SQL("true") + needed(read), hashed=False):
            yield self._clean(read.source, part, keyed=False)

    def count(self, source: Source) -> int:
        select = sql.SQL("SELECT count(*) FROM {} t").format(self.relations[source].select)
        return int(self.value(select))

    def holds_patient(self, source: Source, patient: str) -> bool:
        relation = self.relations[source]
        select = sql.SQL("SELECT EXISTS (SELECT FROM {} t WHERE {})")
        return bool(
            self.value(select.format(relation.select, relation.holding("patient_id", [patient])))
        )

    def value(self, select: sql.Composed) -> Any:
        return driver(self.connection).execute(select).fetchall()[0][0]

    def rows(self, source: Source, joined: str = "") -> sql.Composed:
        """FROM and WHERE. A date that is missing or infinite never comes due, so it is due now."""
        due: sql.Composable = sql.SQL("true")
        if source.due:
            template = "({0} > {1} AND {0} < 'infinity') IS NOT TRUE"
            ours = self.relations[source].ours
            due = sql.SQL("{0} <= {1}" if ours else template).format(_latest(source), self.as_of)
        return sql.SQL(f"FROM {{}} t{joined} WHERE {{}}").format(self.relations[source].select, due)

    def hash(self, read: Input) -> sql.Composed:
        values = sql.SQL(", ").join(self._value(read.source[name]) for name in self._names(read))
        return sql.SQL(_HASH).format(sql.SQL("hashtext({})").format(read.source.name), values)

    def _names(self, read: Input) -> list[str]:
        """In a site's table the key counts too, since a record whose key is taken is set aside."""
        key = read.source.key if self.relations[read.source].keyed else ()
        return list(dict.fromkeys((*read.columns, *key)))

    def _parts(self, read: Input, where: sql.Composable, hashed: bool) -> Iterator[pl.DataFrame]:
        source, names = read.source, self._names(read)
        schema: dict[str, pl.DataType] = dict.fromkeys(names, pl.String())
        values = [self._value(source[name]) for name in names]
        if self.relations[source].ours:
            schema = {
                n: pl.String() if k == pl.List else k for n, k in schema_of(source, names).items()
            }
            values = [
                _as_csv(source[name], value) for name, value in zip(names, values, strict=True)
            ]
        if hashed:
            schema, values = {**schema, **_HASHES}, [*values, self.hash(read)]
        select = sql.SQL("SELECT {} {} AND {}").format(
            sql.SQL(", ").join(values), self.rows(source), where
        )
        return read_parts(self.connection, select, pl.Schema(schema))

    def _clean(self, source: Source, rows: pl.DataFrame, keyed: bool = True) -> Cleaned:
        relation = self.relations[source]
        if not relation.ours:
            return clean(source, rows, keyed and relation.keyed)
        codes = [name for name in rows.columns if source[name].kind == "codes"]
        records = rows.with_columns(_split(rows[name]) for name in codes)
        return Cleaned(records, rows.clear().with_columns(why=pl.lit("")), Counter())

    def _value(self, column: Column) -> sql.Composable:
        name = sql.Identifier("t", column.name)
        if column.name == "death_date":
            return sql.SQL("CASE WHEN {0} <= {1} THEN {0} END").format(name, self.as_of)
        return name


@contextmanager
def snapshot(relations: Relations, sources: Iterable[Source], as_of: date) -> Iterator[Snapshot]:
    """A transaction that holds up TRUNCATE on the sources, so keep it short."""
    connection, found = relations.connection, {s: relations.of(s) for s in (PATIENTS, *sources)}
    tables = {table.as_string(): table for relation in found.values() for table in relation.tables}
    with connection.begin():
        cursor = driver(connection).execute(
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
        )
        cursor.execute(_PINNED)
        # Before any query: a snapshot taken earlier would see a reloaded table as empty.
        if tables:
            listed = sql.SQL(", ").join(tables[name] for name in sorted(tables))
            cursor.execute(sql.SQL("LOCK TABLE {} IN ACCESS SHARE MODE").format(listed))
        yield Snapshot(connection, found, as_of)


def count_orphans(connection: Connection, rows: sql.Composable, patients: sql.Composable) -> int:
    """How many rows name a patient who is not among the patients. No model reads them."""
    select = sql.SQL(
        "SELECT count(*) FROM {} t "
        "WHERE NOT EXISTS (SELECT FROM {} p WHERE p.patient_id = t.patient_id)"
    )
    return int(driver(connection).execute(select.format(rows, patients)).fetchall()[0][0])


def _split(codes: pl.Series) -> pl.Series:
    """Splitting is much the faster, and is right unless a code is empty or holds a separator."""
    plain = codes.str.contains(r"^[0-9A-Za-z.-]+(?: [0-9A-Za-z.-]+)*$").all()
    return codes.str.split(" ") if plain else codes.str.extract_all(CODE_PATTERN)


def needed(read: Input) -> sql.Composable:
    return sql.SQL(f" AND t.{read.needs} IS NOT NULL" if read.needs else "")


def _latest(source: Source) -> sql.Composed:
    return sql.SQL("greatest({})").format(
        sql.SQL(", ").join(sql.Identifier("t", n) for n in source.due)
    )


def _as_csv(column: Column, value: sql.Composable) -> sql.Composable:
    template = {"codes": "array_to_string({}, ' ')", "flag": "{}::text"}.get(column.kind, "{}")
    return sql.SQL(template).format(value)
