r"""RTF, read by striprtf.

>>> from scoring.models.notes.text.structure.edits import edited
>>> note = r"{\rtf1\ansi\ansicpg936{\fonttbl{\f0 Arial;}}No {\b HTN}\par \'b7\'ca\'c5\'d6}"
>>> edited(note, read(pl.Series([note]))[0])
'No HTN\n肥胖'
"""

import re

import polars as pl
from striprtf.striprtf import rtf_to_text

from scoring.models.notes.text.structure.edits import Edit, Edits, edit_where
from scoring.models.notes.text.structure.skeleton import read_through

SIGN = r"\{\\rtf"

_BYTE = r"\\'[0-9a-fA-F]{2}"
# A character by its number, and then what readers that lack it show in its place.
_UNICODE = rf"\\u-?\d{{1,5}}(?!\d)(?: ?[\r\n]*(?:(?:{_BYTE}){{1,2}}|\?\??)| |[^\\{{}}])?"
_CONTROL = r"\\(?!u-?\d{1,5}(?!\d))[a-zA-Z]{1,32}(?:-?\d{1,10})? ?|\\[^a-zA-Z']|[{}\r\n]"
# An escaped character is a piece of its own, so that it gets its own offsets.
_MARKUP = re.compile(rf"(?=[\\{{}}\r\n])({_UNICODE}|(?:{_BYTE})+|(?:{_CONTROL})+)")

# What is changed in a skeleton before the library reads it.
_PREPARATIONS = (
    # Hidden and struck-out text is no part of the note.
    (r"\{(?=(?:\\[a-z]+\d* ?){0,8}\\(?:v|strike|deleted)(?![a-z0]))", r"{\\*"),
    (r"\\(v|strike)(?![a-z0])[^{}]{0,500}?\\\1[0] ?", ""),
    # A list's bullets are kept, and a table's cells are set apart as in plain text.
    (r"\\pntext\b", ""),
    # These make the library fail: binary data, numbers of no character, and old Mac alphabets.
    (
        r"\\(?:bin|uc(?!-?\d)|u-?\d{6}|u-(?:6[6-9]|65[6-9]|655[3-9]|[7-9]\d)\d*(?<=\d{5})|fcharset[78]\d\b)",
        r"\\x",
    ),
    # Its searches for fonts and links take hours unless each soon meets a line's end.
    (r"(\\fcharset\d+)", r"\1 x;"),
    (r"\\(?=f\d|field)", "\n\\\\"),
    # A missing stand-in for an escaped character must not cost the run of text after it.
    (f"({_UNICODE})", r"\1{}"),
)
_PREPARED = [(re.compile(pattern), replacement) for pattern, replacement in _PREPARATIONS]
_SURROGATES = re.compile("[\ud800-\udfff]")


def read(texts: pl.Series) -> Edits:
    return edit_where(texts, SIGN, _edits)


def _edits(text: str) -> list[Edit]:
    """Plain lines may stand before the document, and after it."""
    start = text.index(r"{\rtf")
    is_whole = text.count("{", start) == text.count("}", start)
    end = text.rindex("}") + 1 if is_whole else len(text)
    edits = read_through(text[start:end], _MARKUP, _render)
    return [(start + first, start + last, shown) for first, last, shown in edits]


def _render(skeleton: str) -> str:
    for pattern, replacement in _PREPARED:
        skeleton = pattern.sub(replacement, skeleton)
    # The library stops where the first document ends, but a note may be several, with addenda.
    whole = "{" * (1 + max(0, skeleton.count("}") - skeleton.count("{"))) + skeleton
    return _SURROGATES.sub("", rtf_to_text(whole, errors="replace"))  # type: ignore[no-untyped-call]
