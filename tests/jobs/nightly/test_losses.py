"""A source that has lost what a model can use stops the run before anything is replaced."""

import pytest
from nights import assert_equals_a_rebuild, assert_same, touched, views
from support import ROOT
from warehouse import PERSON

from scoring.jobs.nightly import shrinkage
from scoring.jobs.nightly.run import run
from scoring.jobs.nightly.shrinkage import count_after_upgrade

STORED = "SELECT s::text FROM nightrounds.scores s UNION SELECT r::text FROM nightrounds.roster r"


def assert_stops(database, model, named):
    before = set(database.rows(STORED))
    summary = run(database.connection, database.settings, [model])
    assert summary.exit_status == 3
    assert named in summary.failed[model]
    assert set(database.rows(STORED)) == before


@pytest.mark.parametrize(
    ("edit", "model", "named"),
    [
        ("claims SET diagnosis_codes = NULL", "claims", "claims.diagnosis_codes"),
        ("claims SET diagnosis_codes = '{}'", "exams", "claims.diagnosis_codes"),
        ("claims SET drug_codes = '{NULL, \"\", none}'", "claims", "claims.drug_codes"),
        ("claims SET status = 'denied'", "claims", "claims.status"),
        ("claims SET paid_amount = 'NaN'", "claims", "claims.paid_amount"),
        ("claims SET patient_id = upper(patient_id)", "claims", "claims of known patients"),
        ("claims SET patient_id = upper(patient_id)", "exams", "claims.patient_id"),
        ("notes SET text = E' \\n'", "notes", "notes.text"),
        ("visits SET systolic_bp = NULL", "exams", "visits.systolic_bp"),
        ("visits SET weight_kg = 0", "exams", "visits.weight_kg"),
        ("visits SET visit_date = visit_date + 36500", "exams", "visits.visit_date"),
        ("patients SET birth_date = '1900-01-01'", "claims", "patients.birth_date"),
        ("patients SET death_date = '1900-01-01'", "exams", "living patients"),
    ],
)
def test_our_tables_are_guarded_column_by_column(scored, edit, model, named):
    scored.rows(f"UPDATE ehr.{edit}")
    assert_stops(scored, model, named)


@pytest.mark.parametrize(
    ("edit", "model", "named"),
    [
        ("billing SET diagnosis_codes = 'NULL'", "claims", "claims.diagnosis_codes"),
        ("billing SET status = 'P'", "claims", "claims.status"),
        ("documents SET text = NULL", "notes", "notes.text"),
        ("vitals SET bmi = 'NaN'", "exams", "visits.bmi"),
        ("vitals SET systolic_bp = 0", "exams", "visits.systolic_bp"),
        ("vitals SET smoking = 'code 7'", "exams", "visits.smoking"),
        ("vitals SET id = 1", "exams", "visits with a key of their own"),
        ("vitals SET mrn = '0' || mrn", "exams", "visits of known patients"),
        (f'{PERSON} SET "MRN" = upper("MRN")', "notes", "patient ids"),
        (f"{PERSON} SET gender = '7'", "notes", "patients.sex"),
    ],
)
def test_a_sites_tables_and_its_roster_are_guarded_too(site, edit, model, named):
    site.run(model)
    site.rows(f"UPDATE {edit}")
    assert_stops(site, model, named)


def lose_a_sixth(database, sixth):
    database.rows(
        "UPDATE ehr.claims SET paid_amount = NULL WHERE abs(hashtext(claim_id)) %% 6 = %s", sixth
    )


def test_losses_add_up_until_they_are_accepted(scored):
    lose_a_sixth(scored, 0)
    scored.run("claims")
    assert touched(scored.run("claims")) == {"claims": 0}
    lose_a_sixth(scored, 1)
    assert_stops(scored, "claims", "claims.paid_amount")
    scored.rows("UPDATE nightrounds.source_counts SET counted_at = now() - interval '1 year'")
    assert_stops(scored, "claims", "claims.paid_amount")

    scored.run(accept_loss=True)
    scored.rows("UPDATE ehr.claims SET paid_amount = NULL WHERE claim_id = 'c'")
    assert touched(scored.run("claims")) == {"claims": 1}
    assert_equals_a_rebuild(scored)


def test_a_high_point_is_forgotten_after_a_month_of_good_nights(scored):
    lose_a_sixth(scored, 0)
    scored.rows("UPDATE nightrounds.source_counts SET counted_at = now() - interval '31 days'")
    scored.run("claims")
    scored.rows("UPDATE ehr.claims SET paid_amount = NULL WHERE abs(hashtext(claim_id)) % 12 = 1")
    assert touched(scored.run("claims"))["claims"] > 0


def upgrade(database):
    """Take away what revision 0002 lacked, and let the migration make it from the rest."""
    script = (ROOT / "migrations/versions/0003_whole_record/2_tables/01_runs.sql").read_text()
    tables = ("fitted_patients", "sources_in_use", "source_counts")
    # A later part of the migration has renamed this table.
    script = script.replace("nightrounds.note_scores", "nightrounds.record_scores")
    database.rows(f"DROP TABLE {', '.join('nightrounds.' + name for name in tables)}; {script}")


@pytest.mark.parametrize(
    ("edit", "model", "named"),
    [
        ("DELETE FROM vitals WHERE id % 3 = 0", "exams", "visits have vanished"),
        ("UPDATE vitals SET mrn = '0' || mrn", "exams", "visits of known patients"),
        ("UPDATE documents SET text = ''", "notes", "notes.text"),
        (f'UPDATE {PERSON} SET "Date Of Birth" = NULL', "claims", "patients.birth_date"),
    ],
)
def test_the_first_night_after_an_upgrade_is_guarded_by_what_was_stored(site, edit, model, named):
    site.run(model)
    site.rows(edit)
    upgrade(site)
    assert_stops(site, model, named)


def test_an_upgrade_counts_the_columns_for_the_first_night(scored):
    upgrade(scored)
    count_after_upgrade(scored.connection, scored.settings)
    scored.rows("UPDATE ehr.claims SET diagnosis_codes = NULL")
    assert_stops(scored, "claims", "claims.diagnosis_codes")


def test_after_an_upgrade_a_roster_stops_the_wrong_settings_and_not_the_right(site):
    site.run()
    before = views(site)
    upgrade(site)
    done = site.command("run")
    assert done.returncode == 3
    assert "patients would come from ehr.patients, and not the site's own source" in done.stderr
    assert [done.unchanged for done in site.run().values()] == [0, 0, 0]
    assert_same(views(site), before)


def test_a_large_source_is_guarded_by_a_sample_from_the_night_that_it_becomes_large(
    scored, monkeypatch
):
    monkeypatch.setattr(shrinkage, "SAMPLES", {10: 2})
    scored.rows("CREATE TABLE whole AS TABLE ehr.claims")
    scored.rows("UPDATE ehr.claims SET paid_amount = 'NaN'")
    assert_stops(scored, "claims", "claims.paid_amount have vanished")

    scored.rows("TRUNCATE ehr.claims; INSERT INTO ehr.claims TABLE whole")
    scored.rows("UPDATE ehr.claims SET paid_amount = 1 WHERE patient_id = 'p'")
    scored.run("claims")
    scored.rows("UPDATE ehr.claims SET paid_amount = 'NaN'")
    assert_stops(scored, "claims", "claims.paid_amount of one patient in 2 have")
    monkeypatch.setattr(shrinkage, "SAMPLES", {10: 2, 20: 3})
    assert_stops(scored, "claims", "claims.paid_amount of one patient in 2 have")
