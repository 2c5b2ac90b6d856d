import json
from dataclasses import replace

import pytest

from scoring.db import registry
from scoring.errors import NightroundsError
from scoring.intake.version_file import read_version, write_version
from scoring.jobs.training.versions import export_version
from scoring.models import MODELS
from scoring.models.claims import ClaimsModel
from scoring.models.claims.features.definitions import (
    AGE,
    PAST_STROKE,
    SEX,
    ClaimsWith,
    Concept,
    Utilization,
)
from scoring.models.claims.state import State
from scoring.models.claims.upgrade import parse_feature


def release_with(stored_format):
    return type("OtherRelease", (ClaimsModel,), {"format": stored_format})()


@pytest.fixture(scope="module")
def format_2(artifacts):
    stored = dict(artifacts["claims"].state)
    state = State.model_validate(stored)
    stored["design"] = stored.pop("hyperparameters")
    stored["features"] = [str(feature) for feature in state.features]
    stored["words"] = {str(concept): words for concept, words in state.words}
    return replace(artifacts["claims"], state=stored)


@pytest.mark.parametrize(
    ("name", "feature"),
    [
        ("age", AGE),
        ("sex", SEX),
        ("all|spread of cost|1096", Utilization("all", "spread of cost", 1096)),
        ("all|drugs|365", Utilization("all", "drugs", 365)),
        ("past stroke|claims|365", ClaimsWith(PAST_STROKE, 365)),
        ("diagnosis I10|claims|365", ClaimsWith(Concept("diagnosis", "icd10cm", "I10"), 365)),
        ("diagnosis icd9cm 000|claims|365", ClaimsWith(Concept("diagnosis", "icd9cm", "000"), 365)),
        ("diagnosis read A|B|claims|365", ClaimsWith(Concept("diagnosis", "read", "A|B"), 365)),
        ("drug ndc 1191|claims|1096", ClaimsWith(Concept("drug", "ndc", "1191"), 1096)),
    ],
)
def test_each_kind_of_old_name_is_read(name, feature):
    assert parse_feature(name) == feature
    assert str(feature) == name


def test_a_stored_version_opens_and_is_exported_in_the_new_format(
    empty, artifacts, format_2, tmp_path
):
    with empty.connection.begin():
        registry.register(empty.connection, release_with(2), format_2, False)
        assert registry.load(empty.connection, MODELS["claims"], "claims-1") == artifacts["claims"]

    export_version(empty.connection, "claims-1", tmp_path / "v.zip")
    _, exported, _ = read_version(tmp_path / "v.zip", MODELS)
    assert exported == artifacts["claims"]
    assert "|claims|" not in json.dumps(exported.state)
    assert empty.value("SELECT format FROM nightrounds.model_versions") == 2


def test_an_exported_file_opens(artifacts, format_2, tmp_path):
    write_version(tmp_path / "v.zip", release_with(2), format_2, False)
    _, opened, _ = read_version(tmp_path / "v.zip", MODELS)
    assert opened == artifacts["claims"]


@pytest.mark.parametrize("stored_format", [1, 4])
def test_a_file_of_any_other_format_is_refused(format_2, tmp_path, stored_format):
    write_version(tmp_path / "v.zip", release_with(stored_format), format_2, False)
    with pytest.raises(NightroundsError, match=f"has format {stored_format}, and this release"):
        read_version(tmp_path / "v.zip", MODELS)


@pytest.mark.parametrize(
    "change",
    [{"features": ["height"]}, {"features": ["all|colour|365"]}, {"features": 7}, {"words": {}}],
)
def test_a_file_that_cannot_be_upgraded_is_called_damaged(format_2, tmp_path, change):
    spoiled = replace(format_2, state=format_2.state | change)
    write_version(tmp_path / "v.zip", release_with(2), spoiled, False)
    with pytest.raises(NightroundsError, match="is damaged"):
        read_version(tmp_path / "v.zip", MODELS)
