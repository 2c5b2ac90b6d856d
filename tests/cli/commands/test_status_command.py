import json

from calling import call
from support import refusal


def test_status_tells_a_good_night_from_a_missed_or_failed_one(scored):
    done = call("status", "--json", on=scored)
    assert done.returncode == 0
    assert [(m["health"], m["scored"] > 0) for m in json.loads(done.stdout)] == [("ok", True)] * 3

    late = "UPDATE nightrounds.runs SET next_due = now() - interval '3 hours' WHERE model = 'notes'"
    scored.rows(f"{late}; DELETE FROM ehr.visits")
    assert call("run", "exams", on=scored).returncode == 3
    shown = refusal(call("status", on=scored))
    assert "notes: the run is overdue" in shown
    assert "exams: the run failed" in shown
    assert "claims:" not in shown
