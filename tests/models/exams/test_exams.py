import json
import re
from datetime import date

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import TODAY, hospital, tables, whole

from scoring.contract.progress import silent
from scoring.contract.version import EvaluationOptions, TrainingOptions
from scoring.demo.people import true_risk
from scoring.jobs.nightly.run import run
from scoring.jobs.training.train import train
from scoring.models import MODELS
from scoring.models.common.census import MIN_PATIENTS
from scoring.models.common.tensors import tensor_of
from scoring.models.exams.cohort.exams import followed_exams, labelled_exams
from scoring.models.exams.evaluation import baselines, sequence_baselines
from scoring.models.exams.features import exams_of
from scoring.models.exams.histories import Histories
from scoring.models.exams.linear.terms import terms_of
from scoring.models.exams.network import pretraining
from scoring.models.exams.network import q_learning as learning


def test_exams_are_merged_cleaned_and_filled():
    records = tables(
        patients="patient_id \n a \n b",
        visits="""
        patient_id | visit_date | height_cm | weight_kg | bmi | glucose_mg_dl
        a          | 2020-01-01 | 200       | 100       |     |
        a          | 2020-01-01 |           |           |     | 90
        a          | 2021-01-01 | 2.0       | 120       |     | 0
        a          | 2024-01-01 |           |           | 31  |
        b          | 2024-01-02 |           |           |     |
        """,
    )
    assert exams_of(records).select("height_cm", "bmi", "glucose_mg_dl").rows() == [
        (200, 25, 90),
        (200, 30, 90),
        (None, 31, None),
        (None, None, None),
    ]


def test_onset_is_read_near_the_horizon_or_from_an_earlier_diagnosis():
    records = tables(
        patients="patient_id \n well \n falls ill \n coded \n ill \n lost \n late \n recent",
        visits="""
        patient_id | visit_date | diabetes
        well       | 2010-01-01 | false
        well       | 2012-06-01 | false
        falls ill  | 2010-01-01 | false
        falls ill  | 2013-06-01 | true
        coded      | 2010-01-01 | false
        coded      | 2013-01-01 | false
        ill        | 2009-01-01 | true
        ill        | 2010-01-01 | false
        ill        | 2013-01-01 | false
        lost       | 2010-01-01 | false
        late       | 2010-01-01 | false
        late       | 2014-06-01 | true
        recent     | 2013-01-01 | false
        recent     | 2014-01-01 | true
        """,
        claims="patient_id | start_date | diagnosis_codes \n coded | 2011-01-01 | E119",
    )
    followed = followed_exams(records, TrainingOptions())
    found = followed.onsets["diabetes"].examples(3).join(followed.exams, on="row").sort("row")
    assert found.select("patient_id", "label", "weight").rows() == [
        # Three of the five came back near the horizon.
        ("coded", True, 0.6),
        ("falls ill", True, 1),
        ("well", False, 1),
    ]


def test_each_patient_has_a_score_or_the_reason(scorers):
    records = tables(
        patients="""
        patient_id | birth_date | death_date
        scored     | 1960-01-01 |
        flagged    | 1960-01-01 |
        coded      | 1960-01-01 |
        dead       | 1960-01-01 | 2024-06-01
        child      | 2016-01-01 |
        ageless    |            |
        sparse     | 1960-01-01 |
        unseen     | 1960-01-01 |
        """,
        visits="""
        patient_id | visit_date | systolic_bp | bmi | hypertension
        scored     | 2024-01-01 | 130         | 28  |
        flagged    | 2020-01-01 | 130         | 28  | true
        flagged    | 2024-01-01 | 130         | 28  | false
        coded      | 2024-01-01 | 130         | 28  | false
        dead       | 2024-01-01 | 130         | 28  |
        child      | 2024-01-01 | 100         | 16  |
        ageless    | 2024-01-01 | 130         | 28  |
        sparse     | 2024-01-01 | 0           | 28  |
        """,
        claims="patient_id | start_date | diagnosis_codes \n coded | 2024-05-01 | I10",
    )
    scores = scorers["exams"](records).scores.filter(outcome="hypertension")
    assert dict(scores.select("patient_id", pl.col("reason").str.replace(r" \(.*", "")).rows()) == {
        "scored": None,
        "flagged": "already diagnosed",
        "coded": "already diagnosed",
        "dead": "deceased",
        "child": "age far outside the training range",
        "ageless": "birth date missing or impossible",
        "sparse": "too few measurements in any exam",
        "unseen": "no exams",
    }
    assert scores.filter(patient_id="scored")["index_date"].item() == date(2024, 1, 1)


