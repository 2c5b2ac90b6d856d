"""Scoring notes: their mentions, and the probability that each shows cardiovascular disease."""

import numpy as np
import polars as pl
from pydantic import BaseModel
from safetensors.torch import load
from torch import nn

from scoring.contract.frames import Records, Results
from scoring.contract.version import Artifact
from scoring.evaluation.calibration import Calibration
from scoring.models.common.devices import place
from scoring.models.common.scores import UNTRAINED, score_rows
from scoring.models.notes import CVD
from scoring.models.notes.detector.inputs import DetectorInput
from scoring.models.notes.detector.network import Detector
from scoring.models.notes.detector.passages import reasons_of, top_passages
from scoring.models.notes.extractor import Extracted, Extractor
from scoring.models.notes.methods import Sizes
from scoring.models.notes.result_rows import MENTIONS, PASSAGES, result_rows
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.text.unreadable import UNREADABLE


class State(BaseModel, frozen=True):
    """What a version stores besides its weights."""

    sizes: Sizes
    lexicon: Lexicon
    # The hashes of the words in the mentions that corrections added.
    taught_words: list[int]
    # None when there were too few labels to train the detector.
    calibration: Calibration | None


def stored_networks(extractor: Extractor, detector: Detector) -> nn.Module:
    """The networks under the names that their weights are stored by."""
    return nn.ModuleDict({"extractor": extractor, "detector": detector})


def note_inputs(texts: pl.Series, mentions: pl.DataFrame) -> pl.DataFrame:
    """What is watched for drift."""
    counts = np.bincount(mentions["note"], minlength=len(texts))
    return pl.DataFrame({"characters": texts.str.len_chars(), "mentions": counts})


class Scorer:
    def __init__(self, artifact: Artifact, device: str) -> None:
        self.card = artifact.card
        self.state = State.model_validate(artifact.state)
        rules = Rules(self.state.lexicon)
        self.extract = Extractor(rules, self.state.sizes, self.state.taught_words)
        self.detector = Detector(rules.terms, self.state.sizes)
        networks = stored_networks(self.extract, self.detector).eval()
        networks.load_state_dict(load(artifact.weights))
        place(networks, device)

    def __call__(self, records: Records) -> Results:
        notes = records["notes"].with_columns(reason=UNREADABLE, probability=None)
        readable = notes.filter(pl.col("reason").is_null())
        unreadable = notes.filter(pl.col("reason").is_not_null())
        mentions = MENTIONS.to_frame()
        passages = PASSAGES.to_frame()
        inputs = pl.DataFrame()
        if readable.height:
            extracted = self.extract(readable["text"])
            mentions = result_rows(extracted.mentions, readable, MENTIONS)
            inputs = note_inputs(readable["text"], extracted.mentions)
            inputs = inputs.with_columns(subject_id=readable["note_id"])
            readable, passages = self._detect(readable, extracted)
        subjects = pl.concat([readable, unreadable], how="diagonal_relaxed")
        subjects = subjects.rename({"note_id": "subject_id", "note_date": "index_date"})
        scores = score_rows(subjects, CVD, self.card)
        return Results(scores, {"mentions": mentions, "passages": passages}, inputs=inputs)

    def _detect(
        self, notes: pl.DataFrame, extracted: Extracted
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The notes with their `probability` and `reasons`, and the passages behind those."""
        calibration = self.state.calibration
        if calibration is None:
            return notes.with_columns(reason=UNTRAINED), PASSAGES.to_frame()
        inputs = DetectorInput.of(extracted, self.state.sizes)
        odds = self.detector.factor_scores(inputs).double().exp().numpy()
        factors = inputs.mentions.with_columns(odds=odds)
        note_odds = np.bincount(factors["note"], weights=odds)
        passages = top_passages(extracted.tokens, factors, calibration.slope)
        scored = notes.with_columns(
            reasons=reasons_of(passages, notes.height), probability=calibration(np.log(note_odds))
        )
        return scored, result_rows(passages, notes, PASSAGES)
