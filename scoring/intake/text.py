"""Text files that hold one note."""

import sys
from pathlib import Path

from scoring.contract.vocabulary.factors import MAX_CHARACTERS
from scoring.errors import NightroundsError


def read_note(path: Path | None) -> str:
    """From standard input if there is no path. Line ends are kept, since offsets count them."""
    name = path or "The note"
    not_text = NightroundsError(f"{name} is not UTF-8 text. Save it as UTF-8.")
    try:
        with open(path or sys.stdin.fileno(), encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise NightroundsError(f"{name} cannot be read. {error.strerror}.") from None
    except UnicodeDecodeError:
        raise not_text from None
    if len(text) > MAX_CHARACTERS:
        raise NightroundsError(f"{name} is longer than {MAX_CHARACTERS:,} characters.")
    if "\0" in text:
        raise not_text
    return text
