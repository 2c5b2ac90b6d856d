"""Rows into Postgres from JSON arrays, one to a line.

Python's objects reach COPY several times as fast by msgspec's JSON as by a frame. Without its
brackets, such a line is CSV in which a backslash escapes a quote.
"""

import re
from collections.abc import Sequence
from functools import cache

import msgspec
from sqlalchemy import Connection, TableClause

from scoring.db.bulk import copy_in

_DIALECT = r"FORMAT csv, ESCAPE E'\\', NULL 'null'"
# An escaped backslash is matched too, so that what follows it is not taken for an escape.
_ESCAPE = re.compile(rb"(\\(?:[\\bfnrt]|u00..))")


def write_json_rows(
    connection: Connection,
    table: TableClause,
    columns: Sequence[str],
    lines: bytes | bytearray,
    in_order: bool = False,
) -> int:
    """Gives the number of rows. The lines are as msgspec writes them, with no array in a row.

    A large index on the first column takes them twice as fast `in_order`.
    """
    if not lines:
        return 0
    rows = bytes(memoryview(lines)[1:-2]).split(b"]\n[")
    text = b"\n".join(sorted(rows) if in_order else rows)
    if b"\\" in text:
        parts = _ESCAPE.split(text)
        parts[1::2] = map(_in_csv, parts[1::2])
        text = b"".join(parts)
    return copy_in(connection, table, columns, [text], _DIALECT, queued=False)


@cache
def _in_csv(escape: bytes) -> bytes:
    """CSV has a control character as it is."""
    return escape if escape == rb"\\" else msgspec.json.decode(b'"%b"' % escape).encode()
