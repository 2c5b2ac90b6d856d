r"""Where sentences start: after closing punctuation or a line break, with some exceptions.

>>> import polars as pl
>>> from scoring.models.notes.text.tokenizer import tokenize
>>> tokenize(pl.Series(["Denies\ncough\nSmoker? No. Asthma"])).sentence.tolist()
[0, 0, 1, 1, 1, 1, 2]
"""

import numpy as np

from scoring.evaluation.logistic import Array
from scoring.models.notes.text import patterns
from scoring.models.notes.text.arrays import before
from scoring.models.notes.text.tokens import FORM, Tokens


def number_sentences(tokens: Tokens) -> Array:
    """Each token's sentence."""
    lower_case = tokens.where(FORM.str.contains(patterns.LOWER_CASE_WORD))
    answer = tokens.where(FORM.str.to_lowercase().is_in(patterns.ANSWERS))

    follows_stop = before(tokens.where(FORM.is_in(patterns.SENTENCE_ENDS)))
    false_stop = _follows_abbreviation(tokens, lower_case) | _follows_query(tokens, answer)
    starts = (follows_stop & ~false_stop) | (tokens.breaks > 0)
    return np.asarray(starts.cumsum() - 1)


def _follows_abbreviation(tokens: Tokens, lower_case: Array) -> Array:
    """The dots of "y.o." end nothing unless a capital follows, and those of "vs." never do."""
    dot = tokens.where(FORM == ".")
    its_dot = dot & before(tokens.where(FORM.str.contains(patterns.ABBREVIATION)))
    for_example = tokens.where(FORM == "g") & before(dot & before(tokens.where(FORM == "e")))
    leads_on = dot & before(tokens.where(FORM.is_in(patterns.LEADING_ON)) | for_example)
    goes_on = lower_case | tokens.where(FORM.is_in([",", ":", patterns.ANY_NUMBER]))
    return np.asarray((before(its_dot) & goes_on) | before(leads_on))


def _follows_query(tokens: Tokens, answer: Array) -> Array:
    """Nor does the question mark in "Smoker? No", "?diabetes" and "1)?diabetes"."""
    number = tokens.where(FORM == patterns.ANY_NUMBER)
    item_number_end = tokens.where(FORM == ")") & before(number)
    follows_space = (tokens.breaks > 0) | (tokens.plain_start > before(tokens.plain_end))
    stands_apart = follows_space | before(item_number_end)
    return np.asarray(before(tokens.where(FORM == "?")) & (answer | before(stands_apart)))
