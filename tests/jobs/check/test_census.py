from scoring.jobs.check import census, check
from scoring.jobs.training import records
from scoring.models import MODELS


def test_a_large_site_is_counted_from_a_sample_of_whole_patients(busy, monkeypatch):
    whole, one_in = census.take_census(busy.connection, busy.settings, MODELS["exams"])
    assert one_in == 1
    monkeypatch.setattr(records, "MOST_VALUES", 150_000)
    monkeypatch.setattr(records, "FEWEST_PATIENTS", 100)
    sampled, one_in = census.take_census(busy.connection, busy.settings, MODELS["exams"])
    assert one_in > 2
    # Had rows been sampled and not patients, few would have their exams and their follow-up.
    assert 0.7 < sampled["diabetes"].eligible / whole["diabetes"].eligible < 1.3
    assert sampled != whole


def test_no_starter_is_promised_for_a_model_that_has_no_records(trained):
    trained.rows("TRUNCATE ehr.notes")
    for name in ("notes", "claims"):
        trained.command("models", "retire", f"{name}-1")
    promises = {
        finding.subject: "serves a starter" in finding.remedy
        for finding in check(trained.connection, trained.settings)
    }
    assert (promises["notes"], promises["claims"]) == (False, True)
