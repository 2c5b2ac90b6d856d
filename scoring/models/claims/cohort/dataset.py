"""Examples with their features, ready to train on or to test on."""

from dataclasses import dataclass

import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.common.folds import TEST_FOLD

IS_TEST = pl.col("fold") == TEST_FOLD


@dataclass(frozen=True)
class Dataset:
    # With patient_id, index_date, age, sex, label, weight, as_last and fold.
    examples: pl.DataFrame
    # A row for each of the examples.
    matrix: FeatureMatrix
    # How far back the features look.
    look_back_days: int
    # Each `patient_id`, with each `family` of code systems that their records use.
    families: pl.DataFrame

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
        """For each example, a number that stands for its patient."""
        return self.examples["patient_id"].rank("dense").to_numpy()
