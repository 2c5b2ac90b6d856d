import math
from datetime import date

import polars as pl
import pytest
import torch
from support import hospital, tables, whole

from scoring.contract.code_sets import CodeSets
from scoring.contract.version import TrainingOptions
from scoring.models import MODELS
from scoring.models.diagnoses import dated_diagnoses
from scoring.models.exams.cohort import onset_examples
from scoring.models.exams.features import exams_of
from scoring.models.exams.learning import rewards
from scoring.models.exams.network import Network, Sizes
from scoring.models.exams.pretraining import corrupt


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
    exams = exams_of(records).with_row_index("row")
    found = onset_examples(
        exams, dated_diagnoses(records["claims"]), "diabetes", CodeSets().diabetes, 3
    )
    assert found.select("patient_id", "label").rows() == [
        ("coded", True),
        ("falls ill", True),
        ("well", False),
    ]
    assert found["weight"].to_list() == pytest.approx([5 / 3] * 3)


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
        scorers["exams"](r).scores.sort("patient_id", "outcome") for r in (records, filled)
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


def test_rewards_worked_by_hand():
    def closeness(error):
        return 1 / (1 + math.exp(-1 / (error * math.sqrt(2))))

    found = rewards(torch.tensor([0.8, 0.8, 0.0]), torch.tensor([True, False, False]))
    expected = [
        closeness(0.2) - 1,
        closeness(0.2) + 1,
        closeness(0.8) + 1,
        closeness(0.8) - 1,
        2,
        0,
    ]
    assert found.flatten().tolist() == pytest.approx(expected, abs=1e-5)


def test_the_state_is_the_exam_and_the_mean_of_the_earlier_ones():
    network = Network(2, [], Sizes()).eval()
    states = network.states(torch.arange(8.0).view(4, 2), pl.Series(list("abbb")), torch.arange(4))
    current, history = states.chunk(2, dim=1)
    expected = torch.stack([current[0], current[1], current[1], (current[1] + current[2]) / 2])
    torch.testing.assert_close(history, expected)


def test_masking_is_80_10_10():
    torch.manual_seed(0)
    positions = torch.rand(20_000, 5)
    corrupted, chosen = corrupt(positions)
    assert torch.equal(corrupted[~chosen], positions[~chosen])
    masked, kept = corrupted[chosen].isnan(), corrupted[chosen] == positions[chosen]
    assert (masked.float().mean(), kept.float().mean()) == pytest.approx((0.8, 0.1), abs=0.01)
