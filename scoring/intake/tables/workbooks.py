"""The cells of an Excel sheet, as text."""

import re
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import chain, islice
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from openpyxl import load_workbook
from openpyxl.utils.datetime import MAC_EPOCH, from_excel
from openpyxl.utils.escape import unescape

from scoring.contract.cells.dates import FIRST_SERIAL
from scoring.contract.sources import Column
from scoring.errors import NightroundsError
from scoring.intake.tables.files import SourceFile
from scoring.intake.tables.headers import read_header
from scoring.intake.tables.lost_zeros import REMEDY, may_have_lost_zeros
from scoring.intake.tables.number_formats import NumberFormat, parse_format
from scoring.intake.tables.rows import (
    LINES_ABOVE_HEADER,
    MAX_CELL_CHARACTERS,
    TOO_LONG,
    Cells,
    TopRow,
    find_header,
    frame_of,
    records_of,
)

# Excel keeps 15 digits of a number.
_ROUNDED_FROM = 10**15
# A larger number in a date's column, such as 20200304, is no count of days.
_SERIALS_BELOW = 100_000
_LARGEST_ICD9 = 1000
_ROWS_PER_FRAME = 2000
# XML takes up to six bytes for a character, as in &quot;.
_MAX_CELL_BYTES = 6 * MAX_CELL_CHARACTERS
_END_OF_CELL = re.compile(rb"</(?:\w+:)?(?:c|si|row)>")


class _MayHaveLostZeros(Exception):
    """A diagnosis is in a bare number, which could stand for another code."""


def workbook_cells(file: SourceFile) -> Iterator[Cells]:
    rows = _sheet_rows(file)
    top = list(islice(rows, LINES_ABOVE_HEADER + 1))
    as_text = [TopRow(at, [_text(cell, None) for cell in row]) for at, row in enumerate(top)]
    at, header, _ = find_header(file, as_text)
    yield Cells(header, frame_of(file, header, [], []))

    places = read_header(file.source, header, file.mapping).places
    columns = {place: file.source[name] for name in places for place in places[name]}
    numbered = enumerate(chain(top[at + 1 :], rows), start=at + 2)
    while part := dict(islice(numbered, _ROWS_PER_FRAME)):
        texts = [_row(file, line, row, columns, len(header)) for line, row in part.items()]
        yield records_of(file, header, frame_of(file, header, list(part), texts), share_read=0)


def _sheet_rows(file: SourceFile) -> Iterator[tuple[Any, ...]]:
    try:
        with file.path.open("rb") as raw:
            if _has_huge_cell(raw):
                raise NightroundsError(f"{file.path}: {TOO_LONG}.")
            # It warns of styles and extensions that it does not know.
            with warnings.catch_warnings(action="ignore"):
                book = load_workbook(raw, read_only=True, data_only=True)
            if sheet := _choose_sheet(file, book.worksheets):
                yield from sheet.iter_rows()
    except (BadZipFile, zlib.error, KeyError, ParseError):
        raise NightroundsError(
            f"{file.path} is not a readable Excel file. Save it again."
        ) from None


def _choose_sheet(file: SourceFile, sheets: list[Any]) -> Any:
    """The one that is named after the table, or else the only one with anything in it, or None."""
    for sheet in sheets:
        # The stated size is often wrong, and would cut rows off.
        sheet.reset_dimensions()
    table = file.source.name
    named = [sheet for sheet in sheets if sheet.title.strip().lower() == table]
    chosen = named or [sheet for sheet in sheets if any(any(row) for row in sheet.values)]
    if len(chosen) > 1:
        raise NightroundsError(f"{file.path} has several sheets. Name the one to import {table}.")
    return chosen[0] if chosen else None


def _has_huge_cell(raw: BinaryIO) -> bool:
    """Found by its XML, a megabyte at a time, since openpyxl would load the whole cell."""
    with ZipFile(raw) as archive:
        for part in archive.infolist():
            if part.file_size <= _MAX_CELL_BYTES or not re.search("sheet|Strings", part.filename):
                continue
            with archive.open(part) as xml:
                stretch = 0
                while piece := xml.read(1_000_000):
                    stretch = 0 if _END_OF_CELL.search(piece) else stretch + len(piece)
                    if stretch > _MAX_CELL_BYTES:
                        return True
    return False


def _row(
    file: SourceFile, line: int, cells: tuple[Any, ...], columns: dict[int, Column], width: int
) -> list[str]:
    try:
        row = [_text(cell, columns.get(at)) for at, cell in enumerate(cells)]
    except _MayHaveLostZeros as name:
        raise NightroundsError(
            f"{file.place(line)}, column {name}: the code is stored as a number, and may "
            f"have lost zeros, as 250.00 becomes 250 and 0389 becomes 389. {REMEDY}"
        ) from None
    return row + [""] * (width - len(row))


def _text(cell: Any, column: Column | None) -> str:
    """What a person sees in the cell, with no digit lost to its format."""
    value = cell.value
    if isinstance(value, date):
        return value.isoformat()
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(unescape(str(value)))
    if abs(value) >= _ROUNDED_FROM:
        return f"{value:E}"
    if column is None:
        return str(value)
    number_format = parse_format(cell.number_format)
    if column.name == "value":
        return _quantity(value, number_format, column)
    if column.kind in ("id", "code", "codes", "text", "prose"):
        return _label(value, number_format, column)
    # Old Macs count days from 1904. Any other workbook counts them as a CSV file does.
    is_serial = column.kind == "date" and FIRST_SERIAL <= value < _SERIALS_BELOW
    if is_serial and cell.parent.parent.epoch == MAC_EPOCH:
        return str(from_excel(value, MAC_EPOCH).isoformat())
    return _quantity(value, number_format, column)


def _quantity(value: float, number_format: NumberFormat, column: Column) -> str:
    if number_format.percent:
        value = round(100 * value, 10)
    # With three decimals it could be taken for a thousands separator.
    number = re.sub(r"\.\d{3}$", r"\g<0>0", repr(value).removesuffix(".0"))
    # 180 may be shown as 180 lb.
    return number + number_format.suffix if column.unit or column.name == "value" else number


def _label(value: float, number_format: NumberFormat, column: Column) -> str:
    """A number that names something, so that its zeros matter."""
    is_diagnosis = column.codes_of == "diagnosis"
    keeps_decimals = column.kind == "codes" or (is_diagnosis and value < _LARGEST_ICD9)
    if not keeps_decimals and value == int(value) and number_format.least_digits <= 1:
        # Programs give whole columns the format 0.00, which does not make 123 another id.
        number_format = replace(number_format, least_decimals=0)
    shown = number_format.show(value)
    bare = not number_format.shows_zeros
    if is_diagnosis and bare and may_have_lost_zeros(shown):
        raise _MayHaveLostZeros(column.name)
    return shown
