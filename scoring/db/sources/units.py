"""Finding a column that is in another unit. It runs in the caller's transaction."""

from dataclasses import dataclass
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, Double, case, cast, func, select, true

from scoring.contract.inputs import RESULTS, Input
from scoring.contract.model import Step
from scoring.contract.sources import OBSERVATIONS, VISITS, Column, Source
from scoring.db.connection import safe_errors
from scoring.db.sources.relation import INFINITY, Relation
from scoring.db.sources.results import tally
from scoring.db.sources.snapshot import Snapshot
from scoring.errors import NightroundsError

# With fewer values, a slip cannot be told from a unit.
MIN_VALUES = 10
# A median needs no more than this many rows, so a larger source is sampled by patient.
_ENOUGH_ROWS = 100_000
# A number of hundreds of digits would not fit a float, and its cast would fail the query.
_MAX_DIGITS = 100


class WrongUnit(NightroundsError):
    """A column that a model reads seems to be in another unit."""


@dataclass(frozen=True)
class Misfit:
    table: str
    column: Column
    too_high: bool

    @property
    def finding(self) -> str:
        low, high = _usual_range(self.column)
        side = f"above {high:g}" if self.too_high else f"below {low:g}"
        name = f"{self.table}.{self.column.name}"
        return f"{name} seems to be in another unit: most values are {side}."

    @property
    def remedy(self) -> str:
        if self.table == OBSERVATIONS.name:
            return "Give those results their true unit, in the source or in observation_map."
        return f"Convert it to {self.column.unit}."


def require_units(sources: Snapshot, model: Step) -> None:
    for read in model.inputs:
        require_units_of(sources, read)


def require_units_of(sources: Snapshot, read: Input, rows: int | None = None) -> None:
    if found := misfits(sources, read, rows):
        raise WrongUnit(" ".join(f"{one.finding} {one.remedy}" for one in found))


def misfits(sources: Snapshot, read: Input, rows: int | None = None) -> list[Misfit]:
    """The columns whose median is not usual: over half their values are too low, or too high.

    `rows` is the size of the source, if that has been counted already.
    """
    source = read.source
    if source == OBSERVATIONS and "value" in read.columns:
        columns = [column for column in VISITS.columns if column.usual]
        counts = _count_unusual_results(sources, columns, _sample(sources, source, rows))
    elif columns := [source[name] for name in read.columns if source[name].usual]:
        relation = sources.relations[source]
        counts = _count_unusual(sources, relation, columns, _sample(sources, source, rows))
    found = []
    for column in columns:
        known = counts[f"{column.name} known"]
        low = counts[f"{column.name} low"]
        high = counts[f"{column.name} high"]
        if known >= MIN_VALUES and max(low, high) > known / 2:
            found.append(Misfit(source.name, column, too_high=high > low))
    return found


def _count_unusual(
    sources: Snapshot, relation: Relation, columns: list[Column], sampled: ColumnElement[bool]
) -> dict[str, int]:
    """Zeros are left out, as they often mean "unknown"."""
    numbers = (
        select(*(_as_number(relation, column).label(column.name) for column in columns))
        .where(relation.is_due(sources.as_of), sampled)
        # So that each text is read once, and not for each count.
        .offset(0)
        .subquery()
    )
    tests = {}
    for column in columns:
        value = numbers.c[column.name]
        low, high = _usual_range(column)
        tests[f"{column.name} known"] = (value > 0) & (value < INFINITY)
        tests[f"{column.name} low"] = (value > 0) & (value < low)
        tests[f"{column.name} high"] = (value > high) & (value < INFINITY)
    totals = select(*(func.count().filter(test) for test in tests.values())).select_from(numbers)
    with safe_errors(relation.source.name):
        found = sources.connection_to(relation.source).execute(totals).one()
    return dict(zip(tests, found, strict=True))


def _count_unusual_results(
    sources: Snapshot, columns: list[Column], sampled: ColumnElement[bool]
) -> dict[str, int]:
    """The same counts, of the results once they are in our units."""
    relation = sources.relations[OBSERVATIONS]
    chosen = relation.is_read(RESULTS, sources.as_of) & sampled
    number = pl.col("number")
    found = pl.concat(tally(sources, chosen)).filter(number > 0, ~pl.col("is_acute"))
    tests = {}
    for column in columns:
        low, high = _usual_range(column)
        own = pl.col("about") == column.name
        tests[f"{column.name} known"] = own
        tests[f"{column.name} low"] = own & (number < low)
        tests[f"{column.name} high"] = own & (number > high)
    totals = {name: pl.col("rows").filter(test).sum() for name, test in tests.items()}
    return found.select(**totals).row(0, named=True)


def _sample(sources: Snapshot, source: Source, rows: int | None) -> ColumnElement[bool]:
    one_in = (sources.count(source) if rows is None else rows) // _ENOUGH_ROWS
    return sources.is_sampled(source, one_in) if one_in > 1 else true()


def _as_number(relation: Relation, column: Column) -> ColumnElement[Any]:
    """A site's text counts only where it is a plain number."""
    value = relation.rows.c[column.name]
    if relation.ours:
        return value
    is_short = func.octet_length(value) < _MAX_DIGITS
    is_plain = value.collate("C").regexp_match("^[0-9]+([.][0-9]+)?$")
    return case((is_short & is_plain, cast(value, Double)))


def _usual_range(column: Column) -> tuple[float, float]:
    assert column.usual
    return column.usual
