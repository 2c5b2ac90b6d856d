"""A user's own query, run so that it can change nothing, and read a bounded part at a time."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import polars as pl
import psycopg
from psycopg.postgres import types
from psycopg.types.string import TextLoader
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from scoring.db.connection import driver
from scoring.errors import NightroundsError

ROWS_PER_PART = 5000
_NUMBERS = {types[name].oid for name in ("int2", "int4", "int8", "float4", "float8", "numeric")}
_BOOLEAN = types["bool"].oid
_BOOLEANS = {"t": "true", "f": "false"}
# The first word, after any comments. A read-only transaction would still let COPY write a file.
_QUERY = re.compile(r"(?is)(?:[\s(]|--[^\n]*|/\*.*?\*/)*+(select|with|values|table|explain|show)\b")
_QUERIES_ONLY = '`sql` runs one read-only query. For more, use psql "$(nightrounds db url)".'

_Rows = Generator[tuple[Any, ...], None, None]


@dataclass(frozen=True)
class Answer:
    columns: list[str]
    numeric: list[bool]
    # At least one frame. Its columns are named by position, since two may have one name. Each
    # value is as Postgres writes it, since Python has no type for some, such as infinite dates.
    parts: Iterator[pl.DataFrame]


@contextmanager
def asking(connection: Connection, query: str) -> Iterator[Answer]:
    """On the driver, which alone can insist on one statement and give the values unparsed."""
    if not _QUERY.match(query):
        raise NightroundsError(_QUERIES_ONLY)
    with reading_only(connection):
        cursor = driver(connection).cursor()
        for kind in types:
            cursor.adapters.register_loader(kind.oid, TextLoader)
            cursor.adapters.register_loader(kind.array_oid, TextLoader)
        # A stream takes one statement only, so "COMMIT; DELETE ..." cannot get out.
        rows: _Rows = cursor.stream(query.encode(), size=ROWS_PER_PART)  # type: ignore[assignment]
        with closing(rows):
            yield _answer(cursor, rows)


@contextmanager
def reading_only(connection: Connection) -> Iterator[None]:
    """A transaction for a user's own SQL. It keeps nothing, and says what is wrong with the SQL."""
    with connection.begin() as transaction:
        driver(connection).execute("SET TRANSACTION READ ONLY")
        try:
            yield
        except (psycopg.Error, DBAPIError) as error:
            cause = getattr(error, "orig", error)
            if not isinstance(cause, psycopg.Error) or cause.sqlstate is None:
                raise
            raise NightroundsError(_explain(cause)) from None
        finally:
            transaction.rollback()


def _answer(cursor: psycopg.Cursor[Any], rows: _Rows) -> Answer:
    first = list(islice(rows, ROWS_PER_PART))
    # A stream with no rows has told nothing of its columns.
    result = cursor.pgresult or cursor.connection.pgconn.describe_prepared(b"")
    kinds = [result.ftype(at) for at in range(result.nfields)]
    if not kinds:
        raise NightroundsError("The query selects no column.")
    later = iter(lambda: list(islice(rows, ROWS_PER_PART)), [])
    return Answer(
        columns=[(result.fname(at) or b"").decode() for at in range(result.nfields)],
        numeric=[kind in _NUMBERS for kind in kinds],
        parts=(_frame(part, kinds) for part in chain([first], later)),
    )


def _frame(rows: list[tuple[Any, ...]], kinds: list[int]) -> pl.DataFrame:
    columns = list(zip(*rows, strict=True)) or [() for _ in kinds]
    return pl.DataFrame([_series(str(at), columns[at], kind) for at, kind in enumerate(kinds)])


def _series(name: str, values: tuple[Any, ...], kind: int) -> pl.Series:
    texts = list(map(_BOOLEANS.get, values)) if kind == _BOOLEAN else list(values)
    return pl.Series(name, texts, pl.String)


def _explain(error: psycopg.Error) -> str:
    message = error.diag.message_primary or ""
    if isinstance(error, psycopg.errors.ReadOnlySqlTransaction) or "multiple commands" in message:
        return _QUERIES_ONLY
    if isinstance(error, psycopg.DataError):
        # What follows the colon or quote is a value, perhaps from a patient's record.
        message = message.partition(":")[0].partition('"')[0].strip()
    return f"The query failed: {message}. {error.diag.message_hint or ''}".strip()
