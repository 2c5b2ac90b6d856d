"""An outcome that a site adds in its settings, from training to its removal."""

import pytest
from support import hospital, tables, whole

from scoring.contract.site_outcomes import SiteOutcome
from scoring.contract.version import TrainingOptions
from scoring.db import registry
from scoring.errors import NightroundsError
from scoring.jobs.approval.report import report
from scoring.jobs.check import check
from scoring.jobs.configuration import load_settings
from scoring.jobs.explain import explain
from scoring.jobs.training.cards import completed
from scoring.jobs.training.train import train
from scoring.jobs.training.versions import activate, export_version, import_version
from scoring.models import MODELS
from scoring.models.claims.network import sgd

OUTCOMES = {
    "coronary": SiteOutcome(title="Coronary <b>disease</b>", codes={"icd10cm": ["I25"]}),
    "gout": SiteOutcome(codes={"icd10cm": ["M1A"]}),
}


@pytest.fixture(scope="module")
def artifact():
    records = whole(hospital(2500, seed=0).records)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sgd, "MAX_CHECKS", 2)
        trained = MODELS["claims"].train(records, TrainingOptions(outcomes=OUTCOMES))
    return completed(MODELS["claims"], trained, records, synthetic=False)


def test_nobody_with_the_disease_gets_its_risk_in_either_code_system(artifact):
    records = tables(
        patients="""
        patient_id | birth_date
        new        | 1950-01-01
        old        | 1950-01-01
        no         | 1950-01-01
        """,
        conditions="""
        patient_id | condition_date | code
        new        | 2024-01-01     | I25.10
        old        | 2012-01-01     | 414.01
        no         | 2024-01-01     | I10
        """,
    )
    scores = MODELS["claims"].load(artifact)(records).scores
    assert dict(scores.filter(outcome="coronary")["patient_id", "reason"].rows()) == {
        "new": "already diagnosed (I2510 on the problem list since 2024-01-01)",
        "old": "already diagnosed (41401 on the problem list since 2012-01-01)",
        "no": None,
    }
    assert set(scores.filter(outcome="gout")["reason"]) == {"too few outcomes to train on"}
    assert scores.filter(outcome="stroke")["probability"].count() == 3


def test_the_patient_record_shows_the_outcome_in_either_code_system(empty):
    empty.rows("""
        INSERT INTO ehr.patients (patient_id) VALUES ('9'), ('10');
        INSERT INTO ehr.conditions (condition_id, patient_id, condition_date, code_system, code)
        VALUES ('a', '9', '2014-01-01', 'icd9cm', '496'),
            ('b', '10', '2020-01-01', 'icd10cm', 'J44.9')
    """)
    empty.configure(outcomes={"copd": {"codes": {"icd10cm": ["J44"]}}})
    empty.run()
    shown = empty.rows("SELECT patient_id, condition FROM reporting.patient_conditions")
    assert sorted(shown) == [("10", "copd"), ("9", "copd")]


def test_a_version_carries_its_outcomes_and_takes_them_away_again(scored, artifact, tmp_path):
    def outcomes_in(view):
        return {name for (name,) in scored.rows(f"SELECT DISTINCT outcome FROM reporting.{view}")}

    # These settings name no outcome, as in a run from another folder or at another site.
    with scored.connection.begin():
        registry.register(scored.connection, MODELS["claims"], artifact, False)
    assert "coronary" not in outcomes_in("not_scored")
    export_version(scored.connection, "claims-2", tmp_path / "v.zip")
    activate(scored.connection, import_version(scored.connection, tmp_path / "v.zip").model_version)
    scored.run("claims")

    views = "current_risk not_scored score_reasons risk_history coverage_summary risk_monthly"
    assert all("coronary" in outcomes_in(view) for view in views.split())
    [(patient, risk)] = scored.rows(
        "SELECT patient_id, site_outcomes::jsonb -> 'coronary' -> 'probability' "
        "FROM reporting.patient_risk WHERE site_outcomes IS NOT NULL LIMIT 1"
    )
    explained = {one.score["outcome"]: one for one in explain(scored.connection, patient).scores}
    assert explained["coronary"].score["probability"] == pytest.approx(risk)
    card = "SELECT outcome_definition FROM reporting.model_card WHERE model_version = 'claims-3'"
    assert "a first diagnosis (ICD-10 I25)" in scored.value(card)
    report(scored.connection, scored.settings, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "Coronary &lt;b&gt;disease" in page
    assert "<b>disease" not in page
    findings = " ".join(found.finding for found in check(scored.connection, scored.settings))
    assert "still decides what is scored: coronary is gone, gout is gone" in findings

    [without] = train(scored.connection, scored.settings, ["claims"]).done
    assert "does not score coronary, as claims-3 did" in " ".join(without.card.remarks)

    activate(scored.connection, "claims-1")
    scored.configure(outcomes=OUTCOMES)
    remarks = scored.run("claims")["claims"].remarks
    assert remarks["outcomes in the settings that wait for `train claims --activate`"] == 2
    assert "coronary" not in outcomes_in("current_risk") | outcomes_in("not_scored")
    assert "coronary" in outcomes_in("risk_history")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[outcomes."Heart failure"] \n codes.icd10cm = ["I50"]', "Heart failure: a name is up to"),
        ('[outcomes.stroke] \n codes.icd10cm = ["I63"]', "outcomes.stroke: that outcome is built"),
        ('[outcomes.tia] \n codes.icd10cm = ["G45"]', "outcomes.tia: .*another name"),
        ("[outcomes.hf] \n codes.icd10cm = []", "outcomes.hf: it has no codes"),
        ('[outcomes.hf] \n title = "HF"', "outcomes.hf: it has no codes"),
        ('[outcomes.hf] \n codes = ["I50"]', "outcomes.hf.codes: name the system"),
        ('[outcomes.hf] \n codes.icd10cm = "I50"', "icd10cm as a list of quoted codes"),
        ("[outcomes.hf] \n codes.icd9cm = [428.0]", "icd9cm as a list of quoted codes"),
        ('[outcomes.hf] \n codes.icd10cm = ["428"]', "'428' is no icd10cm code"),
        ('[outcomes.hf] \n codes.icd10cm = ["I50-I51"]', "a range must be listed"),
        ('[outcomes.hf] \n codes.icd10 = ["I50"]', "no system icd10. Choose from icd9cm, icd10cm"),
        ('cut_points.hf = [0.1] \n [outcomes.hf] \n codes.icd10cm = ["I50"]', "give 4 rising"),
    ],
)
def test_a_bad_outcome_is_named(tmp_path, monkeypatch, text, message):
    (tmp_path / "settings.toml").write_text(text)
    monkeypatch.setenv("NIGHTROUNDS_CONFIG", str(tmp_path / "settings.toml"))
    with pytest.raises(NightroundsError, match=message):
        load_settings()
