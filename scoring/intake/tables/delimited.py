"""The cells of a CSV or TSV file, gzipped or not."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import TextIO

import polars as pl

from scoring.errors import NightroundsError
from scoring.intake.tables.files import SourceFile, packed
from scoring.intake.tables.plain_csv import plain_rows
from scoring.intake.tables.rows import (
    LINES_ABOVE_HEADER,
    MAX_CELL_CHARACTERS,
    ROWS_PER_FRAME,
    TOO_LONG,
    Cells,
    TopRow,
    find_header,
    frame_of,
    records_of,
    undecodable,
)

CHARACTERS_PER_FRAME = 2_000_000
# Room for the longest cell with each character a doubled quote, and for the rest of its row.
_MAX_ROW_CHARACTERS = 2 * MAX_CELL_CHARACTERS + 1_000_000
_DELIMITERS = ",;\t|"
# Only so much of a line is searched for the names of columns.
_MAX_HEADER_CHARACTERS = 100_000
_ZIP_SIGNATURE = "PK\x03\x04"


def delimited_cells(file: SourceFile) -> Iterator[Cells]:
    try:
        with file.path.open("rb") as raw, _decoded(file, raw) as text:
            size = max(file.path.stat().st_size, 1)
            top = _top_lines(file, text)
            at, header, delimiter = find_header(file, _split_every_way(top))
            yield Cells(header, frame_of(file, header, [], []), delimiter=delimiter)
            # Lines are numbered from 1.
            first_line = at + 2
            for frame in _frames(file, header, delimiter, top[at + 1 :], text, first_line):
                yield records_of(file, header, frame, raw.tell() / size, delimiter)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise NightroundsError(f"{file.path} is not a whole gzip file. Copy it again.") from None
    except UnicodeError:
        raise undecodable(file, file.path) from None


def _decoded(file: SourceFile, raw: io.BufferedReader) -> TextIO:
    stream = gzip.GzipFile(fileobj=raw) if file.path.suffix.lower() == ".gz" else raw
    encoding = file.options.encoding or "utf-8-sig"
    try:
        # Bad bytes are let through, so that the message can say where they are.
        return io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
    except LookupError:
        raise NightroundsError(f"There is no encoding {encoding}.") from None


def _lines(text: TextIO) -> Iterator[str]:
    """A line that is too long is cut just past the limit, so that it never fills the memory."""
    while line := text.readline(_MAX_ROW_CHARACTERS + 1):
        yield line


def _top_lines(file: SourceFile, text: TextIO) -> list[str]:
    """Those among which the header must be."""
    top: list[str] = []
    for line in _lines(text):
        if not top and line.startswith(_ZIP_SIGNATURE):
            raise packed(file.path)
        if not top and "\0" in line[:4]:
            # UTF-16, most likely.
            raise undecodable(file, file.place(1))
        top.append(line)
        if len(line) > _MAX_ROW_CHARACTERS:
            raise _too_long(file, len(top))
        if len(top) > LINES_ABOVE_HEADER or sum(map(len, top)) > MAX_CELL_CHARACTERS:
            break
    return top


def _split_every_way(top: list[str]) -> list[TopRow]:
    rows = []
    for at, line in enumerate(top):
        start = line[:_MAX_HEADER_CHARACTERS].rstrip("\r\n")
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([start], delimiter=delimiter), [])
            rows.append(TopRow(at, cells, delimiter))
    return rows


def _frames(
    file: SourceFile, header: list[str], delimiter: str, top: list[str], text: TextIO, line: int
) -> Iterator[pl.DataFrame]:
    """The rows of `top` and then `text`, by the short cut for as long as it serves."""
    block = _whole_rows("".join(top), text)
    while 0 < len(block) <= MAX_CELL_CHARACTERS:
        frame = plain_rows(block, delimiter, len(header), line)
        if frame is None:
            break
        yield frame
        line += block.count("\n")
        block = _whole_rows("", text)
    rest = chain(io.StringIO(block, newline=""), _lines(text))
    yield from _careful_frames(file, header, delimiter, rest, line)


def _whole_rows(start: str, text: TextIO) -> str:
    """About a frame's worth, up to the end of a line that is outside quotes."""
    parts = [start + text.read(CHARACTERS_PER_FRAME)]
    quotes = parts[0].count('"')
    size = 0
    for line in _lines(text):
        parts.append(line)
        quotes += line.count('"')
        size += len(line)
        if quotes % 2 == 0 or size > CHARACTERS_PER_FRAME:
            break
    return "".join(parts)


def _careful_frames(
    file: SourceFile, header: list[str], delimiter: str, text: Iterator[str], first_line: int
) -> Iterator[pl.DataFrame]:
    """By Python's reader, which can name the line of a fault."""
    lines: list[int] = []
    rows: list[list[str]] = []
    line = first_line
    row_size = 0
    frame_size = 0

    def measured() -> Iterator[str]:
        """The reader would otherwise gather a row of any length."""
        nonlocal row_size
        for piece in text:
            row_size += len(piece)
            if row_size > _MAX_ROW_CHARACTERS:
                raise _too_long(file, line)
            yield piece

    csv.field_size_limit(MAX_CELL_CHARACTERS)
    reader = csv.reader(measured(), delimiter=delimiter, strict=True)
    try:
        for row in reader:
            lines.append(line)
            rows.append(row)
            line = first_line + reader.line_num
            frame_size += row_size
            row_size = 0
            if frame_size > CHARACTERS_PER_FRAME or len(rows) == ROWS_PER_FRAME:
                yield frame_of(file, header, lines, rows)
                lines = []
                rows = []
                frame_size = 0
    except csv.Error as error:
        if "field limit" in str(error):
            raise _too_long(file, line) from None
        raise NightroundsError(
            f"{file.place(line)}: not valid CSV ({error}). Close each quote, and "
            "double any quote inside a value."
        ) from None
    if rows:
        yield frame_of(file, header, lines, rows)


def _too_long(file: SourceFile, line: int) -> NightroundsError:
    return NightroundsError(f"{file.place(line)}: {TOO_LONG}, or a quote is never closed.")
