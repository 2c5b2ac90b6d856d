"""The notes that get a reason in place of a score."""

import polars as pl

from scoring.contract.factors import MAX_CHARACTERS
from scoring.models.notes.text import patterns

_TOO_LONG = pl.col("text").str.len_chars() > MAX_CHARACTERS
_WITHOUT_MARKUP = pl.col("text").str.replace_all(patterns.ANY_MARKUP, "")

# Why a note is not read, or null.
UNREADABLE = (
    pl.when(_TOO_LONG)
    .then(pl.lit(f"note longer than {MAX_CHARACTERS:,} characters"))
    .when(~_WITHOUT_MARKUP.str.contains(patterns.LETTER_OR_DIGIT))
    .then(pl.lit("empty note"))
)
