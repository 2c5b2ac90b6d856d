"""Which of a starter and a site's own training serves, and what the card and the rows say."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from torch import nn

from scoring.contract.version import TrainingOptions
from scoring.contract.vocabulary.code_sets import CodeSet, CodeSets
from scoring.evaluation.calibration import Calibration
from scoring.evaluation.gate import withheld
from scoring.models.common.card import Split, assemble_artifact
from scoring.models.common.folds import TEST_FOLD, deal_folds
from scoring.models.common.scores import score_rows
from scoring.models.common.starters import Offer
from scoring.models.exams import DIABETES


def patients(count):
    """Their true log odds are -3 + a + b. The starter knows `a`, and its level is too low by 1."""
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, count))
    rows = pl.DataFrame({"a": a, "b": b, "label": random.random(count) < expit(a + b - 3)})
    rows = rows.with_columns(
        patient_id=pl.int_range(count).cast(pl.String),
        index_date=date(2020, 1, 1),
        weight=1.0,
        probability=expit(a - 3.6),
    )
    return deal_folds(rows, ["label"], random)


def assembled(examples, own_log_odds=None, options=None):
    tested = {}
    if own_log_odds is not None:
        own = 1 / (1 + (-own_log_odds).exp())
        tested["diabetes"] = examples.filter(fold=TEST_FOLD).with_columns(probability=own)
    return assemble_artifact(
        options or TrainingOptions(),
        state=Calibration(slope=1, intercept=0),
        network=nn.Module(),
        tested=tested,
        cut_points={"diabetes": DIABETES.cut_points},
        distributions={},
        split=Split(frozenset(), frozenset()),
        remarks=[],
        untrained={} if tested else {"diabetes": "Too few outcomes."},
        starters=[Offer(DIABETES, "a made-up curve", examples)],
    )


@pytest.mark.parametrize("examples", [pl.DataFrame(), patients(40)])
def test_with_hardly_an_outcome_the_starter_serves_as_it_ships_and_its_rows_say_so(examples):
    card = assembled(examples).card
    assert card.scored_outcomes == ["diabetes"]
    assert card.untrained == card.metrics == card.recalibration == withheld(card) == {}
    assert "not trained at this site. Too few outcomes." in card.about_starter("diabetes")
    subjects = pl.DataFrame({"patient_id": ["a", "b"], "reason": [None, "deceased"]}).with_columns(
        subject_id="patient_id", index_date=None, probability=0.02, flags=pl.lit("missing: BMI")
    )
    assert score_rows(subjects, DIABETES, card).select("probability", "flags").rows() == [
        (0.02, "starter model, not trained at this site; missing: BMI"),
        (None, None),
    ]


def test_some_outcomes_set_the_level_and_leave_the_slope():
    examples = patients(300)
    artifact = assembled(examples)
    slope, intercept = artifact.card.recalibration["diabetes"]
    assert slope == pytest.approx(1, abs=0.2)
    assert intercept > 0.3
    assert artifact.card.metrics["diabetes"].observed_over_expected.value < 1.15
    assert artifact.fitted_to == set(examples.remove(fold=TEST_FOLD)["patient_id"])


def test_the_sites_own_training_serves_only_where_it_is_no_worse():
    examples = patients(4000)
    assert not assembled(examples, pl.col("a") + pl.col("b") - 3).card.starters
    worse = assembled(examples, 0.3 * pl.col("a") + 0.3 * pl.col("a").shift(1, fill_value=0) - 2.3)
    assert "The site's own training" in worse.card.starters["diabetes"].why
    assert worse.card.metrics["diabetes"].auroc.value > 0.7


def test_a_starter_gains_nothing_by_scoring_only_a_few():
    few = patients(4000).with_columns(pl.when(pl.col("a").abs() > 1.5).then("probability"))
    assert not assembled(few, 0.9 * pl.col("a") - 2.6).card.starters


@pytest.mark.parametrize(("code", "serves"), [("E11", True), ("I50", False)])
def test_an_outcome_with_the_codes_of_another_disease_gets_no_starter(code, serves):
    codes = CodeSets(diabetes=CodeSet(icd9cm=(), icd10cm=(code,)))
    card = assembled(pl.DataFrame(), options=TrainingOptions(code_sets=codes)).card
    assert bool(card.starters) == serves
    assert bool(card.untrained) != serves
