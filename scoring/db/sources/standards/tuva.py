"""Our sources from Tuva's input layer, whether it is in a schema or staged from files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa
from psycopg import sql
from sqlalchemy import Connection

from scoring.contract.sources import Column, Source
from scoring.contract.tuva import FROM_TUVA, PERSON_ID
from scoring.contract.vocabulary.billing import SETTING_OF_BILL_TYPE, SETTING_OF_PLACE
from scoring.db.files import query
from scoring.db.schema.sources import sql_type
from scoring.db.sources.site import UnusableSource, column_types
from scoring.db.sources.staging import Staged, empty_stage
from scoring.db.sources.standards.templates import columns_of, values
from scoring.db.statements import qualified_name, verbatim

_NUMBERED_DIAGNOSIS = re.compile(r"diagnosis_code_\d+")
_TEXT_TYPES = {"text", "varchar", "bpchar"}
# The columns of eligibility that each of a patient's comes from.
_FACTS = {
    "birth_date": {"birth_date"},
    "sex": {"gender"},
    "race": {"race"},
    "death_date": {"death_date", "death_flag"},
}


@dataclass(frozen=True)
class Converted:
    staged: Staged
    # Rows that were left out for want of a date.
    undated: int
    # Lines whose amount was their claim's total once more.
    repeated_totals: int


def select(connection: Connection, schema: str, source: Source) -> str:
    """The source's query on this schema."""
    queries = []
    for table in FROM_TUVA[source.name]:
        if theirs := columns_of(connection, schema, table.name):
            rows = _in_declared_types(connection, table, theirs, sql.Identifier(schema, table.name))
            queries.append(_query(source, table, rows))
    if not queries:
        missing = f"{schema}.{FROM_TUVA[source.name][0].name}"
        raise UnusableSource(source, f"is {missing}, which does not exist", "Check tuva_schema.")
    return "\nUNION ALL\n".join(queries)


def convert(connection: Connection, files: Sequence[Staged], source: Source) -> Converted:
    """The staged files of one Tuva table, as rows of one of our sources."""
    table = files[0].source
    parts = []
    for file in files:
        name = qualified_name(connection, file.table)
        types = column_types(connection, f"SELECT * FROM {name}")
        parts.append(_in_declared_types(connection, table, types, sql.SQL(name)))
    rows = sql.SQL("({})").format(sql.SQL(" UNION ALL ").join(parts))
    converted = _query(source, table, rows)
    given = column_types(connection, converted)
    # What the files say nothing of keeps its stored value.
    present = {name for file in files for name in file.columns}
    unsaid = [name for name, origins in _FACTS.items() if not origins & present]
    names = tuple(name for name in source.names if name in given and name not in unsaid)

    ours = verbatim(converted).columns(*map(sa.column, given)).cte("ours")
    is_dated = ours.c[source.due[0]].is_not(None) if source.due else sa.true()
    staged = empty_stage(connection, f"{table.name}_{source.name}", source, names)
    kept = sa.select(*ours.c[*names]).where(is_dated)
    stored = staged.table.insert().from_select(names, kept).cte("stored")
    repeats = ours.c.get("repeats_total", sa.false())
    counts = sa.select(sa.func.count().filter(~is_dated), sa.func.count().filter(repeats))
    return Converted(staged, *connection.execute(counts.select_from(ours).add_cte(stored)).one())


def _query(source: Source, table: Source, rows: sql.Composable) -> str:
    template = query(f"tuva/{source.name}_from_{table.name}")
    bill_types = values(SETTING_OF_BILL_TYPE.items())
    places = values(SETTING_OF_PLACE.items())
    return template.format(rows=rows, bill_types=bill_types, places=places).as_string()


def _in_declared_types(
    connection: Connection, table: Source, theirs: Mapping[str, str], rows: sql.Composable
) -> sql.Composable:
    """A subquery with every column that the table declares, NULL where the site lacks it."""
    columns = []
    for column in table.columns:
        value = _value(column, theirs)
        if column.name != "patient_id":
            # A patient's id keeps its type, or the site's index on it would be of no use.
            value = f"CAST({value} AS {sql_type(column).compile(connection.dialect)})"
        columns.append(f"{value} AS {column.name}")
    return sql.SQL("(SELECT {} FROM {})").format(sql.SQL(", ".join(columns)), rows)


def _value(column: Column, theirs: Mapping[str, str]) -> str:
    newer = PERSON_ID.columns.get(column.name, column.name)
    name = newer if newer in theirs else column.name
    if name == "diagnosis_codes" and name not in theirs:
        return _listed([name for name in theirs if _NUMBERED_DIAGNOSIS.fullmatch(name)])
    if name not in theirs:
        # Postgres names a required column that is missing.
        return name if column.required else "NULL"
    if column.kind == "codes" and not theirs[name].endswith("[]"):
        # An NDC has eleven digits, so one that was stored as a number can be given its zeros back.
        is_text = theirs[name] in _TEXT_TYPES
        return _listed([name if is_text else f"lpad({name}::bigint::text, 11, '0')"])
    if theirs[name] in _TEXT_TYPES and column.kind != "id":
        return f"nullif(btrim({name}), '')"
    # Only an int4 can be cast to a boolean.
    return f"{name}::integer" if column.kind == "flag" else name


def _listed(codes: list[str]) -> str:
    """An array of those that are filled, or NULL if none is."""
    filled = ", ".join(f"nullif(btrim({code}::text), '')" for code in codes)
    return f"nullif(array_remove(ARRAY[{filled}]::text[], NULL), '{{}}')"
