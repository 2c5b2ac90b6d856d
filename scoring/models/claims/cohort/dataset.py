"""Examples with their features, ready to train on or to test on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from scoring.evaluation.logistic import Array
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.common.folds import TEST_FOLD

IS_TEST = pl.col("fold") == TEST_FOLD


@dataclass(frozen=True)
class Dataset:
    # With patient_id, index_date, age, sex, label, weight, as_last and fold. Each patient's are
    # together.
    examples: pl.DataFrame
    # A row for each of the examples.
    matrix: FeatureMatrix
    # How far back the features look.
    look_back_days: int
    # Each `patient_id`, with each `family` of code systems that their records use.
    families: pl.DataFrame

    @classmethod
    def empty(cls, examples: pl.DataFrame, look_back_days: int) -> Self:
        matrix = FeatureMatrix([], csr_array((0, 0), dtype=np.float32))
        families = examples.select("patient_id").with_columns(family=pl.lit(None, pl.String))
        return cls(examples, matrix, look_back_days, families)

    @classmethod
    def stacked(cls, parts: list[Self]) -> Self:
        """One after another."""
        return cls(
            examples=pl.concat(part.examples for part in parts),
            matrix=FeatureMatrix.stacked([part.matrix for part in parts]),
            look_back_days=parts[0].look_back_days,
            families=pl.concat(part.families for part in parts),
        )

    def with_folds(self, folds: pl.DataFrame) -> Self:
        """`folds` has a `fold` for each `patient_id`."""
        dealt = folds.select("patient_id", "fold").unique()
        return replace(
            self, examples=self.examples.join(dealt, "patient_id", maintain_order="left")
        )

    def where(self, condition: pl.Expr) -> "Dataset":
        chosen = self.examples.select(condition).to_series()
        examples = self.examples.filter(chosen)
        return Dataset(
            examples=examples,
            matrix=self.matrix.rows(chosen.to_numpy()),
            look_back_days=self.look_back_days,
            families=self.families.join(examples, on="patient_id", how="semi"),
        )

    def split(self) -> tuple["Dataset", "Dataset"]:
        """The training folds, and the test fold."""
        return self.where(~IS_TEST), self.where(IS_TEST)

    def patient_numbers(self) -> Array:
        """For each example, a number that stands for its patient. The numbers are in order."""
        return self.examples["patient_id"].rle_id().to_numpy()
