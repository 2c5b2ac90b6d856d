"""Scoring each patient at the end of their last claim."""

import polars as pl
from safetensors.torch import load

from scoring.contract.frames import Records, Results
from scoring.contract.version import Artifact
from scoring.models.claims.cohort.strokes import first_cerebrovascular
from scoring.models.claims.facts import CONDITIONS, facts
from scoring.models.claims.features.concepts import PAST_STROKE, Coded
from scoring.models.claims.features.matrix import claim_lines, features_of, monitored
from scoring.models.claims.network.layers import Network
from scoring.models.claims.predictor import Predictor, State
from scoring.models.claims.reasons import Reasons
from scoring.models.common.devices import place
from scoring.models.common.scores import DECEASED, score_rows
from scoring.patient.ages import age_on, age_reason
from scoring.patient.diagnoses import UNKNOWN_SYSTEM, in_set


class Scorer:
    def __init__(self, artifact: Artifact, device: str) -> None:
        self.card = artifact.card
        self.state = State.model_validate(artifact.state)
        self.predict = Predictor(self.state, Network(self.state.design).eval())
        self.predict.network.load_state_dict(load(artifact.weights))
        place(self.predict.network, device)
        self.reasons = Reasons(self.state)

    def __call__(self, records: Records) -> Results:
        state = self.state
        lines = claim_lines(records["claims"]).with_row_index("line")
        coded = Coded(lines, state.maps)
        patients = self._with_reasons(records["patients"], lines, coded)
        eligible = patients.filter(pl.col("reason").is_null())
        subjects, inputs = patients.with_columns(probability=None), pl.DataFrame()
        if eligible.height:
            features = features_of(
                eligible, lines, coded, state.look_back_days, state.design.inpatient
            )
            read = self.predict.inputs(features)
            inputs = monitored(features).with_columns(eligible["subject_id"])
            scored = eligible.with_columns(
                probability=self.predict(read),
                busy=inputs["claims in the last year"] > state.most_claims_a_year,
            ).select("patient_id", "probability", flags=_flags())
            scored = scored.join(self.reasons(eligible, features, read), on="patient_id")
            subjects = patients.join(scored, on="patient_id", how="left")
        scores = score_rows(subjects, "stroke", self.card)
        problems = coded.lines_with(pl.col("problem").is_not_null(), "problem")["problem"]
        return Results(scores, counts=dict(problems.value_counts().rows()), inputs=inputs)

    def _with_reasons(
        self, patients: pl.DataFrame, lines: pl.DataFrame, coded: Coded
    ) -> pl.DataFrame:
        def having(condition: pl.Expr, *columns: str | pl.Expr) -> pl.DataFrame:
            found = coded.lines_with(condition, *columns)
            return found.with_columns(lines["patient_id", "start_date"][found["line"]])

        sets, diagnosis = self.card.options.code_sets, pl.col("is_drug") == 0
        excluding = diagnosis & (in_set(sets.cerebrovascular) | in_set(sets.stroke))
        traits = {
            "readable": pl.col("family").is_in(self.state.families),
            "past_stroke": pl.col("concept") == PAST_STROKE,
            "ambiguous": diagnosis & (pl.col("system") == UNKNOWN_SYSTEM),
            **{name: diagnosis & in_set(getattr(sets, name)) for name in CONDITIONS},
        }
        # As bits of one number, since every code of every line has them.
        bits = pl.sum_horizontal(t.cast(pl.Int32) * 2**at for at, t in enumerate(traits.values()))
        marked = having(pl.lit(True), bits.alias("traits"))
        unpacked = {name: pl.col("traits") & 2**at > 0 for at, name in enumerate(traits)}
        visited = pl.when(pl.col("setting") != "pharmacy").then("ended")
        for found in (
            lines.group_by("patient_id").agg(
                index_date=pl.col("ended").max(), last_visit=visited.max()
            ),
            first_cerebrovascular(having(excluding, "system", "code"), sets),
            marked.group_by("patient_id")
            .agg(pl.col("traits").bitwise_or())
            .with_columns(**unpacked),
        ):
            patients = patients.join(found, on="patient_id", how="left")
        reason = (
            DECEASED.when(pl.col("index_date").is_null())
            .then(pl.lit("no claims"))
            .when(pl.col("code").is_not_null())
            .then(pl.format("earlier cerebrovascular disease ({})", "code"))
            .when(~pl.col("readable"))
            .then(pl.lit("all codes are in systems that the model has not learned"))
            .otherwise(age_reason(self.state.ages))
        )
        aged = patients.with_columns(subject_id="patient_id", age=age_on("index_date"))
        return aged.with_columns(reason=reason, facts=facts())


def _flags() -> pl.Expr:
    flags = {
        "past_stroke": "history of stroke or TIA",
        "ambiguous": "has diagnosis codes of no known system",
        "busy": "more claims than nearly every training patient",
    }
    raised = (pl.when(name).then(pl.lit(words)) for name, words in flags.items())
    return pl.concat_str(raised, separator="; ", ignore_nulls=True).replace("", None)
