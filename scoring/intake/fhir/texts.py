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
from typing import Any

import msgspec

from scoring.errors import NightroundsError
from scoring.intake.fhir.datatypes import Fault
from scoring.intake.fhir.resources.base import type_of
from scoring.intake.tables.files import unreadable

MAX_BYTES = 200_000_000
# What reading a resource may raise, since some of its elements are decoded only then.
FAULTS = (Fault, msgspec.DecodeError, UnicodeDecodeError)

_TOO_LARGE = (
    f"the line or bundle is over {MAX_BYTES // 1_000_000} MB. Export NDJSON, with one resource to "
    "a line"
)
_GZIP_SIGNATURE = b"\x1f\x8b"


class Place(msgspec.Struct, frozen=True, gc=False):
    path: Path
    line: int
    # In a Bundle, counting from 1.
    entry: int | None = None

    def refusal(self, fault: str) -> NightroundsError:
        entry = f", entry {self.entry}" if self.entry else ""
        return NightroundsError(f"{self.path}, line {self.line}{entry}: {fault}.")

    def refusal_for(self, error: Exception) -> NightroundsError:
        """It is one of `FAULTS`."""
        inner = "a code in it, or a resource that it contains, is not of R4"
        return self.refusal(str(error) if isinstance(error, Fault) else inner)


def texts_of(path: Path) -> Generator[tuple[int, bytes], None, None]:
    """Each text, with the number of its first line."""
    with _opened(path) as file:
        lines = enumerate(iter(partial(file.readline, MAX_BYTES + 1), b""), start=1)
        unmarked = ((number, text.removeprefix(BOM_UTF8)) for number, text in lines)
        first_number, first = next((line for line in unmarked if line[1].strip()), (1, b" "))
        if first.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise NightroundsError(f"{path} is in UTF-16, and FHIR is always UTF-8. Save it so.")
        if type_if_whole(first) is None:
            second = file.readline(MAX_BYTES)
            # If that is a resource, this is NDJSON with a broken first line, which is refused.
            if not type_if_whole(second):
                first += second + file.read(max(0, MAX_BYTES + 1 - len(first) - len(second)))
        for number, text in chain([(first_number, first)], lines):
            if len(text) > MAX_BYTES:
                raise Place(path, number).refusal(_TOO_LARGE)
            if not text.isspace():
                yield number, text


def type_if_whole(text: bytes) -> str | None:
    """Empty for an object that has no resourceType, and None for anything but an object."""
    try:
        return type_of(text)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


@contextmanager
def _opened(path: Path) -> "Iterator[BufferedReader[Any]]":
    try:
        with BufferedReader(FileIO(path), 1_000_000) as file:
            is_packed = file.peek(2).startswith(_GZIP_SIGNATURE)
            yield BufferedReader(gzip.GzipFile(fileobj=file), 1_000_000) if is_packed else file
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise NightroundsError(f"{path} is cut short or damaged. Download it again.") from None
    except OSError as error:
        raise unreadable(path, error) from None
