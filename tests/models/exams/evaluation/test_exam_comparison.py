"""The tables of `evaluate exams`."""

import pytest
from support import hospital, whole

from scoring.contract.progress import silent
from scoring.contract.version import EvaluationOptions, TrainingOptions
from scoring.models import MODELS
from scoring.models.exams import fitting
from scoring.models.exams.config import METHODS
from scoring.models.exams.evaluation import baselines, sequence_baselines
from scoring.models.exams.network import q_learning


@pytest.mark.slow
def test_evaluation_has_the_baselines_and_the_papers_comparisons(monkeypatch):
    # Enough to run every path, and far too few to learn much.
    for module, name in (
        (q_learning, "MAX_ROUNDS"),
        (sequence_baselines, "MAX_CHECKS"),
    ):
        monkeypatch.setattr(module, name, 1)
    monkeypatch.setattr(fitting, "ONSETS_FOR_NETWORK", 1)
    for method, config in METHODS.items():
        monkeypatch.setitem(METHODS, method, config.model_copy(update={"pretraining_steps": 2}))
    monkeypatch.setattr(baselines, "TREES", 10)
    monkeypatch.setattr(sequence_baselines, "STEPS_PER_CHECK", 2)
    generated = hospital(1600, seed=0).records
    records = whole({name: generated[name] for name in ("patients", "coverage", "visits")})
    records["visits"] = records["visits"].with_columns(diabetes=False)
    whole_set, refused, curves, balanced = MODELS["exams"].evaluate(
        records, TrainingOptions(), EvaluationOptions(thorough=True), silent
    )

    assert [row["method"] for row in whole_set.rows] == [
        *(
            "CDR-Detector, blended",
            "the blend without the network",
            "the blend without the linear model",
            "CDR-Detector as published",
        ),
        *("without pre-training", "without dual replay", "without either"),
        *("the starter", "Framingham hypertension score"),
        *("logistic regression", "random forest", "gradient boosting", "KNN with boosting"),
        *("RETAIN", "ConCare"),
    ]
    # So few onsets would get no network, and this one has hardly been trained.
    assert whole_set.rows[1]["AUROC"].low > 0.65
    assert "Too few outcomes: 0 patients with new diabetes" in refused.note
    assert len(curves.rows[0]) == 5
    assert "highest 50.0%" in balanced.note
