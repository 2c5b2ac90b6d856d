"""How far extracted mentions agree with those that a reviewer corrected."""

import polars as pl

from scoring.contract.evidence import Row
from scoring.models.notes.corrections import spans_in
from scoring.models.notes.extraction import Extractor

SPAN = ["note", "start_offset", "end_offset", "factor"]
SAID = [*SPAN, "assertion", "subject"]


def span_f1(found: pl.DataFrame, truth: pl.DataFrame, keys: list[str]) -> float:
    right = found.select(keys).join(truth.select(keys), keys, "semi").height
    return 2 * right / max(found.height + truth.height, 1)


def agreement(extractor: Extractor, corrected: pl.DataFrame) -> dict[str, Row]:
    truth, texts = spans_in(corrected), corrected["text"]
    return {
        method: {
            "span F1": span_f1(found, truth, SPAN),
            "with assertion and subject": span_f1(found, truth, SAID),
        }
        for method, found in (
            ("BiLSTM-CRF", extractor(texts).mentions),
            ("rules alone", extractor.rules(texts)),
        )
    }
