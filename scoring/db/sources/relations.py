"""Where each source is: our table, one of the site's own, or a query on a standard schema."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import cast

import psycopg
from sqlalchemy import Connection
from sqlalchemy.exc import NotSupportedError, ProgrammingError

from scoring.contract.site import NO_MAPPING
from scoring.contract.sources import (
    CORRECTIONS,
    OBSERVATION_MAP,
    OBSERVATIONS,
    SOURCES,
    STATEMENTS,
    Source,
)
from scoring.db import schema
from scoring.db.connection import connect_to_sources
from scoring.db.files import statement
from scoring.db.sources import code_map, site, sources_in_use
from scoring.db.sources.relation import Relation
from scoring.db.sources.site import UnusableSource
from scoring.db.sources.standards import omop, tuva
from scoring.settings import Settings

__all__ = ["Relations", "UnusableSource"]


class Relations:
    """Looks each source up once, in a transaction of its own."""

    def __init__(
        self, connection: Connection, settings: Settings, in_use_only: bool = True
    ) -> None:
        """Whoever reads a source comes through here, so here other sources are refused."""
        if in_use_only:
            with connection.begin():
                sources_in_use.require_same(connection, settings)
        self.connection = connection
        self.settings = settings
        self._found: dict[Source, Relation] = {}

    def source_connection(self) -> AbstractContextManager[Connection]:
        """A new connection to the source database, or our own if the settings name none."""
        url = self.settings.source_database_url
        return connect_to_sources(url) if url else nullcontext(self.connection)

    def of(self, source: Source) -> Relation:
        with self.source_connection() as theirs:
            return self.look_up(theirs, source)

    def look_up(self, theirs: Connection, source: Source) -> Relation:
        """`theirs` is a `source_connection`."""
        if source not in self._found:
            found = self._in_place(theirs, source) or _our_table(source)
            if source == OBSERVATIONS:
                site_codes = self.look_up(theirs, OBSERVATION_MAP)
                holder = theirs if site_codes.remote else self.connection
                found = code_map.applied(found, code_map.read(holder, site_codes))
            self._found[source] = found
        return self._found[source]

    def _in_place(self, theirs: Connection, source: Source) -> Relation | None:
        if source.name not in SOURCES:
            return None
        try:
            with theirs.begin():
                query = self._query(theirs, source)
                if query is None:
                    return None
                mapping = self.settings.own_source(source.name) or NO_MAPPING
                found = site.relation(theirs, source, query, mapping, self.settings.zone)
        # A standby has no unlogged tables, and calls that "not supported".
        except (ProgrammingError, NotSupportedError) as error:
            raise _unusable(source, cast(psycopg.Error, error.orig)) from None
        from_omop = self.settings.reads_from_omop(source.name)
        return replace(found, remote=theirs is not self.connection, from_omop=from_omop)

    def _query(self, theirs: Connection, source: Source) -> str | None:
        """None if the source is our own table."""
        own = self.settings.own_source(source.name)
        if own and own.table:
            return f"SELECT * FROM {site.find_table(theirs, source, own.table)}"
        if own and own.query:
            return own.query.strip().rstrip(";")
        if self.settings.reads_from_tuva(source.name):
            return tuva.select(theirs, str(self.settings.tuva_schema), source)
        if self.settings.reads_from_omop(source.name):
            return omop.select(theirs, str(self.settings.omop_schema), source.name)
        is_remote = theirs is not self.connection
        if is_remote and theirs.scalar(statement("has_ehr_table"), {"name": source.name}):
            return f"SELECT * FROM ehr.{source.name}"
        return None


def _our_table(source: Source) -> Relation:
    tables = {CORRECTIONS.name: schema.corrections, STATEMENTS.name: schema.statements}
    table = (tables | schema.source_tables)[source.name]
    return Relation(source, table, ours=True, tables=[table.fullname])


def _unusable(source: Source, error: psycopg.Error) -> UnusableSource:
    cause = error.diag.message_primary
    if isinstance(error, psycopg.errors.InsufficientPrivilege):
        remedy = "Grant USAGE on its schema, and SELECT."
        return UnusableSource(source, f"cannot be read: {cause}", remedy)
    return UnusableSource(source, f"does not work: {cause}", "Correct it in nightrounds.toml.")
