"""Scoring notes: their mentions, and the probability that each shows cardiovascular disease."""

import numpy as np
import polars as pl
from pydantic import BaseModel
from safetensors.torch import load
from torch import nn

from scoring.contract.frames import MENTIONS, PASSAGES, Records, Results
from scoring.contract.version import Artifact
from scoring.evaluation.calibration import Calibration
from scoring.models.devices import place
from scoring.models.notes.detector import Detector, Notes
from scoring.models.notes.extraction import Extractor
from scoring.models.notes.lexicon import Lexicon
from scoring.models.notes.passages import explain
from scoring.models.notes.rules import UNREADABLE, Rules, owned
from scoring.models.notes.sizes import Sizes
from scoring.models.scores import UNTRAINED, score_rows

CUT_POINTS, LABELS = (0.2, 0.8), ("unlikely", "uncertain", "likely")


class State(BaseModel, frozen=True):
    sizes: Sizes
    lexicon: Lexicon
    # The hashes of the words in the mentions that corrections added.
    taught_words: list[int]
    # None when there were too few labels to train the detector.
    calibration: Calibration | None


def both(extractor: Extractor, detector: Detector) -> nn.Module:
    """The networks under the names that their weights are stored by."""
    return nn.ModuleDict({"extractor": extractor, "detector": detector})


def note_inputs(texts: pl.Series, mentions: pl.DataFrame) -> pl.DataFrame:
    counts = np.bincount(mentions["note"], minlength=len(texts))
    return pl.DataFrame({"characters": texts.str.len_chars(), "mentions": counts})


class Scorer:
    def __init__(self, artifact: Artifact, device: str) -> None:
        self.card = artifact.card
        self.state = state = State.model_validate(artifact.state)
        rules = Rules(state.lexicon)
        self.extract = Extractor(rules, state.sizes, state.taught_words)
        self.detector = Detector(rules.terms, state.sizes)
        networks = both(self.extract, self.detector).eval()
        networks.load_state_dict(load(artifact.weights))
        place(networks, device)

    def __call__(self, records: Records) -> Results:
        notes = records["notes"].with_columns(reason=UNREADABLE, probability=None)
        read, unread = (
            notes.filter(pl.col("reason").is_null() == wanted) for wanted in (True, False)
        )
        mentions, passages, inputs = MENTIONS.to_frame(), PASSAGES.to_frame(), pl.DataFrame()
        if read.height:
            extracted = self.extract(read["text"])
            mentions = owned(extracted.mentions, read, MENTIONS)
            inputs = note_inputs(read["text"], extracted.mentions).with_columns(
                subject_id=read["note_id"]
            )
            if calibration := self.state.calibration:
                items = Notes.of(extracted, self.state.sizes)
                odds = self.detector.factor_scores(items).double().exp().numpy()
                factors = items.mentions.with_columns(odds=odds)
                reasons, found = explain(extracted.tokens, factors, calibration.slope)
                passages = owned(found, read, PASSAGES)
                read = read.with_columns(
                    reasons.sort("note")["reasons"],
                    probability=calibration(np.log(np.bincount(factors["note"], odds))),
                )
            else:
                read = read.with_columns(reason=UNTRAINED)
        subjects = pl.concat([read, unread], how="diagonal_relaxed").rename(
            {"note_id": "subject_id", "note_date": "index_date"}
        )
        scores = score_rows(subjects, "cvd", self.card, LABELS, forecast=False)
        return Results(scores, mentions, passages, inputs=inputs)
