"""How a source's values are sent by Postgres, and made into typed records here."""

from collections import Counter
from datetime import date
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, Connection, Text, cast, func

from scoring.contract.cells.cleaning import Cleaned, clean
from scoring.contract.frames import schema_of
from scoring.contract.sources import CODE_PATTERN, Column, Source
from scoring.db.sources.relation import Relation
from scoring.db.sources.texts import REPLACEMENT, may_hold_bad_bytes, sendable

# In our own tables, the kinds of column that can hold any text.
_FREE_TEXT = ("id", "text", "prose", "system", "code", "codes")
_PLAIN_CODES = r"^[0-9A-Za-z.-]+(?: [0-9A-Za-z.-]+)*$"


def sent_value(
    connection: Connection, relation: Relation, column: Column, as_of: date
) -> ColumnElement[Any]:
    value = relation.cell(column, as_of)
    if not relation.ours:
        return value if column.kind == "date" else sendable(connection, column, value)
    if column.kind == "flag":
        # COPY writes a boolean as "t", where Polars wants "true".
        return cast(value, Text)
    if column.kind == "codes":
        value = func.array_to_string(value, " ", type_=Text)
    return sendable(connection, column, value) if column.kind in _FREE_TEXT else value


def sent_type(relation: Relation, column: Column) -> pl.DataType:
    if not relation.ours or column.kind == "codes":
        return pl.String()
    return schema_of(relation.source, [column.name])[column.name]


def received(
    connection: Connection, relation: Relation, rows: pl.DataFrame, compare_keys: bool
) -> Cleaned:
    """Records of the contract's types. Those that cannot be used are set aside, and counted."""
    source = relation.source
    if relation.ours:
        cleaned = _clean_ours(source, rows)
    else:
        cleaned = clean(source, rows, compare_keys and relation.may_repeat)
    if may_hold_bad_bytes(connection):
        for column in rows.select(pl.selectors.string()):
            if mended := int(column.str.contains(REPLACEMENT).sum()):
                remark = f"{source.name}.{column.name} values with bytes that are not UTF-8"
                cleaned.counts[remark] = mended
    return cleaned


def _clean_ours(source: Source, rows: pl.DataFrame) -> Cleaned:
    """Our tables' constraints leave one fault: an id that could not be sent."""
    ids = [name for name in rows.columns if source[name].kind == "id"]
    codes = [name for name in rows.columns if source[name].kind == "codes"]
    records = rows.with_columns(_split_codes(rows[name]) for name in codes).drop_nulls(ids)
    set_aside = rows.select(ids).filter(pl.any_horizontal(pl.all().is_null()))
    why = "an id is not UTF-8, or is too long"
    counts = Counter[str]()
    if set_aside.height:
        counts[f"{source.name} rows set aside, as {why}"] = set_aside.height
    return Cleaned(records, set_aside.with_columns(why=pl.lit(why)), counts)


def _split_codes(codes: pl.Series) -> pl.Series:
    """Splitting is much the faster, and is right unless a code is empty or holds a separator."""
    if codes.str.contains(_PLAIN_CODES).all():
        return codes.str.split(" ")
    return codes.str.extract_all(CODE_PATTERN)
