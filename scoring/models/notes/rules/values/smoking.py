"""Smoking status, which takes all that a note says about one person."""

import polars as pl

from scoring.models.notes.rules.columns import with_columns_at
from scoring.models.notes.text.patterns import one_of
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import Tokens

_ZERO = r"(?:^|[^\d.])0(?:\.0+)?(?:[^\d.]|$)"

_PAUSE = r"[\s,.;:(-]*"
_MEANS_NOT_NOW = one_of(
    "use|no|none|denies|current(?:ly)?|now|at present|presently|any ?more",
    "he|she|patient|pt|but|and|having|has|had",
)
_COUNT = r"(?:[1-9]|an?\b|one|two|three|four|five|six|seven|eight|nine|ten|twenty|many|several)"
_STRETCH = rf"{_COUNT}\S* ?(?:years?|yrs?|months?)\b"
_WHEN = one_of(r"(?:\d\d?/){0,2}(?:19|20)\d\d\b", r"age \d", _STRETCH)
_GAVE_UP = one_of(
    rf"(?:quit|stopped|gave up)(?: date)?:? +(?:(?:in|at|about|over|after|approx\w*|~) ?)?{_WHEN}",
    r"did (?:for|until|in the past)\b",
    r"used to[.,;]",
    r"since (?:19|20)\d\d",
    # With other words after it, this may be an order: "for two months after surgery".
    rf"(?:for|x) ?(?:the (?:past|last) |over |about )?{_STRETCH}(?: now| on | with |[.,;\n]|$)",
)
# Right after a denial, so that it can be nothing else that was given up.
_SINCE_GIVING_UP = rf"(?i)^{_PAUSE}(?:{_MEANS_NOT_NOW}\b{_PAUSE}){{0,6}}{_GAVE_UP}"
# In characters.
_REACH = 80


def with_zeros_denied(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """A count of nothing is a denial: "0 pack-years", or "DM 0" among the items of a score."""
    counts = pl.col("factor").is_in(["smoking", "diabetes"]) & (pl.col("kind") == "statement")
    rows = spans.select(counts).to_series().arg_true()
    zero = tokens.read(*edges(spans[rows])).str.contains(_ZERO).alias("zero")
    spans = with_columns_at(spans, rows, zero.to_frame())
    denied = pl.when("zero").then(pl.lit("absent")).otherwise("own_assertion")
    return spans.with_columns(own_assertion=denied)


def with_former_smokers(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """A denial with a date is a history of smoking: "Non-smoker. Quit in 2001"."""
    denied = pl.coalesce("own_assertion", "assertion") == "absent"
    rows = spans.select(denied & (pl.col("factor") == "smoking")).to_series().arg_true()
    _, last = edges(spans[rows])
    end = tokens.plain_end[last]
    after = tokens.plain_excerpts(tokens.note[last], end, end + _REACH)
    gave_up = after.str.contains(_SINCE_GIVING_UP).alias("gave_up")
    return with_columns_at(spans, rows, gave_up.to_frame()).with_columns(
        own_assertion=pl.when("gave_up").then(pl.lit("present")).otherwise("own_assertion"),
        own_time=pl.when("gave_up").then(pl.lit("before")).otherwise("own_time"),
    )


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
