"""The models that serve until a site can train its own, and from which its training starts.

equations    hypertension, by a published equation
diabetes     diabetes, by the exam network as trained on public cohorts
warm_start   how a site's own model is built on either
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.special import expit

from scoring.contract.version import TrainingOptions
from scoring.models.common.starters import Offer, suits
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.histories import Histories
from scoring.models.exams.predictor import Predictor, RiskModel
from scoring.models.exams.starters import diabetes
from scoring.models.exams.starters.equations import HypertensionEquation, HypertensionScore

_SOURCES = {
    "hypertension": "the Framingham hypertension score (Parikh and others, 2008)",
    "diabetes": "the exam network, as trained on check-ups in China (Chen and others, 2018) and on "
    "the US survey NHANES",
}


@dataclass(frozen=True)
class Starters:
    """Either may be left out."""

    years: int
    hypertension: HypertensionScore | None = None
    diabetes: Predictor | None = None

    @classmethod
    def shipped(cls, years: int) -> Self:
        return cls(years, HypertensionScore(), diabetes.shipped())

    @classmethod
    def suiting(cls, options: TrainingOptions) -> Self:
        """Those that ship, but for any whose outcome the site has given another disease's codes."""
        unsuited = (name for name, one in DISEASES.items() if not suits(one, options))
        return cls.shipped(options.horizon_years).without(unsuited)

    def without(self, diseases: Iterable[str]) -> Self:
        left_out: dict[str, Any] = dict.fromkeys(diseases)
        return replace(self, **left_out)

    def models(self) -> dict[str, RiskModel]:
        models: dict[str, RiskModel] = {}
        if self.hypertension:
            models["hypertension"] = HypertensionEquation(self.hypertension, self.years)
        if self.diabetes:
            models["diabetes"] = diabetes.DiabetesNetwork(self.diabetes, self.years)
        return models

    def attributes(self, disease: str) -> list[str]:
        if disease == "diabetes" and self.diabetes:
            return self.diabetes.state.attributes
        return ["age", "male", "systolic_bp", "diastolic_bp", "bmi", "smoking"]

    def with_logits(self, exams: pl.DataFrame) -> pl.DataFrame:
        """Add `{disease}_starter`, which is null where it gives no score."""
        models = self.models()
        return exams.with_columns(
            logits_of(models[name], exams, name).alias(f"{name}_starter")
            if name in models
            else pl.lit(None, pl.Float64).alias(f"{name}_starter")
            for name in DISEASES
        )

    def offer(self, disease: str, exams: pl.DataFrame) -> Offer:
        """The exams are `with_logits`."""
        examples = examples_of(exams, disease)
        logits = exams[f"{disease}_starter"].gather(examples["row"]).to_numpy()
        examples = examples.rename({"date": "index_date"}).with_columns(
            probability=pl.Series(expit(logits), nan_to_null=True)
        )
        offer = Offer(DISEASES[disease], _SOURCES[disease], examples)
        if disease == "hypertension" and (score := self.hypertension):
            too_far = f"Its starter holds for horizons of up to {score.longest_horizon} years."
            unfit = too_far if self.years > score.longest_horizon else None
            return replace(offer, unfit_as_shipped=unfit, ages=(score.youngest, score.oldest))
        return offer


def logits_of(model: RiskModel, exams: pl.DataFrame, disease: str) -> pl.Series:
    """Each exam's by itself. Null where the model gives none, or the disease is there already."""
    free = exams.with_row_index("at").remove(pl.col(f"{disease}_now"))
    scored = model.readable(free).filter("usable", model.refusal().is_null())
    logits = np.full(exams.height, np.nan)
    if scored.height:
        logits[scored["at"].to_numpy()] = model(Histories.alone(scored))[disease].logits
    return pl.Series(logits, nan_to_null=True)
