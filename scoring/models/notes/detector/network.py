"""RFAB, the risk factor attention-based model.

A BiLSTM encodes the note's text. Each risk factor attends to that text, and a second BiLSTM
decodes the factors in order. Each factor gets a score in log odds, and the note's odds are the sum
of its factors' odds, so that any one of them can decide.

Before training, each factor has about the score that the `starter` gives it. Training learns what
the text and the other factors add. A denial of the patient's starts too low ever to add anything.
"""

from typing import NamedTuple, get_args

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, scaled_dot_product_attention

from scoring.contract.vocabulary.factors import Assertion
from scoring.models.common.tensors import tensor_of
from scoring.models.notes.detector.inputs import BLANK, TIMES, DetectorInput, label_count, label_of
from scoring.models.notes.detector.passages import Detection
from scoring.models.notes.detector.starter import StarterDetector
from scoring.models.notes.methods import Sizes
from scoring.models.notes.rules.terms import Terms
from scoring.models.notes.sequences import BiLSTM

# In log odds, where the score of a label starts if the starter gives it none.
_PRIOR_OTHER = -7.0
_PRIOR_DENIED = -30.0
# Small, so that a label which training never met says next to nothing.
_LABEL_STD = 0.05
_DROPOUT = 0.5
# What a factor's score costs for each squared unit of log odds that it lies from its start.
_RIDGE = 0.01


class Classifier(nn.Module):
    """A network whose `forward` gives the logit of some of the notes."""

    @torch.no_grad()
    def logits(self, notes: DetectorInput, chosen: Tensor) -> Tensor:
        logits = torch.zeros(len(notes))
        for batch in notes.batches(chosen):
            logits[batch] = self(notes, batch)
        return logits[chosen]

    def loss(self, notes: DetectorInput, chosen: Tensor, labels: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(self(notes, chosen), labels)


class Attended(NamedTuple):
    """What the decoder reads of some notes."""

    # [note, factor]: the rows of the factors, their labels, and their vectors with their attention.
    rows: Tensor
    mask: Tensor
    labels: Tensor
    inputs: Tensor
    # The encoder's.
    last_states: Tensor


class FactorReader(Classifier):
    """The layers that our detector shares with the paper's. Versions store them by these names."""

    def __init__(self, terms: Terms, sizes: Sizes, use_attention: bool, use_labels: bool) -> None:
        """The two switches are for the paper's ablations."""
        super().__init__()
        self.use_attention = use_attention
        self.use_labels = use_labels
        width = sizes.embedding
        hidden = sizes.detector
        self.labels = nn.Embedding(label_count(terms), width)
        self.times = nn.Embedding(len(TIMES), width)
        nn.init.normal_(self.labels.weight, std=_LABEL_STD)
        nn.init.normal_(self.times.weight, std=_LABEL_STD)
        self.dropout = nn.Dropout(_DROPOUT)
        self.encoder = BiLSTM(width, hidden)
        # Makes a factor's query for the attention.
        self.ask = nn.Linear(2 * width, 2 * hidden)
        self.decoder = BiLSTM(2 * width + 2 * hidden, hidden)

    def attend(self, notes: DetectorInput, chosen: Tensor) -> Attended:
        text, text_mask = notes.text(chosen)
        encoded, last_states = self.encoder(self.dropout(text), text_mask)

        rows, factor_mask = notes.factors.padded(chosen)
        labels = notes.labels[rows]
        times = notes.times[rows]
        if not self.use_labels:
            labels = times = torch.full_like(rows, BLANK)
        words = self.dropout(notes.factor_vectors[rows])
        factors = torch.cat([words, self.labels(labels) + self.times(times)], 2)

        queries = self.ask(factors)
        if self.use_attention:
            attended = scaled_dot_product_attention(queries, encoded, encoded, text_mask[:, None])
        else:
            attended = torch.zeros_like(queries)

        inputs = torch.cat([factors, self.dropout(attended)], 2)
        return Attended(rows, factor_mask, labels, inputs, self.dropout(last_states))


class Detector(FactorReader):
    def __init__(
        self, terms: Terms, sizes: Sizes, use_attention: bool = True, use_labels: bool = True
    ) -> None:
        super().__init__(terms, sizes, use_attention, use_labels)
        self.decide = nn.Linear(2 * sizes.detector, 1)
        # Each label's own score, which is added to the decoder's.
        self.prior = _prior(terms)
        self.own = nn.Parameter(self.prior.clone())

    def forward(self, notes: DetectorInput, chosen: Tensor) -> Tensor:
        return self._scores(self.attend(notes, chosen)).logsumexp(1)

    def loss(self, notes: DetectorInput, chosen: Tensor, labels: Tensor) -> Tensor:
        """A note's label does not say which factor decided it.

        So with no ridge, a plain "Had an MI" can lose its weight to the drugs that go with it.
        """
        read = self.attend(notes, chosen)
        scores = self._scores(read)
        moved = (scores - self.prior[read.labels])[read.mask]
        ridge = _RIDGE * moved.square().mean()
        return binary_cross_entropy_with_logits(scores.logsumexp(1), labels) + ridge

    def _scores(self, read: Attended) -> Tensor:
        """[note, factor]"""
        decoded, _ = self.decoder(read.inputs, read.mask, initial=read.last_states)
        scores: Tensor = self.decide(decoded)[..., 0] + self.own[read.labels]
        return scores.masked_fill(~read.mask, -torch.inf)

    @torch.no_grad()
    def detect(self, notes: DetectorInput) -> Detection:
        scores = torch.zeros(len(notes.labels))
        for batch in notes.batches(torch.arange(len(notes))):
            read = self.attend(notes, batch)
            scores[read.rows[read.mask]] = self._scores(read)[read.mask]
        factors = notes.mentions.with_columns(odds=scores.double().exp().numpy())
        return Detection(np.log(np.bincount(factors["note"], weights=factors["odds"])), factors)


def _prior(terms: Terms) -> Tensor:
    """So that a rare disease, or one in the other language, counts though training never met it."""
    starter = StarterDetector.shipped()
    statuses = pl.DataFrame({"assertion": get_args(Assertion), "subject": "patient"})
    own = terms.table.drop_nulls("factor").join(statuses, how="cross")
    otherwise = pl.when(assertion="absent").then(_PRIOR_DENIED).otherwise(_PRIOR_OTHER)
    scores = own.select(starter.log_odds.fill_null(otherwise).cast(pl.Float32)).to_series()
    labels = own.select(label_of(pl.col("assertion"))).to_series()
    prior = torch.full((label_count(terms),), _PRIOR_OTHER)
    prior[BLANK] = starter.blank
    prior[tensor_of(labels)] = tensor_of(scores)
    return prior
