"""The published equations, which any version is measured against."""

from scoring.contract.version import Card, TrainingOptions
from scoring.models.exams import DISEASES
from scoring.models.exams.predictor import RiskModel
from scoring.models.exams.scorer import Scorer
from scoring.models.exams.starters.equations import (
    DiabetesEquation,
    HypertensionEquation,
    HypertensionScore,
)


def published(years: int) -> dict[str, RiskModel]:
    """A yardstick is read at any age and horizon, so that it is judged on the same patients."""
    any_age = HypertensionScore(youngest=0, oldest=120)
    return {
        "hypertension": HypertensionEquation(any_age, years),
        "diabetes": DiabetesEquation(years),
    }


def published_scorer(options: TrainingOptions) -> Scorer:
    cut_points = {name: options.cut_points_of(outcome) for name, outcome in DISEASES.items()}
    card = Card(options=options, metrics={}, untrained={}, remarks=[], cut_points=cut_points)
    return Scorer(card, published(options.horizon_years))
