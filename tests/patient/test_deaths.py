import pytest
from nights import reasons
from support import tables

from scoring.patient.deaths import false_deaths


def test_a_death_is_false_if_it_is_a_placeholder_or_care_went_on():
    records = tables(
        patients="""
        patient_id   | birth_date | death_date
        placeholder  |            | 1900-01-01
        epoch        | 1950-01-01 | 1970-01-01
        before birth | 1950-01-01 | 1940-01-01
        seen since   | 1950-01-01 | 2018-01-01
        wrong birth  | 2025-01-01 | 2020-01-01
        late bills   | 1950-01-01 | 2020-01-01
        wrong year   | 1950-01-01 | 2018-01-01
        refills      | 1950-01-01 | 2018-01-01
        """,
        visits="""
        patient_id   | visit_date
        before birth | 2020-01-01
        seen since   | 2020-01-01
        wrong birth  | 2019-01-01
        wrong year   | 2020-01-01
        """,
        claims="""
        patient_id | start_date | setting
        seen since | 2020-02-01 | outpatient
        late bills | 2020-02-01 | outpatient
        late bills | 2020-06-01 | inpatient
        wrong year | 2020-01-01 | outpatient
        refills    | 2020-01-01 | pharmacy
        refills    | 2020-02-01 | other
        """,
    )
    alive = {"placeholder", "epoch", "before birth", "seen since"}
    assert set(false_deaths(records)["patient_id"]) == alive


def test_such_a_patient_is_scored_until_a_true_death_is_entered(scored):
    risks = "SELECT outcome, probability FROM reporting.current_risk WHERE patient_id = 'p'"
    before = dict(scored.rows(risks))
    scored.rows("UPDATE ehr.patients SET death_date = '1900-01-01' WHERE patient_id = 'p'")
    scored.run()
    assert reasons(scored) == {}
    assert dict(scored.rows(risks)) == pytest.approx(before, abs=1e-6)
    scored.rows("UPDATE ehr.patients SET death_date = '2024-06-01' WHERE patient_id = 'p'")
    assert set(reasons(scored).values()) == {"deceased"}
