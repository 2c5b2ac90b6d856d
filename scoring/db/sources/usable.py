"""Counting what a model can use of a source: the values that say something of a known patient."""

from datetime import date
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, Text, all_, func, select
from sqlalchemy.dialects.postgresql import array

from scoring.contract.cells.missing import MISSING
from scoring.contract.cells.values import read_cells
from scoring.contract.inputs import Input
from scoring.contract.sources import OBSERVATIONS, PATIENTS, Column
from scoring.db.arrays import array_of
from scoring.db.bulk import read_parts
from scoring.db.connection import safe_errors
from scoring.db.sources.hashing import record_hash
from scoring.db.sources.relation import INFINITY, Relation
from scoring.db.sources.results import count_usable_results
from scoring.db.sources.snapshot import Snapshot
from scoring.db.sources.texts import sendable

# A site's columns of these kinds reach us as text, which Postgres cannot judge as we read it.
_PARSED = ("number", "money", "integer", "flag", "choice")
# Warehouses write 1900-01-01, or an earlier day, for a date that they do not know.
_FIRST_REAL_DAY = date(1900, 1, 2)
# Enough of a note to tell it from a word for "none".
_NOTE_OPENING = 200
_CELL_COUNTS = pl.Schema({"place": pl.Int64, "cell": pl.String, "rows": pl.Int64})


def count_usable(sources: Snapshot, read: Input, one_in: int = 1) -> dict[str, int]:
    """For each `table.column`, how many values the model can use, of one patient in so many."""
    source = read.source
    relation = sources.relations[source]
    counted = relation.is_read(read, sources.as_of)
    if one_in > 1:
        counted &= sources.is_sampled(source, one_in)
    elif source.names_a_patient:
        patients = select(sources.patients_beside(source).c.patient_id)
        counted &= relation.rows.c.patient_id.collate("C").in_(patients)

    if source == OBSERVATIONS and "value" in read.columns:
        is_dated = _is_usable(relation, source[source.due[0]], sources.as_of)
        return count_usable_results(sources, counted & is_dated)

    tests = {}
    parsed = {}
    for column in relation.columns_read(read):
        name = f"{source.name}.{column.name}"
        if column.kind in _PARSED and not relation.ours:
            parsed[name] = column
        else:
            tests[name] = _is_usable(relation, column, sources.as_of)
    if source == PATIENTS:
        # Deaths en masse are a fault of the feed, and would take every score away.
        tests["living patients"] = relation.cell(PATIENTS["death_date"], sources.as_of).is_(None)

    passing = select(*(func.count().filter(test) for test in tests.values())).where(counted)
    counts = dict(zip(tests, sources.ask(source, passing), strict=True))
    if parsed:
        with safe_errors(source.name):
            counts |= _count_readable(sources, relation, parsed, counted)
    return counts


def count_distinguishable(sources: Snapshot, read: Input) -> int:
    """How many keys are on one row, or on identical rows. The rest are set aside."""
    relation = sources.relations[read.source]
    hashed = record_hash(relation, read, sources.as_of)
    keys = (
        select(*relation.key)
        .where(relation.is_read(read, sources.as_of))
        .group_by(*relation.key)
        .having(func.min(hashed) == func.max(hashed))
        .subquery()
    )
    with safe_errors(read.source.name):
        counted = select(func.count()).select_from(keys)
        return sources.connection_to(read.source).execute(counted).scalar_one()


def _is_usable(relation: Relation, column: Column, today: date) -> ColumnElement[bool]:
    value = relation.cell(column, today)
    if column.plausible:
        return value.between(*column.plausible)
    if column.name == "status":
        return value == column.default
    if column.kind == "money":
        return func.abs(value) < INFINITY
    if column.kind == "date":
        return value.between(_FIRST_REAL_DAY, today)
    if column.kind == "codes":
        codes: ColumnElement[Any] = value[1] if relation.ours else value
        # Every code has a digit, and no word for "none" has.
        return codes.collate("C").regexp_match("[0-9]")
    if column.kind == "system":
        return value != ""
    if column.kind == "prose":
        opening = func.btrim(func.left(value, _NOTE_OPENING), " \t\r\n", type_=Text)
        return func.lower(opening.collate("C")) != all_(array_of(MISSING))
    return value.is_not(None)


def _count_readable(
    sources: Snapshot, relation: Relation, columns: dict[str, Column], counted: ColumnElement[bool]
) -> dict[str, int]:
    """Postgres sends each distinct text of a column once, with its number of rows."""
    connection = sources.connection_to(relation.source)
    names = list(columns)
    texts = []
    for column in columns.values():
        text = sendable(connection, column, relation.cell(column, sources.as_of))
        texts.append(func.coalesce(text, column.default).collate("C"))
    # One row for each cell, with the place of its column among `names`.
    place = func.generate_series(0, len(names) - 1).label("place")
    cells = select(place, func.unnest(array(texts)).label("cell")).where(counted).subquery()
    distinct = (
        select(cells.c.place, cells.c.cell, func.count())
        .where(cells.c.cell.is_not(None))
        .group_by(cells.c.place, cells.c.cell)
    )

    counts = dict.fromkeys(names, 0)
    for part in read_parts(connection, distinct, _CELL_COUNTS):
        for (position,), found in part.group_by("place"):
            name = names[position]
            usable = _reads_as_usable(columns[name], found["cell"])
            counts[name] += int(found.filter(usable)["rows"].sum())
    return counts


def _reads_as_usable(column: Column, cells: pl.Series) -> pl.Series:
    read = read_cells(column, cells)
    values = read.to_series(1)
    if column.plausible:
        return values.is_between(*column.plausible)
    if column.name == "status":
        return read["empty"] | values.eq_missing(column.default)
    return values.is_not_null()
