"""Everything that is shown of one outcome's scores against what followed."""

from collections.abc import Sequence

import polars as pl

from scoring.contract.evidence import Row, Table
from scoring.contract.outcomes import threshold_in_use
from scoring.contract.privacy import SMALLEST_CELL
from scoring.contract.validation import Decision, Validation
from scoring.evaluation import curves, decisions
from scoring.evaluation.comparison import baselines_in
from scoring.evaluation.groups import DIMENSIONS, TOO_FEW, by_group, rows_of
from scoring.evaluation.metrics import Bootstrap, Tally, patient_counts

_DAYS_A_MONTH = 30.44


def validate(tested: pl.DataFrame, cut_points: Sequence[float]) -> Validation:
    """`tested` has patient_id, label, weight, probability, and each of the other DIMENSIONS.

    It may have baselines, and the day of the `onset` beside the `index_date`.
    """
    tested = tested.with_columns(all=pl.lit("all"))
    in_use = threshold_in_use(cut_points)
    groups = [group for dimension in DIMENSIONS for group in by_group(tested, dimension, in_use)]
    if groups[0].auroc is None:
        return Validation(groups=groups, roc=[], precision_recall=[], calibration=[])
    bootstrap = Bootstrap.of(tested, tested["probability"].to_numpy())
    found = bootstrap.exact
    having, without = patient_counts(tested)
    thresholds = decisions.curve_thresholds(found, having, without)
    figures = {
        "PR-AUC": Tally.pr_auc,
        "Brier score": Tally.brier,
        "mean calibration error": curves.calibration_error,
    }
    return Validation(
        groups=groups,
        roc=curves.roc(found, having),
        precision_recall=curves.precision_recall(found, having),
        calibration=curves.calibration(found, having),
        smooth_calibration=curves.smooth_calibration(bootstrap, thresholds),
        figures={
            name: curves.rounded_estimate(bootstrap.estimate(figure))
            for name, figure in figures.items()
        },
        at_cut_points=decisions.at_thresholds(found, cut_points, having, without),
        at_capacities=decisions.at_thresholds(
            found, decisions.capacity_thresholds(found), having, without
        ),
        decision_curve=decisions.decision_curve(found, thresholds),
        baselines=baselines_in(tested, thresholds),
        lead_months=_lead_months(tested, in_use),
    )


def _lead_months(tested: pl.DataFrame, threshold: float) -> tuple[float, float, float] | None:
    if "onset" not in tested:
        return None
    warned = tested.filter("label", pl.col("probability") >= threshold).drop_nulls("onset")
    if warned["patient_id"].n_unique() < SMALLEST_CELL:
        return None
    days = (warned["onset"] - warned["index_date"]).dt.total_days()
    low, middle, high = (round((days.quantile(q) or 0) / _DAYS_A_MONTH) for q in (0.25, 0.5, 0.75))
    return low, middle, high


def tables_of(title: str, validation: Validation, note: str = "") -> list[Table]:
    """As `evaluate` prints it."""
    flagging = [
        *(_decision_row("cut point", one) for one in validation.at_cut_points),
        *(_decision_row("capacity", one) for one in validation.at_capacities),
    ]
    baselines: list[Row] = [
        {
            "baseline": one.name,
            "applies to": f"{one.applies_to:.0%}",
            "AUROC": one.auroc,
            "the version's gain": one.auroc_gain,
            "observed/expected": one.observed_over_expected,
        }
        for one in validation.baselines
    ]
    tables = [Table(title, rows_of(validation.groups), note)]
    if flagging:
        tables.append(Table(f"{title}: flagging from a threshold", flagging))
    if baselines:
        tables.append(Table(f"{title}: baselines", baselines))
    return tables


def _decision_row(kind: str, decision: Decision) -> Row:
    return {
        "by": kind,
        "threshold": decision.threshold,
        "flagged": decision.flagged,
        "PPV": decision.ppv or TOO_FEW,
        "sensitivity": decision.sensitivity,
        "specificity": decision.specificity,
        "needed to evaluate": decision.needed_to_evaluate,
        "net benefit": decision.net_benefit,
        "from": "the smooth curve" if decision.estimated else "counts",
    }
