"""What training is given, and what it leaves behind."""

import math
from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import AfterValidator, BaseModel

from scoring.contract.code_sets import CodeSets
from scoring.contract.evidence import Estimate
from scoring.contract.validation import Validation

Method = Literal["default", "paper"]


def _rising(cuts: tuple[float, ...]) -> tuple[float, ...]:
    if len(cuts) != 4 or not all(a < b for a, b in pairwise((0, *cuts, 1))):
        raise ValueError("give four rising probabilities between 0 and 1")
    return cuts


Cuts = Annotated[tuple[float, ...], AfterValidator(_rising)]


class CutPoints(BaseModel, frozen=True, extra="forbid"):
    """Where categories 2 to 5 start."""

    hypertension: Cuts = (0.05, 0.1, 0.2, 0.4)
    diabetes: Cuts = (0.01, 0.025, 0.05, 0.15)
    # "site" derives them from the site's own validation data.
    stroke: Cuts | Literal["site", "paper"] = "site"


class TrainingOptions(BaseModel, frozen=True):
    seed: int = 0
    horizon_years: int = 3
    method: Method = "default"
    code_sets: CodeSets = CodeSets()
    cut_points: CutPoints = CutPoints()
    # The last so many days of claims are not all in yet, so no outcome is read from them.
    # None leaves it to the claims themselves.
    claims_lag_days: int | None = None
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


class Incidence(BaseModel, frozen=True):
    """New diagnoses, and the time under observation in which they could have been made."""

    cases: int
    person_years: float

    def risk(self, years: int, cases: float | None = None) -> float:
        """The share diagnosed within so many years at this rate, or at that of other `cases`."""
        rate = (self.cases if cases is None else cases) / self.person_years
        return 1 - math.exp(-rate * years)


class RateCheck(BaseModel, frozen=True):
    """A check that does not use the labels, whose faults the test patients would share."""

    incidence: Incidence
    # Over the patients that a run would score.
    mean_risk: float

    def in_words(self, years: int) -> str:
        counted = self.incidence
        return (
            f"New diagnoses come at {1000 * counted.cases / counted.person_years:.1f} per 1,000 "
            f"person-years under observation, which is {counted.risk(years):.1%} in {years} years. "
            f"The mean predicted risk is {self.mean_risk:.1%}."
        )


class EvaluationOptions(BaseModel, frozen=True):
    # Add the comparisons in the model's paper.
    thorough: bool = False
    # Judge only the scores of this day.
    index_date: date | None = None
    # In place of cross-validation: train and score as of this day, and look up what followed.
    backtest: date | None = None
    past_scores_only: bool = False


class Distribution(BaseModel, frozen=True):
    """How an input or a score was spread in training."""

    # A value at an edge is in the bin above it. One more bin, the last, is for missing values.
    edges: list[float]
    shares: list[float]
    mean: float | None


class Card(BaseModel, frozen=True):
    """What a person needs to know about a version."""

    options: TrainingOptions
    metrics: dict[str, Metrics]
    # Outcomes that the version cannot score, each with the reason.
    untrained: dict[str, str]
    # Facts about the training data, such as where the labels came from.
    remarks: list[str]
    # What runs are compared with, by the name of the input or score.
    spreads: dict[str, Distribution] = {}
    # Where each category but the first starts, by outcome.
    cut_points: dict[str, tuple[float, ...]] = {}
    # The slope and intercept that `recalibrate` has put on an outcome's log odds.
    recalibration: dict[str, tuple[float, float]] = {}
    validation: dict[str, Validation] = {}
    # In words, after the headings of TRIPOD+AI.
    about: dict[str, str] = {}
    # The date of the last record that training read.
    data_through: date | None = None
    rate_checks: dict[str, RateCheck] = {}


@dataclass(frozen=True)
class Artifact:
    """Everything needed to score. JSON and safetensors only, so opening one runs no code."""

    card: Card
    # The model's own: vocabulary, calibration, cut points and sizes.
    state: dict[str, Any]
    weights: bytes
    # Never stored: the test patients' scores, with their labels and weights.
    tested: pl.DataFrame = field(default_factory=pl.DataFrame, compare=False)
    # The ids of the patients whom anything was fitted to. They stay in the database they are from.
    fitted_to: frozenset[str] = field(default=frozenset(), compare=False)
    # Never stored: the ids of the test fold, whether their outcomes are known or not.
    held_out: frozenset[str] = field(default=frozenset(), compare=False)
