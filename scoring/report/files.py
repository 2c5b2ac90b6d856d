"""Rows into a CSV, Parquet or Excel file."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from scoring.contract.cells.spreadsheets import FORMULA_STARTS
from scoring.errors import NightroundsError

EXCEL_ROWS = 1_048_575
EXCEL_CELL_CHARACTERS = 32_767


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write. Only a whole file takes the path, and only its owner can read it."""
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".nightrounds-") as folder:
            draft = Path(folder) / path.name
            draft.touch(mode=0o600)
            yield draft
            draft.chmod(0o600)
            draft.replace(path)
    except OSError as error:
        raise NightroundsError(f"{path} cannot be written. {error.strerror}.") from None


def write_rows(path: Path, parts: Iterable[pl.DataFrame]) -> int:
    """There is at least one part. Gives the number of rows."""
    write = {".csv": _csv, ".parquet": _parquet, ".xlsx": _excel}.get(path.suffix.lower())
    if write is None:
        raise NightroundsError("Name a file that ends in .csv, .parquet or .xlsx.")
    heights = []

    def counted() -> Iterator[pl.DataFrame]:
        for part in parts:
            heights.append(part.height)
            yield part

    with replacing(path) as draft:
        write(draft, counted())
    return sum(heights)


def _csv(path: Path, parts: Iterable[pl.DataFrame]) -> None:
    text = pl.selectors.string().str.replace(f"^[{re.escape(FORMULA_STARTS)}]", "'$0")
    # Without the mark, Excel takes UTF-8 for the local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        for number, part in enumerate(parts):
            file.write(part.with_columns(text).write_csv(include_header=not number))


def _parquet(path: Path, parts: Iterable[pl.DataFrame]) -> None:
    spilled = _spill(path.parent, parts)
    try:
        pl.scan_parquet(spilled, glob=False).sink_parquet(path)
    except pl.exceptions.ComputeError as error:
        # Polars gives the system's error as text alone.
        if found := re.search(r"os error (\d+)", str(error)):
            raise OSError(int(found[1]), os.strerror(int(found[1]))) from None
        raise


def _spill(folder: Path, parts: Iterable[pl.DataFrame]) -> list[Path]:
    """Each part in a file of its own, so that all can be seen without being in memory."""
    spilled = []
    for number, part in enumerate(parts):
        packed = BytesIO()
        part.write_parquet(packed, compression="lz4")
        spilled.append(folder / f"part-{number}")
        spilled[-1].write_bytes(packed.getbuffer())
    return spilled


def _excel(path: Path, parts: Iterable[pl.DataFrame]) -> None:
    # A sheet takes minutes to fill, so the limits are checked first.
    spilled = _spill(path.parent, _within_excels_limits(parts))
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
    sheet.set_column(0, len(columns) - 1, 18)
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
