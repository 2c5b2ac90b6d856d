"""Frames in and out of Postgres by COPY, inside the caller's transaction."""

import os
import socket
from collections.abc import Generator, Iterable, Iterator, Sequence
from io import BytesIO
from typing import Literal, cast

import polars as pl
from psycopg import Copy, sql
from psycopg.copy import QueuedLibpqWriter
from psycopg.errors import error_from_result
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGconn
from sqlalchemy import Connection, Table, event

from scoring.db.connection import driver

_ESCAPES = {
    f"\\{letter}": meant for letter, meant in zip("\\bfnrtv", "\\\b\f\n\r\t\v", strict=True)
}
# These bound the text that is in memory beside a frame.
_ROWS_PER_PART, _BYTES_PER_PART = 50_000, 8_000_000


def identifier(table: Table) -> sql.Identifier:
    return sql.Identifier(str(table.schema), table.name)


def column_list(names: Iterable[str], *table: str) -> sql.Composed:
    return sql.SQL(", ").join(sql.Identifier(*table, name) for name in names)


def text_array(values: Sequence[str] | pl.Series) -> sql.Composable:
    """An array literal that is quoted once, however many times a query uses it."""
    listed = pl.Series("values", values, pl.String).implode().to_frame()
    literal = sql.Literal(listed.select(_array_text("values")).item())
    return sql.SQL(literal.as_string() + "::text[]")


def read_frame(connection: Connection, select: sql.Composable, schema: pl.Schema) -> pl.DataFrame:
    return pl.concat(read_parts(connection, select, schema))


def read_parts(
    connection: Connection, select: sql.Composable, schema: pl.Schema
) -> Iterator[pl.DataFrame]:
    """At least one frame. The schema is given, never inferred: the id 00123 would become 123."""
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
    connection: Connection, select: sql.Composable, schema: pl.Schema
) -> Generator[pl.DataFrame, None, None]:
    # Postgres writes its text format a quarter faster than CSV.
    statement = sql.SQL("COPY (SELECT * FROM ({}) AS t ({})) TO STDOUT (HEADER)").format(
        select, column_list(schema)
    )
    raw = driver(connection)
    with raw.cursor() as cursor, cursor.copy(statement) as copy:
        # The header keeps a first value from being taken for a byte-order mark or a gzip signature.
        header, more = bytes(copy.read()), True
        while more:
            text = bytearray(header)
            more = _fill(text, raw.pgconn, copy)
            part = pl.read_csv(
                bytes(text),
                schema=schema,
                separator="\t",
                quote_char=None,
                null_values="\\N",
                empty_string_is_null=False,
            )
            escaped = part.select(pl.selectors.string().str.contains("\\", literal=True).any())
            names = [column.name for column in escaped if column.item()]
            yield part.with_columns(pl.col(names).str.replace_many(_ESCAPES))


def _fill(text: bytearray, libpq: PGconn, copy: Copy) -> bool:
    """Add rows, and tell if more may come. libpq gives them in half the time that psycopg takes."""
    take = libpq.get_copy_data
    while len(text) < _BYTES_PER_PART:
        size, row = take(True)
        if size < 0:
            ending, *_ = list(iter(libpq.get_result, None))
            if ending.status != ExecStatus.COMMAND_OK:
                raise error_from_result(ending)
            return False
        # None is ready, so psycopg does the waiting.
        if not size and not (row := cast(memoryview, copy.read())):
            return False
        text += row
    return True


def write_frame(connection: Connection, table: sql.Identifier, frame: pl.DataFrame) -> None:
    if frame.height:
        write_frames(
            connection, table, frame.columns, frame.iter_slices(_ROWS_PER_PART), queued=False
        )


def write_frames(
    connection: Connection,
    table: sql.Identifier,
    columns: Sequence[str],
    frames: Iterable[pl.DataFrame],
    queued: bool = True,
) -> int:
    """Gives the number of rows. `queued` lets Postgres store one frame while the next is made."""
    if not connection.in_transaction():
        raise RuntimeError("A COPY outside connection.begin() would be rolled back silently")
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv)").format(table, column_list(columns))
    if queued:
        _widen_socket(connection)
    with driver(connection).cursor() as cursor:
        with cursor.copy(statement, writer=QueuedLibpqWriter(cursor) if queued else None) as copy:
            for frame in frames:
                arrays = [
                    _array_text(name) for name, kind in frame.schema.items() if kind == pl.List
                ]
                text = BytesIO()
                # A lone \. would end the load.
                style: Literal["necessary", "non_numeric"] = (
                    "necessary" if len(columns) > 1 else "non_numeric"
                )
                frame.with_columns(arrays).select(columns).write_csv(
                    text, include_header=False, quote_style=style
                )
                copy.write(text.getbuffer())
        return cursor.rowcount


def _widen_socket(connection: Connection) -> None:
    """Or Postgres runs dry while the sending thread waits for the GIL. TCP widens by itself."""
    with socket.socket(fileno=os.dup(driver(connection).fileno())) as shared:
        if shared.family == socket.AF_UNIX:
            shared.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4_000_000)


def analyze(connection: Connection, *tables: Table) -> None:
    """Autovacuum comes too late for the query that follows a load at once."""
    names = sql.SQL(", ").join(map(identifier, tables))
    driver(connection).execute(sql.SQL("ANALYZE (SKIP_LOCKED) {}").format(names))


def _array_text(name: str) -> pl.Expr:
    # Postgres's text has no NUL, so that can stand between the elements until they are escaped.
    marks = {"\\": "\\\\", '"': '\\"', "\0": '","'}
    quoted = pl.lit('{"') + pl.col(name).list.join("\0").str.replace_many(marks) + '"}'
    return pl.when(pl.col(name).list.len() == 0).then(pl.lit("{}")).otherwise(quoted).alias(name)
