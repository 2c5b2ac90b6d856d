"""What Core has no words for: SQL as plain text, locks and temporary tables."""

from collections.abc import Iterable
from typing import Any

from psycopg import ClientCursor
from psycopg.postgres import types
from sqlalchemy import (
    ClauseElement,
    Column,
    ColumnElement,
    Connection,
    CursorResult,
    MetaData,
    Table,
    TableClause,
    TextClause,
    func,
    select,
    text,
)

from scoring.db.connection import driver


def verbatim(sql: str) -> TextClause:
    """SQL with no parameters, such as a site's query. Its : and % stay as they are."""
    return text(sql.replace(":", r"\:"))


def execute_sql(connection: Connection, sql: str) -> CursorResult[Any]:
    """Run SQL that has no parameters."""
    return connection.exec_driver_sql(sql, execution_options={"no_parameters": True})


def as_sql(connection: Connection, statement: ClauseElement) -> str:
    """With its parameters quoted in place by the driver, for COPY and EXPLAIN."""
    compiled = statement.compile(connection, compile_kwargs={"render_postcompile": True})
    with ClientCursor(driver(connection)) as cursor:
        return cursor.mogrify(str(compiled), compiled.params)


def qualified_name(connection: Connection, table: TableClause) -> str:
    """The name of one of our own tables, as SQL."""
    return connection.dialect.identifier_preparer.format_table(table)


def type_name(oid: Any) -> str:
    """Postgres's name for the type of a result's column."""
    known = types.get(oid)
    if known is None:
        return "a type of its own"
    return known.name if oid == known.oid else f"{known.name}[]"


def lock_until_commit(connection: Connection, name: str) -> None:
    """Wait for any other transaction that holds the lock of this name."""
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext(f"nightrounds {name}"))))


def temporary_table(connection: Connection, name: str, like: Iterable[ColumnElement[Any]]) -> Table:
    """A table that ends with the commit. It has the columns' names and types, and no constraint."""
    columns = [Column(column.name, column.type) for column in like]
    table = Table(
        name, MetaData("pg_temp"), *columns, prefixes=["TEMP"], postgresql_on_commit="DROP"
    )
    table.create(connection)
    return table
