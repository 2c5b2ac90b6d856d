"""Counting what a model can use of a source: the values that say something of a known patient."""

import polars as pl
from psycopg import sql

from scoring.contract.cells.missing import MISSING
from scoring.contract.cells.values import read_cells
from scoring.contract.model import Input
from scoring.contract.sources import PATIENTS, Column
from scoring.db.bulk import column_list, read_parts
from scoring.db.connection import driver, safe_errors
from scoring.db.sources.snapshot import Snapshot, needed
from scoring.db.sources.texts import sendable

_LIVING = "living patients"
# A site's columns of these kinds reach us as text, which Postgres cannot judge as we read it.
_PARSED = ("number", "money", "integer", "flag", "choice")
_CELLS = pl.Schema({"place": pl.Int64, "cell": pl.String, "rows": pl.Int64})


def count_usable(sources: Snapshot, read: Input) -> dict[str, int]:
    """For each column, as `table.column`, how many values the model can use."""
    source = read.source
    columns = {f"{source.name}.{name}": source[name] for name in sources.names(read)}
    rows = sources.rows(source) + needed(read)
    if source.names_a_patient:
        known = ' AND t.patient_id COLLATE "C" IN (SELECT p.patient_id FROM {} p)'
        rows += sql.SQL(known).format(sources.relations[PATIENTS].select)
    ours = sources.relations[source].ours
    parsed = {name: c for name, c in columns.items() if c.kind in _PARSED and not ours}
    tests = {
        name: _is_usable(sources, c, ours) for name, c in columns.items() if name not in parsed
    }
    if source == PATIENTS:
        # A date that stands for "none", such as 1900-01-01, would take every score away.
        tests[_LIVING] = sql.SQL("{} IS NULL").format(sources.cell(PATIENTS["death_date"]))
    with safe_errors(source.name):
        counts = _count_passing(sources, tests, rows)
        return counts | _count_readable(sources, parsed, rows) if parsed else counts


def count_distinguishable(sources: Snapshot, read: Input) -> int:
    """How many keys are on one row, or on identical rows. The rest are set aside."""
    select = sql.SQL(
        "SELECT count(*) FROM (SELECT {rows} GROUP BY {key} HAVING min({hash}) = max({hash})) AS k"
    ).format(
        rows=sources.rows(read.source) + needed(read),
        key=column_list(read.source.key),
        hash=sources.hash(read),
    )
    with safe_errors(read.source.name):
        return int(sources.value(select))


def _is_usable(sources: Snapshot, column: Column, ours: bool) -> sql.Composable:
    test = "{value} IS NOT NULL"
    if column.plausible:
        test = "{value} BETWEEN {low} AND {high}"
    elif column.name == "status":
        test = "{value} = 'paid'"
    elif column.kind == "money":
        test = "abs({value}) < 'infinity'"
    elif column.kind == "date":
        # Warehouses write 1900-01-01, or an earlier day, for a date that they do not know.
        test = "{value} BETWEEN '1900-01-02' AND {today}"
    elif column.kind == "codes":
        # Every code has a digit, and no word for "none" has.
        test = ("{value}[1]" if ours else "{value}") + """ COLLATE "C" ~ '[0-9]'"""
    elif column.kind == "system":
        test = "{value} <> ''"
    elif column.kind == "prose":
        test = r"""lower(btrim(left({value}, 200), E' \t\r\n') COLLATE "C") <> ALL({missing})"""
    low, high = column.plausible or (None, None)
    return sql.SQL(test).format(
        value=sources.cell(column), low=low, high=high, today=sources.as_of, missing=MISSING
    )


def _count_passing(
    sources: Snapshot, tests: dict[str, sql.Composable], rows: sql.Composable
) -> dict[str, int]:
    counts = (sql.SQL("count(*) FILTER (WHERE {})").format(test) for test in tests.values())
    select = sql.SQL("SELECT {} {}").format(sql.SQL(", ").join(counts), rows)
    [found] = driver(sources.connection).execute(select)
    return dict(zip(tests, found, strict=True))


def _count_readable(
    sources: Snapshot, columns: dict[str, Column], rows: sql.Composable
) -> dict[str, int]:
    """Postgres sends each distinct text of a column once, with its number of rows."""
    names, cells = list(columns), []
    for column in columns.values():
        text = sendable(sources.connection, column, sources.cell(column))
        cells.append(sql.SQL('coalesce({}, {}) COLLATE "C"').format(text, column.default))
    select = sql.SQL(
        "SELECT place, cell, count(*) "
        "FROM (SELECT generate_series(0, {}) AS place, unnest(ARRAY[{}]) AS cell {}) AS cells "
        "WHERE cell IS NOT NULL GROUP BY 1, 2"
    ).format(len(names) - 1, sql.SQL(", ").join(cells), rows)
    counts = dict.fromkeys(names, 0)
    for part in read_parts(sources.connection, select, _CELLS):
        for (place,), found in part.group_by("place"):
            name = names[place]
            usable = _reads_as_usable(columns[name], found["cell"])
            counts[name] += int(found.filter(usable)["rows"].sum())
    return counts


def _reads_as_usable(column: Column, cells: pl.Series) -> pl.Series:
    read = read_cells(column, cells)
    values = read.to_series(1)
    if column.plausible:
        return values.is_between(*column.plausible)
    if column.name == "status":
        return read["empty"] | values.eq_missing("paid")
    return values.is_not_null()
