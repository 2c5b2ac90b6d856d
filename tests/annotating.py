"""Corrected notes, written with their mentions inline."""

import re

import polars as pl

from scoring.contract.vocabulary.factors import Span
from scoring.models.notes.corrections.annotations import Corrections

_MARK = re.compile(r"\[(.*?)\|(\w+)(.*?)\]")


def corrections(rules, *marked_notes):
    """Such as "No [sugars|diabetes assertion=absent] today."."""
    notes = pl.DataFrame(map(_text_and_spans, marked_notes), ["text", "spans"], orient="row")
    return Corrections(notes, rules.terms)


def _text_and_spans(text):
    spans = []
    while mark := _MARK.search(text):
        words, factor, attributes = mark.groups()
        start = mark.start()
        given = dict(pair.split("=") for pair in attributes.split())
        spans.append(
            Span(start_offset=start, end_offset=start + len(words), factor=factor, **given)
        )
        text = text[:start] + words + text[mark.end() :]
    return text, f"[{','.join(span.model_dump_json() for span in spans)}]"
