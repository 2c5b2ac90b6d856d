"""Notes and their mentions as brat standoff files: NAME.txt and NAME.ann."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args
from urllib.parse import quote, unquote

from scoring.contract.factors import Assertion, Factor, Kind, Span, Subject, Time
from scoring.errors import NightroundsError
from scoring.intake.text import read_note

ATTRIBUTES = {
    "kind": get_args(Kind),
    "assertion": get_args(Assertion),
    "subject": get_args(Subject),
    "time_attribute": get_args(Time),
}
_ENTITY = re.compile(r"(T\d+)\s+(\S+) (\d{1,9})(?: \d+;\d+)* (\d{1,9})(?:\s+(.*))?")
_ATTRIBUTE = re.compile(r"[AM]\d+\s+(\S+) (T\d+) (\S+)")


def as_shown(text: str) -> str:
    """Of the same length, with no carriage return for an editor to drop."""
    return text.replace("\r\n", " \n").replace("\r", "\n")


def files_of(note_id: str, text: str, spans: list[Span]) -> dict[str, str]:
    text, lines = as_shown(text), []
    for number, span in enumerate(spans, start=1):
        # brat takes a mention that crosses lines as fragments.
        parts = list(re.compile(r"[^\n]+").finditer(text, span.start_offset, span.end_offset))
        offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
        lines.append(f"T{number}\t{span.factor} {offsets}\t{' '.join(p[0] for p in parts)}")
        for at, name in enumerate(ATTRIBUTES, start=len(ATTRIBUTES) * (number - 1) + 1):
            if getattr(span, name):
                lines.append(f"A{at}\t{name} T{number} {getattr(span, name)}")
    stem = quote(note_id, safe="").replace(".", "%2E")
    return {f"{stem}.txt": text, f"{stem}.ann": "".join(f"{line}\n" for line in lines)}


def configuration() -> dict[str, str]:
    attributes = (f"{n} Arg:<ENTITY>, Value:{'|'.join(v)}" for n, v in ATTRIBUTES.items())
    lines = ("[entities]", *get_args(Factor), "[relations]", "[events]", "[attributes]")
    return {"annotation.conf": "\n".join((*lines, *attributes, ""))}


def note_id_of(path: Path) -> str:
    return unquote(path.stem)


def read_spans(path: Path, stored: str) -> list[Span]:
    """The mentions of an .ann file, checked against the note's stored text."""
    text, beside = as_shown(stored), path.with_suffix(".txt")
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
            span = text[int(start) : int(end)]
            if not span.split() or int(end) > len(text) or (quoted or span).split() != span.split():
                raise NightroundsError(f"{place}: the note does not have this text at its offsets.")
            factor = _choice(place, "factor", factor, get_args(Factor))
            entities[name] = {"factor": factor, "start_offset": start, "end_offset": end}
        elif found := _ATTRIBUTE.fullmatch(line):
            attribute = _choice(place, "attribute", found[1], tuple(ATTRIBUTES))
            value = _choice(place, attribute, found[3], ATTRIBUTES[attribute])
            # Deleting a mention by hand leaves its attributes behind.
            entities.get(found[2], {})[attribute] = value
        else:
            raise NightroundsError(
                f"{place} is neither a mention (T1, factor start end, text) nor an attribute "
                "(A1, name T1 value)."
            )
    return sorted((Span(**fields) for fields in entities.values()), key=lambda s: s.start_offset)


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", read_note(path)), start=1):
        if line.strip() and not line.startswith("#"):
            yield f"{path}, line {number}", line.strip()


def _choice(place: str, what: str, written: str, choices: tuple[str, ...]) -> str:
    if written.lower() not in choices:
        raise NightroundsError(f"{place}: the {what} must be one of {', '.join(choices)}.")
    return written.lower()
