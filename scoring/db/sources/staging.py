"""Files on their way into the source tables, by way of temporary tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import polars as pl
import psycopg
from psycopg import sql
from sqlalchemy import Connection, select

from scoring.contract.sources import Source
from scoring.db.bulk import column_list, identifier, write_frames
from scoring.db.connection import driver
from scoring.db.files import query
from scoring.db.schema import source_tables


@dataclass(frozen=True)
class Staged:
    source: Source
    columns: tuple[str, ...]
    table: sql.Identifier


@dataclass(frozen=True)
class Written:
    added: int
    changed: int
    unchanged: int


def append(
    connection: Connection, source: Source, columns: tuple[str, ...], frames: Iterable[pl.DataFrame]
) -> Written | None:
    """Straight into the table, which is fastest. None, with nothing written, if a key is taken."""
    table, frames = source_tables[source.name], iter(frames)
    first = next(frames, None)
    if first is None:
        return Written(0, 0, 0)
    # A file that is imported again shows it in its first row, before the rest is read for nothing.
    taken = table.select().filter_by(**first.select(source.key).row(0, named=True))
    if connection.scalar(select(taken.exists())):
        return None
    try:
        with connection.begin_nested():
            return Written(
                write_frames(connection, identifier(table), columns, chain([first], frames)), 0, 0
            )
    except psycopg.errors.UniqueViolation:
        return None


def stage(
    connection: Connection,
    number: int,
    source: Source,
    columns: tuple[str, ...],
    frames: Iterable[pl.DataFrame],
) -> Staged:
    """Copy frames, which hold the columns and `file_line`, to a table that ends with the commit."""
    table = sql.Identifier("pg_temp", f"staged_{number}")
    create = sql.SQL(
        "CREATE TEMP TABLE {} ON COMMIT DROP AS SELECT 0::bigint AS file_line, {} FROM {} LIMIT 0"
    ).format(table, column_list(columns), identifier(source_tables[source.name]))
    driver(connection).execute(create)
    write_frames(connection, table, ("file_line", *columns), frames)
    return Staged(source, columns, table)


def find_clash(connection: Connection, earlier: Staged, later: Staged) -> tuple[int, int] | None:
    """The lines of two rows that have one key and different values."""
    shared = [name for name in earlier.columns if name in later.columns]
    pairs = query("clash").format(
        key=column_list(later.source.key),
        earlier=earlier.table,
        later=later.table,
        first=column_list(shared, "first"),
        other=column_list(shared, "other"),
    )
    return driver(connection).execute(pairs).fetchone()


def upsert(connection: Connection, staged: Staged) -> Written:
    statement = query("upsert").format(
        table=identifier(source_tables[staged.source.name]),
        staged=staged.table,
        key=column_list(staged.source.key),
        columns=column_list(staged.columns),
        old=column_list(staged.columns, "stored"),
        new=column_list(staged.columns, "excluded"),
    )
    return Written(*driver(connection).execute(statement).fetchall()[0])
