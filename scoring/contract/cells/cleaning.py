"""Records from tables that we do not own, which no constraint has checked."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from scoring.contract.cells.missing import OPEN_ENDED
from scoring.contract.cells.values import read_cells
from scoring.contract.frames import schema_of
from scoring.contract.sources import Column, Source

# Read as missing, these would change what a record means, so the whole record is set aside.
_DECISIVE = ("status", "line_number")


@dataclass(frozen=True)
class Cleaned:
    records: pl.DataFrame
    # The ids of each record that was set aside, and `why`.
    set_aside: pl.DataFrame
    counts: Counter[str]


def clean(source: Source, texts: pl.DataFrame, compare: bool) -> Cleaned:
    """`texts` has some of the source's columns as text. `compare` looks for rows that repeat."""
    counts = Counter[str]()
    records = texts
    # Each gives a record's reason to be set aside, or null.
    faults = [pl.lit(None, pl.String)]
    for name in texts.columns:
        column = source[name]
        values, unread = _values(source, column, texts[name])
        records = records.with_columns(values)
        if column.required or name in _DECISIVE:
            lacking = values.is_null() if column.required else unread
            faults.append(pl.when(lacking).then(pl.lit(f"{name} is missing or impossible")))
        else:
            finding = f"{source.name}.{name} values not understood, read as missing"
            counts[finding] += int(unread.sum())
    if source.one_of and set(source.one_of) <= set(texts.columns):
        has_none = pl.all_horizontal(pl.col(source.one_of).is_null())
        faults.append(pl.when(has_none).then(pl.lit(f"it has no {' or '.join(source.one_of)}")))
    records = records.with_columns(why=pl.coalesce(faults))

    if compare:
        records = settle_repeats(source, records)
        counts[f"{source.name} rows that repeat another, read once"] += texts.height - len(records)

    ids = [name for name in texts.columns if source[name].kind == "id"]
    set_aside = records.drop_nulls("why").select(*ids, "why")
    for why, rows in set_aside["why"].value_counts().iter_rows():
        counts[f"{source.name} rows set aside, as {why}"] += rows
    kept = records.filter(pl.col("why").is_null()).drop("why")
    # The plus drops the counts that are zero.
    return Cleaned(kept, set_aside, +counts)


def settle_repeats(source: Source, records: pl.DataFrame) -> pl.DataFrame:
    """Identical rows become one. Different rows with one key are all set aside, with their `why`.

    A row with no key is known by its content, so it clashes with none.
    """
    if not set(source.key) <= set(records.columns):
        return records.unique(maintain_order=True)
    if not records.select(source.key).is_duplicated().any():
        return records
    clashes = pl.struct(source.key).is_duplicated() & pl.col(source.key[0]).is_not_null()
    why = pl.when(clashes).then(pl.lit("its key is on two different rows"))
    return records.unique(maintain_order=True).with_columns(pl.col("why").fill_null(why))


def _values(source: Source, column: Column, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The values, and where the text gave none though it was not empty."""
    if column.kind in ("id", "prose"):
        # An id must stay as the database has it, and a note without text is an empty note.
        values = cells.fill_null("") if column.kind == "prose" else cells
        return values, pl.repeat(False, len(cells), eager=True)
    read = read_cells(column, cells)
    default = pl.lit(column.default).cast(schema_of(source, [column.name])[column.name])
    # The first style is right: the database writes dates year first and numbers with a point.
    value = pl.when("empty").then(default).otherwise(pl.nth(1))
    values = read.select(value.alias(column.name)).to_series()
    unread = values.is_null() & ~read["empty"]
    if column.kind in ("number", "money"):
        unread |= cells.eq_missing("NaN")
    if column.name in OPEN_ENDED:
        # Many warehouses write an open end as infinity.
        unread &= cells.ne_missing("infinity")
    return values, unread
