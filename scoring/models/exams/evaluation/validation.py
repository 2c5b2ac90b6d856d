"""Probabilities for test patients: those of one fold, or of every fold in turn."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import polars as pl
from scipy.special import expit

from scoring.contract.progress import Progress, silent
from scoring.evaluation.logistic import Array
from scoring.models.common.cross_validation import cross_validate
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.tensors import tensor_of
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.cohort.selection import Cohort
from scoring.models.exams.histories import Histories
from scoring.models.exams.predictor import Predictor

# A method, a disease, and the probabilities of the test fold's examples.
Tested = Iterator[tuple[str, str, Array]]


def on_test_fold(cohort: Cohort, predictor: Predictor, method: str = "") -> Tested:
    exams = cohort.exams.filter(fold=TEST_FOLD)
    for disease in cohort.diseases:
        histories = Histories(exams, tensor_of(examples_of(exams, disease)["row"]))
        yield method, disease, expit(predictor(histories)[disease].logits)


def every_fold(
    cohort: Cohort,
    test: Callable[[Cohort], Tested],
    progress: Progress = silent,
    step: str = "Evaluating exams",
) -> dict[str, pl.DataFrame]:
    """Each disease's examples, with a column of probabilities for each method."""

    def fit_and_test(exams: pl.DataFrame) -> pl.DataFrame:
        parts = []
        for method, disease, probabilities in test(replace(cohort, exams=exams)):
            rows = examples_of(exams, disease).filter(fold=TEST_FOLD).select("row")
            parts.append(
                rows.with_columns(
                    method=pl.lit(method),
                    disease=pl.lit(disease),
                    probability=pl.Series(probabilities, dtype=pl.Float64),
                )
            )
        return pl.concat(parts)

    found = cross_validate(cohort.exams, fit_and_test, progress, step)
    tested = {}
    for disease in cohort.diseases:
        by_method = found.filter(disease=disease).pivot("method", index="row", values="probability")
        examples = examples_of(cohort.exams, disease)
        tested[disease] = examples.join(by_method, on="row", maintain_order="left")
    return tested
