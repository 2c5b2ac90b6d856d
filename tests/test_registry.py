import json

import pytest
from safetensors.numpy import load

from scoring.db import registry
from scoring.errors import NightroundsError
from scoring.jobs.run import run
from scoring.jobs.versions import activate, retire
from scoring.models import MODELS

IN_USE = "SELECT DISTINCT model_version FROM reporting.current_risk WHERE outcome = 'stroke'"


@pytest.fixture
def candidate(trained, artifacts):
    with trained.connection.begin():
        return registry.register(trained.connection, MODELS["claims"], artifacts["claims"], False)


def statuses(database):
    query = "SELECT model_version, status FROM nightrounds.model_versions WHERE model = 'claims'"
    return dict(database.rows(query))


def test_a_version_scores_once_active_and_can_be_rolled_back(trained, candidate):
    trained.run("claims")
    assert statuses(trained) == {"claims-1": "active", "claims-2": "candidate"}
    assert trained.value(IN_USE) == "claims-1"

    for version, other in (("claims-2", "claims-1"), ("claims-1", "claims-2")):
        assert trained.command("models", "activate", version).returncode == 0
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
        ("format = 99", "has format 99"),
    ],
)
def test_a_version_that_cannot_be_trusted_is_refused(trained, candidate, change, message):
    trained.rows(f"UPDATE nightrounds.model_versions SET {change}")
    with pytest.raises(NightroundsError, match=message):
        activate(trained.connection, "claims-2")
    assert message in run(trained.connection, trained.settings, ["claims"]).failed["claims"]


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
