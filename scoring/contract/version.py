"""What training is given, and what it leaves behind."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from scoring.contract.code_sets import CodeSets
from scoring.contract.evidence import Estimate

Method = Literal["default", "paper"]


class TrainingOptions(BaseModel, frozen=True):
    seed: int = 0
    horizon_years: int = 3
    method: Method = "default"
    code_sets: CodeSets = CodeSets()
    # The site's additions to the lexicon of the notes model, as TOML.
    lexicon: str = ""


class Metrics(BaseModel, frozen=True):
    """Measured on test patients, whom nothing in training has seen."""

    patients: int
    patients_with_outcome: int
    auroc: Estimate
    pr_auc: Estimate
    brier: Estimate
    slope: Estimate
    observed_over_expected: Estimate
    observed_rate: float
    predicted_rate: float


class Card(BaseModel, frozen=True):
    """What a person needs to know about a version."""

    options: TrainingOptions
    metrics: dict[str, Metrics]
    # Outcomes that the version cannot score, each with the reason.
    untrained: dict[str, str]
    # Facts about the training data, such as where the labels came from.
    remarks: list[str]


@dataclass(frozen=True)
class Artifact:
    """Everything needed to score. JSON and safetensors only, so opening one runs no code."""

    card: Card
    # The model's own: vocabulary, calibration, cut points and sizes.
    state: dict[str, Any]
    weights: bytes
