"""Rows into a CSV, Parquet or Excel file."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from xlsxwriter import Workbook

from scoring.contract.spreadsheets import FORMULA_STARTS
from scoring.errors import NightroundsError

EXCEL_ROWS = 1_048_575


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
    with path.open("wb") as file:
        for number, part in enumerate(parts):
            # Without the mark, Excel takes UTF-8 for the local code page.
            part.with_columns(text).write_csv(
                file, include_header=not number, include_bom=not number
            )


def _parquet(path: Path, parts: Iterable[pl.DataFrame]) -> None:
    spilled = []
    for number, part in enumerate(parts):
        spilled.append(path.with_name(f"part-{number}"))
        part.write_parquet(spilled[-1], compression="lz4")
    pl.scan_parquet(spilled, glob=False).sink_parquet(path)


def _excel(path: Path, parts: Iterable[pl.DataFrame]) -> None:
    options = {
        "constant_memory": True,
        "tmpdir": path.parent,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd",
    }
    with Workbook(path, options) as book:
        sheet, row = book.add_worksheet(), 0
        # Left to itself, it would make formulas and links of some text.
        sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
        for part in parts:
            if row + part.height > EXCEL_ROWS:
                raise NightroundsError(
                    f"Excel holds {EXCEL_ROWS:,} rows. Export to .csv or .parquet."
                )
            if not row:
                sheet.write_row(0, 0, part.columns, book.add_format({"bold": True}))
                sheet.set_column(0, part.width - 1, 18)
                sheet.freeze_panes(1, 0)
            for values in part.iter_rows():
                sheet.write_row(row := row + 1, 0, values)
