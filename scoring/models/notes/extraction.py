"""Notes to mentions. Training and scoring share this."""

from dataclasses import dataclass

import polars as pl
import torch
from torch import Tensor

from scoring.models.notes.embedding import Sizes, Words
from scoring.models.notes.lexicon import Lexicon, Matcher
from scoring.models.notes.mentions import Describer
from scoring.models.notes.tagger import Tagger
from scoring.models.notes.tokens import tokenize

MAX_CHARACTERS = 1_000_000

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

    @torch.no_grad()
    def __call__(self, texts: pl.Series) -> Extracted:
        """There must be at least one text, and none that is UNREADABLE."""
        tokens = tokenize(texts)
        words = Words.of(tokens["form"], self.sizes.buckets)
        spans = self.tagger.spans(tokens, words, self.find_terms(tokens))
        vectors = self.tagger.embedding(words, torch.arange(len(words.offsets) - 1))
        return Extracted(tokens, self.describe(texts, tokens, spans), vectors, words.of_token)
