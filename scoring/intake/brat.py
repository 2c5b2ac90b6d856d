"""Notes and their mentions as brat standoff files: NAME.txt and NAME.ann.

In an .ann file, a mention is an entity line with its attribute lines:

    T1  diabetes 7 15  diabetes
    A2  assertion T1 absent
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args
from urllib.parse import quote, unquote

from scoring.contract.vocabulary.factors import (
    Assertion,
    Factor,
    Kind,
    Measure,
    Sex,
    Span,
    Subject,
    Time,
)
from scoring.errors import NightroundsError
from scoring.intake.text import read_note

ATTRIBUTES = {
    "kind": get_args(Kind),
    "assertion": get_args(Assertion),
    "subject": get_args(Subject),
    "time_attribute": get_args(Time),
    "sex": get_args(Sex),
    "measure": get_args(Measure),
}
_ENTITY = re.compile(r"(T\d+)\s+(\S+) (\d{1,9})(?: \d+;\d+)* (\d{1,9})(?:\s+(.*))?")
_LINE = re.compile(r"[^\n]+")
_ATTRIBUTE = re.compile(r"[AM]\d+\s+(\S+) (T\d+) (\S+)")


def as_shown(text: str) -> str:
    """Of the same length, with no carriage return for an editor to drop."""
    return text.replace("\r\n", " \n").replace("\r", "\n")


def files_of(note_id: str, text: str, spans: list[Span]) -> dict[str, str]:
    """The contents of a note's two files, by name."""
    text = as_shown(text)
    lines: list[str] = []
    for number, span in enumerate(spans, start=1):
        lines += _lines_of(span, number, text)
    stem = quote(note_id, safe="").replace(".", "%2E")
    return {f"{stem}.txt": text, f"{stem}.ann": "".join(f"{line}\n" for line in lines)}


def _lines_of(span: Span, number: int, text: str) -> Iterator[str]:
    # brat takes a mention that crosses lines as fragments.
    fragments = list(_LINE.finditer(text, span.start_offset, span.end_offset))
    offsets = ";".join(f"{fragment.start()} {fragment.end()}" for fragment in fragments)
    words = " ".join(fragment[0] for fragment in fragments)
    yield f"T{number}\t{span.factor} {offsets}\t{words}"
    first_id = len(ATTRIBUTES) * (number - 1) + 1
    for attribute_id, name in enumerate(ATTRIBUTES, start=first_id):
        if value := getattr(span, name):
            yield f"A{attribute_id}\t{name} T{number} {value}"


def configuration() -> dict[str, str]:
    """The file that tells brat which factors and attributes to offer."""
    lines = ["[entities]", *get_args(Factor), "[relations]", "[events]", "[attributes]"]
    for name, choices in ATTRIBUTES.items():
        lines.append(f"{name} Arg:<ENTITY>, Value:{'|'.join(choices)}")
    return {"annotation.conf": "\n".join(lines) + "\n"}


def note_id_of(path: Path) -> str:
    return unquote(path.stem)


def read_spans(path: Path, stored: str) -> list[Span]:
    """The mentions of an .ann file, checked against the note's stored text."""
    text = as_shown(stored)
    beside = path.with_suffix(".txt")
    if read_note(beside).split() != text.split():
        raise NightroundsError(
            f"{beside} differs from the stored note. One was edited: export the note again."
        )
    entities: dict[str, dict[str, Any]] = {}
    # Entities first, since an attribute may stand above its own.
    for place, line in sorted(_lines(path), key=lambda pair: not pair[1].startswith("T")):
        if found := _ENTITY.fullmatch(line):
            name, factor, start, end, quoted = found.groups()
            if name in entities:
                raise NightroundsError(f"{place} uses the id {name} a second time.")
            _require_at_offsets(place, text, int(start), int(end), quoted)
            factor = _choice(place, "factor", factor, get_args(Factor))
            entities[name] = {"factor": factor, "start_offset": start, "end_offset": end}
        elif found := _ATTRIBUTE.fullmatch(line):
            written_name, entity, written_value = found.groups()
            attribute = _choice(place, "attribute", written_name, tuple(ATTRIBUTES))
            value = _choice(place, attribute, written_value, ATTRIBUTES[attribute])
            # Deleting a mention by hand leaves its attributes behind.
            if entity in entities:
                entities[entity][attribute] = value
        else:
            raise NightroundsError(
                f"{place} is neither a mention (T1, factor start end, text) nor an attribute "
                "(A1, name T1 value)."
            )
    spans = [Span(**fields) for fields in entities.values()]
    return sorted(spans, key=lambda span: span.start_offset)


def _require_at_offsets(place: str, text: str, start: int, end: int, quoted: str | None) -> None:
    words = text[start:end].split()
    differs = quoted and quoted.split() != words
    if not words or end > len(text) or differs:
        raise NightroundsError(f"{place}: the note does not have this text at its offsets.")


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", read_note(path)), start=1):
        if line.strip() and not line.startswith("#"):
            yield f"{path}, line {number}", line.strip()


def _choice(place: str, what: str, written: str, choices: tuple[str, ...]) -> str:
    if written.lower() not in choices:
        raise NightroundsError(f"{place}: the {what} must be one of {', '.join(choices)}.")
    return written.lower()
