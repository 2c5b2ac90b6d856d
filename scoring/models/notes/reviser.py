"""What corrections teach about assertion, subject and time, from the words around a mention.

It starts from the rules' answers, and with nothing learned it changes none of them.
"""

from typing import get_args

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from scoring.contract.factors import Assertion, Subject, Time
from scoring.models.notes.embedding import hashes
from scoring.models.notes.tokens import Tokens
from scoring.models.tensors import stretches, tensor_of
from scoring.models.training import descend

# A span with no assertion is no mention.
ANSWERS: dict[str, list[str]] = {
    "assertion": ["", *get_args(Assertion)],
    "subject": list(get_args(Subject)),
    "time_attribute": list(get_args(Time)),
}
_BUCKETS, _REACH, _HEAD_START = 2**14, 5, 4.0
_STEPS, _PENALTY = 200, 0.02


class Reviser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(_BUCKETS, sum(map(len, ANSWERS.values()))))

    @torch.no_grad()
    def revise(self, tokens: Tokens, mentions: pl.DataFrame) -> pl.DataFrame:
        if mentions.is_empty() or not self.weights.any():
            return mentions
        logits = self(_surroundings(tokens, mentions), _answers(mentions))
        revised = [
            pl.Series(name, answers).gather(part.argmax(1).numpy()).replace("", None)
            for (name, answers), part in zip(ANSWERS.items(), logits, strict=True)
        ]
        changed = pl.any_horizontal(pl.col(one.name).ne_missing(one) for one in revised[:2])
        cue = pl.when(changed).then(pl.lit("learned from corrections")).otherwise("cue")
        return mentions.with_columns(*revised, cue=cue)

    def fit(self, tokens: Tokens, mentions: pl.DataFrame, corrected: pl.DataFrame) -> None:
        """`mentions` is every span of the corrected notes, as the rules describe it."""
        truth = _truth(mentions, corrected)
        if truth.equals(mentions.select(list(ANSWERS))):
            return
        words, ruled, right = _surroundings(tokens, mentions), _answers(mentions), _answers(truth)
        optimizer = torch.optim.Adam(self.parameters(), lr=0.05)
        for _ in range(_STEPS):
            pairs = zip(self(words, ruled), right, strict=True)
            misfit = sum(nn.functional.cross_entropy(a, b, reduction="sum") for a, b in pairs)
            descend(optimizer, misfit + _PENALTY * self.weights.square().sum())

    def forward(self, words: tuple[Tensor, Tensor], ruled: list[Tensor]) -> list[Tensor]:
        sums = nn.functional.embedding_bag(words[0], self.weights, words[1], mode="sum")
        parts = torch.split(sums, [len(answers) for answers in ANSWERS.values()], 1)
        return [
            part + _HEAD_START * nn.functional.one_hot(answer, part.shape[1])
            for part, answer in zip(parts, ruled, strict=True)
        ]


def _answers(mentions: pl.DataFrame) -> list[Tensor]:
    return [
        tensor_of(mentions[name].fill_null("").cast(pl.Enum(answers)).to_physical())
        for name, answers in ANSWERS.items()
    ]


def _surroundings(tokens: Tokens, mentions: pl.DataFrame) -> tuple[Tensor, Tensor]:
    """Bags of hashed words. A word counts apart on each side, and the mention's with its
    neighbour, or deleting one "diabetes" would count against them all."""
    first, last = mentions["first"].to_numpy(), mentions["last"].to_numpy()
    low, high = tokens.around(mentions, _REACH)
    places, offsets = stretches(torch.from_numpy(low), torch.from_numpy(high - low + 1))
    at, owner = places.numpy(), np.repeat(np.arange(len(low)), high - low + 1)
    hashed = hashes(tokens.vocabulary)
    words = hashed[tokens.form[at]]
    side = (at >= first[owner]).astype(int) + (at > last[owner])
    neighbours = hashed[tokens.form[np.maximum(first - 1, low)]] * 31
    neighbours += hashed[tokens.form[np.minimum(last + 1, high)]]
    features = words * 3 + side + np.where(side == 1, neighbours[owner] * 7, 0)
    return torch.from_numpy(features % _BUCKETS), offsets


def _truth(mentions: pl.DataFrame, corrected: pl.DataFrame) -> pl.DataFrame:
    """The reviewer's answers for each span. One that they left out has no assertion."""
    given = corrected.select("factor", *ANSWERS, opens="first", closes="last").sort("opens")
    paired = mentions.join_asof(
        given, left_on="last", right_on="opens", by="factor", check_sortedness=False
    )
    kept = pl.when(pl.col("closes") >= pl.col("first"))
    return paired.select(
        assertion=kept.then("assertion_right"),
        **{n: pl.coalesce(kept.then(f"{n}_right"), n) for n in ("subject", "time_attribute")},
    )
