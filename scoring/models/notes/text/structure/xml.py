r"""XML whose tags name a note's sections. Each becomes a heading, indented by its depth.

>>> from scoring.models.notes.text.structure.edits import edited
>>> note = "<FamilyHistory><father>stroke</father></FamilyHistory>"
>>> edited(note, read(pl.Series([note]))[0]).strip()
'Family History: \n  father: stroke'
"""

import re

import polars as pl

from scoring.models.notes.text.structure import html
from scoring.models.notes.text.structure.edits import Edit, Edits, edit_where

_NAME = r"[^\W\d][\w.:-]{0,60}"
_TAG = re.compile(
    rf"<(?P<closes>/?)(?P<name>{_NAME}){html.ATTRIBUTES}>|<!\[CDATA\[|\]\]>|<\?[^<>]*>"
)
_CLOSING_TAG = re.compile(rf"</({_NAME})>")
_TITLE = re.compile(r"""\b(?:name|title|label|heading|displayName)=["']([^"']{1,80})["']""")
_SOME_ATTRIBUTES = "[^<>]{0,200}?"
# <item name="Diabetes" value="No"/>
_FIELD = re.compile(
    rf"<{_SOME_ATTRIBUTES}{_TITLE.pattern}{_SOME_ATTRIBUTES}"
    rf"""\b(?:value|answer)=["']([^"']{{1,80}})["']{_SOME_ATTRIBUTES}/>"""
)
_NEW_WORD = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SEVERAL_LINES = re.compile(r"[^<\n]{1,200}\n\s{0,40}[^<\s]")
_MAX_DEPTH = 8
# These name no section, and most are the narrative of HL7's CDA. The HTML step lays them out.
_AS_HTML = {
    **dict.fromkeys(("text", "component", "entry", "structuredBody", "ClinicalDocument"), "div"),
    **{"paragraph": "p", "list": "ul", "item": "li", "content": "span", "title": "h3"},
}
_HTML_DOCUMENT = re.compile(r"(?i)<html\b")


def read(texts: pl.Series) -> Edits:
    return edit_where(texts, r"</(?:[A-Za-z_][A-Za-z0-9_.:-]{2}|[A-Z]|[^\x00-\x7f])", _edits)


def _edits(text: str) -> list[Edit]:
    # "<NAME>" with no closing tag is a blank that hides a name.
    names = {name for name in _CLOSING_TAG.findall(text) if name.lower() not in html.TAGS}
    if "S" in names:
        # The parts of a SOAP note, two of which are also HTML's.
        names |= {"A", "P"}
    if _HTML_DOCUMENT.search(text) or not (names or "<section " in text or "</title>" in text):
        return []
    edits = []
    depth = 0
    for tag in _TAG.finditer(text):
        name = tag["name"]
        opens = not tag["closes"] and not tag[0].endswith("/>")
        title = _TITLE.search(text, *tag.span()) if opens else None
        if field := _FIELD.match(text, *tag.span()):
            edits += _field(field, depth)
        elif not name or (tag[0].endswith("/>") and name.lower() not in html.TAGS):
            edits.append((*tag.span(), ""))
        elif name in _AS_HTML and not title:
            edits.append((*tag.span(), f"<{'' if opens else '/'}{_AS_HTML[name]}>"))
        elif opens and (name in names or (title and name == "section")):
            edits += _heading(text, tag, title.span(1) if title else tag.span("name"), depth)
            depth += 1
        elif name in names or name == "section":
            edits.append((*tag.span(), "\n" if depth > 1 else "\n\n"))
            depth = max(depth - 1, 0)
    return edits


def _field(field: re.Match[str], depth: int) -> list[Edit]:
    """A line with the label and the answer, which both stay where they are."""
    return [
        (field.start(), field.start(1), f"\n{_indent(depth)}"),
        (field.end(1), field.start(2), ": "),
        (field.end(2), field.end(), "\n"),
    ]


def _indent(depth: int) -> str:
    return "  " * min(depth, _MAX_DEPTH)


def _heading(text: str, tag: re.Match[str], words: tuple[int, int], depth: int) -> list[Edit]:
    """The words stay where they are, as they may be a mention: <diabetes>no</diabetes>."""
    start, end = words
    spaces = [(*gap.span(), " ") for gap in _NEW_WORD.finditer(text, start, end)]
    colon = ":\n" if _SEVERAL_LINES.match(text, tag.end()) else ": "
    return [(tag.start(), start, f"\n{_indent(depth)}"), *spaces, (end, tag.end(), colon)]
