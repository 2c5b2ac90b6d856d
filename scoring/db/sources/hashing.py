"""The hash of one record, made in Postgres. A subject's fingerprint is the sum of these."""

from datetime import date
from functools import reduce
from hashlib import sha256
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Text, cast, func, literal_column

from scoring.contract.inputs import Input
from scoring.contract.sources import Column
from scoring.db.sources.relation import Relation, days_since_1970

# The 42 bits that are left leave room to add two million hashes.
_SPARE_BITS = 22


def record_hash(relation: Relation, read: Input, as_of: date, key: str = "") -> ColumnElement[int]:
    """Of the columns that the model reads, as it would see them on the day.

    The `key` by which the hashes are summed is the same in all of them, so it is left out.
    """
    hashes = [
        func.coalesce(_cell_hash(column, relation.cell(column, as_of), relation.ours), _number(0))
        for column in relation.columns_read(read)
        if column.name != key
    ]
    start = _seed(f"{read.source.name} {read.code_checksum}")
    combined = reduce(lambda so_far, one: so_far.op("#")(one), hashes, start)
    # Mixed again, as the seed of another hash, or a sum could miss two rows that swap a value.
    mixed = func.hashint4extended(_number(1), combined, type_=BigInteger)
    return mixed.bitwise_rshift(_number(_SPARE_BITS))


def _cell_hash(column: Column, value: ColumnElement[Any], ours: bool) -> ColumnElement[Any]:
    """Each column has its own seed, so that two cannot trade values unseen. NULL gives NULL."""
    seed = _seed(column.name)
    if column.kind == "date" and not ours:
        # A site's date may be infinite, and so have no number.
        return func.hash_record_extended(func.row(value), seed)
    if column.kind == "date":
        return func.hashint4extended(days_since_1970(value), seed)
    if ours and column.kind == "codes":
        # An empty array's hash ignores the seed, so the column is mixed in once more.
        return func.hashint4extended(
            func.hashtext(column.name), func.hash_array_extended(value, seed)
        )
    # As text, since Postgres hashes a numeric's -9 as it does 9. A site's own collation may take
    # two texts for the same.
    return func.hashtextextended(cast(value, Text).collate("C"), seed)


def _seed(name: str) -> ColumnElement[int]:
    return _number(int.from_bytes(sha256(name.encode()).digest()[:7]))


def _number(value: int) -> ColumnElement[int]:
    return literal_column(str(value), BigInteger)
