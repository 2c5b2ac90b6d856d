"""The notes that get a reason in place of a score."""

import polars as pl

from scoring.contract.vocabulary.factors import MAX_CHARACTERS
from scoring.models.notes.text import patterns
from scoring.models.notes.text.structure.plain import Plain

# What may be markup and nothing else, as an editor saves an empty page.
_MARKUP = r"[<\\&]|_x000"
# Words that end a sentence or a paragraph, which markup's own words do not.
_SURELY_WORDS = patterns.one_of(
    r"\p{L} \p{L}+(?:\. |[.:]?\s?(?:\\par\b|<br|</(?:p|div|li|td)>))",
    r"\p{Han}[，。]|(?:\\u-?\d+ ?\?|\\'\w\w)\\par\b",
)


def _lack_words(texts: pl.Series) -> pl.Series:
    """Markup is read here only where a quick look leaves doubt."""
    doubtful = texts.str.contains(_MARKUP) & ~texts.str.contains(_SURELY_WORDS)
    rows = (doubtful & (texts.str.len_chars() <= MAX_CHARACTERS)).arg_true()
    plain = texts.clone().scatter(rows, Plain.of(texts.gather(rows)).texts)
    return ~plain.str.contains(patterns.LETTER_OR_DIGIT)


_TEXT = pl.col("text")

# Why a note is not read, or null.
UNREADABLE = (
    pl.when(_TEXT.str.len_chars() > MAX_CHARACTERS)
    .then(pl.lit(f"note longer than {MAX_CHARACTERS:,} characters"))
    .when(_TEXT.map_batches(_lack_words, pl.Boolean, is_elementwise=True))
    .then(pl.lit("empty note"))
)
