"""Which of the reviewers' phrases to teach, and which of the lexicon's terms each behaves like.

A phrase is tried as each term of its factor, wherever it occurs in the corrected notes. It keeps
the term that agrees best with the reviewers. So "a dram" comes to count as drinking, whose amount
decides, and "smokefree" as a denial. A phrase that reviewers mostly left unmarked is not taught.
"""

import polars as pl

from scoring.models.notes.corrections.annotations import Corrections
from scoring.models.notes.corrections.phrases import (
    TaughtPhrase,
    occurrences,
    unopposed,
    word_hashes,
)
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.rules.terms import FoundTerms, Terms
from scoring.models.notes.text.tokens import Tokens

# A longer span is a passage, which will not occur again.
MAX_TOKENS = 12
_MEANING = ["label", "sex", "measure"]
_ATTRIBUTES = ["assertion", "subject", "time_attribute"]
# Reviewers who differ from the rules on an attribute still agree that the mention is there.
_CREDIT_PER_ATTRIBUTE = 0.2


def learn_phrases(corrections: Corrections, rules: Rules) -> list[TaughtPhrase]:
    if corrections.notes.is_empty():
        return []
    tokens = corrections.tokens
    found = rules.terms(tokens)
    phrases = _candidates(corrections, rules, found)
    if phrases.is_empty():
        return []
    places = unopposed(occurrences(tokens, phrases["words"].to_list()), found, tokens, rules.terms)
    trials = places.join(_with_terms(phrases, rules.terms), "phrase")
    judged = [_credit(trial, corrections, rules, found) for trial in trials.partition_by("attempt")]
    if not judged:
        return []
    best = (
        pl.concat(judged)
        .sort("phrase", -pl.col("credit"), "attempt")
        .unique("phrase", keep="first", maintain_order=True)
        .filter(pl.col("credit") > 0)
        .join(phrases, "phrase", maintain_order="left")
    )
    return [TaughtPhrase(**row) for row in best["words", "entry"].to_dicts()]


def _candidates(corrections: Corrections, rules: Rules, found: FoundTerms) -> pl.DataFrame:
    """The `words` of the spans that the lexicon lacks, each with its commonest meaning."""
    tokens = corrections.tokens
    lacking = corrections.lacking(found.matches).filter(
        pl.col("last") - pl.col("first") < MAX_TOKENS
    )
    is_reading = pl.col("kind") == "reading"
    names = _names_of_readings(lacking.filter(is_reading), tokens, rules, found)
    spans = pl.concat([lacking.filter(~is_reading), names])
    hashes = word_hashes(tokens)
    words = [hashes[first : last + 1].tolist() for first, last in spans["first", "last"].rows()]
    return (
        spans.with_columns(words=pl.Series(words, dtype=pl.List(pl.Int64)))
        .group_by("words", *_MEANING, maintain_order=True)
        .len()
        .sort("len", descending=True, maintain_order=True)
        .unique("words", keep="first", maintain_order=True)
        .with_columns(phrase=pl.int_range(pl.len()))
    )


def _names_of_readings(
    readings: pl.DataFrame, tokens: Tokens, rules: Rules, found: FoundTerms
) -> pl.DataFrame:
    """Each cut to its name: the fewest tokens after which the rules can read a value."""
    entries = rules.terms.table.group_by("label", "measure").agg(pl.col("entry").min())
    waiting = readings.join(entries, ["label", "measure"], maintain_order="left")
    names = [waiting.clear()]
    for length in range(MAX_TOKENS):
        waiting = waiting.filter(pl.col("first") + length <= pl.col("last"))
        if waiting.is_empty():
            break
        cut = waiting.with_columns(last=pl.col("first") + length)
        read = rules.describe(tokens, found, cut).drop_nulls("value")
        names.append(cut.join(read, "first", "semi"))
        waiting = waiting.join(read, "first", "anti", maintain_order="left")
    return pl.concat(names).drop("entry").sort("first")


def _with_terms(phrases: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Each phrase with each `entry` to try, numbered by `attempt`. The plainest comes first."""
    value = pl.col("value")
    is_sex = pl.col("factor") == "sex"
    # No span tells a kind of disease, so a term that names one would be a guess.
    tried = terms.table.filter(is_sex | value.is_null() | pl.col("only_relative"))
    tried = tried.filter(~is_sex | value.is_not_null())
    tried = tried.filter((pl.col("kind") != "reading") | pl.col("measure").is_not_null())
    plainest_first = tried.sort(pl.col("entry") < terms.first_generic, "entry")
    distinct = plainest_first.unique(pl.exclude("entry"), keep="first", maintain_order=True)
    choices = distinct.select("entry", "label", "measure", sex=pl.when(is_sex).then(value))
    choices = choices.with_columns(attempt=pl.int_range(pl.len()).over(_MEANING))
    return phrases.join(choices, _MEANING, nulls_equal=True).select("phrase", "entry", "attempt")


def _credit(
    trial: pl.DataFrame, corrections: Corrections, rules: Rules, found: FoundTerms
) -> pl.DataFrame:
    """For each phrase: the mentions that it would get right, less those that it would invent."""
    trial = trial.sort("first")
    described = rules.describe(corrections.tokens, found, trial).drop_nulls("assertion")
    given = corrections.spans.unique(["first", "label"], keep="first", maintain_order=True)
    paired = described.join(given, ["first", "label"], "left", suffix="_given")
    agreeing = pl.sum_horizontal(pl.col(name) == pl.col(f"{name}_given") for name in _ATTRIBUTES)
    is_marked = pl.col("assertion_given").is_not_null()
    credit = pl.when(is_marked).then(1 + _CREDIT_PER_ATTRIBUTE * agreeing).otherwise(-1)
    return (
        paired.select("first", credit=credit)
        .join(trial, "first")
        .group_by("phrase", "entry", "attempt")
        .agg(pl.col("credit").sum().round(3))
    )
