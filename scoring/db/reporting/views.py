"""Reading the reporting views. Each function runs in the caller's transaction."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from scoring.db.bulk import read_parts
from scoring.db.files import statement
from scoring.db.statements import execute_sql, type_name, verbatim
from scoring.errors import NightroundsError

Rows = list[dict[str, Any]]

# By Postgres's name for the type. A column of any other type is read as text.
_TYPES: dict[str, pl.DataType] = {
    "int2": pl.Int64(),
    "int4": pl.Int64(),
    "int8": pl.Int64(),
    "float4": pl.Float64(),
    "float8": pl.Float64(),
    "numeric": pl.Float64(),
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


def may_read(connection: Connection, view: str, schema: str = "reporting") -> bool:
    allowed = sa.func.has_table_privilege(f"{schema}.{view}", "SELECT")
    return bool(connection.scalar(sa.select(allowed)))


def dictionary(connection: Connection) -> dict[tuple[str, str], list[tuple[str, str, str]]]:
    """By each view's name and comment: its columns' names, types and comments."""
    views: dict[tuple[str, str], list[tuple[str, str, str]]] = {}
    for view, grain, name, kind, meaning in connection.execute(statement("dictionary")):
        views.setdefault((view, grain), []).append((name, kind, meaning))
    return views


@dataclass(frozen=True)
class Filter:
    """Which rows of a view to read. All that is given must hold."""

    clinic: str | None = None
    clinician: str | None = None
    # A user's own condition, in SQL.
    where: str | None = None


EVERY_ROW = Filter()


def stream(connection: Connection, view: str, only: Filter = EVERY_ROW) -> Iterator[pl.DataFrame]:
    """A view, a part at a time, with the columns that this role may read."""
    view = view.removeprefix("reporting.")
    known = [name for name, _ in dictionary(connection)]
    if view not in known:
        raise NightroundsError(f"There is no view {view}. Choose from {', '.join(known)}.")
    schema = _readable_columns(connection, view)
    if not schema:
        raise NightroundsError(f"This role may not read {view}.")
    rows = sa.table(view, *map(sa.column, schema), schema="reporting")
    chosen = sa.select(*(_as_sent(name, kind) for name, kind in schema.items())).select_from(rows)
    for name, value in (("clinic", only.clinic), ("clinician", only.clinician)):
        if value is not None:
            chosen = chosen.where(_patients_with(rows, name, value))
    if only.where:
        # On lines of its own, in case it ends in a comment.
        chosen = chosen.where(verbatim(f"(\n{only.where}\n)"))
        _describe(connection, chosen)
    return _read(connection, chosen, schema)


def stream_query(connection: Connection, query: str) -> Iterator[pl.DataFrame]:
    """A user's own SELECT, a part at a time."""
    answer = verbatim(f"\n{query.strip().rstrip(';')}\n").columns().subquery("answer")
    columns = _describe(connection, sa.select(sa.text("*")).select_from(answer))
    if len(dict(columns)) < len(columns) or not columns:
        raise NightroundsError("Give the query some columns, each with a name of its own.")
    schema = pl.Schema({name: _TYPES.get(kind, pl.String()) for name, kind in columns})
    chosen = sa.select(*(_as_sent(name, kind) for name, kind in schema.items()))
    return _read(connection, chosen.select_from(answer), schema)


def _patients_with(rows: sa.TableClause, name: str, value: str) -> sa.ColumnElement[bool]:
    if name in rows.c:
        return rows.c[name] == sa.literal(value)
    if "patient_id" not in rows.c:
        raise NightroundsError(f"{rows.name} is about no one patient, so it has no {name}.")
    patients = sa.table(
        "patient_risk", sa.column("patient_id"), sa.column(name), schema="reporting"
    )
    theirs = sa.select(patients.c.patient_id).where(patients.c[name] == sa.literal(value))
    return rows.c.patient_id.in_(theirs)


def _describe(connection: Connection, chosen: sa.Select[Any]) -> list[tuple[str, str]]:
    """Its columns' names and types. With the limit as a parameter, only one statement is taken."""
    with connection.execute(chosen.limit(0)) as result:
        described = result.cursor.description
    return [(name, type_name(oid)) for name, oid, *_ in described]


def _read(
    connection: Connection, chosen: sa.Select[Any], schema: pl.Schema
) -> Iterator[pl.DataFrame]:
    execute_sql(connection, "SET LOCAL TimeZone = 'UTC'")
    return read_parts(connection, chosen, schema)


def _readable_columns(connection: Connection, view: str) -> pl.Schema:
    readable = connection.execute(statement("readable_columns"), {"view": view})
    return pl.Schema({name: _TYPES.get(kind, pl.String()) for name, kind in readable})


def _as_sent(name: str, kind: pl.DataType) -> sa.ColumnElement[Any]:
    # COPY writes a boolean as "t", where Polars wants "true".
    value: sa.ColumnClause[Any] = sa.column(sa.quoted_name(name, quote=True))
    return sa.cast(value, sa.Text) if kind == pl.Boolean else value
