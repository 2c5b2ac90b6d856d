import math
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from support import hospital, tables, whole

from scoring.contract.code_sets import CodeSets
from scoring.models.claims.cohort import stroke_examples
from scoring.models.claims.conversion import icd9_categories
from scoring.models.claims.features import claim_lines, concepts_of, features_of
from scoring.models.claims.learning import correlations
from scoring.models.claims.training import categories

ICD9 = icd9_categories()


def features(claims, examples):
    lines = claim_lines(claims)
    examples = examples.with_columns(age=70.0, sex=pl.lit("female"))
    return features_of(examples, lines, concepts_of(lines, ICD9)).sort("row", "feature")


def test_features_of_messy_claims():
    claims = tables(
        claims="""
        claim_id | start_date | end_date   | paid_amount | status   | diagnosis_codes | drug_codes
        refunded | 2020-01-02 |            | 100.1       |          | 401.9           |
        refunded | 2020-01-02 |            | -100.1      |          | i10 250         |
        denied   | 2020-01-03 |            | 500         | denied   | I10             |
        reversed | 2020-01-03 |            | 500         | reversed | I48             |
        stay     | 2020-01-01 | 2020-01-10 | 9000        |          | I21             |
        earlier  | 2018-01-01 |            | 50          |          |                 | C10AA05
        too old  | 2016-01-01 |            | 50          |          | N18             |
        """
    )["claims"].with_columns(patient_id=pl.lit("p"), drug_system=pl.lit("atc"))
    found = features(claims, pl.DataFrame({"patient_id": ["p"], "index_date": date(2020, 1, 5)}))
    values = {name: round(math.expm1(value), 2) for _, name, value in found.rows() if "," in name}

    assert {name: n for name, n in values.items() if name.startswith(("diagnosis", "drug"))} == {
        "diagnosis I10, 365 days": 2,
        "diagnosis I10, 1096 days": 2,
        "diagnosis E11, 365 days": 1,
        "diagnosis E11, 1096 days": 1,
        "drug atc C10AA, 1096 days": 1,
    }
    assert values["all claims, 365 days"] == 2
    assert "all cost, 365 days" not in values
    assert values["all cost, 1096 days"] == 50


def test_nothing_after_the_index_date_changes_a_feature():
    records, day = whole(hospital(200, seed=4).records), date(2022, 3, 1)
    examples = records["patients"].select("patient_id", index_date=day)
    claims = records["claims"]
    known = claims.filter(pl.col("end_date") <= day)
    assert 0 < known.height < claims.height
    assert features(claims, examples).equals(features(known, examples))


def test_who_is_followed_and_what_counts_as_a_stroke():
    records = tables(
        patients="""
        patient_id | death_date
        stroke     |
        well       |
        too late   |
        outpatient |
        died       | 2011-01-01
        left       |
        gap        |
        same day   |
        earlier    |
        no cover   |
        """,
        coverage="""
        patient_id | start_date | end_date
        stroke     | 2010-01-01 | 2011-06-30
        well       | 2010-01-01 | 2010-12-31
        well       | 2010-03-01 | 2010-04-01
        well       | 2011-01-01 |
        too late   | 2010-01-01 |
        outpatient | 2010-01-01 |
        died       | 2010-01-01 | 2011-01-01
        left       | 2010-01-01 | 2011-12-31
        gap        | 2010-01-01 | 2011-12-31
        gap        | 2012-03-01 |
        same day   | 2010-01-01 |
        earlier    | 2009-01-01 |
        """,
        claims="""
        patient_id | start_date | setting    | diagnosis_codes
        stroke     | 2011-03-01 | inpatient  | 43491
        too late   | 2012-12-31 | inpatient  | I639
        outpatient | 2011-03-01 | outpatient | I639
        same day   | 2010-06-01 | inpatient  | I639
        earlier    | 2009-06-01 | outpatient | 4380
        no cover   | 2011-06-01 | outpatient |
        """,
    )
    visits = records["patients"].select(
        "patient_id", start_date=date(2010, 6, 1), status=pl.lit("paid")
    )
    lines = claim_lines(pl.concat([records["claims"], visits], how="diagonal"))
    found = stroke_examples(records["patients"], records["coverage"], lines, CodeSets(), 2)
    assert {
        p: (label, weight) for p, label, weight in found["patient_id", "label", "weight"].rows()
    } == {
        "stroke": (True, 1),
        "died": (False, 1),
        **dict.fromkeys(("well", "too late", "outpatient", "no cover"), (False, 1.5)),
    }


