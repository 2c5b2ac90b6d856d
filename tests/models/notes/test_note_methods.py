"""The paper's method and the paper's comparison, each run through once."""

import pytest
from support import hospital, whole

from scoring.contract.progress import silent
from scoring.contract.version import EvaluationOptions, TrainingOptions
from scoring.models import MODELS
from scoring.models.notes.detector import training as detector_training
from scoring.models.notes.tagger import training as tagger_training


@pytest.fixture
def few_steps(monkeypatch):
    """Enough to run every path, and far too few to learn much."""
    monkeypatch.setattr(tagger_training, "STEPS", 20)
    monkeypatch.setattr(detector_training, "MAX_CHECKS", 1)
    monkeypatch.setattr(detector_training, "STEPS_PER_CHECK", 3)
    monkeypatch.setattr(detector_training, "PAPER_EPOCHS", 1)
    records = whole(hospital(400, seed=0).records)
    return records | {"notes": records["notes"].drop_nulls("cvd")}


def test_the_papers_method_has_the_papers_sizes(few_steps):
    artifact = MODELS["notes"].train(few_steps, TrainingOptions(method="paper"))
    scorer = MODELS["notes"].load(artifact)
    lstms = (scorer.extract.tagger.lstm, scorer.detector.encoder, scorer.detector.decoder)
    assert {lstm.forwards.hidden_size for lstm in lstms} == {256}
    assert scorer.extract.tagger.embedding.table.shape[1] == 100
    assert scorer({"notes": few_steps["notes"].head(5)}).scores["probability"].count() == 5
    assert "The paper's tagger needs 150 corrected notes" in artifact.card.remarks[-1]


@pytest.mark.slow
def test_evaluation_has_the_baselines_and_the_papers_comparison(few_steps):
    detection, taggers = MODELS["notes"].evaluate(
        few_steps, TrainingOptions(), EvaluationOptions(thorough=True), silent
    )
    auroc = {row["method"]: row["AUROC"] for row in detection.rows}
    assert set(auroc) == {
        *("RFAB", "TF-IDF", "keyword rules", "starter", "SVM", "ConvNet", "LSTM"),
        *("RFAB, no attention", "RFAB, no labels", "RFAB, random embeddings"),
    }
    # After three steps this is the work of the prior, which only the labels carry.
    assert auroc["RFAB"].low > 0.98 > auroc["RFAB, no labels"].high
    assert [row["method"] for row in taggers.rows] == ["rules alone", "CRF", "BiLSTM-CRF"]
