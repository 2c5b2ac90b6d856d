"""Spaced dots that lead to an answer. Each would end a sentence, so they become one row.

>>> close_up(pl.Series(["Diabetes . . . No"]))
{0: [(9, 14, '....')]}
"""

import re

import polars as pl

from scoring.models.notes.text.structure.edits import Edits, edit_where, replacing

_SPACED_DOTS = re.compile(r"\.(?: \.){2,}")


def close_up(texts: pl.Series) -> Edits:
    return edit_where(
        texts, _SPACED_DOTS.pattern, lambda text: replacing(_SPACED_DOTS, text, lambda _: "....")
    )
