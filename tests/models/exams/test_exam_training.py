"""What training gives on the synthetic hospital."""

import polars as pl
import pytest
from support import TODAY, hospital, whole

from scoring.contract.version import TrainingOptions
from scoring.demo.people import true_risk
from scoring.models import MODELS
from scoring.models.common.census import MIN_PATIENTS
from scoring.models.exams.starters import Starters
from scoring.models.exams.train import train


def test_one_disease_trains_beside_the_starter_of_one_that_is_too_rare():
    generated = hospital(3000, seed=0).records
    records = whole({name: generated[name] for name in ("patients", "coverage", "visits")})
    records["visits"] = records["visits"].with_columns(diabetes=False)
    artifact = MODELS["exams"].train(records, TrainingOptions())
    scores = MODELS["exams"].load(artifact)(records).scores

    assert list(artifact.card.starters) == ["diabetes"]
    is_starter = pl.col("flags").str.starts_with("starter").fill_null(False)
    by_whom = scores.drop_nulls("probability").select("outcome", is_starter).unique()
    assert sorted(by_whom.rows()) == [("diabetes", True), ("hypertension", False)]


@pytest.mark.slow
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
    generated = hospital(4000, seed=0).records
    records = whole({name: generated[name] for name in ("patients", "coverage", "visits")})
    followed = pl.col("patient_id") <= "demo-0000400"
    records["visits"] = records["visits"].filter(
        followed | pl.col("patient_id").is_first_distinct()
    )
    card = train(records, TrainingOptions(), Starters(years=3)).card

    assert card.metrics["diabetes"].patients_with_outcome < MIN_PATIENTS
    assert card.metrics["diabetes"].auroc.value > 0.7
    assert any("few onsets of diabetes" in remark for remark in card.remarks)


@pytest.mark.slow
def test_the_papers_network_serves_alone_with_a_sites_cut_points():
    part = hospital(2000, seed=0)
    records = whole(part.records)
    options = TrainingOptions(method="paper", cut_points={"hypertension": (0.01, 0.02, 0.03, 0.04)})
    artifact = train(records, options, Starters(options.horizon_years))
    scorer = MODELS["exams"].load(artifact)
    scores = scorer(records).scores.filter(outcome="hypertension").drop_nulls("probability")

    assert artifact.state["diseases"]["hypertension"]["blend"]["linear"] == 0
    people = scores.join(part.people, "patient_id")
    true = true_risk("hypertension", pl.col("index_date"), 3)
    assert people.select(pl.corr("probability", true, method="spearman")).item() > 0.4
    assert ((scores["probability"] >= 0.04) == (scores["category"] == 5)).all()
