"""Notes to mentions, by the tagger. Training and scoring share this."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from scoring.evaluation.logistic import Array
from scoring.models.notes.embedding import hashes
from scoring.models.notes.mentions import settle
from scoring.models.notes.reviser import Reviser
from scoring.models.notes.rules import Rules
from scoring.models.notes.sizes import Sizes
from scoring.models.notes.tagger import Sheet, Tagger, windows
from scoring.models.notes.terms import Found, marked, overlaps
from scoring.models.notes.tokens import Tokens, tokenize


@dataclass(frozen=True)
class Extracted:
    tokens: Tokens
    mentions: pl.DataFrame
    # One for each form of the tokens' vocabulary.
    vectors: Tensor


class Extractor(nn.Module):
    def __init__(self, rules: Rules, sizes: Sizes, taught_words: list[int]) -> None:
        super().__init__()
        self.rules, self.taught_words = rules, taught_words
        self.tagger, self.reviser = Tagger(len(rules.terms.labels), sizes), Reviser()

    @torch.no_grad()
    def forward(self, texts: pl.Series) -> Extracted:
        """There must be at least one text, and none that is UNREADABLE."""
        tokens = tokenize(texts)
        sheet, mentions = self.tag(tokens)
        vectors = self.tagger.embedding(sheet.pieces, torch.arange(len(tokens.vocabulary)))
        return Extracted(tokens, settle(self.reviser.revise(tokens, mentions)), vectors)

    def tag(self, tokens: Tokens) -> tuple[Sheet, pl.DataFrame]:
        """Every span, as the rules describe it.

        Left to itself, the network tags unfamiliar words that are no mention. So it reads only
        around the lexicon's matches, near misses and taught words, and marks nothing else.
        """
        found = self.rules.terms(tokens)
        taught = np.zeros(len(tokens), dtype=bool)
        if self.taught_words:
            taught = np.isin(hashes(tokens.vocabulary), self.taught_words)[tokens.form]
        sheet = Sheet.of(tokens, found.matches)
        read = windows(tokens, taught | marked(found.matches, len(tokens)))
        spans = self._anchored(self.tagger.spans(sheet, read), found, taught)
        return sheet, self.rules.describe(tokens, found, spans)

    def _anchored(self, spans: pl.DataFrame, found: Found, taught: Array) -> pl.DataFrame:
        """A span of taught words stands as it is. Any other stands as the match that it marks."""
        learned = spans.filter(~overlaps(spans, ~taught)).join(
            found.matches, ["first", "last", "label"], "anti"
        )
        taken = marked(learned, len(taught))
        marking = found.matches.join_asof(
            spans.select("label", opens="first", closes="last"),
            left_on="last",
            right_on="opens",
            by="label",
            check_sortedness=False,
        )
        kept = marking.filter(
            pl.col("closes") >= pl.col("first"), pl.Series(~overlaps(marking, taken))
        )
        plain = learned.with_columns(entry=pl.col("label") + self.rules.terms.first_plain)
        return pl.concat(part["entry", "first", "last"] for part in (kept, plain)).sort("first")
