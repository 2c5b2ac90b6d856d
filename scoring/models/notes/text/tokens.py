"""A batch of notes as one run of tokens, with exact offsets into the stored texts."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.text.arrays import in_batch, in_runs
from scoring.models.notes.text.spans import edges

# What `Tokens.where` asks about.
FORM = pl.col("form")
# So many line breaks in a row make a blank line.
BLANK_LINE = 2


@dataclass(frozen=True)
class Tokens:
    """Every array has one value per token, in order."""

    texts: list[str]
    # The distinct forms: full-width and traditional characters folded, and every number as 0.
    vocabulary: pl.Series
    # The position of the token's form in the vocabulary.
    form: Array
    # The position of the token's text, and its code points there.
    note: Array
    start: Array
    end: Array
    # Numbered through the whole batch.
    sentence: Array
    # Line breaks before the token. A note's first token counts as following a BLANK_LINE.
    breaks: Array
    # The texts without their markup and wrapping, and the token's code points there.
    plain: list[str]
    plain_start: Array
    plain_end: Array

    def __len__(self) -> int:
        return len(self.form)

    def where(self, condition: pl.Expr) -> Array:
        """Which tokens meet a condition on FORM. It is worked out once for each distinct form."""
        by_form = self.vocabulary.to_frame().select(condition).to_series().to_numpy()
        return np.asarray(by_form.take(self.form))

    def forms(self) -> pl.Series:
        return self.vocabulary.gather(self.form)

    def with_forms(self, forms: pl.Series) -> Self:
        vocabulary, form = encode(forms)
        return replace(self, vocabulary=vocabulary, form=form)

    def around(self, spans: pl.DataFrame, reach: int) -> tuple[Array, Array]:
        """The first and last token of some spans, widened within their sentences."""
        first, last = edges(spans)
        sentence_first = self.sentence.searchsorted(self.sentence[first])
        sentence_last = self.sentence.searchsorted(self.sentence[last], "right") - 1
        return np.maximum(first - reach, sentence_first), np.minimum(last + reach, sentence_last)

    def in_sentences(self, positions: Array, and_next: bool = False) -> Array:
        """The tokens of the sentences that hold these positions and, if asked, of the next ones."""
        chosen = self.sentence[positions]
        return in_runs(self.sentence, np.append(chosen, chosen + 1) if and_next else chosen)

    def in_notes(self, notes: Array) -> Array:
        return in_runs(self.note, notes)

    def ending_by(self, notes: Array, plain_offsets: Array) -> Array:
        """The last token that starts before each offset in the plain text."""
        starts = in_batch(self.note, self.plain_start)
        return np.asarray(starts.searchsorted(in_batch(notes, plain_offsets)) - 1)

    def quote(self, first: Array, last: Array) -> pl.Series:
        """The stored text from each first token to each last one."""
        return self.excerpts(self.note[first], self.start[first], self.end[last])

    def read(self, first: Array, last: Array) -> pl.Series:
        """As `quote`, but the plain text."""
        return self.plain_excerpts(self.note[first], self.plain_start[first], self.plain_end[last])

    def excerpts(self, notes: Array, starts: Array, ends: Array) -> pl.Series:
        return _slices(self.texts, notes, starts, ends)

    def plain_excerpts(self, notes: Array, starts: Array, ends: Array) -> pl.Series:
        return _slices(self.plain, notes, starts, ends)


def _slices(texts: list[str], notes: Array, starts: Array, ends: Array) -> pl.Series:
    # Python finds a code point at once, where Polars would walk the note for each excerpt.
    places = zip(notes.tolist(), starts.tolist(), ends.tolist(), strict=True)
    return pl.Series([texts[note][start:end] for note, start, end in places], dtype=pl.String)


def encode(values: pl.Series) -> tuple[pl.Series, Array]:
    """The distinct values, and the position of each value among them."""
    distinct = values.unique(maintain_order=True)
    positions = values.cast(pl.Enum(distinct)).to_physical().to_numpy()
    return distinct.alias("form"), positions.astype(np.int64)
