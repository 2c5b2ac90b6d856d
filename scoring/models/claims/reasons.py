"""Each patient's main reasons, in words: "Atrial fibrillation (I48): 3 claims in the last year"."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from scoring.models.claims.features.concepts import PAST_STROKE
from scoring.models.claims.features.matrix import LOOK_BACK_DAYS, SETTINGS, Features, feature_name
from scoring.models.claims.predictor import State
from scoring.models.common.scores import main_reasons, pack_reasons

_USE = "use of care"
_WORDS = {
    "age": "Age",
    "sex": "Sex",
    _USE: "Number, cost and variety of claims",
    PAST_STROKE: "History of stroke or TIA",
}


class Reasons:
    """A code's windows make one reason. So do all the counts and costs, which move together."""

    def __init__(self, state: State) -> None:
        self.explainer = state.explainer
        about = [name.partition("|")[0] for name in state.features]
        about = [_USE if name in (*SETTINGS, "all") else name for name in about]
        self.inputs = pl.Series(list(dict.fromkeys(about)))
        self.words = self.inputs.replace_strict(_WORDS | state.words)
        owners = pl.Series(about).cast(pl.Enum(self.inputs)).to_physical().to_numpy()
        self.effects = csr_array((self.explainer.effects, (np.arange(len(about)), owners)))
        counted = self.inputs.replace(_USE, "all")
        self.counts = [
            [feature_name(name, "claims", window) for name in counted]
            for window in (365, LOOK_BACK_DAYS)
        ]
        years = round(state.look_back_days / 365.25, 1)
        self.whole_window = "year" if years <= 1 else f"{years:g} years"

    def __call__(
        self, patients: pl.DataFrame, features: Features, inputs: csr_array
    ) -> pl.DataFrame:
        held = np.minimum(inputs.data, np.array(self.explainer.highest)[inputs.indices])
        clipped = csr_array((held, inputs.indices, inputs.indptr), inputs.shape)
        contributions = (clipped @ self.effects).toarray() - self.explainer.typical @ self.effects
        rows, columns = main_reasons(contributions)
        recent, ever = (features.select(names)[rows, columns] for names in self.counts)
        cost = features.select([feature_name("all", "cost", 365)]).toarray()[rows, 0]
        reasons = patients["patient_id", "age", "sex"][rows].with_columns(
            input=self.inputs.gather(columns),
            words=self.words.gather(columns),
            contribution=contributions[rows, columns],
            recent=recent,
            ever=ever,
            cost=cost,
        )
        return pack_reasons(reasons.with_columns(value=self._value()), "patient_id")

    def _value(self) -> pl.Expr:
        def claims(name: str) -> pl.Expr:
            count = pl.col(name).cast(pl.Int64)
            return pl.format(
                "{} claim{}", count, pl.when(count == 1).then(pl.lit("")).otherwise(pl.lit("s"))
            )

        return (
            pl.when(input="age")
            .then(pl.format("{} years", pl.col("age").floor().cast(pl.Int32)))
            .when(input="sex")
            .then("sex")
            .when(input=_USE)
            .then(
                pl.format(
                    "{} costing {} in the last year",
                    claims("recent"),
                    pl.col("cost").round().cast(pl.Int64),
                )
            )
            .when(pl.col("recent") > 0)
            .then(claims("recent") + " in the last year")
            .otherwise(claims("ever") + f" in the last {self.whole_window}")
        )
