"""The one place where we reach below psycopg, to make COPY faster."""

from typing import Any, cast

import psycopg
from psycopg.errors import error_from_result
from psycopg.pq import ExecStatus


def take_rows(
    raw: psycopg.Connection[Any], copy: psycopg.Copy, text: bytearray, limit: int
) -> bool:
    """Add the COPY's rows to `text` until it has `limit` bytes, and tell whether more may come.

    libpq gives them in half the time that `copy.read()` takes. With that call alone,
    `run claims --full` takes 16% longer.
    """
    take_without_waiting = raw.pgconn.get_copy_data
    while len(text) < limit:
        size, row = take_without_waiting(True)
        if size < 0:
            _require_success(raw)
            return False
        if size == 0:
            # No row is ready, so psycopg does the waiting.
            row = cast(memoryview, copy.read())
            if not row:
                return False
        text += row
    return True


def _require_success(raw: psycopg.Connection[Any]) -> None:
    # Every result must be taken before the connection can be used again.
    results = list(iter(raw.pgconn.get_result, None))
    if results[0].status != ExecStatus.COMMAND_OK:
        raise error_from_result(results[0])
