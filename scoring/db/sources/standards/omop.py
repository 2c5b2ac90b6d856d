"""Our sources as queries on an OMOP CDM 5.3 or 5.4 schema.

Each is a template in sql/omop/. A {name} in it is a list from the contract, a table of the CDM, or
another template, which is most often one of sql/omop/parts/.
"""

from collections.abc import Callable, Iterable
from functools import cache
from string import Formatter

import polars as pl
from psycopg import sql
from sqlalchemy import Connection

from scoring.contract.vocabulary.observation_codes import (
    KNOWN_CODES,
    LOINC,
    MEANINGS,
    SMOKING_ANSWERS,
    SNOMED,
)
from scoring.contract.vocabulary.snomed import SNOMED_TO_ICD10, wider_snomed_to_icd10
from scoring.db.bulk import read_frame
from scoring.db.files import query
from scoring.db.sources.standards.omop_tables import REQUIRED_TABLES, TABLES, OmopColumn
from scoring.db.sources.standards.templates import columns_of, values
from scoring.db.statements import verbatim
from scoring.errors import NightroundsError

# How often one drinks, and on how many days one exercises. The query puts their answers in words.
_HABIT_QUESTIONS = ((LOINC, "68518-0"), (LOINC, "68516-4"))
_WHOLE_QUERIES = ("visits", "conditions", "observations")
USAGE = pl.Schema(
    {
        "table": pl.String,
        "concept_id": pl.Int64,
        "concept": pl.String,
        "rows": pl.Int64,
        "used": pl.Int64,
    }
)


def select(connection: Connection, schema: str, source: str) -> str:
    """The source's query on this schema."""

    @cache
    def part(name: str) -> sql.Composable:
        if name in _LISTS:
            return _written_list(name)
        if name in TABLES:
            return _table(connection, schema, name)
        return filled(name if name in _WHOLE_QUERIES else f"parts/{name}")

    def filled(path: str) -> sql.Composable:
        template = query(f"omop/{path}")
        names = {name for _, name, *_ in Formatter().parse(template.as_string()) if name}
        return template.format(**{name: part(name) for name in names})

    return filled(source).as_string()


def usage(connection: Connection, schema: str) -> pl.DataFrame:
    """USAGE: for each table and concept, how many rows there are, and how many give us anything."""
    return read_frame(connection, verbatim(select(connection, schema, "usage")).columns(), USAGE)


def _listed(codes: Iterable[str]) -> sql.Composable:
    return sql.SQL(", ").join(map(sql.Literal, codes))


def _result_codes() -> sql.Composable:
    known = [(one.system, one.code) for one in MEANINGS.values() if one.system in (LOINC, SNOMED)]
    return values(dict.fromkeys([*known, *_HABIT_QUESTIONS]))


_LISTS: dict[str, Callable[[], sql.Composable]] = {
    "snomed": lambda: values((code,) for code in SNOMED_TO_ICD10),
    "wider_snomed": lambda: values((code,) for code in wider_snomed_to_icd10()),
    "result_codes": _result_codes,
    "known_codes": lambda: _listed(KNOWN_CODES),
    # Those that say something without a value, as "ex-smoker" does.
    "statement_codes": lambda: _listed(one.code for one in MEANINGS.values() if one.answer),
    "smoking_answers": lambda: _listed(" ".join(map(" ".join, SMOKING_ANSWERS.values())).split()),
}


@cache
def _written_list(name: str) -> sql.SQL:
    """Once in a process, since each batch of a run makes its queries anew."""
    return sql.SQL(_LISTS[name]().as_string())


def _table(connection: Connection, schema: str, name: str) -> sql.Composable:
    """A table that the site lacks is empty, and an optional column that it lacks is NULL."""
    table = sql.Identifier(schema, name)
    theirs = columns_of(connection, schema, name)
    if theirs is None and name in REQUIRED_TABLES:
        raise NightroundsError(f"There is no table {schema}.{name}. Check omop_schema.")
    if theirs is None:
        # In a union, a person_id of another type would keep Postgres from using any index on it.
        nulls = _nulls(column for column in TABLES[name] if column.name != "person_id")
        empty = sql.SQL("(SELECT person_id, {} FROM {} WHERE false)")
        return empty.format(nulls, sql.Identifier(schema, "person"))
    lacking = [column for column in TABLES[name] if column.optional and column.name not in theirs]
    return sql.SQL("(SELECT *, {} FROM {})").format(_nulls(lacking), table) if lacking else table


def _nulls(columns: Iterable[OmopColumn]) -> sql.Composable:
    return sql.SQL(", ".join(f"NULL::{column.kind} AS {column.name}" for column in columns))
