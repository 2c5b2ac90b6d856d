"""The tables of a cross-validation.

Each reads tested examples, with the model's `probability` and `category`, whether that is
`above_specific_cut` and `above_sensitive_cut`, and the probabilities of the `baselines`, of the
model's `parts` and of the `starter`.
"""

import polars as pl

from scoring.contract.evidence import Row, Table
from scoring.contract.outcomes import Outcome
from scoring.contract.version import TrainingOptions
from scoring.evaluation.groups import age_band, by_group, hosmer_lemeshow, rows_of
from scoring.evaluation.metrics import Confusion, Tally, at_cut, estimate
from scoring.models.claims.cohort.enrolment import Enrolment
from scoring.models.claims.cohort.study import Study
from scoring.models.claims.starter.equation import SOURCE

_MODEL_NAMES = {"default": "this model", "paper": "deep network as published"}
_FIGURES = {
    "AUROC": Tally.auroc,
    "PR-AUC": Tally.pr_auc,
    "slope": Tally.slope,
    "observed/expected": Tally.observed_over_expected,
}
_OPERATING_POINTS = {
    "80% specificity": "above_specific_cut",
    "80% sensitivity": "above_sensitive_cut",
}
# These are measured on answers of 0 or 1.
_FIGURES_AT_A_CUT = {
    "sensitivity": at_cut(0.5, Confusion.sensitivity),
    "specificity": at_cut(0.5, Confusion.specificity),
    "PPV": at_cut(0.5, Confusion.ppv),
    "NPV": at_cut(0.5, Confusion.npv),
}


def by_method(
    tested: pl.DataFrame, outcome: Outcome, options: TrainingOptions, judged: Enrolment
) -> Table:
    ours = tested["probability"].alias(_MODEL_NAMES[options.method])
    rows: list[Row] = []
    for method in (ours, *tested["baselines"].struct.unnest()):
        statistic, p = hosmer_lemeshow(tested.with_columns(probability=method))
        figures = estimate(tested, method.to_numpy(), _FIGURES)
        rows.append({"method": method.name, **figures, "Hosmer-Lemeshow": statistic, "p": p})
    patients = tested["patient_id"].n_unique()
    having = tested.filter("label")["patient_id"].n_unique()
    note = (
        f"Five folds by patient, for index dates {judged}: {patients:,} patients, "
        f"{having:,} with {outcome.wording}. Every method is scaled to this data's rate."
    )
    return Table(f"{outcome.name} within {options.horizon_years} years", rows, note)


def by_part(tested: pl.DataFrame) -> Table:
    rows: list[Row] = [
        {"parts": part.name, **estimate(tested, part.to_numpy(), _FIGURES)}
        for part in (*tested["parts"].struct.unnest(), tested["probability"].alias("all three"))
    ]
    return Table("what each part adds", rows, "Each is calibrated by itself.")


def beside_the_starter(tested: pl.DataFrame) -> Table:
    title = "beside the starter"
    covered = tested.drop_nulls("starter")
    if covered["label"].n_unique() < 2:
        return Table(title, [], "Too few patients are of the starter's ages.")
    methods = {"this model": "probability", "the starter, as published": "starter"}
    rows: list[Row] = [
        {"method": name, **estimate(covered, covered[column].to_numpy(), _FIGURES)}
        for name, column in methods.items()
    ]
    return Table(title, rows, f"The starter is {SOURCE}. Both are judged on those ages.")


def operating_points(tested: pl.DataFrame) -> Table:
    last_dates = tested.filter(pl.col("as_last") > 0)
    last_dates = last_dates.with_columns(weight=pl.col("weight") * pl.col("as_last"))
    rows: list[Row] = []
    for point, column in _OPERATING_POINTS.items():
        answers = last_dates[column].cast(pl.Float64).to_numpy()
        rows.append({"cut for": point, **estimate(last_dates, answers, _FIGURES_AT_A_CUT)})
    note = "At each patient's last index date, with each fold's own cuts."
    return Table("operating points", rows, note)


def by_column(tested: pl.DataFrame, column: str) -> Table:
    return Table(f"by {column}", rows_of(by_group(tested, column)))


def by_age(tested: pl.DataFrame) -> Table:
    return by_column(tested.with_columns(age=age_band(pl.col("age"))), "age")


def at_longer_horizon(tested: pl.DataFrame, study: Study, more_years: int) -> Table:
    if more_years <= 0:
        return Table("by category, at a longer horizon", [], "The data holds none.")
    years = study.options.horizon_years
    return Table(
        f"by category, within {years + more_years} years",
        rows_of(by_group(tested, "category")),
        f"For index dates {study.timeline.enrolment(more_years)}. The prediction is for {years}.",
    )
