"""What RFAB is compared with."""

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from torch import Tensor, nn

from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array
from scoring.models.notes.detector import CONFIRMS, Classifier, Notes
from scoring.models.notes.learning import VALIDATION_FOLD
from scoring.models.notes.sequences import BiLSTM
from scoring.models.notes.sizes import Sizes
from scoring.models.training import TEST_FOLD


def keywords(mentions: pl.DataFrame, notes: int) -> Array:
    """1 for a note in which the rules find the patient's own cardiovascular disease."""
    found = mentions.filter(CONFIRMS, assertion="present", subject="patient")["note"]
    return pl.int_range(notes, eager=True).is_in(found.implode()).cast(pl.Float64).to_numpy()


def linear(examples: pl.DataFrame, svm: bool) -> Array:
    """The test fold's probabilities, from TF-IDF of words and Chinese characters."""
    folds, labels = examples["fold"].to_numpy(), examples["label"].to_numpy()
    test, validation = folds == TEST_FOLD, folds == VALIDATION_FOLD
    vectorizer = TfidfVectorizer(token_pattern=r"[\u4e00-\u9fff]|[a-z]{2,}", sublinear_tf=True)
    matrix = vectorizer.fit(examples["text"].filter(~test)).transform(examples["text"])
    if not svm:
        # Four times the scale is a sixteenth of the penalty. TF-IDF's small values need that.
        fitted = LogisticRegression(class_weight="balanced", max_iter=1000)
        fitted.fit(4 * matrix[~test], labels[~test])
        return np.asarray(expit(fitted.decision_function(4 * matrix[test])))
    training = ~test & ~validation
    margins = (
        LinearSVC(random_state=0).fit(matrix[training], labels[training]).decision_function(matrix)
    )
    weights = examples["weight"].to_numpy()[validation]
    return Calibration.fit(margins[validation], labels[validation], weights)(margins[test])


class ConvNet(Classifier):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        filters = 2 * sizes.detector
        self.layers = nn.Sequential(
            nn.Dropout(0.2),
            nn.Conv1d(sizes.embedding, filters, 3, padding=1),
            nn.ReLU(),
            nn.Conv1d(filters, filters, 3, padding=1),
            nn.ReLU(),
        )
        self.decide = nn.Linear(filters, 1)

    def forward(self, notes: Notes, chosen: Tensor) -> Tensor:
        text, real = notes.text(chosen)
        features = self.layers((text * real[..., None]).transpose(1, 2)) * real[:, None]
        logits: Tensor = self.decide(features.amax(2))
        return logits[:, 0]


class TextLSTM(Classifier):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.dropout, self.lstm = nn.Dropout(0.2), BiLSTM(sizes.embedding, sizes.detector)
        self.decide = nn.Linear(2 * sizes.detector, 1)

    def forward(self, notes: Notes, chosen: Tensor) -> Tensor:
        text, real = notes.text(chosen)
        states, _ = self.lstm(self.dropout(text), real)
        logits: Tensor = self.decide(states.masked_fill(~real[..., None], -1).amax(1))
        return logits[:, 0]
