"""Which of the reviewers' phrases to teach, and which of the lexicon's terms each behaves like.

A phrase is tried as each term of its factor, wherever it occurs in the corrected notes. It keeps
the term that agrees best with the reviewers. So "a dram" comes to count as drinking, whose amount
decides, and "smokefree" as a denial. A phrase that reviewers mostly left unmarked is not taught.
Its plural and its likely misspellings are taught with it.
"""

from itertools import chain, islice

import numpy as np
import polars as pl

from scoring.models.notes.corrections.annotations import Corrections
from scoring.models.notes.corrections.phrases import (
    TaughtPhrase,
    occurrences,
    unopposed,
    word_hashes,
)
from scoring.models.notes.corrections.variants import variants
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
    """There must be a corrected note."""
    found = rules.terms(corrections.tokens)
    marked = _marked_phrases(corrections, rules, found)
    trials = _with_terms(marked, rules.terms)
    best = (
        trials.with_columns(credit=_credits(trials, corrections, rules, found))
        .sort(-pl.col("credit"), "attempt", maintain_order=True)
        .unique("words", keep="first", maintain_order=True)
        .filter(pl.col("credit") > 0)
    )
    # A variant is taught unless the corrected notes speak against it.
    others = _variants_of(best, rules.terms).join(marked, "words", "anti", maintain_order="left")
    others = others.filter(_credits(others, corrections, rules, found) >= 0)
    taught = pl.concat(part["words", "entry"] for part in (best, others))
    return [TaughtPhrase(**row) for row in taught.to_dicts()]


def _marked_phrases(corrections: Corrections, rules: Rules, found: FoundTerms) -> pl.DataFrame:
    """The `forms` and `words` of the spans that the lexicon lacks, with their commonest meaning."""
    tokens = corrections.tokens
    lacking = corrections.lacking(found.matches.filter(misspelt=False))
    lacking = lacking.filter(pl.col("last") - pl.col("first") < MAX_TOKENS)
    is_reading = pl.col("kind") == "reading"
    names = _names_of_readings(lacking.filter(is_reading), tokens, rules, found)
    spans = pl.concat([lacking.filter(~is_reading), names])
    forms = tokens.forms()
    phrases = [forms[first : last + 1].to_list() for first, last in spans["first", "last"].rows()]
    return (
        spans.with_columns(_spelled(phrases))
        .group_by("words", *_MEANING, maintain_order=True)
        .agg(pl.first("forms"), pl.len())
        .sort("len", descending=True, maintain_order=True)
        .unique("words", keep="first", maintain_order=True)
    )


def _variants_of(taught: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """With its own phrase's `entry`. A word of the lexicon's is no slip, whatever it is near."""
    pairs = [
        (variant, entry)
        for forms, entry in taught["forms", "entry"].rows()
        for variant in variants(forms)
        if len(variant) > 1 or variant[0] not in terms.dictionary.ids
    ]
    entries = pl.Series([entry for _, entry in pairs], dtype=pl.Int64)
    spelled = _spelled([variant for variant, _ in pairs]).with_columns(entry=entries, attempt=0)
    return spelled.unique("words", keep="first", maintain_order=True)


def _spelled(phrases: list[list[str]]) -> pl.DataFrame:
    """Their `forms`, and the hashes of those as `words`."""
    forms = pl.Series("forms", phrases, pl.List(pl.String))
    hashes = iter(word_hashes(pl.Series(list(chain(*phrases)), dtype=pl.String)).tolist())
    words = [list(islice(hashes, len(phrase))) for phrase in phrases]
    return pl.DataFrame([forms, pl.Series("words", words, pl.List(pl.Int64))])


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
    return phrases.join(choices, _MEANING, nulls_equal=True, maintain_order="left")


def _credits(
    trials: pl.DataFrame, corrections: Corrections, rules: Rules, found: FoundTerms
) -> pl.Series:
    """For each trial: the mentions that it would get right, less those that it would invent."""
    credits = np.zeros(trials.height)
    if trials.is_empty():
        return pl.Series(credits)
    tokens = corrections.tokens
    phrases = trials.select(pl.col("words").unique(maintain_order=True)).with_row_index("phrase")
    places = unopposed(occurrences(tokens, phrases["words"].to_list()), found, tokens, rules.terms)
    places = places.join(phrases, "phrase").join(trials.with_row_index("trial"), "words")
    given = corrections.spans.unique(["first", "label"], keep="first", maintain_order=True)
    agreeing = pl.sum_horizontal(pl.col(name) == pl.col(f"{name}_given") for name in _ATTRIBUTES)
    is_marked = pl.col("assertion_given").is_not_null()
    credit = pl.when(is_marked).then(1 + _CREDIT_PER_ATTRIBUTE * agreeing).otherwise(-1)
    for attempt in places.sort("first").partition_by("attempt"):
        stated = rules.describe(tokens, found, attempt).drop_nulls("assertion")
        judged = stated.join(given, ["first", "label"], "left", suffix="_given")
        judged = judged.select("first", credit=credit).join(attempt, "first")
        np.add.at(credits, judged["trial"].to_numpy(), judged["credit"].to_numpy())
    return pl.Series(credits.round(3))
