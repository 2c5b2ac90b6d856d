"""Figures for groups of patients, with small groups kept out of sight."""

import numpy as np
import polars as pl
from scipy.stats import chi2

from scoring.contract.evidence import Estimate, Row
from scoring.contract.privacy import SMALLEST_CELL
from scoring.contract.validation import Group, Validation
from scoring.evaluation import curves
from scoring.evaluation.metrics import Tally, estimate, tally

TOO_FEW = "too few"
DIMENSIONS = ("all", "category", "sex", "age", "race", "clinic")
_AGE_BANDS = {85: "85+", 75: "75-84", 65: "65-74", 55: "55-64", 45: "45-54", 0: "0-44"}


def age_band(age: pl.Expr) -> pl.Expr:
    return pl.coalesce(pl.when(age >= low).then(pl.lit(band)) for low, band in _AGE_BANDS.items())


def validate(tested: pl.DataFrame) -> Validation:
    """`tested` has patient_id, label, weight, probability, and each of the other DIMENSIONS."""
    tested = tested.with_columns(all=pl.lit("all"))
    groups = [group for dimension in DIMENSIONS for group in by_group(tested, dimension)]
    if groups[0].auroc is None:
        return Validation(groups=groups, roc=[], precision_recall=[], calibration=[])
    found = tally(tested, tested["probability"].to_numpy())
    having, _ = _counts(tested)
    return Validation(
        groups=groups,
        roc=curves.roc(found, having),
        precision_recall=curves.precision_recall(found, having),
        calibration=curves.calibration(found, having),
    )


def by_group(tested: pl.DataFrame, dimension: str) -> list[Group]:
    """With complementary suppression: a small group takes others with it into hiding."""
    parts = tested.sort(dimension, nulls_last=True, maintain_order=True).partition_by(dimension)
    groups = [_group(part, dimension) for part in parts]
    hidden = [part for part, group in zip(parts, groups, strict=True) if not group.patients]
    # The total less the shown groups is the sum of the hidden ones, so more are hidden until that
    # sum could be split in many ways. They go by name: a choice by size would bound their counts.
    for at, group in enumerate(groups):
        if group.patients and hidden and min(_counts(pl.concat(hidden))) < 2 * SMALLEST_CELL:
            hidden.append(parts[at])
            # A rate would give the counts back. These two figures do not.
            groups[at] = Group(
                dimension=dimension, name=group.name, auroc=group.auroc, slope=group.slope
            )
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
        }
        for group in groups
    ]


def _group(tested: pl.DataFrame, dimension: str) -> Group:
    name = tested[dimension].cast(pl.String).fill_null("unknown")[0]
    having, without = _counts(tested)
    if min(having, without) < SMALLEST_CELL:
        return Group(dimension=dimension, name=name)
    figures = {"observed": Tally.rate, "observed_over_expected": Tally.observed_over_expected}
    if dimension != "category":
        figures |= {"auroc": Tally.auroc, "slope": Tally.slope}
    probabilities = tested["probability"].to_numpy()
    found = estimate(tested, probabilities, figures)
    return Group(
        dimension=dimension,
        name=name,
        patients=having + without,
        with_outcome=having,
        predicted=curves.rounded(np.average(probabilities, weights=tested["weight"])),
        **{figure: Estimate(*map(curves.rounded, values)) for figure, values in found.items()},
    )


def _counts(tested: pl.DataFrame) -> tuple[int, int]:
    """The patients with the outcome, and those without it."""
    having = tested.filter("label")["patient_id"].n_unique()
    return having, tested["patient_id"].n_unique() - having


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
