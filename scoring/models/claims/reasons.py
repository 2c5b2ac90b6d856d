"""Each patient's main reasons, in words: "Systolic pressure: 162 mmHg".

A feature's contribution is its effect in the explainer, times how far its value is from the typical
one. Features that are about the same topic are added up into one reason.
"""

from dataclasses import dataclass
from typing import Literal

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
    OnRecord,
    Reading,
    Utilization,
)
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.readings import SMOKER
from scoring.models.claims.features.risk_factors import CONDITIONS, READINGS
from scoring.models.claims.predictor import capped
from scoring.models.claims.state import Learned
from scoring.models.common.scores import main_reasons, pack_reasons

# In log odds. Among hundreds of diagnoses and drugs, many have an effect this large by chance.
_LEAST_EFFECT_OF_A_CODE = 0.1

_RECENT, _ALL = pl.col("recent"), pl.col("in_all")


@dataclass(frozen=True)
class Topic:
    """What a reason is about."""

    kind: Literal["demographic", "reading", "condition", "code", "use of care", "variety"]
    # Its name in the `input` column of reporting.score_reasons.
    input: str
    words: str
    # The two values that the reason may quote, such as the claims of one year and of all years.
    quoted: tuple[Feature, Feature]
    unit: str = ""


_CLAIMS = (
    Utilization(ALL_SETTINGS, "claims", YEAR),
    Utilization(ALL_SETTINGS, "claims", LOOK_BACK_DAYS),
)
_USE_OF_CARE = Topic("use of care", "use of care", "Number, cost and variety of claims", _CLAIMS)
_VARIETY = Topic(
    "variety",
    "variety",
    "Number of different diagnoses and drugs",
    (Utilization(ALL_SETTINGS, "diagnoses", YEAR), Utilization(ALL_SETTINGS, "drugs", YEAR)),
)


def _topic_of(feature: Feature, words: dict[Concept, str], has_claims: bool) -> Topic:
    """A concept's windows make one reason. So do all the counts and costs, which move together."""
    match feature:
        case Demographic(attribute):
            return Topic("demographic", attribute, attribute.capitalize(), (feature, feature))
        case Reading(name):
            reading = READINGS[name]
            return Topic("reading", name, reading.words, (feature, feature), reading.unit)
        case Utilization():
            return _USE_OF_CARE if has_claims else _VARIETY
        case OnRecord(name):
            return _topic_of(ClaimsWith(Concept.condition(name), YEAR), words, has_claims)
        case ClaimsWith(concept):
            counts = (ClaimsWith(concept, YEAR), ClaimsWith(concept, LOOK_BACK_DAYS))
            if concept.kind == "condition":
                return Topic("condition", str(concept), CONDITIONS[concept.code], counts)
            return Topic("code", str(concept), words[concept], counts)


class Reasons:
    def __init__(self, learned: Learned, look_back_days: int) -> None:
        self.explainer = learned.explainer
        self.look_back_days = look_back_days
        self.whole_record = learned.hyperparameters.whole_record
        words = dict(learned.words) | {PAST_STROKE: "History of stroke or TIA"}
        has_claims = learned.most_claims_a_year > 0
        topic_of_each = [_topic_of(feature, words, has_claims) for feature in learned.features]
        self.topics = list(dict.fromkeys(topic_of_each))
        self.names = pl.DataFrame(
            [(topic.kind, topic.input, topic.words, topic.unit) for topic in self.topics],
            schema=["kind", "input", "words", "unit"],
            orient="row",
        )
        # [feature, topic]: each feature's effect stands in its topic's column.
        column_of = {topic: column for column, topic in enumerate(self.topics)}
        columns = [column_of[topic] for topic in topic_of_each]
        self.effects = csr_array((self.explainer.effects, (np.arange(len(columns)), columns)))

    def __call__(
        self, patients: pl.DataFrame, matrix: FeatureMatrix, inputs: csr_array
    ) -> pl.DataFrame:
        """`patient_id` and `reasons`. `inputs` is the matrix as the predictor read it."""
        recent, in_all = (
            matrix.select([topic.quoted[which] for topic in self.topics]).values for which in (0, 1)
        )
        contributions = self._contributions(inputs)
        if self.whole_record:
            self._leave_out_the_idle(contributions, in_all)
        rows, topics = main_reasons(contributions)
        reasons = patients["patient_id", "age", "sex"][rows].with_columns(
            *self.names[topics],
            contribution=contributions[rows, topics],
            recent=recent[rows, topics],
            in_all=in_all[rows, topics],
            cost_in_a_year=matrix.column(COST_IN_A_YEAR)[rows],
        )
        return pack_reasons(reasons.with_columns(value=self._value()), "patient_id")

    def _contributions(self, inputs: csr_array) -> Array:
        """[patient, topic]: what each adds to the log odds."""
        of_typical_patient = self.explainer.typical @ self.effects
        own = capped(inputs, self.explainer.highest) @ self.effects
        return np.asarray(own.toarray() - of_typical_patient)

    def _leave_out_the_idle(self, contributions: Array, in_all: csr_array) -> None:
        """A code with a slight effect is no reason, and nor is a record that the patient lacks."""
        kinds = self.names["kind"].to_numpy()
        codes = contributions[:, kinds == "code"]
        contributions[:, kinds == "code"] = codes * (np.abs(codes) >= _LEAST_EFFECT_OF_A_CODE)
        may_lack = np.flatnonzero(np.isin(kinds, ["reading", "use of care"]))
        contributions[:, may_lack] *= in_all[:, may_lack].toarray() > 0

    def _value(self) -> pl.Expr:
        """The patient's own value, in words."""
        age = pl.col("age").floor().cast(pl.Int32)
        cost = pl.col("cost_in_a_year").round().cast(pl.Int64)
        years = round(self.look_back_days / 365.25, 1)
        look_back = "year" if years <= 1 else f"{years:g} years"
        noun = "record" if self.whole_record else "claim"
        measured = _RECENT.cast(pl.Float64).round(1).cast(pl.String).str.strip_suffix(".0")
        variety = (_so_many(_RECENT, "diagnosis", "diagnoses"), _so_many(_ALL, "drug"))
        return (
            pl.when(input="age")
            .then(pl.format("{} years", age))
            .when(input="sex")
            .then("sex")
            .when(_RECENT == SMOKER, input="smoking")
            .then(pl.lit("current smoker"))
            .when(input="smoking")
            .then(pl.lit("does not smoke"))
            .when(kind="reading")
            .then(pl.format("{} {}", measured, "unit"))
            .when(kind=_USE_OF_CARE.kind)
            .then(pl.format("{} costing {} in the last year", _so_many(_RECENT, "claim"), cost))
            .when(kind=_VARIETY.kind)
            .then(pl.format("{} and {} in the last year", *variety))
            .when(_RECENT > 0)
            .then(_so_many(_RECENT, noun) + " in the last year")
            .when(_ALL == 0, kind="condition")
            .then(pl.lit("on record"))
            .otherwise(_so_many(_ALL, noun) + f" in the last {look_back}")
        )


def _so_many(count: pl.Expr, one: str, many: str = "") -> pl.Expr:
    count = count.cast(pl.Int64)
    several = pl.format("{} {}", count, pl.lit(many or f"{one}s"))
    return pl.when(count == 1).then(pl.lit(f"1 {one}")).otherwise(several)
