"""What a version stores as JSON, beside its networks' weights. This is format 3."""

from pydantic import BaseModel

from scoring.evaluation.calibration import Calibration
from scoring.models.claims.config import Hyperparameters
from scoring.models.claims.features.concepts import Maps
from scoring.models.claims.features.definitions import Concept, Feature
from scoring.patient.ages import AgeRange


class Explainer(BaseModel, frozen=True):
    """A linear surrogate: the sum of features' effects that comes nearest the calibrated logit.

    Each list has an entry for each of the state's features.
    """

    effects: list[float]
    # What each value is compared with: the mean, or for a concept its absence.
    typical: list[float]
    # A higher value than training saw has no more effect.
    highest: list[float]
    # The share of the logit's variance that it explains.
    fidelity: float


class State(BaseModel, frozen=True):
    hyperparameters: Hyperparameters
    maps: Maps
    look_back_days: int
    # The columns of the network's inputs.
    features: list[Feature]
    # The words for each diagnosis and drug among the features.
    words: list[tuple[Concept, str]]
    # The code systems that training saw.
    families: list[str]
    ages: AgeRange | None
    most_claims_a_year: float
    # The network's logits are held to the range that they had in training.
    logits: tuple[float, float]
    calibration: Calibration
    explainer: Explainer
    # The probabilities that give 80% specificity, and 80% sensitivity.
    operating_points: tuple[float, float]
    cut_points: tuple[float, ...]
