"""What RFAB is compared with."""

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from torch import Tensor, nn

from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array
from scoring.models.common.folds import TEST_FOLD
from scoring.models.notes.detector.inputs import DetectorInput
from scoring.models.notes.detector.network import Classifier
from scoring.models.notes.detector.starter import CONFIRMS_CVD
from scoring.models.notes.detector.training import VALIDATION_FOLD
from scoring.models.notes.methods import Sizes
from scoring.models.notes.sequences import BiLSTM

_CHINESE_CHARACTER_OR_WORD = r"[\u4e00-\u9fff]|[a-z]{2,}"
# Four times the scale is a sixteenth of the penalty. TF-IDF's small values need that.
_TF_IDF_SCALE = 4
_DROPOUT = 0.2
# Below any output of an LSTM, so that padding is never the maximum.
_LOWEST_STATE = -1


def keywords(mentions: pl.DataFrame, notes: int) -> Array:
    """1 for a note in which the rules find the patient's own cardiovascular disease."""
    found = mentions.filter(CONFIRMS_CVD, assertion="present", subject="patient")["note"]
    return pl.int_range(notes, eager=True).is_in(found.implode()).cast(pl.Float64).to_numpy()


def logistic_regression(examples: pl.DataFrame) -> Array:
    """The test fold's probabilities."""
    features = _TF_IDF_SCALE * _tf_idf(examples)
    labels = examples["label"].to_numpy()
    test = examples["fold"].to_numpy() == TEST_FOLD
    model = LogisticRegression(class_weight="balanced", max_iter=1000)
    model.fit(features[~test], labels[~test])
    return np.asarray(expit(model.decision_function(features[test])))


def linear_svm(examples: pl.DataFrame) -> Array:
    """The test fold's probabilities, from margins that are calibrated on the validation fold."""
    features = _tf_idf(examples)
    labels = examples["label"].to_numpy()
    weights = examples["weight"].to_numpy()
    test = examples["fold"].to_numpy() == TEST_FOLD
    validation = examples["fold"].to_numpy() == VALIDATION_FOLD
    training = ~test & ~validation
    model = LinearSVC(random_state=0).fit(features[training], labels[training])
    margins = model.decision_function(features)
    calibration = Calibration.fit(margins[validation], labels[validation], weights[validation])
    return calibration(margins[test])


def _tf_idf(examples: pl.DataFrame) -> csr_matrix:
    """A row for every note, with a vocabulary that the test fold had no part in."""
    vectorizer = TfidfVectorizer(token_pattern=_CHINESE_CHARACTER_OR_WORD, sublinear_tf=True)
    vectorizer.fit(examples.remove(fold=TEST_FOLD)["text"])
    return vectorizer.transform(examples["text"])


class ConvNet(Classifier):
    """Two convolutions over the text, with max pooling."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        filters = 2 * sizes.detector
        self.layers = nn.Sequential(
            nn.Dropout(_DROPOUT),
            nn.Conv1d(sizes.embedding, filters, kernel_size=3, padding=1),
            nn.ReLU(),
            nn.Conv1d(filters, filters, kernel_size=3, padding=1),
            nn.ReLU(),
        )
        self.decide = nn.Linear(filters, 1)

    def forward(self, notes: DetectorInput, chosen: Tensor) -> Tensor:
        text, mask = notes.text(chosen)
        channels_first = (text * mask[..., None]).transpose(1, 2)
        features = self.layers(channels_first) * mask[:, None]
        logits: Tensor = self.decide(features.amax(2))
        return logits[:, 0]


class TextLSTM(Classifier):
    """A BiLSTM over the text, with max pooling."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.dropout = nn.Dropout(_DROPOUT)
        self.lstm = BiLSTM(sizes.embedding, sizes.detector)
        self.decide = nn.Linear(2 * sizes.detector, 1)

    def forward(self, notes: DetectorInput, chosen: Tensor) -> Tensor:
        text, mask = notes.text(chosen)
        states, _ = self.lstm(self.dropout(text), mask)
        pooled = states.masked_fill(~mask[..., None], _LOWEST_STATE).amax(1)
        logits: Tensor = self.decide(pooled)
        return logits[:, 0]
