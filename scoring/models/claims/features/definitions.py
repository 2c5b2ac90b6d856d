"""What the model's features are. A version stores a list of these as JSON.

The text of a feature puts the features in order, and is never read back.

>>> hypertension = Concept.icd10_category("I10")
>>> print(ClaimsWith(hypertension, YEAR))
diagnosis I10|claims|365
>>> print(Utilization("inpatient", "mean cost", QUARTER))
inpatient|mean cost|91
"""

from dataclasses import dataclass
from typing import Literal, Self

from scoring.patient.diagnoses import ICD10

# Windows, in days back from the index date.
QUARTER = 91
YEAR = 365
LOOK_BACK_DAYS = 1096
UTILIZATION_WINDOWS = (QUARTER, YEAR, LOOK_BACK_DAYS)
CONCEPT_WINDOWS = (YEAR, LOOK_BACK_DAYS)

ALL_SETTINGS = "all"

# Only a version that reads claims alone has "past stroke", and only the others have "condition".
ConceptKind = Literal["diagnosis", "condition", "drug", "past stroke"]
# "diagnoses" and "drugs" are the numbers of different concepts of each kind.
Statistic = Literal[
    "claims", "cost", "mean cost", "spread of cost", "typical cost", "diagnoses", "drugs"
]


@dataclass(frozen=True, slots=True)
class Concept:
    """What a code counts as: an ICD-10 category, an ATC class, or else the code itself.

    A known risk factor and a drug class of our own have no system, and their name as their code.
    """

    kind: ConceptKind
    system: str = ""
    code: str = ""

    @classmethod
    def icd10_category(cls, code: str) -> Self:
        return cls("diagnosis", ICD10, code)

    @classmethod
    def condition(cls, name: str) -> Self:
        return cls("condition", code=name)

    @classmethod
    def drug_class(cls, name: str) -> Self:
        return cls("drug", code=name)

    @property
    def is_icd10_category(self) -> bool:
        return self.kind == "diagnosis" and self.system == ICD10

    def __str__(self) -> str:
        """Its name in the `input` column of reporting.score_reasons."""
        if not self.system:
            return f"{self.kind} {self.code}".strip()
        if self.is_icd10_category:
            return f"{self.kind} {self.code}"
        return f"{self.kind} {self.system} {self.code}"


@dataclass(frozen=True, slots=True)
class Demographic:
    """Age in years, or sex: 1 for male, 0 for female and 0.5 for any other."""

    attribute: Literal["age", "sex"]

    def __str__(self) -> str:
        return self.attribute


@dataclass(frozen=True, slots=True)
class Utilization:
    """A measure of the use of care in the last so many days, in one setting or in all."""

    setting: str
    statistic: Statistic
    days: int

    def __str__(self) -> str:
        return f"{self.setting}|{self.statistic}|{self.days}"


@dataclass(frozen=True, slots=True)
class ClaimsWith:
    """How many of the claims in the last so many days have a concept.

    Each day on which the problem list or the medication list shows it counts as one more.
    """

    concept: Concept
    days: int

    def __str__(self) -> str:
        return f"{self.concept}|claims|{self.days}"


@dataclass(frozen=True, slots=True)
class OnRecord:
    """1 if a known risk factor was ever recorded, however long ago."""

    condition: str

    def __str__(self) -> str:
        return f"condition {self.condition}|ever"


@dataclass(frozen=True, slots=True)
class Reading:
    """The latest value of a measurement, or 0 if there is none. See `readings.READINGS`."""

    measurement: str

    def __str__(self) -> str:
        return self.measurement


Feature = Demographic | Utilization | ClaimsWith | OnRecord | Reading

PAST_STROKE = Concept("past stroke")
AGE = Demographic("age")
SEX = Demographic("sex")
CLAIMS_IN_A_YEAR = Utilization(ALL_SETTINGS, "claims", YEAR)
COST_IN_A_YEAR = Utilization(ALL_SETTINGS, "cost", YEAR)


def diagnoses_and_drugs(features: list[Feature]) -> list[Concept]:
    """The diagnoses and drugs that some features count, each once."""
    concepts = {feature.concept for feature in features if isinstance(feature, ClaimsWith)}
    return sorted((one for one in concepts if one.kind in ("diagnosis", "drug")), key=str)
