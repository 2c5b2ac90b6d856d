"""Scoring notes: their mentions, and the probability that each shows cardiovascular disease."""

import polars as pl
import torch
from pydantic import BaseModel
from safetensors.torch import load
from torch import nn

from scoring.contract.frames import MENTIONS, Records, Results
from scoring.contract.version import Artifact
from scoring.evaluation.calibration import Calibration
from scoring.models.notes.detector import Detector, Notes
from scoring.models.notes.embedding import Sizes
from scoring.models.notes.extraction import UNREADABLE, Extractor
from scoring.models.notes.lexicon import Lexicon
from scoring.models.notes.tagger import Tagger
from scoring.models.scores import UNTRAINED, Categories, score_rows


class State(BaseModel, frozen=True):
    sizes: Sizes
    lexicon: Lexicon
    # None when there were too few labels to train the detector.
    calibration: Calibration | None
    categories: Categories = Categories(
        cut_points=(0.2, 0.8), labels=("unlikely", "uncertain", "likely")
    )


def both(tagger: Tagger, detector: Detector) -> nn.Module:
    """The two networks under the names that their weights are stored by."""
    return nn.ModuleDict({"tagger": tagger, "detector": detector})


class Scorer:
    def __init__(self, artifact: Artifact) -> None:
        self.state = state = State.model_validate(artifact.state)
        entries = len(state.lexicon.terms)
        tagger, self.detector = Tagger(entries, state.sizes), Detector(entries, state.sizes)
        both(tagger, self.detector).eval().load_state_dict(load(artifact.weights))
        self.extract = Extractor(state.lexicon, tagger, state.sizes)

    def __call__(self, records: Records) -> Results:
        notes = records["notes"].with_columns(reason=UNREADABLE, probability=None)
        read, unread = (
            notes.filter(pl.col("reason").is_null() == wanted) for wanted in (True, False)
        )
        mentions = MENTIONS.to_frame()
        if read.height:
            read, mentions = self._read(read)
        subjects = pl.concat([read, unread], how="vertical_relaxed").rename(
            {"note_id": "subject_id", "note_date": "index_date"}
        )
        return Results(score_rows(subjects, "cvd", self.state.categories, None), mentions)

    def _read(self, notes: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        extracted = self.extract(notes["text"])
        owners = notes.select("note_id", "patient_id")[extracted.mentions["note"]]
        mentions = extracted.mentions.with_columns(owners).select(MENTIONS.names()).cast(MENTIONS)
        if self.state.calibration is None:
            return notes.with_columns(reason=UNTRAINED), mentions
        logits = self.detector.logits(Notes.of(extracted), torch.arange(notes.height))
        return notes.with_columns(probability=self.state.calibration(logits.numpy())), mentions
