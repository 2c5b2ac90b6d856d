"""RFAB, the risk factor attention-based model.

A BiLSTM encodes the note's text. Each risk factor attends to that text, and a second BiLSTM
decodes the factors in order. Each factor gets a score in log odds, and the note's odds are the sum
of its factors' odds, so that any one of them can decide.

Before training, "had a stroke" has about the odds e^1.5 + e^-4, or a probability of 0.82. "Denies
stroke" has about e^-7 + e^-4, or 0.02. Training learns what the text and the other factors add.
"""

import polars as pl
import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from scoring.models.common.tensors import tensor_of
from scoring.models.notes.detector.inputs import BLANK, TIMES, DetectorInput, label_count, label_of
from scoring.models.notes.methods import Sizes
from scoring.models.notes.rules.terms import Terms
from scoring.models.notes.sequences import BiLSTM

# By definition, these confirm cardiovascular disease when they are said of the patient.
CONFIRMS_CVD = (
    (pl.col("factor") == "cvd")
    & (pl.col("kind") != "drug")
    & pl.col("value").ne_missing("unspecified")
)

# The prior, in log odds: where each label's own score starts.
_PRIOR_CONFIRMING = 1.5
_PRIOR_BLANK = -4.0
_PRIOR_OTHER = -7.0
# Small, so that a label which training never met says next to nothing.
_LABEL_STD = 0.05
_DROPOUT = 0.5


class Classifier(nn.Module):
    """A network whose `forward` gives the logit of some of the notes."""

    @torch.no_grad()
    def logits(self, notes: DetectorInput, chosen: Tensor) -> Tensor:
        logits = torch.zeros(len(notes))
        for batch in notes.batches(chosen):
            logits[batch] = self(notes, batch)
        return logits[chosen]


class Detector(Classifier):
    """Stored versions hold their weights under the names of these layers."""

    def __init__(
        self, terms: Terms, sizes: Sizes, use_attention: bool = True, use_labels: bool = True
    ) -> None:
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
        self.decide = nn.Linear(2 * hidden, 1)
        # Each label's own score, which is added to the decoder's.
        self.own = nn.Parameter(_prior(terms))

    def forward(self, notes: DetectorInput, chosen: Tensor) -> Tensor:
        return self.scores(notes, chosen).logsumexp(1)

    def scores(self, notes: DetectorInput, chosen: Tensor) -> Tensor:
        """[note, factor]"""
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
        decoded, _ = self.decoder(inputs, factor_mask, initial=self.dropout(last_states))
        scores: Tensor = self.decide(decoded)[..., 0] + self.own[labels]
        return scores.masked_fill(~factor_mask, -torch.inf)

    @torch.no_grad()
    def factor_scores(self, notes: DetectorInput) -> Tensor:
        """One for each row of `notes.mentions`."""
        scores = torch.zeros(len(notes.labels))
        for batch in notes.batches(torch.arange(len(notes))):
            rows, mask = notes.factors.padded(batch)
            scores[rows[mask]] = self.scores(notes, batch)[mask]
        return scores


def _prior(terms: Terms) -> Tensor:
    """So that a rare disease, or one in the other language, counts though training never met it."""
    confirming = terms.table.filter(CONFIRMS_CVD).select(label=label_of(pl.lit("present")))
    prior = torch.full((label_count(terms),), _PRIOR_OTHER)
    prior[BLANK] = _PRIOR_BLANK
    prior[tensor_of(confirming["label"])] = _PRIOR_CONFIRMING
    return prior
