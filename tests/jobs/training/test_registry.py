import getpass
import json

import pytest
from nights import reasons
from safetensors.numpy import load
from typer.testing import CliRunner

from scoring.cli import app
from scoring.contract.evidence import Estimate
from scoring.contract.version import TrainingOptions
from scoring.db import registry
from scoring.errors import NightroundsError
from scoring.jobs.nightly.run import run
from scoring.jobs.training.cards import description
from scoring.jobs.training.versions import activate, export_version, import_version, retire
from scoring.models import MODELS

IN_USE = "SELECT DISTINCT model_version FROM reporting.current_risk WHERE outcome = 'stroke'"


@pytest.fixture
def candidate(trained, artifacts):
    with trained.connection.begin():
        return registry.register(trained.connection, MODELS["claims"], artifacts["claims"], False)


def models_command(database, *arguments):
    runner = CliRunner(env={"NIGHTROUNDS_DATABASE_URL": database.url})
    return runner.invoke(app, ["models", *arguments], catch_exceptions=False)


def statuses(database):
    query = "SELECT model_version, status FROM nightrounds.model_versions WHERE model = 'claims'"
    return dict(database.rows(query))


def test_a_version_scores_once_active_and_can_be_rolled_back(trained, candidate):
    trained.run("claims")
    assert statuses(trained) == {"claims-1": "active", "claims-2": "candidate"}
    assert trained.value(IN_USE) == "claims-1"

    for version, other in (("claims-2", "claims-1"), ("claims-1", "claims-2")):
        assert models_command(trained, "activate", version).exit_code == 0
        assert statuses(trained) == {version: "active", other: "retired"}
        assert trained.value(IN_USE) == other
        assert trained.run("claims")["claims"].unchanged == 0
        assert trained.value(IN_USE) == version


def test_retiring_a_candidate_leaves_the_scores(trained, candidate):
    trained.run("claims")
    assert not retire(trained.connection, candidate.model_version)
    assert trained.value(IN_USE) == "claims-1"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("weights = set_byte(weights, 9000, 255 - get_byte(weights, 9000))", "is damaged"),
        ("state = replace(state, 'slope\": ', 'slope\": -')", "is damaged"),
        ("card = jsonb_set(card, '{metrics,stroke,auroc,1}', '0.99')", "is damaged"),
        ("format = 99", "has format 99"),
    ],
)
def test_a_version_that_cannot_be_trusted_is_refused(trained, candidate, change, message):
    trained.rows(f"UPDATE nightrounds.model_versions SET {change}")
    with pytest.raises(NightroundsError, match=message):
        activate(trained.connection, "claims-2")
    assert message in run(trained.connection, trained.settings, ["claims"]).failed["claims"]


@pytest.mark.parametrize(
    ("change", "label", "message"),
    [
        ("card = '{}'", "damaged", "claims-1 is damaged"),
        ("card = jsonb_set(card, '{metrics,stroke,auroc,0}', '0.99')", "damaged", "is damaged"),
        ("card = '{}', format = 1", "old format 1", "claims-1 has format 1"),
        ("format = 99", "newer format 99", "has format 99.* Upgrade Nightrounds"),
    ],
)
def test_a_version_with_a_fault_is_listed_and_can_only_be_replaced(
    trained, candidate, tmp_path, change, label, message
):
    trained.rows(f"UPDATE nightrounds.model_versions SET {change} WHERE model_version = 'claims-1'")
    lines = models_command(trained, "list").stdout.splitlines()
    listed = {line.split()[0]: line for line in lines if line.strip()}
    assert f"cannot be used: {label}" in listed["claims-1"]
    assert "stroke 0." in listed["claims-2"]

    with trained.connection.begin():
        active = registry.active(trained.connection, MODELS["claims"])
    with pytest.raises(NightroundsError, match=message):
        _ = active.card
    with pytest.raises(NightroundsError, match=message):
        export_version(trained.connection, "claims-1", tmp_path / "v.zip")

    activate(trained.connection, "claims-2")
    assert statuses(trained) == {"claims-1": "retired", "claims-2": "active"}


def test_an_unknown_version_says_where_to_look(empty):
    with pytest.raises(NightroundsError, match="models list"):
        activate(empty.connection, "exams-9")


def test_a_version_is_json_and_safetensors_and_names_no_patient(trained):
    stored = trained.rows("SELECT card, state, weights FROM nightrounds.model_versions")
    assert len(stored) == 3
    for card, state, weights in stored:
        assert card["options"]["seed"] == 0
        assert card["cut_points"] and json.loads(state)
        assert load(weights)
        assert "demo-" not in state + json.dumps(card)


