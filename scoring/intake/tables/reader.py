"""A file as frames of one source table's columns."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import cast

import polars as pl

from scoring.contract.cells import values
from scoring.contract.cells.missing import MISSING, is_missing
from scoring.contract.cells.values import Style
from scoring.contract.frames import schema_of
from scoring.contract.sources import Column
from scoring.contract.units import Conversion
from scoring.errors import NightroundsError
from scoring.intake.tables.cells import read_cells
from scoring.intake.tables.files import SourceFile
from scoring.intake.tables.headers import read_header
from scoring.intake.tables.lost_zeros import LostZeros
from scoring.intake.tables.rows import MAX_CELL_CHARACTERS, TOO_LONG, Cells

# By the two styles: what is in doubt, and the option that settles it.
_DOUBTS = {
    (
        "dmy",
        "mdy",
    ): "the day or the month may come first. Say which with --dates dmy or --dates mdy",
    ("point", "comma"): "its mark may be a decimal one or a thousands one. Say which is the "
    "decimal mark with --decimal point or --decimal comma",
}


class TableReader:
    """Checks the header when made, and the rows as they are read."""

    def __init__(self, file: SourceFile) -> None:
        self.file, source = file, file.source
        first = next(read_cells(file))
        self.header, self.delimiter = read_header(source, first.header), first.delimiter
        # The header is not quoted back: in a file without one, it is a patient's record.
        if self.header.missing:
            raise NightroundsError(
                f"{file.path} has no column {', '.join(self.header.missing)}. One of its first "
                "lines must be the header, with the names of the columns."
            )
        if self.header.twice:
            twice = ", ".join(self.header.twice)
            raise NightroundsError(f"{file.path} has the column {twice} twice. Remove one.")
        self.columns = tuple(n for n in source.names if n in self.header.places or n in source.key)
        self._evident = cache(self._find_evident)
        self._footers = 0
        self._emptied = Counter[str]()

    def frames(self, progress: Callable[[float], None]) -> Iterator[pl.DataFrame]:
        """Some faults show only in the whole file, so the last step may still refuse it."""
        self._footers = 0
        self._emptied.clear()
        lost_zeros = LostZeros(self.file)
        for cells in _read_ahead(read_cells(self.file)):
            self._footers += cells.footers
            if cells.frame.height:
                columns = (
                    self._values(self.file.source[name], cells.frame) for name in self.columns
                )
                records = pl.DataFrame([cells.frame["file_line"], *columns])
                lost_zeros.count(records)
                yield records
            progress(cells.share_read)
        lost_zeros.refuse_if_plain()

    def notices(self) -> list[str]:
        """What the last reading passed over."""
        notices = []
        if self._footers:
            notices.append(
                f"Rulers, totals and other lines of {self.file.path} that are no record: "
                f"{self._footers:,}. They were skipped."
            )
        if counts := [f"{name} ({cells:,})" for name, cells in self._emptied.items() if cells]:
            notices.append(
                f"Read as missing in {self.file.path}, as unknown, a failed formula or a vague "
                f"bound: {', '.join(counts)}."
            )
        return notices

    def _values(self, column: Column, cells: pl.DataFrame) -> pl.Series:
        def refuse(where: pl.Series, fault: str) -> None:
            if where.any():
                place = self.file.place(cells["file_line"].filter(where)[0])
                raise NightroundsError(f"{place}, column {column.name}: {fault}.")

        text = self._as_text(column, cells)
        # Bytes are counted at no cost, and characters are not.
        if (text.str.len_bytes() > MAX_CELL_CHARACTERS).any():
            refuse(text.str.len_chars() > MAX_CELL_CHARACTERS, TOO_LONG)
        refuse(
            text.str.contains("\0", literal=True),
            "the value holds a NUL character, which Postgres cannot store",
        )
        unit = self.header.conversions.get(column.name, Conversion())
        empty, *meanings = values.read_cells(column, text, unit)
        if column.required:
            refuse(empty, "the value is missing, and is required")
        found = meanings[0]
        if len(meanings) == 2:
            styles = meanings[0].name, meanings[1].name
            style = self._stated(column, cells)
            if style is None and (doubtful := (meanings[0] != meanings[1]) & ~empty).any():
                style = self._evident(styles)
                if style is None and styles[0] == "point" and self.delimiter != ";":
                    # Outside a file with semicolons, 1.234 is taken as it is written.
                    doubtful &= text.str.contains(",", literal=True)
                refuse(doubtful & (style is None), _DOUBTS[styles])
            found = meanings[styles.index(style)] if style else meanings[0].fill_null(meanings[1])
        if found.has_nulls() and (unread := found.is_null() & ~empty).any():
            refuse(unread, f"the value is not {values.read_column(column, text.head(1)).expected}")
        if empty.any():
            said = text.filter(empty & (text != "")).str.strip_chars().str.to_lowercase()
            self._emptied[column.name] += int((~said.is_in(MISSING)).sum())
            kind = schema_of(self.file.source, [column.name])[column.name]
            found = pl.Series([column.default]).cast(kind).zip_with(empty, found)
        return found.alias(column.name)

    def _stated(self, column: Column, cells: pl.DataFrame) -> Style | None:
        if column.kind == "date":
            return self.file.options.dates
        typed = cells[str(self.header.places[column.name][0])].dtype.is_numeric()
        return "point" if typed else self.file.options.decimal

    def _find_evident(self, styles: tuple[str, str]) -> Style | None:
        """The style that some value elsewhere in the file must be in, if there is just one."""
        kinds = ("date",) if "dmy" in styles else ("number", "money")
        columns = [
            c for c in self.file.source.columns if c.kind in kinds and c.name in self.header.places
        ]
        shown = set()
        for cells in read_cells(self.file):
            for column in columns:
                read = values.read_cells(column, self._as_text(column, cells.frame))
                for style, other in (styles, styles[::-1]):
                    if (read[style].is_not_null() & read[other].is_null()).any():
                        shown.add(style)
        return cast(Style, shown.pop()) if len(shown) == 1 else None

    def _as_text(self, column: Column, cells: pl.DataFrame) -> pl.Series:
        """Parquet's typed cells become text too, so that one set of rules reads every file."""
        parts = [
            self._cast(column, cells[str(at)]) for at in self.header.places.get(column.name, [])
        ]
        if len(parts) == 1:
            return parts[0]
        listed = pl.repeat("", cells.height, eager=True)
        for part in parts:
            word = part.str.strip_chars().str.to_lowercase()
            listed += " " + part.set(is_missing(column, word), "")
        return listed

    def _cast(self, column: Column, cell: pl.Series) -> pl.Series:
        kind = cell.dtype.inner if isinstance(cell.dtype, pl.List) else cell.dtype
        # A float has lost a long id's digits, and any number a code's leading zeros.
        lossy = {"id": kind.is_float(), "codes": kind.is_numeric()}.get(column.kind, False)
        if lossy and cell.count():
            raise NightroundsError(
                f"{self.file.path}, column {column.name}: stored as {kind}, which loses digits. "
                "Export it as text."
            )
        try:
            if column.kind == "codes" and cell.dtype == pl.List:
                cell = cell.cast(pl.List(pl.String)).list.join(" ")
            return cell.cast(pl.String).fill_null("")
        except pl.exceptions.PolarsError:
            raise NightroundsError(
                f"{self.file.path}, column {column.name}: cannot read values of type {cell.dtype}."
            ) from None


def _read_ahead(parts: Iterator[Cells]) -> Iterator[Cells]:
    """The next part is parsed while this one is checked and stored."""
    # Once it has freed a block this large, glibc reuses each part's memory and does not remap it.
    bytes(30_000_000)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, parts, None)
        while part := coming.result():
            coming = pool.submit(next, parts, None)
            yield part
