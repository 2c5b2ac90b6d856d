"""Rows into Postgres from JSON arrays, one to a line.

Python's objects reach COPY several times as fast by msgspec's JSON as by a frame. Without its
brackets, such a line is CSV in which a backslash escapes a quote.
"""

import re
from collections.abc import Sequence
from functools import cache

import msgspec
import numpy as np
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
    """Gives the number of rows. The lines are as msgspec writes them, and each begins with text.

    A large index on the first column takes them twice as fast `in_order`.
    """
    if not lines:
        return 0
    if in_order:
        lines = b"".join(sorted(bytes(lines).splitlines(keepends=True)))
    text = _without_brackets(lines)
    if b"\\" in lines:
        parts = _ESCAPE.split(text)
        parts[1::2] = map(_in_csv, parts[1::2])
        text = memoryview(b"".join(parts))
    return copy_in(connection, table, columns, [text], _DIALECT, queued=False)


def _without_brackets(lines: bytes | bytearray) -> memoryview:
    """Between two rows they give way to a pair of quotes, which adds nothing to the text after it.

    That is several times as fast as closing the gaps.
    """
    text = np.frombuffer(lines, np.uint8)[1:-2].copy()
    ends = np.flatnonzero(text == ord("\n"))
    text[ends - 1], text[ends], text[ends + 1] = b'\n""'
    return text.data


@cache
def _in_csv(escape: bytes) -> bytes:
    """CSV has a control character as it is."""
    return escape if escape == rb"\\" else msgspec.json.decode(b'"%b"' % escape).encode()
