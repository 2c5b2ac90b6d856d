"""Reading the reporting views. Each function runs in the caller's transaction."""

from collections.abc import Iterator
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from scoring.db.bulk import read_parts
from scoring.db.files import statement
from scoring.db.statements import execute_sql
from scoring.errors import NightroundsError

Rows = list[dict[str, Any]]

# By Postgres's name for the type. A column of any other type is read as text.
_TYPES: dict[str, pl.DataType] = {
    "int2": pl.Int64(),
    "int4": pl.Int64(),
    "int8": pl.Int64(),
    "float4": pl.Float64(),
    "float8": pl.Float64(),
    "bool": pl.Boolean(),
    "date": pl.Date(),
    "timestamptz": pl.Datetime(time_zone="UTC"),
}


def rows(connection: Connection, view: str, order: str, **equal: object) -> Rows:
    """The rows whose columns have the values in `equal`. `order` is our SQL, and never a user's."""
    chosen = sa.select(sa.text("*")).select_from(sa.table(view, schema="reporting"))
    for name, value in equal.items():
        chosen = chosen.where(sa.column(name) == sa.literal(value))
    found = connection.execute(chosen.order_by(sa.text(order)))
    return [dict(row) for row in found.mappings()]


def commonest_reasons(connection: Connection, outcome: str, threshold: float) -> Rows:
    """Among the patients whose risk is at least the threshold. Small counts are left out."""
    found = connection.execute(
        statement("commonest_reasons"), {"outcome": outcome, "threshold": threshold}
    )
    return [dict(row) for row in found.mappings()]


def may_read(connection: Connection, view: str) -> bool:
    allowed = sa.func.has_table_privilege(f"reporting.{view}", "SELECT")
    return bool(connection.scalar(sa.select(allowed)))


def dictionary(connection: Connection) -> dict[tuple[str, str], list[tuple[str, str, str]]]:
    """By each view's name and comment: its columns' names, types and comments."""
    views: dict[tuple[str, str], list[tuple[str, str, str]]] = {}
    for view, grain, name, kind, meaning in connection.execute(statement("dictionary")):
        views.setdefault((view, grain), []).append((name, kind, meaning))
    return views


def stream(connection: Connection, view: str) -> Iterator[pl.DataFrame]:
    """A whole view, a part at a time, with the columns that this role may read."""
    view = view.removeprefix("reporting.")
    known = [name for name, _ in dictionary(connection)]
    if view not in known:
        raise NightroundsError(f"There is no view {view}. Choose from {', '.join(known)}.")
    schema = _readable_columns(connection, view)
    if not schema:
        raise NightroundsError(f"This role may not read {view}.")
    execute_sql(connection, "SET LOCAL TimeZone = 'UTC'")
    values = [_as_sent(name, kind) for name, kind in schema.items()]
    whole_view = sa.select(*values).select_from(sa.table(view, schema="reporting"))
    return read_parts(connection, whole_view, schema)


def _readable_columns(connection: Connection, view: str) -> pl.Schema:
    readable = connection.execute(statement("readable_columns"), {"view": view})
    return pl.Schema({name: _TYPES.get(kind, pl.String()) for name, kind in readable})


def _as_sent(name: str, kind: pl.DataType) -> sa.ColumnElement[Any]:
    # COPY writes a boolean as "t", where Polars wants "true".
    return sa.cast(sa.column(name), sa.Text) if kind == pl.Boolean else sa.column(name)