def test_an_attribute_that_training_lacked_changes_no_score(scorers, artifacts):
    records = whole(hospital(30, seed=2).records)
    filled = records | {"visits": records["visits"].with_columns(systolic_bp_right=190.0)}
    assert "systolic_bp_right" in artifacts["exams"].card.remarks[-1]
    before, after = (
        scorers["exams"](r).scores.drop("facts").sort("patient_id", "outcome")
        for r in (records, filled)
    )
    assert before.equals(after)


def test_one_disease_trains_when_the_other_is_too_rare():
    records = whole({**hospital(3000, seed=0).records, "claims": pl.DataFrame()})
    records["visits"] = records["visits"].with_columns(diabetes=False)
    artifact = MODELS["exams"].train(records, TrainingOptions())
    scores = MODELS["exams"].load(artifact)(records).scores

    assert list(artifact.card.untrained) == ["diabetes"]
    assert scores.drop_nulls("probability")["outcome"].unique().to_list() == ["hypertension"]
    assert "too few outcomes to train on" in scores.filter(outcome="diabetes")["reason"]


def test_reasons_and_flags_are_in_clinical_words(scorers):
    records = tables(
        patients="patient_id | birth_date | sex \n p | 1954-01-01 | male",
        visits="""
        patient_id | visit_date | systolic_bp | diastolic_bp | height_cm | weight_kg | glucose_mg_dl
        p          | 2019-01-01 | 140         | 85           | 1.8       |           | 0
        p          | 2024-06-01 | 158         | 96           | 180       | 120       |
        """,
    )
    made = scorers["exams"](records)
    score = made.scores.filter(outcome="hypertension").row(0, named=True)
    reasons = {
        r["words"]: (r["value"], r["contribution"] > 0) for r in json.loads(score["reasons"])
    }

    assert reasons["Blood pressure"] == ("158/96 mmHg (earlier exams: 140/85)", True)
    assert reasons["BMI"] == ("37 kg/m²", True)
    assert score["flags"].startswith("missing: temperature, pulse, waist, total cholesterol")
    assert {name: n for name, n in made.counts.items() if n} == {
        "impossible height_cm values, read as missing": 1,
        "impossible glucose_mg_dl values, read as missing": 1,
    }


@given(st.dates(date(2019, 6, 1), date(2025, 1, 1)))
def test_no_record_after_an_exam_changes_its_example(scorers, day):
    records, scorer = whole(hospital(40, seed=3).records), scorers["exams"]
    known = records | {
        "visits": records["visits"].filter(pl.col("visit_date") <= day),
        "claims": records["claims"].filter(pl.col("start_date") <= day),
    }

    def inputs(records):
        exams = labelled_exams(records, TrainingOptions(), np.random.default_rng(0))
        histories = Histories(exams, tensor_of((exams["date"] <= day).arg_true()))
        positions = scorer.state.bins.positions(exams)
        terms = terms_of(scorer.state.diseases["diabetes"].scale(positions), histories)
        return torch.tensor(terms).flatten(1), scorer.predict.network.states(positions, histories)

    assert len(inputs(known)[0]) > 0
    torch.testing.assert_close(inputs(records), inputs(known))


