"""Reasons, drift, and scores against what followed. Figures are on synthetic patients."""

import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.special import logit
from support import TODAY, hospital, notes, whole

from scoring.contract.version import EvaluationOptions
from scoring.contract.vocabulary.code_sets import CodeSets
from scoring.db import registry
from scoring.evaluation.gate import withheld
from scoring.jobs.training import recalibrate as recalibration
from scoring.jobs.training.evaluate import evaluate
from scoring.jobs.training.recalibrate import recalibrate
from scoring.jobs.training.train import train
from scoring.jobs.training.versions import activate
from scoring.models import MODELS
from scoring.models.claims.features.risk_factors import condition_codes
from scoring.models.exams.features import HABITS, MEASURES
from scoring.patient.drugs import DRUG_CLASSES

SHIFTED = "SELECT input FROM reporting.model_drift WHERE shifted AND run_id = %s"
CODED = ("condition ", "diagnosis ", "drug ")


def reset_exams(records, chosen):
    """Give each patient the typical value of their chosen `input`."""
    visits = records["visits"].join(chosen, on="patient_id", how="left")
    for name in (*MEASURES, *HABITS):
        known = (
            visits.filter(~pl.col("hypertension"), ~pl.col("diabetes"))[name].drop_nulls().sort()
        )
        if len(known):
            owner = "blood_pressure" if name.endswith("_bp") else name
            reset = pl.when(pl.col("input") == owner, pl.col(name).is_not_null())
            visits = visits.with_columns(
                reset.then(pl.lit(known[len(known) // 2])).otherwise(name).alias(name)
            )
    return records | {"visits": visits.drop("input")}


def reset_claims(records, chosen):
    """Take each patient's chosen condition, diagnosis category or drug off their record."""
    known = {
        f"condition {name}": "|".join(codes.icd10cm)
        for name, codes in condition_codes(CodeSets()).items()
    }
    known |= {f"drug {name}": "|".join(drugs.atc) for name, drugs in DRUG_CLASSES.items()}
    claims = records["claims"].join(chosen, on="patient_id", how="left").with_row_index()
    code = "^(" + pl.col("input").replace(known).str.split(" ").list.last() + ")"
    for name in ("diagnosis_codes", "drug_codes"):
        kept = claims.explode(name).remove(pl.col(name).str.replace(r"\.", "").str.contains(code))
        lists = kept.group_by("index").agg(pl.col(name).drop_nulls())
        claims = claims.drop(name).join(lists, on="index", how="left")
    return records | {"claims": claims.drop("input", "index")}


@pytest.mark.parametrize("outcome", ["hypertension", "diabetes", "stroke"])
def test_resetting_the_top_reason_moves_the_score_most_and_as_stated(scorers, outcome):
    records = whole(hospital(1500, seed=8).records)
    records["claims"] = records["claims"].remove(diagnosis_system="icd9cm")
    if outcome == "stroke":
        # So that the claims alone show each condition and drug.
        records |= {name: records[name].clear() for name in ("conditions", "medications", "visits")}
    scorer, reset = (
        (scorers["claims"], reset_claims)
        if outcome == "stroke"
        else (scorers["exams"], reset_exams)
    )
    scores = scorer(records).scores.filter(outcome=outcome).drop_nulls("probability")
    coded = records["claims"].explode("diagnosis_codes").drop_nulls("diagnosis_codes")
    own = dict(coded.group_by("patient_id").agg(pl.col("diagnosis_codes").str.head(3)).rows())
    measured = [name for name in (*MEASURES, *HABITS) if records["visits"][name].count()]
    measured = ["blood_pressure", *(name for name in measured if not name.endswith("_bp"))]
    random, rows = np.random.default_rng(0), []
    for patient, reasons in scores["patient_id", "reasons"].rows():
        # Age, sex and the amount of care cannot be reset without changing other inputs.
        top = [
            r for r in json.loads(reasons) if r["input"] in measured or r["input"].startswith(CODED)
        ]
        if top and patient in own:
            other = random.choice(sorted(own[patient]) if outcome == "stroke" else measured)
            rows.append((patient, top[0]["input"], top[0]["contribution"], str(other)))
    chosen = pl.DataFrame(rows, ["patient_id", "top", "contribution", "random"], orient="row")

    def moves(column):
        after = scorer(reset(records, chosen.select("patient_id", input=column))).scores
        joined = chosen
        for frame in (scores, after.filter(outcome=outcome)):
            joined = joined.join(
                frame["patient_id", "probability"], "patient_id", maintain_order="left"
            )
        return logit(joined["probability"].to_numpy()) - logit(
            joined["probability_right"].to_numpy()
        )

    top, other = moves("top"), moves("random")
    assert len(top) > 300
    assert np.nanmean(np.abs(top)) > 1.5 * np.nanmean(np.abs(other))
    assert np.mean(np.sign(top) == np.sign(chosen["contribution"].to_numpy())) > 0.9


def test_removing_a_notes_top_passage_lowers_its_score_most(scorers):
    written = hospital(400, seed=8).records["notes"]["text"]
    made, random = scorers["notes"](notes(written)), np.random.default_rng(0)
    top = made.details["passages"].filter(rank=1)
    texts = [written[int(number)] for number in top["note_id"]]

    def logits(texts):
        scores = scorers["notes"](notes(texts)).scores.sort(pl.col("subject_id").cast(pl.Int32))
        return logit(scores["probability"].to_numpy())

    def without(starts):
        lengths = top["end_offset"] - top["start_offset"]
        cut = zip(texts, starts, lengths, strict=True)
        return logits(texts) - logits([f"{t[:at]}. {t[at + n :]} seen" for t, at, n in cut])

    own, other = without(top["start_offset"]), without([random.integers(len(t)) for t in texts])
    assert len(own) > 50
    assert own.mean() > 2 * np.abs(other).mean()
    assert np.mean(own > 0) > 0.9


@pytest.mark.slow
def test_a_planted_shift_shows_and_an_ordinary_month_does_not(trained):
    trained.replace_records(hospital(6000, seed=9).records)
    trained.run(as_of=TODAY - timedelta(60))
    for done in trained.run(as_of=TODAY - timedelta(30)).values():
        assert done.scored > 80
        assert trained.rows(SHIFTED, done.run_id) == []

    month = TODAY - timedelta(30)
    trained.rows(f"""
        UPDATE ehr.visits SET glucose_mg_dl = glucose_mg_dl + 15 WHERE visit_date > '{month}';
        UPDATE ehr.claims SET paid_amount = paid_amount * 30 WHERE end_date > '{month}';
        UPDATE ehr.notes SET text = left(text, 80) WHERE note_date > '{month}'
    """)
    shifted = {
        m: dict.fromkeys(i for (i,) in trained.rows(SHIFTED, r.run_id))
        for m, r in trained.run().items()
    }
    assert "glucose_mg_dl" in shifted["exams"]
    assert "systolic_bp" not in shifted["exams"]
    assert "cost in the last year" in shifted["claims"]
    assert "characters" in shifted["notes"]
    assert (
        "exams: drift from the training data in glucose_mg_dl" in trained.command("status").stdout
    )


@pytest.fixture
def followed(trained):
    records = hospital(12_000, seed=9).records
    trained.replace_records({name: rows for name, rows in records.items() if name != "notes"})
    return trained


def performance(database, basis):
    return database.rows(
        "SELECT outcome, auroc_low, observed_over_expected_low, observed_over_expected_high "
        "FROM reporting.model_performance WHERE basis = %s AND dimension = 'all' ORDER BY 1",
        basis,
    )


@pytest.mark.slow
def test_past_scores_are_compared_with_the_outcomes_since(followed):
    followed.run("claims", "exams", as_of=date(2021, 12, 31))
    followed.run("claims", "exams")
    wanted = EvaluationOptions(past_scores_only=True)
    summary = evaluate(followed.connection, followed.settings, ["claims", "exams"], wanted)

    assert summary.failed == {}
    table, thresholds = summary.done[0].tables
    assert thresholds.title.endswith("flagging from a threshold")
    assert {row["by"] for row in table.rows} == {"all", "category", "sex", "age", "race", "clinic"}
    found = performance(followed, "observed")
    assert [row[0] for row in found] == ["diabetes", "hypertension", "stroke"]
    assert all(auroc > 0.6 and low < 1.2 and high > 0.8 for _, auroc, low, high in found)


@pytest.mark.slow
def test_a_backtest_sees_nothing_after_its_day_and_touches_no_result(followed, monkeypatch):
    day, seen, train = date(2022, 6, 1), [], type(MODELS["claims"]).train

    def watched(model, records, options):
        seen.append(records["claims"]["end_date"].max())
        return train(model, records, options)

    monkeypatch.setattr(type(MODELS["claims"]), "train", watched)
    wanted = EvaluationOptions(backtest=day)
    assert evaluate(followed.connection, followed.settings, ["claims"], wanted).failed == {}
    assert seen == [day]
    assert performance(followed, "backtest")[0][1] > 0.6
    assert (
        followed.rows("SELECT FROM nightrounds.scores UNION ALL SELECT FROM nightrounds.runs") == []
    )
    assert followed.value("SELECT count(*) FROM nightrounds.model_versions") == 3


@pytest.mark.slow
def test_recalibration_mends_risks_that_are_too_high(followed, other_version, artifacts):
    inflated = other_version(followed, "claims")
    activate(followed.connection, inflated.model_version)
    mended = recalibrate(followed.connection, followed.settings, MODELS["claims"])

    assert (mended.model_version, mended.status) == ("claims-3", "candidate")
    slope, intercept = mended.card.recalibration["stroke"]
    typical = logit(artifacts["claims"].card.metrics["stroke"].predicted_rate)
    assert slope * typical + intercept == pytest.approx(typical, abs=0.4)
    ratio = mended.card.metrics["stroke"].observed_over_expected
    assert ratio.low < 1 < ratio.high


def test_recalibration_is_tested_on_patients_whom_the_version_never_saw(trained, monkeypatch):
    records = hospital(5000, seed=0).records
    trained.replace_records({name: rows for name, rows in records.items() if name != "notes"})
    tested, measure = [], recalibration.measure
    monkeypatch.setattr(
        recalibration, "measure", lambda rows, risks: tested.append(rows) or measure(rows, risks)
    )
    card = recalibrate(trained.connection, trained.settings, MODELS["claims"]).card

    with trained.connection.begin():
        first, second = (
            set(registry.fitted_patients(trained.connection, f"claims-{n}")) for n in (1, 2)
        )
    patients = set(tested[0]["patient_id"])
    seen = MODELS["claims"].record_days(whole(records))["patient_id"].n_unique()
    assert len(first) == pytest.approx(0.8 * seen, abs=5)
    assert len(patients) > 400
    assert not patients & (first | second)
    assert "whom nothing was fitted to" in card.about["validation"]

    trained.rows("TRUNCATE nightrounds.fitted_patients")
    card = recalibrate(trained.connection, trained.settings, MODELS["claims"]).card
    assert "whom nothing was fitted to" not in card.about["validation"]


def test_risks_far_from_the_count_of_new_diagnoses_are_not_served(empty):
    """With flags alone, and a second exam mostly for those who fall ill, the labels mislead."""
    part = hospital(4000, seed=0)
    records = {name: part.records[name] for name in ("patients", "coverage", "visits")}
    falls_ill = pl.col("hypertension").any().over("patient_id")
    by_chance = pl.col("patient_id").str.ends_with("0")
    first = pl.col("patient_id").is_first_distinct()
    visits = records["visits"].filter(falls_ill | by_chance | first).drop("diabetes")
    empty.replace_records(records | {"visits": visits})

    [version] = train(empty.connection, empty.settings, ["exams"], activate=True).done
    assert "far from the rate of new diagnoses" in withheld(version.card)["hypertension"]
