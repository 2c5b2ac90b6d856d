"""Where each source is: our table, one of the site's own, or a query on its OMOP schema."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import cast
from uuid import UUID

import psycopg
from psycopg import sql
from psycopg.postgres import types
from sqlalchemy import Connection

from scoring.contract.sources import CORRECTIONS, Column, Source
from scoring.db.bulk import text_array
from scoring.db.connection import driver
from scoring.db.files import query
from scoring.db.sources import omop, sources_in_use
from scoring.errors import NightroundsError
from scoring.settings import Settings, SourceName

_WHOLE = {"int2", "int4", "int8", "numeric"}


class UnusableSource(NightroundsError):
    def __init__(self, source: Source, fault: str, remedy: str) -> None:
        self.finding, self.remedy = f"The source of {source.name} {fault}.", remedy
        super().__init__(f"{self.finding} {remedy}")


@dataclass(frozen=True)
class Relation:
    """A source's rows under our column names. In a site's own, all but the dates are text."""

    source: Source
    select: sql.Composable
    ours: bool
    # What to lock before reading.
    tables: list[sql.Composable]
    absent: list[str] = field(default_factory=list)
    # For each id, its type at the site. An index there is of use only if we compare in that type.
    id_types: dict[str, str] = field(default_factory=dict)

    @property
    def keyed(self) -> bool:
        """Whether it can hold one key twice, and we can tell."""
        return not self.ours and not set(self.source.key) & set(self.absent)

    def holding(self, column: str, ids: list[str]) -> sql.Composed:
        """The condition for the rows with these ids."""
        kind = self.id_types.get(column)
        if kind in _WHOLE:
            ids = [one for one in ids if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", one)]
            fits = kind != "numeric" and all(len(one) < 19 and "." not in one for one in ids)
            kind = "int8" if fits else "numeric"
        elif kind == "uuid":
            ids = [one for one in ids if _is_uuid(one)]
        elif kind != "bpchar":
            return sql.SQL("t.{} = ANY({})").format(sql.Identifier(column), text_array(ids))
        native = sql.Identifier(f"native_{column}")
        return sql.SQL("t.{} = ANY({}::{}[])").format(native, text_array(ids), sql.Identifier(kind))


class Relations:
    """Looks each source up once, in a transaction of its own."""

    def __init__(
        self, connection: Connection, settings: Settings, in_use_only: bool = True
    ) -> None:
        """Whoever reads a source comes through here, so here other sources are refused."""
        if in_use_only:
            with connection.begin():
                sources_in_use.require_same(connection, settings)
        self.connection, self.settings = connection, settings
        self.of = cache(self._look_up)

    def _look_up(self, source: Source) -> Relation:
        site = self.settings.sources.get(cast(SourceName, source.name))
        schema = self.settings.omop_schema
        select: sql.Composable
        if source == CORRECTIONS or not self.settings.reads_in_place(source.name):
            table = sql.Identifier("nightrounds" if source == CORRECTIONS else "ehr", source.name)
            return Relation(source, table, True, [table])
        try:
            with self.connection.begin():
                if site is None:
                    select = omop.select(self.connection, str(schema), source.name)
                elif site.table:
                    select = sql.SQL("SELECT * FROM {}").format(self._table(source, site.table))
                else:
                    select = sql.SQL(str(site.query).strip().rstrip(";"))
                return self._describe(source, select, site.columns if site else {})
        except psycopg.errors.InsufficientPrivilege as error:
            fault = f"cannot be read: {error.diag.message_primary}"
            raise UnusableSource(source, fault, "Grant USAGE on its schema, and SELECT.") from None
        except psycopg.ProgrammingError as error:
            fault = f"does not work: {error.diag.message_primary}"
            raise UnusableSource(source, fault, "Correct it in nightrounds.toml.") from None

    def _table(self, source: Source, name: str) -> sql.Composable:
        """As SQL would read the name, or else exactly as it is written."""
        exact = sql.Identifier(*name.replace('"', "").split(".", 1)).as_string()
        plain = re.fullmatch(r'(\w+|"[^"]+")(\.(\w+|"[^"]+"))?', name)
        for spelling in (name, exact) if plain else (exact,):
            [(found,)] = driver(self.connection).execute("SELECT to_regclass(%s)::text", [spelling])
            if found:
                return sql.SQL(found)
        raise UnusableSource(
            source, f"is {name}, which does not exist", "Correct nightrounds.toml."
        )

    def _describe(
        self, source: Source, select: sql.Composable, mapping: dict[str, str]
    ) -> Relation:
        raw = driver(self.connection)
        raw.execute("SET TRANSACTION READ ONLY")
        # On lines of its own, in case it ends in a comment.
        inner = sql.SQL("(\n{}\n) AS site").format(select)
        # In binary, Postgres takes one statement only.
        probe = raw.execute(sql.SQL("SELECT * FROM {} LIMIT 0").format(inner), binary=True)
        described = probe.description or []
        found = {column.name: _type_name(column.type_code) for column in described}
        if unknown := set(mapping) - set(source.names):
            remedy = f"Ours are {', '.join(source.names)}."
            raise UnusableSource(source, f"maps {min(unknown)}, which is no column of ours", remedy)
        values, absent, id_types = [], [], {}
        for column in source.columns:
            wanted = mapping.get(column.name, column.name)
            name = next(
                (n for n in (wanted, *found) if n in found and n.lower() == wanted.lower()), None
            )
            if name is None and (column.required or column.name in mapping):
                remedy = f"Set columns.{column.name} under [sources.{source.name}] to its name."
                raise UnusableSource(source, f"has no column {wanted}", remedy)
            if name is None:
                absent.append(column.name)
                value: sql.Composable = sql.SQL(
                    "NULL::date" if column.kind == "date" else "NULL::text"
                )
            else:
                value = self._value(source, column, name, found[name])
            values.append(sql.SQL("{} AS {}").format(value, sql.Identifier(column.name)))
            if name and column.kind == "id":
                id_types[column.name] = found[name]
                native = sql.Identifier(name), sql.Identifier(f"native_{column.name}")
                values.append(sql.SQL("{} AS {}").format(*native))
        select = sql.SQL("(SELECT {} FROM {})").format(sql.SQL(", ").join(values), inner)
        tables: list[sql.Composable] = [sql.SQL(name) for (name,) in raw.execute(query("locked"))]
        return Relation(source, select, False, tables, absent, id_types)

    def _value(self, source: Source, column: Column, name: str, kind: str) -> sql.Composable:
        if column.kind == "date" and kind not in ("date", "timestamp", "timestamptz"):
            remedy = "Convert it in a query, such as with to_date()."
            raise UnusableSource(source, f"has {name} as {kind}, and not as a date", remedy)
        if column.kind == "codes" and kind.removesuffix("[]") in _WHOLE | {"float4", "float8"}:
            remedy = "Use the column that holds them as text. Cast SNOMED or RxNorm in a query."
            raise UnusableSource(source, f"has {name} as a number, which loses zeros", remedy)
        if column.kind == "id" and kind.startswith("float"):
            remedy = "Use the column that holds it as text or as an integer."
            raise UnusableSource(source, f"has {name} as a float, which loses digits", remedy)
        template = "{name}::text"
        if column.kind == "date":
            template = (
                "({name} AT TIME ZONE {zone})::date" if kind == "timestamptz" else "{name}::date"
            )
        elif kind == "money":
            template = "{name}::numeric::text"
        elif kind.endswith("[]"):
            template = "array_to_string({name}, ' ')"
        return sql.SQL(template).format(name=sql.Identifier(name), zone=self.settings.zone.key)


def _type_name(oid: int) -> str:
    known = types.get(oid)
    return "a type of its own" if known is None else known.name + "[]" * (known.oid != oid)


def _is_uuid(text: str) -> bool:
    try:
        return str(UUID(text)) == text
    except ValueError:
        return False
