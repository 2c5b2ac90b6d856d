"""The words that are set as headings: those that the lexicon knows, and any others."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.rules import patterns
from scoring.models.notes.rules.matching import Dictionary, Matcher
from scoring.models.notes.text.arrays import after, latest
from scoring.models.notes.text.patterns import LOWER_CASE_WORD
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import FORM, Tokens

# The entry of a heading that the lexicon does not know.
UNKNOWN_ENTRY = -1
_MAX_HEADING_TOKENS = 6
_MAX_TOKENS_AFTER_POINTER = 3
# A shorter word in capitals is more likely an abbreviation.
_MIN_CAPITAL_HEADING_LETTERS = 5


@dataclass(frozen=True)
class _Lines:
    """How each token is set on its line."""

    starts_line: Array
    ends_line: Array
    # The position of its line's first token.
    line_start: Array
    before_colon: Array
    letters: Array
    capitals: Array

    @classmethod
    def of(cls, tokens: Tokens) -> Self:
        starts_line = tokens.breaks > 0
        return cls(
            starts_line=starts_line,
            ends_line=~after(~starts_line),
            line_start=latest(starts_line),
            before_colon=after(tokens.where(FORM.is_in(patterns.HEADING_ENDS))),
            letters=tokens.where(FORM.str.contains(patterns.LETTERS)),
            capitals=tokens.where(FORM.str.contains(patterns.CAPITALS)),
        )


class Headings:
    def __init__(self, dictionary: Dictionary) -> None:
        sections = dictionary.lexicon.sections
        self.matcher = Matcher(dictionary, [section.phrases for section in sections])
        self.goes_on = np.array([section.goes_on for section in sections])

    def find(self, tokens: Tokens, words: Array, no_heading: Array) -> pl.DataFrame:
        """The `entry`, `first` and `last` of every heading, in order.

        `no_heading` marks the tokens that can be no unknown heading.
        """
        lines = _Lines.of(tokens)
        phrases = self._up_to_colons(tokens, lines, self.matcher(tokens, words))
        attached = _goes_on_from_a_name(tokens, lines, phrases, no_heading)
        known = phrases.filter(_set_as_heading(tokens, lines, phrases) & ~attached)
        ends = np.flatnonzero(_ends_any_heading(tokens, lines) & ~no_heading)
        # "None of the following conditions:" leads on, and starts nothing new.
        pointer = tokens.where(FORM.str.to_lowercase().is_in(patterns.POINTERS))
        own_words = (ends[:, None] - np.arange(_MAX_TOKENS_AFTER_POINTER + 1)).clip(0)
        same_sentence = tokens.sentence[own_words] == tokens.sentence[ends, None]
        unfinished = tokens.where(FORM.str.to_lowercase().is_in(patterns.UNFINISHED))[ends]
        ends = ends[~(pointer[own_words] & same_sentence).any(1) & ~unfinished]
        others = pl.DataFrame({"entry": UNKNOWN_ENTRY, "first": ends, "last": ends})
        unknown = others.cast(pl.Int64).join(known, on="last", how="anti")
        return pl.concat([known, unknown]).sort("last")

    def _up_to_colons(self, tokens: Tokens, lines: _Lines, phrases: pl.DataFrame) -> pl.DataFrame:
        """A phrase that `goes_on` takes in the words up to a near colon, unless another does."""
        first, last = edges(phrases)
        label_ends = np.append(np.flatnonzero(lines.before_colon), len(tokens) - 1)
        end = label_ends[label_ends.searchsorted(last)]
        extends = (
            self.goes_on[phrases["entry"].to_numpy()]
            & lines.before_colon[end]
            & (end - last <= _MAX_HEADING_TOKENS)
            & (end < np.append(first[1:], len(tokens)))
            & (tokens.sentence[end] == tokens.sentence[last])
            & (first - tokens.sentence.searchsorted(tokens.sentence[first]) < _MAX_HEADING_TOKENS)
        )
        return phrases.with_columns(last=np.where(extends, end, last))


def _goes_on_from_a_name(
    tokens: Tokens, lines: _Lines, phrases: pl.DataFrame, in_name: Array
) -> Array:
    """In "糖尿病家族史：", the words for a family history are the end of a longer label."""
    first, _ = edges(phrases)
    touches = tokens.plain_start[first] == tokens.plain_end[first - 1]
    return np.asarray(touches & in_name[first - 1] & ~lines.starts_line[first])


def _set_as_heading(tokens: Tokens, lines: _Lines, phrases: pl.DataFrame) -> Array:
    """Which of the lexicon's section names are headings here, and not words in a sentence."""
    first, last = edges(phrases)
    # The "IV" of "IV. Family history" is no word.
    is_numeral = tokens.where(FORM.str.contains(patterns.LETTERED_ITEM)) & lines.starts_line
    is_numeral &= after(tokens.where(FORM.is_in([".", ")", "、"])))
    previous_word = latest(lines.letters)[(first - 1).clip(0)]
    leads_line = lines.starts_line[first] | (previous_word < lines.line_start[first])
    leads_line |= is_numeral[previous_word]
    # A dash is no token, so it shows as a gap wider than one space.
    before_dash = tokens.plain_start.take(last + 1, mode="clip") - tokens.plain_end[last] > 1
    # "FAMILY HISTORY/SOCIAL HISTORY"
    before_slash = after(tokens.where(FORM == "/"))[last] & lines.capitals[last]
    # "Family History (reviewed today)" and "== Plan =="
    before_ornament = after(tokens.where(FORM.is_in(patterns.AFTER_HEADING)))[last]
    stands_alone = leads_line & (lines.ends_line[last] | before_dash | before_ornament)
    return np.asarray(lines.before_colon[last] | before_slash | stands_alone)


def _ends_any_heading(tokens: Tokens, lines: _Lines) -> Array:
    """Which tokens end something that is set like a heading, whatever its words."""
    numbered_line = tokens.where(FORM.is_in(patterns.ITEM_NUMBERS))[lines.line_start]
    into_line = np.arange(len(tokens)) - lines.line_start
    early_in_line = (into_line < _MAX_HEADING_TOKENS) & ~numbered_line
    with_colon = lines.before_colon & (lines.capitals | early_in_line)

    # A line of capitals is a heading too, unless the whole note is in capitals or ends there.
    lower_case_words = np.bincount(tokens.note, tokens.where(FORM.str.contains(LOWER_CASE_WORD)))
    line_of_capitals = (
        lines.ends_line
        & early_in_line
        & lines.capitals
        & lines.capitals[lines.line_start]
        & tokens.where(FORM.str.len_chars() >= _MIN_CAPITAL_HEADING_LETTERS)
        & (lower_case_words > 0)[tokens.note]
        & (after(tokens.note) == tokens.note)
    )
    return np.asarray(lines.letters & (with_colon | line_of_capitals))
