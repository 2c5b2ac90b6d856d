"""Sentences that state a rule, a choice or a general truth, and name nobody.

No list of cues covers the ways in which forms and leaflets speak of a disease. Their grammar gives
them away: a "may", an "or" or a "people", with no "he", "was" or "history".

>>> from scoring.models.notes.rules.lexicon import Lexicon
>>> from scoring.models.notes.rules.pipeline import Rules
>>> notes = ["Flying can bring on angina.", "Flying can bring on his angina."]
>>> Rules(Lexicon.shipped())(pl.Series(notes))["note"].to_list()
[1]
"""

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.rules import patterns
from scoring.models.notes.text.arrays import after
from scoring.models.notes.text.patterns import ANY_NUMBER
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import FORM, Tokens

# Under these headings, a bare name is a finding.
_SECTIONS_OF_FACT = ["assessment", "past_history", "social_history", "risk_factors", "examination"]
_STATED_BY_DEFAULT = (
    pl.all_horizontal(pl.col("own_assertion", "answer").is_null())
    & (pl.col("assertion").fill_null("present") == "present")
    & pl.col("subject").ne_missing("relative")
    & pl.col("kind").is_in(["statement", "treatment"])
    & ~pl.col("drinking")
    & ~pl.col("section").is_in(_SECTIONS_OF_FACT).fill_null(False)
)
# In tokens.
_REACH = 12


def without_general_truths(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """A span in such a sentence becomes hypothetical, unless a cue or a form has spoken of it."""
    first, last = edges(spans)
    start = tokens.sentence.searchsorted(tokens.sentence[first])
    end = tokens.sentence.searchsorted(tokens.sentence[first], "right")
    word = FORM.str.to_lowercase()
    # What follows a disease is mostly said of it: "CHF may be worse". And where such a word opens
    # the sentence, the patient was left out before it: "Can inject insulin for diabetes".
    reach = np.maximum(start + 1, first - _REACH)
    general = _any_between(tokens.where(word.is_in(patterns.GENERAL)), reach, first)
    # In "CKD 3 or 4", only the stage is in doubt.
    choice = tokens.where(word.is_in(patterns.CHOICES)) & ~after(tokens.where(FORM == ANY_NUMBER))
    general |= _any_between(choice, np.maximum(start, first - 1), np.minimum(end, last + 2))
    general &= ~_any_between(tokens.where(word.is_in(patterns.PERSONAL)), start, end)
    hypothetical = pl.when(_STATED_BY_DEFAULT, pl.Series(general)).then(pl.lit("hypothetical"))
    return spans.with_columns(assertion=hypothetical.otherwise("assertion"))


def _any_between(marked: Array, start: Array, end: Array) -> Array:
    places = np.flatnonzero(marked)
    return np.asarray(places.searchsorted(end) > places.searchsorted(start))
