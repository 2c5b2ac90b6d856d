import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime

import polars as pl
import psycopg
import pytest
from nights import (
    PATIENT,
    assert_equals_a_rebuild,
    assert_everyone_is_accounted_for,
    meddle,
    reasons,
    touched,
    views,
)

from scoring.db.connection import connect
from scoring.db.results import runs
from scoring.jobs.nightly.planning import split_into_batches
from scoring.jobs.nightly.run import RunOptions, run
from scoring.jobs.training.versions import activate, retire
from scoring.models import MODELS


def test_everyone_is_accounted_for_before_after_and_between_runs(trained):
    assert_everyone_is_accounted_for(trained)
    assert set(reasons(trained, "demo-0000001").values()) == {"waiting for the next run"}
    trained.run()
    assert_everyone_is_accounted_for(trained)
    trained.rows("INSERT INTO ehr.patients VALUES ('p')")
    assert_everyone_is_accounted_for(trained)
    trained.run()
    assert reasons(trained) == {
        "hypertension": "no exams",
        "diabetes": "no exams",
        "stroke": "no diagnoses, drugs or readings",
        "cvd": "no notes as of the last run",
    }


def test_a_second_run_writes_nothing(scored):
    before = scored.rows("SELECT * FROM reporting.current_risk ORDER BY score_id")
    done = scored.run()
    assert touched(done) == {"claims": 0, "exams": 0, "notes": 0}
    assert done["exams"].unchanged == 61
    assert scored.rows("SELECT * FROM reporting.current_risk ORDER BY score_id") == before


@pytest.mark.parametrize(
    ("edit", "models"),
    [
        ("UPDATE ehr.visits SET bmi = 27.01 WHERE visit_id = 'v1'", "claims exams"),
        ("UPDATE ehr.visits SET bmi = 52 - bmi WHERE patient_id = 'p'", "claims exams"),
        ("UPDATE ehr.visits SET bmi = NULL, waist_cm = 25 WHERE visit_id = 'v1'", "claims exams"),
        ("DELETE FROM ehr.visits WHERE visit_id = 'v2'", "claims exams"),
        ("UPDATE ehr.notes SET text = text || ' Smoker.' WHERE note_id = 'n'", "notes"),
        ("INSERT INTO ehr.claims VALUES ('d', 1, 'p', 'pharmacy', '2024-03-01')", "claims exams"),
        ("UPDATE ehr.claims SET diagnosis_codes = NULL WHERE claim_id = 'c'", "claims exams"),
        ("UPDATE ehr.claims SET setting = 'inpatient' WHERE claim_id = 'c'", "claims exams"),
        # A void finds its original by the amount, so that bears on who has a diagnosis.
        ("UPDATE ehr.claims SET paid_amount = 5 WHERE claim_id = 'c'", "claims exams"),
        ("UPDATE ehr.claims SET diagnosis_codes = '{I10}' WHERE claim_id = 'c'", "claims exams"),
        ("UPDATE ehr.patients SET sex = 'female' WHERE patient_id = 'p'", "claims exams"),
        ("DELETE FROM ehr.patients WHERE patient_id = 'p'", "claims exams notes"),
        ("UPDATE ehr.patients SET clinic = 'Elsewhere'; UPDATE ehr.notes SET cvd = false", ""),
    ],
)
def test_an_edit_rescores_its_subject_alone(scored, edit, models):
    scored.rows(edit)
    assert touched(scored.run()) == {m: int(m in models) for m in ("claims", "exams", "notes")}
    assert_equals_a_rebuild(scored)


def test_a_merge_moves_every_result(scored):
    for table in ("visits", "notes", "claims"):
        scored.rows(f"UPDATE ehr.{table} SET patient_id = 'demo-0000001' WHERE patient_id = 'p'")
    scored.rows("DELETE FROM ehr.patients WHERE patient_id = 'p'")
    assert touched(scored.run()) == {"claims": 2, "exams": 2, "notes": 1}
    assert scored.rows("SELECT FROM nightrounds.scores WHERE patient_id = 'p'") == []
    assert_equals_a_rebuild(scored)