def test_without_coverage_a_stroke_is_no_more_visible_than_a_quiet_year():
    records = tables(
        patients="patient_id \n seen \n after a silence \n quiet \n regular",
        claims="""
        patient_id      | start_date | setting    | diagnosis_codes
        seen            | 2010-06-01 | outpatient |
        seen            | 2011-01-01 | inpatient  | I639
        after a silence | 2010-06-01 | outpatient |
        after a silence | 2012-01-01 | inpatient  | I639
        quiet           | 2010-06-01 | outpatient |
        regular         | 2010-06-01 | outpatient |
        regular         | 2011-06-01 | outpatient |
        regular         | 2012-12-31 | outpatient |
        """,
    )
    lines = claim_lines(records["claims"])
    found = stroke_examples(records["patients"], records["coverage"], lines, CodeSets(), 2)
    assert found["patient_id", "label"].rows() == [("regular", False), ("seen", True)]
    assert found["weight"].to_list() == pytest.approx([3, 1])


def test_each_patient_has_a_score_or_the_reason(scorers):
    records = tables(
        patients="patient_id \n tia \n earlier \n reversed \n foreign \n uncoded",
        claims="""
        patient_id | start_date | end_date   | status   | diagnosis_system | diagnosis_codes
        tia        | 2024-01-01 | 2024-01-09 |          | icd9cm           | 435.9
        earlier    | 2010-01-01 |            |          | icd10cm          | I61.9
        reversed   | 2024-01-01 |            | reversed | icd10cm          | I63.9
        foreign    | 2024-01-01 |            |          | read             | G20..
        uncoded    | 2024-01-01 |            |          |                  |
        """,
    )
    records["patients"] = records["patients"].with_columns(birth_date=date(1950, 1, 1))
    scores = scorers["claims"](records).scores
    assert dict(scores["patient_id", "reason"].rows()) == {
        "tia": None,
        "earlier": "earlier cerebrovascular disease (I619)",
        "reversed": "no claims",
        "foreign": "all codes are in systems that the model has not learned",
        "uncoded": None,
    }
    assert scores.filter(patient_id="tia")["index_date"].item() == date(2024, 1, 9)


def test_features_are_clipped_to_the_training_range(scorers):
    records = whole(hospital(20, seed=2).records)

    def probabilities(amount):
        claims = records["claims"].with_columns(paid_amount=amount * (1 + pl.int_range(pl.len())))
        scores = scorers["claims"](records | {"claims": claims}).scores
        return scores.sort("patient_id")["probability"].drop_nulls().to_list()

    assert probabilities(1e7) == pytest.approx(probabilities(1e9))
    assert probabilities(1e7) != pytest.approx(probabilities(0.1))


def test_sparse_correlations_are_pearsons():
    random = np.random.default_rng(0)
    dense = random.poisson(0.5, (60, 3)).astype(np.float32) * [1, 1, 0] + [0, 0, 7]
    labels, weights = random.random(60) < 0.3, random.integers(1, 4, 60)
    expected = [
        np.corrcoef(dense[:, c].repeat(weights), labels.repeat(weights))[0, 1] for c in (0, 1)
    ]
    assert correlations(csr_array(dense), labels, weights) == pytest.approx([*expected, 0])


def test_the_first_cut_points_are_the_two_operating_points():
    well, strokes = np.arange(1, 11) / 100, np.arange(5, 15) / 100
    labels = np.repeat([False, True], 10)
    found = categories(np.r_[well, strokes], labels, np.ones(20))
    assert found.cut_points == (0.06, 0.08, 0.1, 0.13)
