"""Notes to mentions by the paper's tagger, which learns from corrected notes alone.

No rule finds a mention or decides an attribute. The rules only read values out of what is tagged:
the years of an age, the number of a reading, and the kind of a cardiovascular disease.
"""

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from scoring.contract.vocabulary.factors import AGE_AND_SEX
from scoring.models.notes.corrections.annotations import Corrections
from scoring.models.notes.extractor import Extracted
from scoring.models.notes.methods import Sizes
from scoring.models.notes.paper.tagger import Meaning, PaperTagger, passages
from scoring.models.notes.rules.matching import without_overlaps
from scoring.models.notes.rules.mentions import stated_mentions
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.sequences import Sequences
from scoring.models.notes.tagger import skipgram
from scoring.models.notes.tagger.network import TaggerInput
from scoring.models.notes.tagger.tags import OUTSIDE, tags_of, with_fresh_starts
from scoring.models.notes.tagger.training import TOKENS_PER_BATCH, TrainingSet, train_tagger
from scoring.models.notes.text.spans import overlapping
from scoring.models.notes.text.tokenizer import tokenize
from scoring.models.notes.text.tokens import Tokens

PASSES = 20
MIN_STEPS = 300
MAX_STEPS = 2000

_MEANING = list(Meaning.model_fields)
_VALUES = ["value", "measure", "unit", "abnormal"]
# For a span whose reviewer gave it no time.
_USUAL_TIME = (
    pl.when(pl.col("factor").is_in(AGE_AND_SEX))
    .then(pl.lit("none"))
    .when(kind="statement")
    .then(pl.lit("continuing"))
    .otherwise(pl.lit("during"))
)


class PaperExtractor(nn.Module):
    def __init__(self, rules: Rules, sizes: Sizes, meanings: list[Meaning]) -> None:
        super().__init__()
        self.rules = rules
        self.meanings = meanings
        self.tagger = PaperTagger(meanings, sizes)

    @torch.no_grad()
    def forward(self, texts: pl.Series) -> Extracted:
        """There must be at least one text, and none that is UNREADABLE."""
        tokens = tokenize(texts)
        inputs = TaggerInput.unhinted(tokens)
        tagged = self.tagger.spans(inputs, passages(tokens))
        meanings = pl.DataFrame(map(dict, self.meanings), schema_overrides={"sex": pl.String})
        spans = tagged.select("first", "last").hstack(meanings[tagged["label"]])
        mentions = stated_mentions(self._with_values(spans, tokens))
        return Extracted(tokens, mentions, self.tagger.embedding.of_vocabulary(inputs.subwords))

    def _with_values(self, spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
        terms = self.rules.terms
        found = terms(tokens, respell=False)
        generic = spans.with_columns(entry=pl.col("label") + terms.first_generic)
        placed = self.rules.describe(tokens, found, generic)
        known = self.rules.describe(tokens, found, found.matches).remove(factor="sex")
        beside = overlapping(spans, known.select("first", "last", "label", *_VALUES), by="label")
        return placed.with_columns(
            *spans["time_attribute", "assertion", "subject"],
            *beside["measure", "unit", "abnormal"],
            value=pl.coalesce("value", spans["sex"], beside["value"]),
            cue=pl.lit(None, pl.String),
        )


def train_paper_extractor(
    notes: Tokens, corrections: Corrections, rules: Rules, sizes: Sizes, random: np.random.Generator
) -> PaperExtractor:
    """The embeddings learn from `notes`, and the tagger from the corrections."""
    spans = corrections.spans.with_columns(
        pl.col("time_attribute").fill_null(_USUAL_TIME), sex=pl.when(factor="sex").then("sex")
    )
    meanings = spans.select(_MEANING).unique(maintain_order=True)
    numbered = spans.join(meanings.with_row_index("entry"), _MEANING, nulls_equal=True)
    apart = without_overlaps(*numbered["entry", "first", "last"].to_numpy().astype(np.int64).T)
    tokens = corrections.tokens
    windows = passages(tokens)
    tags = with_fresh_starts(tags_of(apart.rename({"entry": "label"}), len(tokens)), windows.starts)

    extractor = PaperExtractor(rules, sizes, [Meaning(**row) for row in meanings.to_dicts()])
    skipgram.pretrain(extractor.tagger.embedding, notes, random)
    drawn = _passes_over(windows, tags)
    steps = np.clip(int(drawn.lengths.sum()) // TOKENS_PER_BATCH, MIN_STEPS, MAX_STEPS)
    train_tagger(
        extractor.tagger, TrainingSet(TaggerInput.unhinted(tokens), tags, drawn), random, int(steps)
    )
    return extractor.eval()


def _passes_over(windows: Sequences, tags: Tensor) -> Sequences:
    """In each pass, every passage with a mention and up to as many of the far commoner rest."""
    window = torch.arange(len(windows)).repeat_interleave(windows.lengths)
    has_mention = torch.bincount(window[tags != OUTSIDE], minlength=len(windows)) > 0
    chance = has_mention.sum() / (~has_mention).sum()
    _, drawn = torch.where(has_mention | (torch.rand(PASSES, len(windows)) < chance))
    return Sequences(windows.starts[drawn], windows.lengths[drawn])
