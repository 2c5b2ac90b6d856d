"""Dividing patients into folds, so that nobody is in both training and testing."""

import numpy as np
import polars as pl

FOLDS = 5
# Nothing is fitted on the patients of this fold.
TEST_FOLD = 0
TRAINING_FOLDS = range(1, FOLDS)


def deal_folds(
    examples: pl.DataFrame, labels: list[str], random: np.random.Generator
) -> pl.DataFrame:
    """Add `fold`: the same for all of a patient's rows, and stratified by these label columns.

    The patients are shuffled, sorted by label, and then dealt out like cards.
    """
    patients = (
        examples.group_by("patient_id")
        .agg(pl.col(label).max() for label in labels)
        .sort("patient_id")
    )
    folds = (
        patients.with_columns(draw=random.permutation(patients.height))
        .sort(*labels, "draw")
        .select("patient_id", fold=pl.int_range(pl.len()) % FOLDS)
    )
    return examples.join(folds, on="patient_id", maintain_order="left")


def rotated(examples: pl.DataFrame, test_fold: int) -> pl.DataFrame:
    """The folds renumbered so that this one is the test fold."""
    return examples.with_columns((pl.col("fold") + FOLDS - test_fold) % FOLDS)
