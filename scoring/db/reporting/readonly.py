"""A user's own query, run so that it can change nothing."""

import re
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.postgres import types
from sqlalchemy import Connection

from scoring.db.connection import driver
from scoring.errors import NightroundsError

_NUMBERS = {types[name].oid for name in ("int2", "int4", "int8", "float4", "float8", "numeric")}
_BOOLEAN = types["bool"].oid
# The first word, after any comments. A read-only transaction would still let COPY write a file.
_QUERY = re.compile(r"(?is)(?:[\s(]|--[^\n]*|/\*.*?\*/)*+(select|with|values|table|explain|show)\b")
_QUERIES_ONLY = '`sql` runs one read-only query. For more, use psql "$(nightrounds db url)".'


@dataclass(frozen=True)
class Answer:
    columns: list[str]
    numeric: list[bool]
    # Each value as Postgres writes it, since Python has no type for some, such as infinite dates.
    rows: list[list[str | None]]


def ask(connection: Connection, query: str) -> Answer:
    if not _QUERY.match(query):
        raise NightroundsError(_QUERIES_ONLY)
    cursor = _execute_read_only(connection, query)
    result = cursor.pgresult
    columns = cursor.description
    if result is None or columns is None:
        raise NightroundsError(_QUERIES_ONLY)
    kinds = [column.type_code for column in columns]
    rows = []
    for row in range(result.ntuples):
        rows.append([_text(result.get_value(row, at), kind) for at, kind in enumerate(kinds)])
    return Answer(
        columns=[column.name for column in columns],
        numeric=[kind in _NUMBERS for kind in kinds],
        rows=rows,
    )


def _execute_read_only(connection: Connection, query: str) -> psycopg.Cursor[Any]:
    """On the driver, which alone can insist on one statement and give the values unparsed."""
    raw = driver(connection)
    with connection.begin() as transaction:
        cursor = raw.execute("SET TRANSACTION READ ONLY")
        try:
            # A pipeline takes one statement only, so "COMMIT; DELETE ..." cannot get out.
            with raw.pipeline():
                cursor.execute(query.encode())
        except psycopg.Error as error:
            if error.sqlstate is None:
                raise
            raise NightroundsError(_explain(error)) from None
        finally:
            transaction.rollback()
    return cursor


def _text(value: bytes | None, kind: int) -> str | None:
    if value is None:
        return None
    if kind == _BOOLEAN:
        return "true" if value == b"t" else "false"
    return value.decode()


def _explain(error: psycopg.Error) -> str:
    message = error.diag.message_primary or ""
    if isinstance(error, psycopg.errors.ReadOnlySqlTransaction) or "multiple commands" in message:
        return _QUERIES_ONLY
    if isinstance(error, psycopg.DataError):
        # What follows the colon or quote is a value, perhaps from a patient's record.
        message = message.partition(":")[0].partition('"')[0].strip()
    return f"The query failed: {message}. {error.diag.message_hint or ''}".strip()
