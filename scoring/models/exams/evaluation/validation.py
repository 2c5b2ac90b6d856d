"""Probabilities for test patients: those of one fold, or of every fold in turn."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import expit

from scoring.evaluation.logistic import Array
from scoring.models.common.folds import FOLDS, TEST_FOLD, rotated
from scoring.models.common.tensors import tensor_of
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.features import Histories
from scoring.models.exams.fitting import Cohort
from scoring.models.exams.predictor import Predictor

# A method, a disease, and the probabilities of the test fold's examples.
Tested = Iterator[tuple[str, str, Array]]


def on_test_fold(cohort: Cohort, predictor: Predictor, method: str = "") -> Tested:
    exams = cohort.exams.filter(fold=TEST_FOLD)
    for disease in cohort.diseases:
        histories = Histories(exams, tensor_of(examples_of(exams, disease)["row"]))
        yield method, disease, expit(predictor(histories)[disease].logits)


def every_fold(cohort: Cohort, test: Callable[[Cohort], Tested]) -> dict[str, pl.DataFrame]:
    """Each disease's examples, with a column of probabilities for each method."""
    examples = {disease: examples_of(cohort.exams, disease) for disease in cohort.diseases}
    found: dict[str, dict[str, Array]] = defaultdict(dict)
    for fold in range(FOLDS):
        for method, disease, probabilities in test(
            replace(cohort, exams=rotated(cohort.exams, fold))
        ):
            column = found[disease].setdefault(method, np.zeros(examples[disease].height))
            column[examples[disease]["fold"].to_numpy() == fold] = probabilities
    return {disease: frame.with_columns(**found[disease]) for disease, frame in examples.items()}
