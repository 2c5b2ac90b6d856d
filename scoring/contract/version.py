"""What training is given, and what it leaves behind."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, Self

import polars as pl
from pydantic import BaseModel

from scoring.contract.conditions import ConditionRule
from scoring.contract.evidence import Estimate
from scoring.contract.outcomes import CutPoints, CutPointSettings, Outcome
from scoring.contract.privacy import SMALLEST_CELL
from scoring.contract.site_outcomes import SiteOutcomes
from scoring.contract.validation import Validation
from scoring.contract.vocabulary.code_sets import CodeSet, CodeSets

Method = Literal["default", "paper"]


class TrainingOptions(BaseModel, frozen=True):
    seed: int = 0
    horizon_years: int = 3
    method: Method = "default"
    # What the site has chosen. Read an outcome's with `codes_of` and `cut_points_of`.
    code_sets: CodeSets = CodeSets()
    cut_points: CutPointSettings = CutPointSettings()
    # Who has a condition. A run applies the present setting, whatever the version was trained with.
    condition_rule: ConditionRule = ConditionRule()
    # The site's own, by name. The model that `takes_site_outcomes` learns them.
    outcomes: SiteOutcomes = {}
    # The last so many days of claims are not all in yet, so no outcome is read from them.
    # None leaves it to the claims themselves.
    claims_lag_days: int | None = None
    # The site's additions to the lexicon of the notes model, as TOML.
    lexicon: str = ""

    def codes_of(self, outcome: Outcome) -> CodeSet:
        """The site's, or else those that the outcome declares."""
        if outcome.name in self.outcomes:
            return outcome.codes
        return self.code_sets.chosen().get(outcome.name, outcome.codes)

    def chosen_cut_points(self, outcome: Outcome) -> CutPoints:
        """The site's, or else those that the outcome declares."""
        chosen: CutPoints = dict(self.cut_points).get(outcome.name, outcome.cut_points)
        if not outcome.accepts(chosen):
            raise ValueError(f"{outcome.name} needs one label more than it has cut points")
        return chosen

    def cut_points_of(self, outcome: Outcome) -> tuple[float, ...]:
        """The same, for an outcome that declares numbers."""
        chosen = self.chosen_cut_points(outcome)
        if isinstance(chosen, str):
            raise ValueError(f"The cut points of {outcome.name} are for its model to derive")
        return chosen

    def spelled_out(self, outcomes: Iterable[Outcome]) -> Self:
        """With these outcomes' defaults written in, so that a stored version never follows them."""
        code_sets = dict(self.code_sets)
        cut_points = dict(self.cut_points)
        for outcome in outcomes:
            # A site's outcome called ckd must not replace the built-in set that others read.
            if outcome.name not in self.outcomes or outcome.name not in code_sets:
                code_sets[outcome.name] = self.codes_of(outcome)
            cut_points.setdefault(outcome.name, outcome.cut_points)
        return self.model_copy(
            update={
                "code_sets": CodeSets(**code_sets),
                "cut_points": CutPointSettings(**cut_points),
            }
        )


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
        doubt = " That count is too small to trust." if counted.cases < SMALLEST_CELL else ""
        return (
            f"New diagnoses come at {1000 * counted.cases / counted.person_years:.1f} per 1,000 "
            f"person-years under observation, which is {counted.risk(years):.1%} in {years} years."
            f"{doubt} The mean predicted risk is {self.mean_risk:.1%}."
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
    """The histogram of an input or a score in training."""

    # A value at an edge is in the bin above it. One more bin, the last, is for missing values.
    edges: list[float]
    shares: list[float]
    mean: float | None


Ages = tuple[int, int]


class Starter(BaseModel, frozen=True):
    """A model that ships with Nightrounds, and serves an outcome in place of the site's own."""

    # To follow "The starter is".
    source: str
    # In sentences: why the site's own training does not serve.
    why: str
    # The youngest and the oldest that it scores, in whole years, if it is for some ages alone.
    ages: Ages | None = None


class Card(BaseModel, frozen=True):
    """What a person needs to know about a version."""

    options: TrainingOptions
    metrics: dict[str, Metrics]
    # Outcomes that the version cannot score, each with the reason.
    untrained: dict[str, str]
    # Outcomes that were not trained at this site. They have metrics only if it could test them.
    starters: dict[str, Starter] = {}
    # Outcomes that were trained here on so few cases that their starter is part of the model.
    built_on_starters: list[str] = []
    # Facts about the training data, such as where the labels came from.
    remarks: list[str]
    # What runs are compared with, by the name of the input or score.
    spreads: dict[str, Distribution] = {}
    # Where each category but the first starts, by outcome.
    cut_points: dict[str, tuple[float, ...]] = {}
    # The slope and intercept that recalibration has put on an outcome's log odds.
    recalibration: dict[str, tuple[float, float]] = {}
    # On the test patients, and on all of them, each scored by the parts that were not fitted to it.
    validation: dict[str, Validation] = {}
    out_of_fold: dict[str, Validation] = {}
    # In words, after the headings of TRIPOD+AI.
    about: dict[str, str] = {}
    # The date of the last record that training read.
    data_through: date | None = None
    rate_checks: dict[str, RateCheck] = {}

    @property
    def scored_outcomes(self) -> list[str]:
        """Those that it has a model of, whether the site's own or a starter."""
        return list(dict.fromkeys([*self.metrics, *self.starters]))

    def label_of(self, outcome: str) -> str:
        return f"{outcome} (starter)" if outcome in self.starters else outcome

    def about_starter(self, outcome: str) -> str:
        starter = self.starters[outcome]
        fitted = "It has not been recalibrated or tested here, for want of outcomes."
        if outcome in self.recalibration and outcome in self.metrics:
            fitted = "It was recalibrated to the site's outcomes."
        elif outcome in self.recalibration:
            fitted = "Its level was moved towards the site's rate of diagnoses. It is untested."
        return (
            f"For {outcome} it serves a starter, which was not trained at this site. {starter.why} "
            f"The starter is {starter.source}. {fitted}"
        )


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
    # Never stored: by outcome, the examples of every fold, as `assemble_artifact` describes them.
    out_of_fold: Mapping[str, pl.DataFrame] = field(default_factory=dict, compare=False)
