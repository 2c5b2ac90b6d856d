"""Probabilities for test patients: those of one fold, or of every fold in turn."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import expit

from scoring.contract.progress import Progress, silent
from scoring.evaluation.logistic import Array
from scoring.models.common.cross_validation import cross_validate
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.tensors import tensor_of
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.exams import examples_of, up_to_last_example
from scoring.models.exams.cohort.selection import Cohort
from scoring.models.exams.config import Hyperparameters
from scoring.models.exams.evaluation.yardsticks import published
from scoring.models.exams.fitting import Fitted, fit
from scoring.models.exams.histories import Histories
from scoring.models.exams.predictor import Prediction, Predictor
from scoring.models.exams.starters import logits_of

# A method, a disease, and the probabilities of the test fold's examples.
Tested = Iterator[tuple[str, str, Array]]


def predicted_on_test_fold(
    cohort: Cohort, predictor: Predictor
) -> Iterator[tuple[str, Prediction]]:
    for disease in cohort.diseases:
        exams = up_to_last_example(cohort.exams.filter(fold=TEST_FOLD), disease)
        histories = Histories(exams, tensor_of(examples_of(exams, disease)["row"]))
        yield disease, predictor.of_only(disease)(histories)[disease]


def on_test_fold(cohort: Cohort, predictor: Predictor, method: str = "") -> Tested:
    for disease, prediction in predicted_on_test_fold(cohort, predictor):
        yield method, disease, expit(prediction.logits)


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


def on_test_patients(
    cohort: Cohort, fitted: Fitted, config: Hyperparameters
) -> dict[str, pl.DataFrame]:
    """For the card: each disease's test examples, with their `probability`."""

    def fit_and_test(part: Cohort) -> Tested:
        return on_test_fold(part, fit(part, config).predictor, "probability")

    tested = {}
    for _, disease, probabilities in on_test_fold(cohort, fitted.predictor):
        examples = examples_of(cohort.exams, disease).filter(fold=TEST_FOLD)
        tested[disease] = examples.with_columns(probability=probabilities)
    if fitted.linear_only:
        # One fold of few onsets would say nothing, so these are tested on every fold in turn.
        tested |= every_fold(replace(cohort, diseases=fitted.linear_only), fit_and_test)
    return {disease: rows.rename({"date": "index_date"}) for disease, rows in tested.items()}


def on_every_fold(
    cohort: Cohort, fitted: Fitted, tested: dict[str, pl.DataFrame]
) -> dict[str, pl.DataFrame]:
    """For the report: every example, as the parts that were not fitted to it score it."""
    found = {disease: tested[disease] for disease in fitted.linear_only}
    blended = replace(cohort, diseases=[name for name in cohort.diseases if name not in found])
    for disease, prediction in predicted_on_test_fold(blended, fitted.predictor):
        own = fitted.diseases[disease]
        parts = {
            name: np.concatenate([logits, prediction.parts[name]])
            for name, logits in own.out_of_fold.items()
        }
        columns = {"probability": expit(own.disease.blend(parts))}
        if "linear" in parts:
            columns["baseline: logistic regression"] = expit(parts["linear"])
        examples = [
            own.examples.rename({"date": "index_date"}),
            tested[disease].drop("probability"),
        ]
        found[disease] = pl.concat(examples).hstack(pl.DataFrame(columns))
    return found


def beside_published(
    examples: pl.DataFrame, disease: str, unmasked: pl.DataFrame, years: int
) -> pl.DataFrame:
    """With the published equation's probability, and the day of the `onset`."""
    keys = examples.select("patient_id", date="index_date")
    exams = keys.join(unmasked, on=keys.columns, maintain_order="left")
    logits = logits_of(published(years)[disease], exams, disease)
    baseline = (1 / (1 + (-logits).exp())).alias(f"baseline: {DISEASES[disease].published}")
    return examples.with_columns(baseline, onset=exams[f"{disease}_onset"]).drop("row", "fold")
