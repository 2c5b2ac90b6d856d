"""`train --activate` at a site that cannot train."""

from dataclasses import replace
from datetime import date

import polars as pl
import pytest
from support import hospital, whole

from scoring.contract.version import Incidence, TrainingOptions
from scoring.db import registry
from scoring.jobs.training.rates import with_rates
from scoring.jobs.training.train import train
from scoring.jobs.training.versions import activate
from scoring.models import MODELS

EXAMS = MODELS["exams"]
CLAIMS = MODELS["claims"]


@pytest.fixture(scope="module")
def clinic():
    records = hospital(200, seed=0).records
    one_each = records["visits"].filter(pl.col("patient_id").is_last_distinct())
    return {"patients": records["patients"], "visits": one_each}


def test_a_clinic_with_one_exam_each_gets_scores_that_are_named_as_a_starters(empty, clinic):
    empty.replace_records(clinic)
    assert train(empty.connection, empty.settings, ["exams"], activate=True).failed == {}
    empty.run("exams")

    assert empty.rows(
        "SELECT outcome, count(*) > 50, bool_and(flags LIKE 'starter model, not trained at%') "
        "FROM reporting.current_risk GROUP BY 1 ORDER BY 1"
    ) == [("diabetes", True, True), ("hypertension", True, True)]
    card = empty.value("SELECT training_data FROM reporting.model_card")
    assert card.startswith("For hypertension it serves a starter, which was not trained at this")


def test_starters_never_replace_a_tested_version_unasked(empty, clinic, artifacts):
    empty.replace_records(clinic)
    with empty.connection.begin():
        registry.register(empty.connection, EXAMS, artifacts["exams"], synthetic=False)
    activate(empty.connection, "exams-1")
    failed = train(empty.connection, empty.settings, ["exams"], activate=True).failed

    assert "exams-1 stays active" in failed["exams"]
    assert empty.rows("SELECT model_version, status FROM reporting.model_card") == [
        ("exams-1", "active")
    ]


def test_a_starter_far_from_a_clear_count_of_diagnoses_is_moved_to_it(clinic, monkeypatch):
    records = whole(clinic)
    artifact = EXAMS.train(records, TrainingOptions())
    counts = {
        "diabetes": Incidence(cases=300, person_years=2000),
        "hypertension": Incidence(cases=0, person_years=2000),
    }
    monkeypatch.setattr(type(EXAMS), "incidence", lambda *_: counts)
    card = with_rates(EXAMS, artifact, records)
    scores = EXAMS.load(replace(artifact, card=card))(records).scores

    assert list(card.recalibration) == ["diabetes"]
    assert scores.filter(outcome="diabetes")["probability"].mean() == pytest.approx(0.36, abs=0.003)
    assert "level was moved towards the site's rate" in card.about_starter("diabetes")


def strokes_in_a_year(older, younger, strokes):
    """Women of 70 and of 30, with a visit at each end of one year. The first few have a stroke."""
    patients = pl.DataFrame(
        {"birth_date": [date(1953, 1, 1)] * older + [date(1993, 1, 1)] * younger, "sex": "female"}
    ).with_columns(patient_id=pl.int_range(pl.len()).cast(pl.String))
    ids = patients.select("patient_id")
    days = pl.DataFrame({"condition_date": [date(2023, 1, 1), date(2024, 1, 1)], "code": "Z000"})
    onsets = ids.head(strokes).with_columns(condition_date=date(2023, 7, 1), code=pl.lit("I639"))
    conditions = pl.concat([ids.join(days, how="cross"), onsets]).with_columns(
        code_system=pl.lit("icd10cm"), status=pl.lit("active")
    )
    records = whole({"patients": patients, "conditions": conditions})
    return with_rates(CLAIMS, CLAIMS.train(records, TrainingOptions()), records)


def test_a_few_strokes_raise_the_starter_part_of_the_way_however_many_young_patients_have_none():
    as_shipped = strokes_in_a_year(older=200, younger=0, strokes=1)
    moved = strokes_in_a_year(older=200, younger=2000, strokes=5)
    check = moved.rate_checks["stroke"]

    assert as_shipped.recalibration == {}
    assert check.incidence.person_years == pytest.approx(200, rel=0.05)
    assert 4 * as_shipped.rate_checks["stroke"].mean_risk < check.mean_risk
    assert check.mean_risk < 0.8 * check.incidence.risk(3)
