"""From results, one to a row, to a column for each measurement."""

import polars as pl

from scoring.contract.vocabulary.observation_codes import FAMILY_HISTORY
from scoring.patient.measurements.columns import HABITS, NUMBERS, SCHEMA

_NAMES = (*NUMBERS, *HABITS, FAMILY_HISTORY)
_DAY = ["patient_id", "visit_date"]
_ROW = pl.col("row")


def as_columns(results: pl.DataFrame) -> pl.DataFrame:
    """A row for each patient and day, and another for each time that something was repeated."""
    kept = results.filter(pl.col("about").is_in(_NAMES), pl.col("fault").is_null())
    days = kept.select(_DAY).with_row_index("place").group_by(_DAY).agg("place")
    places = days.select("place").with_row_index("row").explode("place", empty_as_null=False)
    values = kept.select("about", "number", "answer")[places["place"]].with_columns(places["row"])
    rows, values = _with_rows_for_repeats(days.select(_DAY), values)

    by_name = values.partition_by("about", as_dict=True)
    columns = []
    for name in _NAMES:
        column = pl.Series(name, dtype=SCHEMA[name]).clear(rows.height)
        if (own := by_name.get((name,))) is not None:
            given = own["number"] if name in NUMBERS else own["answer"]
            column.scatter(own["row"], given == "yes" if name == FAMILY_HISTORY else given)
        columns.append(column)
    return rows.with_columns(columns)


def _with_rows_for_repeats(
    rows: pl.DataFrame, values: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A day's second pressure gets a row of its own, so that a slip in it can be seen."""
    cell = _ROW.cast(pl.Int64) * 256 + pl.col("about").to_physical()
    is_repeated = values.select(cell.is_duplicated()).to_series()
    if not is_repeated.any():
        return rows, values
    # In order of value, so that the order of the source's rows decides nothing.
    turns = values.filter(is_repeated).sort("number", "answer")
    turns = turns.with_columns(turn=pl.int_range(pl.len()).over(cell))
    later = turns.filter(pl.col("turn") > 0)
    added = later.select("row", "turn").unique().with_row_index("new_row", offset=rows.height)
    moved = later.join(added, on=["row", "turn"]).with_columns(row="new_row")
    parts = (values.filter(~is_repeated), turns.filter(turn=0), moved)
    return pl.concat([rows, rows[added["row"]]]), pl.concat(part[values.columns] for part in parts)
