from datetime import UTC, datetime

from scoring.jobs.scheduling.due_jobs import do_job
from scoring.jobs.scheduling.timetable import Job

RUNS = "SELECT model, status FROM nightrounds.runs WHERE model = 'claims'"


def test_a_night_that_a_manual_run_has_served_is_not_run_again(trained):
    due, job = datetime.now(UTC), Job("run", "claims", "0 2 * * *")
    trained.run("claims")
    assert do_job(trained.settings, job, due) == 0
    assert len(trained.rows(RUNS)) == 1
    assert do_job(trained.settings, job, datetime.now(UTC)) == 0
    assert len(trained.rows(RUNS)) == 2


def test_scheduled_training_waits_for_its_time_and_never_activates(busy):
    versions = "SELECT status FROM nightrounds.model_versions WHERE model = 'exams' ORDER BY 1"
    job, first, later = Job("train", "exams", "0 2 1 * *"), datetime.now(UTC), datetime.now(UTC)
    assert do_job(busy.settings, job, first) == 0
    assert busy.rows(versions) == [("active",)]
    for _ in range(2):
        assert do_job(busy.settings, job, later) == 0
    assert busy.rows(versions) == [("active",), ("candidate",)]


def test_a_scheduled_evaluation_skips_a_model_that_is_not_in_use(empty):
    for _ in range(2):
        assert do_job(empty.settings, Job("evaluate", "notes", "0 2 1 * *"), datetime.now(UTC)) == 0


def test_models_that_are_due_together_run_together(scored):
    scored.configure(schedule={"models": {"exams": "0 4 * * 0"}})
    due, job = datetime.now(UTC), Job("run", "claims", scored.settings.schedule.run)
    assert do_job(scored.settings, job, due) == 0
    ran = scored.rows(
        "SELECT model FROM nightrounds.runs WHERE started_at > %s ORDER BY run_id", due
    )
    assert ran == [("notes",), ("claims",), ("record",)]