def test_a_late_commit_is_found_by_the_next_run(scored):
    with psycopg.connect(scored.url) as late:
        late.execute("UPDATE ehr.visits SET bmi = 40 WHERE visit_id = 'v2'")
        assert touched(scored.run("exams")) == {"exams": 0}
    assert touched(scored.run("exams")) == {"exams": 1}


def test_a_reload_under_way_is_never_read_as_an_empty_table(scored):
    waiting = (
        "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'ehr.visits'::regclass"
    )
    with ThreadPoolExecutor() as pool, psycopg.connect(scored.url) as reload:
        reload.execute("CREATE TEMP TABLE copy AS TABLE ehr.visits; TRUNCATE ehr.visits")
        night = pool.submit(scored.run, "exams")
        while not (night.done() or scored.value(waiting)):
            time.sleep(0.05)
        reload.execute("INSERT INTO ehr.visits TABLE copy")
    assert touched(night.result()) == {"exams": 0}


def test_the_servers_formats_do_not_change_fingerprints(scored, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c DateStyle=German -c extra_float_digits=-14")
    with connect(scored.settings) as connection:
        summary = run(connection, scored.settings)
    assert touched({r.model: r for r in summary.done}) == {"claims": 0, "exams": 0, "notes": 0}


def test_a_replaced_score_is_kept_as_history(scored):
    columns = "score_id, probability, run_id"
    where = "WHERE patient_id = 'p' AND outcome = 'hypertension'"
    old = scored.rows(f"SELECT {columns} FROM reporting.current_risk {where}")
    scored.rows("UPDATE ehr.visits SET systolic_bp = 160, bmi = 36 WHERE visit_id = 'v2'")
    scored.run()

    assert scored.rows(f"SELECT {columns} FROM nightrounds.score_history {where}") == old
    assert scored.value(f"SELECT probability FROM reporting.current_risk {where}") > old[0][1]


def test_small_batches_and_full_give_the_same_results(scored):
    rows, probabilities = views(scored)
    scored.configure(batch_megabytes=0.004)
    assert scored.run(full=True)["claims"].unchanged == 0
    assert views(scored) == (rows, pytest.approx(probabilities, abs=1e-5))


def test_batches_are_bounded_and_lose_nobody():
    changes = pl.DataFrame(
        {"subject_id": list("abcdef"), "bytes": [300, 100, 8600, 100, 400, 100], "records": 0}
    )
    apart = split_into_batches(changes.with_columns(patient_id="subject_id"), 1000)
    assert apart["subjects"].to_list() == [["a", "b"], ["c", "d"], ["e", "f"]]
    together = split_into_batches(changes.with_columns(patient_id=pl.Series(list("pqqqqr"))), 1000)
    assert together["subjects"].to_list() == [["a"], ["b", "c", "d", "e", "f"]]


def test_future_records_wait_until_they_are_due(trained):
    trained.rows(PATIENT)
    index = "SELECT index_date FROM reporting.current_risk WHERE patient_id = 'p' AND outcome = %s"
    trained.run(as_of=date(2023, 12, 31))
    assert trained.value(index, "diabetes") == date(2023, 1, 1)
    assert trained.value(index, "stroke") == date(2023, 1, 1)
    assert set(reasons(trained)) == {"cvd"}
    trained.run(as_of=date(2024, 1, 1))
    assert trained.value(index, "diabetes") == trained.value(index, "cvd") == date(2024, 1, 1)


@pytest.mark.parametrize("end", ["9999-12-31", "2024-05-09"])
def test_a_stay_that_has_not_ended_is_read(scored, end):
    scored.rows(
        "INSERT INTO ehr.claims "
        "(claim_id, patient_id, setting, start_date, end_date, diagnosis_codes) "
        f"VALUES ('stay', 'p', 'inpatient', '2024-05-01', '{end}', '{{I63.9, I10}}')"
    )
    scored.run("claims", "exams", as_of=date(2024, 5, 2), accept_loss=True)
    assert reasons(scored)["stroke"].startswith("earlier cerebrovascular disease")
    assert reasons(scored)["hypertension"] == "already diagnosed (inpatient code I10 on 2024-05-01)"


def test_a_stay_is_scored_again_on_the_day_it_ends(scored):
    index = (
        "SELECT index_date FROM nightrounds.scores WHERE patient_id = 'p' AND outcome = 'stroke'"
    )
    scored.rows("UPDATE ehr.claims SET end_date = '2025-08-09' WHERE claim_id = 'c'")
    scored.run("claims", as_of=date(2025, 8, 8))
    assert scored.value(index) == date(2024, 2, 1)
    assert touched(scored.run("claims", as_of=date(2025, 8, 9))) == {"claims": 1}
    assert scored.value(index) == date(2025, 8, 9)


def test_every_run_counts_the_records_that_wait(scored):
    scored.rows("""
        UPDATE ehr.visits SET visit_date = '9999-12-31' WHERE patient_id = 'p';
        UPDATE ehr.notes SET note_date = current_date + 2 WHERE patient_id = 'p';
        INSERT INTO ehr.claims VALUES ('later', 1, 'p', 'pharmacy', '2999-01-01')
    """)
    scored.run()
    waiting = {
        "claims that wait for their date to come": 1,
        "visits that wait for their date to come": 2,
    }
    assert {model: done.remarks for model, done in scored.run().items()} == {
        "claims": waiting,
        "exams": waiting,
        "notes": {"notes that wait for their date to come": 1},
    }


def test_a_score_expires_after_its_horizon_and_cvd_never(scored):
    scored.rows("UPDATE ehr.notes SET note_date = '2000-01-01' WHERE note_id = 'n'")
    scored.rows("UPDATE ehr.claims SET start_date = '2015-01-01' WHERE claim_id = 'c'")
    scored.rows("UPDATE ehr.visits SET visit_date = visit_date - 3000 WHERE patient_id = 'p'")
    scored.run("claims")
    scored.rows("UPDATE ehr.visits SET visit_date = current_date - 1 WHERE visit_id = 'v2'")
    scored.run("exams", "notes")
    expired = scored.rows(
        "SELECT outcome, expired FROM reporting.current_risk WHERE patient_id = 'p'"
    )
    assert dict(expired) == {"cvd": False, "stroke": True, "diabetes": False, "hypertension": False}


def test_a_phone_note_does_not_clear_cvd(scored):
    scored.rows(
        "INSERT INTO ehr.notes (note_id, patient_id, note_date, text) VALUES "
        "('later', 'p', '2024-06-01', 'Phone call about a refill.'), "
        "('void', 'p', '2024-07-01', '')"
    )
    scored.run()
    assert scored.rows(
        "SELECT note_id, category_label, horizon_years FROM reporting.current_risk "
        "WHERE patient_id = 'p' AND outcome = 'cvd'"
    ) == [("n", "likely", None)]
    assert (
        scored.value("SELECT reason FROM reporting.note_scores WHERE note_id = 'void'")
        == "empty note"
    )


def test_note_factors_hold_what_a_note_states_of_its_patient(scored):
    text = (
        "A 61-year-old woman. BP 170/95, on metformin. Mother has hypertension and had a stroke. "
        "Denies smoking. Smoked for ten years. No sleep apnea. Possible sleep apnea."
    )
    scored.rows("UPDATE ehr.notes SET text = %s WHERE note_id = 'n'", text)
    scored.run()
    assert scored.rows(
        "SELECT factor, status, value FROM reporting.note_factors WHERE note_id = 'n' ORDER BY 1"
    ) == [
        ("age", "present", "61"),
        ("family_history_cvd", "present", None),
        ("sex", "present", "female"),
        ("sleep_apnea", "possible", None),
        ("smoking", "present", "former"),
    ]


def test_a_death_withdraws_every_score_at_once(scored):
    scored.rows("UPDATE ehr.patients SET death_date = '2024-09-09' WHERE patient_id = 'p'")
    assert list(reasons(scored).values()) == ["deceased"] * 4


def test_records_of_unknown_patients_are_counted_and_scored_once_known(trained):
    trained.rows(PATIENT + "DELETE FROM ehr.patients WHERE patient_id = 'p'")
    assert {m: r.orphans for m, r in trained.run().items()} == {"claims": 3, "exams": 2, "notes": 1}
    trained.rows("INSERT INTO ehr.patients (patient_id, birth_date) VALUES ('p', '1960-01-01')")
    trained.run()
    assert reasons(trained) == {}


def test_a_bad_batch_is_not_stored_and_the_next_run_resumes(trained, monkeypatch):
    def lose_a_subject(model, made):
        bad = model.name == "claims" and "demo-0000040" in made.scores["patient_id"]
        return replace(made, scores=made.scores[1:]) if bad else made

    trained.configure(batch_megabytes=0.012)
    with monkeypatch.context() as patch:
        meddle(patch, lose_a_subject)
        summary = run(trained.connection, trained.settings)

    assert [done.model for done in summary.done] == ["notes", "exams"]
    [(status, error, done)] = trained.rows(
        "SELECT status, error, scored + not_scored FROM nightrounds.runs WHERE model = 'claims'"
    )
    assert (status, error) == ("failed", summary.failed["claims"])
    assert 0 < done < 60
    assert trained.run()["claims"].unchanged == done
    assert_equals_a_rebuild(trained)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda scores: scores.with_columns(probability=float("nan"), reason=None),
        lambda scores: scores.select(pl.col("patient_id").cast(pl.Int32)),
    ],
    ids=["not a probability", "an exception"],
)
def test_a_subject_that_cannot_be_scored_is_set_aside_and_tried_again(scored, monkeypatch, spoil):
    def spoil_one(model, made):
        return (
            replace(made, scores=spoil(made.scores)) if "p" in made.scores["patient_id"] else made
        )

    scored.rows("UPDATE ehr.claims SET paid_amount = paid_amount + 1")
    with monkeypatch.context() as patch:
        meddle(patch, spoil_one)
        done = scored.run("claims")["claims"]

    assert done.remarks["subjects set aside, as scoring them failed"] == 1
    assert done.scored > 30
    assert reasons(scored)["stroke"].startswith("set aside: ")
    assert touched(scored.run("claims")) == {"claims": 1}
    assert reasons(scored) == {}


