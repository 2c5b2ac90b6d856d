from datetime import date

import polars as pl
import pytest
from support import hospital, tables, whole

from scoring.contract.progress import silent
from scoring.contract.version import EvaluationOptions, TrainingOptions
from scoring.evaluation.groups import by_group, hosmer_lemeshow
from scoring.models import MODELS
from scoring.models.claims.cohort.population import Population
from scoring.models.claims.evaluation import baselines, experiments
from scoring.models.claims.evaluation.cha2ds2_vasc import cha2ds2_vasc
from scoring.models.claims.network import sgd


@pytest.fixture(scope="module")
def records():
    return whole(hospital(5000, seed=0).records)


@pytest.mark.slow
def test_evaluation_has_the_baselines_and_the_papers_experiments(records, monkeypatch):
    monkeypatch.setattr(sgd, "MAX_CHECKS", 2)
    monkeypatch.setattr(sgd, "CHECKED_PER_CLASS", 200)
    monkeypatch.setattr(baselines, "MAX_FEATURES", 10)
    monkeypatch.setattr(baselines, "TREES", 10)
    monkeypatch.setattr(experiments, "FEATURE_COUNTS", (10, 1000))
    found = MODELS["claims"].evaluate(
        records, TrainingOptions(), EvaluationOptions(thorough=True), silent
    )
    rows = {table.title: table.rows for table in found}

    assert {title: len(table) for title, table in rows.items()} == {
        "stroke within 3 years": 6,
        "what each part adds": 4,
        "beside the starter": 2,
        "operating points": 2,
        "by category": 5,
        "by category, within 5 years": 5,
        "by sex": 3,
        "by age": 6,
        "by number of features": 2,
        "by amount of data": 4,
        "by index year": 3,
    }
    specific, sensitive = rows["operating points"]
    assert specific["specificity"].value == pytest.approx(0.8, abs=0.05)
    assert sensitive["sensitivity"].value == pytest.approx(0.8, abs=0.1)
    assert rows["by sex"][-1]["patients"] == "too few"


def test_cha2ds2_vasc_worked_by_hand():
    records = tables(
        patients="patient_id | sex \n a | female \n b | male",
        claims="""
        patient_id | start_date | diagnosis_system | diagnosis_codes
        a          | 2020-01-01 | icd9cm           | 401.9 402.10 428.0 435.9 V12.54
        b          | 2020-01-01 | icd10cm          | E11.9
        """,
    )
    examples = records["patients"].with_columns(
        index_date=date(2020, 1, 1), age=pl.Series([80.0, 64.0]), label=False
    )
    population = Population.of(records, TrainingOptions())
    dataset = population.dataset(examples, 1096)
    assert cha2ds2_vasc(dataset).tolist() == [2 + 1 + 1 + 1 + 2, 1]


def test_hosmer_lemeshow_and_small_groups():
    tested = pl.DataFrame({"patient_id": range(1000)}).with_columns(
        probability=(pl.col("patient_id") // 100 + 1) / 20,
        label=pl.col("patient_id") % 100 < (pl.col("patient_id") // 100 + 1) * 5,
        weight=1.0,
    )
    assert hosmer_lemeshow(tested) == pytest.approx((0, 1))
    # Ten outcomes too many where 50 of 100 are expected: 10² / 25.
    worse = tested.with_columns(label=pl.col("label") | (pl.col("patient_id") >= 990))
    assert hosmer_lemeshow(worse)[0] == pytest.approx(4)
    # The third is hidden too, or the total would give the first two away.
    tested = tested.with_columns(tenth="probability")
    assert [group.with_outcome for group in by_group(tested, "tenth")[:4]] == [
        None,
        None,
        None,
        20,
    ]
