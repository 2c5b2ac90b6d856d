"""Phrases that reviewers have marked, which are then found as the lexicon's own are.

A version holds no word of any note, so a phrase is stored as the hashes of its words.
"""

from dataclasses import replace
from zlib import crc32

import numpy as np
import polars as pl
from pydantic import BaseModel

from scoring.evaluation.logistic import Array
from scoring.models.notes.rules.matching import without_overlaps
from scoring.models.notes.rules.terms import FoundTerms, Terms
from scoring.models.notes.text.spans import in_spans, overlaps
from scoring.models.notes.text.tokens import FORM, Tokens

# Capitals count in a word this short: "PAD" is not "pad".
_ABBREVIATION = r"^[A-Z]{1,3}$"
# An odd number, by which a phrase's hashes are folded into one.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class TaughtPhrase(BaseModel, frozen=True):
    words: list[int]
    # The term that it behaves like.
    entry: int


def word_hashes(forms: pl.Series) -> Array:
    word = pl.when(FORM.str.contains(_ABBREVIATION)).then(FORM).otherwise(FORM.str.to_lowercase())
    in_utf8 = forms.to_frame("form").select(word.cast(pl.Binary)).to_series()
    return np.fromiter(map(crc32, in_utf8), np.int64)


def occurrences(tokens: Tokens, phrases: list[list[int]]) -> pl.DataFrame:
    """The position of the `phrase`, and the `first` and `last` token, wherever one occurs."""
    words = word_hashes(tokens.vocabulary)[tokens.form]
    lengths = np.array([len(phrase) for phrase in phrases])
    longest = lengths.max()
    padded = np.array([phrase + [0] * (longest - len(phrase)) for phrase in phrases])
    numbers = np.arange(len(phrases))
    known = pl.DataFrame({"phrase": numbers, "key": _keys(padded)[numbers, lengths - 1]})

    first = np.flatnonzero(np.isin(words, padded[:, 0]))[:, None]
    last = first + np.arange(longest)
    in_sentence = last < tokens.sentence.searchsorted(tokens.sentence[first], "right")
    stretches = {
        "key": _keys(words.take(last, mode="clip"))[in_sentence],
        "first": np.broadcast_to(first, last.shape)[in_sentence],
        "last": last[in_sentence],
    }
    return pl.DataFrame(stretches).join(known, "key").drop("key").sort("first", "last", "phrase")


def _keys(words: Array) -> Array:
    """[row, place]: one number for the row's words up to that place."""
    powers = _MULTIPLIER ** np.arange(words.shape[1], dtype=np.uint64)
    return np.asarray((words.astype(np.uint64) * powers).cumsum(1))


def with_taught(
    found: FoundTerms, tokens: Tokens, terms: Terms, phrases: list[TaughtPhrase]
) -> FoundTerms:
    """The lexicon's matches, and those of the taught phrases."""
    if not phrases:
        return found
    places = unopposed(occurrences(tokens, [one.words for one in phrases]), found, tokens, terms)
    entry = np.array([phrase.entry for phrase in phrases])[places["phrase"].to_numpy()]
    taught = places.with_columns(entry=entry, label=terms.table["label"][entry], misspelt=False)
    in_taught = in_spans(taught, len(tokens))
    kept = found.matches.filter(~overlaps(found.matches, in_taught))
    matches = pl.concat([kept, taught.drop("phrase")], how="diagonal_relaxed").sort("first")
    return replace(found, matches=matches, in_term=found.in_term | in_taught)


def unopposed(
    places: pl.DataFrame, found: FoundTerms, tokens: Tokens, terms: Terms
) -> pl.DataFrame:
    """The occurrences that no earlier or longer phrase takes, taught or the lexicon's.

    So to teach "pressure" is not to find it in the look-alike "intracranial pressure".
    """
    nearby = tokens.in_sentences(places["first"].to_numpy())
    rivals = terms.matcher(tokens, found.words, nearby).select("first", "last", phrase=-1)
    both = pl.concat([places, rivals], how="diagonal_relaxed")
    winners = without_overlaps(*(both[name].to_numpy() for name in ("phrase", "first", "last")))
    return winners.rename({"entry": "phrase"}).filter(pl.col("phrase") >= 0)
