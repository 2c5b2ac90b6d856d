"""The two places where we reach below psycopg, each to make COPY faster."""

import os
import socket
from typing import Any, cast

import psycopg
from psycopg.errors import error_from_result
from psycopg.pq import ExecStatus

_SEND_BUFFER_BYTES = 4_000_000


def take_rows(
    raw: psycopg.Connection[Any], copy: psycopg.Copy, text: bytearray, limit: int
) -> bool:
    """Add the COPY's rows to `text` until it has `limit` bytes, and tell whether more may come.

    libpq gives them in half the time that `copy.read()` takes.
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


def widen_socket(raw: psycopg.Connection[Any]) -> None:
    """Or Postgres runs dry while the sending thread waits for the GIL. TCP widens by itself."""
    with socket.socket(fileno=os.dup(raw.fileno())) as shared:
        if shared.family == socket.AF_UNIX:
            shared.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
