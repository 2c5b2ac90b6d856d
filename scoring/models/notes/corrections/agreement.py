"""How far extracted mentions agree with those that a reviewer corrected."""

import polars as pl

from scoring.contract.evidence import Row
from scoring.models.notes.corrections.annotations import spans_in
from scoring.models.notes.extractor import Extractor
from scoring.models.notes.paper.extractor import PaperExtractor

SAME_SPAN = ["note", "start_offset", "end_offset", "factor"]
SAME_MEANING = [*SAME_SPAN, "assertion", "subject"]


def span_f1(found: pl.DataFrame, truth: pl.DataFrame, keys: list[str]) -> float:
    """A found span is right if a true one agrees with it in all of `keys`."""
    right = found.select(keys).join(truth.select(keys), keys, "semi").height
    return 2 * right / max(found.height + truth.height, 1)


def agreement(extractor: Extractor | PaperExtractor, corrected: pl.DataFrame) -> dict[str, Row]:
    truth = spans_in(corrected)
    found_by = {
        "BiLSTM-CRF": extractor(corrected["text"]).mentions,
        "rules alone": extractor.rules(corrected["text"]),
    }
    return {
        method: {
            "span F1": span_f1(found, truth, SAME_SPAN),
            "with assertion and subject": span_f1(found, truth, SAME_MEANING),
        }
        for method, found in found_by.items()
    }
