"""An empty table is filled without its indexes. Building them afterwards takes a third as long."""

import psycopg.errors
import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from scoring.db.statements import execute_sql, qualified_name

# With any of these, a table is filled with its indexes in place.
_NOT_OURS_TO_DROP = (
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.LockNotAvailable,
    psycopg.errors.DependentObjectsStillExist,
    psycopg.errors.UndefinedObject,
)


class Indexes:
    """It runs in the caller's transaction, so nobody else ever sees a table without them."""

    def __init__(self, connection: Connection, may_drop: bool) -> None:
        self._connection = connection
        self._may_drop = may_drop
        self._met: set[sa.Table] = set()
        self._dropped: list[sa.Table] = []

    def are_dropped(self, table: sa.Table) -> bool:
        """Ask before adding rows whose keys are new. The first time, they go if they can."""
        if self._may_drop and table not in self._met and self._is_empty(table):
            self._try_to_drop(table)
        self._met.add(table)
        return table in self._dropped

    def need(self, *tables: sa.Table) -> None:
        """Call it before any other use of a table. They then stay."""
        self._met.update(tables)
        for table in filter(self._dropped.__contains__, tables):
            self._dropped.remove(table)
            key = ", ".join(table.primary_key.columns.keys())
            self._alter(table, f"ADD CONSTRAINT {table.name}_pkey PRIMARY KEY ({key})")
            for index in table.indexes:
                index.create(self._connection)

    def need_all(self) -> None:
        self._may_drop = False
        self.need(*self._dropped)

    def _try_to_drop(self, table: sa.Table) -> None:
        try:
            with self._connection.begin_nested():
                name = qualified_name(self._connection, table)
                execute_sql(self._connection, f"LOCK {name} NOWAIT")
                self._alter(table, f"DROP CONSTRAINT {table.name}_pkey")
                for index in table.indexes:
                    index.drop(self._connection)
        except (DBAPIError, psycopg.Error) as error:
            if not isinstance(getattr(error, "orig", error), _NOT_OURS_TO_DROP):
                raise
        else:
            self._dropped.append(table)

    def _is_empty(self, table: sa.Table) -> bool:
        return not self._connection.scalar(sa.select(table.select().exists()))

    def _alter(self, table: sa.Table, how: str) -> None:
        name = qualified_name(self._connection, table)
        execute_sql(self._connection, f"ALTER TABLE {name} {how}")
