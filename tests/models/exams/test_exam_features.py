"""From visits to the model's inputs."""

import re
from datetime import date

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import hospital, tables, whole

from scoring.contract.version import TrainingOptions
from scoring.jobs.nightly.run import run
from scoring.jobs.training.monitoring import as_of
from scoring.jobs.training.train import train
from scoring.models.common.tensors import tensor_of
from scoring.models.exams.cohort.exams import labelled_exams
from scoring.models.exams.features import exams_of
from scoring.models.exams.histories import Histories
from scoring.models.exams.linear.terms import terms_of
from scoring.models.exams.record import with_record


def test_exams_are_merged_cleaned_and_filled():
    records = tables(
        patients="patient_id \n a \n b",
        visits="""
        patient_id | visit_date | height_cm | weight_kg | bmi | glucose_mg_dl
        a          | 2020-01-01 | 200       | 100       |     |
        a          | 2020-01-01 |           |           |     | 90
        a          | 2021-01-01 | 2.0       | 120       |     | 0
        a          | 2024-01-01 |           |           | 31  |
        b          | 2024-01-02 |           |           |     |
        """,
    )
    assert exams_of(records).select("height_cm", "bmi", "glucose_mg_dl").rows() == [
        (200, 25, 90),
        (200, 30, 90),
        (None, 31, None),
        (None, None, None),
    ]


@given(st.dates(date(2019, 6, 1), date(2025, 1, 1)))
@pytest.mark.slow
def test_no_record_after_an_exam_changes_its_example(scorers, day):
    records, own = whole(hospital(40, seed=3).records), scorers["exams"].models["hypertension"]
    known = as_of(records, day)

    def inputs(records):
        exams = labelled_exams(records, TrainingOptions(), np.random.default_rng(0))
        exams = with_record(exams, records)
        chosen = tensor_of((exams["date"] <= day).arg_true())
        histories = Histories(exams, chosen, own.state.entries)
        positions = own.state.bins.positions(exams)
        terms = terms_of(own.state.diseases["hypertension"].scale(positions), histories)
        return torch.tensor(terms).flatten(1), own.network.states(positions, histories)

    assert len(inputs(known)[0]) > 0
    torch.testing.assert_close(inputs(records), inputs(known))


def test_a_column_in_another_unit_is_named_and_stops_training_and_scoring(trained):
    assert trained.command("check").returncode == 0
    trained.rows(
        "UPDATE ehr.visits SET weight_kg = weight_kg * 2.2, glucose_mg_dl = glucose_mg_dl / 18"
    )

    checked = trained.command("check")
    assert checked.returncode == 1
    assert re.findall(r"visits\.(\w+) seems to be in another unit", checked.stdout) == [
        "weight_kg",
        "glucose_mg_dl",
    ]
    for job in (run, train):
        failed = job(trained.connection, trained.settings, ["exams"]).failed["exams"]
        assert "weight_kg seems to be in another unit" in failed
    assert trained.rows("SELECT FROM nightrounds.scores") == []
