r"""Line breaks and characters as interfaces write them: HL7's \.br\, JSON's \n, Excel's _x000D_."""

import json
import re

import polars as pl

from scoring.models.notes.text.patterns import one_of
from scoring.models.notes.text.structure.edits import Edit, Edits, edit_where, replacing

_HL7 = {"F": "|", "S": "^", "T": "&", "R": "~", "E": "\\", ".br": "\n", ".ce": "\n"}
_HL7_ESCAPE = r"\\(?:[FSTREHN]|\.(?:br|ce|fi|nf|(?:sp|sk|in|ti) ?[+-]?\d{0,3})|X(?:0[9AD])+)\\"
_EXCEL_ESCAPE = r"_x000[9ABDabd]_"
_JSON_ESCAPE = r"\\(?:[nrt]|u[0-9a-fA-F]{4})"
# HL7 repeats a field for each line, with a tilde between.
_TILDE_BEFORE_WORD = r"\S~+(?:\p{L}\p{Ll}|[A-Z]{2}|\p{Han}|[#*•-] |\d\d?[.)] )"

_HL7_ESCAPES = re.compile(_HL7_ESCAPE)
_EXCEL_ESCAPES = re.compile(r"_x000[Dd]_(?:_x000[Aa]_|\r?\n)?|_x000[9ABab]_")
# A pair of surrogates is one character. Text that was escaped twice has two backslashes.
_JSON_ESCAPES = re.compile(
    r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    r"|\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|(?P<twice>\\)?\\[nr](?!tf1)|\\[t\"/\\]"
)
# Between these, a tilde is a range: 130~150, V1~V4, II~III, 轻~中度. After a space it is "about".
_RANGE = one_of(
    r"(?<=\d)~(?=V?\d(?![.)、] ?[^\d\s]))",
    r"(?<=[IVⅠ-Ⅵ轻中])~(?=[IVⅠ-Ⅵ中重])",
    r"(?<=[ (:])~(?=\d\d|\d[^.)])",
)
_TILDES = re.compile(rf"(?P<range>{_RANGE})|~")
_TEXT_SEGMENT = re.compile(
    r"(?P<head>OBX\|\d*\|(?:TX|FT|ST)(?:\|[^|\r\n]*){2}\|)[^|\r\n]*(?P<tail>[^\r\n]*)"
)
_RTF_START = re.compile(r"\{\\rtf")


def unescape(texts: pl.Series) -> Edits:
    signs = (_HL7_ESCAPE, _EXCEL_ESCAPE, _JSON_ESCAPE, _TILDE_BEFORE_WORD)
    return edit_where(texts, "|".join(signs), _edits)


def strip_segments(texts: pl.Series) -> Edits:
    """Of an HL7 message that was stored whole, keep the text of each line."""
    return edit_where(texts, r"OBX\|[0-9]*\|(?:TX|FT|ST)\|", _segment_edits)


def _segment_edits(text: str) -> list[Edit]:
    edits: list[Edit] = []
    for segment in _TEXT_SEGMENT.finditer(text):
        edits += [(*segment.span("head"), ""), (*segment.span("tail"), "")]
    return edits


def _edits(text: str) -> list[Edit]:
    """A note has been through one interface, so the first kind that it shows is its kind."""
    if edits := replacing(_HL7_ESCAPES, text, _from_hl7):
        return edits
    if edits := replacing(_EXCEL_ESCAPES, text, lambda found: "\t" if "9" in found[0] else "\n"):
        return edits
    # RTF has backslashes and tildes of its own.
    if _RTF_START.search(text):
        return []
    has_lines = "\n" in text.strip()
    # Among real line breaks, one such backslash is more likely a slash: "w\no".
    if len(re.findall(_JSON_ESCAPE, text)) > has_lines:
        return replacing(_JSON_ESCAPES, text, _from_json)
    if has_lines:
        return []
    return replacing(_TILDES, text, lambda found: "~" if found["range"] else "\n")


def _from_hl7(found: re.Match[str]) -> str:
    name = found[0].strip("\\")
    if name.startswith("X"):
        return bytes.fromhex(name[1:]).decode()
    # The rest set indents and highlights.
    return "\n\n" if name.startswith(".sp") else _HL7.get(name, "")


def _from_json(found: re.Match[str]) -> str:
    escape = found[0][1:] if found["twice"] else found[0]
    return str(json.loads(f'"{escape}"'))
