"""Abbreviations that a note itself defines as something else.

A long form is recognised as Schwartz and Hearst (2003) do: it stands beside the abbreviation, one
of them is in brackets, and its words hold the abbreviation's letters.

>>> from scoring.models.notes.rules.lexicon import Lexicon
>>> from scoring.models.notes.rules.pipeline import Rules
>>> notes = ["Dermatomyositis (DM). Her DM is better.", "Diabetes, on metformin (DM)."]
>>> Rules(Lexicon.shipped())(pl.Series(notes)).filter(text="DM")["note"].to_list()
[1]
"""

import re
from itertools import permutations

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.text.arrays import after, before
from scoring.models.notes.text.patterns import ANY_NUMBER
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import FORM, Tokens

_ABBREVIATION = r"^[A-Z]{2,5}$"
_WORDS = r"([A-Za-z][A-Za-z' \xad-]{5,80})"
_LONG_FORM_BEFORE = re.compile(rf"{_WORDS}(?: (?:type )?\d)? ?[(（]$")
_ENDS_BRACKET = re.compile(r"[- ]?\d?[)）,;]")
_LONG_FORM_AFTER = re.compile(rf"\d? ?(?:[(（]{_WORDS}[)）]|(?:=|stands for|means) ?{_WORDS})")
_POSTAL_CODE = re.compile(r"(?<=[, ]MI) +4[89]\d{3}\b")
_SMALL_WORDS = {"of", "the", "and", "type", "with", "in"}
# Any disease may be called by these.
_GENERAL = ("dz", "dis", "attack", "syndrome", "event", "ds")
# Words are the same if they start with so many of the same letters: "artery" and "arterial".
_STEM = 5
_MIN_LETTERS_OF_ONE_WORD = 10
_REACH = 90


class Abbreviations:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.stems: dict[int, set[str]] = {}

    def redefined(self, tokens: Tokens, matches: pl.DataFrame) -> Array:
        """Which matches of terms are abbreviations that mean something else in their note."""
        first, _ = edges(matches)
        short = tokens.where(FORM.str.contains(_ABBREVIATION))[first]
        opening = tokens.where(FORM.is_in(["(", "=", "stands", "means"]))
        by_bracket = (before(opening) | after(opening))[first]
        senses = set()
        for token in first[short & after(tokens.where(FORM == ANY_NUMBER))[first]]:
            # A state, before its postal code: "Detroit, MI 48201".
            if _POSTAL_CODE.match(tokens.plain[tokens.note[token]], tokens.plain_end[token]):
                senses.add((tokens.note[token], tokens.form[token]))
        for row in np.flatnonzero(short & by_bracket):
            token = first[row]
            text = tokens.plain[tokens.note[token]]
            long_form = _long_form(text, tokens.plain_start[token], tokens.plain_end[token])
            if long_form and self._is_another(long_form, matches["entry"][int(row)]):
                senses.add((tokens.note[token], tokens.form[token]))
        if not senses:
            return np.zeros(len(first), dtype=bool)
        return np.array(
            [pair in senses for pair in zip(tokens.note[first], tokens.form[first], strict=True)]
        )

    def _is_another(self, long_form: list[str], entry: int) -> bool:
        """Whether it has a word that no phrase of the same disease has."""
        if entry not in self.stems:
            own = self.lexicon.terms[entry]
            same = [
                term
                for term in self.lexicon.terms
                if (term.factor, term.value) == (own.factor, own.value)
            ]
            phrases = self.lexicon.spell_out([phrase for term in same for phrase in term.phrases])
            self.stems[entry] = {word[:_STEM] for word in re.findall(r"[a-z]+", " ".join(phrases))}
        known = self.stems[entry]
        return any(
            word[:_STEM] not in known and not word.startswith(_GENERAL) for word in long_form
        )


def _long_form(text: str, start: int, end: int) -> list[str] | None:
    letters = text[start:end].lower()
    preceding = _LONG_FORM_BEFORE.search(text, max(start - _REACH, 0), start)
    if preceding and _ENDS_BRACKET.match(text, end):
        words = _content_words(preceding[1])
        options = [words[-count:] for count in range(1, len(letters) + 1)]
    elif following := _LONG_FORM_AFTER.match(text, end):
        words = _content_words(following[1] or following[2])
        options = [words[: len(letters)]]
        # What follows "=" is meant as a definition, and its first letter is proof enough.
        if (
            following[2]
            and len(words) > 1
            and words[0][0] == letters[0]
            and not text[start - 1 : start].strip(" \n;,(:")
        ):
            return words
    else:
        return None
    return next((words for words in reversed(options) if _abbreviates(letters, words)), None)


def _content_words(text: str) -> list[str]:
    return [word for word in re.findall(r"[a-z]+", text.lower()) if word not in _SMALL_WORDS]


def _abbreviates(letters: str, words: list[str]) -> bool:
    """By initials in any order, as Latin has another, or by letters within long words too.

    >>> _abbreviates("dm", ["myotonic", "dystrophy"]), _abbreviates("dm", ["dermatomyositis"])
    (True, True)
    """
    if len(words) == len(letters):
        return any("".join(word[0] for word in order) == letters for order in permutations(words))
    if not words or max(map(len, words)) < _MIN_LETTERS_OF_ONE_WORD:
        return False
    # Each word gives its initial, and a long one may give more.
    spelling = "".join(word[0] + "".join(f"{letter}?" for letter in word[1:]) for word in words)
    return bool(re.fullmatch(spelling, letters))
