"""An Excel sheet as rows of text."""

import re
import warnings
from collections.abc import Iterator
from datetime import date
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from scoring.errors import NightroundsError
from scoring.intake.files import SourceFile

# Excel keeps 15 digits of a number.
_ROUNDED_FROM = 10**15


def sheet_rows(file: SourceFile) -> Iterator[list[str]]:
    """Of the sheet that is named after the table, or else of the only one with anything in it."""
    try:
        with file.path.open("rb") as raw:
            # It warns of styles and extensions that it does not know.
            with warnings.catch_warnings(action="ignore"):
                book = load_workbook(raw, read_only=True, data_only=True)
            for sheet in book.worksheets:
                # The stated size is often wrong, and would cut rows off.
                sheet.reset_dimensions()
            sheets = [s for s in book.worksheets if s.title.strip().lower() == file.source.name]
            sheets = sheets or [s for s in book.worksheets if any(map(any, s.values))]
            if len(sheets) > 1:
                raise NightroundsError(
                    f"{file.path} has several sheets. Name the one to import {file.source.name}."
                )
            for sheet in sheets:
                yield from ([_text(cell) for cell in row] for row in sheet.iter_rows())
    except (BadZipFile, KeyError, ParseError):
        raise NightroundsError(
            f"{file.path} is not a readable Excel file. Save it again."
        ) from None


def _text(cell: Any) -> str:
    """What a person sees in the cell, with no digit lost to its format."""
    value = cell.value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(unescape(str(value)))
    if abs(value) >= _ROUNDED_FROM:
        return f"{value:E}"
    if "%" in cell.number_format and '"' not in cell.number_format:
        value = round(100 * value, 10)
    if value == int(value):
        return str(int(value)).zfill(
            len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        )
    # With three decimals it could be taken for a thousands separator.
    return re.sub(r"\.\d{3}$", r"\g<0>0", repr(value))
