"""A file's cells, a bounded frame at a time, each row with its line number."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TextIO

import polars as pl

from scoring.errors import NightroundsError
from scoring.intake.files import SourceFile, unreadable
from scoring.intake.headers import read_header

MAX_CELL_CHARACTERS = 20_000_000
# A title or a note may stand on so many lines above the header.
LINES_ABOVE_HEADER = 30
_CHARACTERS_PER_FRAME, _ROWS_PER_FRAME = 2_000_000, 20_000
_UNDECODED = re.compile("[\udc80-\udcff]")
_NAME_IT = "Name its encoding with --encoding, such as cp1252, gb18030 or utf-16."


@dataclass(frozen=True)
class Cells:
    header: list[str]
    # Columns are named by position, as "0", "1" and so on, beside `file_line`.
    frame: pl.DataFrame
    share_read: float
    delimiter: str = ""


def read_cells(file: SourceFile) -> Iterator[Cells]:
    """The first frame is empty: a wrong header explains most faults in the rows."""
    try:
        yield from {"text": _text, "xlsx": _workbook, "parquet": _parquet}[file.form](file)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise NightroundsError(f"{file.path} is not a whole gzip file. Copy it again.") from None
    except UnicodeError:
        raise NightroundsError(f"{file.path} is not {_encoding(file)} text. {_NAME_IT}") from None
    except OSError as error:
        raise unreadable(file.path, error) from None


def _text(file: SourceFile) -> Iterator[Cells]:
    with file.path.open("rb") as raw:
        size = max(file.path.stat().st_size, 1)
        stream = gzip.GzipFile(fileobj=raw) if file.path.suffix.lower() == ".gz" else raw
        try:
            # Bad bytes are let through, so that the message can say where they are.
            text = io.TextIOWrapper(
                stream, file.options.encoding or "utf-8-sig", "surrogateescape", ""
            )
        except LookupError:
            raise NightroundsError(f"There is no encoding {file.options.encoding}.") from None
        with text:
            top = [text.readline(MAX_CELL_CHARACTERS) for _ in range(LINES_ABOVE_HEADER + 1)]
            if "\0" in top[0][:4]:
                raise NightroundsError(f"{file.place(1)} is not {_encoding(file)} text. {_NAME_IT}")
            at, delimiter, header = _find_header(
                file, [(at, d, _split(line, d)) for at, line in enumerate(top) for d in ",;\t|"]
            )
            yield _cells(file, header, [], [], 0, delimiter)
            block, line = "".join(top[at + 1 :]), at + 2
            while block := _whole_records(block, text):
                following = line + block.count("\n")
                frame = _plain_rows(block, delimiter, len(header), range(line, following))
                if frame is None:
                    break
                yield Cells(header, _records_of(frame, header), raw.tell() / size, delimiter)
                block, line = "", following
            rest = chain(io.StringIO(block, newline=""), text)
            for lines, rows in _any_rows(file, rest, delimiter, line):
                yield _cells(file, header, lines, rows, raw.tell() / size, delimiter)


def _whole_records(start: str, text: TextIO) -> str:
    """About a frame's worth, up to the end of a line that is outside quotes."""
    parts = [start + text.read(_CHARACTERS_PER_FRAME) + text.readline(MAX_CELL_CHARACTERS)]
    quotes = parts[0].count('"')
    while quotes % 2 and len(parts) < 1000 and (line := text.readline(MAX_CELL_CHARACTERS)):
        parts.append(line)
        quotes += line.count('"')
    return "".join(parts)


def _plain_rows(block: str, delimiter: str, width: int, lines: range) -> pl.DataFrame | None:
    """Polars is fast, but it fills a short row with nulls. So it gets only text with no fault."""
    mark = f"\\x{ord(delimiter):02x}"
    cell = rf'(?:[^"\r\n{mark}]*|"(?:[^"\r]|""|\r\n)*")'
    whole = rf"\A(?:{cell}(?:{mark}{cell}){{{width - 1}}}\r?\n)+\z"
    try:
        rows = block.encode()
    except UnicodeError:
        return None
    if not 1 < width <= 100 or not pl.Series([rows]).cast(pl.String).str.contains(whole).item():
        return None
    names = [str(at) for at in range(width)]
    frame = pl.read_csv(
        f"{delimiter.join(names)}\n".encode() + rows,
        separator=delimiter,
        schema=dict.fromkeys(names, pl.String),
        empty_string_is_null=False,
    )
    numbers = pl.int_range(pl.len()) + lines.start
    if len(lines) > frame.height:
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        numbers += breaks.cum_sum() - breaks
    return frame.with_columns(file_line=numbers).rechunk()


