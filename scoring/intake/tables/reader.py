"""A file as frames of one source table's columns."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import polars as pl

from scoring.contract.cells.missing import MISSING
from scoring.contract.cells.values import Style, read_cells, read_column
from scoring.contract.frames import schema_of
from scoring.contract.sources import SOURCES, Column
from scoring.contract.vocabulary.units import SAME_UNIT
from scoring.errors import NightroundsError
from scoring.intake.tables.ambiguities import AMBIGUITIES, DECIMAL_MARK, evident_style
from scoring.intake.tables.column_text import text_of
from scoring.intake.tables.content_keys import with_content_keys
from scoring.intake.tables.files import SourceFile
from scoring.intake.tables.formats import cells_of
from scoring.intake.tables.headers import Header, read_header
from scoring.intake.tables.lost_zeros import LostZeros
from scoring.intake.tables.rows import MAX_CELL_CHARACTERS, TOO_LONG, Cells

_HOLDS_NUL = "the value holds a NUL character, which Postgres cannot store"


class TableReader:
    """Checks the header when made, and the rows as they are read."""

    def __init__(self, file: SourceFile) -> None:
        source = file.source
        first = next(cells_of(file))
        self.file = file
        self.delimiter = first.delimiter
        self.header = read_header(source, first.header, file.mapping)
        _require_sound(file, self.header)
        # A part of the key that the file lacks takes its default.
        self.columns = tuple(
            name for name in source.names if name in self.header.places or name in source.key
        )
        # It reads the whole file, so it is asked only where a cell is in doubt, and only once.
        self._evident_style = cache(partial(evident_style, file, self.header))
        self._footers = 0
        self._emptied = Counter[str]()

    def frames(self, progress: Callable[[float], None]) -> Iterator[pl.DataFrame]:
        """Some faults show only in the whole file, so the last step may still refuse it."""
        self._footers = 0
        self._emptied.clear()
        lost_zeros = LostZeros(self.file)
        for cells in _read_ahead(cells_of(self.file)):
            self._footers += cells.footers
            if cells.frame.height:
                columns = (
                    self._values(self.file.source[name], cells.frame) for name in self.columns
                )
                records = pl.DataFrame([cells.frame["file_line"], *columns])
                lost_zeros.count(records)
                self._require_one_of(records)
                yield with_content_keys(self.file.source, records)
            progress(cells.share_read)
        lost_zeros.refuse_if_plain()

    def notices(self) -> list[str]:
        """What the last reading passed over."""
        notices = []
        source = self.file.source
        if source.may_lack_key and source.key[0] not in self.header.places:
            notices.append(
                f"{self.file.path} has no {source.key[0]}, so each row's content is its key. "
                "A row that is corrected later would be stored beside the first."
            )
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
        text = text_of(self.file, self.header, column, cells)
        # Bytes are counted at no cost, and characters are not.
        if (text.str.len_bytes() > MAX_CELL_CHARACTERS).any():
            self._refuse(column, cells, text.str.len_chars() > MAX_CELL_CHARACTERS, TOO_LONG)
        self._refuse(column, cells, text.str.contains("\0", literal=True), _HOLDS_NUL)

        read = read_cells(column, text, self.header.conversions.get(column.name, SAME_UNIT))
        empty = read["empty"]
        if column.required:
            self._refuse(column, cells, empty, "the value is missing, and is required")
        if column.kind in AMBIGUITIES:
            values = self._in_the_files_style(column, cells, text, read)
        else:
            values = read["value"]
        if values.has_nulls() and (unread := values.is_null() & ~empty).any():
            expected = read_column(column, text.head(1)).expected
            self._refuse(column, cells, unread, f"the value is not {expected}")
        if empty.any():
            self._count_emptied(column, text, empty)
            dtype = schema_of(self.file.source, [column.name])[column.name]
            values = pl.Series([column.default]).cast(dtype).zip_with(empty, values)
        return values.alias(column.name)

    def _require_one_of(self, records: pl.DataFrame) -> None:
        source = self.file.source
        if given := [name for name in source.one_of if name in records]:
            has_none = records.select(pl.all_horizontal(pl.col(given).is_null())).to_series()
            fault = f"the row needs a {' or a '.join(source.one_of)}"
            self._refuse(source[given[0]], records, has_none, fault)

    def _in_the_files_style(
        self, column: Column, cells: pl.DataFrame, text: pl.Series, read: pl.DataFrame
    ) -> pl.Series:
        """The style is stated, or makes no difference, or shows in another cell. Or we refuse."""
        if style := self._stated_style(column, cells):
            return read[style]
        ambiguity = AMBIGUITIES[column.kind]
        first, second = (read[style] for style in ambiguity.styles)
        doubtful = (first != second) & ~read["empty"]
        if doubtful.any():
            if style := self._evident_style(ambiguity):
                return read[style]
            if ambiguity == DECIMAL_MARK and self.delimiter != ";":
                # Outside a file with semicolons, 1.234 is taken as it is written.
                doubtful &= text.str.contains(",", literal=True)
            self._refuse(column, cells, doubtful, ambiguity.question)
        return first.fill_null(second)

    def _stated_style(self, column: Column, cells: pl.DataFrame) -> Style | None:
        if column.kind == "date":
            return self.file.options.dates
        [at] = self.header.places[column.name]
        # We made the text of a Parquet number ourselves.
        return "point" if cells[str(at)].dtype.is_numeric() else self.file.options.decimal

    def _count_emptied(self, column: Column, text: pl.Series, empty: pl.Series) -> None:
        """Count the cells that said more than NA or NULL does, and still gave no value."""
        said = text.filter(empty & (text != "")).str.strip_chars().str.to_lowercase()
        self._emptied[column.name] += int((~said.is_in(MISSING)).sum())

    def _refuse(self, column: Column, cells: pl.DataFrame, where: pl.Series, fault: str) -> None:
        """If `where` holds in any row, name the first."""
        if where.any():
            place = self.file.place(cells["file_line"].filter(where)[0])
            raise NightroundsError(f"{place}, column {column.name}: {fault}.")


def _require_sound(file: SourceFile, header: Header) -> None:
    # The header is not quoted back: in a file without one, it is a patient's record.
    if header.missing:
        section = f"[sources.{file.source.name}]"
        remedy = f" Other names can be given as columns under {section} in nightrounds.toml."
        raise NightroundsError(
            f"{file.path} has no column {', '.join(header.missing)}. One of its first "
            "lines must be the header, with the names of the columns."
            + (remedy if file.source.name in SOURCES else "")
        )
    if header.twice:
        twice = ", ".join(header.twice)
        raise NightroundsError(f"{file.path} has the column {twice} twice. Remove one.")


def _read_ahead(parts: Iterator[Cells]) -> Iterator[Cells]:
    """The next part is parsed while this one is checked and stored."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, parts, None)
        while part := coming.result():
            coming = pool.submit(next, parts, None)
            yield part
