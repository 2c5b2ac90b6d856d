"""RFAB: an encoder of the text, a decoder of its risk factors, and attention between them."""

from dataclasses import dataclass
from typing import Self, get_args

import polars as pl
import torch
from torch import Tensor, nn

from scoring.models.notes.embedding import Sizes
from scoring.models.notes.extraction import Extracted
from scoring.models.notes.lexicon import Assertion, Time
from scoring.models.notes.sequences import BiLSTM, Runs
from scoring.models.tensors import tensor_of

_ASSERTIONS, _TIMES = get_args(Assertion), get_args(Time)
# For each entry: three assertions about the patient, and one label for anyone else.
_LABELS_PER_ENTRY = len(_ASSERTIONS) + 1
_TOKENS_PER_BATCH = 32_000


@dataclass(frozen=True)
class Notes:
    """What the detector reads. Each note's factors begin with a blank, so none has no factors."""

    source: Extracted
    texts: Runs
    factors: Runs
    factor_vectors: Tensor
    labels: Tensor
    times: Tensor

    @classmethod
    def of(cls, source: Extracted) -> Self:
        lengths = source.tokens["note"].rle().struct["len"]
        status = pl.when(subject="patient").then(_position("assertion", _ASSERTIONS))
        # Repeats add nothing, and without them a long note costs time in line with its length.
        factors = source.mentions.select(
            "note",
            "first",
            "last",
            label=1 + pl.col("entry") * _LABELS_PER_ENTRY + status.otherwise(len(_ASSERTIONS)),
            time=_position("time_attribute", _TIMES),
        ).unique(["note", "label", "time"], keep="first", maintain_order=True)
        blanks = pl.DataFrame({"note": pl.int_range(len(lengths), dtype=pl.UInt32, eager=True)})
        items = pl.concat([blanks, factors], how="diagonal").sort("note", maintain_order=True)
        covered = items.select(pl.int_ranges("first", pl.col("last") + 1)).to_series()
        words = Runs.of_lengths(tensor_of(covered.list.len().fill_null(0)))
        forms = source.forms[tensor_of(covered.explode().drop_nulls())]
        return cls(
            source=source,
            texts=Runs.of_lengths(tensor_of(lengths)),
            factors=Runs.of_lengths(tensor_of(items["note"].rle().struct["len"])),
            factor_vectors=nn.functional.embedding_bag(forms, source.vectors, words.starts),
            labels=tensor_of(items["label"].fill_null(0)),
            times=tensor_of(items["time"].fill_null(0)),
        )


def _position(name: str, values: tuple[str, ...]) -> pl.Expr:
    return pl.col(name).replace_strict(values, range(len(values)), return_dtype=pl.Int64)


class Detector(nn.Module):
    def __init__(self, entries: int, sizes: Sizes) -> None:
        super().__init__()
        width, hidden = sizes.embedding, sizes.detector
        self.labels = nn.Embedding(1 + entries * _LABELS_PER_ENTRY, width)
        self.times = nn.Embedding(len(_TIMES), width)
        # Small, so that a label which training never met says next to nothing.
        for table in (self.labels, self.times):
            nn.init.normal_(table.weight, std=0.05)
        self.dropout = nn.Dropout(0.5)
        self.encoder = BiLSTM(width, hidden)
        self.ask = nn.Linear(2 * width, 2 * hidden)
        self.decoder = BiLSTM(2 * width + 2 * hidden, hidden)
        self.decide = nn.Linear(2 * hidden, 1)

    def forward(self, notes: Notes, chosen: Tensor) -> Tensor:
        rows, real = notes.texts.padded(chosen)
        text = nn.functional.embedding(notes.source.forms[rows], notes.source.vectors)
        encoded, last_states = self.encoder(self.dropout(text), real)
        items, listed = notes.factors.padded(chosen)
        labels = self.labels(notes.labels[items]) + self.times(notes.times[items])
        factors = torch.cat([self.dropout(notes.factor_vectors[items]), labels], 2)
        attended = nn.functional.scaled_dot_product_attention(
            self.ask(factors), encoded, encoded, attn_mask=real[:, None]
        )
        inputs = torch.cat([factors, self.dropout(attended)], 2)
        decoded, _ = self.decoder(inputs, listed, self.dropout(last_states))
        # The strongest of each feature, not the last state: one mention anywhere can decide.
        logits: Tensor = self.decide(decoded.masked_fill(~listed[..., None], -1).amax(1))
        return logits[:, 0]

    @torch.no_grad()
    def logits(self, notes: Notes, chosen: Tensor) -> Tensor:
        logits = torch.zeros(len(notes.texts.starts))
        for batch in notes.texts.batches(chosen, _TOKENS_PER_BATCH):
            logits[batch] = self(notes, batch)
        return logits[chosen]
