"""A file's cells, a bounded frame at a time, each row with its line number."""

import csv
import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from scoring.errors import NightroundsError
from scoring.intake.files import SourceFile, unreadable

MAX_CELL_CHARACTERS = 20_000_000
_CHARACTERS_PER_FRAME = 8_000_000
_PARQUET_ROWS_PER_FRAME = 20_000


@dataclass(frozen=True)
class Cells:
    header: list[str]
    # Columns are named by position, as "0", "1" and so on, beside `file_line`.
    frame: pl.DataFrame
    share_read: float


def read_cells(file: SourceFile) -> Iterator[Cells]:
    """Gives at least one frame, even when the file has a header alone."""
    try:
        yield from _parquet(file.path) if file.is_parquet else _csv(file)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise NightroundsError(f"{file.path} is not a whole gzip file. Copy it again.") from None
    except UnicodeDecodeError:
        raise NightroundsError(f"{file.path} is not UTF-8 text. Save it as UTF-8 CSV.") from None
    except OSError as error:
        raise unreadable(file.path, error) from None


def _csv(file: SourceFile) -> Iterator[Cells]:
    # Python's reader, since Polars fills a short row with nulls and cannot name a line.
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    with file.path.open("rb") as raw:
        size = max(file.path.stat().st_size, 1)
        stream = gzip.GzipFile(fileobj=raw) if file.path.suffix.lower() == ".gz" else raw
        with io.TextIOWrapper(stream, encoding="utf-8-sig", newline="") as text:
            yield from _frames(_rows(file, text), lambda: raw.tell() / size)


def _rows(file: SourceFile, text: io.TextIOBase) -> Iterator[tuple[int, list[str], int]]:
    """The header and then each row, with its first line and its length. Blank rows are dropped."""
    reader = csv.reader(text, strict=True)
    line, width = 1, 0
    try:
        for row in reader:
            if length := len("".join(row).strip()):
                width = width or len(row)
                if len(row) != width:
                    raise NightroundsError(
                        f"{file.place(line)}: {len(row)} values, where the header has {width}. "
                        "Put the header first, and quote any value that holds a comma."
                    )
                yield line, row, length
            line = reader.line_num + 1
    except csv.Error as error:
        raise NightroundsError(
            f"{file.place(line)}: not valid CSV ({error}). Separate values by commas, close "
            "each quote, and double any quote inside a value."
        ) from None
    if not width:
        raise NightroundsError(f"{file.path} is empty. It needs at least a header.")


def _frames(
    rows: Iterator[tuple[int, list[str], int]], share_read: Callable[[], float]
) -> Iterator[Cells]:
    _, header, _ = next(rows)
    schema = dict.fromkeys(map(str, range(len(header))), pl.String)

    def cells(lines: list[int], values: list[list[str]]) -> Cells:
        frame = pl.DataFrame(values, schema=schema, orient="row")
        numbered = frame.with_columns(file_line=pl.Series(lines, dtype=pl.Int64))
        return Cells(header, numbered, share_read() if lines else 0)

    # The header alone comes first, since a wrong one explains most faults in the rows.
    yield cells([], [])
    lines, values, held = [], [], 0
    for line, row, length in rows:
        lines.append(line)
        values.append(row)
        held += length + 8 * len(row)
        if held > _CHARACTERS_PER_FRAME:
            yield cells(lines, values)
            lines, values, held = [], [], 0
    if lines:
        yield cells(lines, values)


def _parquet(path: Path) -> Iterator[Cells]:
    # Opened first, since Polars words a missing permission like a damaged file.
    path.open("rb").close()
    try:
        scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        header = scan.collect_schema().names()
        rows = scan.select(pl.len()).collect().item()
        numbered = scan.select(pl.nth(at).alias(str(at)) for at in range(len(header)))
        numbered = numbered.with_row_index("file_line", offset=1)
        yield Cells(header, numbered.clear().collect(), 0)
        for frame in numbered.collect_batches(chunk_size=_PARQUET_ROWS_PER_FRAME):
            yield Cells(header, frame, frame["file_line"][-1] / rows if frame.height else 1)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise NightroundsError(f"{path} is not a readable Parquet file. Export it again.") from None
