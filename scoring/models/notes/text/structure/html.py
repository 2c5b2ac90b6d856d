r"""HTML, read by lxml and laid out as a browser would: blocks on lines, cells between bars.

>>> from scoring.models.notes.text.structure.edits import edited
>>> note = "<ul><li>HTN</ul><table><tr><td>DM<td><input type=checkbox checked></table>"
>>> edited(note, read(pl.Series([note]))[0]).strip()
'• HTN\n\n| DM | [x]'
"""

import html
import re
from collections.abc import Mapping
from functools import lru_cache

import polars as pl
from lxml import etree

from scoring.models.notes.text.structure.edits import Edit, Edits, edit_where, replacing
from scoring.models.notes.text.structure.skeleton import read_through

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "caption", "legend"}
_LISTS = {"ul", "ol", "dl", "blockquote"}
_CELLS = {"td", "th"}
# A blank line follows these.
_PARTS = {*_LISTS, "table", "pre", "section", "fieldset", "hr"}
_BLOCKS = {*_HEADINGS, *_PARTS, "p", "div", "li", "tr", "dt", "dd", "article", "header", "footer"}
_HIDDEN = {"head", "title", "style", "script", "del", "strike"}
_INLINE = {"a", "b", "i", "u", "em", "strong", "span", "font", "sub", "sup", "small", "big", "mark"}
_FORMS = {"form", "label", "input", "select", "option", "textarea"}
_OTHERS = {"html", "body", "br", "meta", "link", "img", "center", "tbody", "thead", "tfoot", "col"}
TAGS = {*_BLOCKS, *_CELLS, *_HIDDEN, *_INLINE, *_FORMS, *_OTHERS, "colgroup", "ins", "main"}

# "LDL <a year ago was >160" holds no tag, since a tag's attributes have values.
ATTRIBUTES = r"(?:\s[^<>=]{0,60}=[^<>]*|\s*/?)"
SIGN = rf"(?i)</?(?:{'|'.join(sorted(TAGS))}){ATTRIBUTES}>|<!--"
_ENTITY = r"&(?:[a-zA-Z]{2,8}\d{0,2}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});"
_ESCAPED_TAG = r"(?i)&(?:amp;)?lt;(?:br ?/?|/(?:p|div|b|li|td|span|html))&(?:amp;)?gt;"

_TAG = rf"</?[a-zA-Z][\w:]{{0,30}}{ATTRIBUTES}>|<!--(?s:.*?)(?:-->|$)|<[!?][^<>]*>"
# The first character is looked for alone, which is many times faster.
_MARKUP = re.compile(rf"(?=[<\r\n])((?:(?:{_TAG}|\r?\n)[ \t]*)+)")
_ENTITIES = re.compile(rf"(?:&amp;(?=#?\w{{2,8}};)#?\w+;|{_ENTITY})")
_INVISIBLE = re.compile(r"display: ?none|visibility: ?hidden|line-through")
_LINE_BREAKS = re.compile(r"\s*\n\s*")
# Text with so many line breaks is a plain note that was put inside a tag.
_OWN_LINES = 3
# The parser's time grows with the square of the nesting, so it gets so many tags at a time.
_PORTION = re.compile(r"(?:<?[^<]*){1,3000}")


def unescape_tags(texts: pl.Series) -> Edits:
    """For HTML that was escaped as a whole."""
    return edit_where(texts, _ESCAPED_TAG, _entity_edits)


def read(texts: pl.Series) -> Edits:
    return edit_where(texts, SIGN, lambda text: read_through(text, _MARKUP, _render))


def unescape(texts: pl.Series) -> Edits:
    return edit_where(texts, _ENTITY, _entity_edits)


def _entity_edits(text: str) -> list[Edit]:
    return replacing(_ENTITIES, text, lambda found: _character(found[0]))


@lru_cache(maxsize=256)
def _character(entity: str) -> str:
    return html.unescape(html.unescape(entity))


def _render(skeleton: str) -> str:
    page = _Page()
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True)  # type: ignore[arg-type]
    for portion in filter(None, _PORTION.findall(skeleton)):
        etree.fromstring(portion.encode(), parser)
    return "".join(page.parts[1:])


class _Page:
    """Takes the parser's events, and sets the text in lines."""

    def __init__(self) -> None:
        # The first only shows that the page starts on a new line.
        self.parts = ["\n"]
        self.waiting = ""
        # For each open element, whether it hides its text.
        self.hides: list[bool] = []
        # How many elements of each kind are open.
        self.hidden = self.blocks = self.lists = self.cells = self.preformatted = 0
        # A paragraph of several lines is followed by a blank one.
        self.has_lines = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._set_text()
        hides = tag in _HIDDEN or (tag == "option" and "selected" not in attributes)
        if attributes and not hides:
            hides = "hidden" in attributes or bool(_INVISIBLE.search(attributes.get("style", "")))
        self.hides.append(hides)
        self.hidden += hides
        if tag in _INLINE:
            return
        self._count(tag, 1)
        if tag == "br":
            self.parts.append("\n")
            self.has_lines = True
        elif tag in _CELLS:
            self.parts.append("| " if self.parts[-1] == "\n" else " | ")
        elif tag == "input" and attributes.get("type", "").lower() in ("checkbox", "radio"):
            self.parts.append("[x]" if "checked" in attributes else "[ ]")
        elif tag in _BLOCKS:
            self._end_line()
            if tag == "li":
                self.parts.append("  " * (min(self.lists, 8) - 1) + "• ")

    def end(self, tag: str) -> None:
        self._set_text()
        self.hidden -= self.hides.pop()
        if tag in _INLINE:
            return
        self._count(tag, -1)
        if tag in _BLOCKS:
            self._end_line()
            if (tag in _PARTS and not self.lists) or (tag == "p" and self.has_lines):
                self.parts.append("\n")
            self.has_lines = False

    def data(self, text: str) -> None:
        if not self.hidden:
            self.waiting += text

    def close(self) -> None:
        self._set_text()

    def _count(self, tag: str, step: int) -> None:
        self.blocks += step * (tag in _BLOCKS)
        self.lists += step * (tag in _LISTS)
        self.cells += step * (tag in _CELLS)
        self.preformatted += step * (tag in ("pre", "textarea"))

    def _end_line(self) -> None:
        # A cell's or an item's first paragraph stays on its line.
        if not self.parts[-1].endswith(("\n", "| ", "• ")):
            self.parts.append(" " if self.cells else "\n")

    def _set_text(self) -> None:
        text, self.waiting = self.waiting, ""
        if "\n" in text and not self.preformatted:
            text = self._without_source_lines(text)
        if text:
            self.parts.append(text)

    def _without_source_lines(self, text: str) -> str:
        """A line break in the source is a space, except in what is really a plain note."""
        if not self.blocks or text.strip().count("\n") >= _OWN_LINES:
            return text.removeprefix("\n") if self.parts[-1] == "\n" else text
        spaced = _LINE_BREAKS.sub(" ", text)
        return spaced.lstrip() if self.parts[-1].endswith(("\n", " ")) else spaced
