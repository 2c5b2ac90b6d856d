"""A column's cells as text. Parquet's typed cells become text too, and meet the same rules."""

import polars as pl

from scoring.contract.cells.missing import is_missing
from scoring.contract.sources import Column
from scoring.errors import NightroundsError
from scoring.intake.tables.files import SourceFile
from scoring.intake.tables.headers import Header


def text_of(file: SourceFile, header: Header, column: Column, cells: pl.DataFrame) -> pl.Series:
    """Codes in several places, such as dx1 and dx2, are joined. An absent column is empty."""
    places = header.places.get(column.name, [])
    parts = [_cast(file, column, cells[str(at)]) for at in places]
    if replacements := file.mapping.values.get(column.name):
        parts = [_replaced(part, replacements) for part in parts]
    if len(parts) == 1:
        return parts[0]
    listed = pl.repeat("", cells.height, eager=True)
    for part in parts:
        word = part.str.strip_chars().str.to_lowercase()
        listed += " " + part.set(is_missing(column, word), "")
    return listed


def _replaced(text: pl.Series, replacements: dict[str, str]) -> pl.Series:
    ours = {theirs.strip().lower(): value for theirs, value in replacements.items()}
    # pandas writes 1.0 for 1 when a column of whole numbers has a gap.
    ours = {f"{theirs}.0": value for theirs, value in ours.items() if theirs.isdigit()} | ours
    return text.str.strip_chars().str.to_lowercase().replace_strict(ours, default=text)


def _cast(file: SourceFile, column: Column, cell: pl.Series) -> pl.Series:
    place = f"{file.path}, column {column.name}"
    dtype = cell.dtype.inner if isinstance(cell.dtype, pl.List) else cell.dtype
    rounds_ids = column.kind == "id" and dtype.is_float()
    drops_zeros = column.kind == "codes" and dtype.is_numeric()
    # A column of SNOMED CT codes may be whole numbers, but 250.00 as a float is another code.
    drops_zeros |= column.codes_of == "diagnosis" and dtype.is_float()
    if (rounds_ids or drops_zeros) and cell.count():
        raise NightroundsError(
            f"{place}: stored as {dtype}, which loses digits. Export it as text."
        )
    try:
        if column.kind == "codes" and cell.dtype == pl.List:
            cell = cell.cast(pl.List(pl.String)).list.join(" ")
        return cell.cast(pl.String).fill_null("")
    except pl.exceptions.PolarsError:
        raise NightroundsError(f"{place}: cannot read values of type {cell.dtype}.") from None
