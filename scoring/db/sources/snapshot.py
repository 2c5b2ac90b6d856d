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

from scoring.contract.cells.cleaning import Cleaned, clean
from scoring.contract.frames import Records, schema_of
from scoring.contract.model import Input, Model
from scoring.contract.sources import CODE_PATTERN, PATIENTS, Column, Source
from scoring.db.bulk import read_parts
from scoring.db.connection import driver, safe_errors
from scoring.db.sources.relations import Relation, Relations
from scoring.db.sources.texts import REPLACEMENT, may_hold_bad_bytes, sendable

# A value's text, and so what is read of it, depends on these.
_PINNED = "SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 1"
# A row's hash is linear in its columns, so it is mixed again, or a sum would miss two rows that
# swap a value. 42 bits leave room to add two million of them.
_HASH = "hashint4extended({}, hash_record_extended(ROW({}), 0)) >> 22"
# Without OFFSET, Postgres would hash every patient of the hospital for each batch.
_KNOWN_PATIENT = sql.SQL(
    " AND EXISTS (SELECT FROM nightrounds.patients p WHERE p.patient_id = t.patient_id OFFSET 0)"
)
# Postgres hashes -9 as 9, and a float's 0 as NULL. It adds up an array's hash as it does a row's,
# so that a code could change places with another column unseen.
_EXACT = {"number": "float8send({})", "money": "{}::text", "codes": "hash_array_extended({}, 1)"}
# A site's own collation may take two texts for the same.
_EXACT_TEXT = '{} COLLATE "C"'
_TEXTS = ("id", "text", "prose", "system", "codes")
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
class Size:
    rows: int
    # Those that a model would read, had their date come.
    waiting: int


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
        with safe_errors(source.name):
            return int(self.value(select))

    def size(self, read: Input) -> Size:
        select = sql.SQL("SELECT count(*), count(*) FILTER (WHERE NOT ({}){}) FROM {} t").format(
            self._due(read.source), needed(read), self.relations[read.source].select
        )
        with safe_errors(read.source.name):
            [counts] = driver(self.connection).execute(select)
        return Size(*counts)

    def holds_patient(self, source: Source, patient: str) -> bool:
        relation = self.relations[source]
        select = sql.SQL("SELECT EXISTS (SELECT FROM {} t WHERE {})")
        holding = relation.holding("patient_id", [patient])
        with safe_errors(source.name):
            return bool(self.value(select.format(relation.select, holding)))

    def value(self, select: sql.Composed) -> Any:
        return driver(self.connection).execute(select).fetchall()[0][0]

    def rows(self, source: Source, joined: str = "") -> sql.Composed:
        """FROM and WHERE."""
        select = self.relations[source].select
        return sql.SQL(f"FROM {{}} t{joined} WHERE {{}}").format(select, self._due(source))

    def hash(self, read: Input) -> sql.Composed:
        values = []
        for column in (read.source[name] for name in self.names(read)):
            if self.relations[read.source].ours:
                template = _EXACT.get(column.kind, "{}")
            else:
                template = "{}" if column.kind == "date" else _EXACT_TEXT
            values.append(sql.SQL(template).format(self.cell(column)))
        source = sql.SQL("hashtext({})").format(read.source.name)
        return sql.SQL(_HASH).format(source, sql.SQL(", ").join(values))

    def names(self, read: Input) -> list[str]:
        """In a site's table the key counts too, since a record whose key is taken is set aside."""
        key = read.source.key if self.relations[read.source].keyed else ()
        return list(dict.fromkeys((*read.columns, *key)))

    def cell(self, column: Column) -> sql.Composable:
        name = sql.Identifier("t", column.name)
        if column.once_past:
            return sql.SQL("CASE WHEN {0} <= {1} THEN {0} END").format(name, self.as_of)
        return name

    def _due(self, source: Source) -> sql.Composable:
        """A date that is missing or infinite never comes due, so it is due now."""
        if not source.due:
            return sql.SQL("true")
        template = "({0} > {1} AND {0} < 'infinity') IS NOT TRUE"
        if self.relations[source].ours:
            template = "{0} <= {1}"
        return sql.SQL(template).format(sql.Identifier("t", source.due[0]), self.as_of)

    def _parts(self, read: Input, where: sql.Composable, hashed: bool) -> Iterator[pl.DataFrame]:
        source, names = read.source, self.names(read)
        schema: dict[str, pl.DataType] = dict.fromkeys(names, pl.String())
        if self.relations[source].ours:
            schema = {
                n: pl.String() if k == pl.List else k for n, k in schema_of(source, names).items()
            }
        values = [self._sent(source, source[name]) for name in names]
        if hashed:
            schema, values = {**schema, **_HASHES}, [*values, self.hash(read)]
        select = sql.SQL("SELECT {} {} AND {}").format(
            sql.SQL(", ").join(values), self.rows(source), where
        )
        with safe_errors(source.name):
            yield from read_parts(self.connection, select, pl.Schema(schema))

    def _sent(self, source: Source, column: Column) -> sql.Composable:
        value, is_text = self.cell(column), column.kind != "date"
        if self.relations[source].ours:
            value, is_text = _as_csv(column, value), column.kind in _TEXTS
        return sendable(self.connection, column, value) if is_text else value

    def _clean(self, source: Source, rows: pl.DataFrame, keyed: bool = True) -> Cleaned:
        relation = self.relations[source]
        if relation.ours:
            cleaned = _clean_ours(source, rows)
        else:
            cleaned = clean(source, rows, keyed and relation.keyed)
        if may_hold_bad_bytes(self.connection):
            for column in rows.select(pl.selectors.string()):
                if mended := int(column.str.contains(REPLACEMENT).sum()):
                    remark = f"{source.name}.{column.name} values with bytes that are not UTF-8"
                    cleaned.counts[remark] = mended
        return cleaned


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


def _clean_ours(source: Source, rows: pl.DataFrame) -> Cleaned:
    """Our tables' constraints leave one fault: an id that could not be sent."""
    ids = [name for name in rows.columns if source[name].kind == "id"]
    codes = [name for name in rows.columns if source[name].kind == "codes"]
    records = rows.with_columns(_split(rows[name]) for name in codes).drop_nulls(ids)
    lacking = rows.select(ids).filter(pl.any_horizontal(pl.all().is_null()))
    why = "an id is not UTF-8, or is too long"
    counts = Counter({f"{source.name} rows set aside, as {why}": lacking.height})
    return Cleaned(records, lacking.with_columns(why=pl.lit(why)), +counts)


def _split(codes: pl.Series) -> pl.Series:
    """Splitting is much the faster, and is right unless a code is empty or holds a separator."""
    plain = codes.str.contains(r"^[0-9A-Za-z.-]+(?: [0-9A-Za-z.-]+)*$").all()
    return codes.str.split(" ") if plain else codes.str.extract_all(CODE_PATTERN)


def needed(read: Input) -> sql.Composable:
    if not read.needs:
        return sql.SQL("")
    test = "{} IS NOT NULL"
    if "status" in read.columns:
        # A void cancels its original, whatever else it holds. A site may pad it, in any case.
        test += """ OR t.status <> 'paid' AND t.status COLLATE "C" ILIKE '%reversed%'"""
    return sql.SQL(f" AND ({test})").format(sql.Identifier("t", read.needs))


def _as_csv(column: Column, value: sql.Composable) -> sql.Composable:
    template = {"codes": "array_to_string({}, ' ')", "flag": "{}::text"}.get(column.kind, "{}")
    return sql.SQL(template).format(value)
