"""Reading the reporting views. Each function runs in the caller's transaction."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from psycopg import sql
from psycopg.postgres import types
from psycopg.rows import dict_row
from sqlalchemy import Connection

from scoring.db.bulk import read_parts
from scoring.db.connection import driver
from scoring.db.files import query
from scoring.errors import NightroundsError

Rows = list[dict[str, Any]]

_TYPES: dict[str, pl.DataType] = {
    **dict.fromkeys(("int2", "int4", "int8"), pl.Int64()),
    **dict.fromkeys(("float4", "float8"), pl.Float64()),
    "bool": pl.Boolean(),
    "date": pl.Date(),
    "timestamptz": pl.Datetime(time_zone="UTC"),
}


def rows(connection: Connection, view: str, order: str, **equal: object) -> Rows:
    """`order` is ours, and never a user's."""
    conditions = [sql.SQL("{} = {}").format(sql.Identifier(n), v) for n, v in equal.items()]
    select = sql.SQL("SELECT * FROM {} WHERE {} ORDER BY {}").format(
        sql.Identifier("reporting", view),
        sql.SQL(" AND ").join([sql.SQL("true"), *conditions]),
        sql.SQL(order),
    )
    return driver(connection).cursor(row_factory=dict_row).execute(select).fetchall()


def may_read(connection: Connection, view: str) -> bool:
    asked = driver(connection).execute(
        "SELECT has_table_privilege(%s, 'SELECT')", [f"reporting.{view}"]
    )
    return bool(asked.fetchall()[0][0])


def dictionary(connection: Connection) -> dict[tuple[str, str], list[tuple[str, str, str]]]:
    """By each view's name and comment: its columns' names, types and comments."""
    views: dict[tuple[str, str], list[tuple[str, str, str]]] = {}
    for view, grain, *column in driver(connection).execute(query("dictionary")):
        views.setdefault((view, grain), []).append(tuple(column))
    return views


def stream(connection: Connection, view: str) -> Iterator[pl.DataFrame]:
    """A whole view, a part at a time, with the columns that this role may read."""
    known = [name for name, _ in dictionary(connection)]
    if (view := view.removeprefix("reporting.")) not in known:
        raise NightroundsError(f"There is no view {view}. Choose from {', '.join(known)}.")
    raw, table = driver(connection), sql.Identifier("reporting", view)
    raw.execute("SET LOCAL TimeZone = 'UTC'")
    readable = raw.execute(
        "SELECT attname, atttypid::integer FROM pg_attribute WHERE attrelid = %s::regclass "
        "AND has_column_privilege(attrelid, attnum, 'SELECT') ORDER BY attnum",
        [table.as_string()],
    ).fetchall()
    if not readable:
        raise NightroundsError(f"This role may not read {view}.")
    kinds = {types[name].oid: kind for name, kind in _TYPES.items()}
    schema = pl.Schema({name: kinds.get(oid, pl.String()) for name, oid in readable})
    values = (
        sql.SQL("{}::text" if kind == pl.Boolean else "{}").format(sql.Identifier(name))
        for name, kind in schema.items()
    )
    return read_parts(
        connection, sql.SQL("SELECT {} FROM {}").format(sql.SQL(", ").join(values), table), schema
    )
