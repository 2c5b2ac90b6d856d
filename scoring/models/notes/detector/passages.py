"""A note's reasons: the passages whose mentions weighed most.

A passage's contribution is what it would add to the log odds of a note that had no other mention.
If the note's blank has odds of 0.02, and a sentence's mentions have 4 together, that is
log(1 + 4 / 0.02) = 5.3, times the slope of the calibration.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.common.scores import pack_reasons
from scoring.models.notes.text.tokens import Tokens

MAX_PASSAGES = 3
# In log odds. A passage that adds less is no reason.
MIN_CONTRIBUTION = 1.0
_TOKENS_AROUND = 25
# Ranking by rounded values keeps the order the same, whatever else is in the batch.
_DECIMALS = 3
_NAMES = {
    "cvd": "cardiovascular disease",
    "family_history_cvd": "family history of cardiovascular disease",
    "ckd": "chronic kidney disease",
}


class Detection(NamedTuple):
    # One for each note.
    logits: Array
    # Each note's blank and its mentions, with the `odds` that the detector gives them.
    factors: pl.DataFrame


def top_passages(tokens: Tokens, factors: pl.DataFrame, slope: float) -> pl.DataFrame:
    """Each note's weightiest sentences, with the columns of the weightiest mention in each.

    A denial is never a reason. A network may score one highly, but for what stands around it.
    """
    odds = pl.col("odds")
    contribution = pl.col("contribution")
    is_blank = pl.col("first").is_null()
    odds_ratio = odds.sum().over("sentence") / pl.col("blank_odds")
    passages = (
        factors.with_columns(blank_odds=pl.when(is_blank).then(odds).forward_fill())
        .filter(~is_blank, pl.col("assertion") != "absent")
        .with_columns(contribution=slope * odds_ratio.log1p())
        .filter(contribution >= MIN_CONTRIBUTION)
        .with_columns(contribution.round(_DECIMALS))
        .sort("note", -contribution, "sentence", -odds.log().round(_DECIMALS), "first")
        .unique("sentence", keep="first", maintain_order=True)
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("note"))
        .filter(pl.col("rank") <= MAX_PASSAGES)
    )
    first, last = tokens.around(passages, _TOKENS_AROUND)
    return passages.with_columns(
        start_offset=tokens.start[first],
        end_offset=tokens.end[last],
        text=tokens.quote(first, last),
    )


def reasons_of(passages: pl.DataFrame, note_count: int) -> pl.Series:
    """Each note's reasons, in the lexicon's words and not the note's, since analysts read them."""
    name = pl.col("factor").replace(_NAMES).str.replace_all("_", " ")
    words = pl.format("Note: {} ({}, {}, {})", name, "kind", "assertion", "subject")
    reasons = passages.select("note", "value", "contribution", input="factor", words=words)
    without_passage = pl.DataFrame({"note": np.arange(note_count)}).join(reasons, "note", "anti")
    no_reasons = without_passage.with_columns(
        input=pl.lit("cvd"),
        words=pl.lit("No passage of the note points to cardiovascular disease"),
        contribution=0.0,
    )
    packed = pack_reasons(pl.concat([reasons, no_reasons], how="diagonal"), "note")
    return packed.sort("note")["reasons"]
