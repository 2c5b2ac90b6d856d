"""What is known of each risk factor before any training.

Data can say the opposite by accident. Smokers are thinner, and a waist beside a BMI can take
either sign. So the linear model and the trees are held to these directions, and no reason is
given that goes against them.
"""

import math
from dataclasses import dataclass

from scoring.contract.vocabulary.observation_codes import FAMILY_HISTORY
from scoring.models.exams.features import HABITS


@dataclass(frozen=True)
class Direction:
    """Risk does not fall as a value moves from `harmless` towards `adverse`.

    However a site's typical patient compares, a harmless value is never said to raise the risk,
    nor an adverse one to lower it.
    """

    harmless: float
    adverse: float
    # If not, it is abnormal without being a known risk factor, and only the reasons heed it.
    is_held: bool = True

    @property
    def sign(self) -> int:
        return 1 if self.adverse > self.harmless else -1


def _habit(name: str, harmless: str, adverse: str) -> Direction:
    return Direction(HABITS[name].index(harmless), HABITS[name].index(adverse))


_RISING = Direction(-math.inf, math.inf)
_SYSTOLIC = Direction(115, 135)
_DIASTOLIC = Direction(75, 85)
_PULSE = Direction(60, 100)
# The same for both diseases. Sex, height and temperature have none.
DIRECTIONS = {
    "age": _RISING,
    "systolic_bp": _SYSTOLIC,
    "diastolic_bp": _DIASTOLIC,
    "systolic_bp_right": _SYSTOLIC,
    "diastolic_bp_right": _DIASTOLIC,
    "pulse_bpm": _PULSE,
    "heart_rate_bpm": _PULSE,
    "weight_kg": _RISING,
    "bmi": Direction(23, 30),
    "waist_cm": Direction(80, 102),
    "total_cholesterol_mg_dl": Direction(170, 240, is_held=False),
    "ldl_mg_dl": Direction(100, 160, is_held=False),
    "hdl_mg_dl": Direction(60, 40),
    "triglycerides_mg_dl": Direction(100, 200),
    "glucose_mg_dl": Direction(85, 100),
    "random_glucose_mg_dl": Direction(90, 140),
    "hba1c_pct": Direction(5.2, 5.7),
    "alt_u_l": Direction(20, 45),
    "creatinine_mg_dl": Direction(0.7, 1.4, is_held=False),
    "egfr_ml_min": Direction(90, 60, is_held=False),
    "smoking": _habit("smoking", "non_smoker", "current"),
    "exercise": _habit("exercise", "weekly", "never"),
    "drinking": _habit("drinking", "never", "daily"),
    FAMILY_HISTORY: Direction(0, 1),
}


def signs_of(attributes: list[str]) -> list[int]:
    """1 where a higher value means more risk, -1 where less, and 0 where that is not known."""
    held = {name: known.sign for name, known in DIRECTIONS.items() if known.is_held}
    return [held.get(name, 0) for name in attributes]
