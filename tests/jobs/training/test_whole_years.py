"""The first release kept some patients' ages to the day. An exported version must not."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import load, save
from support import hospital, whole

from scoring.db import registry
from scoring.intake.version_file import read_version
from scoring.jobs.training.versions import export_version
from scoring.models import MODELS
from scoring.patient.ages import age_on

AGE = {"attribute": "age"}
MEMBERS = [f"0.registered.{number}" for number in range(4)]


def learned(name, state):
    return state["learned"]["stroke"] if name == "claims" else state


def ages_in(name, artifact):
    state = learned(name, artifact.state)
    ages = [*state["ages"].values(), *artifact.card.spreads["age"].edges]
    if name == "exams":
        return np.array(ages + state["bins"]["edges"]["age"])
    column = state["features"].index(AGE)
    ages.append(state["explainer"]["highest"][column])
    weights = load(artifact.weights)
    for member in MEMBERS:
        [place] = np.flatnonzero(weights[f"{member}.columns"] == column)
        ages += [weights[f"{member}.low"][place], weights[f"{member}.span"][place]]
    return np.array(ages)


def to_the_day(name, artifact):
    whole_state = deepcopy(artifact.state)
    state = learned(name, whole_state)
    state["ages"] = {end: age + 0.37 for end, age in state["ages"].items()}
    weights = {key: values.copy() for key, values in load(artifact.weights).items()}
    if name == "exams":
        state["bins"]["edges"]["age"] = [age + 0.37 for age in state["bins"]["edges"]["age"]]
    else:
        column = state["features"].index(AGE)
        state["explainer"]["highest"][column] += 0.62
        for member in MEMBERS:
            is_age = weights[f"{member}.columns"] == column
            weights[f"{member}.low"][is_age] += 0.37
            weights[f"{member}.span"][is_age] += 0.25
    bins = artifact.card.spreads["age"]
    bins = bins.model_copy(update={"edges": [edge + 0.37 for edge in bins.edges]})
    card = artifact.card.model_copy(update={"spreads": artifact.card.spreads | {"age": bins}})
    return replace(artifact, card=card, state=whole_state, weights=save(weights))


def probabilities(name, artifact, records):
    scores = MODELS[name].load(artifact)(records).scores.drop_nulls("probability")
    scores = scores.join(records["patients"], on="patient_id").sort("patient_id", "outcome")
    return scores.select("patient_id", "probability", age=age_on("index_date"))


@pytest.mark.parametrize(("name", "tolerance"), [("claims", 1e-6), ("exams", 0.02)])
def test_export_writes_whole_years_and_keeps_the_scores(
    empty, artifacts, tmp_path, name, tolerance
):
    old = to_the_day(name, artifacts[name])
    assert (np.abs(ages_in(name, old) - ages_in(name, old).round()) > 0.2).all()
    with empty.connection.begin():
        registry.register(empty.connection, MODELS[name], old, False)
    export_version(empty.connection, f"{name}-1", tmp_path / "v.zip")
    _, new, _ = read_version(tmp_path / "v.zip", MODELS)

    assert (ages_in(name, new) % 1 == 0).all()
    assert new.card.spreads["age"].shares == old.card.spreads["age"].shares
    records = whole(hospital(200, seed=4).records)
    before = probabilities(name, old, records)
    after = probabilities(name, new, records)
    assert set(before["patient_id"]) <= set(after["patient_id"])
    within = pl.col("age").is_between(*learned(name, old.state)["ages"].values())
    assert before.filter(within).height > 100
    assert after.filter(within)["probability"].to_list() == pytest.approx(
        before.filter(within)["probability"].to_list(), abs=tolerance
    )


@pytest.mark.parametrize("name", MODELS)
def test_a_new_version_is_exported_as_it_is(artifacts, name):
    assert MODELS[name].with_ages_in_whole_years(artifacts[name]) == artifacts[name]
