"""What corrections teach about assertion, subject and time, from the words around a mention.

It is a multinomial logistic regression for each attribute, on hashed words. The rules' answer has
a head start, so with nothing learned it changes nothing. If reviewers keep marking "nix
hypertension" as absent, "nix" before a mention comes to outweigh that head start.
"""

from typing import NamedTuple, get_args

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding_bag, one_hot

from scoring.contract.vocabulary.factors import Assertion, Subject, Time
from scoring.models.common.optimization import gradient_step
from scoring.models.common.tensors import stretches, tensor_of
from scoring.models.notes.tagger.embedding import hashes
from scoring.models.notes.text.spans import edges, overlapping
from scoring.models.notes.text.tokens import Tokens

# A span with no assertion is no mention.
_NO_ANSWER = ""
# The classes of each attribute.
ANSWERS: dict[str, list[str]] = {
    "assertion": [_NO_ANSWER, *get_args(Assertion)],
    "subject": list(get_args(Subject)),
    "time_attribute": list(get_args(Time)),
}
_CLASS_COUNTS = [len(answers) for answers in ANSWERS.values()]

# In log odds.
_HEAD_START = 4.0
_STEPS = 200
_LEARNING_RATE = 0.05
_L2_PENALTY = 0.02

# Stored weights depend on all of these.
_TOKENS_AROUND = 5
_BUCKETS = 2**14
_SIDES = _BEFORE, _INSIDE, _AFTER = range(3)
# Small primes that mix two hashes into one.
_PREVIOUS_WORD_MULTIPLIER = 31
_NEIGHBOURS_MULTIPLIER = 7


class Features(NamedTuple):
    """Each mention's buckets, laid end to end, and where each mention's begin."""

    buckets: Tensor
    offsets: Tensor


class Reviser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(_BUCKETS, sum(_CLASS_COUNTS)))

    def forward(self, features: Features, by_rules: list[Tensor]) -> list[Tensor]:
        """For each attribute, the logits of its classes."""
        sums = embedding_bag(features.buckets, self.weights, features.offsets, mode="sum")
        return [
            learned + _HEAD_START * one_hot(answer, learned.shape[1])
            for learned, answer in zip(torch.split(sums, _CLASS_COUNTS, 1), by_rules, strict=True)
        ]

    @torch.no_grad()
    def revise(self, tokens: Tokens, mentions: pl.DataFrame) -> pl.DataFrame:
        if mentions.is_empty() or not self.weights.any():
            return mentions
        all_logits = self(context_features(tokens, mentions), _classes(mentions))
        revised = {}
        for (attribute, answers), logits in zip(ANSWERS.items(), all_logits, strict=True):
            best = pl.Series(answers).gather(logits.argmax(1).numpy())
            revised[attribute] = best.replace(_NO_ANSWER, None)
        overruled = pl.any_horizontal(
            pl.col(attribute).ne_missing(revised[attribute])
            for attribute in ("assertion", "subject")
        )
        cue = pl.when(overruled).then(pl.lit("learned from corrections")).otherwise("cue")
        return mentions.with_columns(**revised, cue=cue)

    def fit(self, tokens: Tokens, mentions: pl.DataFrame, corrected: pl.DataFrame) -> None:
        """`mentions` is every span of the corrected notes, as the rules describe it."""
        truth = _reviewers_answers(mentions, corrected)
        if truth.equals(mentions.select(list(ANSWERS))):
            return
        features = context_features(tokens, mentions)
        by_rules = _classes(mentions)
        by_reviewer = _classes(truth)
        optimizer = torch.optim.Adam(self.parameters(), lr=_LEARNING_RATE)
        for _ in range(_STEPS):
            pairs = zip(self(features, by_rules), by_reviewer, strict=True)
            loss = sum(cross_entropy(logits, right, reduction="sum") for logits, right in pairs)
            gradient_step(optimizer, loss + _L2_PENALTY * self.weights.square().sum())


def _classes(mentions: pl.DataFrame) -> list[Tensor]:
    """For each attribute, the position of each mention's answer in ANSWERS."""
    return [
        tensor_of(mentions[attribute].fill_null(_NO_ANSWER).cast(pl.Enum(answers)).to_physical())
        for attribute, answers in ANSWERS.items()
    ]


def context_features(tokens: Tokens, mentions: pl.DataFrame) -> Features:
    """A bucket for each word in and around a mention, hashed with the side that it is on."""
    first, last = edges(mentions)
    low, high = tokens.around(mentions, _TOKENS_AROUND)
    lengths = high - low + 1
    rows, offsets = stretches(torch.from_numpy(low), torch.from_numpy(lengths))
    place = rows.numpy()
    mention = np.repeat(np.arange(mentions.height), lengths)
    side = np.select([place < first[mention], place > last[mention]], [_BEFORE, _AFTER], _INSIDE)

    form_hashes = hashes(tokens.vocabulary)
    features = form_hashes[tokens.form[place]] * len(_SIDES) + side
    # A mention's own words count only together with its two neighbours. Otherwise, deleting one
    # "diabetes" would count against them all.
    previous_word = form_hashes[tokens.form[np.maximum(first - 1, low)]]
    next_word = form_hashes[tokens.form[np.minimum(last + 1, high)]]
    neighbours = previous_word * _PREVIOUS_WORD_MULTIPLIER + next_word
    features += np.where(side == _INSIDE, neighbours[mention] * _NEIGHBOURS_MULTIPLIER, 0)
    return Features(torch.from_numpy(features % _BUCKETS), offsets)


def _reviewers_answers(mentions: pl.DataFrame, corrected: pl.DataFrame) -> pl.DataFrame:
    """Those of the corrected span that each mention overlaps. With none, it has no assertion."""
    spans = corrected.select("factor", "first", "last", *ANSWERS).sort("first")
    given = overlapping(mentions, spans, by="factor")
    return mentions.select(
        assertion=given["assertion"],
        subject=pl.coalesce(given["subject"], "subject"),
        time_attribute=pl.coalesce(given["time_attribute"], "time_attribute"),
    )
