from datetime import date

import numpy as np
import polars as pl
import pytest
from support import tables

from scoring.contract.code_sets import CodeSet, CodeSets
from scoring.contract.version import Card, TrainingOptions
from scoring.evaluation.calibration import Calibration
from scoring.evaluation.metrics import measure
from scoring.models.claims import STROKE
from scoring.models.common.scores import score_rows
from scoring.patient.diagnoses import dated_diagnoses, first_coded
from scoring.patient.follow_up import weigh_known
from scoring.patient.labels import label_from_claims

HEADER = "patient_id | start_date | status | diagnosis_system | diagnosis_codes\n"


def diagnoses(rows):
    return dated_diagnoses(tables(claims=HEADER + rows.strip())["claims"])


@pytest.mark.parametrize(
    ("system", "code", "disease", "matches"),
    [
        ("icd10cm", "I63.9", "stroke", True),
        ("ICD-10", "i639", "stroke", True),
        ("icd9cm", "434.91", "stroke", True),
        ("icd9cm", "434.90", "stroke", False),
        ("icd9cm", "435.9", "cerebrovascular", False),
        ("", "E11.9", "diabetes", True),
        ("", "25000", "diabetes", True),
        ("", "V12.54", "cvd", False),
        ("snomed", "401303003", "hypertension", False),
    ],
)
def test_codes_match_in_their_own_system(system, code, disease, matches):
    found = first_coded(
        diagnoses(f"p | 2020-01-01 | | {system} | {code}"), getattr(CodeSets(), disease)
    )
    assert found.height == matches


def test_a_site_can_replace_a_code_set():
    own = CodeSet(icd9cm=(), icd10cm=("r73.0",))
    found = diagnoses("a | 2020-01-01 | | icd10cm | R7303\nb | 2020-01-01 | | icd9cm | 25000")
    assert first_coded(found, own)["patient_id"].to_list() == ["a"]


def test_labels_from_claims_are_known_under_observation_alone():
    expected = {"coded": True, "that day": True, "later": False, "covered": False}
    unknown = ("coded long ago", "long ago", "reversed", "no codes", "no claims", "foreign")
    expected |= dict.fromkeys(unknown)
    records = tables(
        patients="\n".join(["patient_id", *expected]),
        coverage="patient_id | start_date \n covered | 2015-01-01 \n foreign | 2015-01-01",
        claims=HEADER
        + """\
        coded          | 2019-09-01 |          | icd10cm | I10
        that day       | 2020-06-01 | denied   | icd10cm | I10
        later          | 2020-01-01 |          | icd10cm | J06
        later          | 2020-06-02 |          | icd10cm | I10
        coded long ago | 2015-01-01 |          | icd10cm | I10
        long ago       | 2019-05-31 |          | icd10cm | J06
        reversed       | 2020-01-01 | reversed | icd10cm | I10
        no codes       | 2020-01-01 |          |         |
        foreign        | 2020-01-01 |          | read    | G20..
        """,
    )
    days = pl.DataFrame({"patient_id": list(expected), "date": date(2020, 6, 1)})
    found = label_from_claims(days, records, CodeSets().hypertension)
    assert dict(zip(expected, found, strict=True)) == expected


def test_the_lost_hand_their_weight_to_those_followed_longer():
    examples = pl.DataFrame(
        {"days": [10, 20, 30, 99], "label": [True, None, True, False], "weight": 1.0}
    )
    assert weigh_known(examples)["weight"].to_list() == [1, 1.5, 1.5]


def test_weighting_undoes_the_bias_of_drop_out():
    random = np.random.default_rng(0)
    event, loss = random.exponential(8000, 50_000), random.exponential(1000, 50_000)
    examples = pl.DataFrame({"event": event, "loss": loss, "weight": 1.0}).with_columns(
        days=pl.min_horizontal("event", "loss", 1000).cast(pl.Int64),
        label=pl.when(pl.min_horizontal("event", 1000) < pl.col("loss")).then(
            pl.col("event") < 1000
        ),
    )
    known, true = weigh_known(examples), 1 - np.exp(-1 / 8)
    assert known["label"].mean() > 1.4 * true
    assert np.average(known["label"], weights=known["weight"]) == pytest.approx(true, rel=0.04)


def test_calibration_recovers_the_true_rate_from_a_weighted_sample():
    random = np.random.default_rng(0)
    logits = random.normal(size=200_000)
    labels = random.random(len(logits)) < 1 / (1 + np.exp(3 - 2 * logits))
    kept = labels | (random.random(len(logits)) < 0.1)
    fitted = Calibration.fit(logits[kept], labels[kept], np.where(labels[kept], 1, 10))
    assert (fitted.slope, fitted.intercept) == pytest.approx((2, -3), abs=0.06)


def test_calibration_is_never_certain():
    labels = np.repeat([False, True], 8)
    logits = np.where(labels, 5.0, -5.0)
    fitted = Calibration.fit(logits, labels, np.ones(16))
    assert fitted(np.array([-5.0, 5.0])) == pytest.approx([0.1, 0.9], abs=1e-3)


def test_metrics_worked_by_hand():
    examples = pl.DataFrame(
        {"patient_id": list("abcc"), "label": [True, False, False, True], "weight": [1, 2, 1, 1]}
    )
    measured = measure(examples, np.array([0.9, 0.5, 0.1, 0.3]))
    assert (measured.patients, measured.patients_with_outcome) == (3, 2)
    assert measured.auroc.value == pytest.approx(4 / 6)
    assert measured.auroc.low < 4 / 6 < measured.auroc.high
    assert measured.brier.value == pytest.approx((0.01 + 0.5 + 0.01 + 0.49) / 5)
    assert (measured.observed_rate, measured.predicted_rate) == pytest.approx((0.4, 0.46))


def test_a_cut_point_opens_its_category_and_a_reason_removes_the_score():
    subjects = pl.DataFrame(
        {"probability": [0.09, 0.1, 1.0, 0.5], "reason": [None, None, None, "deceased"]}
    ).with_columns(subject_id=pl.lit("p"), patient_id=pl.lit("p"), index_date=None)
    cuts = {"stroke": (0.1, 0.2, 0.3, 0.4)}
    card = Card(options=TrainingOptions(), metrics={}, untrained={}, remarks=[], cut_points=cuts)
    rows = score_rows(subjects, STROKE, card)
    assert rows.select("probability", "category", "category_label").rows() == [
        (0.09, 1, "very low"),
        (0.1, 2, "low"),
        (1.0, 5, "very high"),
        (None, None, None),
    ]
