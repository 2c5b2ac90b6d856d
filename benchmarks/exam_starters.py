"""The starters for hypertension and diabetes, on people whom they have not seen.

    PYTHONPATH=scripts python benchmarks/exam_starters.py DATA_FOLDER

The folder holds checkups, community, framingham and nhanes.
"""

from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import polars as pl
from diabetes_starter import build
from exam_folds import DEFAULT, HORIZONS, SEED, Folds, of_patients, records_of
from harness import data_folder, new_site, show
from scipy.special import expit, logit
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from scoring.evaluation.metrics import measure, tally
from scoring.models.common.folds import FOLDS, TEST_FOLD, deal_folds, rotated
from scoring.models.common.seeding import seeded
from scoring.models.common.starters import Recalibrated, preferred_starter
from scoring.models.exams import DISEASES, features
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.cohort.selection import cohort_of
from scoring.models.exams.evaluation.validation import on_test_fold, on_test_patients
from scoring.models.exams.evaluation.yardsticks import published
from scoring.models.exams.fitting import fit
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
ONSETS = (10, 30, 100, "all")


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


def small_site(exams, disease, onsets, random):
    """Patients in random order, until so many have had an onset."""
    patients = exams.group_by("patient_id", maintain_order=True).agg(
        onset=pl.col(f"{disease}_label").any()
    )
    if onsets != "all":
        patients = patients[random.permutation(patients.height)]
        patients = patients.filter(pl.col("onset").cum_sum() <= onsets)
    site = exams.join(patients, on="patient_id", how="semi", maintain_order="left")
    return deal_folds(site.drop("fold"), [f"{disease}_label"], random)


def learned(site, others, disease, starters):
    """The risks of the other patients by the site's own training, and whether that would serve."""
    site = starters.with_logits(site)
    trains = disease in cohort_of(site, starters.years, DEFAULT).diseases
    # It is fitted even where `train` would refuse, for want of onsets or of exams.
    with nullcontext() if trains else patch.object(features, "MIN_EXAMS", 10):
        cohort = replace(cohort_of(site, starters.years, DEFAULT), diseases=[disease])
    fitted = fit(cohort, DEFAULT, starters.diabetes)
    apart = replace(cohort, exams=fitted.predictor.readable(others))
    is_usable = pl.when("usable").then(pl.col(f"{disease}_label"))
    apart = replace(apart, exams=apart.exams.with_columns(is_usable))
    [(_, _, risks)] = on_test_fold(apart, fitted.predictor)
    examples = examples_of(apart.exams, disease).with_columns(risk=risks)
    if not trains or disease not in starters.models():
        return examples, False
    tested = on_test_patients(cohort, fitted, DEFAULT)[disease]
    offer = starters.offer(disease, cohort.exams)
    own = measure(tested, tested["probability"].to_numpy())
    return examples, not preferred_starter(offer, Recalibrated.of(offer.examples), tested, own)


def learning_curve(data, name):
    """Mean AUROC over the five folds."""
    folds = Folds(records_of(data / name), HORIZONS[name])
    starters = Starters.shipped(folds.years)
    everyone = starters.with_logits(folds.exams.with_columns(typical=True))
    found = []
    for disease in DISEASES:
        for fold in range(FOLDS):
            exams = rotated(everyone, fold)
            others = exams.filter(fold=TEST_FOLD)
            by_starter = others.select("patient_id", "date", starter=f"{disease}_starter")
            for onsets in ONSETS:
                with seeded(SEED + fold) as random:
                    site = small_site(exams.remove(fold=TEST_FOLD), disease, onsets, random)
                    warm, serves = learned(site, others, disease, starters)
                    cold, _ = learned(site, others, disease, Starters(folds.years))
                rows = warm.with_columns(cold=cold["risk"]).join(
                    by_starter, on=["patient_id", "date"]
                )
                # As in `train`, one whom the starter cannot score has the mean risk.
                rate = np.average(rows["label"], weights=rows["weight"])
                rows = rows.with_columns(pl.col("starter").fill_null(logit(rate)))
                warm, cold, alone = (
                    tally(rows, rows[column].to_numpy()).auroc()
                    for column in ("risk", "cold", "starter")
                )
                found.append(
                    {
                        "outcome": disease,
                        "onsets": str(onsets),
                        "starter alone": alone,
                        "from nothing": cold,
                        "from the starter": warm,
                        "as served": warm if serves else alone,
                    }
                )
    return pl.DataFrame(found).group_by("outcome", "onsets", maintain_order=True).mean().to_dicts()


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
    for name in ("framingham", "community"):
        show(f"Learning curve on {name}", learning_curve(data, name))


if __name__ == "__main__":
    main(data_folder(__doc__))
