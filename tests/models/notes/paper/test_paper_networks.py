"""The paper's networks, made small, learn from annotations and labels alone."""

from dataclasses import replace
from itertools import product

import polars as pl
import pytest
from annotating import corrections
from support import notes, whole

from scoring.contract.version import TrainingOptions
from scoring.contract.vocabulary.factors import checksum
from scoring.models import MODELS
from scoring.models.notes import extractor_training, methods
from scoring.models.notes.detector import training as detector_training
from scoring.models.notes.detector.inputs import DetectorInput
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.tagger import training as tagger_training

# The rules know neither "zorb" nor "nix" nor "erst", and would find the obesity.
SENTENCES = [
    "Has [zorb|cvd].",
    "Nix [zorb|cvd assertion=absent].",
    "Erst [zorb|cvd time_attribute=before].",
    "Has obesity.",
]
LEADS = ["Knee pain.", "Cough today.", "Here for review.", "Back ache.", "Feels tired."] * 8


@pytest.fixture(scope="module")
def scorer():
    marked = [f"{lead} {sentence}" for lead, sentence in product(LEADS, SENTENCES)]
    corrected = corrections(Rules(Lexicon.shipped()), *marked).notes
    records = whole(notes(corrected["text"]))
    records["notes"] = records["notes"].with_columns(
        cvd=pl.col("text").str.contains("(Has|Erst) z")
    )
    records["corrections"] = records["notes"].select(
        "note_id",
        "patient_id",
        spans=corrected["spans"],
        checksum=pl.Series(map(checksum, corrected["text"])),
    )
    small = methods.METHODS["paper"].model_copy(
        update={"embedding": 16, "tagger": 16, "detector": 8}
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(methods.METHODS, "paper", small)
        patch.setattr(extractor_training, "MIN_NOTES_FOR_PAPER", 100)
        patch.setattr(tagger_training, "TOKENS_PER_BATCH", 160)
        patch.setattr(detector_training, "PAPER_EPOCHS", 6)
        patch.setattr(detector_training, "PAPER_RATE", 0.1)
        return MODELS["notes"].load(MODELS["notes"].train(records, TrainingOptions(method="paper")))


def test_the_tags_alone_give_the_category_time_and_assertion(scorer):
    ends = ["Has zorb.", "Nix zorb.", "Erst zorb.", "Has obesity."]
    made = scorer(notes([f"Knee ache. {end}" for end in ends]))
    assert made.details["mentions"]["note_id", "factor", "assertion", "time_attribute"].rows() == [
        ("0", "cvd", "present", "continuing"),
        ("1", "cvd", "absent", "continuing"),
        ("2", "cvd", "present", "before"),
    ]
    assert not scorer.card.starters
    assert (made.scores["probability"] > 0.5).to_list() == [True, False, True, False]


def test_a_note_with_no_mention_is_scored(scorer):
    made = scorer(notes(["Knee pain."]))
    assert made.details["mentions"].is_empty()
    assert made.scores["probability"].count() == 1


def test_the_detector_reads_every_mention_and_every_token(scorer):
    texts = pl.Series(["Has diabetes. " * 5])
    extracted = replace(scorer.extract(texts), mentions=scorer.extract.rules(texts))
    read = DetectorInput.of(extracted, scorer.state.sizes)
    assert read.factors.lengths.tolist() == [1 + 5]
    assert read.texts.lengths.tolist() == [15]
