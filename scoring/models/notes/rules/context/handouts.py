"""Leaflets that were filed as notes. They explain a disease, and say nothing of the patient.

>>> is_handout("ANGINA is a pain that people often feel. It can spread, and may last.")
True
>>> is_handout("ANGINA is stable. She may walk, and can often climb stairs, usually two flights.")
False
"""

import re

import numpy as np
import polars as pl

from scoring.models.notes.text.tokens import Tokens

# "ANGINA, also called ..., is", or a title such as "What is angina?"
_OPENS_BY_EXPLAINING = re.compile(
    r"\W{0,5}(?:[A-Z][A-Z'(), -]{3,60}(?:[a-z][^.:\n]{0,80} )?(?:is|are) "
    r"|(?i:what (?:is|are)|learning about|understanding) )"
)
_SOMEONE = re.compile(r"(?i)\b(?:he|she|pt|year.old|y/?o|you (?:were|had)|your diagnosis)\b")
_IN_GENERAL = re.compile(r"\b(?:can|may|usually|often|people|sometimes|commonly)\b")
_MIN_GENERAL_WORDS = 4


def without_handouts(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """The spans of a handout become hypothetical."""
    handouts = np.array([is_handout(text) for text in tokens.plain], dtype=bool)
    in_handout = pl.Series(handouts[tokens.note[spans["first"].to_numpy()]])
    general = pl.when(in_handout).then(pl.lit("hypothetical"))
    return spans.with_columns(assertion=general.otherwise("assertion"))


def is_handout(text: str) -> bool:
    if not _OPENS_BY_EXPLAINING.match(text) or _SOMEONE.search(text):
        return False
    return len(_IN_GENERAL.findall(text)) >= _MIN_GENERAL_WORDS
