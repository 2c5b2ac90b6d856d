"""An outcome is declared once, and the settings and the card follow from that."""

from types import SimpleNamespace

import pytest

from scoring.contract.outcomes import Outcome
from scoring.contract.version import Card
from scoring.contract.vocabulary.code_sets import CodeSet
from scoring.errors import NightroundsError
from scoring.jobs.configuration import load_settings
from scoring.jobs.training.cards import description
from scoring.models import MODELS
from scoring.models.claims import STROKE
from scoring.models.exams import DIABETES, HYPERTENSION

GOUT = Outcome(
    name="gout",
    title="Gout",
    wording="gouty arthritis",
    codes=CodeSet(icd9cm=("274",), icd10cm=("M10",)),
    cut_points=(0.3,),
    labels=("low", "high"),
)
JOINTS = SimpleNamespace(outcomes=(GOUT,), about={"outcome": "{gout}"})


@pytest.fixture
def options_from(tmp_path, monkeypatch):
    monkeypatch.setitem(MODELS, "joints", JOINTS)
    monkeypatch.setenv("NIGHTROUNDS_CONFIG", str(tmp_path / "settings.toml"))

    def read(text):
        (tmp_path / "settings.toml").write_text(text)
        return load_settings().training_options()

    return read


def stored_card(options):
    card = Card(options=options.spelled_out([GOUT]), metrics={}, untrained={}, remarks=[])
    return Card.model_validate_json(card.model_dump_json())


def test_a_new_outcome_has_its_defaults_and_its_card_keeps_them(options_from):
    card = stored_card(options_from(""))
    assert card.options.cut_points_of(GOUT) == (0.3,)
    assert card.model_dump()["options"]["code_sets"]["gout"]["icd10cm"] == ("M10",)
    assert description(JOINTS, card) == {"outcome": "gouty arthritis (ICD-9-CM 274; ICD-10 M10)"}


def test_a_site_can_set_a_new_outcomes_codes_and_cut_points(options_from):
    text = 'cut_points.gout = [0.6] \n code_sets.gout = { icd9cm = [], icd10cm = ["m1a.0"] }'
    card = stored_card(options_from(text))
    assert card.options.cut_points_of(GOUT) == (0.6,)
    assert description(JOINTS, card) == {
        "outcome": "the site's own gout codes (ICD-9-CM none; ICD-10 M1A0)"
    }


def test_an_outcomes_own_codes_beat_a_built_in_set_of_the_same_name(options_from):
    kidneys = Outcome("ckd", "CKD", "CKD", GOUT.codes, (0.1, 0.2, 0.3, 0.4))
    assert options_from("").spelled_out([kidneys]).code_sets.ckd == GOUT.codes


def test_the_documented_cut_points(options_from):
    options = options_from('[cut_points] \n diabetes = [0.02, 0.05, 0.1, 0.2] \n stroke = "paper"')
    assert options.cut_points_of(DIABETES) == (0.02, 0.05, 0.1, 0.2)
    assert options.cut_points_of(HYPERTENSION) == (0.05, 0.1, 0.2, 0.4)
    assert options.chosen_cut_points(STROKE) == "paper"
    assert options_from("").chosen_cut_points(STROKE) == "site"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cut_points.guot = [0.5]", "cut_points.guot: there is no such outcome.*gout"),
        ("cut_points.gout = [0.1, 0.5]", "cut_points.gout: give 1 rising"),
        ("cut_points.diabetes = []", "cut_points.diabetes: give 4 rising"),
        ('cut_points.diabetes = "site"', "cut_points.diabetes: give 4 rising"),
        ('cut_points.diabetes = "paper"', "cut_points.diabetes: give 4 rising"),
        ('cut_points.stroke = "sight"', "cut_points.stroke: .*rising probabilities"),
        ("cut_points.stroke = [5, 10, 20, 40]", "cut_points.stroke: .*between 0 and 1"),
        ("cut_points.stroke = [0.1, 0.1, 0.2, 0.3]", "cut_points.stroke: .*rising"),
        ("cut_points.stroke = [0.1, nan, 0.2, 0.3]", "cut_points.stroke: .*rising"),
        ("code_sets.guot = { icd9cm = [], icd10cm = [] }", "code_sets.guot: there is no such"),
        ('code_sets.gout = { icd9cm = [], icd10 = ["M10"] }', "code_sets.gout.icd10: Extra"),
    ],
)
def test_a_bad_setting_is_named(options_from, text, message):
    with pytest.raises(NightroundsError, match=message):
        options_from(text)
