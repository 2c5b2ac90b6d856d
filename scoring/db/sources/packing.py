"""Reading records packed by subject: Postgres sends one row for each, and Polars unpacks it.

    patient_id  code              value            patient_id  code     value
    a           8480-6␟29463-7    132␟81.5    ->   a           8480-6   132
                                                   a           29463-7  81.5

A patient has about a hundred records, and the driver's cost is by the row. Unpacked, reading a
batch takes Python 40% longer.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import polars as pl
from sqlalchemy import ColumnElement, Connection, Text, cast, func, literal, select

from scoring.db.bulk import read_frame
from scoring.db.sources.relation import days_since_1970

# The ASCII unit separator stands between values, and the record separator for NULL.
_BETWEEN, _NULL = "\x1f", "\x1e"
_TOTALS = pl.Schema({"subject_id": pl.String, "records": pl.Int64, "fingerprint": pl.Int64})


@dataclass(frozen=True)
class Unpacked:
    rows: pl.DataFrame
    # Each `subject_id`, with its number of `records` and the `fingerprint` of them.
    totals: pl.DataFrame

    def of_only(self, key: str, subjects: pl.Series) -> "Unpacked":
        totals = self.totals.filter(pl.col("subject_id").is_in(subjects.implode()))
        if totals.height == self.totals.height:
            return self
        return Unpacked(self.rows.filter(pl.col(key).is_in(subjects.implode())), totals)


def read_packed(
    connection: Connection,
    values: Mapping[str, ColumnElement[Any]],
    schema: pl.Schema,
    key: str,
    record_hash: ColumnElement[int],
    where: ColumnElement[bool],
) -> Unpacked:
    """`schema` types the `values`, one of which is the subject's `key`."""
    others = [name for name in values if name != key]
    texts = [func.coalesce(_as_text(values[name], schema[name]), _NULL) for name in others]
    sent = pl.Schema([*_TOTALS.items(), *((name, pl.String()) for name in others)])

    # If a value holds the usual separator, the records are read again with one that none can hold.
    for separator in (_BETWEEN, uuid4().hex):
        joined = (func.string_agg(text, literal(separator, Text)) for text in texts)
        chosen = select(values[key], func.count(), func.sum(record_hash), *joined)
        packed = read_frame(connection, chosen.where(where).group_by(values[key]), sent)
        columns = [
            packed[name].str.split(separator).explode(empty_as_null=False) for name in others
        ]
        if all(len(column) == packed["records"].sum() for column in columns):
            break
    subjects = pl.col("subject_id").repeat_by("records").explode(empty_as_null=False).alias(key)
    cells = packed.select(subjects).hstack(columns)
    typed = (_as_typed(name, schema[name]) for name in others)
    return Unpacked(cells.with_columns(typed).select(schema.names()), packed[_TOTALS.names()])


def _as_text(value: ColumnElement[Any], kind: pl.DataType) -> ColumnElement[str]:
    # A number of days is quicker to write and to read than a date.
    return cast(days_since_1970(value) if kind == pl.Date else value, Text)


def _as_typed(name: str, kind: pl.DataType) -> pl.Expr:
    text = pl.when(pl.col(name) != _NULL).then(name)
    if kind == pl.Date:
        return text.cast(pl.Int32).cast(pl.Date)
    return text == "true" if kind == pl.Boolean else text.cast(kind)
