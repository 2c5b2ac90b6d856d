"""Fitting a logistic curve of obesity on the waist."""

import numpy as np
import polars as pl
from torch import nn

from scoring.contract.frames import Records
from scoring.contract.model import Census
from scoring.contract.version import Artifact, TrainingOptions
from scoring.evaluation.calibration import Calibration
from scoring.models.common.card import Split, assemble_artifact
from scoring.models.common.census import census_of, require_outcomes
from scoring.models.common.folds import TEST_FOLD, deal_folds

from . import OBESITY
from .scorer import visits_of

OBESE_BMI = 30


def labelled_visits(records: Records) -> pl.DataFrame:
    measured = visits_of(records).drop_nulls(["waist_cm", "bmi"]).sort("subject_id")
    return measured.with_columns(label=pl.col("bmi") >= OBESE_BMI, weight=1.0)


def census(records: Records) -> dict[str, Census]:
    examples = labelled_visits(records)
    return {OBESITY.name: census_of(examples, lambda: require_outcomes(examples, OBESITY.wording))}


def train(records: Records, options: TrainingOptions) -> Artifact:
    examples = labelled_visits(records)
    require_outcomes(examples, OBESITY.wording)
    examples = deal_folds(examples, ["label"], np.random.default_rng(options.seed))
    training = examples.remove(fold=TEST_FOLD)
    test = examples.filter(fold=TEST_FOLD)

    curve = Calibration.fit(
        training["waist_cm"].to_numpy(), training["label"].to_numpy(), training["weight"].to_numpy()
    )
    return assemble_artifact(
        options,
        # The curve's two numbers are all that scoring needs, so the network is empty.
        state=curve,
        network=nn.Module(),
        tested={OBESITY.name: test.with_columns(probability=curve(test["waist_cm"].to_numpy()))},
        cut_points={OBESITY.name: OBESITY.cut_points},
        distributions={},
        split=Split.of(training, test),
        remarks=[],
    )
