"""What the detector reads: for each note, a sequence of tokens and a sequence of risk factors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self, get_args

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from scoring.contract.vocabulary.factors import Assertion, Time
from scoring.evaluation.logistic import Array
from scoring.models.common.tensors import stretches, tensor_of
from scoring.models.notes.extractor import Extracted
from scoring.models.notes.methods import Sizes
from scoring.models.notes.rules.terms import Terms
from scoring.models.notes.sequences import Sequences
from scoring.models.notes.text.arrays import run_starts
from scoring.models.notes.text.spans import covered
from scoring.models.notes.text.tokens import Tokens

# A factor's label is its term together with its status: one of the three assertions about the
# patient, or one status for anyone else.
_SOMEONE_ELSE = "not the patient's"
_STATUSES = [*get_args(Assertion), _SOMEONE_ELSE]
TIMES = list(get_args(Time))
# Each note's factors begin with a blank one, which stands for the note as a whole.
BLANK = 0

# With so few of each label, a long note costs time in line with its length.
_KEPT_PER_LABEL = 2
# Unless it reads the whole text, the detector reads so many tokens around these factors.
_TOKENS_AROUND_FACTOR = 8
_READ_AROUND = ["cvd", "atherosclerosis"]
_TOKENS_PER_BATCH = 16_000
# A factor takes about as much work as so many tokens.
_TOKENS_PER_FACTOR = 2


def label_count(terms: Terms) -> int:
    return 1 + terms.table.height * len(_STATUSES)


def label_of(status: pl.Expr) -> pl.Expr:
    """The label of the term in the column `entry`, with some status."""
    return 1 + pl.col("entry") * len(_STATUSES) + _position(status, _STATUSES)


def factors_of(mentions: pl.DataFrame, note_count: int, every: bool = False) -> pl.DataFrame:
    """Each note's blank, and then `every` mention or the first few of each `label`."""
    status = pl.when(subject="patient").then("assertion").otherwise(pl.lit(_SOMEONE_ELSE))
    labelled = mentions.with_columns(
        label=label_of(status), time=_position(pl.col("time_attribute"), TIMES)
    )
    if not every:
        labelled = labelled.filter(pl.int_range(pl.len()).over("note", "label") < _KEPT_PER_LABEL)
    blanks = pl.DataFrame({"note": np.arange(note_count), "label": BLANK, "time": BLANK})
    factors = pl.concat([blanks, labelled], how="diagonal_relaxed")
    return factors.sort("note", maintain_order=True)


@dataclass(frozen=True)
class DetectorInput:
    # The vector of each form, the form of each token that is read, and each note's tokens.
    vectors: Tensor
    forms: Tensor
    texts: Sequences
    # Each note's factors. The rest have a row per factor.
    factors: Sequences
    # The mention behind it, or nulls for a blank.
    mentions: pl.DataFrame
    factor_vectors: Tensor
    labels: Tensor
    times: Tensor

    @classmethod
    def of(cls, extracted: Extracted, sizes: Sizes) -> Self:
        tokens = extracted.tokens
        factors = factors_of(extracted.mentions, len(tokens.texts), every=sizes.as_published)
        read = np.ones(len(tokens), bool) if sizes.whole_text else _excerpts(tokens, factors)
        return cls(
            vectors=extracted.vectors,
            forms=torch.from_numpy(tokens.form[read]),
            texts=Sequences.end_to_end(torch.from_numpy(np.bincount(tokens.note[read]))),
            factors=Sequences.end_to_end(torch.from_numpy(np.bincount(factors["note"]))),
            mentions=factors,
            factor_vectors=_mean_vectors(extracted, factors),
            labels=tensor_of(factors["label"]),
            times=tensor_of(factors["time"]),
        )

    def __len__(self) -> int:
        return len(self.texts)

    def batches(self, chosen: Tensor) -> Iterator[Tensor]:
        work = self.texts.lengths + _TOKENS_PER_FACTOR * self.factors.lengths
        return Sequences(self.texts.starts, work).batches(chosen, _TOKENS_PER_BATCH)

    def text(self, chosen: Tensor) -> tuple[Tensor, Tensor]:
        """The padded token vectors of some notes, and their mask."""
        rows, mask = self.texts.padded(chosen)
        return nn.functional.embedding(self.forms[rows], self.vectors), mask


def _excerpts(tokens: Tokens, mentions: pl.DataFrame) -> Array:
    """The tokens around some of the mentions, and each note's first so that none is empty."""
    telling = mentions.filter(pl.col("factor").is_in(_READ_AROUND))
    first, last = tokens.around(telling, _TOKENS_AROUND_FACTOR)
    return np.asarray(covered(first, last, len(tokens)) | run_starts(tokens.note))


def _mean_vectors(extracted: Extracted, factors: pl.DataFrame) -> Tensor:
    """For each factor, the mean vector of its tokens. A blank has those of its whole note."""
    tokens = extracted.tokens
    notes = Sequences.end_to_end(torch.from_numpy(np.bincount(tokens.note)))
    starts = tensor_of(factors["first"].fill_null(0))
    lengths = tensor_of(factors["last"].fill_null(0)) - starts + 1
    blank = tensor_of(factors["first"].is_null())
    starts[blank] = notes.starts
    lengths[blank] = notes.lengths
    places, offsets = stretches(starts, lengths)
    forms = torch.from_numpy(tokens.form)[places]
    return nn.functional.embedding_bag(forms, extracted.vectors, offsets, mode="mean")


def _position(value: pl.Expr, values: list[str]) -> pl.Expr:
    return value.cast(pl.Enum(values)).to_physical().cast(pl.Int64)
