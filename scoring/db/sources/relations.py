"""Where each source is: our table, one of the site's own, or a query on its OMOP schema."""

from functools import cache
from typing import cast

import psycopg
from sqlalchemy import Connection
from sqlalchemy.exc import ProgrammingError

from scoring.contract.sources import CORRECTIONS, STATEMENTS, Source
from scoring.db import schema
from scoring.db.sources import omop, site, sources_in_use
from scoring.db.sources.relation import Relation
from scoring.db.sources.site import UnusableSource
from scoring.settings import Settings, SourceName

__all__ = ["Relations", "UnusableSource"]


class Relations:
    """`of(source)` looks each source up once, in a transaction of its own."""

    def __init__(
        self, connection: Connection, settings: Settings, in_use_only: bool = True
    ) -> None:
        """Whoever reads a source comes through here, so here other sources are refused."""
        if in_use_only:
            with connection.begin():
                sources_in_use.require_same(connection, settings)
        self.connection = connection
        self.settings = settings
        self.of = cache(self._look_up)

    def _look_up(self, source: Source) -> Relation:
        if source == STATEMENTS:
            return Relation(source, schema.statements, True, [schema.statements.fullname])
        if source == CORRECTIONS:
            table = schema.corrections
        elif self.settings.reads_in_place(source.name):
            return self._in_place(source)
        else:
            table = schema.source_tables[source.name]
        return Relation(source, table, ours=True, tables=[table.fullname])

    def _in_place(self, source: Source) -> Relation:
        own = self.settings.sources.get(cast(SourceName, source.name))
        try:
            with self.connection.begin():
                if own is None:
                    query = omop.select(
                        self.connection, str(self.settings.omop_schema), source.name
                    )
                elif own.table:
                    query = f"SELECT * FROM {site.find_table(self.connection, source, own.table)}"
                else:
                    query = str(own.query).strip().rstrip(";")
                mapping = own.columns if own else {}
                return site.relation(self.connection, source, query, mapping, self.settings.zone)
        except ProgrammingError as error:
            raise _unusable(source, cast(psycopg.Error, error.orig)) from None


def _unusable(source: Source, error: psycopg.Error) -> UnusableSource:
    cause = error.diag.message_primary
    if isinstance(error, psycopg.errors.InsufficientPrivilege):
        remedy = "Grant USAGE on its schema, and SELECT."
        return UnusableSource(source, f"cannot be read: {cause}", remedy)
    return UnusableSource(source, f"does not work: {cause}", "Correct it in nightrounds.toml.")
