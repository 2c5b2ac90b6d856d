"""From the rows of a text file or a sheet to a header and frames of cells."""

import re
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import polars as pl

from scoring.errors import NightroundsError
from scoring.intake.tables.files import SourceFile
from scoring.intake.tables.footers import find_footers, is_footer
from scoring.intake.tables.headers import read_header

MAX_CELL_CHARACTERS = 20_000_000
TOO_LONG = f"a value is longer than {MAX_CELL_CHARACTERS:,} characters"
# A title or a note may stand on so many lines above the header.
LINES_ABOVE_HEADER = 30
ROWS_PER_FRAME = 20_000
# What Python's "surrogateescape" makes of a byte that it cannot decode.
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Cells:
    header: list[str]
    # Columns are named by position, as "0", "1" and so on, beside `file_line`.
    frame: pl.DataFrame
    share_read: float = 0
    delimiter: str = ""
    # How many rulers, totals and row counts were left out of the frame.
    footers: int = 0


class TopRow(NamedTuple):
    """One of a file's first lines, as one delimiter splits it. It may be the header."""

    at: int
    cells: list[str]
    delimiter: str = ""


def find_header(file: SourceFile, candidates: list[TopRow]) -> TopRow:
    """The first of those that give the most of our column names."""

    def fit(row: TopRow) -> tuple[int, int, int]:
        names = len(read_header(file.source, row.cells, file.mapping).places)
        # "| patient_id |" names one column by any delimiter, and only the bar splits it.
        return names, -row.at, len(row.cells)

    filled = [row for row in candidates if not _is_blank(row.cells)]
    if not filled:
        raise NightroundsError(f"{file.path} is empty. It needs at least a header.")
    return max(filled, key=fit)


def frame_of(
    file: SourceFile, header: list[str], lines: list[int], rows: list[list[str]]
) -> pl.DataFrame:
    width = len(header)
    if set(map(len, rows)) - {width}:
        rows = [_fitted(file, line, row, header) for line, row in zip(lines, rows, strict=True)]
    try:
        listed = pl.Series(list(chain.from_iterable(rows)), dtype=pl.String)
    except (UnicodeError, TypeError):
        line, at = next(
            (line, at)
            for line, row in zip(lines, rows, strict=True)
            for at, cell in enumerate(row)
            if _UNDECODED.search(cell)
        )
        raise undecodable(file, f"{file.place(line)}, column {header[at].strip()}") from None
    frame = pl.DataFrame({str(at): listed.gather_every(width, at) for at in range(width)})
    return frame.with_columns(file_line=pl.Series(lines, dtype=pl.Int64))


def records_of(
    file: SourceFile, header: list[str], rows: pl.DataFrame, share_read: float, delimiter: str = ""
) -> Cells:
    """Less blank rows, footers, and the headers that files repeat when they are joined together."""
    blank = [pl.nth(at).str.strip_chars() == "" for at in range(len(header))]
    again = [pl.nth(at) == _UNDECODED.sub("", name) for at, name in enumerate(header)]
    # The first column alone mostly shows that there is nothing to remove.
    if rows.select((blank[0] | again[0]).any()).item():
        rows = rows.remove(pl.all_horizontal(blank) | pl.all_horizontal(again))
    footers = find_footers(file, header, rows)
    if footers:
        rows = rows.remove(pl.col("file_line").is_in(footers))
    return Cells(header, rows, share_read, delimiter, len(footers))


def undecodable(file: SourceFile, place: object) -> NightroundsError:
    return NightroundsError(
        f"{place} is not {file.options.encoding or 'UTF-8'} text. "
        "Name its encoding with --encoding, such as cp1252, gb18030 or utf-16."
    )


def _is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def _fitted(file: SourceFile, line: int, row: list[str], header: list[str]) -> list[str]:
    """Blank rows and footers are of any width, as are rows that differ in trailing delimiters."""
    width = len(header)
    extra_cells = row[width:]
    lacking_columns = header[len(row) :]
    if _is_blank(row) or _is_blank(extra_cells + lacking_columns):
        return (row + [""] * width)[:width]
    if is_footer(row):
        # As a ruler of the right width, it is counted with the other footers.
        return ["-"] * width
    raise NightroundsError(
        f"{file.place(line)}: {len(row)} values, where the header has {width}. "
        "Quote any value that holds the delimiter, and remove any line that is no record."
    )
