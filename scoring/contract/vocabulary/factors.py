"""What a mention in a note can be, and how long a note."""

import hashlib
from typing import Literal

from pydantic import BaseModel

MAX_CHARACTERS = 1_000_000

Factor = Literal[
    "obesity",
    "hypertension",
    "diabetes",
    "dyslipidemia",
    "ckd",
    "atherosclerosis",
    "sleep_apnea",
    "smoking",
    "alcohol_abuse",
    "family_history_cvd",
    "age",
    "sex",
    "cvd",
]
# They say who the patient is, and are no condition that a note could deny.
AGE_AND_SEX: list[Factor] = ["age", "sex"]
Kind = Literal["statement", "reading", "drug", "treatment"]
Assertion = Literal["present", "possible", "absent"]
Subject = Literal["patient", "relative", "other"]
Time = Literal["before", "during", "after", "continuing", "none"]
Sex = Literal["male", "female"]
Measure = Literal[
    "blood_pressure",
    "bmi",
    "glucose",
    "hba1c",
    "cholesterol",
    "ldl",
    "hdl",
    "triglycerides",
    "systolic_pressure",
    "ejection_fraction",
    "stenosis",
]


class Span(BaseModel, frozen=True):
    """A mention as a reviewer sees and corrects it."""

    start_offset: int
    end_offset: int
    factor: Factor
    kind: Kind = "statement"
    assertion: Assertion = "present"
    subject: Subject = "patient"
    # None leaves it to the rules.
    time_attribute: Time | None = None
    # What a mention of sex says, and what a reading measures. Without these it teaches no phrase.
    sex: Sex | None = None
    measure: Measure | None = None


def checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
