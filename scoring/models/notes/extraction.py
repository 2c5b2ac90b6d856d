"""Notes to mentions. Training and scoring share this."""

from dataclasses import dataclass
from difflib import get_close_matches

import polars as pl
import torch
from torch import Tensor

from scoring.models.notes.embedding import Sizes, Words
from scoring.models.notes.lexicon import Lexicon, Matcher
from scoring.models.notes.mentions import Describer
from scoring.models.notes.tagger import Tagger, tags_of
from scoring.models.notes.tokens import tokenize

MAX_CHARACTERS = 1_000_000
# One slip in a word of ten letters. "Hypotension" is 0.78 like "hypertension".
MIN_LIKENESS = 0.9

# Why a note is not read, or null.
UNREADABLE = (
    pl.when(~pl.col("text").str.contains(r"[\p{L}\p{Nd}]"))
    .then(pl.lit("empty note"))
    .when(pl.col("text").str.len_chars() > MAX_CHARACTERS)
    .then(pl.lit(f"note longer than {MAX_CHARACTERS:,} characters"))
)


@dataclass(frozen=True)
class Extracted:
    tokens: pl.DataFrame
    mentions: pl.DataFrame
    # A vector for each distinct form, and which form each token has.
    vectors: Tensor
    forms: Tensor


class Extractor:
    def __init__(self, lexicon: Lexicon, tagger: Tagger, sizes: Sizes) -> None:
        self.find_terms = Matcher(lexicon.terms, lexicon.traditional)
        self.describe = Describer(lexicon)
        self.tagger, self.sizes = tagger, sizes
        self.phrases = [term.spelled_out() for term in lexicon.terms]

    @torch.no_grad()
    def __call__(self, texts: pl.Series) -> Extracted:
        """There must be at least one text, and none that is UNREADABLE."""
        tokens = tokenize(texts)
        words = Words.of(tokens["form"], self.sizes.buckets)
        matches = self.find_terms(tokens)
        hints = tags_of(matches, tokens.height)
        tagged = self.tagger.spans(tokens, words, hints).join(
            matches, on=matches.columns, how="anti"
        )
        # An exact phrase is never lost to the network, which adds only what does not touch one.
        added = self._close_to_a_phrase(tagged, tokens, hints)
        spans = pl.concat([matches, added])
        vectors = self.tagger.embedding(words, torch.arange(len(words.offsets) - 1))
        return Extracted(tokens, self.describe(texts, tokens, spans), vectors, words.of_token)

    def _close_to_a_phrase(
        self, spans: pl.DataFrame, tokens: pl.DataFrame, taken: Tensor
    ) -> pl.DataFrame:
        """On words unlike any it was trained on, the network can tag what is no mention at all."""

        def is_close(entry: int, first: int, last: int) -> bool:
            written = " ".join(tokens["form"][first : last + 1]).lower()
            close = get_close_matches(written, self.phrases[entry], 1, MIN_LIKENESS)
            return bool(close) and not taken[first : last + 1].any()

        return spans[[row for row, span in enumerate(spans.iter_rows()) if is_close(*span)]]