def test_mean_risk_is_within_a_tenth_of_the_truth_despite_drop_out():
    part = hospital(20_000, seed=0)
    assert (part.people["left_on"] < TODAY).mean() > 0.15
    records = whole(part.records)
    scores = MODELS["exams"].load(MODELS["exams"].train(records, TrainingOptions()))(records).scores
    for outcome in MODELS["exams"].outcome_names:
        scored = (
            scores.filter(outcome=outcome).drop_nulls("probability").join(part.people, "patient_id")
        )
        well = scored.filter(pl.col(f"{outcome}_on") > pl.col("index_date"))
        true = well.select(true_risk(outcome, pl.col("index_date"), 3).mean()).item()
        assert well["probability"].mean() == pytest.approx(true, rel=0.1)


def test_single_exams_make_up_for_few_onsets():
    records = whole({**hospital(4000, seed=0).records, "claims": pl.DataFrame()})
    followed = pl.col("patient_id") <= "demo-0000400"
    records["visits"] = records["visits"].filter(
        followed | pl.col("patient_id").is_first_distinct()
    )
    card = MODELS["exams"].train(records, TrainingOptions()).card

    assert card.metrics["diabetes"].patients_with_outcome < MIN_PATIENTS
    assert card.metrics["diabetes"].auroc.value > 0.7
    assert any("few onsets of diabetes" in remark for remark in card.remarks)


def test_the_papers_network_serves_alone_with_a_sites_cut_points():
    part = hospital(2000, seed=0)
    records = whole(part.records)
    options = TrainingOptions(method="paper", cut_points={"hypertension": (0.01, 0.02, 0.03, 0.04)})
    artifact = MODELS["exams"].train(records, options)
    scorer = MODELS["exams"].load(artifact)
    scores = scorer(records).scores.filter(outcome="hypertension").drop_nulls("probability")

    assert scorer.state.diseases["hypertension"].blend.linear == 0
    people = scores.join(part.people, "patient_id")
    true = true_risk("hypertension", pl.col("index_date"), 3)
    assert people.select(pl.corr("probability", true, method="spearman")).item() > 0.4
    assert ((scores["probability"] >= 0.04) == (scores["category"] == 5)).all()


def test_a_column_in_another_unit_is_named_and_stops_training_and_scoring(trained):
    assert trained.command("check").returncode == 0
    trained.rows(
        "UPDATE ehr.visits SET weight_kg = weight_kg * 2.2, glucose_mg_dl = glucose_mg_dl / 18"
    )

    checked = trained.command("check")
    assert checked.returncode == 1
    assert re.findall(r"visits\.(\w+) seems to be in another unit", checked.stdout) == [
        "weight_kg",
        "glucose_mg_dl",
    ]
    for job in (run, train):
        failed = job(trained.connection, trained.settings, ["exams"]).failed["exams"]
        assert "weight_kg seems to be in another unit" in failed
    assert trained.rows("SELECT FROM nightrounds.scores") == []


def test_evaluation_has_the_baselines_and_the_papers_comparisons(monkeypatch):
    # Enough to run every path, and far too few to learn much.
    for module, name in (
        (learning, "MAX_ROUNDS"),
        (pretraining, "MAX_STEPS"),
        (sequence_baselines, "MAX_CHECKS"),
    ):
        monkeypatch.setattr(module, name, 1)
    monkeypatch.setattr(baselines, "TREES", 10)
    monkeypatch.setattr(sequence_baselines, "STEPS_PER_CHECK", 2)
    records = whole({**hospital(1200, seed=0).records, "claims": pl.DataFrame()})
    records["visits"] = records["visits"].with_columns(diabetes=False)
    whole_set, refused, curves, balanced = MODELS["exams"].evaluate(
        records, TrainingOptions(), EvaluationOptions(thorough=True), silent
    )

    assert [row["method"] for row in whole_set.rows] == [
        *("CDR-Detector, blended", "CDR-Detector as published"),
        *("without pre-training", "without dual replay", "without either"),
        *("logistic regression", "random forest", "gradient boosting", "KNN with boosting"),
        *("Framingham score", "RETAIN", "ConCare"),
    ]
    assert whole_set.rows[0]["AUROC"].low > 0.65
    assert "Too few outcomes: 0 patients with new diabetes" in refused.note
    assert len(curves.rows[0]) == 5
    assert "highest 50.0%" in balanced.note
