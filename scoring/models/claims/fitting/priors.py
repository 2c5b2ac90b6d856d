"""What is believed of the known risk factors before a site's outcomes are seen.

With few outcomes each effect stays near its mean here, and with many the site's own data decides.
For stroke the means are the starter's, so that is where a site's training starts.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scoring.evaluation.logistic import Array
from scoring.models.claims.features.definitions import AGE, SEX, Feature, OnRecord, Reading
from scoring.models.claims.features.risk_factors import READINGS, direction_of
from scoring.models.claims.starter.equation import Equation, Profile


@dataclass(frozen=True)
class Prior:
    """A normal distribution of each feature's effect on the log odds, per unit."""

    means: Array
    deviations: Array
    # 1 where the effect may not be negative, -1 where it may not be positive, and 0 elsewhere.
    directions: Array

    @classmethod
    def of(cls, features: list[Feature], held: bool, starter: Profile | None) -> Self:
        """With `held`, each known risk factor is held to its known direction."""
        sexes = [_effects(starter.male), _effects(starter.female)] if starter else [{}]
        return cls(
            means=np.mean([[sex.get(one, 0) for one in features] for sex in sexes], axis=0),
            deviations=np.array([_deviation(one) for one in features]),
            directions=np.array([direction_of(one) * held for one in features]),
        )


def is_known(feature: Feature) -> bool:
    return feature == SEX or bool(direction_of(feature))


def _effects(equation: Equation) -> dict[Feature, float]:
    """The equation's terms as plain effects. Where it has two for one input, their mean."""
    return {
        # The step at 65 is spread over the thirty years that the equation covers.
        AGE: equation.age_per_10 / 10 + equation.age_65_plus / 30,
        Reading("systolic_bp"): (equation.pressure_untreated + equation.pressure_treated) / 20,
        Reading("smoking"): equation.smoker,
        OnRecord("hypertension"): equation.antihypertensive,
        OnRecord("diabetes"): (equation.diabetes_under_65 + equation.diabetes_65_plus) / 2,
        OnRecord("atrial_fibrillation"): equation.af,
        OnRecord("vascular_disease"): equation.cvd,
        OnRecord("heart_failure"): equation.cvd,
    }


def _deviation(feature: Feature) -> float:
    """About how far such an effect differs from one population to another."""
    if feature == AGE:
        return 0.05
    if isinstance(feature, Reading):
        return 0.15 / READINGS[feature.measurement].step
    if feature == SEX or isinstance(feature, OnRecord):
        return 0.35
    # How often a condition or its treatment is recorded adds little to having it.
    return 0.1
