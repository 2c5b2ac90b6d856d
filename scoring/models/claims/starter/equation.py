"""The starter for stroke: the revised Framingham stroke risk profile.

Dufouil et al., Circulation 2017;135:1145. The numbers are from public calculators, and not from
the paper itself. It is a Cox model for people of 55 to 84 who have had no stroke, and it predicts
a stroke of any kind.
"""

from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from scoring.evaluation.logistic import Array
from scoring.models.claims.features.definitions import (
    ALL_SETTINGS,
    LOOK_BACK_DAYS,
    YEAR,
    ClaimsWith,
    Concept,
    Feature,
    OnRecord,
    Reading,
    Utilization,
)
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.readings import SMOKER
from scoring.models.claims.features.risk_factors import ANTIHYPERTENSIVES
from scoring.patient.drugs import DRUG_CLASSES

SOURCE = "the Framingham stroke risk profile of 2017, for ages 55 to 84"
AGES = (55, 84)
LONGEST_HORIZON = 10
# Stands in for a pressure that was never taken. Our choice of a usual one at these ages.
ASSUMED_PRESSURE = 130
# The equation has no limits, and a straight line cannot be trusted far past its cohort's values.
_PRESSURES = (90, 200)

_AGE, _PRESSURE, _TREATED = pl.col("age"), pl.col("pressure"), pl.col("treated")
_DIABETES_DRUGS = [Concept.drug_class(c.name) for c in DRUG_CLASSES.values() if c.specific_to]

# Why the equation gives a patient no risk, from `age` and `sex`. It is null if it gives one.
OUT_OF_SCOPE = (
    pl.when(_AGE.is_null())
    .then(pl.lit("birth date missing or impossible"))
    .when(~_AGE.floor().is_between(*AGES))
    .then(pl.lit("age outside the starter's range (55 to 84)"))
    .when(~pl.col("sex").is_in(["male", "female"]).fill_null(False))
    .then(pl.lit("the starter has equations for male and female alone"))
)


class Equation(BaseModel, frozen=True):
    """For one sex. The risk is 1 - survival ** exp(the sum of the terms - mean)."""

    age_per_10: float
    age_65_plus: float
    smoker: float
    cvd: float
    af: float
    diabetes_under_65: float
    diabetes_65_plus: float
    antihypertensive: float
    # For each 10 mmHg above 120.
    pressure_untreated: float
    pressure_treated: float
    mean: float
    # Free of stroke at the end of each year, for the mean person.
    survival: tuple[float, ...]

    def terms(self) -> dict[str, pl.Expr]:
        """What each input adds to the log hazard, from the columns that `inputs_of` gives."""
        is_older = _AGE >= 65
        per_10_mmhg = (
            pl.when(_TREATED).then(self.pressure_treated).otherwise(self.pressure_untreated)
        )
        diabetes = pl.when(is_older).then(self.diabetes_65_plus).otherwise(self.diabetes_under_65)
        return {
            "age": self.age_per_10 * _AGE / 10 + self.age_65_plus * is_older,
            "systolic_bp": per_10_mmhg * (_PRESSURE.clip(*_PRESSURES) - 120) / 10,
            "smoking": self.smoker * pl.col("smoker"),
            "cvd": self.cvd * pl.col("cvd"),
            "af": self.af * pl.col("af"),
            "diabetes": diabetes * pl.col("diabetes"),
            "treated": self.antihypertensive * _TREATED,
        }

    def risk(self, years: int) -> pl.Expr:
        hazard_ratio = (pl.sum_horizontal(self.terms().values()) - self.mean).exp()
        return 1 - pl.lit(self.survival[min(years, LONGEST_HORIZON) - 1]) ** hazard_ratio


class Profile(BaseModel, frozen=True):
    """A version stores this, so that no later correction of the numbers can change its scores."""

    male: Equation
    female: Equation

    @classmethod
    def published(cls) -> Self:
        return cls(male=_MEN, female=_WOMEN)

    def risk(self, years: int) -> pl.Expr:
        """From the columns that `inputs_of` gives. Null for anyone who is OUT_OF_SCOPE."""
        by_sex = pl.when(sex="male").then(self.male.risk(years)).otherwise(self.female.risk(years))
        return pl.when(OUT_OF_SCOPE.is_null()).then(by_sex)

    def terms(self) -> dict[str, pl.Expr]:
        women = self.female.terms()
        return {
            name: pl.when(sex="male").then(term).otherwise(women[name])
            for name, term in self.male.terms().items()
        }


def inputs_of(examples: pl.DataFrame, matrix: FeatureMatrix) -> pl.DataFrame:
    """The examples with the equation's inputs, and whether each of three is only assumed."""

    def has_any(*features: Feature) -> Array:
        return np.asarray(matrix.select(list(features)).values.sum(1) > 0)

    pressure = matrix.column(Reading("systolic_bp"))
    smoking = matrix.column(Reading("smoking"))
    uses_tobacco = has_any(ClaimsWith(Concept.condition("tobacco"), LOOK_BACK_DAYS))
    # With no drug of any kind on record, a diagnosis of hypertension is taken to be treated.
    no_drugs = ~has_any(Utilization(ALL_SETTINGS, "drugs", LOOK_BACK_DAYS))
    treatment_assumed = no_drugs & has_any(OnRecord("hypertension"))
    is_prescribed = has_any(*(ClaimsWith(drug, YEAR) for drug in ANTIHYPERTENSIVES))
    return examples.with_columns(
        pressure=np.where(pressure > 0, pressure, ASSUMED_PRESSURE).astype(float),
        smoker=np.where(smoking > 0, smoking == SMOKER, uses_tobacco),
        cvd=has_any(OnRecord("vascular_disease"), OnRecord("heart_failure")),
        af=has_any(OnRecord("atrial_fibrillation")),
        diabetes=has_any(OnRecord("diabetes"), *(ClaimsWith(c, YEAR) for c in _DIABETES_DRUGS)),
        treated=is_prescribed | treatment_assumed,
        pressure_assumed=pressure == 0,
        smoking_assumed=(smoking == 0) & ~uses_tobacco,
        treatment_assumed=treatment_assumed,
    )


# fmt: off
_MEN = Equation(
    age_per_10=0.49716, age_65_plus=0.45426, smoker=0.47254, cvd=0.45341, af=0.08064,
    diabetes_under_65=1.35304, diabetes_65_plus=0.34385, antihypertensive=0.82598,
    pressure_untreated=0.27323, pressure_treated=0.09793, mean=4.4227101,
    survival=(
        0.99598, 0.99478, 0.98919, 0.98531, 0.98059, 0.97661, 0.96983, 0.96179, 0.95509, 0.94451
    ),
)
_WOMEN = Equation(
    age_per_10=0.87938, age_65_plus=0.39796, smoker=0.51127, cvd=-0.03035, af=1.2072,
    diabetes_under_65=1.07111, diabetes_65_plus=0.06565, antihypertensive=0.13085,
    pressure_untreated=0.11303, pressure_treated=0.17234, mean=6.6170719,
    survival=(
        0.99901, 0.99697, 0.99424, 0.99074, 0.9871, 0.98327, 0.9789, 0.97326, 0.96581, 0.95911
    ),
)
# fmt: on
