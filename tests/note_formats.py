"""Saving a plain note as other systems would, and reading what the rules say of it."""

import html
import json
import textwrap
from functools import cache
from pathlib import Path

import polars as pl

from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.pipeline import Rules

RTF_HEADER = (
    r"{\rtf1\ansi\ansicpg936\deff0{\fonttbl{\f0\fnil\fcharset134 SimSun;}}"
    r"{\colortbl ;\red0\green0\blue0;}{\*\generator Riched20 10.0}\viewkind4\uc1\pard\f0\fs20 "
)


@cache
def rules():
    return Rules(Lexicon.shipped())


def mentions(*texts):
    return rules()(pl.Series(texts))


def statuses(texts):
    """For each text, what `note_factors` would hold, and whether it confirms `cvd`."""
    factor = pl.col("factor")
    confirms = (factor == "cvd") & (pl.col("kind") != "drug") & (pl.col("value") != "unspecified")
    states = (factor != "cvd") & (pl.col("kind") == "statement")
    found = (
        mentions(*texts)
        .filter((pl.col("subject") == "patient") | (factor == "family_history_cvd"))
        .filter(states | (confirms & (pl.col("assertion") == "present")))
        .remove(factor.is_in(["age", "sex"]))
        # In the alphabet, the stronger status comes later.
        .sort("assertion")
    )
    results = [{} for _ in texts]
    for note, name, assertion in found["note", "factor", "assertion"].rows():
        results[note][name] = assertion
    return results


def plain_notes(*names):
    """Those of some files in benchmarks/styles that have several lines, and no markup."""
    styles = Path(__file__).parents[1] / "benchmarks/styles"
    lines = (
        line
        for name in names
        for line in (styles / f"{name}.jsonl").read_text("utf-8").splitlines()
    )
    texts = (json.loads(line)["text"] for line in lines)
    markup = ("</", "\\", "_x0", "\r")
    return [text for text in texts if "\n" in text and not any(sign in text for sign in markup)]


def wrapped(text, width):
    """English at spaces and hyphens, and Chinese at any character, which is twice as wide."""
    lines = []
    for line in text.split("\n"):
        if len(text.encode()) > 1.5 * len(text):
            lines += [line[at : at + width // 2] for at in range(0, len(line), width // 2)]
        else:
            lines += textwrap.wrap(line, width, expand_tabs=False, replace_whitespace=False) or [""]
    return "\n".join(lines)


def as_rtf(text, as_bytes=False):
    def escaped(character):
        if character.isascii():
            special = {"\n": "\\par\n", "\t": r"\tab ", "\\": r"\\", "{": r"\{", "}": r"\}"}
            return special.get(character, character)
        if as_bytes and (encoded := character.encode("gbk", "ignore")):
            return "".join(rf"\'{byte:02x}" for byte in encoded)
        return "".join(
            rf"\u{unit}?" for unit in memoryview(character.encode("utf-16-le")).cast("h")
        )

    return RTF_HEADER + "".join(map(escaped, text)) + "\\par\n}"


def as_html(text, line="<div><span style='font-size:10pt'>{}</span></div>\n"):
    lines = (html.escape(one).replace("  ", "&nbsp; ") or "&nbsp;" for one in text.split("\n"))
    head = "<head><title>Stroke clinic</title><style>p {margin: 0}</style></head>"
    return f"<!DOCTYPE html>\n<html>{head}<body>\n{''.join(map(line.format, lines))}</body></html>"


FORMATS = {
    "rtf": as_rtf,
    "rtf in bytes": lambda text: as_rtf(text, as_bytes=True),
    "html": as_html,
    "html paragraphs": lambda text: as_html(text, "<p>{}</p>"),
    "html breaks": lambda text: as_html(text, "{}<br>\n"),
    "escaped html": lambda text: html.escape(as_html(text, "{}<br>")),
    "json": lambda text: json.dumps(text)[1:-1],
    "hl7": lambda text: text.replace("\n", "\\.br\\"),
    "excel": lambda text: text.replace("\n", "_x000D_\n"),
    "windows": lambda text: text.replace("\n", "\r\n"),
}
