"""The diabetes starter: the exam network, as `scripts/diabetes_starter.py` trained it."""

from dataclasses import dataclass, replace
from importlib.resources import files

import polars as pl
from safetensors.torch import load

from scoring.models.exams.histories import Histories
from scoring.models.exams.predictor import Prediction, Predictor, State
from scoring.models.exams.starters.equations import over_years

# The horizon that it was trained for.
YEARS = 3
STATE_FILE = files(__package__) / "diabetes.json"
WEIGHTS_FILE = files(__package__) / "diabetes.safetensors"


def shipped() -> Predictor:
    state = State.model_validate_json(STATE_FILE.read_bytes())
    return Predictor.of(state, load(WEIGHTS_FILE.read_bytes()))


@dataclass(frozen=True)
class DiabetesNetwork:
    predictor: Predictor
    years: int

    def readable(self, exams: pl.DataFrame) -> pl.DataFrame:
        return self.predictor.readable(exams)

    def refusal(self) -> pl.Expr:
        return self.predictor.refusal()

    def flags(self) -> pl.Expr:
        return self.predictor.flags()

    def __call__(self, histories: Histories) -> dict[str, Prediction]:
        """It learned from people with one exam each, so it reads no earlier one."""
        found = self.predictor(Histories.alone(histories.rows))["diabetes"]
        return {"diabetes": replace(found, logits=over_years(found.logits, self.years / YEARS))}
