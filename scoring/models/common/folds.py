"""Dividing patients into folds, so that nobody is in both training and testing."""

from hashlib import blake2b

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

    The test fold is the fifth with the lowest `lots`, whatever the seed. So a site's versions all
    leave out much the same patients, and can be compared on them. The rest are shuffled, and then
    dealt out like cards.
    """
    patients = (
        examples.group_by("patient_id")
        .agg(pl.col(label).max() for label in labels)
        .sort("patient_id")
    )
    place = pl.int_range(pl.len())
    # Each group of one label gives up as many as dealing them all out would.
    share = (place % FOLDS == TEST_FOLD).cast(pl.Int64)
    marked = (
        patients.with_columns(
            lot=lots(patients["patient_id"]), draw=random.permutation(patients.height)
        )
        .sort(*labels, "lot")
        .with_columns(share=share)
        .with_columns(is_test=(place < pl.col("share").sum()).over(labels or pl.lit(0)))
    )
    folds = marked.sort("is_test", *labels, "draw").select(
        "patient_id", fold=pl.when("is_test").then(TEST_FOLD).otherwise(place % (FOLDS - 1) + 1)
    )
    return examples.join(folds, on="patient_id", maintain_order="left")


def lots(patients: pl.Series) -> pl.Series:
    """A number from 0 to 1 for each id. Polars's own hash may change with its release."""
    digests = (blake2b(str(patient).encode(), digest_size=4).digest() for patient in patients)
    return pl.Series([int.from_bytes(digest) / 2**32 for digest in digests], dtype=pl.Float64)


def rotated(examples: pl.DataFrame, test_fold: int) -> pl.DataFrame:
    """The folds renumbered so that this one is the test fold."""
    return examples.with_columns((pl.col("fold") + FOLDS - test_fold) % FOLDS)
