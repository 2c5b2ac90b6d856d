"""Notes as tokens: characters for Chinese and words for English, with exact offsets."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
import polars as pl
from opencc import OpenCC

from scoring.evaluation.logistic import Array

_BLOCK_TAG = r"(?i:</?(?:br|p|div|li|tr|ul|ol|table|h[1-6])\b[^<>]{0,200}>)"
_INLINE_TAG = r"(?i:</?(?:b|i|u|em|strong|span|font|td|th|a|sub|sup|html|body)\b[^<>]{0,200}>)"
# Each match is a token with the space before it, so that together they cover the text.
_TOKEN = (
    r"\s*(?:(?:Mrs?|Ms|Dr|MRS?)\.|\p{Han}|[\p{L}\p{M}--\p{Han}]{1,40}|\d{1,20}(?:[.．]\d{1,20})?"
    r"|[(（][-－–−+＋][)）]|\[ ?[ xX✓✔] ?\]|\[\]|\.{4,}"
    rf"|{_BLOCK_TAG}|{_INLINE_TAG}|&#?\w{{2,6}};|\S)"
)
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&#39;": "'", "&apos;": "'", "’": "'"}
# Hyphens, bullets, quotes and markup: "non-smoker" and "non smoker" are one phrase.
_SKIPPED = r"""^(?:[\p{Pd}\p{Cf}•●○◦▪■·*_"“”「」]|<.+>|&.+;|)$"""
_SENTENCE_ENDS = [".", "!", "?", ";", "。"]
# A line that ends in one of these runs on, as does a full line before a small letter.
_UNFINISHED = [",", "、", "and", "or", "nor", "of", "for", "denies", "has", "with", "any"]
_FULL_LINE = 55
_ANSWERS = ["yes", "no", "never", "none", "not", "denies", "y", "n"]


@dataclass(frozen=True)
class Tokens:
    """Every array has one value per token, in order."""

    texts: list[str]
    # The distinct forms: full-width and traditional characters folded, and every number as 0.
    vocabulary: pl.Series
    form: Array
    # The position of the token's text, and its code points there.
    note: Array
    start: Array
    end: Array
    sentence: Array
    # Line breaks before the token: 2 or more after a blank line.
    breaks: Array

    def __len__(self) -> int:
        return len(self.form)

    def where(self, condition: pl.Expr) -> Array:
        """A condition on the column `form`, worked out once for each distinct form."""
        return _per_token(self.vocabulary, self.form, condition)

    def forms(self) -> pl.Series:
        return self.vocabulary.gather(self.form)

    def with_forms(self, forms: pl.Series) -> Self:
        vocabulary, form = _encode(forms)
        return replace(self, vocabulary=vocabulary, form=form)

    def around(self, spans: pl.DataFrame, reach: int) -> tuple[Array, Array]:
        """The first and last token of some spans, widened within their sentences."""
        first, last = spans["first"].to_numpy(), spans["last"].to_numpy()
        opening = self.sentence.searchsorted(self.sentence[first])
        closing = self.sentence.searchsorted(self.sentence[last], "right") - 1
        return np.maximum(first - reach, opening), np.minimum(last + reach, closing)

    def quote(self, first: Array, last: Array) -> pl.Series:
        # Python finds a code point at once, where Polars would walk the note for each excerpt.
        places = (self.note[first].tolist(), self.start[first].tolist(), self.end[last].tolist())
        return pl.Series(
            [self.texts[n][a:b] for n, a, b in zip(*places, strict=True)], dtype=pl.String
        )


def tokenize(texts: pl.Series) -> Tokens:
    found = texts.str.extract_all(_TOKEN)
    distinct, piece = _encode(found.explode().drop_nulls())
    note = np.repeat(np.arange(len(texts)), found.list.len().to_numpy())
    words = distinct.str.strip_chars_start()
    forms = _fold(words)
    lengths = distinct.str.len_chars().to_numpy().astype(np.int64)[piece]
    end = lengths.cumsum()
    end -= (end - lengths)[latest(changes(note))]
    newlines = distinct.str.count_matches(rf"\r\n|[\r\n]|{_BLOCK_TAG}").to_numpy()

    kept = np.flatnonzero(~forms.str.contains(_SKIPPED).to_numpy()[piece])
    breaks = np.diff(newlines[piece].cumsum(dtype=np.int64)[kept], prepend=0)
    after_skipped = np.diff(kept, prepend=-1) > 1
    piece, note, end = piece[kept], note[kept], end[kept]
    breaks[changes(note)] = 2
    start = end - words.str.len_chars().to_numpy()[piece]
    vocabulary, form_of_piece = _encode(forms)
    form = form_of_piece[piece]

    def where(condition: pl.Expr) -> Array:
        return _per_token(vocabulary, form, condition)

    text = pl.col("form")
    small, opens_line = where(text.str.contains(r"^\p{Ll}")), breaks > 0
    # The dots of "y.o." and "b.i.d." end nothing, unless a capital follows.
    short = where(text.str.contains(r"^(?:[a-z]|vs|approx|hx|pt)$"))
    goes_on = (
        before(where(text == ".")) & before(before(short)) & (small | where(text.is_in([",", "0"])))
    )
    # Nor does the mark in "Smoker? No" and "?diabetes".
    answer = where(text.str.to_lowercase().is_in(_ANSWERS))
    apart = (
        opens_line | (start > before(end)) | before(where(text == ")") & before(where(text == "0")))
    )
    goes_on |= before(where(text == "?")) & (answer | before(apart))
    ended = before(where(text.is_in(_SENTENCE_ENDS))) & ~goes_on
    wrapped = before(where(text.str.to_lowercase().is_in(_UNFINISHED))) & ~where(text == "0")
    wrapped |= before(end - start[latest(opens_line)] >= _FULL_LINE) & small
    wrapped |= before(where(text.is_in([":", "?"]))) & answer
    opens = ended | (opens_line & (after_skipped | ~wrapped)) | (breaks > 1)
    return Tokens(texts.to_list(), vocabulary, form, note, start, end, opens.cumsum() - 1, breaks)


def before(values: Array) -> Array:
    """Each token's predecessor's value."""
    return np.concatenate([np.zeros_like(values[:1]), values[:-1]])


def after(values: Array) -> Array:
    return np.concatenate([values[1:], np.zeros_like(values[:1])])


def changes(values: Array) -> Array:
    return np.asarray(np.diff(values, prepend=-1) != 0)


def latest(marks: Array) -> Array:
    """For each token, the position of the last marked one up to it."""
    return np.asarray(np.maximum.accumulate(np.arange(len(marks)) * marks))


def _encode(values: pl.Series) -> tuple[pl.Series, Array]:
    distinct = values.unique(maintain_order=True)
    return distinct.alias("form"), values.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(
        np.int64
    )


def _per_token(vocabulary: pl.Series, form: Array, condition: pl.Expr) -> Array:
    return np.asarray(vocabulary.to_frame().select(condition).to_series().to_numpy()[form])


def _fold(words: pl.Series) -> pl.Series:
    forms = words.str.normalize("NFKC").str.replace(r"^\d.*", "0")
    # A row of dots leads to an answer, as a colon does.
    forms = forms.str.replace(r"^\.{4,}$", ":").replace(_ENTITIES)
    han = forms.filter(forms.str.contains(r"^\p{Han}$")).unique()
    return forms.replace(han, pl.Series([_simplified(one) for one in han], dtype=pl.String))


@cache
def _simplified(character: str) -> str:
    return str(_converter().convert(character))


@cache
def _converter() -> OpenCC:
    return OpenCC("tw2s")
