"""Notes to mentions. Training and scoring share this.

The lexicon and the taught phrases propose spans, and the tagger decides on them. The rules then describe each span, and
the reviser overrules them where corrections have taught it to.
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
from scoring.models.notes.tagger.scout import Scout
from scoring.models.notes.text.spans import in_spans, overlapping, overlaps
from scoring.models.notes.text.tokenizer import tokenize
from scoring.models.notes.text.tokens import Tokens

# The tagger's confidence from which words that nobody has taught it are a mention.
SURE = 0.9
# A value, or whether a habit is had or denied, comes from a phrase's term. New words have none.
MEANS_ONE_THING = (pl.col("kind") != "reading") & ~(
    (pl.col("kind") == "statement")
    & pl.col("factor").is_in(["age", "sex", "smoking", "alcohol_abuse"])
)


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
    # How many marked words the scout knows. With none, the tagger marks no word that is new to it.
    scouted: int = 0


class Extractor(nn.Module):
    def __init__(self, rules: Rules, sizes: Sizes, taught: Taught) -> None:
        super().__init__()
        self.rules = rules
        self.taught = taught
        self.tagger = Tagger(len(rules.terms.labels), sizes)
        self.reviser = Reviser()
        self.scout = Scout(taught.scouted, sizes.embedding) if taught.scouted else None

    @torch.no_grad()
    def forward(self, texts: pl.Series) -> Extracted:
        """There must be at least one text, and none that is UNREADABLE."""
        tokens = tokenize(texts)
        vectors, spans = self.tag(tokens)
        return Extracted(tokens, stated_mentions(self.reviser.revise(tokens, spans)), vectors)

    def find_terms(self, tokens: Tokens) -> FoundTerms:
        return with_taught(self.rules.terms(tokens), tokens, self.rules.terms, self.taught.phrases)

    @torch.no_grad()
    def tag(self, tokens: Tokens) -> tuple[Tensor, pl.DataFrame]:
        """The vector of each form, and every span as the rules describe it.

        With no annotations, the network tags unfamiliar words that are no mention. So it reads only
        around matches, near misses and taught words, until corrections have trained a scout.
        """
        found = self.find_terms(tokens)
        inputs = TaggerInput.of(tokens, found.matches)
        vectors = self.tagger.embedding.of_vocabulary(inputs.subwords)
        taught = among_words(tokens, self.taught.words)
        to_read = taught | in_spans(found.matches, len(tokens))
        if self.scout:
            to_read |= self.scout.picks(tokens, vectors)
        tagged = self.tagger.spans(inputs, windows_around(tokens, to_read))

        learned = self._learned(tagged, found, taught)
        confirmed = found.matches.filter(
            overlapping(found.matches, tagged, "label")["first"].is_not_null()
        )
        confirmed = confirmed.filter(~overlaps(confirmed, in_spans(learned, len(tokens))))
        columns = ["entry", "first", "last"]
        spans = pl.concat([confirmed[columns], learned[columns]]).sort("first")
        return vectors, self.rules.describe(tokens, found, spans)

    def _learned(self, tagged: pl.DataFrame, found: FoundTerms, taught: Array) -> pl.DataFrame:
        """The spans that stand with no match: those of taught words, and sure new ones."""
        terms = self.rules.terms
        stands = pl.lit(~overlaps(tagged, ~taught))
        if self.scout:
            plain = terms.table.filter(MEANS_ONE_THING)["label"].implode()
            is_new = pl.lit(~overlaps(tagged, found.in_term))
            stands |= is_new & pl.col("label").is_in(plain) & (pl.col("confidence") >= SURE)
        learned = tagged.filter(stands).join(found.matches, ["first", "last", "label"], "anti")
        return learned.with_columns(entry=pl.col("label") + terms.first_generic)
