"""The parts that fill the templates of sql/omop/ and sql/tuva/."""

from collections.abc import Iterable

import sqlalchemy as sa
from psycopg import sql
from sqlalchemy import Connection

from scoring.db.sources.site import column_types


def values(rows: Iterable[tuple[object, ...]]) -> sql.Composable:
    listed = (sql.SQL("({})").format(sql.SQL(", ").join(map(sql.Literal, row))) for row in rows)
    return sql.SQL("VALUES ") + sql.SQL(", ").join(listed)


def columns_of(connection: Connection, schema: str, table: str) -> dict[str, str] | None:
    """Each column's type, or None if there is no such table."""
    name = sql.Identifier(schema, table).as_string()
    if not connection.scalar(sa.select(sa.func.to_regclass(name))):
        return None
    return column_types(connection, f"SELECT * FROM {name}")
