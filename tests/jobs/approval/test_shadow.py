"""A silent trial changes nothing that anyone acts on."""

from datetime import timedelta

from calling import call
from nights import views
from support import TODAY, hospital

from scoring.contract.version import EvaluationOptions
from scoring.jobs.training.evaluate import evaluate
from scoring.jobs.training.versions import activate, shadow
from scoring.models import MODELS

SCORES = (
    "SELECT patient_id, outcome, round(probability::numeric, 6), category, category_label, "
    "index_date, expired, flags, note_id, model_version FROM reporting.{} ORDER BY 1, 2"
)
LIVE = ("run_health", "model_drift", "model_card", "risk_history", "risk_monthly")


def test_shadows_give_what_activation_would_and_change_no_other_view(scored, other_version):
    versions = [other_version(scored, name).model_version for name in MODELS]
    scored.run()

    def live():
        # The night's own number and times move on.
        lasting = (
            "to_jsonb(v) - '{run_id,last_success_at,hours_since_success,seconds,next_due}'::text[]"
        )
        others = {view: scored.rows(f"SELECT {lasting} FROM reporting.{view} v") for view in LIVE}
        return views(scored), {view: sorted(map(str, rows)) for view, rows in others.items()}

    before = live()
    for version in versions:
        shadow(scored.connection, version)
    scored.run()
    on_trial = scored.rows(SCORES.format("shadow_risk"))

    assert live() == before
    for version in versions:
        activate(scored.connection, version)
    scored.run()
    assert on_trial == scored.rows(SCORES.format("current_risk"))
    assert {row[1] for row in on_trial} == {"hypertension", "diabetes", "stroke", "cvd"}
    assert scored.rows(SCORES.format("shadow_risk")) == []


def test_a_shadow_that_fails_does_not_fail_the_night(scored, other_version):
    other_version(scored, "exams")
    call("models", "shadow", "exams-2", on=scored)
    scored.rows("UPDATE nightrounds.model_versions SET state = '{}' WHERE status = 'candidate'")

    night = call("run", on=scored)
    status = call("status", on=scored)

    assert night.returncode == status.returncode == 0
    assert "exams-2 is damaged" in night.stderr
    assert "The silent trial of exams-2 failed" in status.stdout
    assert call("models", "shadow", "exams-2", "--stop", on=scored).returncode == 0
    assert "exams-2" not in call("run", on=scored).stderr + call("status", on=scored).stdout


def test_a_shadows_past_scores_are_judged_like_the_active_ones(trained, other_version):
    records = hospital(1500, seed=9).records
    trained.replace_records({name: records[name] for name in records.keys() - {"notes"}})
    other_version(trained, "exams")
    shadow(trained.connection, "exams-2")
    for days in (1400, 1290, 1180):
        trained.run("exams", as_of=TODAY - timedelta(days))

    wanted = EvaluationOptions(past_scores_only=True)
    [found] = evaluate(trained.connection, trained.settings, ["exams"], wanted).done

    overall = {table.title: table.rows[0] for table in found.tables}
    active = overall["hypertension, past scores against their outcomes"]
    silent = overall["hypertension, past scores of exams-2 against their outcomes"]
    assert silent["patients"] == active["patients"] > 100
    assert silent["AUROC"] == active["AUROC"]
    assert silent["predicted"] > 2 * active["predicted"]
