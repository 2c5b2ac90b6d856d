"""The detector learns what its prior cannot know."""

import polars as pl
import torch
from sklearn.metrics import roc_auc_score

from scoring.models.common.folds import FOLDS, TEST_FOLD
from scoring.models.common.seeding import seeded
from scoring.models.notes.detector import training
from scoring.models.notes.detector.inputs import DetectorInput
from scoring.models.notes.detector.network import Detector
from scoring.models.notes.extractor import Extracted
from scoring.models.notes.methods import METHODS
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.text.tokenizer import tokenize

FILLER = ["knee", "rash", "cough", "tired", "clinic", "letter", "review", "walks", "sleeps", "eats"]


def auroc_after_training(rules, telling_word):
    """Every note has the same mention. Only a word among the others tells its label."""
    sizes = METHODS["default"]
    with seeded(0) as random:
        words = random.choice(["amber", "violet"], 300)
        texts = pl.Series(
            "Stroke " + " ".join(random.permutation([word, *random.choice(FILLER, 4)]))
            for word in words
        )
        examples = pl.DataFrame({"label": words == telling_word})
        examples = examples.with_columns(fold=pl.int_range(pl.len()) % FOLDS)
        tokens = tokenize(texts)
        vectors = torch.randn(len(tokens.vocabulary), sizes.embedding)
        notes = DetectorInput.of(Extracted(tokens, rules(texts), vectors), sizes)
        detector = Detector(rules.terms, sizes)
        training.train_classifier(detector, notes, examples, sizes)
    # The network's own logits, so that calibration gets no credit.
    logits = detector.logits(notes, torch.arange(len(notes)))
    tested = examples.with_columns(logit=logits.numpy()).filter(fold=TEST_FOLD)
    return roc_auc_score(tested["label"], tested["logit"])


def test_the_detector_learns_from_the_words_around_a_mention(monkeypatch):
    monkeypatch.setattr(training, "MAX_CHECKS", 4)
    rules = Rules(Lexicon.shipped())
    # The same notes and first weights with opposite labels: untrained, the two would add up to 1.
    assert auroc_after_training(rules, "amber") > 0.95
    assert auroc_after_training(rules, "violet") > 0.95