def test_a_model_that_fails_on_everyone_fails_its_run(trained, monkeypatch):
    meddle(monkeypatch, lambda model, made: 1 / 0)
    summary = run(trained.connection, trained.settings, ["claims"])
    assert "ZeroDivisionError" in summary.failed["claims"]
    assert reasons(trained, "demo-0000001")["stroke"] == "waiting for the next run"


@pytest.mark.parametrize("table", ["patients", "visits", "notes", "claims"])
def test_a_source_caught_midway_through_a_reload_withdraws_nothing(scored, table):
    before = scored.rows("SELECT * FROM nightrounds.scores ORDER BY score_id")
    scored.rows(f"DELETE FROM ehr.{table} WHERE patient_id < 'demo-0000030'")
    summary = run(scored.connection, scored.settings)

    assert summary.exit_status == 3
    assert all("--accept-loss" in message for message in summary.failed.values())
    assert scored.rows("SELECT * FROM nightrounds.scores ORDER BY score_id") == before
    scored.run(accept_loss=True)
    assert_equals_a_rebuild(scored)


def test_a_reload_that_starts_during_a_run_stops_it(scored, monkeypatch):
    def truncate(model, made):
        scored.rows("TRUNCATE ehr.claims")
        return made

    before = scored.value("SELECT count(*) FROM reporting.current_risk")
    scored.configure(batch_megabytes=0.005)
    meddle(monkeypatch, truncate)
    assert (
        run(scored.connection, scored.settings, ["claims"], RunOptions(full=True)).exit_status == 3
    )
    assert scored.value("SELECT count(*) FROM reporting.current_risk") == before


