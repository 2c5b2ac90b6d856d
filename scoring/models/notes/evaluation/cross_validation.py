"""Cross-validating the detector by patient, beside its baselines and ablations."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
import torch
from scipy.special import expit

from scoring.contract.evidence import Row, Table
from scoring.contract.progress import Progress
from scoring.evaluation.logistic import Array
from scoring.evaluation.metrics import Confusion, Tally, at_cut, estimate
from scoring.models.common.cross_validation import cross_validate
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.seeding import seeded
from scoring.models.notes.corpus import Corpus
from scoring.models.notes.detector.inputs import DetectorInput
from scoring.models.notes.detector.network import Classifier
from scoring.models.notes.detector.starter import StarterDetector
from scoring.models.notes.detector.training import train_classifier
from scoring.models.notes.evaluation import baselines
from scoring.models.notes.extractor import Extracted
from scoring.models.notes.extractor_training import train_extractor
from scoring.models.notes.methods import Sizes
from scoring.models.notes.paper.detector import detector_class
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.rules.terms import Terms

_EXAMPLE = ("patient_id", "label", "weight")
F1_CUT = 0.5
FIGURES = {
    "AUROC": Tally.auroc,
    "weighted F1": at_cut(F1_CUT, Confusion.weighted_f1),
    "F1": at_cut(F1_CUT, Confusion.f1),
    "Brier": Tally.brier,
}


def compare_detectors(
    corpus: Corpus,
    rules: Rules,
    sizes: Sizes,
    thorough: bool,
    random: np.random.Generator,
    progress: Progress,
) -> Table:
    labelled = corpus.labelled
    starter = StarterDetector.shipped()

    def fit_and_test(examples: pl.DataFrame) -> pl.DataFrame:
        predictions = _predict_test_fold(examples, corpus, rules, sizes, thorough, random)
        test = examples.filter(fold=TEST_FOLD)
        mentions = rules(test["text"])
        predictions["keyword rules"] = baselines.keywords(mentions, test.height)
        predictions["starter"] = expit(starter.detect(mentions, test.height).logits)
        return test.select(*_EXAMPLE, **predictions)

    tested = cross_validate(labelled, fit_and_test, progress, "Evaluating notes")
    rows: list[Row] = [
        {"method": column.name, **estimate(tested, column.cast(pl.Float64).to_numpy(), FIGURES)}
        for column in tested.drop(_EXAMPLE)
    ]
    note = (
        f"Five folds by patient: {labelled.height:,} notes, {labelled['label'].sum():,} with "
        f"present or past cardiovascular disease. It is no forecast. F1 is at {F1_CUT}."
    )
    return Table("cvd", rows, note)


def _predict_test_fold(
    examples: pl.DataFrame,
    corpus: Corpus,
    rules: Rules,
    sizes: Sizes,
    thorough: bool,
    random: np.random.Generator,
) -> dict[str, Array]:
    """By each model, trained afresh on the other folds, embeddings and all, as `train` would."""
    seen = corpus.without_patients(examples.filter(fold=TEST_FOLD))
    extractor = train_extractor(seen, rules, sizes, random)
    extracted = extractor(examples["text"])
    predictions = {}
    # Seeded apart, so that asking for more models changes none of the others.
    with seeded(int(random.integers(2**32))):
        for name, network, notes in _networks(extracted, rules.terms, sizes, thorough):
            _, predictions[name] = train_classifier(network, notes, examples, sizes)
    predictions["TF-IDF"] = baselines.logistic_regression(examples)
    if thorough:
        predictions["SVM"] = baselines.linear_svm(examples)
    return predictions


def _networks(
    extracted: Extracted, terms: Terms, sizes: Sizes, thorough: bool
) -> Iterator[tuple[str, Classifier, DetectorInput]]:
    """Each untrained network, with its name and what it reads."""
    notes = DetectorInput.of(extracted, sizes)
    detector = detector_class(sizes)
    yield "RFAB", detector(terms, sizes), notes
    if not thorough:
        return
    yield "RFAB, no attention", detector(terms, sizes, use_attention=False), notes
    yield "RFAB, no labels", detector(terms, sizes, use_labels=False), notes
    random_vectors = torch.randn_like(extracted.vectors) * extracted.vectors.std()
    at_random = DetectorInput.of(replace(extracted, vectors=random_vectors), sizes)
    yield "RFAB, random embeddings", detector(terms, sizes), at_random
    whole_text = DetectorInput.of(extracted, sizes.model_copy(update={"whole_text": True}))
    yield "ConvNet", baselines.ConvNet(sizes), whole_text
    yield "LSTM", baselines.TextLSTM(sizes), whole_text
