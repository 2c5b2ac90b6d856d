import json
from dataclasses import replace
from zipfile import ZipFile

import pytest
from support import ROOT

from scoring.contract.version import Artifact, Card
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
from scoring.models.claims.upgrade import parse_feature


def release_with(stored_format):
    return type("OtherRelease", (ClaimsModel,), {"format": stored_format})()


@pytest.fixture(scope="module")
def format_2():
    with ZipFile(ROOT / "tests/upgrade/0002/claims.zip") as file:
        head = json.loads(file.read("version.json"))
        return Artifact(Card(**head["card"]), head["state"], file.read("weights.safetensors"))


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


def test_a_stored_version_opens_and_is_exported_in_the_new_format(empty, format_2, tmp_path):
    upgraded = MODELS["claims"].upgrade(format_2, 2)
    with empty.connection.begin():
        registry.register(empty.connection, release_with(2), format_2, False)
        assert registry.load(empty.connection, MODELS["claims"], "claims-1") == upgraded

    export_version(empty.connection, "claims-1", tmp_path / "v.zip")
    _, exported, _ = read_version(tmp_path / "v.zip", MODELS)
    assert exported == MODELS["claims"].with_ages_in_whole_years(upgraded)
    assert "|claims|" not in json.dumps(exported.state)
    assert empty.value("SELECT format FROM nightrounds.model_versions") == 2


@pytest.mark.parametrize("stored_format", [1, 5])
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
