r"""Headings, and the section of a note that each one governs.

A section runs to the next heading. One that changes the meaning of its mentions, as a family
history does, is ended sooner: by a blank line, or by prose.

>>> from scoring.models.notes.rules.lexicon import Lexicon
>>> from scoring.models.notes.rules.pipeline import Rules
>>> note = "FH: HTN\n\nDiabetes is stable.\nTeam: aware of CKD"
>>> Rules(Lexicon.shipped())(pl.Series([note]))["text", "section"].rows()
[('HTN', 'family_history'), ('Diabetes', None), ('CKD', 'other')]
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.rules import patterns
from scoring.models.notes.rules.matching import Dictionary, Matcher
from scoring.models.notes.text.arrays import after, before, latest, run_starts
from scoring.models.notes.text.patterns import LOWER_CASE_WORD
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import BLANK_LINE, FORM, Tokens

# A section that the lexicon does not know. Its own words could be anything, even a name.
UNKNOWN_SECTION = "other"
# As an index it is the last place, which the arrays of `Headings` keep for it.
_UNKNOWN_ENTRY = -1
_MAX_HEADING_TOKENS = 6
# A shorter word in capitals is more likely an abbreviation.
_MIN_CAPITAL_HEADING_LETTERS = 5
# More characters than this before a line's first token are an indent or a bullet.
_LINE_BREAK_CHARACTERS = 2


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
        self.names = pl.Series([section.name for section in sections])
        changes_meaning = [bool(section.assertion or section.subject) for section in sections]
        denies = [section.assertion == "absent" for section in sections]
        self.changes_meaning = np.array([*changes_meaning, False])
        self.denies = np.array([*denies, False])

    def above(self, tokens: Tokens, words: Array, no_heading: Array, places: Array) -> pl.DataFrame:
        """A row for each place. `no_heading` marks tokens that can be no unknown heading.

        `section` is the name of the section that holds the place, if any does. If the lexicon
        knows it, its heading has `entry`, `first` and `last`. `heading_above` and `heading_below`
        are the first tokens of the nearest headings, whether or not their sections hold it.
        """
        headings = self._find(tokens, words, no_heading)
        # A heading before the first token and one after the last save the special cases.
        first = np.concatenate([[-1], headings["first"], [len(tokens)]])
        last = np.concatenate([[-1], headings["last"], [len(tokens)]])
        entry = np.concatenate([[_UNKNOWN_ENTRY], headings["entry"], [_UNKNOWN_ENTRY]])

        row = np.searchsorted(last, places) - 1
        heading_end = last[row].clip(0)
        in_same_note = (row > 0) & (tokens.note[heading_end] == tokens.note[places])
        holds = pl.Series(in_same_note & ~self._ended(tokens, entry[row], heading_end, places))

        nearest = pl.DataFrame({"entry": entry[row], "first": first[row], "last": last[row]})
        known = nearest.select(pl.when(holds, pl.col("entry") != _UNKNOWN_ENTRY).then(pl.all()))
        name = self.names.gather(known["entry"]).fill_null(UNKNOWN_SECTION)
        return known.with_columns(
            section=pl.when(holds).then(name),
            heading_above=first[row],
            heading_below=first[row + 1],
        )

    def _ended(self, tokens: Tokens, entry: Array, heading_end: Array, places: Array) -> Array:
        """Whether each section has ended before its place, though no other heading came."""
        colon = np.minimum(heading_end + 1, places)
        body = np.minimum(heading_end + 2, places)
        starts_line = tokens.breaks > 0
        line = starts_line.cumsum()
        body_on_same_line = line[heading_end] == line[body]

        # A blank line ends it, once something stands in it.
        paragraph = (tokens.breaks >= BLANK_LINE).cumsum()
        by_blank_line = paragraph[body] != paragraph[places]

        # So does a line of prose, where the heading had its say on its own line.
        indented = tokens.start - before(tokens.end) > _LINE_BREAK_CHARACTERS
        list_item = indented | tokens.where(FORM.is_in(patterns.ITEM_NUMBERS))
        prose_lines = (starts_line & run_starts(tokens.sentence) & ~list_item).cumsum()
        by_prose = body_on_same_line & (prose_lines[body] != prose_lines[places])

        # "Denies:" heads a list below it. On one line it is a cue like any other.
        heads_list = tokens.where(FORM == ":")[colon] & ~body_on_same_line
        only_a_cue = self.denies[entry] & ~heads_list
        return np.asarray(self.changes_meaning[entry] & (by_blank_line | by_prose | only_a_cue))

    def _find(self, tokens: Tokens, words: Array, no_heading: Array) -> pl.DataFrame:
        """The `entry`, `first` and `last` of every heading, in order."""
        lines = _Lines.of(tokens)
        phrases = self.matcher(tokens, words)
        known = phrases.filter(_set_as_heading(tokens, lines, phrases))
        ends = np.flatnonzero(_ends_any_heading(tokens, lines) & ~no_heading)
        others = pl.DataFrame({"entry": _UNKNOWN_ENTRY, "first": ends, "last": ends})
        unknown = others.cast(pl.Int64).join(known, on="last", how="anti")
        return pl.concat([known, unknown]).sort("last")


def _set_as_heading(tokens: Tokens, lines: _Lines, phrases: pl.DataFrame) -> Array:
    """Which of the lexicon's section names are headings here, and not words in a sentence."""
    first, last = edges(phrases)
    previous_word = latest(lines.letters)[(first - 1).clip(0)]
    leads_line = lines.starts_line[first] | (previous_word < lines.line_start[first])
    # A dash is no token, so it shows as a gap wider than one space.
    before_dash = after(tokens.start)[last] - tokens.end[last] > 1
    # "FAMILY HISTORY/SOCIAL HISTORY"
    before_slash = after(tokens.where(FORM == "/"))[last] & lines.capitals[last]
    stands_alone = leads_line & (lines.ends_line[last] | before_dash)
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