def test_history_is_kept_for_as_long_as_the_setting_says(scored):
    scored.rows("UPDATE ehr.visits SET systolic_bp = 138, bmi = 36 WHERE visit_id = 'v2'")
    scored.run()
    aged = "UPDATE nightrounds.score_history SET replaced_at = now() - interval '31 days'"
    scored.rows(f"{aged} WHERE outcome IN ('diabetes', 'stroke')")
    scored.run()
    assert scored.value("SELECT count(*) FROM nightrounds.score_history") == 3
    scored.configure(history_days=30)
    scored.run()
    assert scored.value("SELECT outcome FROM nightrounds.score_history") == "hypertension"


def test_an_edit_made_and_undone_during_a_run_leaves_no_stale_score(trained, monkeypatch):
    trained.rows(PATIENT)
    trained.run("notes")
    trained.configure(batch_megabytes=0.005)

    def edit(model, made):
        trained.rows("UPDATE ehr.visits SET bmi = 45 WHERE visit_id = 'v2'")
        return made

    with monkeypatch.context() as patch:
        meddle(patch, edit)
        trained.run("exams")
    trained.rows("UPDATE ehr.visits SET bmi = 27 WHERE visit_id = 'v2'")

    trained.configure(batch_megabytes=1)
    assert touched(trained.run())["exams"] == 1
    assert_equals_a_rebuild(trained)


