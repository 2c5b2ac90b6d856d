"""Notes to mentions. Training and scoring share this.

The lexicon and the taught phrases propose spans, and the tagger decides on them. The rules then
describe each span, and the reviser overrules them where corrections have taught it to.
"""

from dataclasses import dataclass

import polars as pl
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from scoring.evaluation.logistic import Array
from scoring.models.notes.corrections.phrases import TaughtPhrase, with_taught
from scoring.models.notes.corrections.reviser import Reviser
from scoring.models.notes.methods import Sizes
from scoring.models.notes.rules.mentions import stated_mentions
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.rules.terms import FoundTerms
from scoring.models.notes.tagger.embedding import among_words
from scoring.models.notes.tagger.network import Tagger, TaggerInput, windows_around
from scoring.models.notes.text.spans import in_spans, overlapping, overlaps
from scoring.models.notes.text.tokenizer import tokenize
from scoring.models.notes.text.tokens import Tokens


@dataclass(frozen=True)
class Extracted:
    tokens: Tokens
    mentions: pl.DataFrame
    # One for each form of the tokens' vocabulary.
    vectors: Tensor


class Taught(BaseModel, frozen=True):
    """What corrections have added to the lexicon, as hashes."""

    phrases: list[TaughtPhrase] = []
    # The words of the added mentions that no phrase finds, since their context decides.
    words: list[int] = []
    # Only corrections give the tagger reason to refuse an exact match. With none, it is not asked.
    doubts_matches: bool = True


class Extractor(nn.Module):
    def __init__(self, rules: Rules, sizes: Sizes, taught: Taught) -> None:
        super().__init__()
        self.rules = rules
        self.taught = taught
        self.tagger = Tagger(len(rules.terms.labels), sizes)
        self.reviser = Reviser()

    @torch.no_grad()
    def forward(self, texts: pl.Series) -> Extracted:
        """There must be at least one text, and none that is UNREADABLE."""
        tokens = tokenize(texts)
        inputs, spans = self.tag(tokens)
        vectors = self.tagger.embedding.of_vocabulary(inputs.subwords)
        return Extracted(tokens, stated_mentions(self.reviser.revise(tokens, spans)), vectors)

    def find_terms(self, tokens: Tokens) -> FoundTerms:
        return with_taught(self.rules.terms(tokens), tokens, self.rules.terms, self.taught.phrases)

    @torch.no_grad()
    def tag(self, tokens: Tokens) -> tuple[TaggerInput, pl.DataFrame]:
        """What the tagger read, and every span as the rules describe it.

        Left to itself, the network tags unfamiliar words that are no mention. So it reads only
        around matches, near misses and taught words, and marks nothing else.
        """
        found = self.find_terms(tokens)
        inputs = TaggerInput.of(tokens, found.matches)
        taught = among_words(tokens, self.taught.words)
        doubted = pl.col("misspelt") | self.taught.doubts_matches
        matches = found.matches.filter(doubted)
        windows = windows_around(tokens, taught | in_spans(matches, len(tokens)))
        accepted = self._accepted(self.tagger.spans(inputs, windows), matches, taught)
        spans = pl.concat([accepted, found.matches.remove(doubted)[accepted.columns]]).sort("first")
        return inputs, self.rules.describe(tokens, found, spans)

    def _accepted(self, tagged: pl.DataFrame, matches: pl.DataFrame, taught: Array) -> pl.DataFrame:
        """A span of taught words stands as it is. Any other stands as the match that it marks."""
        all_taught = tagged.filter(~overlaps(tagged, ~taught))
        learned = all_taught.join(matches, ["first", "last", "label"], "anti")
        learned = learned.with_columns(entry=pl.col("label") + self.rules.terms.first_generic)

        confirmed = matches.filter(overlapping(matches, tagged, by="label")["first"].is_not_null())
        confirmed = confirmed.filter(~overlaps(confirmed, in_spans(learned, len(taught))))
        columns = ["entry", "first", "last"]
        return pl.concat([confirmed[columns], learned[columns]])
