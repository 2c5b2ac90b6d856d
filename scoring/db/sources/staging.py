"""Files on their way into the source tables, by way of temporary tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import polars as pl
import psycopg
from sqlalchemy import BigInteger, Boolean, Connection, Table, column, func, literal_column, select
from sqlalchemy.dialects.postgresql import distinct_on, insert

from scoring.contract.sources import Source
from scoring.db.bulk import write_frames
from scoring.db.schema import source_tables
from scoring.db.schema.sources import sql_type
from scoring.db.statements import temporary_table

# In what an upsert returns: Postgres leaves `xmax` at 0 in a row that it inserted.
_WAS_ADDED = literal_column("xmax = 0", Boolean)


@dataclass(frozen=True)
class Staged:
    """One file's rows, in a table that ends with the commit."""

    source: Source
    columns: tuple[str, ...]
    table: Table


@dataclass(frozen=True)
class Written:
    added: int
    changed: int
    unchanged: int


def append(
    connection: Connection, source: Source, columns: tuple[str, ...], frames: Iterable[pl.DataFrame]
) -> Written | None:
    """Straight into the table, which is fastest. None, with nothing written, if a key is taken."""
    table = source_tables[source.name]
    frames = iter(frames)
    first = next(frames, None)
    if first is None:
        return Written(added=0, changed=0, unchanged=0)
    # A file that is imported again shows it in its first row, before the rest is read for nothing.
    first_key = first.select(source.key).row(0, named=True)
    if connection.scalar(select(table.select().filter_by(**first_key).exists())):
        return None
    rows = chain([first], frames)
    return unless_a_key_is_taken(connection, lambda: write_frames(connection, table, columns, rows))


def unless_a_key_is_taken(connection: Connection, copy: Callable[[], int]) -> Written | None:
    try:
        with connection.begin_nested():
            added = copy()
    except psycopg.errors.UniqueViolation:
        return None
    return Written(added, changed=0, unchanged=0)


def stage(
    connection: Connection,
    number: int,
    source: Source,
    columns: tuple[str, ...],
    frames: Iterable[pl.DataFrame],
) -> Staged:
    """The frames hold the columns and `file_line`."""
    staged = empty_stage(connection, str(number), source, columns)
    write_frames(connection, staged.table, staged.table.columns.keys(), frames)
    return staged


def empty_stage(
    connection: Connection, name: str, source: Source, columns: tuple[str, ...]
) -> Staged:
    typed = (column(one, sql_type(source[one])) for one in columns)
    like = [column("file_line", BigInteger), *typed]
    return Staged(source, columns, temporary_table(connection, f"staged_{name}", like))


def find_clash(connection: Connection, earlier: Staged, later: Staged) -> tuple[int, int] | None:
    """The lines of the first two rows that have one key and different values.

    Each row is compared with the first of its key, so that a key repeated a million times costs
    no more than a million rows.
    """
    key = later.source.key
    shared = [name for name in earlier.columns if name in later.columns]
    first = (
        select(earlier.table)
        .ext(distinct_on(*earlier.table.c[*key]))
        .order_by(*earlier.table.c[*key], earlier.table.c.file_line)
        .subquery("first")
    )
    other = later.table.alias("other")
    same_key = [first.c[name] == other.c[name] for name in key]
    differ = func.row(*first.c[*shared]).is_distinct_from(func.row(*other.c[*shared]))
    clashes = select(first.c.file_line, other.c.file_line).where(*same_key, differ)
    lines = connection.execute(clashes.order_by(other.c.file_line).limit(1)).first()
    return (lines[0], lines[1]) if lines else None


def upsert(connection: Connection, staged: Staged) -> Written:
    """Columns that the file lacks keep their values. A row that would not change is not written."""
    table = source_tables[staged.source.name]
    names = staged.columns
    key = staged.table.c[*staged.source.key]
    incoming = select(*staged.table.c[*names]).ext(distinct_on(*key)).order_by(*key).cte("incoming")
    new = insert(table).from_select(names, select(incoming))
    differs = func.row(*table.c[*names]).is_distinct_from(func.row(*new.excluded[*names]))
    updates = {name: new.excluded[name] for name in names}
    written = (
        new.on_conflict_do_update(table.primary_key, set_=updates, where=differs)
        .returning(_WAS_ADDED.label("added"))
        .cte("written")
    )
    counts = select(
        func.count().filter(written.c.added),
        func.count().filter(~written.c.added),
        select(func.count()).select_from(incoming).scalar_subquery(),
    )
    added, changed, total = connection.execute(counts.select_from(written)).one()
    return Written(added, changed, unchanged=total - added - changed)
