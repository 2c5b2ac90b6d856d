"""Extraction by the lexicon alone, with no network."""

import polars as pl

from scoring.contract.factors import MAX_CHARACTERS
from scoring.models.notes.lexicon import Lexicon
from scoring.models.notes.matching import Dictionary
from scoring.models.notes.mentions import Describer, settle
from scoring.models.notes.terms import Found, Terms, marked
from scoring.models.notes.tokens import Tokens, tokenize

# Why a note is not read, or null.
UNREADABLE = (
    pl.when(pl.col("text").str.len_chars() > MAX_CHARACTERS)
    .then(pl.lit(f"note longer than {MAX_CHARACTERS:,} characters"))
    .when(~pl.col("text").str.replace_all(r"<[^<>]*>|&#?\w+;", "").str.contains(r"[\p{L}\p{Nd}]"))
    .then(pl.lit("empty note"))
)


class Rules:
    def __init__(self, lexicon: Lexicon) -> None:
        dictionary = Dictionary(lexicon)
        self.terms, self.describer = Terms(dictionary), Describer(dictionary)

    def __call__(self, texts: pl.Series) -> pl.DataFrame:
        """The mentions of texts, of which none is UNREADABLE."""
        tokens = tokenize(texts)
        found = self.terms(tokens, respell=False)
        return settle(self.describe(tokens, found, found.matches))

    def describe(self, tokens: Tokens, found: Found, spans: pl.DataFrame) -> pl.DataFrame:
        """`spans` has `entry`, `first` and `last`, in order."""
        spans = spans.select("entry", "first", "last")
        inside = found.inside | marked(spans, len(tokens))
        named = spans.join(self.terms.table, on="entry", maintain_order="left")
        return self.describer(tokens, found.words, named, inside)


def owned(found: pl.DataFrame, notes: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Result rows, with the ids of the note at each one's position."""
    owners = notes.select("note_id", "patient_id")[found["note"]]
    return found.with_columns(owners).select(schema.names()).cast(schema)
