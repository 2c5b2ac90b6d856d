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
from scoring.models.notes.detector.passages import reasons_of, top_passages
from scoring.models.notes.detector.starter import StarterDetector
from scoring.models.notes.extractor import Extracted, Extractor, Taught
from scoring.models.notes.methods import Sizes
from scoring.models.notes.paper.detector import detector_class
from scoring.models.notes.paper.extractor import PaperExtractor
from scoring.models.notes.paper.tagger import Meaning
from scoring.models.notes.result_rows import MENTIONS, PASSAGES, result_rows
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.pipeline import rules_of
from scoring.models.notes.text.unreadable import UNREADABLE


class State(BaseModel, frozen=True):
    """What a version stores besides its weights."""

    sizes: Sizes
    lexicon: Lexicon
    taught: Taught = Taught()
    # Of the tags, if the tagger is the paper's.
    meanings: list[Meaning] | None = None
    starter: StarterDetector | None = None
    # None when there were too few labels to train the detector.
    calibration: Calibration | None


def stored_networks(extractor: nn.Module, detector: nn.Module) -> nn.Module:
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
        rules = rules_of(self.state.lexicon)
        sizes = self.state.sizes
        self.extract = (
            PaperExtractor(rules, sizes, self.state.meanings)
            if self.state.meanings
            else Extractor(rules, sizes, self.state.taught)
        )
        self.detector = detector_class(sizes)(rules.terms, sizes)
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
        if self.state.starter and CVD.name in self.card.starters:
            calibration = Calibration(slope=1, intercept=0)
            logits, factors = self.state.starter.detect(extracted.mentions, notes.height)
        elif calibration:
            logits, factors = self.detector.detect(DetectorInput.of(extracted, self.state.sizes))
        else:
            return notes.with_columns(reason=UNTRAINED), PASSAGES.to_frame()
        passages = top_passages(extracted.tokens, factors, calibration.slope)
        scored = notes.with_columns(
            reasons=reasons_of(passages, notes.height), probability=calibration(logits)
        )
        return scored, result_rows(passages, notes, PASSAGES)
