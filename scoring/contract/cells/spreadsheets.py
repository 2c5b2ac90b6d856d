"""A spreadsheet would run a CSV cell that starts like a formula, so such text gets a leading '."""

from collections.abc import Iterable

import polars as pl

_FORMULA = r"^[=+\-@\t\r]"


def as_text(rows: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
    """Few columns have such a cell, and looking takes a quarter of the time that replacing does."""
    found = rows.select(pl.col(columns).str.contains(_FORMULA).any())
    risky = [column.name for column in found if column.item()]
    return rows.with_columns(pl.col(risky).str.replace(_FORMULA, "'$0"))
