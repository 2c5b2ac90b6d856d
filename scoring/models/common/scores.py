"""From probabilities and reasons to the rows that a model hands back."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from scoring.contract.frames import SCORES
from scoring.contract.outcomes import Outcome
from scoring.contract.version import Card
from scoring.evaluation.logistic import Array

MAX_REASONS = 5
# In log odds. A smaller contribution is a reason only if it is the largest.
MIN_CONTRIBUTION = 0.05

UNTRAINED = pl.lit("too few outcomes to train on")
STARTER_FLAG = pl.lit("starter model, not trained at this site")
DECEASED = pl.when(pl.col("death_date").is_not_null()).then(pl.lit("deceased"))


def score_rows(subjects: pl.DataFrame, outcome: Outcome, card: Card) -> pl.DataFrame:
    """One outcome's rows of SCORES.

    `subjects` has subject_id, patient_id, index_date, probability and reason, and may have flags,
    reasons and facts. A subject with a `reason` gets no score.
    """
    absent = [name for name in ("flags", "reasons", "facts") if name not in subjects]
    if_scored = pl.when(pl.col("reason").is_null())
    probability: pl.Expr = if_scored.then(pl.col("probability").cast(pl.Float64))
    if outcome.name in card.recalibration:
        probability = _recalibrated(probability, *card.recalibration[outcome.name])
    category = category_of(pl.col("probability"), card.cut_points[outcome.name])
    labels = dict(enumerate(outcome.labels, start=1))
    flags = pl.col("flags")
    if outcome.name in card.starters:
        flags = pl.concat_str(STARTER_FLAG, flags, separator="; ", ignore_nulls=True)
    rows = (
        subjects.with_columns(pl.lit(None).alias(name) for name in absent)
        .with_columns(
            outcome=pl.lit(outcome.name),
            probability=probability,
            horizon_years=pl.lit(card.options.horizon_years if outcome.forecast else None),
            flags=if_scored.then(flags),
            reasons=if_scored.then("reasons"),
        )
        .with_columns(
            category=category,
            category_label=category.replace_strict(labels, return_dtype=pl.String),
        )
    )
    return rows.select(SCORES.names()).cast(SCORES)


def _recalibrated(probability: pl.Expr, slope: float, intercept: float) -> pl.Expr:
    logit = (probability / (1 - probability)).log()
    return 1 / (1 + (-slope * logit - intercept).exp())


def category_of(probability: pl.Expr, cut_points: Sequence[float]) -> pl.Expr:
    """A probability at a cut point belongs to the category above it."""
    return sum(((probability >= cut).cast(pl.Int16) for cut in cut_points), pl.lit(1, pl.Int16))


def tested_rows(
    examples: pl.DataFrame,
    outcome: str,
    day: str,
    probabilities: Array,
    cut_points: Sequence[float],
) -> pl.DataFrame:
    """Test examples as `Artifact.tested` holds them. `day` names their index date."""
    rows = examples.select("patient_id", "label", "weight", outcome=pl.lit(outcome), index_date=day)
    rows = rows.with_columns(probability=probabilities)
    return rows.with_columns(category=category_of(pl.col("probability"), cut_points))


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
