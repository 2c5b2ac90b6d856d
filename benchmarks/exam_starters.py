"""The starters for hypertension and diabetes, on people whom they have not seen.

    PYTHONPATH=scripts python benchmarks/exam_starters.py DATA_FOLDER

The folder holds checkups, community, framingham and nhanes.
"""

import numpy as np
import polars as pl
from diabetes_starter import build
from exam_folds import HORIZONS, Folds, of_patients, records_of
from harness import data_folder, new_site, show
from scipy.special import expit
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from scoring.evaluation.metrics import tally
from scoring.models.exams.evaluation.yardsticks import published
from scoring.models.exams.starters import Starters, logits_of

EIGHT_INPUTS = [
    *("age", "male", "bmi", "systolic_bp", "diastolic_bp"),
    *("glucose_mg_dl", "triglycerides_mg_dl", "hdl_mg_dl"),
]
GAPS = {
    "nothing": [],
    "glucose": ["glucose_mg_dl"],
    "lipids and ALT": ["triglycerides_mg_dl", "hdl_mg_dl", "alt_u_l"],
    "pressure": ["systolic_bp", "diastolic_bp"],
    "height, weight and BMI": ["height_cm", "weight_kg", "bmi"],
    "every blood test": ["glucose_mg_dl", "triglycerides_mg_dl", "hdl_mg_dl", "alt_u_l"],
}


def labelled(exams, disease):
    rows = exams.drop_nulls(f"{disease}_label")
    return rows.with_columns(label=f"{disease}_label", weight=f"{disease}_weight")


def figures(rows, risks):
    """On the rows that have a risk."""
    has_risk = ~np.isnan(risks)
    found = tally(rows.filter(has_risk), risks[has_risk])
    ratio = found.observed_over_expected()
    return {"exams": int(has_risk.sum()), "AUROC": found.auroc(), "observed/expected": ratio}


def risks_of(model, rows, disease):
    return expit(logits_of(model, rows, disease).to_numpy())


def eight_input_model(rows):
    model = make_pipeline(
        SimpleImputer(strategy="median"), LogisticRegression(solver="newton-cholesky")
    )
    model.fit(rows[EIGHT_INPUTS].to_numpy(), rows["label"])
    return lambda others, years: (
        1 - model.predict_proba(others[EIGHT_INPUTS].to_numpy())[:, 0] ** (years / 3)
    )


def on_clinics_left_out(data):
    """The starter is built anew without every third clinic."""
    folds = Folds(records_of(data / "checkups"), 3)
    patients = folds.records["patients"]
    is_left_out = pl.col("clinic").rank("dense") % 3 == 0
    seen = patients.remove(is_left_out)["patient_id"]
    starter = build(of_patients(folds.records, seen), records_of(data / "nhanes"))
    model = Starters(3, diabetes=starter).models()["diabetes"]
    rows = labelled(folds.exams, "diabetes")
    is_seen = pl.col("patient_id").is_in(seen.implode())
    test = rows.remove(is_seen)
    simple = eight_input_model(rows.filter(is_seen))(test, 3)
    found = [{"model": "logistic, eight inputs", "missing": "nothing"} | figures(test, simple)]
    for words, columns in GAPS.items():
        lacking = test.with_columns(pl.lit(None, pl.Float64).alias(name) for name in columns)
        risks = risks_of(model, lacking, "diabetes")
        found.append({"model": "starter", "missing": words} | figures(test, risks))
    return found


def in_other_cohorts(data):
    simple = eight_input_model(labelled(Folds(records_of(data / "checkups"), 3).exams, "diabetes"))
    found = []
    for name in ("framingham", "community"):
        folds = Folds(records_of(data / name), HORIZONS[name])
        for disease, model in Starters.shipped(folds.years).models().items():
            rows = labelled(folds.exams, disease)
            risks = risks_of(model, rows, disease)
            others = {}
            if disease == "diabetes":
                others["logistic, eight inputs"] = simple(rows, folds.years)
                others["Framingham score"] = risks_of(
                    published(folds.years)[disease], rows, disease
                )
            for method, theirs in ({"starter": risks} | others).items():
                same = figures(rows, np.where(np.isnan(risks), np.nan, theirs))
                found.append({"cohort": name, "outcome": disease, "model": method} | same)
    return found


def new_clinic(data):
    """3,000 people of NHANES, with one exam each, through the real commands."""
    with new_site() as site:
        for table in ("patients.csv", "visits.csv.gz"):
            rows = pl.read_csv(data / "nhanes" / table, infer_schema=False).sort("patient_id")
            rows.head(3000).write_csv(site.home / table.removesuffix(".gz"))
        site("import", "patients.csv", "visits.csv")
        print(site("train", "--activate").output)
        site("run")
        return site.query(
            "SELECT outcome, count(*) AS scored, avg(probability) AS mean_risk "
            "FROM reporting.current_risk GROUP BY 1 ORDER BY 1"
        ).to_dicts()


def main(data):
    show("A clinic of 3,000 with no outcomes", new_clinic(data))
    show("The starters as they ship", in_other_cohorts(data))
    show("Diabetes in three years, at clinics that were left out", on_clinics_left_out(data))


if __name__ == "__main__":
    main(data_folder(__doc__))
