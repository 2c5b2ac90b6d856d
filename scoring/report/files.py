"""Rows into a CSV, Parquet or Excel file."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from scoring.contract.cells.spreadsheets import as_text
from scoring.errors import NightroundsError
from scoring.report.excel import write_excel
from scoring.report.parquet import write_parquet

Writer = Callable[[Path, Iterable[pl.DataFrame]], None]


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


def write_rows(path: Path, parts: Iterable[pl.DataFrame], write: Writer | None = None) -> int:
    """There is at least one part. Gives the number of rows. The ending chooses the usual writer."""
    writers = {".csv": _write_csv, ".parquet": write_parquet, ".xlsx": write_excel}
    write = write or writers.get(path.suffix.lower())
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


def _write_csv(path: Path, parts: Iterable[pl.DataFrame]) -> None:
    # Without the mark, Excel takes UTF-8 for the local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        for number, part in enumerate(parts):
            safe = as_text(part, part.select(pl.selectors.string()).columns)
            file.write(safe.write_csv(include_header=number == 0))