def test_two_runs_of_one_model_never_overlap(trained):
    with connect(trained.settings) as other, runs.job_lock(other, "exams"):
        with other.begin():
            killed = runs.start(other, "exams", "exams-1", date.today(), False, datetime.now(UTC))
        assert "Another job" in run(trained.connection, trained.settings, ["exams"]).failed["exams"]
    trained.run("exams")
    status = trained.value("SELECT status FROM nightrounds.runs WHERE run_id = %s", killed)
    assert status == "interrupted"


def test_retiring_withdraws_scores_and_activating_restores_them(scored):
    rows, probabilities = views(scored)
    assert retire(scored.connection, "notes-1")
    assert reasons(scored) == {"cvd": "no active notes model"}
    assert scored.rows("SELECT FROM reporting.note_mentions") == []

    activate(scored.connection, "notes-1")
    assert reasons(scored) == {"cvd": "waiting for the next run"}
    scored.run()
    assert views(scored) == (rows, pytest.approx(probabilities, abs=1e-5))


def test_other_rules_read_every_note_again(scored, monkeypatch):
    model = MODELS["notes"]
    [read] = model.inputs
    assert scored.run("notes")["notes"].scored == 0
    last_run = scored.value("SELECT max(run_id) FROM nightrounds.runs")
    changed = replace(read, code_checksum=read.code_checksum + 1)
    monkeypatch.setattr(type(model), "inputs", (changed,))
    scored.run("notes")
    assert scored.value("SELECT min(run_id) FROM reporting.note_scores") > last_run


def test_after_one_models_full_run_the_record_is_updated_only_where_it_changed(scored):
    scored.rows("UPDATE ehr.visits SET systolic_bp = 190 WHERE visit_id = 'v2'")
    scored.rows("DELETE FROM ehr.coverage WHERE patient_id = 'demo-0000001'")
    summary = run(scored.connection, scored.settings, ["exams"], RunOptions(full=True))
    assert (summary.record.scored, summary.record.unchanged) == (2, 59)
