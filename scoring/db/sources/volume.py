"""How much there is to read, as Postgres counts it. It runs in the snapshot's transaction."""

import polars as pl
from sqlalchemy import ColumnElement, func, select

from scoring.contract.inputs import Input
from scoring.db.bulk import read_frame
from scoring.db.connection import safe_errors
from scoring.db.sources import transfer
from scoring.db.sources.relation import Relation
from scoring.db.sources.snapshot import Snapshot

# About what a value takes in a frame. A long text counts as many.
_BYTES_IN_A_VALUE = 16
_BY_PATIENT = pl.Schema({"patient_id": pl.String, "rows": pl.Int32, "values": pl.Int64})


def count_values(sources: Snapshot, read: Input) -> int:
    relation = sources.relations[read.source]
    totals = select(_values(relation, read)).where(relation.is_read(read, sources.as_of))
    return int(sources.ask(read.source, totals)[0])


def count_rows(sources: Snapshot, read: Input, patients: list[str]) -> int:
    relation = sources.relations[read.source]
    theirs = relation.is_read(read, sources.as_of) & relation.holding("patient_id", patients)
    return int(sources.ask(read.source, select(func.count()).where(theirs))[0])


def by_patient(sources: Snapshot, read: Input) -> pl.DataFrame:
    """The `rows` and `values` of each `patient_id`."""
    source = read.source
    relation, connection = sources.relations[source], sources.connection_to(source)
    patient = transfer.sent_value(connection, relation, source["patient_id"], sources.as_of)
    totals = (
        select(patient, func.count(), _values(relation, read))
        .where(relation.is_read(read, sources.as_of))
        .group_by(relation.rows.c.patient_id)
    )
    with safe_errors(source.name):
        return read_frame(connection, totals, _BY_PATIENT)


def _values(relation: Relation, read: Input) -> ColumnElement[int]:
    values: ColumnElement[int] = func.count() * len(read.columns)
    for name in read.columns:
        if read.source[name].kind == "prose":
            length = func.octet_length(relation.rows.c[name]) // _BYTES_IN_A_VALUE
            values += func.coalesce(func.sum(length), 0)
    return values
