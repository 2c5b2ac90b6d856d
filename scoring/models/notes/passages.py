"""A note's reasons: the passages whose mentions weighed most."""

import numpy as np
import polars as pl

from scoring.models.notes.tokens import Tokens
from scoring.models.scores import pack_reasons

MAX_PASSAGES = 3
# In log odds. A passage that adds less is no reason.
MIN_CONTRIBUTION = 1.0
_TOKENS_AROUND = 25
_NAMES = {
    "cvd": "cardiovascular disease",
    "family_history_cvd": "family history of cardiovascular disease",
    "ckd": "chronic kidney disease",
}


def explain(
    tokens: Tokens, factors: pl.DataFrame, slope: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `reasons` of each `note`, and the passages behind them.

    `factors` has the `odds` that the detector gives each mention, and each note's blank. A
    passage's contribution is what it would add to a note that had no other mention.
    """
    odds, blank = pl.col("odds"), pl.col("first").is_null()
    passages = (
        factors.with_columns(unaided=pl.when(blank).then(odds).forward_fill())
        .filter(~blank)
        .with_columns(
            contribution=slope * (odds.sum().over("sentence") / pl.col("unaided")).log1p()
        )
        .filter(pl.col("contribution") >= MIN_CONTRIBUTION)
        .sort("note", -pl.col("contribution").round(3), "sentence", -odds.log().round(3), "first")
        .unique("sentence", keep="first", maintain_order=True)
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("note"))
        .filter(pl.col("rank") <= MAX_PASSAGES)
    )
    first, last = tokens.around(passages, _TOKENS_AROUND)
    passages = passages.with_columns(
        pl.col("contribution").round(3),
        start_offset=tokens.start[first],
        end_offset=tokens.end[last],
        text=tokens.quote(first, last),
    )
    # In the lexicon's words, not the note's: analysts read these.
    name = pl.col("factor").replace(_NAMES).str.replace_all("_", " ")
    said = pl.format("Note: {} ({}, {}, {})", name, "kind", "assertion", "subject")
    reasons = passages.select("note", "value", "contribution", input="factor", words=said)
    silent = pl.DataFrame({"note": np.arange(len(tokens.texts))}).join(reasons, "note", "anti")
    nothing = silent.with_columns(
        input=pl.lit("cvd"),
        words=pl.lit("No passage of the note points to cardiovascular disease"),
        contribution=0.0,
    )
    return pack_reasons(pl.concat([reasons, nothing], how="diagonal"), "note"), passages
