"""What a version stores as JSON, beside its networks' weights."""

from pydantic import BaseModel

from scoring.contract.vocabulary.code_sets import CodeSet
from scoring.evaluation.calibration import Calibration
from scoring.models.claims.config import Hyperparameters
from scoring.models.claims.features.concepts import Maps
from scoring.models.claims.features.definitions import Concept, Feature
from scoring.models.claims.features.ranges import Range
from scoring.models.claims.starter.equation import Profile
from scoring.patient.ages import AgeRange


class Explainer(BaseModel, frozen=True):
    """A linear surrogate: the sum of features' effects that comes nearest the calibrated logit.

    Each list has an entry for each of the outcome's features.
    """

    effects: list[float]
    # What each value is compared with: the mean, or for a diagnosis or a drug its absence.
    typical: list[float]
    # A higher value than training saw has no more effect.
    highest: list[float]
    # The share of the logit's variance that it explains.
    fidelity: float


class Linear(BaseModel, frozen=True):
    """A logistic regression. Each list has an entry for each of the outcome's features."""

    # The effects of the known risk factors, and of all other features. One of the two is 0.
    known: list[float]
    others: list[float]
    # Each feature counts from its mean, and up to its highest value in training.
    means: list[float]
    highest: list[float]


class Learned(BaseModel, frozen=True):
    """What a site's own training found for one outcome. `Predictor` puts the parts together."""

    hyperparameters: Hyperparameters
    # The columns of the inputs.
    features: list[Feature]
    # The words for each diagnosis and drug among the features.
    words: list[tuple[Concept, str]]
    # The code systems that training saw.
    families: list[str]
    ages: AgeRange | None
    most_claims_a_year: float
    # By the feature's name.
    ranges: dict[str, Range] = {}
    linear: Linear | None = None
    # The network's weight in what is not a known risk factor. The linear part has the rest.
    network_share: float = 1
    # The logits are held to the range that they had in training.
    logits: tuple[float, float]
    calibration: Calibration
    explainer: Explainer
    # The probabilities that give 80% specificity, and 80% sensitivity.
    operating_points: tuple[float, float]
    cut_points: tuple[float, ...]


class State(BaseModel, frozen=True):
    # Which records are read. Each outcome's own say how many features it found.
    hyperparameters: Hyperparameters
    maps: Maps
    look_back_days: int
    # By outcome, in the order of their networks in the weights.
    learned: dict[str, Learned]
    # The codes of the site's own outcomes, with their counterparts in the other system.
    site_codes: dict[str, CodeSet] = {}
    starter: Profile | None = None

    def network_sizes(self) -> list[Hyperparameters]:
        return [learned.hyperparameters for learned in self.learned.values()]
