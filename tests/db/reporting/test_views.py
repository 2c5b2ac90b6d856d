from datetime import date, timedelta

import pytest
from support import ROOT

from scoring.db.reporting import views
from scoring.jobs.training.versions import activate, shadow

GRAINS = {
    "care_gaps": "patient_id, gap, condition",
    "coverage_summary": "outcome, reason",
    "current_risk": "patient_id, outcome",
    "model_card": "model_version",
    "model_drift": "run_id, input",
    "model_performance": "model_version, outcome, basis, as_of, dimension, group_name",
    "not_scored": "patient_id, outcome",
    "note_factors": "note_id, factor",
    "note_mentions": "note_id, start_offset, factor",
    "note_passages": "note_id, rank",
    "note_scores": "note_id",
    "outreach": "patient_id, outcome, kind",
    "patient_conditions": "patient_id, condition",
    "patient_factors": "patient_id, factor",
    "patient_risk": "patient_id",
    "population_summary": "outcome, dimension, group_name, category",
    "record_scores": "record_id, outcome",
    "risk_changes": "score_id",
    "risk_history": "score_id",
    "risk_monthly": "month, outcome, category",
    "run_health": "model",
    "score_reasons": "score_id, rank",
    "shadow_risk": "patient_id, outcome, model_version",
}


@pytest.fixture
def changed(busy, other_version):
    for name in ("claims", "exams"):
        activate(busy.connection, other_version(busy, name).model_version)
    shadow(busy.connection, "exams-1")
    busy.run()
    return busy


def test_each_view_has_its_grain_scalar_columns_and_comments(changed):
    with changed.connection.begin():
        described = views.dictionary(changed.connection)
    assert [view for view, _ in described] == list(GRAINS)
    for (view, grain), columns in described.items():
        assert grain.startswith("One row per ")
        assert all(meaning for _, _, meaning in columns), view
        assert not [kind for _, kind, _ in columns if "json" in kind or "[]" in kind]
        counts = f"SELECT count(*), count(DISTINCT ({GRAINS[view]})) FROM reporting.{view}"
        [(rows, keys)] = changed.rows(counts)
        assert rows == keys > 0, view


def test_each_example_has_an_answer(changed):
    examples = sorted((ROOT / "sql/examples").iterdir())
    assert len(examples) == 12
    assert [path.name for path in examples if not changed.rows(path.read_text())] == []


def test_the_data_dictionary_is_current(empty):
    assert empty.command("dictionary").stdout == (ROOT / "docs/dictionary.md").read_text()


def test_the_wide_view_agrees_with_the_long_ones(busy):
    for outcome in ("hypertension", "diabetes", "stroke", "cvd"):
        assert set(
            busy.rows(
                f"SELECT patient_id, {outcome}_probability, {outcome}_category "
                f"FROM reporting.patient_risk WHERE {outcome}_probability IS NOT NULL"
            )
        ) == set(
            busy.rows(
                "SELECT patient_id, probability, category FROM reporting.current_risk "
                "WHERE outcome = %s",
                outcome,
            )
        )
    assert set(
        busy.rows("SELECT patient_id, factor, status, note_id FROM reporting.patient_factors")
    ) == set(
        busy.rows(
            "SELECT DISTINCT ON (1, 2) f.patient_id, factor, status, note_id "
            "FROM reporting.note_factors f JOIN ehr.notes USING (note_id) "
            "ORDER BY 1, 2, status <> 'present', note_date DESC, note_id DESC"
        )
    )
    unexplained = "SELECT score_id FROM reporting.current_risk EXCEPT SELECT score_id FROM {}"
    assert busy.rows(unexplained.format("reporting.score_reasons")) == []


def test_history_says_when_each_score_held_and_why_it_changed(scored, other_version):
    where = "WHERE patient_id = 'p' AND outcome = 'hypertension' ORDER BY score_id"
    scored.rows(
        "UPDATE ehr.visits SET systolic_bp = 160, bmi = 40, visit_date = current_date - 1 "
        "WHERE visit_id = 'v2'"
    )
    scored.run("exams")
    scored.run("exams", full=True)
    activate(scored.connection, other_version(scored, "exams").model_version)
    scored.run("exams")

    causes, starts, ends, before, categories = zip(
        *scored.rows(
            "SELECT cause, valid_from, valid_to, previous_category, category "
            f"FROM reporting.risk_history {where}"
        ),
        strict=True,
    )
    assert causes == ("first score", "records", "model")
    assert ends == (*starts[1:], None)
    assert before == (None, *categories[:-1])
    moved = scored.rows(f"SELECT previous_category, category FROM reporting.risk_changes {where}")
    assert moved[0] == categories[:2]
    assert all(old < new for old, new in moved)


def test_each_care_gap_opens_and_closes(scored):
    def gaps():
        scored.run()
        query = "SELECT gap, condition FROM reporting.care_gaps WHERE patient_id = 'p'"
        return set(scored.rows(query))

    long_ago = date.today() - timedelta(500)
    scored.rows(f"""
        UPDATE ehr.patients SET birth_date = '1935-01-01' WHERE patient_id = 'p';
        UPDATE ehr.notes SET text = 'Has CKD and diabetes. Mother is obese.',
            note_date = '{long_ago}'
        WHERE note_id = 'n';
        UPDATE ehr.visits SET systolic_bp = 150,
            visit_date = date '{long_ago}' - CASE visit_id WHEN 'v1' THEN 90 ELSE 0 END
        WHERE patient_id = 'p';
        UPDATE ehr.claims SET diagnosis_codes = '{{I48.0, E11.9, I25.10}}',
            start_date = '{long_ago}'
        WHERE claim_id = 'c'
    """)
    assert gaps() == {
        ("in notes, never coded", "ckd"),
        ("in range, no diagnosis", "hypertension"),
        ("high risk, no recent visit", "stroke"),
    }
    scored.rows(
        "INSERT INTO ehr.claims (claim_id, patient_id, start_date, diagnosis_codes) "
        "VALUES ('d', 'p', current_date - 1, '{N18.3, I10}')"
    )
    assert gaps() == {("uncontrolled", "hypertension")}
    scored.rows(
        "INSERT INTO ehr.visits (visit_id, patient_id, visit_date, systolic_bp) "
        "VALUES ('v3', 'p', current_date - 1, 132)"
    )
    assert gaps() == set()
