"""Figures for groups of patients, with small groups kept out of sight."""

import numpy as np
import polars as pl
from scipy.stats import chi2

from scoring.contract.evidence import Row
from scoring.evaluation.metrics import Tally, estimate

# No figure is given that rests on fewer patients than this.
SMALLEST_CELL = 11
TOO_FEW = "too few"
_AGE_BANDS = {85: "85+", 75: "75-84", 65: "65-74", 55: "55-64", 45: "45-54", 0: "0-44"}


def age_band(age: pl.Expr) -> pl.Expr:
    return pl.coalesce(pl.when(age >= low).then(pl.lit(band)) for low, band in _AGE_BANDS.items())


def by_group(tested: pl.DataFrame, column: str, ranked: bool = True) -> list[Row]:
    """`tested` has patient_id, label, weight and probability."""
    figures = {"observed": Tally.rate, "observed/expected": Tally.observed_over_expected}
    rows: list[Row] = []
    for group in tested.sort(column, nulls_last=True).partition_by(column):
        patients = group["patient_id"].n_unique()
        having = group.filter("label")["patient_id"].n_unique()
        name = group[column][0]
        row: Row = {column: "unknown" if name is None else name}
        row["patients"] = patients if patients >= SMALLEST_CELL else TOO_FEW
        if min(having, patients - having) < SMALLEST_CELL:
            rows.append(row | {"with outcome": TOO_FEW})
            continue
        probabilities = group["probability"].to_numpy()
        row["with outcome"] = having
        row["predicted"] = float(np.average(probabilities, weights=group["weight"]))
        rows.append(
            row
            | estimate(group, probabilities, figures | ({"AUROC": Tally.auroc} if ranked else {}))
        )
    return rows


def hosmer_lemeshow(tested: pl.DataFrame) -> tuple[float, float]:
    """The statistic over tenths of risk, and its p-value. A patient's weights count together."""
    weight, risk = pl.col("weight"), pl.col("probability")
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
