"""The hash of one record, made in Postgres. A subject's fingerprint is the sum of these."""

from datetime import date
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Text, cast, func, literal

from scoring.contract.inputs import Input
from scoring.contract.sources import Column
from scoring.db.sources.relation import Relation

# The 42 bits that are left leave room to add two million hashes.
_SPARE_BITS = 22


def record_hash(relation: Relation, read: Input, as_of: date) -> ColumnElement[int]:
    """Of the columns that the model reads, as it would see them on the day."""
    values = [
        _exact(column, relation.cell(column, as_of), relation.ours)
        for column in relation.columns_read(read)
    ]
    row_hash = func.hash_record_extended(func.row(*values), literal(read.code_checksum, BigInteger))
    # A row's hash is linear in its columns, so a sum would miss two rows that swap a value. It is
    # mixed again, as the seed of another hash.
    mixed = func.hashint4extended(func.hashtext(read.source.name), row_hash, type_=BigInteger)
    return mixed.bitwise_rshift(literal(_SPARE_BITS))


def _exact(column: Column, value: ColumnElement[Any], ours: bool) -> ColumnElement[Any]:
    """The value in a form whose hash changes whenever the value does."""
    if column.kind == "date":
        return value
    if not ours:
        # A site's own collation may take two texts for the same.
        return value.collate("C")
    if column.kind == "number":
        # Postgres hashes a float's 0 as it does NULL.
        return func.float8send(value)
    if column.kind == "money":
        # It hashes a numeric's -9 as it does 9.
        return cast(value, Text)
    if column.kind == "codes":
        # It adds up an array's hash as it does a row's, so a code could change places with
        # another column unseen.
        return func.hash_array_extended(value, 1)
    return value
