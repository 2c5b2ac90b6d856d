"""Each patient's main reasons, in words: "Atrial fibrillation (I48): 3 claims in the last year".

A feature's contribution is its effect in the explainer, times how far its value is from the typical
one. Features that are about the same topic are added up into one reason.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from scoring.evaluation.logistic import Array
from scoring.models.claims.features.definitions import (
    ALL_SETTINGS,
    COST_IN_A_YEAR,
    LOOK_BACK_DAYS,
    PAST_STROKE,
    YEAR,
    ClaimsWith,
    Concept,
    Demographic,
    Feature,
    Utilization,
)
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.state import State
from scoring.models.common.scores import main_reasons, pack_reasons


@dataclass(frozen=True)
class Topic:
    """What a reason is about."""

    # Its name in the `input` column of reporting.score_reasons.
    input: str
    words: str
    concept: Concept | None = None

    def claims(self, days: int) -> Feature:
        """The number of claims that the reason quotes."""
        if self.concept:
            return ClaimsWith(self.concept, days)
        return Utilization(ALL_SETTINGS, "claims", days)


_USE_OF_CARE = Topic("use of care", "Number, cost and variety of claims")


def _topic_of(feature: Feature, words: dict[Concept, str]) -> Topic:
    """A concept's windows make one reason. So do all the counts and costs, which move together."""
    match feature:
        case Demographic(attribute):
            return Topic(attribute, attribute.capitalize())
        case Utilization():
            return _USE_OF_CARE
        case ClaimsWith(concept):
            return Topic(str(concept), words[concept], concept)


class Reasons:
    def __init__(self, state: State) -> None:
        self.explainer = state.explainer
        self.look_back_days = state.look_back_days
        words = dict(state.words) | {PAST_STROKE: "History of stroke or TIA"}
        topic_of_each = [_topic_of(feature, words) for feature in state.features]
        self.topics = list(dict.fromkeys(topic_of_each))
        self.names = pl.DataFrame(
            {
                "input": [topic.input for topic in self.topics],
                "words": [topic.words for topic in self.topics],
            }
        )
        # [feature, topic]: each feature's effect stands in its topic's column.
        column_of = {topic: column for column, topic in enumerate(self.topics)}
        columns = [column_of[topic] for topic in topic_of_each]
        self.effects = csr_array((self.explainer.effects, (np.arange(len(columns)), columns)))

    def __call__(
        self, patients: pl.DataFrame, matrix: FeatureMatrix, inputs: csr_array
    ) -> pl.DataFrame:
        """`patient_id` and `reasons`. `inputs` is the matrix as the network read it."""
        contributions = self._contributions(inputs)
        rows, topics = main_reasons(contributions)
        reasons = patients["patient_id", "age", "sex"][rows].with_columns(
            *self.names[topics],
            contribution=contributions[rows, topics],
            claims_in_a_year=self._claims(matrix, YEAR)[rows, topics],
            claims_in_all=self._claims(matrix, LOOK_BACK_DAYS)[rows, topics],
            cost_in_a_year=matrix.column(COST_IN_A_YEAR)[rows],
        )
        return pack_reasons(reasons.with_columns(value=self._value()), "patient_id")

    def _contributions(self, inputs: csr_array) -> Array:
        """[patient, topic]: what each adds to the log odds."""
        highest = np.array(self.explainer.highest)
        data = np.minimum(inputs.data, highest[inputs.indices])
        clipped = csr_array((data, inputs.indices, inputs.indptr), inputs.shape)
        of_typical_patient = self.explainer.typical @ self.effects
        return np.asarray((clipped @ self.effects).toarray() - of_typical_patient)

    def _claims(self, matrix: FeatureMatrix, days: int) -> csr_array:
        """[patient, topic]"""
        return matrix.select([topic.claims(days) for topic in self.topics]).values

    def _value(self) -> pl.Expr:
        """The patient's own value, in words."""
        age = pl.col("age").floor().cast(pl.Int32)
        cost = pl.col("cost_in_a_year").round().cast(pl.Int64)
        recent = _so_many_claims("claims_in_a_year")
        years = round(self.look_back_days / 365.25, 1)
        look_back = "year" if years <= 1 else f"{years:g} years"
        return (
            pl.when(input="age")
            .then(pl.format("{} years", age))
            .when(input="sex")
            .then("sex")
            .when(input=_USE_OF_CARE.input)
            .then(pl.format("{} costing {} in the last year", recent, cost))
            .when(pl.col("claims_in_a_year") > 0)
            .then(recent + " in the last year")
            .otherwise(_so_many_claims("claims_in_all") + f" in the last {look_back}")
        )


def _so_many_claims(column: str) -> pl.Expr:
    count = pl.col(column).cast(pl.Int64)
    return pl.when(count == 1).then(pl.lit("1 claim")).otherwise(pl.format("{} claims", count))
