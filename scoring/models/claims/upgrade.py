"""Opening a version of format 2, which stored each feature and concept as one string.

Nothing else reads those strings. The weights and the order of the features stay as they are. Such
a version has learned stroke alone, from claims alone, and goes on reading nothing else.
"""

from dataclasses import asdict, replace
from typing import Any

from pydantic import BaseModel, TypeAdapter
from safetensors import SafetensorError
from safetensors.numpy import load, save

from scoring.contract.version import Artifact
from scoring.models.claims import STROKE
from scoring.models.claims.features.definitions import (
    AGE,
    PAST_STROKE,
    SEX,
    ClaimsWith,
    Concept,
    Feature,
    Utilization,
    diagnoses_and_drugs,
)

_DEMOGRAPHICS = {"age": AGE, "sex": SEX}
_UTILIZATION = TypeAdapter(Utilization)


class _Format2(BaseModel, extra="allow"):
    """The parts of the state that have changed since."""

    design: dict[str, Any]
    features: list[str]
    words: dict[str, str]
    maps: dict[str, Any]
    look_back_days: int


def from_format_2(artifact: Artifact) -> Artifact:
    old = _Format2.model_validate(artifact.state)
    features = [parse_feature(name) for name in old.features]
    described = diagnoses_and_drugs(features)
    hyperparameters = old.design | {"whole_record": False}
    changed = {
        "hyperparameters": hyperparameters,
        "features": [asdict(feature) for feature in features],
        "words": [[asdict(concept), _words(concept, old)] for concept in described],
    }
    state = {
        "hyperparameters": hyperparameters,
        "maps": old.maps,
        "look_back_days": old.look_back_days,
        "learned": {STROKE.name: (old.model_extra or {}) | changed},
    }
    return replace(artifact, state=state, weights=_as_first_network(artifact.weights))


def _as_first_network(weights: bytes) -> bytes:
    try:
        return save({f"0.{name}": values for name, values in load(weights).items()})
    except SafetensorError:
        raise ValueError("The weights cannot be read.") from None


def parse_feature(name: str) -> Feature:
    """Raises ValueError for a name that format 2 could not have held.

    >>> parse_feature("pharmacy|cost|91")
    Utilization(setting='pharmacy', statistic='cost', days=91)
    >>> parse_feature("drug atc C10AA|claims|365")
    ClaimsWith(concept=Concept(kind='drug', system='atc', code='C10AA'), days=365)
    """
    if name in _DEMOGRAPHICS:
        return _DEMOGRAPHICS[name]
    # From the right, since a code may hold a bar.
    about, statistic, days = name.rsplit("|", 2)
    if concept := _parse_concept(about):
        return ClaimsWith(concept, int(days))
    fields = {"setting": about, "statistic": statistic, "days": days}
    return _UTILIZATION.validate_python(fields)


def _parse_concept(name: str) -> Concept | None:
    match name.split(" ", 2):
        case ["past", "stroke"]:
            return PAST_STROKE
        case ["diagnosis", category]:
            return Concept.icd10_category(category)
        case ["diagnosis", system, code]:
            return Concept("diagnosis", system, code)
        case ["drug", system, code]:
            return Concept("drug", system, code)
    return None


def _words(concept: Concept, old: _Format2) -> str:
    # Format 2 cut a concept's name short at any bar in its code.
    name, _, _ = str(concept).partition("|")
    if name not in old.words:
        raise ValueError("A concept has no words.")
    return old.words[name]
