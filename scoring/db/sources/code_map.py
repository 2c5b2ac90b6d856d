"""A site's own codes for its results, replaced by ours as the rows are selected.

So a mapped result is filtered, fingerprinted and counted as any other, and a change to the map
rescores just the patients whom it bears on. The map travels in the query, since it may be on
another server than the results.
"""

from dataclasses import replace
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, Connection, FromClause, Text, any_, case, column, func, select

from scoring.contract.cells.cleaning import clean
from scoring.contract.cells.missing import MISSING
from scoring.contract.sources import OBSERVATION_MAP
from scoring.contract.vocabulary.observation_codes import ANY_SYSTEM, OURS
from scoring.db.arrays import array_of
from scoring.db.bulk import read_frame
from scoring.db.connection import safe_errors
from scoring.db.sources.relation import Relation
from scoring.db.sources.site import UnusableSource

_NAMES = OBSERVATION_MAP.names


def read(connection: Connection, relation: Relation) -> pl.DataFrame:
    """In a transaction of its own. A row that lacks a code, or what it maps to, says nothing."""
    schema = pl.Schema(dict.fromkeys(_NAMES, pl.String))
    with safe_errors(OBSERVATION_MAP.name), connection.begin():
        texts = read_frame(connection, select(*relation.rows.c[*_NAMES]), schema)
    if texts.is_empty():
        return texts
    entries = clean(OBSERVATION_MAP, texts, compare=False).records.unique()
    repeated = entries.filter(pl.struct(OBSERVATION_MAP.key).is_duplicated())
    if repeated.height:
        fault = f"maps the code {repeated['code'].min()!s} in two ways"
        raise UnusableSource(OBSERVATION_MAP, fault, "Keep the right one.")
    return entries


def applied(results: Relation, entries: pl.DataFrame) -> Relation:
    """An entry for the code in the result's own system comes before one for any system."""
    if entries.is_empty():
        return results
    rows = results.rows
    in_one_system = _as_table(entries.remove(code_system=ANY_SYSTEM), "in_one_system")
    in_any_system = _as_table(entries.filter(code_system=ANY_SYSTEM), "in_any_system")
    code = results.trimmed("code")
    system = func.lower(func.btrim(rows.c.code_system))
    joined = rows.outerjoin(
        in_one_system,
        (in_one_system.c.code == code) & (in_one_system.c.code_system == system),
    ).outerjoin(in_any_system, in_any_system.c.code == code)

    maps_to = func.coalesce(in_one_system.c.maps_to, in_any_system.c.maps_to)
    unit = case(
        (in_one_system.c.code.is_not(None), in_one_system.c.unit), else_=in_any_system.c.unit
    )
    lacks_unit = func.lower(func.btrim(func.coalesce(rows.c.unit, ""))) == any_(array_of(MISSING))
    changed: dict[str, ColumnElement[Any]] = {
        "code": func.coalesce(maps_to, rows.c.code),
        "code_system": case((maps_to.is_(None), rows.c.code_system), else_=OURS),
        "unit": case((lacks_unit & (unit != ""), unit), else_=rows.c.unit),
    }
    values = (changed.get(one.name, one).label(one.name) for one in rows.c)
    return replace(results, rows=select(*values).select_from(joined).subquery("mapped_results"))


def _as_table(entries: pl.DataFrame, name: str) -> FromClause:
    arrays = (array_of(entries[one].fill_null("")) for one in _NAMES)
    columns = (column(one, Text) for one in _NAMES)
    return func.unnest(*arrays).table_valued(*columns).render_derived(name)
