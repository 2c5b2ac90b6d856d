"""Columns that only some rows have a value for."""

import numpy as np
import polars as pl


def with_columns_at(frame: pl.DataFrame, rows: pl.Series, values: pl.DataFrame) -> pl.DataFrame:
    """Add the columns of `values` at `rows`, with nulls elsewhere.

    >>> frame = pl.DataFrame({"text": ["HTN", "58M"]})
    >>> with_columns_at(frame, pl.Series([1]), pl.DataFrame({"age": [58]})).rows()
    [('HTN', None), ('58M', 58)]
    """
    nowhere = pl.repeat(None, frame.height, dtype=pl.Int64, eager=True)
    source = nowhere.scatter(rows, np.arange(len(rows)))
    return frame.with_columns(values.select(pl.all().gather(source)))
