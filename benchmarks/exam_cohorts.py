"""The exams model beside logistic regression and boosting, on checkups and community.

    python benchmarks/exam_cohorts.py DATA_FOLDER

The labels and the baselines' inputs are made here, straight from the source tables, so they share
no fault with the product's. Every method has the same five folds and the same patients.
"""

from datetime import date, timedelta

import numpy as np
import polars as pl
from exam_folds import HORIZONS, Folds, records_of
from harness import data_folder, new_site, show
from scipy.stats import CensoredData, ecdf
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from scoring.models.common.folds import FOLDS
from scoring.models.exams.starters import Starters

CHECKUPS_BEGIN = date(2010, 1, 1)
COMMUNITY_ENTRY = date(2004, 12, 31)
CODES = {"hypertension": "I10", "diabetes": "E119"}
BASELINES = {
    "logistic regression": lambda: make_pipeline(
        SimpleImputer(strategy="median", add_indicator=True),
        StandardScaler(),
        LogisticRegression(solver="newton-cholesky"),
    ),
    "gradient boosting": lambda: HistGradientBoostingClassifier(
        learning_rate=0.05, max_iter=150, max_depth=3, l2_regularization=5, early_stopping=False
    ),
}


def latest_inputs(records, day):
    """Age, sex, the latest value of each measurement, and each diagnosis so far."""
    visits = records["visits"].filter(pl.col("visit_date") <= day).sort("visit_date")
    latest = visits.group_by("patient_id").agg(
        pl.col(pl.Float64).drop_nulls().last(),
        family_history=pl.col("family_history_diabetes").max(),
        smokes=pl.col("smoking").drop_nulls().last() == "current",
    )
    latest = latest.with_columns(bmi=pl.col("weight_kg") / (pl.col("height_cm") / 100) ** 2)
    coded = records["conditions"].filter(pl.col("condition_date") <= day)
    diagnoses = coded.group_by("patient_id").agg(
        (pl.col("code") == code).any().alias(code) for code in coded["code"].unique().sort()
    )
    people = records["patients"].select(
        "patient_id", age=(day - pl.col("birth_date")).dt.total_days(), male=pl.col("sex") == "male"
    )
    inputs = people.join(latest, on="patient_id", how="left")
    inputs = inputs.join(diagnoses, on="patient_id", how="left")
    inputs = inputs.with_columns(pl.col(diagnoses.columns[1:]).fill_null(False))
    return inputs.select(column.name for column in inputs if column.count() > 50)


def checkups_outcomes(records):
    """Diabetes is seen only at the last exam, so one found after three years counts as none."""
    days = (pl.col("visit_date").max() - CHECKUPS_BEGIN).dt.total_days()
    followed = records["visits"].group_by("patient_id").agg(days=days, ill=pl.col("diabetes").any())
    label = pl.when(pl.col("days") > 1095).then(False).when("ill").then(True)
    return followed.with_columns(label=label)


def community_outcomes(records, disease):
    coded = records["conditions"].filter(code=CODES[disease])
    onsets = coded.group_by("patient_id").agg(onset=pl.col("condition_date").min())
    followed = records["coverage"].join(onsets, on="patient_id", how="left")
    horizon_ends = COMMUNITY_ENTRY + timedelta(1826)
    ill = (pl.col("onset") <= horizon_ends).fill_null(False)
    return followed.remove(pl.col("onset") <= COMMUNITY_ENTRY).select(
        "patient_id",
        days=(pl.min_horizontal("onset", "end_date") - COMMUNITY_ENTRY).dt.total_days(),
        ill=ill,
        label=pl.when(ill).then(True).when(pl.col("end_date") >= horizon_ends).then(False),
    )


def kaplan_meier(followed, days):
    times = CensoredData.right_censored(followed["days"].to_numpy(), ~followed["ill"].to_numpy())
    return float(ecdf(times).cdf.evaluate(days))


def compared(folds, scores, outcomes, inputs):
    """The baselines learn from everyone whose outcome is known, whether we score them or not."""
    known = outcomes.drop_nulls("label").join(folds.patients, on="patient_id").sort("patient_id")
    known = known.join(scores, on="patient_id", how="left", maintain_order="left")
    values = known.select("patient_id").join(inputs, on="patient_id", maintain_order="left")
    values = values.drop("patient_id").cast(pl.Float64).to_numpy()
    labels = known["label"].to_numpy()
    scored = known["probability"].is_not_null().to_numpy()
    risks = {"ours": known["probability"].to_numpy()}
    for name, new_model in BASELINES.items():
        risks[name] = np.zeros(len(labels))
        for fold in range(FOLDS):
            test = (known["fold"] == fold).to_numpy()
            model = new_model().fit(values[~test], labels[~test])
            risks[name][test] = model.predict_proba(values[test])[:, 1]
    row = {"known": len(labels), "scored": int(scored.sum()), "onsets": int(labels[scored].sum())}
    return row | {n: f"{roc_auc_score(labels[scored], r[scored]):.4f}" for n, r in risks.items()}


def checkups(data):
    folds = Folds(records_of(data / "checkups"), HORIZONS["checkups"])
    # The starter that ships has seen these people, so there is none here.
    no_starters = Starters(folds.years)
    scores = pl.concat(folds.scores(fold, no_starters, CHECKUPS_BEGIN) for fold in range(FOLDS))
    inputs = latest_inputs(folds.records, CHECKUPS_BEGIN)
    found = compared(folds, scores, checkups_outcomes(folds.records), inputs)
    return [{"task": "checkups, diabetes in three years"} | found]


def community(data):
    folds = Folds(records_of(data / "community"), HORIZONS["community"])
    starters = Starters.shipped(folds.years)
    scores = pl.concat(folds.scores(fold, starters, COMMUNITY_ENTRY) for fold in range(FOLDS))
    inputs = latest_inputs(folds.records, COMMUNITY_ENTRY)
    rows = []
    for disease in CODES:
        outcomes = community_outcomes(folds.records, disease)
        own = scores.filter(outcome=disease)
        followed = outcomes.join(own, on="patient_id")
        ratio = kaplan_meier(followed, 1826) / followed["probability"].mean()
        found = compared(folds, own, outcomes, inputs) | {"observed/expected": ratio}
        rows.append({"task": f"community, {disease} in five years"} | found)
    return rows


def main(data):
    show("AUROC", checkups(data) + community(data))
    with new_site(data / "checkups") as site:
        show("Cost", [site("train", "exams").row("train exams, on checkups")])


if __name__ == "__main__":
    main(data_folder(__doc__))
