"""The paper's BiLSTM-CRF. It reads every token, with no hint from the lexicon.

A tag holds a mention's category and time, as the paper's "HyC" is hypertension that continues. Ours
also hold the assertion and subject, which the paper's corpus did not mark and our results need.
"""

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from scoring.contract.vocabulary.factors import Assertion, Sex, Subject, Time
from scoring.models.notes.methods import Sizes
from scoring.models.notes.sequences import BiLSTM, Sequences
from scoring.models.notes.tagger.network import SpanFinder, TaggerInput
from scoring.models.notes.text.arrays import latest, run_starts
from scoring.models.notes.text.tokens import Tokens

# Sentences that start within so many tokens are read together, so a heading stays with its text.
_PASSAGE_TOKENS = 32
_MAX_PASSAGE_TOKENS = 128
_DROPOUT = 0.5


class Meaning(BaseModel, frozen=True):
    """What a pair of B and I tags stands for."""

    # The factor and kind, as a position in `Terms.labels`.
    label: int
    time_attribute: Time
    assertion: Assertion
    subject: Subject
    sex: Sex | None


class PaperTagger(SpanFinder):
    def __init__(self, meanings: list[Meaning], sizes: Sizes) -> None:
        super().__init__(len(meanings), sizes)
        width = 2 * sizes.tagger
        self.parts = _parts_of_tags(meanings)
        self.dropout = nn.Dropout(_DROPOUT)
        self.lstm = BiLSTM(sizes.embedding, sizes.tagger)
        self.squash = nn.Sequential(nn.Linear(width, sizes.tagger), nn.Tanh())
        self.emit = nn.Linear(sizes.tagger, len(self.parts))

    def forward(self, inputs: TaggerInput, rows: Tensor, mask: Tensor) -> Tensor:
        words = self.embedding(inputs.subwords, inputs.forms[rows])
        states, _ = self.lstm(self.dropout(words), mask)
        emissions: Tensor = self.emit(self.squash(states)) @ self.parts
        return emissions


def _parts_of_tags(meanings: list[Meaning]) -> Tensor:
    """[part, tag]. A tag's score is the sum of its parts', such as B, a category and a time.

    So what is learned of denying one factor holds for the others too.
    """
    tags: list[list[object]] = [["O"]]
    for meaning in meanings:
        tags += [[edge, (edge, meaning.label), *meaning] for edge in "BI"]
    parts = dict.fromkeys(part for tag in tags for part in tag)
    return torch.tensor([[float(part in tag) for tag in tags] for part in parts])


def passages(tokens: Tokens) -> Sequences:
    """All the tokens, in stretches of a sentence or a few. A note's do not depend on its batch."""
    place = np.arange(len(tokens))
    note_start = latest(run_starts(tokens.note))
    sentence_start = latest(run_starts(tokens.sentence))
    block = (sentence_start - note_start) // _PASSAGE_TOKENS
    starts = run_starts(tokens.note) | run_starts(block)
    starts |= (place - latest(starts)) % _MAX_PASSAGE_TOKENS == 0
    return Sequences.end_to_end(torch.from_numpy(np.bincount(starts.cumsum() - 1)))
