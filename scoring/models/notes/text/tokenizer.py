"""Cutting notes into tokens: characters for Chinese and words for English.

>>> tokens = tokenize(pl.Series(["<b>Non-smoker</b>, 58.", "高血壓"]))
>>> tokens.forms().to_list()
['Non', 'smoker', ',', '0', '.', '高', '血', '压']
>>> tokens.note.tolist()
[0, 0, 0, 0, 0, 1, 1, 1]
>>> tokens.quote(np.array([0, 5]), np.array([1, 7])).to_list()
['Non-smoker', '高血壓']
"""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
from opencc import OpenCC

from scoring.evaluation.logistic import Array
from scoring.models.notes.text import patterns
from scoring.models.notes.text.arrays import latest, run_starts
from scoring.models.notes.text.sentences import number_sentences
from scoring.models.notes.text.structure.plain import Plain
from scoring.models.notes.text.tokens import BLANK_LINE, Tokens, encode


def tokenize(texts: pl.Series) -> Tokens:
    return _cut(texts, Plain.of(texts))


def tokenize_phrases(phrases: pl.Series) -> Tokens:
    """For the lexicon's phrases, which have no markup or layout to read."""
    return _cut(phrases, Plain(phrases))


def _cut(texts: pl.Series, plain: Plain) -> Tokens:
    # A piece is a token with the space before it. Strings are worked on once per distinct piece.
    pieces_by_note = _with_a_token(plain.texts).str.extract_all(patterns.TOKEN)
    distinct, piece = encode(pieces_by_note.explode().drop_nulls())
    words = distinct.str.strip_chars_start()
    forms = _normalize(words)
    vocabulary, form_of_piece = encode(forms)

    note = np.repeat(np.arange(len(texts)), pieces_by_note.list.len().to_numpy())
    end = _end_offsets(distinct.str.len_chars().to_numpy().astype(np.int64)[piece], note)
    breaks_in_piece = distinct.str.count_matches("\n", literal=True).to_numpy()
    breaks_so_far = breaks_in_piece[piece].cumsum(dtype=np.int64)

    # Skipped pieces leave their line breaks to the next token.
    kept = np.flatnonzero(~forms.str.contains(patterns.SKIPPED).to_numpy()[piece])
    piece = piece[kept]
    note = note[kept]
    end = end[kept]
    start = end - words.str.len_chars().to_numpy()[piece]
    stored_start, stored_end = plain.stored(note, start, end)
    breaks = np.diff(breaks_so_far[kept], prepend=0)
    breaks[run_starts(note)] = BLANK_LINE

    unsplit = Tokens(
        texts=texts.to_list(),
        vocabulary=vocabulary,
        form=form_of_piece[piece],
        note=note,
        start=stored_start,
        end=stored_end,
        sentence=note,
        breaks=breaks,
        plain=plain.texts.to_list(),
        plain_start=start,
        plain_end=end,
    )
    return replace(unsplit, sentence=number_sentences(unsplit))


def _with_a_token(texts: pl.Series) -> pl.Series:
    """Later stages count on a token in each note, though markup may have hidden all its words."""
    return texts.set(texts.str.contains(patterns.ONLY_SKIPPED), ".")


def _end_offsets(lengths: Array, note: Array) -> Array:
    """Pieces cover their note without gaps, so their lengths add up to their offsets."""
    end_in_batch = lengths.cumsum()
    note_start = (end_in_batch - lengths)[latest(run_starts(note))]
    return np.asarray(end_in_batch - note_start)


def _normalize(words: pl.Series) -> pl.Series:
    forms = words.str.normalize("NFKC").str.replace(patterns.NUMBER, patterns.ANY_NUMBER)
    # A row of dots leads to an answer, as a colon does.
    forms = forms.str.replace(patterns.ROW_OF_DOTS, ":").replace(patterns.PLAIN_CHARACTERS)
    chinese = forms.filter(forms.str.contains(patterns.CHINESE_CHARACTER)).unique()
    simplified = [_simplified(character) for character in chinese]
    return forms.replace(chinese, pl.Series(simplified, dtype=pl.String))


@cache
def _simplified(character: str) -> str:
    return str(_converter().convert(character))


@cache
def _converter() -> OpenCC:
    return OpenCC("tw2s")
