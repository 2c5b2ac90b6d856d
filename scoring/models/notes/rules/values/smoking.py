"""Smoking status, which takes all that a note says about one person."""

import polars as pl

from scoring.models.notes.rules.columns import with_columns_at
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import Tokens

_ZERO = r"(?:^|[^\d.])0(?:\.0+)?(?:[^\d.]|$)"


def with_none_smoked(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """An amount of nothing, as in "0 pack-years", is a denial."""
    rows = (spans["factor"] == "smoking").arg_true()
    zero = tokens.read(*edges(spans[rows])).str.contains(_ZERO).alias("zero")
    spans = with_columns_at(spans, rows, zero.to_frame())
    denied = pl.when("zero").then(pl.lit("absent")).otherwise("own_assertion")
    return spans.with_columns(own_assertion=denied)


def with_smoking_status(mentions: pl.DataFrame) -> pl.DataFrame:
    """Give statements about smoking the `value` current, former or never."""
    value = pl.col("value")
    assertion = pl.col("assertion")
    smoking = (pl.col("factor") == "smoking") & (pl.col("kind") == "statement")
    smoked = smoking & (assertion == "present")
    denied = smoking & (assertion == "absent")
    given_up = smoked & (pl.col("time_attribute") == "before")
    still_smokes = smoked & (value == "current") & ~given_up
    # "Smoked for twenty years" and "denies tobacco" together make a former smoker.
    former = _anywhere_in_note(given_up | denied) & ~_anywhere_in_note(still_smokes)
    return mentions.with_columns(
        value=pl.when(~smoking)
        .then(value)
        .when(assertion == "possible")
        .then(None)
        .when(~_anywhere_in_note(smoked))
        .then(pl.lit("never"))
        .when(former)
        .then(pl.lit("former"))
        .when(smoked)
        .then(pl.lit("current")),
        time_attribute=pl.when(smoked & former).then(pl.lit("before")).otherwise("time_attribute"),
    )


def _anywhere_in_note(condition: pl.Expr) -> pl.Expr:
    return condition.fill_null(False).any().over("note", "subject")
