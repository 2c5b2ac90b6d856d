"""A site's own table or query, given our column names. All runs in the caller's transaction."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, Subquery

from scoring.contract.site import SiteMapping
from scoring.contract.sources import Column, Source
from scoring.db.files import statement
from scoring.db.sources.relation import WHOLE_NUMBER_TYPES, Relation, native_name
from scoring.db.statements import execute_sql, type_name, verbatim
from scoring.errors import NightroundsError

_DATE_TYPES = {"date", "timestamp", "timestamptz"}
_FLOAT_TYPES = {"float4", "float8"}
# Such as visits, dw.visits or dw."Visits".
_SQL_NAME = re.compile(r'(\w+|"[^"]+")(\.(\w+|"[^"]+"))?')


class UnusableSource(NightroundsError):
    def __init__(self, source: Source, fault: str, remedy: str) -> None:
        self.finding = f"The source of {source.name} {fault}."
        self.remedy = remedy
        super().__init__(f"{self.finding} {remedy}")


def find_table(connection: Connection, source: Source, name: str) -> str:
    """The table's name as SQL. We look as SQL would read `name`, then exactly as it is written."""
    spellings = [name] if _SQL_NAME.fullmatch(name) else []
    parts = name.replace('"', "").split(".", 1)
    spellings.append(".".join(f'"{part}"' for part in parts))
    for spelling in spellings:
        if found := connection.scalar(sa.select(sa.cast(sa.func.to_regclass(spelling), sa.Text))):
            return str(found)
    raise UnusableSource(source, f"is {name}, which does not exist", "Correct nightrounds.toml.")


def relation(
    connection: Connection, source: Source, query: str, mapping: SiteMapping, zone: ZoneInfo
) -> Relation:
    execute_sql(connection, "SET TRANSACTION READ ONLY")
    their_types = column_types(connection, query)
    if fault := mapping.fault_for(source):
        raise UnusableSource(source, fault, "Correct nightrounds.toml.")

    theirs = _subquery(query, their_types)
    values: list[ColumnElement[Any]] = []
    absent = []
    id_types = {}
    for column in source.columns:
        name = _their_name(source, column, mapping.columns, their_types)
        if name is None:
            absent.append(column.name)
            our_type = sa.Date() if column.kind == "date" else sa.Text()
            values.append(sa.cast(sa.null(), our_type).label(column.name))
            continue
        kind = their_types[name]
        _require_fitting_type(source, column, name, kind)
        value = _converted(column, theirs.c[name], kind, zone)
        if replacements := mapping.values.get(column.name):
            value = _replaced(value, replacements)
        values.append(value.label(column.name))
        if column.kind == "id":
            id_types[column.name] = kind
            values.append(theirs.c[name].label(native_name(column.name)))

    if source.one_of and set(source.one_of) <= set(absent):
        remedy = f"Name one under columns in [sources.{source.name}]."
        raise UnusableSource(source, f"has no column {' or '.join(source.one_of)}", remedy)
    return Relation(
        source,
        rows=sa.select(*values).select_from(theirs).subquery(f"site_{source.name}"),
        ours=False,
        # Trying the query has locked the tables under it, which tells us their names.
        tables=list(connection.scalars(statement("locked"))),
        absent=absent,
        id_types=id_types,
    )


def _subquery(query: str, names: Iterable[str]) -> Subquery:
    columns: list[sa.ColumnClause[Any]] = [
        sa.column(sa.quoted_name(name, quote=True)) for name in names
    ]
    # On lines of its own, in case it ends in a comment.
    return verbatim(f"\n{query}\n").columns(*columns).subquery("site")


def column_types(connection: Connection, query: str) -> dict[str, str]:
    # The limit is a parameter, and with a parameter Postgres takes one statement only.
    no_rows = sa.select(sa.text("*")).select_from(_subquery(query, ())).limit(0)
    with connection.execute(no_rows) as result:
        return {name: type_name(oid) for name, oid, *_ in result.cursor.description}


def _their_name(
    source: Source, column: Column, mapping: Mapping[str, str], theirs: Mapping[str, str]
) -> str | None:
    """The exact name if the site has it, or else one that differs in case."""
    wanted = mapping.get(column.name, column.name)
    if wanted in theirs:
        return wanted
    for name in theirs:
        if name.lower() == wanted.lower():
            return name
    if column.required or column.name in mapping:
        remedy = f"Set columns.{column.name} under [sources.{source.name}] to its name."
        raise UnusableSource(source, f"has no column {wanted}", remedy)
    return None


def _require_fitting_type(source: Source, column: Column, name: str, kind: str) -> None:
    if column.kind == "date" and kind not in _DATE_TYPES:
        remedy = "Convert it in a query, such as with to_date()."
        raise UnusableSource(source, f"has {name} as {kind}, and not as a date", remedy)
    if column.kind == "codes" and kind.removesuffix("[]") in WHOLE_NUMBER_TYPES | _FLOAT_TYPES:
        remedy = "Use the column that holds them as text. Cast SNOMED or RxNorm in a query."
        raise UnusableSource(source, f"has {name} as a number, which loses zeros", remedy)
    if column.kind in ("id", "code") and kind.startswith("float"):
        remedy = "Use the column that holds it as text or as an integer."
        raise UnusableSource(source, f"has {name} as a float, which loses digits", remedy)


def _replaced(value: ColumnElement[Any], replacements: Mapping[str, str]) -> ColumnElement[Any]:
    text = sa.cast(value, sa.Text)
    said = sa.func.lower(sa.func.btrim(sa.func.coalesce(text, "")))
    cases = [(sa.func.lower(theirs.strip()), ours or None) for theirs, ours in replacements.items()]
    return sa.cast(sa.case(*cases, value=said, else_=text), value.type)


def _converted(
    column: Column, value: ColumnElement[Any], kind: str, zone: ZoneInfo
) -> ColumnElement[Any]:
    """To a date, or to the text that a file would hold."""
    if column.kind == "date":
        if kind == "timestamptz":
            value = sa.func.timezone(zone.key, value)
        return sa.cast(value, sa.Date)
    if kind.endswith("[]"):
        return sa.func.array_to_string(value, " ", type_=sa.Text)
    if kind == "money":
        # As text, money has a currency sign and the server's separators.
        value = sa.cast(value, sa.Numeric)
    return sa.cast(value, sa.Text)
