"""Frames in and out of Postgres by COPY, inside the caller's transaction."""

from collections.abc import Iterable
from io import BytesIO
from itertools import islice

import polars as pl
from psycopg import sql
from sqlalchemy import Connection, Table

from scoring.db.connection import driver

# Bounds the CSV text that is in memory beside the frame.
_ROWS_PER_PART = 50_000


def identifier(table: Table) -> sql.Identifier:
    return sql.Identifier(str(table.schema), table.name)


def column_list(names: Iterable[str], *table: str) -> sql.Composed:
    return sql.SQL(", ").join(sql.Identifier(*table, name) for name in names)


def read_frame(connection: Connection, select: sql.Composable, schema: pl.Schema) -> pl.DataFrame:
    """The schema is given, never inferred: the id 00123 would become 123."""
    statement = sql.SQL(
        "COPY (SELECT * FROM ({}) AS t ({})) TO STDOUT (FORMAT csv, HEADER)"
    ).format(select, column_list(schema))
    parts = []
    with driver(connection).cursor() as cursor, cursor.copy(statement) as copy:
        lines = iter(copy)
        # The header keeps a first value from being taken for a byte-order mark or a gzip signature.
        header = bytes(next(lines))
        while part := b"".join(islice(lines, _ROWS_PER_PART)):
            parts.append(pl.read_csv(header + part, schema=schema))
    return pl.concat(parts) if parts else schema.to_frame()


def write_frame(connection: Connection, table: sql.Identifier, frame: pl.DataFrame) -> None:
    if not connection.in_transaction():
        raise RuntimeError("A COPY outside connection.begin() would be rolled back silently")
    arrays = [_array_text(name) for name, kind in frame.schema.items() if kind == pl.List]
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv)").format(
        table, column_list(frame.columns)
    )
    with driver(connection).cursor() as cursor, cursor.copy(statement) as copy:
        for part in frame.iter_slices(_ROWS_PER_PART):
            text = BytesIO()
            # Quoting tells '' from NULL, and stops a lone \. from ending the load.
            part.with_columns(arrays).write_csv(
                text, include_header=False, quote_style="non_numeric"
            )
            copy.write(text.getbuffer())


def analyze(connection: Connection, *tables: Table) -> None:
    """Autovacuum comes too late for the query that follows a load at once."""
    names = sql.SQL(", ").join(map(identifier, tables))
    driver(connection).execute(sql.SQL("ANALYZE (SKIP_LOCKED) {}").format(names))


def _array_text(name: str) -> pl.Expr:
    element = pl.format('"{}"', pl.element().str.replace_all(r'["\\]', r"\$0"))
    return (pl.lit("{") + pl.col(name).list.eval(element).list.join(",") + "}").alias(name)
