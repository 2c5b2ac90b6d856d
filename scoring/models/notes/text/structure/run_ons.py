r"""Lines that were run together: by an export that flattened them, or as a numbered list.

>>> from scoring.models.notes.text.structure.edits import edited
>>> note = "Plan: (1) no x-ray (2) two (2) tablets"
>>> edited(note, split_numbered(pl.Series([note]))[0])
'Plan: \n(1) no x-ray \n(2) two (2) tablets'
"""

import re
from unicodedata import digit

import polars as pl

from scoring.models.notes.text.structure.edits import Edit, Edits, edit_where

# Epic's reporting database stores each line break as two spaces. Typists put two after a stop.
_GAP = r"[^\s.:,;?!] {2,}[A-Z•#*-]"
_GAPS = re.compile(r"(?<=\S) {2,}(?=[A-Z\d•#*☐☒☑-])")
_MIN_GAPS = 6

_SECOND_ITEM = (
    r"[^\s,] *(?:[(（#]2\b|②)|[^\s,(] +2[.)] |[^\d\s(（] *2[)）、]|\p{Han}[，；。 ]*2\.\p{Han}"
)
_ITEM_NUMBER = re.compile(
    r"(?=[(（#\d①-⑨])(?:(?P<bracketed>[(（]\d\d?[)）])|(?P<hash>#\d\d?(?!\d))|(?P<circled>[①-⑨])"
    r"|(?<![A-Za-z\d.,/(（-])(?:(?P<closed>\d\d?[)）、])|(?P<dotted>\d\d?\.(?=[ \u4e00-\u9fff]))))"
)
_DIGITS = re.compile(r"\d+")


def split_flattened(texts: pl.Series) -> Edits:
    return edit_where(texts, rf"^[^\n]*?(?:{_GAP}[^\n]*?){{{_MIN_GAPS}}}[^\n]*\s*$", _line_breaks)


def _line_breaks(text: str) -> list[Edit]:
    gaps = [gap.span() for gap in _GAPS.finditer(text)]
    return [(start, end, "\n" * min((end - start) // 2, 2)) for start, end in gaps]


def split_numbered(texts: pl.Series) -> Edits:
    return edit_where(texts, _SECOND_ITEM, _item_breaks)


def _item_breaks(text: str) -> list[Edit]:
    """A number starts an item if it goes on from the last one that was written in the same way."""
    starts = []
    # For each way of writing a number, the latest one and where it stands.
    latest: dict[str | None, tuple[int, int]] = {}
    for item in _ITEM_NUMBER.finditer(text):
        digits = _DIGITS.search(item[0])
        number = int(digits[0]) if digits else digit(item[0])
        previous, previous_start = latest.get(item.lastgroup, (-1, 0))
        if number == previous + 1 and number > 1:
            starts += [previous_start, item.start()]
        if number in (1, previous + 1):
            latest[item.lastgroup] = (number, item.start())
    return [(start, start, "\n") for start in sorted(set(starts)) if _within_line(text, start)]


def _within_line(text: str, start: int) -> bool:
    before = text[max(start - 20, 0) : start].rstrip(" \t\u3000")
    return bool(before) and not before.endswith("\n")
