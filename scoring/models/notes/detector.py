"""RFAB: an encoder of the text, a decoder of its risk factors, and attention between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self, get_args

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from scoring.contract.factors import Assertion, Time
from scoring.models.notes.extraction import Extracted
from scoring.models.notes.sequences import BiLSTM, Runs
from scoring.models.notes.sizes import Sizes
from scoring.models.notes.terms import Terms, covered
from scoring.models.notes.tokens import changes
from scoring.models.tensors import stretches, tensor_of

# Three assertions about the patient, and one status for anyone else.
_STATUSES, _TIMES = [*get_args(Assertion), "not the patient's"], list(get_args(Time))
# With so few of each label, a long note costs time in line with its length.
_KEPT_PER_LABEL = 2
_TOKENS_AROUND_FACTOR = 8
_TOKENS_PER_BATCH = 16_000


@dataclass(frozen=True)
class Notes:
    """What the detector reads. Each note's factors begin with a blank that stands for the note."""

    # The mention behind each factor, or nulls for a blank.
    mentions: pl.DataFrame
    vectors: Tensor
    forms: Tensor
    texts: Runs
    factors: Runs
    factor_vectors: Tensor
    labels: Tensor
    times: Tensor

    @classmethod
    def of(cls, source: Extracted, sizes: Sizes) -> Self:
        tokens, count = source.tokens, len(source.tokens.texts)
        status = pl.when(subject="patient").then("assertion").otherwise(pl.lit(_STATUSES[-1]))
        factors = source.mentions.with_columns(
            label=1 + pl.col("entry") * len(_STATUSES) + _position(status, _STATUSES),
            time=_position(pl.col("time_attribute"), _TIMES),
        ).filter(pl.int_range(pl.len()).over("note", "label") < _KEPT_PER_LABEL)
        blanks = pl.DataFrame({"note": np.arange(count)})
        items = pl.concat([blanks, factors], how="diagonal").sort("note", maintain_order=True)

        opening = np.flatnonzero(changes(tokens.note))
        lengths, blank = np.bincount(tokens.note), items["first"].is_null().to_numpy()
        first, last = (items[edge].fill_null(0).to_numpy().copy() for edge in ("first", "last"))
        first[blank], last[blank] = opening, opening + lengths - 1
        places, offsets = stretches(torch.from_numpy(first), torch.from_numpy(last - first + 1))
        forms = torch.from_numpy(tokens.form)
        read = np.ones(len(tokens), dtype=bool)
        if not sizes.whole_text:
            near = factors.filter(pl.col("factor").is_in(["cvd", "atherosclerosis"]))
            read = covered(*tokens.around(near, _TOKENS_AROUND_FACTOR), len(tokens))
            read[opening] = True
        return cls(
            mentions=items,
            vectors=source.vectors,
            forms=forms[read],
            texts=Runs.of_lengths(torch.from_numpy(np.bincount(tokens.note[read]))),
            factors=Runs.of_lengths(torch.from_numpy(np.bincount(items["note"]))),
            factor_vectors=nn.functional.embedding_bag(forms[places], source.vectors, offsets),
            labels=tensor_of(items["label"].fill_null(0)),
            times=tensor_of(items["time"].fill_null(0)),
        )

    def batches(self, chosen: Tensor) -> Iterator[Tensor]:
        work = Runs(self.texts.starts, self.texts.lengths + 2 * self.factors.lengths)
        return work.batches(chosen, _TOKENS_PER_BATCH)

    def text(self, chosen: Tensor) -> tuple[Tensor, Tensor]:
        rows, real = self.texts.padded(chosen)
        return nn.functional.embedding(self.forms[rows], self.vectors), real


def _position(value: pl.Expr, values: list[str]) -> pl.Expr:
    return value.cast(pl.Enum(values)).to_physical().cast(pl.Int64)


# By definition, these confirm cardiovascular disease when they are said of the patient.
CONFIRMS = (
    (pl.col("factor") == "cvd")
    & (pl.col("kind") != "drug")
    & pl.col("value").ne_missing("unspecified")
)


class Classifier(nn.Module):
    """A network whose `forward` gives the logit of some of the notes."""

    @torch.no_grad()
    def logits(self, notes: Notes, chosen: Tensor) -> Tensor:
        logits = torch.zeros(len(notes.texts.starts))
        for batch in notes.batches(chosen):
            logits[batch] = self(notes, batch)
        return logits[chosen]


class Detector(Classifier):
    """Each factor gets a score, and the note's is their soft maximum: any one can decide."""

    def __init__(
        self, terms: Terms, sizes: Sizes, attention: bool = True, labelled: bool = True
    ) -> None:
        super().__init__()
        width, hidden = sizes.embedding, sizes.detector
        self.attention, self.labelled = attention, labelled
        labels = 1 + terms.table.height * len(_STATUSES)
        self.labels, self.times = nn.Embedding(labels, width), nn.Embedding(len(_TIMES), width)
        # Small, so that a label which training never met says next to nothing.
        for table in (self.labels, self.times):
            nn.init.normal_(table.weight, std=0.05)
        self.dropout = nn.Dropout(0.5)
        self.encoder = BiLSTM(width, hidden)
        self.ask = nn.Linear(2 * width, 2 * hidden)
        self.decoder = BiLSTM(2 * width + 2 * hidden, hidden)
        self.decide = nn.Linear(2 * hidden, 1)
        # Each label's own score starts from the definition, so that a rare disease, or one in the
        # other language, counts though training never met it.
        start = torch.full((labels,), -7.0)
        start[0] = -4.0
        start[1 + len(_STATUSES) * tensor_of(terms.table.filter(CONFIRMS)["entry"])] = 1.5
        self.own = nn.Parameter(start)

    def forward(self, notes: Notes, chosen: Tensor) -> Tensor:
        return self.scores(notes, chosen).logsumexp(1)

    def scores(self, notes: Notes, chosen: Tensor) -> Tensor:
        """[note, factor]"""
        text, real = notes.text(chosen)
        encoded, last_states = self.encoder(self.dropout(text), real)
        items, listed = notes.factors.padded(chosen)
        labels, times = notes.labels[items] * self.labelled, notes.times[items] * self.labelled
        words = self.dropout(notes.factor_vectors[items])
        factors = torch.cat([words, self.labels(labels) + self.times(times)], 2)
        attended = self.attention * nn.functional.scaled_dot_product_attention(
            self.ask(factors), encoded, encoded, attn_mask=real[:, None]
        )
        inputs = torch.cat([factors, self.dropout(attended)], 2)
        decoded, _ = self.decoder(inputs, listed, self.dropout(last_states))
        scores: Tensor = self.decide(decoded)[..., 0] + self.own[labels]
        return scores.masked_fill(~listed, -torch.inf)

    @torch.no_grad()
    def factor_scores(self, notes: Notes) -> Tensor:
        """One for each row of `notes.mentions`."""
        scores = torch.zeros(len(notes.labels))
        for batch in notes.batches(torch.arange(len(notes.texts.starts))):
            items, listed = notes.factors.padded(batch)
            scores[items[listed]] = self.scores(notes, batch)[listed]
        return scores
