"""Rows into an Excel workbook."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from scoring.errors import NightroundsError
from scoring.report.parquet import spill

EXCEL_ROWS = 1_048_575
EXCEL_CELL_CHARACTERS = 32_767
_COLUMN_WIDTH = 18


def write_excel(path: Path, parts: Iterable[pl.DataFrame]) -> None:
    # A sheet takes minutes to fill, so the limits are checked first.
    spilled = spill(path.parent, _within_excels_limits(parts))
    options = {
        "constant_memory": True,
        "tmpdir": path.parent,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd",
    }
    book = Workbook(path, options)
    sheet = book.add_worksheet()
    # Left to itself, it would make formulas and links of some text.
    sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
    columns = pl.read_parquet(spilled[0], n_rows=0, glob=False).columns
    sheet.write_row(0, 0, columns, book.add_format({"bold": True}))
    sheet.set_column(0, len(columns) - 1, _COLUMN_WIDTH)
    sheet.freeze_panes(1, 0)
    rows = (row for part in spilled for row in pl.read_parquet(part, glob=False).iter_rows())
    for number, values in enumerate(rows, start=1):
        sheet.write_row(number, 0, values)
    try:
        book.close()
    except FileCreateError as error:
        # It wraps the OSError.
        raise error.args[0] from None


def _within_excels_limits(parts: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    too_long = (pl.selectors.string().str.len_chars() > EXCEL_CELL_CHARACTERS).any()
    rows = 0
    for part in parts:
        rows += part.height
        if rows > EXCEL_ROWS:
            raise NightroundsError(f"Excel holds {EXCEL_ROWS:,} rows. Export to .csv or .parquet.")
        if any(column.item() for column in part.select(too_long)):
            raise NightroundsError(
                f"Excel holds {EXCEL_CELL_CHARACTERS:,} characters in a cell. "
                "Export to .csv or .parquet."
            )
        yield part
