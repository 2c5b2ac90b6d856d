"""What holds for every model. Figures are on synthetic patients whom training never saw."""

import re
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from support import hospital, whole

from scoring.contract.version import TrainingOptions
from scoring.contract.vocabulary.observation_codes import KNOWN_CODES
from scoring.demo.people import true_risk
from scoring.jobs.nightly.batch import check_results
from scoring.jobs.training.cards import completed
from scoring.models import MODELS


def inputs(model, records):
    """Only the columns that the model declares, since only those are fingerprinted."""
    return {
        read.source.name: whole(records)[read.source.name][list(read.columns)]
        for read in model.inputs
    }


@pytest.fixture(scope="module")
def unseen():
    return hospital(4000, seed=7)


@pytest.mark.parametrize(
    ("name", "outcome"), [("exams", "hypertension"), ("exams", "diabetes"), ("claims", "stroke")]
)
def test_risks_follow_the_true_ones(scorers, unseen, name, outcome):
    scores = scorers[name](whole(unseen.records)).scores.filter(outcome=outcome)
    well = scores.drop_nulls("probability").join(unseen.people, on="patient_id")
    well = well.filter(pl.col(f"{outcome}_on") > pl.col("index_date"))
    predicted = well["probability"].to_numpy()
    true = well.select(true_risk(outcome, pl.col("index_date"), 3)).to_series().to_numpy()

    def expected_auroc(ranking):
        labels = np.repeat([1, 0], len(true))
        return roc_auc_score(labels, np.tile(ranking, 2), sample_weight=np.r_[true, 1 - true])

    assert predicted.mean() == pytest.approx(true.mean(), rel=0.25)
    assert expected_auroc(predicted) > expected_auroc(true) - 0.08
    by_category = well.group_by("category").agg(pl.col("probability").mean()).sort("category")
    assert by_category.height >= 3
    assert by_category["probability"].is_sorted()


def test_cvd_is_told_in_both_languages(scorers, unseen):
    notes = unseen.records["notes"].drop_nulls("cvd").head(1000)
    scores = scorers["notes"]({"notes": notes}).scores
    joined = notes.join(scores, left_on="note_id", right_on="subject_id")
    right = joined.group_by(pl.col("text").str.contains(r"\p{Han}")).agg(
        right=((pl.col("probability") > 0.5) == pl.col("cvd")).mean()
    )
    assert right.height == 2
    assert right["right"].min() > 0.97


@pytest.mark.parametrize("name", MODELS)
def test_a_subject_scores_the_same_alone_and_in_any_order(scorers, name):
    model = MODELS[name]
    records = inputs(model, hospital(25, seed=2).records)
    subjects = records[model.subjects.name][model.subject_key].alias("subject_id")
    shuffled = scorers[name](
        {t: f.sample(fraction=1, shuffle=True, seed=0) for t, f in records.items()}
    )
    check_results(model, subjects, shuffled)

    alone = [
        scorers[name]({t: f.filter(pl.col(model.subject_key) == s) for t, f in records.items()})
        for s in subjects
    ]

    keys = ["subject_id", "outcome"]
    expected, found = shuffled.scores.sort(keys), pl.concat(r.scores for r in alone).sort(keys)
    assert found.drop("probability").equals(expected.drop("probability"))
    assert found["probability"].to_list() == pytest.approx(
        expected["probability"].to_list(), abs=1e-5
    )
    for detail in model.details:
        apart = pl.concat(r.details[detail.table] for r in alone)
        together = shuffled.details[detail.table]
        assert sorted(apart.drop(pl.selectors.float()).rows()) == sorted(
            together.drop(pl.selectors.float()).rows()
        )


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow
def test_the_same_seed_trains_the_same_model_whatever_the_row_order(artifacts, name):
    records = whole(hospital(5000, seed=0).records)
    # The database sends training only the results that it can read.
    records["observations"] = records["observations"].filter(pl.col("code").is_in(KNOWN_CODES))
    reversed_ = {table: frame.reverse() for table, frame in records.items()}
    again = MODELS[name].train(reversed_, TrainingOptions(seed=0))
    assert completed(MODELS[name], again, reversed_, synthetic=False) == artifacts[name]


def test_another_seed_trains_another_model(artifacts):
    records = whole(hospital(5000, seed=0).records)
    assert (
        MODELS["claims"].train(records, TrainingOptions(seed=1)).weights
        != artifacts["claims"].weights
    )


@pytest.mark.parametrize("patients", [2, 150])
def test_too_few_outcomes_give_the_starter_and_the_counts(patients):
    records = whole(hospital(patients, seed=0).records)
    counts = r"Too few outcomes: \d+ patients with .* are needed"
    for name, outcome in (("exams", "diabetes"), ("claims", "stroke")):
        card = MODELS[name].train(records, TrainingOptions()).card
        assert re.match(counts, card.starters[outcome].why)


def test_scoring_never_loads_scikit_learn():
    program = """
import sys
from scoring.models import MODELS
for model in MODELS.values():
    model.scorer_class()
print("torch" in sys.modules, "sklearn" in sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert loaded.split() == ["True", "False"]
