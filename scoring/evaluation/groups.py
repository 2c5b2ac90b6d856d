"""Figures for groups of patients, with small groups kept out of sight."""

import numpy as np
import polars as pl
from scipy.stats import chi2

from scoring.contract.evidence import Row
from scoring.contract.privacy import SMALLEST_CELL
from scoring.contract.validation import Decision, Group
from scoring.evaluation import curves
from scoring.evaluation.decisions import decide
from scoring.evaluation.metrics import Tally, estimate, patient_counts, tally

TOO_FEW = "too few"
DIMENSIONS = ("all", "category", "sex", "age", "race", "clinic")
_WITHOUT_COUNTS = {"dimension", "name", "predicted", "auroc", "slope", "decision"}
_AGE_BANDS = {85: "85+", 75: "75-84", 65: "65-74", 55: "55-64", 45: "45-54", 0: "0-44"}


def age_band(age: pl.Expr) -> pl.Expr:
    return pl.coalesce(pl.when(age >= low).then(pl.lit(band)) for low, band in _AGE_BANDS.items())


def groups_of(tested: pl.DataFrame, dimension: str) -> dict[str, pl.DataFrame]:
    """By name, in the order of the names."""
    named = tested.sort(dimension, nulls_last=True, maintain_order=True).with_columns(
        pl.col(dimension).cast(pl.String).fill_null("unknown")
    )
    return {part[dimension][0]: part for part in named.partition_by(dimension)}


def by_group(tested: pl.DataFrame, dimension: str, threshold: float | None = None) -> list[Group]:
    """With complementary suppression: a small group takes others with it into hiding."""
    named = groups_of(tested, dimension)
    parts = list(named.values())
    groups = [_group(part, dimension, name, threshold) for name, part in named.items()]
    hidden = [part for part, group in zip(parts, groups, strict=True) if not group.patients]
    # The total less the shown groups is the sum of the hidden ones, so more are hidden until that
    # sum could be split in many ways. They go by name: a choice by size would bound their counts.
    for at, group in enumerate(groups):
        if group.patients and hidden and min(patient_counts(pl.concat(hidden))) < 2 * SMALLEST_CELL:
            hidden.append(parts[at])
            # A rate would give the counts back. These figures do not.
            groups[at] = Group(**group.model_dump(include=_WITHOUT_COUNTS))
    return groups


def rows_of(groups: list[Group]) -> list[Row]:
    """As `evaluate` prints them."""
    return [
        {
            "by": group.dimension,
            "group": group.name,
            "patients": group.patients or ("hidden" if group.auroc else TOO_FEW),
            "with outcome": group.with_outcome,
            "predicted": group.predicted,
            "observed": group.observed,
            "observed/expected": group.observed_over_expected,
            "AUROC": group.auroc,
            "slope": group.slope,
            **_at_threshold(group.decision),
        }
        for group in groups
    ]


def _at_threshold(decision: Decision | None) -> Row:
    if decision is None:
        return {}
    return {
        "flagged": decision.flagged,
        "sensitivity": decision.sensitivity,
        "specificity": decision.specificity,
        "PPV": decision.ppv,
    }


def _group(tested: pl.DataFrame, dimension: str, name: str, threshold: float | None) -> Group:
    having, without = patient_counts(tested)
    group = Group(dimension=dimension, name=name)
    if having + without < SMALLEST_CELL:
        return group
    # Neither the mean risk nor the share flagged tells anything of the outcomes.
    probabilities = tested["probability"].to_numpy()
    found: dict[str, object] = {
        "predicted": curves.rounded(np.average(probabilities, weights=tested["weight"]))
    }
    if threshold is not None and dimension != "category":
        found["decision"] = decide(tally(tested, probabilities), threshold, having, without)
    if min(having, without) >= SMALLEST_CELL:
        figures = {"observed": Tally.rate, "observed_over_expected": Tally.observed_over_expected}
        if dimension != "category":
            figures |= {"auroc": Tally.auroc, "slope": Tally.slope}
        for figure, value in estimate(tested, probabilities, figures).items():
            found[figure] = curves.rounded_estimate(value)
        found |= {"patients": having + without, "with_outcome": having}
    return group.model_copy(update=found)


def hosmer_lemeshow(tested: pl.DataFrame) -> tuple[float, float]:
    """The statistic over tenths of risk, and its p-value. A patient's weights count together."""
    weight = pl.col("weight")
    risk = pl.col("probability")
    tenths = (
        tested.sort("probability", maintain_order=True)
        .group_by("patient_id", tenth=((weight.cum_sum() - weight) / weight.sum() * 10).floor())
        .agg(
            excess=(weight * (pl.col("label") - risk)).sum(),
            variance=weight.sum() * (weight * risk * (1 - risk)).sum(),
        )
        .group_by("tenth")
        .agg(part=pl.col("excess").sum() ** 2 / pl.col("variance").sum())
    )
    statistic = float(tenths["part"].sum())
    # Nothing was fitted to these patients, so no degree of freedom is spent.
    return statistic, float(chi2.sf(statistic, tenths.height))
