"""What a span states, once its term, its context and its value are weighed together."""

import polars as pl

from scoring.contract.vocabulary.factors import AGE_AND_SEX
from scoring.models.notes.rules import patterns
from scoring.models.notes.rules.values.drinking import HEAVY_PER_DAY
from scoring.models.notes.rules.values.smoking import with_smoking_status

_FACTOR = pl.col("factor")
_KIND = pl.col("kind")
_ASSERTION = pl.col("assertion")
_SUBJECT = pl.col("subject")

_IS_HABIT = _FACTOR.is_in(["smoking", "alcohol_abuse"])
_IS_AGE_OR_SEX = _FACTOR.is_in(AGE_AND_SEX)
_IS_READING = _KIND == "reading"
# "血糖升高" is a reading with no number, which a cue can deny.
_IS_MEASURED = _IS_READING & pl.col("number").is_not_null() & (_FACTOR != "cvd")
_LACKS_VALUE = (_IS_READING | _IS_AGE_OR_SEX) & pl.col("value").is_null()


def interpret(spans: pl.DataFrame) -> pl.DataFrame:
    """Give each span its final `subject`, `assertion`, `time_attribute` and `cue`."""
    return (
        spans.with_columns(_SUBJECT.fill_null("patient"))
        .with_columns(assertion=_assertion())
        .with_columns(time_attribute=_time_attribute(), cue=_cue())
    )


def stated_mentions(spans: pl.DataFrame) -> pl.DataFrame:
    """Keep the spans that state something. A relative's CVD becomes a family history."""
    family = (_FACTOR == "cvd") & (_SUBJECT == "relative") & (_KIND != "drug")
    stated = spans.filter(_ASSERTION.is_not_null(), ~_LACKS_VALUE).with_columns(
        factor=pl.when(family).then(pl.lit("family_history_cvd")).otherwise(_FACTOR),
        kind=pl.when(family).then(pl.lit("statement")).otherwise(_KIND),
        subject=pl.when(factor="family_history_cvd").then(pl.lit("relative")).otherwise(_SUBJECT),
        time_attribute=pl.when(family).then(pl.lit("continuing")).otherwise("time_attribute"),
    )
    return with_smoking_status(stated)


def _assertion() -> pl.Expr:
    drinking = pl.col("drinking")
    return (
        pl.when(_states_nothing())
        .then(None)
        .when(drinking & (pl.col("amount") == "light"))
        .then(pl.lit("absent"))
        .when(drinking & (pl.col("drinks") >= HEAVY_PER_DAY))
        .then(pl.lit("present"))
        .when(_IS_MEASURED)
        .then(pl.lit("present"))
        .otherwise(pl.coalesce("own_assertion", _ASSERTION, pl.lit("present")))
    )


def _states_nothing() -> pl.Expr:
    denied = _ASSERTION.eq_missing("absent")
    drinking = pl.col("drinking")
    # An age or a sex holds in any context, unless a form leaves it unticked.
    holds_anyway = _IS_AGE_OR_SEX & pl.col("own_assertion").is_not_null()
    return (
        pl.col("blank")
        | (_ASSERTION.eq_missing("hypothetical") & ~holds_anyway)
        | (pl.col("only_denied") & ~denied)
        | (pl.col("only_relative") & (_SUBJECT != "relative"))
        | (drinking & pl.col("amount").is_null() & ~denied)
        | (_IS_READING & ~_IS_MEASURED & denied)
        | (_is_answered_prompt() & ~drinking)
        | _LACKS_VALUE
    )


def _is_answered_prompt() -> pl.Expr:
    """In "Smoking: he does not smoke", the second mention answers the first."""
    same_as_next = [
        pl.col(name) == pl.col(name).shift(-1) for name in ("factor", "kind", "sentence")
    ]
    unsettled = pl.col("answer").ne_missing("yes")
    return pl.all_horizontal("is_prompt", unsettled, _IS_HABIT, *same_as_next).fill_null(False)


def _time_attribute() -> pl.Expr:
    """A disease goes on. A reading, a drug, a treatment or a habit belongs to a time."""
    given_up = _IS_HABIT & (pl.col("time") == "before") & (_ASSERTION == "present")
    return pl.coalesce(
        "own_time",
        pl.when(_KIND != "statement")
        .then(pl.col("time").fill_null("during"))
        .when(given_up)
        .then("time")
        .otherwise(pl.lit("continuing")),
    )


def _cue() -> pl.Expr:
    """What made the mention other than a plain statement about the patient."""
    asserted_by_context = pl.col("own_assertion").is_null() & ~_IS_MEASURED
    cues = pl.concat_list(
        pl.when(asserted_by_context, _ASSERTION != "present").then("assertion_cue"),
        pl.when("drinking").then("amount_cue"),
        pl.when(_SUBJECT != "patient").then("subject_cue"),
    )
    trim = pl.element().str.strip_chars(patterns.CUE_PUNCTUATION)
    trimmed = cues.list.drop_nulls().list.eval(trim)
    return trimmed.list.unique(maintain_order=True).list.join("; ").replace("", None)
