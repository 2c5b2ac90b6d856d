"""A file's JSON texts: each line of NDJSON, or the whole of a file that is laid out for reading."""

import gzip
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from io import SEEK_CUR, BufferedReader, BytesIO, FileIO
from pathlib import Path
from typing import Any

import msgspec

from scoring.errors import NightroundsError
from scoring.intake.fhir.datatypes import Fault
from scoring.intake.fhir.resources.base import type_of
from scoring.intake.tables.files import unreadable

MAX_BYTES = 200_000_000
BYTES_PER_PIECE = 1_000_000
# What reading a resource may raise, since some of its elements are decoded only then.
FAULTS = (Fault, msgspec.DecodeError, UnicodeDecodeError)

_TOO_LARGE = (
    f"the line or bundle is over {MAX_BYTES // 1_000_000} MB. Export NDJSON, with one resource to "
    "a line"
)
_GZIP_SIGNATURE = b"\x1f\x8b"


class Piece(msgspec.Struct, frozen=True):
    """Whole lines of a file. Its start and size are in bytes, after any unzipping."""

    path: Path
    start: int
    size: int
    # None if the file is not zipped, so that any process can read the piece for itself.
    content: bytes | None = None
    is_one_text: bool = False

    def texts(self) -> Iterator[tuple["Place", bytes]]:
        content = self._read() if self.content is None else self.content
        for number, text in enumerate([content] if self.is_one_text else BytesIO(content)):
            if len(text) > MAX_BYTES:
                raise Place(self, number).refusal(_TOO_LARGE)
            if not text.isspace():
                yield Place(self, number), text

    def first_line(self) -> int:
        """Lines are counted only for a message, since that takes reading the file up to here."""
        with _opened(self.path) as file:
            steps = range(self.start, 0, -BYTES_PER_PIECE)
            return 1 + sum(file.read(min(left, BYTES_PER_PIECE)).count(b"\n") for left in steps)

    def _read(self) -> bytes:
        with _opened(self.path) as file:
            file.seek(self.start)
            content = file.read(self.size)
        if len(content) < self.size:
            raise NightroundsError(f"{self.path} changed while it was read. Import it again.")
        return content


class Place(msgspec.Struct, frozen=True, gc=False):
    piece: Piece
    # How many lines of the piece are before it.
    lines: int
    # In a Bundle, counting from 1.
    entry: int | None = None

    def __str__(self) -> str:
        entry = f", entry {self.entry}" if self.entry else ""
        return f"{self.piece.path}, line {self.piece.first_line() + self.lines}{entry}"

    def without_content(self) -> "Place":
        """Small enough to send to another process."""
        return Place(Piece(self.piece.path, self.piece.start, 0), self.lines, self.entry)

    def refusal(self, fault: str) -> NightroundsError:
        return NightroundsError(f"{self}: {fault}.")

    def refusal_for(self, error: Exception) -> NightroundsError:
        """It is one of `FAULTS`."""
        inner = "a code in it, or a resource that it contains, is not of R4"
        return self.refusal(str(error) if isinstance(error, Fault) else inner)


def pieces_of(path: Path) -> Generator[Piece, None, None]:
    with _opened(path) as file:
        if first := _first_piece(path, file):
            yield first
        is_zipped = not isinstance(file.raw, FileIO)
        end = path.stat().st_size
        while file.peek(1):
            start = file.tell()
            if is_zipped:
                content = file.read(BYTES_PER_PIECE) + file.readline(MAX_BYTES + 1)
            else:
                content = None
                file.seek(max(0, min(BYTES_PER_PIECE, end - start)), SEEK_CUR)
                file.readline(MAX_BYTES + 1)
            yield Piece(path, start, file.tell() - start, content)


def _first_piece(path: Path, file: "BufferedReader[Any]") -> Piece | None:
    """The first text tells whether the file has one to a line."""
    text = b""
    while not text.strip():
        start = file.tell()
        if not file.peek(1):
            return None
        text = file.readline(MAX_BYTES + 1).removeprefix(BOM_UTF8)
    if text.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise NightroundsError(f"{path} is in UTF-16, and FHIR is always UTF-8. Save it so.")
    if type_if_whole(text) is None:
        second = file.readline(MAX_BYTES)
        # If that is a resource, this is NDJSON with a broken first line, which is refused.
        if not type_if_whole(second):
            text += second + file.read(max(0, MAX_BYTES + 1 - len(text) - len(second)))
    return Piece(path, start, len(text), text, is_one_text=True)


def type_if_whole(text: bytes) -> str | None:
    """Empty for an object that has no resourceType, and None for anything but an object."""
    try:
        return type_of(text)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


@contextmanager
def _opened(path: Path) -> "Iterator[BufferedReader[Any]]":
    try:
        with BufferedReader(FileIO(path)) as file:
            is_zipped = file.peek(2).startswith(_GZIP_SIGNATURE)
            yield BufferedReader(gzip.GzipFile(fileobj=file), 1_000_000) if is_zipped else file
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise NightroundsError(f"{path} is cut short or damaged. Download it again.") from None
    except OSError as error:
        raise unreadable(path, error) from None