def _any_rows(
    file: SourceFile, text: Iterator[str], delimiter: str, first_line: int
) -> Iterator[tuple[list[int], list[list[str]]]]:
    """Some rows at a time, with their lines. Python's reader can name the line of a fault."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    reader, count = csv.reader(text, delimiter=delimiter, strict=True), 50
    while True:
        lines, rows = [first_line + reader.line_num], []
        try:
            for row in islice(reader, count):
                rows.append(row)
                lines.append(first_line + reader.line_num)
        except csv.Error as error:
            raise NightroundsError(
                f"{file.place(lines[-1])}: not valid CSV ({error}). Close each quote, and "
                "double any quote inside a value."
            ) from None
        if not rows:
            return
        yield lines[:-1], rows
        characters = sum(map(len, chain.from_iterable(rows)))
        fits = _CHARACTERS_PER_FRAME * len(rows) // (characters + 1)
        count = max(1, min(fits, 8 * count, _ROWS_PER_FRAME))


def _workbook(file: SourceFile) -> Iterator[Cells]:
    from scoring.intake.workbooks import sheet_rows

    rows = sheet_rows(file)
    top = list(islice(rows, LINES_ABOVE_HEADER + 1))
    at, _, header = _find_header(file, [(at, "", row) for at, row in enumerate(top)])
    yield _cells(file, header, [], [], 0)
    rows, line = chain(top[at + 1 :], rows), at + 2
    while part := [row + [""] * (len(header) - len(row)) for row in islice(rows, 2000)]:
        yield _cells(file, header, list(range(line, line := line + len(part))), part, 0)


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:100_000].rstrip("\r\n")], delimiter=delimiter), [])


def _find_header(
    file: SourceFile, candidates: list[tuple[int, str, list[str]]]
) -> tuple[int, str, list[str]]:
    """The line, and the delimiter, that give the most of our column names."""
    filled = [candidate for candidate in candidates if "".join(candidate[2]).strip()]
    if not filled:
        raise NightroundsError(f"{file.path} is empty. It needs at least a header.")
    return max(filled, key=lambda candidate: len(read_header(file.source, candidate[2]).places))


def _cells(
    file: SourceFile,
    header: list[str],
    lines: list[int],
    rows: list[list[str]],
    share_read: float,
    delimiter: str = "",
) -> Cells:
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
        name = f"column {header[at].strip()}"
        raise NightroundsError(
            f"{file.place(line)}, {name}: not {_encoding(file)} text. {_NAME_IT}"
        ) from None
    frame = pl.DataFrame({str(at): listed.gather_every(width, at) for at in range(width)})
    numbered = frame.with_columns(file_line=pl.Series(lines, dtype=pl.Int64))
    return Cells(header, _records_of(numbered, header), share_read, delimiter)


def _records_of(rows: pl.DataFrame, header: list[str]) -> pl.DataFrame:
    """Less the blank rows, and the headers that files repeat when they are joined together."""
    blank = [pl.nth(at).str.strip_chars() == "" for at in range(len(header))]
    again = [pl.nth(at) == _UNDECODED.sub("", name) for at, name in enumerate(header)]
    if not rows.select((blank[0] | again[0]).any()).item():
        return rows
    return rows.remove(pl.all_horizontal(blank) | pl.all_horizontal(again))


def _fitted(file: SourceFile, line: int, row: list[str], header: list[str]) -> list[str]:
    """Blank rows are of any width, and so are rows that differ only in trailing delimiters."""
    lacking = header[len(row) :] if "".join(row).strip() else []
    if "".join((*row[len(header) :], *lacking)).strip():
        raise NightroundsError(
            f"{file.place(line)}: {len(row)} values, where the header has {len(header)}. "
            "Quote any value that holds the delimiter, and remove any line that is no record."
        )
    return (row + [""] * len(header))[: len(header)]


def _encoding(file: SourceFile) -> str:
    return file.options.encoding or "UTF-8"


def _parquet(file: SourceFile) -> Iterator[Cells]:
    path = file.path
    # Opened first, since Polars words a missing permission like a damaged file.
    path.open("rb").close()
    try:
        scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        header = scan.collect_schema().names()
        rows = scan.select(pl.len()).collect().item()
        numbered = scan.select(pl.nth(at).alias(str(at)) for at in range(len(header)))
        numbered = numbered.with_row_index("file_line", offset=1)
        yield Cells(header, numbered.clear().collect(), 0)
        for frame in numbered.collect_batches(chunk_size=_ROWS_PER_FRAME):
            yield Cells(header, frame, frame["file_line"][-1] / rows if frame.height else 1)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise NightroundsError(f"{path} is not a readable Parquet file. Export it again.") from None
