"""Notes to mentions. Training and scoring share this.

The lexicon proposes spans, and the tagger decides on them. The rules then describe each span, and
the reviser overrules them where corrections have taught it to.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from scoring.evaluation.logistic import Array
from scoring.models.notes.corrections.reviser import Reviser
from scoring.models.notes.methods import Sizes
from scoring.models.notes.rules.mentions import stated_mentions
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.tagger.embedding import hashes
from scoring.models.notes.tagger.network import Tagger, TaggerInput, windows_around
from scoring.models.notes.text.spans import in_spans, overlaps
from scoring.models.notes.text.tokenizer import tokenize
from scoring.models.notes.text.tokens import Tokens


@dataclass(frozen=True)
class Extracted:
    tokens: Tokens
    mentions: pl.DataFrame
    # One for each form of the tokens' vocabulary.
    vectors: Tensor


class Extractor(nn.Module):
    def __init__(self, rules: Rules, sizes: Sizes, taught_words: list[int]) -> None:
        super().__init__()
        self.rules = rules
        self.taught_words = taught_words
        self.tagger = Tagger(len(rules.terms.labels), sizes)
        self.reviser = Reviser()

    @torch.no_grad()
    def forward(self, texts: pl.Series) -> Extracted:
        """There must be at least one text, and none that is UNREADABLE."""
        tokens = tokenize(texts)
        inputs, spans = self.tag(tokens)
        mentions = stated_mentions(self.reviser.revise(tokens, spans))
        vectors = self.tagger.embedding(inputs.subwords, torch.arange(len(tokens.vocabulary)))
        return Extracted(tokens, mentions, vectors)

    def tag(self, tokens: Tokens) -> tuple[TaggerInput, pl.DataFrame]:
        """What the tagger read, and every span as the rules describe it.

        Left to itself, the network tags unfamiliar words that are no mention. So it reads only
        around the lexicon's matches, near misses and taught words, and marks nothing else.
        """
        found = self.rules.terms(tokens)
        taught = np.zeros(len(tokens), dtype=bool)
        if self.taught_words:
            taught = np.isin(hashes(tokens.vocabulary), self.taught_words)[tokens.form]
        inputs = TaggerInput.of(tokens, found.matches)
        windows = windows_around(tokens, taught | in_spans(found.matches, len(tokens)))
        tagged = self.tagger.spans(inputs, windows)
        spans = self._accepted(tagged, found.matches, taught)
        return inputs, self.rules.describe(tokens, found, spans)

    def _accepted(self, tagged: pl.DataFrame, matches: pl.DataFrame, taught: Array) -> pl.DataFrame:
        """A span of taught words stands as it is. Any other stands as the match that it marks."""
        all_taught = tagged.filter(~overlaps(tagged, ~taught))
        learned = all_taught.join(matches, ["first", "last", "label"], "anti")
        learned = learned.with_columns(entry=pl.col("label") + self.rules.terms.first_generic)

        # Each match, with the last tagged span of its label that starts no later than it ends.
        paired = matches.join_asof(
            tagged.select("label", tagged_first="first", tagged_last="last"),
            left_on="last",
            right_on="tagged_first",
            by="label",
            check_sortedness=False,
        )
        confirmed = paired.filter(pl.col("tagged_last") >= pl.col("first"))
        confirmed = confirmed.filter(~overlaps(confirmed, in_spans(learned, len(taught))))
        columns = ["entry", "first", "last"]
        return pl.concat([confirmed[columns], learned[columns]]).sort("first")
