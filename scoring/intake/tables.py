"""A file as frames of one source table's columns."""

import re
from collections.abc import Callable, Iterator
from itertools import chain

import polars as pl

from scoring.contract.frames import schema_of
from scoring.contract.sources import Column
from scoring.errors import NightroundsError
from scoring.intake.cells import read_cells
from scoring.intake.files import SourceFile
from scoring.intake.values import read_column


class TableReader:
    """Checks the header when made, and the rows as they are read."""

    def __init__(self, file: SourceFile) -> None:
        self.file = file
        cells = read_cells(file)
        first = next(cells)
        self._cells = chain([first], cells)
        names = [re.sub(r"[\s-]+", "_", name.strip().lower()) for name in first.header]
        self._check_header(names)
        source = file.source
        self._positions = {name: str(at) for at, name in enumerate(names) if name in source.names}
        self.unknown = [name for name in names if name and name not in source.names]
        self.columns = tuple(n for n in source.names if n in self._positions or n in source.key)

    def frames(self, progress: Callable[[float], None]) -> Iterator[pl.DataFrame]:
        for cells in self._cells:
            columns = (self._values(self.file.source[name], cells.frame) for name in self.columns)
            yield pl.DataFrame([cells.frame["file_line"], *columns])
            progress(cells.share_read)

    def _check_header(self, names: list[str]) -> None:
        source, path = self.file.source, self.file.path
        if len(names) == 1 and re.search(r"[;|]|\w_id_\w", names[0]):
            raise NightroundsError(
                f"{path}: its columns are separated by semicolons, tabs or bars. Use commas."
            )
        # The header is not quoted back: in a file without one, it is a patient's record.
        if missing := [c.name for c in source.columns if c.required and c.name not in names]:
            raise NightroundsError(
                f"{path} has no column {', '.join(missing)}. Its first line must be the header, "
                "with the names separated by commas."
            )
        if twice := [name for name in source.names if names.count(name) > 1]:
            raise NightroundsError(f"{path} has the column {', '.join(twice)} twice. Remove one.")

    def _values(self, column: Column, cells: pl.DataFrame) -> pl.Series:
        cell = pl.col("cell")
        reading = read_column(column, cell)
        read = cells.select("file_line", cell=self._as_text(column, cells)).with_columns(
            value=reading.value, empty=reading.empty
        )
        faults = {
            "holds a NUL character, which Postgres cannot store": cell.str.contains("\0"),
            "is empty, and is required": pl.col("empty") & column.required,
            f"is not {reading.expected}": ~pl.col("empty") & pl.col("value").is_null(),
        }
        for fault, found in faults.items():
            if (lines := read.filter(found)["file_line"]).len():
                place = self.file.place(lines[0])
                raise NightroundsError(f"{place}, column {column.name}: the value {fault}.")
        default = pl.lit(column.default).cast(
            schema_of(self.file.source, [column.name])[column.name]
        )
        value = pl.when("empty").then(default).otherwise("value")
        return read.select(value.alias(column.name)).to_series()

    def _as_text(self, column: Column, cells: pl.DataFrame) -> pl.Series:
        """Parquet's typed cells become text too, so that one set of rules reads every file."""
        if column.name not in self._positions:
            return pl.repeat("", cells.height, eager=True)
        cell = cells[self._positions[column.name]]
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
