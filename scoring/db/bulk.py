"""Frames in and out of Postgres by COPY, inside the caller's transaction."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from io import BytesIO
from typing import Literal

import polars as pl
from psycopg import sql
from psycopg.copy import QueuedLibpqWriter
from sqlalchemy import Connection, SelectBase, TableClause, event

from scoring.db import libpq
from scoring.db.arrays import array_notation
from scoring.db.connection import driver
from scoring.db.statements import as_sql, execute_sql, qualified_name

# What COPY's text format writes, and the character that it stands for.
_ESCAPES = {
    r"\\": "\\",
    r"\b": "\b",
    r"\f": "\f",
    r"\n": "\n",
    r"\r": "\r",
    r"\t": "\t",
    r"\v": "\v",
}
# These bound the text that is in memory beside a frame.
_ROWS_PER_PART = 50_000
_BYTES_PER_PART = 8_000_000


def read_frame(connection: Connection, select: SelectBase, schema: pl.Schema) -> pl.DataFrame:
    return pl.concat(read_parts(connection, select, schema))


def read_parts(
    connection: Connection, select: SelectBase, schema: pl.Schema
) -> Iterator[pl.DataFrame]:
    """At least one frame. The schema names and types the selected columns, in their order.

    It is given, never inferred: the id 00123 would become 123.
    """
    parts = _copy_out(connection, select, schema)

    # Between parts the COPY still holds the connection. If the caller fails there, its rollback
    # would wait for ever.
    def abandon(_: Connection) -> None:
        parts.close()

    event.listen(connection, "rollback", abandon)
    try:
        yield from parts
    finally:
        event.remove(connection, "rollback", abandon)


def _copy_out(
    connection: Connection, select: SelectBase, schema: pl.Schema
) -> Generator[pl.DataFrame, None, None]:
    # Postgres writes its text format a quarter faster than CSV.
    statement = sql.SQL("COPY (SELECT * FROM ({}) AS selected ({})) TO STDOUT (HEADER)").format(
        sql.SQL(as_sql(connection, select)), _column_list(schema)
    )
    raw = driver(connection)
    with raw.cursor() as cursor, cursor.copy(statement) as copy:
        # The header keeps a first value from being taken for a byte-order mark or a gzip signature.
        header = bytes(copy.read())
        more = True
        while more:
            text = bytearray(header)
            more = libpq.take_rows(raw, copy, text, _BYTES_PER_PART)
            yield _parse_text_format(bytes(text), schema)


def _parse_text_format(text: bytes, schema: pl.Schema) -> pl.DataFrame:
    part = pl.read_csv(
        text,
        schema=schema,
        separator="\t",
        quote_char=None,
        null_values="\\N",
        empty_string_is_null=False,
    )
    # Usually there is no backslash, or only those of nulls.
    if b"\\" not in text or text.count(b"\\") == text.count(b"\\N"):
        return part
    has_escapes = part.select(pl.selectors.string().str.contains("\\", literal=True).any())
    escaped = [column.name for column in has_escapes if column.item()]
    return part.with_columns(pl.col(escaped).str.replace_many(_ESCAPES))


def write_frame(connection: Connection, table: TableClause, frame: pl.DataFrame) -> None:
    if frame.height:
        parts = frame.iter_slices(_ROWS_PER_PART)
        write_frames(connection, table, frame.columns, parts, queued=False)


def write_frames(
    connection: Connection,
    table: TableClause,
    columns: Sequence[str],
    frames: Iterable[pl.DataFrame],
    queued: bool = True,
) -> int:
    """Gives the number of rows. `queued` lets Postgres store one frame while the next is made."""
    parts = (_as_csv(frame.select(columns)) for frame in frames)
    return copy_in(connection, table, columns, parts, "FORMAT csv", queued)


def copy_in(
    connection: Connection,
    table: TableClause,
    columns: Sequence[str],
    parts: Iterable[bytes | memoryview],
    dialect: str,
    queued: bool,
) -> int:
    if not connection.in_transaction():
        raise RuntimeError("A COPY outside connection.begin() would be rolled back silently")
    statement = sql.SQL("COPY {} ({}) FROM STDIN ({})").format(
        sql.SQL(qualified_name(connection, table)), _column_list(columns), sql.SQL(dialect)
    )
    raw = driver(connection)
    with raw.cursor() as cursor:
        writer = QueuedLibpqWriter(cursor) if queued else None
        with cursor.copy(statement, writer=writer) as copy:
            for part in parts:
                copy.write(part)
        return cursor.rowcount


def _as_csv(frame: pl.DataFrame) -> memoryview:
    arrays = [array_notation(name) for name, kind in frame.schema.items() if kind == pl.List]
    # A line that holds only \. would end the load, so a lone column is always quoted.
    quoting: Literal["necessary", "non_numeric"] = "necessary" if frame.width > 1 else "non_numeric"
    text = BytesIO()
    frame.with_columns(arrays).write_csv(text, include_header=False, quote_style=quoting)
    return text.getbuffer()


def _column_list(names: Iterable[str]) -> sql.Composed:
    return sql.SQL(", ").join(map(sql.Identifier, names))


def analyze(connection: Connection, *tables: TableClause) -> None:
    """Autovacuum comes too late for the query that follows a load at once."""
    names = ", ".join(qualified_name(connection, table) for table in tables)
    execute_sql(connection, f"ANALYZE (SKIP_LOCKED) {names}")
