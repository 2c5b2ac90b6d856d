"""From probabilities and reasons to the rows that a model hands back."""

from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel, model_validator

from scoring.contract.frames import SCORES
from scoring.evaluation.logistic import Array

FIVE_LABELS = ("very low", "low", "moderate", "high", "very high")
MAX_REASONS, MIN_CONTRIBUTION = 5, 0.05

UNTRAINED = pl.lit("too few outcomes to train on")
DECEASED = pl.when(pl.col("death_date").is_not_null()).then(pl.lit("deceased"))


class Categories(BaseModel, frozen=True):
    """A probability at a cut point belongs to the category above it."""

    cut_points: tuple[float, ...]
    labels: tuple[str, ...] = FIVE_LABELS

    @model_validator(mode="after")
    def _check(self) -> Self:
        cuts = list(self.cut_points)
        if cuts != sorted(cuts) or len(self.labels) != len(cuts) + 1:
            raise ValueError("Cut points must rise, and be one fewer than the labels")
        return self


def score_rows(
    subjects: pl.DataFrame, outcome: str, categories: Categories, horizon_years: int | None
) -> pl.DataFrame:
    """`subjects` has subject_id, patient_id, index_date, probability and reason, and may have
    flags and reasons."""
    scored = pl.when(pl.col("reason").is_null())
    probability = scored.then(pl.col("probability").cast(pl.Float64))
    category = sum(
        ((probability >= cut).cast(pl.Int16) for cut in categories.cut_points), pl.lit(1)
    )
    labels = dict(enumerate(categories.labels, start=1))
    rows = subjects.with_columns(
        *(scored.then(n if n in subjects else None).alias(n) for n in ("flags", "reasons")),
        outcome=pl.lit(outcome),
        probability=probability,
        category=category,
        category_label=category.replace_strict(labels, return_dtype=pl.String),
        horizon_years=pl.lit(horizon_years),
    )
    return rows.select(SCORES.names()).cast(SCORES)


def main_reasons(contributions: Array) -> tuple[Array, Array]:
    """The rows and columns of each row's largest contributions, in order: one at least."""
    # Rounded, so that the last bits of a sum cannot change the order.
    sizes = np.abs(contributions).round(3)
    ranked = np.argsort(-sizes, axis=1, kind="stable")[:, :MAX_REASONS]
    kept = np.take_along_axis(sizes, ranked, 1) >= MIN_CONTRIBUTION
    kept[:, 0] = True
    return np.nonzero(kept)[0], ranked[kept]


def pack_reasons(reasons: pl.DataFrame, key: str) -> pl.DataFrame:
    """`key` and `reasons`, from rows of input, words, value and contribution in order of rank.

    A contribution is the change in the score's log odds.
    """
    rounded = pl.col("contribution").cast(pl.Float64).round(3)
    encoded = pl.struct("input", "words", "value", rounded).struct.json_encode()
    return (
        reasons.select(key, reasons=encoded)
        .group_by(key)
        .agg(pl.col("reasons").str.join(","))
        .with_columns(reasons="[" + pl.col("reasons") + "]")
    )
