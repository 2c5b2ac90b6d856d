"""Finding a column that is in another unit. It runs in the caller's transaction."""

from dataclasses import dataclass

from psycopg import sql

from scoring.contract.model import Input, Model
from scoring.contract.sources import Column
from scoring.db.connection import driver, safe_errors
from scoring.db.sources.snapshot import Snapshot
from scoring.errors import NightroundsError

# With fewer values, a slip cannot be told from a unit.
MIN_VALUES = 10
_ENOUGH_ROWS = 100_000


@dataclass(frozen=True)
class Misfit:
    table: str
    column: Column
    too_high: bool

    @property
    def finding(self) -> str:
        assert self.column.usual
        side = (
            f"above {self.column.usual[1]:g}"
            if self.too_high
            else f"below {self.column.usual[0]:g}"
        )
        return (
            f"{self.table}.{self.column.name} seems to be in another unit: most values are {side}."
        )

    @property
    def remedy(self) -> str:
        return f"Convert it to {self.column.unit}."


def misfits(sources: Snapshot, read: Input) -> list[Misfit]:
    """The columns whose median is not usual. Zeros are left out, as they often mean "unknown"."""
    columns = [column for name in read.columns if (column := read.source[name]).usual]
    if not columns:
        return []
    number = "t.{0}"
    if not sources.relations[read.source].ours:
        # With hundreds of digits it would not fit a float, and the cast would fail the query.
        number = (
            "CASE WHEN octet_length(t.{0}) < 100 "
            """AND t.{0} COLLATE "C" ~ '^[0-9]+([.][0-9]+)?$' THEN t.{0}::float8 END"""
        )
    values = sql.SQL(", ").join(
        sql.SQL(number + " AS {0}").format(sql.Identifier(c.name)) for c in columns
    )
    counts = sql.SQL(
        "ARRAY[count(*) FILTER (WHERE {0} > 0 AND {0} < 'infinity'), "
        "count(*) FILTER (WHERE {0} > 0 AND {0} < {1}), "
        "count(*) FILTER (WHERE {0} > {2} AND {0} < 'infinity')]"
    )
    # A median needs no more than some of the patients.
    one_in = sources.count(read.source) // _ENOUGH_ROWS + 1
    sampled = sql.SQL(" AND hashtext(t.patient_id) % {} = 0").format(one_in)
    select = sql.SQL("SELECT {} FROM (SELECT {} {} OFFSET 0) AS numbers").format(
        sql.SQL(", ").join(counts.format(sql.Identifier(c.name), *c.usual or ()) for c in columns),
        values,
        sources.rows(read.source) + sampled,
    )
    with safe_errors(read.source.name):
        [row] = driver(sources.connection).execute(select)
    return [
        Misfit(read.source.name, column, high > low)
        for column, (known, low, high) in zip(columns, row, strict=True)
        if known >= MIN_VALUES and 2 * max(low, high) > known
    ]


def require_units(sources: Snapshot, model: Model) -> None:
    found = [misfit for read in model.inputs for misfit in misfits(sources, read)]
    if found:
        raise NightroundsError(" ".join(f"{one.finding} {one.remedy}" for one in found))
