from datetime import date

import numpy as np
import polars as pl
import pytest
from support import tables

from scoring.contract.vocabulary.code_sets import CodeSet, CodeSets
from scoring.patient.diagnoses import diagnoses_of, first_coded
from scoring.patient.follow_up import weigh_known
from scoring.patient.labels import label_from_claims

HEADER = "patient_id | start_date | status | diagnosis_system | diagnosis_codes\n"


def diagnoses(rows):
    return diagnoses_of(tables(claims=HEADER + rows.strip()))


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
    expected |= {"listed": True, "refuted": False}
    unknown = ("coded long ago", "long ago", "reversed", "no codes", "no claims", "foreign")
    expected |= dict.fromkeys(unknown)
    records = tables(
        patients="\n".join(["patient_id", *expected]),
        coverage="patient_id | start_date \n covered | 2015-01-01 \n foreign | 2015-01-01",
        conditions="""
        patient_id | condition_date | code | status
        listed     | 2020-01-01     | I10  |
        refuted    | 2020-01-01     | I10  | refuted
        """,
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
