"""The Framingham study's published equations for new hypertension and new diabetes."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from pydantic import BaseModel
from scipy.special import expit

from scoring.contract.vocabulary.observation_codes import FAMILY_HISTORY
from scoring.evaluation.logistic import Array
from scoring.models.exams.features import HABITS, LIMITS, masked, usable
from scoring.models.exams.histories import Histories
from scoring.models.exams.predictor import Prediction

_AGE = pl.col("age")
_SYSTOLIC = pl.col("systolic_bp")
_DIASTOLIC = pl.col("diastolic_bp")
_NO_REASON = pl.lit(None, pl.String)


class HypertensionScore(BaseModel, frozen=True):
    """A Weibull model, by Parikh and others (Annals of Internal Medicine 2008;148:102).

    A version stores these numbers, so that its scores never follow a later release's.
    """

    youngest: int = 20
    oldest: int = 69
    longest_horizon: int = 4

    scale: float = 0.876925
    intercept: float = 22.949536
    female: float = -0.202933
    age: float = -0.156412
    bmi: float = -0.033881
    systolic: float = -0.05933
    diastolic: float = -0.128468
    smoker: float = -0.190731
    hypertensive_parents: float = -0.166121
    age_by_diastolic: float = 0.001624

    # Not the authors' own. These stand in for a missing input, and reasons compare with them.
    usual: dict[str, float] = {
        "age": 45,
        "male": 0.5,
        "bmi": 25,
        "systolic_bp": 118,
        "diastolic_bp": 75,
        "smoking": 0,
        # No source holds this, so it is always taken to be midway between none and both.
        "hypertensive_parents": 1,
    }
    # A missing diastolic pressure follows the systolic one by so much.
    diastolic_per_systolic: float = 0.45


@dataclass(frozen=True)
class HypertensionEquation:
    score: HypertensionScore
    years: int

    def readable(self, exams: pl.DataFrame) -> pl.DataFrame:
        """The pressure is most of the equation, so it is never assumed."""
        read = masked(exams, ["systolic_bp", "diastolic_bp", "bmi"])
        return read.drop_nulls("systolic_bp").with_columns(usable=True)

    def refusal(self) -> pl.Expr:
        youngest, oldest = self.score.youngest, self.score.oldest
        return (
            pl.when(_AGE.is_null())
            .then(pl.lit("birth date missing or impossible"))
            .when(~_AGE.floor().is_between(youngest, oldest))
            .then(pl.lit(f"age outside the starter's range ({youngest} to {oldest})"))
        )

    def flags(self) -> pl.Expr:
        stand_ins = {
            "diastolic_bp": "diastolic pressure estimated from the systolic",
            "bmi": f"a BMI of {self.score.usual['bmi']:g}",
            "smoking": "not smoking",
            "male": "a risk midway between the sexes",
        }
        assumed = pl.concat_str(
            *(pl.when(pl.col(name).is_null()).then(pl.lit(stand_ins[name])) for name in stand_ins),
            pl.lit("one parent with hypertension"),
            separator=", ",
            ignore_nulls=True,
        )
        limits = LIMITS["hypertension"]
        is_high = (limits["systolic_bp"] <= _SYSTOLIC) | (limits["diastolic_bp"] <= _DIASTOLIC)
        # Its authors left both kinds of patient out.
        return pl.concat_str(
            "missing, so assumed: " + assumed,
            pl.when(is_high).then(pl.lit("the equation was made for pressures under 140/90")),
            pl.when("diabetes_now").then(
                pl.lit("the equation was made for people without diabetes")
            ),
            separator="; ",
            ignore_nulls=True,
        )

    def __call__(self, histories: Histories) -> dict[str, Prediction]:
        score, usual = self.score, self.score.usual
        above_usual = _SYSTOLIC - usual["systolic_bp"]
        estimated = usual["diastolic_bp"] + score.diastolic_per_systolic * above_usual
        exams = histories.rows.with_columns(
            _DIASTOLIC.fill_null(estimated),
            # As part of a site's own model it meets other ages, and a straight line would run away.
            _AGE.clip(score.youngest, score.oldest + 1),
            smoking=(pl.col("smoking") == HABITS["smoking"].index("current")).cast(pl.Float64),
        )

        def excess(name: str) -> pl.Expr:
            return (pl.col(name) - usual[name]).fill_null(0)

        # The product of age and diastolic pressure is shared out so that these sum to the whole.
        per_year = score.age + score.age_by_diastolic * usual["diastolic_bp"]
        per_mmhg = score.diastolic + score.age_by_diastolic * _AGE.fill_null(usual["age"])
        effects = exams.select(
            age=per_year * excess("age"),
            male=-score.female * excess("male"),
            bmi=score.bmi * excess("bmi"),
            systolic_bp=score.systolic * excess("systolic_bp"),
            diastolic_bp=per_mmhg * excess("diastolic_bp"),
            smoking=score.smoker * excess("smoking"),
        )
        contributions = -effects.to_numpy() / score.scale
        log_hazard = (np.log(self.years) - self._usual_sum()) / score.scale + contributions.sum(1)
        return {
            "hypertension": Prediction(
                logit_of_hazard(np.exp(log_hazard)), contributions, effects.columns
            )
        }

    def _usual_sum(self) -> float:
        score, usual = self.score, self.score.usual
        return (
            score.intercept
            + score.female * (1 - usual["male"])
            + score.age * usual["age"]
            + score.bmi * usual["bmi"]
            + score.systolic * usual["systolic_bp"]
            + score.diastolic * usual["diastolic_bp"]
            + score.smoker * usual["smoking"]
            + score.hypertensive_parents * usual["hypertensive_parents"]
            + score.age_by_diastolic * usual["age"] * usual["diastolic_bp"]
        )


@dataclass(frozen=True)
class DiabetesEquation:
    """A yardstick, by Wilson and others (Archives of Internal Medicine 2007;167:1068).

    It gives the risk in eight years, which is put to the horizon at a steady rate. Anything that
    is not known counts as normal.
    """

    years: int

    def readable(self, exams: pl.DataFrame) -> pl.DataFrame:
        measures = ["systolic_bp", "diastolic_bp", "bmi", "hdl_mg_dl", "triglycerides_mg_dl"]
        return usable(exams, [*measures, "glucose_mg_dl", "height_cm", "weight_kg"])

    def refusal(self) -> pl.Expr:
        return _NO_REASON

    def flags(self) -> pl.Expr:
        return _NO_REASON

    def __call__(self, histories: Histories) -> dict[str, Prediction]:
        def points(*steps: tuple[pl.Expr, float]) -> pl.Expr:
            return pl.coalesce(*(pl.when(holds).then(beta) for holds, beta in steps), 0.0)

        is_male = pl.col("male") == 1
        is_raised = (_SYSTOLIC >= 130) | (_DIASTOLIC >= 85) | pl.col("hypertension_now")
        effects = histories.rows.select(
            points((pl.col(FAMILY_HISTORY) == 1, 0.565)).alias(FAMILY_HISTORY),
            age=points((_AGE >= 65, -0.081), (_AGE >= 50, -0.018)),
            male=points((is_male, -0.01)),
            bmi=points((pl.col("bmi") >= 30, 0.92), (pl.col("bmi") >= 25, 0.301)),
            systolic_bp=points((is_raised, 0.498)),
            hdl_mg_dl=points(
                (pl.col("hdl_mg_dl") < pl.when(is_male).then(40).otherwise(50), 0.944)
            ),
            triglycerides_mg_dl=points((pl.col("triglycerides_mg_dl") >= 150, 0.575)),
            glucose_mg_dl=points((pl.col("glucose_mg_dl") >= 100, 1.98)),
        )
        contributions = effects.to_numpy()
        logits = over_years(contributions.sum(1) - 5.517, self.years / 8)
        return {"diabetes": Prediction(logits, contributions, effects.columns)}


def logit_of_hazard(cumulative_hazard: Array) -> Array:
    # No risk is put above 99%, where the logit would grow as fast as the hazard does.
    return np.asarray(np.log(np.expm1(cumulative_hazard.clip(max=-np.log(0.01)))))


def over_years(logits: Array, times_as_long: float) -> Array:
    """The logits for another horizon, at a steady rate.

    >>> float(expit(over_years(np.array(0.0), 2)).round(3))
    0.75
    """
    return logit_of_hazard(-np.log(expit(-logits)) * times_as_long)