def spoiled(artifact, outcomes, **figures):
    metrics = artifact.card.metrics
    return metrics | {outcome: metrics[outcome].model_copy(update=figures) for outcome in outcomes}


@pytest.mark.parametrize(
    ("figures", "fault"),
    [
        ({"auroc": Estimate(0.6, 0.49, 0.7)}, "no better than chance"),
        ({"observed_over_expected": Estimate(2, 1.6, 2.5)}, "badly calibrated"),
        ({"slope": Estimate(0.3, 0.2, 0.45)}, "badly calibrated"),
    ],
)
def test_a_bad_model_is_not_activated(trained, artifacts, other_version, figures, fault):
    other_version(trained, "claims", metrics=spoiled(artifacts["claims"], ["stroke"], **figures))
    with pytest.raises(NightroundsError, match=fault):
        activate(trained.connection, "claims-2")
    assert statuses(trained) == {"claims-1": "active", "claims-2": "candidate"}


def test_a_bad_outcome_is_withheld_and_the_rest_of_its_version_runs(
    scored, artifacts, other_version
):
    for name, outcome in (("exams", "diabetes"), ("notes", "cvd")):
        metrics = spoiled(artifacts[name], [outcome], auroc=Estimate(0.5, 0.4, 0.6))
        activate(scored.connection, other_version(scored, name, metrics=metrics).model_version)
    scored.run()

    fault = "the model is no better than chance (AUROC 0.50, 0.40 to 0.60)"
    assert reasons(scored) == {"diabetes": fault, "cvd": fault}
    assert scored.value("SELECT DISTINCT model_version FROM reporting.note_mentions") == "notes-2"


def test_who_activated_what_is_recorded(trained, candidate):
    activate(trained.connection, "claims-2")
    lines = [line.split()[2:] for line in models_command(trained, "log").stdout.splitlines()]
    who = [getpass.getuser(), "as", trained.value("SELECT session_user")]
    assert lines[-2:] == [["claims-1", "retired", *who], ["claims-2", "activated", *who]]


def test_a_version_moves_as_one_file_and_stays_marked(scored, tmp_path):
    path, risks = tmp_path / "v.zip", "SELECT probability FROM reporting.current_risk ORDER BY 1"
    before = scored.rows(risks)
    scored.rows("UPDATE nightrounds.model_versions SET synthetic = true")
    export_version(scored.connection, "claims-1", path)
    activate(scored.connection, import_version(scored.connection, path).model_version)
    scored.run()

    assert scored.rows(risks) == before
    assert scored.rows(f"{IN_USE} AND synthetic") == [("claims-2-synthetic",)]
    with pytest.raises(NightroundsError, match="File exists"):
        export_version(scored.connection, "claims-1", path)
    path.write_bytes(path.read_bytes()[:5000] + b"x" + path.read_bytes()[5001:])
    with pytest.raises(NightroundsError, match="is damaged"):
        import_version(scored.connection, path)


def test_a_version_holds_no_age_but_in_whole_years(artifacts):
    exams, claims = artifacts["exams"].state, artifacts["claims"].state["learned"]["stroke"]
    age, weights = claims["features"].index({"attribute": "age"}), load(artifacts["claims"].weights)
    place = weights["0.registered.0.columns"] == age
    ages = [
        *exams["ages"].values(),
        *exams["bins"]["edges"]["age"],
        *claims["ages"].values(),
        *claims["ranges"]["age"].values(),
        claims["explainer"]["highest"][age],
        claims["linear"]["highest"][age],
        *weights["0.registered.0.low"][place],
        *weights["0.registered.0.span"][place],
    ]
    assert len(ages) > 10
    assert ages == [round(one) for one in ages]


def test_a_card_gives_its_own_codes_and_both_rates(artifacts):
    card = artifacts["claims"].card
    assert "ischemic stroke (ICD-9-CM 43301" in card.about["outcome"]
    assert "per 1,000 person-years" in card.about["validation"]
    check = card.rate_checks["stroke"]
    assert check.mean_risk == pytest.approx(check.incidence.risk(3), rel=0.3)

    own = TrainingOptions(code_sets={"stroke": {"icd9cm": [], "icd10cm": ["I21"]}})
    about = description(MODELS["claims"], card.model_copy(update={"options": own}))
    assert "own stroke codes (ICD-9-CM none; ICD-10 I21)" in about["outcome"]
    assert "ischemic" not in str(about)
