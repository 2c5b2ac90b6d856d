"""A file's JSON texts: each line of NDJSON, or the whole of a file that is laid out for reading."""

import gzip
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader, FileIO
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np

from scoring.errors import NightroundsError
from scoring.intake.tables.files import unreadable

MAX_BYTES = 200_000_000
MAX_DEPTH = 500

_GZIP_SIGNATURE = b"\x1f\x8b"
_NOT_MARKS = bytes(set(range(256)) - set(b'{}[]"'))
_MARKS_PER_STEP = 1_000_000
# By byte: how it changes the depth.
_STEPS = np.array([(byte in b"{[") - (byte in b"}]") for byte in range(256)])


class Place(msgspec.Struct, frozen=True, gc=False):
    path: Path
    line: int
    # In a Bundle, counting from 1.
    entry: int | None = None

    def refusal(self, fault: str) -> NightroundsError:
        entry = f", entry {self.entry}" if self.entry else ""
        return NightroundsError(f"{self.path}, line {self.line}{entry}: {fault}.")


def texts_of(path: Path) -> Generator[tuple[int, bytes], None, None]:
    """Each text, with the number of its first line."""
    with _opened(path) as file:
        lines = enumerate(iter(partial(file.readline, MAX_BYTES + 1), b""), start=1)
        number, first = next(
            (line for line in lines if line[1].strip(BOM_UTF8 + b" \t\r\n")), (0, b"")
        )
        if first.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise NightroundsError(f"{path} is in UTF-16, and FHIR is always UTF-8. Save it so.")
        first = first.removeprefix(BOM_UTF8)
        if not first:
            return
        # In NDJSON the first line is a whole object. If it is broken, the next one begins another.
        if not first.rstrip().endswith(b"}") and not file.peek(1).startswith(b"{"):
            first += file.read(max(0, MAX_BYTES + 1 - len(first)))
        for number, text in chain([(number, first)], lines):  # noqa: B020
            if len(text) > 2 * MAX_DEPTH:
                _require_within_limits(text, path, number)
            if not text.isspace():
                yield number, text


@contextmanager
def _opened(path: Path) -> Iterator[BufferedReader]:
    try:
        with BufferedReader(FileIO(path), 1_000_000) as file:
            is_packed = file.peek(2).startswith(_GZIP_SIGNATURE)
            yield BufferedReader(gzip.GzipFile(fileobj=file), 1_000_000) if is_packed else file
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise NightroundsError(f"{path} is cut short or damaged. Download it again.") from None
    except OSError as error:
        raise unreadable(path, error) from None


def _require_within_limits(text: bytes, path: Path, line: int) -> None:
    if len(text) > MAX_BYTES:
        raise Place(path, line).refusal(
            f"the line or bundle is over {MAX_BYTES // 1_000_000} MB. Export it as NDJSON, with "
            "one resource to a line"
        )
    # Few texts have that many brackets at all, which is far quicker to tell than their depth.
    if text.count(b"{") + text.count(b"[") > MAX_DEPTH and _is_too_deep(text):
        raise Place(path, line).refusal(f"it is nested more than {MAX_DEPTH} levels deep")


def _is_too_deep(text: bytes) -> bool:
    """Brackets within a string do not count."""
    unescaped = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_MARKS), np.uint8)
    depth, quotes = 0, 0
    for start in range(0, len(marks), _MARKS_PER_STEP):
        part = marks[start : start + _MARKS_PER_STEP]
        quotes_so_far = quotes + np.cumsum(part == ord('"'))
        steps = np.where(quotes_so_far % 2, 0, _STEPS[part])
        depths = depth + np.cumsum(steps)
        if depths.max() > MAX_DEPTH:
            return True
        depth, quotes = depths[-1], quotes_so_far[-1]
    return False
